"""Word sequences for tests of cue layout and segmentation."""

from lexdiar.transcript import Word

WORD_SECONDS = 0.3


def make_words(text, start=0.0):
    return tuple(
        Word(f" {word}", start + index * WORD_SECONDS, start + (index + 1) * WORD_SECONDS)
        for index, word in enumerate(text.split())
    )

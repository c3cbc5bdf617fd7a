"""Each word's speaker: that of its voice or of its settled line, unless a label says otherwise."""

from dataclasses import dataclass

import numpy as np

from lexdiar.diarization.voices import Voices
from lexdiar.identification.speakers import EpisodeSpeakers
from lexdiar.labels.records import LabelSource
from lexdiar.labels.word_labels import NO_SPEAKER, WordLabels
from lexdiar.text.people import format_voice_name, is_unnamed
from lexdiar.transcript import Indices, Mask, Matrix, sum_ranges

MIN_IMPORTED_FRACTION = 0.7  # of a voice's words, for the words that a script lacks to follow


@dataclass(frozen=True, slots=True)
class SpeakerAssignment:
    names: tuple[str, ...]
    speakers: Indices  # for each word, an index into `names`
    confidences: Matrix
    is_labelled: Mask  # the user gave the word's speaker, for its line or for its whole voice

    def average_confidences(self, word_ranges: Indices) -> Matrix:
        """Return the mean confidence over each (start, stop) row of `word_ranges`."""
        return sum_ranges(self.confidences, word_ranges) / np.diff(word_ranges)[:, 0]

    @property
    def is_named(self) -> Mask:
        return np.array([not is_unnamed(name) for name in self.names], bool)[self.speakers]


def predict_speakers(voices: Voices, speakers: EpisodeSpeakers) -> SpeakerAssignment:
    """Return what the cast gives each word, before the episode's labels override it."""
    line_names = (line.name for line in speakers.lines)
    names = tuple(dict.fromkeys([*speakers.names, *speakers.numbered_names, *line_names]))
    voice_speakers = np.array(list(map(names.index, speakers.names)), np.intp)
    word_speakers = voice_speakers[voices.numbers]
    confidences = np.zeros(len(word_speakers))
    for voice, speaker in enumerate(voice_speakers.tolist()):
        rows = np.flatnonzero(word_speakers == speaker)  # float16 is slow, so only these are read
        confidences[rows] += voices.posteriors[rows, voice]
    confidences = confidences.clip(max=1)
    voice_speakers_before = word_speakers.copy()
    for line in speakers.lines:
        word_speakers[line.first : line.stop] = names.index(line.name)
        confidences[line.first : line.stop] = line.confidence
    # No speaker of the episode loses every line, so its count is kept.
    is_lost = ~np.isin(voice_speakers_before, word_speakers)
    is_lost &= np.array(list(map(is_unnamed, names)), bool)[word_speakers]
    word_speakers[is_lost] = voice_speakers_before[is_lost]
    speaker_confidences = np.ones(len(names))
    np.minimum.at(speaker_confidences, voice_speakers, speakers.confidences)
    confidences *= np.where(
        word_speakers == voice_speakers_before,
        np.array(speakers.confidences)[voices.numbers],
        speaker_confidences[word_speakers],
    )
    return SpeakerAssignment(names, word_speakers, confidences, np.zeros(len(confidences), bool))


def apply_labels(
    predicted: SpeakerAssignment, voices: Voices, speakers: EpisodeSpeakers, labels: WordLabels
) -> SpeakerAssignment:
    """Override `predicted`. A word whose speaker has a negative label reverts to its number."""
    # Heuristic labels only count toward the name of a cast entry.
    positives = np.where(labels.origins >= LabelSource.VOICE, labels.speakers, NO_SPEAKER)
    is_imported, is_verified = labels.origins == LabelSource.IMPORTED, labels.verified
    names = tuple(dict.fromkeys([*predicted.names, *labels.names]))
    word_speakers, confidences = predicted.speakers.copy(), predicted.confidences.copy()
    numbered = np.array(list(map(names.index, speakers.numbered_names)), np.intp)[voices.numbers]
    voice_names = {format_voice_name(n + 1): name for n, name in enumerate(speakers.names)}
    word_counts = np.bincount(voices.numbers)
    for line in speakers.lines:
        # A line would match the sample that was cut from it, so that is no evidence.
        words = slice(line.first, line.stop)
        if (
            line.name in labels.names
            and line.name not in speakers.names
            and is_verified[words].any()
        ):
            word_speakers[words] = names.index(speakers.names[voices.numbers[line.first]])
    for index, name in enumerate(labels.names):
        speaker, is_positive = names.index(name), positives == index
        if not is_unnamed(name):
            fractions = np.bincount(voices.numbers, is_positive & is_imported) / word_counts
            word_speakers[(fractions >= MIN_IMPORTED_FRACTION)[voices.numbers]] = speaker
        is_negative = labels.negative_labels[:, index] >= LabelSource.VOICE
        is_contradicted = is_negative & (word_speakers == speaker)
        word_speakers[is_contradicted] = numbered[is_contradicted]
    for index, name in enumerate(labels.names):
        is_positive = positives == index
        word_speakers[is_positive] = names.index(name)
        # A word labelled "Speaker 2" goes with that voice, whatever it is now called. An imported
        # number may be another tool's, so most of its words must be in that voice.
        if name in voice_names:
            number = list(voice_names).index(name)
            is_in_voice = numbered == names.index(speakers.numbered_names[number])
            is_ours = (
                2 * (is_positive & is_imported & is_in_voice).sum()
                > (is_positive & is_imported).sum()
            )
            word_speakers[is_positive & (is_ours | ~is_imported)] = names.index(voice_names[name])
    is_labelled = positives != NO_SPEAKER
    confidences[is_labelled & (predicted.speakers != word_speakers)] = 0.5
    confidences[is_verified] = 1
    return SpeakerAssignment(names, word_speakers, confidences, is_labelled)

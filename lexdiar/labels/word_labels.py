"""An episode's labels, resolved to the words of a transcript."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from lexdiar.labels.records import Kind, Label, LabelSource
from lexdiar.transcript import Indices, Mask, Transcript

NO_SPEAKER = -1


@dataclass(frozen=True, slots=True)
class WordLabels:
    names: tuple[str, ...]
    speakers: Indices  # an index into `names`, or NO_SPEAKER
    origins: Indices  # the LabelSource of the label that takes precedence, or 0
    mixed: Mask  # several speakers, or conflicting labels
    non_speech: Mask
    negative_labels: Indices  # (word_count, name_count): the LabelSource of an "is not", or 0

    @property
    def verified(self) -> Mask:
        """The words that a manual or imported label assigns to exactly one speaker."""
        return np.asarray(
            (self.origins >= LabelSource.IMPORTED) & (self.speakers != NO_SPEAKER) & ~self.mixed
        )


def label_words(transcript: Transcript, labels: Iterable[Label]) -> WordLabels:
    """Resolve overlaps by `origin`. On a tie the shortest label applies, and the word is mixed."""
    labels = sorted(labels, key=lambda label: (label.origin, label.start - label.end))
    names = tuple(sorted({label.speaker for label in labels if label.speaker}))
    name_indices = {name: index for index, name in enumerate(names)}
    word_count = len(transcript.texts)
    speakers, origins = np.full(word_count, NO_SPEAKER), np.zeros(word_count, np.intp)
    mixed, non_speech = np.zeros(word_count, bool), np.zeros(word_count, bool)
    negative_labels = np.zeros((word_count, len(names)), np.intp)
    for label in labels:
        words = transcript.find_words(label.start, label.end)
        speaker = name_indices.get(label.speaker, NO_SPEAKER)
        if label.kind is Kind.IS_NOT:
            negative_labels[words, speaker] = label.origin
        elif label.kind is Kind.IS:
            conflicts = (speakers[words] != speaker) & (speakers[words] != NO_SPEAKER)
            mixed[words] = (origins[words] == label.origin) & (mixed[words] | conflicts)
            speakers[words], origins[words], non_speech[words] = speaker, label.origin, False
        else:
            mixed[words] = label.kind is Kind.SEVERAL
            non_speech[words] = label.kind is Kind.NOT_SPEECH
            speakers[words], origins[words] = NO_SPEAKER, label.origin
    if names:
        # Between "is" and "is not" for one name, the negative label takes precedence on a tie.
        rows = np.flatnonzero(speakers != NO_SPEAKER)
        overridden = negative_labels[rows, speakers[rows]] >= origins[rows]
        negative_labels[rows[~overridden], speakers[rows[~overridden]]] = 0
        speakers[rows[overridden]], origins[rows[overridden]] = NO_SPEAKER, 0
    return WordLabels(names, speakers, origins, mixed, non_speech, negative_labels)

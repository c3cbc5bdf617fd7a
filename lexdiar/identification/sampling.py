"""The examples that the classifier is trained on, and their weights."""

import hashlib
from dataclasses import dataclass

import numpy as np

from lexdiar.identification.examples import Examples
from lexdiar.labels.records import LabelSource
from lexdiar.transcript import Indices, Matrix

MAX_EXAMPLES = 1500  # training time is quadratic in this
MIN_EXAMPLES_PER_CLASS = 8  # kept by subsampling, even beyond MAX_EXAMPLES
VOICE_LABEL_WEIGHT = 0.5  # for an example that was labelled by naming its whole voice
MAX_HEURISTIC_RATIO = 0.3  # of a speaker's heuristic weight to that of their other labels
DUPLICATE_SIMILARITY = 0.93  # cosine similarity that marks repeated audio, such as an advert


@dataclass(frozen=True, slots=True)
class TrainingSample:
    examples: Examples
    weights: Matrix

    def compute_digest(self) -> str:
        digest = hashlib.sha256(self.weights.tobytes())
        for column in self.examples.columns.values():
            digest.update(column.tobytes())
        return digest.hexdigest()


def draw_sample(examples: Examples) -> TrainingSample:
    """Every speaker of `examples` is in the result."""
    weights = _compute_sample_weights(examples)
    selected = _subsample_examples(examples, weights)
    return TrainingSample(examples.take(selected), weights[selected])


def _compute_sample_weights(examples: Examples) -> Matrix:
    """Weight by duration up to 2 s, and down-weight voice labels and heuristic labels."""
    weights = np.minimum(examples.seconds, 2) / 2
    weights[examples.origins == LabelSource.VOICE] *= VOICE_LABEL_WEIGHT
    is_heuristic = examples.origins == LabelSource.HEURISTIC
    for name in np.unique(examples.speakers[is_heuristic]):
        is_speaker = examples.speakers == name
        rows = np.flatnonzero(is_heuristic & is_speaker)
        for batch in np.array_split(rows, len(rows) // 2000 + 1):
            similarity = examples.embeddings[batch] @ examples.embeddings[batch].T
            weights[batch] /= (similarity >= DUPLICATE_SIMILARITY).sum(1).clip(1)
        if other_weight := weights[~is_heuristic & ~examples.negative_labels & is_speaker].sum():
            weights[rows] *= min(1, MAX_HEURISTIC_RATIO * other_weight / weights[rows].sum())
    return weights


def _subsample_examples(examples: Examples, weights: Matrix) -> Indices:
    """Cap the size of each (speaker, polarity) class, by weighted sampling without replacement."""
    _, classes, counts = np.unique(
        np.char.add(examples.speakers, examples.negative_labels.astype(str)),
        return_inverse=True,
        return_counts=True,
    )
    limits = range(counts.max(initial=0) + 1)
    limit = max((n for n in limits if np.minimum(counts, n).sum() <= MAX_EXAMPLES), default=0)
    limit = max(limit, MIN_EXAMPLES_PER_CLASS)
    order = np.argsort(_draw_exponentials(examples) / (weights + 1e-9), kind="stable")
    samples = [order[classes[order] == index][:limit] for index in range(len(counts))]
    return np.sort(np.concatenate(samples))


def _draw_exponentials(examples: Examples) -> Matrix:
    """Return a variate for each example from a hash of its position, not from its row index.

    A new label then leaves the rest of the sample as it is, and with it most episodes' speakers.
    """
    positions = zip(examples.episodes.tolist(), examples.word_ranges[:, 0].tolist(), strict=True)
    digests = (hashlib.blake2s(ascii(each).encode(), digest_size=4).digest() for each in positions)
    return np.asarray(-np.log((np.frombuffer(b"".join(digests), "<u4") + 0.5) / 2**32))

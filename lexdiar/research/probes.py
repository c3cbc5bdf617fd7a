"""A linear softmax classifier of frames, whose cost hardly grows with the number of classes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from lexdiar.research.ranking import compute_linear_argmax
from lexdiar.transcript import Floats, Indices

FeatureLoader = Callable[[Indices], Floats]  # Maps row indices to (row_count, width) features.

# Tuned on small.en's frames of 25 minutes of dev-clean that no reported probe uses.
BATCH_SIZE = 512
EPOCHS = 2
MIN_STEPS = 100
DAMPING = 0.1  # A fraction of the mean squared norm of a row.
CURVATURE_DECAY = 0.9  # Applied to a class's curvature each time the class is in a batch.
WHITENING_REGULARISATION = 0.5  # Times the mean variance; limits the gain of low-variance axes.
MAX_WHITENING_ROWS = 50_000


@dataclass(frozen=True, slots=True)
class Probe:
    classes: Indices
    weights: Tensor  # (class_count, width)
    biases: Tensor

    def predict(self, load_features: FeatureLoader, rows: Indices) -> Indices:
        batches = map(load_features, _split_batches(rows))
        return self.classes[compute_linear_argmax(self.weights, self.biases, batches)]


def whiten_features(features: Floats) -> Floats:
    """Apply PCA whitening to zero-mean `features` in place, so that a probe converges in EPOCHS.

    The transform uses no labels and is invertible, so it preserves linear separability.
    """
    rows = torch.from_numpy(features)
    sample = rows[:: -(-len(rows) // MAX_WHITENING_ROWS)].contiguous()
    variances, axes = torch.linalg.eigh((sample.T @ sample / len(sample)).double())
    transform = (axes / (variances + WHITENING_REGULARISATION * variances.mean()).sqrt()).float()
    for batch in rows.split(4096):
        batch.copy_(batch @ transform)
    return features


def fit_probe(
    load_features: FeatureLoader,
    rows: Indices,
    labels: Indices,
    seed: int = 0,
    epochs: int = EPOCHS,
) -> Probe:
    """Minimise the cross-entropy of `labels[rows]` given `load_features(rows)`.

    Each step is a sampled softmax over the classes in its batch, with the logQ correction. Each
    class's gradient is divided by a decaying sum of its curvature, p * (1 - p).
    """
    classes, counts = np.unique(labels[rows], return_counts=True)
    class_indices = torch.from_numpy(np.searchsorted(classes, labels))
    priors = torch.from_numpy(counts / len(rows))
    corrections = -(1 - (1 - priors) ** BATCH_SIZE).log().float()  # -log P(class is in a batch)
    sample = load_features(rows[:: -(-len(rows) // BATCH_SIZE)])
    squared_norm, width = float(np.square(sample).sum(1).mean()), sample.shape[1]
    weights, biases = torch.zeros(len(classes), width), priors.log().float()
    curvatures, rng = torch.zeros(len(classes)), np.random.default_rng(seed)
    epochs = max(epochs, -(-MIN_STEPS * BATCH_SIZE // len(rows)))
    batches = [batch for _ in range(epochs) for batch in _split_batches(rng.permutation(rows))]
    for step, batch in enumerate(batches):
        x = torch.from_numpy(load_features(batch))
        active, targets = class_indices[batch].unique(return_inverse=True)
        active_weights = weights.index_select(0, active)
        target_entries = torch.arange(len(batch)), targets
        logits = torch.addmm(biases[active] + corrections[active], x, active_weights.T)
        logits[target_entries] -= corrections[active][targets]
        # One buffer holds the probabilities, then the logits' gradient, then the scaled update.
        deltas = logits.softmax(1).clamp_(min=1e-12)  # Denormal floats are slow to multiply.
        curvatures[active] = CURVATURE_DECAY * curvatures[active] + (deltas * (1 - deltas)).sum(0)
        deltas[target_entries] -= 1
        deltas *= (step / len(batches) - 1) / (
            curvatures[active] * squared_norm / width + DAMPING * squared_norm
        )
        weights.index_copy_(0, active, active_weights.addmm_(deltas.T, x))
        biases[active] += deltas.sum(0) * squared_norm / width
    return Probe(classes, weights, biases)


def _split_batches(rows: Indices) -> list[Indices]:
    return np.array_split(rows, -(-len(rows) // BATCH_SIZE))

"""Phone and tone classifiers: logistic regression on pooled vowels, and an LSTM on their frames."""

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn

from lexdiar.transcript import Floats, Indices, Mask

PROJECTION_SIZE = 64
HIDDEN_SIZE = 128
EPOCHS = 4
MIN_STEPS = 60
BATCH_SIZE = 64
LEARNING_RATE = 5e-3


def fit_predict_logistic(vectors: Floats, targets: Indices, train_mask: Mask) -> Indices:
    """Fit on the vowels in `train_mask`, and predict the others' targets.

    `targets` has shape (target_count, vowel_count), and the result (target_count, test_count).
    """
    model = LogisticRegression(tol=3e-3, max_iter=1000)
    return np.array(
        [
            model.fit(vectors[train_mask], labels[train_mask]).predict(vectors[~train_mask])
            if np.ptp(labels[train_mask])
            else labels[train_mask][:1].repeat((~train_mask).sum())
            for labels in targets
        ]
    )


def fit_predict_lstm(
    frames: Floats, lengths: Indices, targets: Indices, train_mask: Mask, seed: int
) -> Indices:
    """Like `fit_predict_logistic`, where vowel `i` is `lengths[i]` consecutive rows of `frames`.

    One LSTM has an output head for each target.
    """
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    class_counts, offsets = (targets.max(1) + 1).tolist(), np.cumsum(lengths) - lengths
    projection = nn.Linear(frames.shape[1], PROJECTION_SIZE)
    lstm = nn.LSTM(PROJECTION_SIZE, HIDDEN_SIZE)
    heads = nn.Linear(HIDDEN_SIZE, sum(class_counts))

    def compute_logits(vowels: Indices) -> tuple[Tensor, ...]:
        steps = np.minimum(np.arange(lengths[vowels].max())[:, None], lengths[vowels] - 1)
        states, _ = lstm(projection(torch.from_numpy(frames[offsets[vowels] + steps])))
        logits: Tensor = heads(states[lengths[vowels] - 1, np.arange(len(vowels))])
        return tuple(logits.split(class_counts, 1))

    def split_batches(vowels: Indices) -> list[Indices]:
        """Bucket `vowels` by length, to minimise padding."""
        vowels = vowels[np.argsort(lengths[vowels] + 2 * rng.random(len(vowels)))]
        return np.array_split(vowels, -(-len(vowels) // BATCH_SIZE))

    train_vowels = np.flatnonzero(train_mask)
    epochs = max(EPOCHS, MIN_STEPS * BATCH_SIZE // max(len(train_vowels), BATCH_SIZE))
    batches = [batch for _ in range(epochs) for batch in split_batches(train_vowels)]
    optimiser = torch.optim.Adam(nn.ModuleList([projection, lstm, heads]).parameters(), fused=True)
    for step, batch_index in enumerate(rng.permutation(len(batches))):
        batch = batches[batch_index]
        labels = torch.from_numpy(targets[:, batch])
        losses = map(nn.functional.cross_entropy, compute_logits(batch), labels, strict=True)
        loss = torch.stack(list(losses)).sum()
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - step / len(batches))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    predictions = np.zeros_like(targets)
    with torch.inference_mode():
        for batch in split_batches(np.flatnonzero(~train_mask)):
            predictions[:, batch] = [logits.argmax(1).numpy() for logits in compute_logits(batch)]
    return predictions[:, ~train_mask]

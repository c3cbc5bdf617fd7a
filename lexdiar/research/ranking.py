"""Argmax over thousands of linear scores, such as a frame's word or a segment's cluster."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lexdiar.asr import HEAD_DIM
from lexdiar.asr.backend import choose_backend
from lexdiar.asr.kernels.instructions import MAX_QUANTIZED_MAGNITUDE
from lexdiar.asr.kernels.linear import Int8Linear, pack_weights
from lexdiar.transcript import Floats, Indices

MIN_INT8_CLASSES = 1500  # With fewer classes, float32 alone is as fast.
SHORTLIST_SIZE = 8
# A wrong argmax needs a near tie within one group. Without VNNI, weights have 7 bits and more
# scores tie, so the groups are smaller. The published results were run with VNNI and 8 groups.
GROUP_COUNT = 8 if MAX_QUANTIZED_MAGNITUDE == 127 else 32


def compute_linear_argmax(weights: Tensor, biases: Tensor, batches: Iterable[Floats]) -> Indices:
    """Return `argmax(weights @ row + biases)` for each row of `batches`.

    With MIN_INT8_CLASSES classes or more, int8 scores select the best class of each of GROUP_COUNT
    groups, and the top SHORTLIST_SIZE of those are rescored in float32. About one row in a thousand
    then gets the second-best class of a near tie.
    """
    tensors, backend = map(torch.from_numpy, batches), choose_backend("cpu")
    if len(weights) < MIN_INT8_CLASSES or not backend.int8:
        return np.concatenate(
            [torch.addmm(biases, x, weights.T).numpy().argmax(1) for x in tensors]
        )
    class_padding = -len(weights) % HEAD_DIM  # a multiple of GROUP_COUNT
    biases = functional.pad(biases, (0, class_padding), value=torch.finfo().min / 2)
    weights = functional.pad(weights, (0, 0, 0, class_padding))
    int8_linear = Int8Linear(pack_weights([weights]), biases)
    group_offsets = np.arange(GROUP_COUNT) * len(biases) // GROUP_COUNT
    predictions = []
    for x in tensors:
        int8_scores = int8_linear(x).numpy()
        shortlist = int8_scores.reshape(len(x), GROUP_COUNT, -1).argmax(2) + group_offsets
        if GROUP_COUNT > SHORTLIST_SIZE:
            order = np.take_along_axis(int8_scores, shortlist, 1).argsort(1)
            shortlist = np.take_along_axis(shortlist, np.sort(order[:, -SHORTLIST_SIZE:]), 1)
        shortlist_weights = functional.embedding(torch.from_numpy(shortlist), weights)
        exact_scores = torch.linalg.vecdot(shortlist_weights, x[:, None]) + biases[shortlist]
        predictions.append(shortlist[np.arange(len(x)), exact_scores.numpy().argmax(1)])
    return np.concatenate(predictions)

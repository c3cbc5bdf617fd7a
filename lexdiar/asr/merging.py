"""Token merging (Bolya et al. 2023) for the encoder: similar neighbouring frames become one."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from lexdiar.asr import HEAD_DIM
from lexdiar.asr.kernels.compilation import Float32Array, jit

# The padding of a short window merges into frames of this size, from this margin after its end.
PADDING_FRAME_SIZE = 16
PADDING_MARGIN_FRAMES = 16


@dataclass(frozen=True, slots=True)
class Frames:
    """A window's hidden states. Row `i` stands for `sizes[i]` consecutive 20 ms frames."""

    rows: Tensor  # (row_count, width)
    sizes: Tensor  # (row_count,), on the CPU

    @property
    def row_indices(self) -> Tensor:
        """The row of each 20 ms frame."""
        return torch.from_numpy(np.repeat(np.arange(len(self.sizes)), self.sizes.numpy()))

    def expand(self) -> Tensor:
        """Return a row for each 20 ms frame."""
        return self.rows[self.row_indices] if self.sizes.max() > 1 else self.rows


def merge_padding(frames: Frames, audio_frame_count: int) -> Frames:
    """Merge the rows of unmerged `frames` that come after the audio."""
    indices = np.arange(len(frames.sizes))
    is_kept = indices < audio_frame_count + PADDING_MARGIN_FRAMES
    return _merge_runs(frames, is_kept | (indices % PADDING_FRAME_SIZE == 0))


def merge_similar(frames: Frames, row_count: int) -> Frames:
    """Merge neighbours by Ward's criterion on centred unit vectors, until `row_count` are left."""
    vectors = functional.normalize(frames.rows - frames.rows.mean(0))
    weights = frames.sizes.float().numpy()
    return _merge_runs(frames, _find_run_starts(vectors.numpy(), weights, row_count))


def _merge_runs(frames: Frames, is_start: NDArray[np.bool_]) -> Frames:
    """Replace each run of rows by its mean, weighted by size."""
    runs, run_count = torch.from_numpy(is_start.cumsum() - 1), int(is_start.sum())
    sizes = frames.sizes.new_zeros(run_count).index_add_(0, runs, frames.sizes)
    weighted = frames.rows * (frames.sizes / sizes[runs])[:, None]
    return Frames(
        weighted.new_zeros(run_count, weighted.shape[1]).index_add_(0, runs, weighted), sizes
    )


@jit
def _find_run_starts(
    centroids: Float32Array, weights: Float32Array, run_count: int
) -> NDArray[np.bool_]:
    """Overwrites `centroids` and `weights`. A run is known by the index of its first row."""
    count = len(centroids)
    previous, following = np.arange(-1, count - 1), np.arange(1, count + 1)
    is_start = np.ones(count, np.bool_)
    costs = np.full(count, np.float32(1e30))  # of merging each run into the previous one
    for index in range(1, count):
        costs[index] = _compute_ward_cost(centroids, weights, index - 1, index)
    for _ in range(count - run_count):
        right = 1
        for index in range(2, count):
            right = index if costs[index] < costs[right] else right
        left, after = previous[right], following[right]
        weights[left] += weights[right]
        share = weights[right] / weights[left]
        for j in range(centroids.shape[1]):
            centroids[left, j] += share * (centroids[right, j] - centroids[left, j])
        is_start[right], costs[right], following[left] = False, costs[0], after
        if left > 0:
            costs[left] = _compute_ward_cost(centroids, weights, previous[left], left)
        if after < count:
            previous[after], costs[after] = (
                left,
                _compute_ward_cost(centroids, weights, left, after),
            )
    return is_start


@jit
def _compute_ward_cost(
    centroids: Float32Array, weights: Float32Array, left: int, right: int
) -> float:
    squares = np.zeros(HEAD_DIM, np.float32)  # independent sums, which vectorise
    left_row, right_row = (
        centroids[left].reshape(-1, HEAD_DIM),
        centroids[right].reshape(-1, HEAD_DIM),
    )
    for part in range(len(left_row)):
        for j in range(HEAD_DIM):
            difference = left_row[part, j] - right_row[part, j]
            squares[j] += difference * difference
    cost: float = squares.sum() * weights[left] * weights[right] / (weights[left] + weights[right])
    return cost

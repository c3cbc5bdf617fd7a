"""Temporal pooling of a window's frames."""

import math

import torch
from torch import Tensor

STEPS_PER_SECOND = 25  # a step is the mean of two encoder frames, and the head's unit of input


def pool_steps(frames: Tensor) -> Tensor:
    """Average a 30 s window's (time, width) `frames` into (750, width) steps."""
    return torch.unflatten(frames.float(), 0, (STEPS_PER_SECOND * 30, -1)).mean(1)


def slice_frames(frames: Tensor, start: float, end: float, frame_rate: int) -> Tensor:
    """Return the `frames` from `start` to `end` seconds, and always at least one."""
    start_index = min(math.floor(start * frame_rate + 0.5), len(frames) - 1)
    return frames[start_index : max(math.floor(end * frame_rate + 0.5), start_index + 1)]


def pool_mean_std(frames: Tensor) -> Tensor:
    """Pool `frames` of shape (time, width) into a (2 * width,) vector."""
    std, mean = torch.std_mean(frames.float(), dim=0, correction=0)
    return torch.cat([mean, std])

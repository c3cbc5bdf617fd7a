"""The hidden states that training.encode saved, and their whitening."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor

BATCH_SIZE = 128
CROP_STEPS = (12, 18, 28)  # 0.48 s to 1.12 s
# Added to the eigenvalues, whose mean is 1, so that low-variance directions are not amplified.
WHITENING_REGULARIZATION = 0.3
INDEX_TENSOR_NAME = "pieces"  # in a round's file: (excerpts, 2) speaker indices and lengths


@dataclass(frozen=True, slots=True)
class Excerpts:
    steps: Tensor  # (time, width), all excerpts concatenated
    speakers: Tensor
    lengths: Tensor

    def sample_crops(self, update: int) -> tuple[Tensor, Tensor]:
        """Return random (BATCH_SIZE, crop_length) indices into `steps`, and each crop's speaker."""
        crop_length = CROP_STEPS[update % len(CROP_STEPS)]
        selected = torch.randint(len(self.lengths), (BATCH_SIZE,))
        lengths, starts = self.lengths[selected], (self.lengths.cumsum(0) - self.lengths)[selected]
        offsets = (torch.rand(BATCH_SIZE) * (lengths - crop_length + 1).clamp(min=1)).long()
        relative_indices = (offsets[:, None] + torch.arange(crop_length)) % lengths[:, None]
        return starts[:, None] + relative_indices, self.speakers[selected]


def list_rounds(directory: Path, block: int) -> list[str]:
    """Return the names of the files in `directory` that contain the hidden states of `block`."""
    return [
        path.name
        for path in sorted(directory.glob("*.safetensors"))
        if str(block) in safe_open(path, "pt").keys()  # noqa: SIM118 (not a mapping)
    ]


def read_excerpts(directory: Path, block: int, rounds: Collection[str]) -> Excerpts:
    files = [safe_open(directory / name, "pt") for name in sorted(rounds)]
    speakers, lengths = torch.cat([file.get_tensor(INDEX_TENSOR_NAME) for file in files]).T
    return Excerpts(torch.cat([file.get_tensor(str(block)) for file in files]), speakers, lengths)


def whiten_steps(steps: Tensor) -> tuple[Tensor, Tensor]:
    """Apply regularised ZCA whitening in place, as `(steps - mean) @ matrix`. Return both."""
    sample = steps[:: len(steps) // 60_000 + 1].float()
    std, mean = torch.std_mean(sample, 0)
    eigenvalues, eigenvectors = torch.linalg.eigh(torch.corrcoef(sample.T))
    scales = (eigenvalues + WHITENING_REGULARIZATION).rsqrt()
    matrix = eigenvectors * scales @ eigenvectors.T / std[:, None]
    for chunk in steps.split(10_000):
        chunk.copy_((chunk.float() - mean) @ matrix)
    return mean, matrix


@torch.no_grad()
def fold_whitening(layer: torch.nn.Linear, mean: Tensor, matrix: Tensor) -> None:
    """Fold the whitening into `layer`, which was trained on whitened input."""
    layer.weight.copy_(layer.weight @ matrix.T)
    layer.bias.sub_(layer.weight @ mean)

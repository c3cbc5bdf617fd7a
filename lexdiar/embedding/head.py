"""The small network that maps the voice block's hidden states to speaker embeddings."""

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from lexdiar.asr.models import Model
from lexdiar.embedding import get_head_path

HIDDEN_DIM = 256
NETWORK_DIM, LDA_DIM = 192, 96  # the two concatenated parts of an embedding


class EmbeddingHead(nn.Module):
    """Maps each step to a vector. The sum of these over any span is the span's embedding.

    A vector's norm reflects the step's speaker information, so pauses and noise weigh little.
    The attribute names are the tensor names in the saved weights.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.narrow = nn.Linear(width, HIDDEN_DIM)  # the input projection
        self.layers = nn.ModuleList(
            nn.Sequential(
                nn.BatchNorm1d(HIDDEN_DIM),
                nn.GELU(),
                nn.Conv1d(HIDDEN_DIM, HIDDEN_DIM, 3, padding=1),
            )
            for _ in range(2)
        )
        self.widen = nn.Sequential(
            nn.Conv1d(HIDDEN_DIM, 2 * HIDDEN_DIM, 1), nn.BatchNorm1d(2 * HIDDEN_DIM), nn.GELU()
        )
        self.out = nn.Linear(2 * HIDDEN_DIM, NETWORK_DIM + 1)  # output 0 is a gate
        self.direct = nn.Linear(width, LDA_DIM)  # the linear discriminants

    def forward(self, steps: Tensor) -> Tensor:
        """Map (batch, time, width) to (batch, time, NETWORK_DIM + LDA_DIM).

        The network and the linear discriminants make different errors, so both are kept.
        """
        return torch.cat([self.run_network(steps), self.direct(steps)], -1)

    def run_network(self, steps: Tensor) -> Tensor:
        x = self.narrow(steps).mT
        for layer in self.layers:
            x = x + layer(x)
        y: Tensor = self.out(self.widen(x).mT)
        return y[..., 1:] * torch.sigmoid(y[..., :1])


def load_head(model: Model) -> EmbeddingHead:
    head = EmbeddingHead(model.width)
    head.load_state_dict(load_file(get_head_path(model.name)))
    return head.eval().requires_grad_(False)

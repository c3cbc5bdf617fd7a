"""Neural VQ and RVQ: a small autoencoder around moving-average codebooks."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from vector_quantize_pytorch import ResidualVQ

from lexdiar.transcript import Floats, Indices

HIDDEN_SIZE = 128
LATENT_SIZE = 64
MAX_STEPS = 400
BATCH_SIZE = 256
LEARNING_RATE = 3e-3
COMMITMENT_WEIGHT = 0.25


def fit_autoencoder(
    features: Floats, train_rows: Indices, codebook_size: int, codebook_count: int, seed: int
) -> Callable[[Floats], Floats]:
    """Fit on `features[train_rows]`. Return a function that encodes, quantizes and decodes."""
    torch.manual_seed(seed)
    width, rng = features.shape[1], np.random.default_rng(seed)
    encoder = nn.Sequential(
        nn.Linear(width, HIDDEN_SIZE),
        nn.GELU(),
        nn.Linear(HIDDEN_SIZE, LATENT_SIZE),
        nn.LayerNorm(LATENT_SIZE, elementwise_affine=False),
    )
    decoder = nn.Sequential(
        nn.Linear(LATENT_SIZE, HIDDEN_SIZE), nn.GELU(), nn.Linear(HIDDEN_SIZE, width)
    )
    codebooks = ResidualVQ(
        dim=LATENT_SIZE,
        num_quantizers=codebook_count,
        codebook_size=codebook_size,
        decay=0.95,
        kmeans_init=True,
        rotation_trick=False,  # With it, reconstruction error grows with `codebook_count`.
    )
    parameters = nn.ModuleList([encoder, decoder]).parameters()
    optimiser = torch.optim.Adam(parameters, LEARNING_RATE, fused=True)
    step_count = min(MAX_STEPS, 10 * len(train_rows) // BATCH_SIZE + 2)
    warmup_steps = step_count // 2
    for step in range(step_count):
        # After a warm-up with no quantization, k-means on a large batch initialises the codebooks.
        batch_size = 10 * codebook_size if step == warmup_steps else BATCH_SIZE
        x = torch.from_numpy(features[rng.choice(train_rows, batch_size)])
        latents, commitment_loss = encoder(x), torch.zeros(1)
        if step >= warmup_steps:
            [latents], _, commitment_loss = codebooks(latents[None])
        reconstruction_loss = nn.functional.mse_loss(decoder(latents), x)
        loss = reconstruction_loss + COMMITMENT_WEIGHT * commitment_loss.mean()
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * min(1, 2 * (1 - step / step_count))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    codebooks.eval()

    @torch.inference_mode()
    def reconstruct_frames(frames: Floats) -> Floats:
        outputs: list[Tensor] = [
            decoder(codebooks(encoder(batch)[None])[0][0])
            for batch in torch.from_numpy(frames).split(2048)
        ]
        return torch.cat(outputs).numpy()

    return reconstruct_frames

"""Train the default model's embedding head on the hidden states that training.encode saved."""

from collections.abc import Callable, Sequence
from pathlib import Path

import click
import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional

from lexdiar.asr.models import DEFAULT_MODEL, MODELS
from lexdiar.embedding import get_head_path
from lexdiar.embedding.head import LDA_DIM, NETWORK_DIM, EmbeddingHead
from training.excerpts import (
    BATCH_SIZE,
    Excerpts,
    fold_whitening,
    list_rounds,
    read_excerpts,
    whiten_steps,
)

SEED = 0
DROPOUT = 0.3
MARGIN, SCALE = 0.2, 30.0  # of the additive-margin softmax
MIN_LDA_STEPS = 20  # shorter excerpts are excluded from the LDA
# These two were tuned on the tuning half of the show (benchmarks/).
LDA_SHRINKAGE = 0.1  # added to the within-speaker variance
LDA_RELATIVE_NORM = 0.8  # of the embedding's LDA part, relative to its network part


def minimize_loss(
    parameters: Sequence[Tensor],
    learning_rate: float,
    update_count: int,
    compute_loss: Callable[[int], Tensor],
) -> None:
    optimizer = torch.optim.AdamW(parameters, weight_decay=0.1, fused=True)
    scheduler = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, learning_rate, update_count, pct_start=0.1
    )
    for update in range(update_count):
        loss = compute_loss(update)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        scheduler.step()
        if update % 250 == 0:
            click.echo(f"update {update}: loss {loss.item():.3f}")


def train_network(excerpts: Excerpts, update_count: int) -> EmbeddingHead:
    """Train the network part on speaker classification. Whitens `excerpts.steps` in place."""
    torch.manual_seed(SEED)
    mean, matrix = whiten_steps(excerpts.steps)
    head, speaker_count = EmbeddingHead(len(mean)), int(excerpts.speakers.max()) + 1
    class_weights = torch.nn.Parameter(torch.randn(speaker_count, NETWORK_DIM) * 0.05)

    def compute_loss(update: int) -> Tensor:
        indices, speakers = excerpts.sample_crops(update)
        channel_mask = functional.dropout(torch.ones(BATCH_SIZE, 1, len(mean)), DROPOUT)
        embeddings = head.run_network(excerpts.steps[indices].float() * channel_mask).mean(1)
        cosines = functional.normalize(embeddings) @ functional.normalize(class_weights).T
        margin = MARGIN * min(1, 3 * update / update_count)
        logits = SCALE * (cosines - margin * functional.one_hot(speakers, speaker_count))
        return functional.cross_entropy(logits, speakers)

    minimize_loss([*head.parameters(), class_weights], 3e-3, update_count, compute_loss)
    fold_whitening(head.narrow, mean, matrix)
    return head.eval()


@torch.no_grad()
def fit_lda(head: EmbeddingHead, excerpts: Excerpts) -> None:
    """Fit `head.direct` by linear discriminant analysis on the mean of each half excerpt."""
    is_long = excerpts.lengths >= MIN_LDA_STEPS
    sequences = excerpts.steps.split(excerpts.lengths.tolist())
    sequences = tuple(steps for steps in sequences if len(steps) >= MIN_LDA_STEPS)
    means = torch.stack([half.float().mean(0) for steps in sequences for half in steps.chunk(2)])
    speakers = excerpts.speakers[is_long].unique(return_inverse=True)[1].repeat_interleave(2)
    std, mean = torch.std_mean(means, 0)
    standardized = (means - mean) / std
    sums = torch.zeros(int(speakers.max()) + 1, len(mean)).index_add(0, speakers, standardized)
    centroids = sums / speakers.bincount()[:, None]
    within_covariance = torch.cov((standardized - centroids[speakers]).T)
    eigenvalues, eigenvectors = torch.linalg.eigh(within_covariance)
    whitening = eigenvectors * (eigenvalues + LDA_SHRINKAGE).rsqrt()
    between_covariance = torch.cov((centroids @ whitening).T)
    matrix = whitening @ torch.linalg.eigh(between_covariance)[1][:, -LDA_DIM:] / std[:, None]
    sample = torch.stack([steps[:MIN_LDA_STEPS].float() for steps in sequences[:500]])
    network_norm = head.run_network(sample).mean(1).norm()
    matrix *= LDA_RELATIVE_NORM * network_norm / ((sample.mean(1) - mean) @ matrix).norm()
    head.direct.weight.copy_(matrix.T)
    head.direct.bias.copy_(-mean @ matrix)


@click.command(help=__doc__)
@click.option("--updates", "update_count", default=2000, show_default=True)
@click.option(
    "--frames", "frames_directory", default="build/training", type=click.Path(path_type=Path)
)
def main(update_count: int, frames_directory: Path) -> None:
    directory, block = frames_directory / DEFAULT_MODEL, MODELS[DEFAULT_MODEL].voice_block
    rounds = list_rounds(directory, block)
    head = train_network(read_excerpts(directory, block, rounds), update_count)
    fit_lda(head, read_excerpts(directory, block, rounds))
    save_file(head.state_dict(), get_head_path(DEFAULT_MODEL))


if __name__ == "__main__":
    main()

"""Distil the default model's embedding head into another model's, on the other model's rounds.

This needs far less speech than speaker classification, and one set of thresholds suits all heads.
"""

from pathlib import Path

import click
import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional

from lexdiar.asr.models import DEFAULT_MODEL, MODELS
from lexdiar.embedding import get_head_path
from lexdiar.embedding.head import NETWORK_DIM, EmbeddingHead, load_head
from training.excerpts import (
    CROP_STEPS,
    Excerpts,
    fold_whitening,
    list_rounds,
    read_excerpts,
    whiten_steps,
)
from training.train import SEED, minimize_loss

# The layers that read hidden states, with the length of the moving average applied before their
# regression. Speaker identity varies slowly, so slow components are matched first.
INPUT_LAYER_SMOOTHING_STEPS = {"narrow": 3, "direct": 9}
RIDGE_PENALTY_PER_STEP = 1e-3


def distil(frames_directory: Path, model: str, block: int, update_count: int) -> EmbeddingHead:
    torch.manual_seed(SEED)
    teacher = load_head(MODELS[DEFAULT_MODEL])
    rounds = list_rounds(frames_directory / model, block)
    teacher_excerpts = read_excerpts(
        frames_directory / DEFAULT_MODEL, MODELS[DEFAULT_MODEL].voice_block, rounds
    )
    excerpts = read_excerpts(frames_directory / model, block, rounds)
    if not torch.equal(excerpts.lengths, teacher_excerpts.lengths):
        raise click.ClickException(
            f"the excerpt lengths of {model} and {DEFAULT_MODEL} in {frames_directory} differ;"
            " run training.encode again for both"
        )
    mean, matrix = whiten_steps(excerpts.steps)
    student = EmbeddingHead(len(mean))
    shared_state = {
        name: tensor
        for name, tensor in teacher.state_dict().items()
        if not name.startswith(tuple(INPUT_LAYER_SMOOTHING_STEPS))
    }
    student.load_state_dict(shared_state, strict=False)
    _fit_input_layers(student.eval(), teacher, excerpts.steps, teacher_excerpts.steps)
    if update_count:
        targets = torch.cat(
            [teacher(chunk.float()[None])[0].half() for chunk in teacher_excerpts.steps.split(5000)]
        )

        def compute_loss(update: int) -> Tensor:
            indices, _ = excerpts.sample_crops(update)
            predicted = student(excerpts.steps[indices].float()).mean(1)
            target = targets[indices].float().mean(1)
            return functional.mse_loss(predicted, target) / target.square().mean()

        parameters = [value for name, value in student.named_parameters() if "direct" not in name]
        minimize_loss(parameters, 5e-4, update_count, compute_loss)
    _correct_shrinkage(student, teacher, excerpts, teacher_excerpts)
    for layer in (student.narrow, student.direct):
        fold_whitening(layer, mean, matrix)
    return student


@torch.no_grad()
def _fit_input_layers(
    student: EmbeddingHead, teacher: EmbeddingHead, student_steps: Tensor, teacher_steps: Tensor
) -> None:
    """Fit each input layer of `student` to the outputs of `teacher`'s, by ridge regression."""
    for name, smoothing_steps in INPUT_LAYER_SMOOTHING_STEPS.items():
        gram = RIDGE_PENALTY_PER_STEP * len(student_steps) * torch.eye(student_steps.shape[1] + 1)
        cross_products = torch.zeros(1)
        chunks = zip(student_steps.split(20_000), teacher_steps.split(20_000), strict=True)
        for student_chunk, teacher_chunk in chunks:
            inputs = functional.pad(student_chunk.float(), (0, 1), value=1)
            targets = teacher.get_submodule(name)(teacher_chunk.float())
            x, y = (functional.avg_pool1d(z.T, smoothing_steps, 2).T for z in (inputs, targets))
            gram, cross_products = gram + x.T @ x, cross_products + x.T @ y
        solution = torch.linalg.solve(gram, cross_products)
        state = {"weight": solution[:-1].T, "bias": solution[-1]}
        student.get_submodule(name).load_state_dict(state)


@torch.no_grad()
def _correct_shrinkage(
    student: EmbeddingHead, teacher: EmbeddingHead, excerpts: Excerpts, teacher_excerpts: Excerpts
) -> None:
    """Subtract part of the mean embedding from the biases of `student`.

    Regression shrinks embeddings toward their mean, which inflates their cosine similarities.
    """
    indices = torch.cat([excerpts.sample_crops(len(CROP_STEPS) - 1)[0] for _ in range(4)])
    predicted = student(excerpts.steps[indices].float()).mean(1)
    target = teacher(teacher_excerpts.steps[indices].float()).mean(1)
    for part, bias in (
        (slice(NETWORK_DIM), student.out.bias[1:]),
        (slice(NETWORK_DIM, None), student.direct.bias),
    ):
        shrinkage = 1 - predicted[:, part].std(0).norm() / target[:, part].std(0).norm()
        # The network's bias passes through a gate, so measure the actual shift and rescale.
        bias -= (shift := shrinkage * predicted[:, part].mean(0))
        shifted = student(excerpts.steps[indices].float()).mean(1)
        actual_shift = (predicted - shifted)[:, part].mean(0)
        bias -= shift * (shift.norm() / actual_shift.norm() - 1)


@click.command(help=__doc__)
@click.option(
    "--model", type=click.Choice([name for name in MODELS if name != DEFAULT_MODEL]), required=True
)
@click.option("--updates", "update_count", default=300, show_default=True)
@click.option(
    "--frames", "frames_directory", default="build/training", type=click.Path(path_type=Path)
)
def main(model: str, update_count: int, frames_directory: Path) -> None:
    head = distil(frames_directory, model, MODELS[model].voice_block, update_count)
    save_file(head.state_dict(), get_head_path(model))


if __name__ == "__main__":
    main()

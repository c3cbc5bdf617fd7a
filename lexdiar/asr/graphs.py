"""A decoder step as a CUDA graph: one launch in place of hundreds."""

from collections.abc import Callable
from functools import cache, partial

import torch
from torch import Tensor

StepOutputs = tuple[Tensor, Tensor]  # each has a row for each token


class CapturedStep:
    """`run_step` must be idempotent, since it also runs once before the capture."""

    def __init__(
        self,
        run_step: Callable[[Tensor, Tensor], StepOutputs],
        row_count: int,
        tokens: Tensor,
        positions: Tensor,
    ) -> None:
        self._tokens, self._positions = tokens.new_zeros(row_count, 1), positions.clone()
        self._tokens[: len(tokens)] = tokens
        run = partial(run_step, self._tokens, self._positions)
        self._replay = capture_graph(run, tokens.device)

    def replay(self, tokens: Tensor, positions: Tensor) -> StepOutputs:
        self._tokens[: len(tokens)], self._positions[:] = tokens, positions
        first, second = self._replay()
        return first[: len(tokens)], second[: len(tokens)]


def capture_graph(
    run: Callable[[], StepOutputs], device: torch.device
) -> Callable[[], StepOutputs]:
    """Return a function that repeats the kernels of `run`, on the same memory."""
    stream = _get_capture_stream(device)
    stream.wait_stream(torch.cuda.current_stream(device))
    with torch.cuda.stream(stream):
        run()  # libraries cannot initialise themselves during a capture
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            outputs = run()

    def replay() -> StepOutputs:
        with torch.cuda.device(device):
            graph.replay()
        return outputs

    return replay


@cache
def _get_capture_stream(device: torch.device) -> torch.cuda.Stream:
    """cuBLAS keeps a workspace for each stream, so all captures share one."""
    return torch.cuda.Stream(device)

"""The device and the precision that Whisper runs with."""

from dataclasses import dataclass

import torch
from torch import Tensor
from whisper.model import ModelDimensions

from lexdiar.asr.cuda import find_cuda_devices
from lexdiar.asr.heap import keep_freed_memory
from lexdiar.asr.kernels import instructions
from lexdiar.asr.kernels.compilation import start_threads
from lexdiar.errors import LexdiarError
from lexdiar.progress import format_count

INT8_BATCH_SIZE = 10  # keeps medium.en under 2.5 GB
FLOAT_BATCH_SIZE, MPS_BATCH_SIZE, MAX_CUDA_BATCH_SIZE = 4, 8, 64
CUDA_MEMORY_SHARE = 0.5  # of the free memory; other processes may come to need the rest


@dataclass(frozen=True, slots=True)
class Backend:
    device: torch.device
    dtype: torch.dtype = torch.float32
    int8: bool = False

    def __str__(self) -> str:
        precision = "int8" if self.int8 else str(self.dtype).removeprefix("torch.")
        if self.device.type == "cpu":
            return f"the CPU ({precision}, {format_count(torch.get_num_threads(), 'thread')})"
        name = torch.cuda.get_device_name(self.device) if self.device.type == "cuda" else "Apple"
        return f"the {name} GPU ({precision})"

    @property
    def has_graphs(self) -> bool:
        return self.device.type == "cuda"

    def copy_to_device(self, tensor: Tensor, dtype: torch.dtype | None = None) -> Tensor:
        # Always a copy: a view would keep the checkpoint file memory-mapped.
        return tensor.to(self.device, dtype or self.dtype, copy=True)

    def choose_batch_size(self, dimensions: ModelDimensions) -> int:
        """Return the number of windows to decode together."""
        if self.device.type == "cpu":
            return INT8_BATCH_SIZE if self.int8 else FLOAT_BATCH_SIZE
        if self.device.type != "cuda":
            return MPS_BATCH_SIZE
        free_bytes, _ = torch.cuda.mem_get_info(self.device)
        free_bytes += torch.cuda.memory_reserved(self.device)
        free_bytes -= torch.cuda.memory_allocated(self.device)
        # Every block's keys and values, and as much again as four blocks' for the hidden states.
        position_count = dimensions.n_audio_ctx + dimensions.n_text_ctx
        value_count = 2 * (dimensions.n_text_layer + 4) * position_count * dimensions.n_text_state
        batch_size = int(CUDA_MEMORY_SHARE * free_bytes / (value_count * self.dtype.itemsize))
        return min(max(batch_size, 1), MAX_CUDA_BATCH_SIZE)


def choose_backend(device: str | None = None) -> Backend:
    """Return the fastest backend on `device`: cpu, cuda, cuda:N or mps. None picks the device."""
    gpus = find_cuda_devices()
    available = [*gpus.usable, *["mps"] * torch.backends.mps.is_available(), "cpu"]
    device = (device or ("cuda" if gpus.usable else available[0])).lower()
    if device == "cuda" and gpus.usable:
        # A worker process has already set its current device.
        current = f"cuda:{torch.cuda.current_device()}"
        device = current if current in gpus.usable else gpus.usable[0]
    if device not in available:
        message = f"device {device!r} is not available; torch has: {', '.join(available)}."
        raise LexdiarError(" ".join([message, *gpus.problems * device.startswith("cuda")]))
    if device != "cpu":
        return Backend(torch.device(device), torch.float16)
    keep_freed_memory()
    start_threads()
    return Backend(torch.device("cpu"), int8=instructions.AVAILABLE)

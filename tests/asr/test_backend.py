import pytest
import torch
from whisper.model import ModelDimensions

from lexdiar.asr.backend import Backend, choose_backend
from lexdiar.asr.kernels import instructions


def test_float32_is_chosen_without_avx2(monkeypatch):
    monkeypatch.setattr(instructions, "AVAILABLE", False)
    assert choose_backend("cpu") == Backend(torch.device("cpu"))


@pytest.mark.parametrize(("free_gigabytes", "expected"), [(0.1, 1), (4, 8), (12, 26), (78, 64)])
def test_cuda_batch_fits_half_of_the_free_memory(monkeypatch, free_gigabytes, expected):
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (free_gigabytes * 1e9, 0))
    for name in ("memory_reserved", "memory_allocated"):
        monkeypatch.setattr(torch.cuda, name, lambda _: 0)
    medium = ModelDimensions(80, 1500, 1024, 16, 24, 51864, 448, 1024, 16, 24)
    assert Backend(torch.device("cuda:0"), torch.float16).choose_batch_size(medium) == expected

"""GPU selection, against stubbed `torch.cuda` queries."""

import pytest
import torch

from lexdiar import LexdiarError
from lexdiar.asr.backend import choose_backend
from lexdiar.asr.cuda import find_cuda_devices, has_kernels

ARCHITECTURES = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120", "compute_120"]
GTX_1080, RTX_4090 = ("GeForce GTX 1080", (6, 1)), ("GeForce RTX 4090", (8, 9))


@pytest.fixture
def install_gpus(monkeypatch):
    def install(*gpus):
        for name, stub in {
            "is_available": lambda: True,
            "device_count": lambda: len(gpus),
            "current_device": lambda: 0,
            "get_arch_list": lambda: ARCHITECTURES,
            "get_device_name": lambda index: gpus[index][0],
            "get_device_capability": lambda index: gpus[index][1],
        }.items():
            monkeypatch.setattr(torch.cuda, name, stub)

    return install


@pytest.mark.parametrize(
    ("capability", "expected"),
    [
        ((6, 1), False),
        ((7, 0), False),
        ((7, 5), True),
        ((8, 9), True),
        ((11, 0), False),
        ((13, 0), True),
    ],
)
def test_kernels_match_by_compute_capability(capability, expected):
    assert has_kernels(*capability, ARCHITECTURES) is expected


def test_unsupported_gpu_is_skipped_with_one_line(install_gpus, lexdiar, clip):
    install_gpus(GTX_1080)
    result = lexdiar("caption", clip, "--model", "tiny.en")
    [line] = [each for each in result.stderr.splitlines() if "GTX 1080" in each]
    assert "no kernels for compute capability 6.1" in line
    assert result.exit_code == 0
    assert "on the CPU" in result.stderr


def test_requesting_an_unsupported_gpu_names_the_cause(install_gpus):
    install_gpus(GTX_1080)
    with pytest.raises(LexdiarError, match=r"GTX 1080 .* no kernels"):
        choose_backend("cuda")


def test_supported_gpu_is_chosen_beside_an_unsupported_one(install_gpus):
    install_gpus(GTX_1080, RTX_4090)
    assert choose_backend().device == choose_backend("cuda").device == torch.device("cuda:1")


def test_driver_without_cuda_support_is_reported(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert find_cuda_devices().problems == ()
    (tmp_path / "nvidia-smi").touch(0o755)
    assert "CUDA build" in find_cuda_devices().problems[0]

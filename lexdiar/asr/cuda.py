"""Which NVIDIA GPUs the installed torch can run on."""

import re
import shutil
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import torch

INSTALL_GUIDE = "https://pytorch.org/get-started/"


@dataclass(frozen=True, slots=True)
class CudaDevices:
    usable: tuple[str, ...] = ()  # such as "cuda:0"
    problems: tuple[str, ...] = ()  # one line for each GPU that is present and unusable


def find_cuda_devices() -> CudaDevices:
    # torch prints a page of warnings for an unsupported GPU; `problems` replaces them.
    with warnings.catch_warnings(action="ignore"):
        if not torch.cuda.is_available():
            problem = (
                f"An NVIDIA driver is installed, but torch {torch.__version__} finds no GPU."
                f" Update the driver, or install a CUDA build that matches it: {INSTALL_GUIDE}"
            )
            return CudaDevices(problems=(problem,) if shutil.which("nvidia-smi") else ())
        usable, problems = [], []
        for index in range(torch.cuda.device_count()):
            major, minor = torch.cuda.get_device_capability(index)
            if torch.version.hip or has_kernels(major, minor, torch.cuda.get_arch_list()):
                usable.append(f"cuda:{index}")
            else:
                problems.append(
                    f"The {torch.cuda.get_device_name(index)} is not used: torch"
                    f" {torch.__version__} has no kernels for compute capability {major}.{minor}."
                )
    return CudaDevices(tuple(usable), tuple(problems))


def has_kernels(major: int, minor: int, architectures: Sequence[str]) -> bool:
    """Whether a build for `architectures` runs on compute capability `major`.`minor`.

    Machine code (`sm_86`) runs on later minor versions of the same major version. PTX
    (`compute_90`) is compiled by the driver for any later version.
    """
    return any(
        (int(built_major), int(built_minor)) <= (major, minor)
        and (kind == "compute" or int(built_major) == major)
        for kind, built_major, built_minor in re.findall(
            r"(sm|compute)_(\d+)(\d)", " ".join(architectures)
        )
    )

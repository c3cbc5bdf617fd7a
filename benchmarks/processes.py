"""Run lexdiar and its peers as subprocesses, with the same model and thread count."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import torch

from lexdiar.asr.checkpoint import open_checkpoint
from lexdiar.asr.models import MODELS

WORK_DIRECTORY = Path("build/benchmarks")


@dataclass(frozen=True, slots=True)
class ResourceUsage:
    seconds: float
    megabytes: float  # peak resident memory


def run_lexdiar(
    model: str, audio: Sequence[Path], show_directory: Path, *extra_arguments: object
) -> ResourceUsage:
    options: list[object] = ["--model", model, "--device", "cpu"]
    options += ["--show", show_directory, "-o", show_directory, *extra_arguments]
    return run_process(sys.executable, "-m", "lexdiar", "caption", *audio, *options)


def run_peer(
    model: str,
    audio: Sequence[Path],
    output_directory: Path,
    word_timestamps: bool,
    peer: str = "faster-whisper",
) -> ResourceUsage:
    options = ["--threads", torch.get_num_threads(), *["--word-times"] * word_timestamps]
    script = Path(__file__).with_name("peer.py")
    weights = _convert_weights(peer, model)
    return run_process(sys.executable, script, peer, weights, output_directory, *audio, *options)


def _convert_weights(peer: str, model: str) -> Path:
    """Return the path of `model` in the format of `peer`, converting it on first use."""
    path = WORK_DIRECTORY / f"{peer}-{model}"
    if path.exists():
        return path
    WORK_DIRECTORY.mkdir(parents=True, exist_ok=True)
    if peer == "faster-whisper":
        run_process(
            Path(sys.executable).with_name("ct2-transformers-converter"),
            *("--model", MODELS[model].repository, "--output_dir", path),
            *("--quantization", "int8", "--copy_files", "tokenizer.json"),
            "preprocessor_config.json",
        )
    elif peer == "openai-whisper":
        checkpoint = open_checkpoint(model)
        tensors = {name: checkpoint.read(name).half() for name in checkpoint.names}
        torch.save({"dims": asdict(checkpoint.dimensions), "model_state_dict": tensors}, path)
    else:
        raise SystemExit(f"{path} does not exist; convert {model} to it with the tools of {peer}")
    return path


@contextmanager
def run_busy_process(niceness: int) -> Iterator[None]:
    """Keep one core busy, as another program would."""
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            os.setpriority(os.PRIO_PROCESS, process.pid, niceness)
            yield
        finally:
            process.kill()


def run_process(*command: object, quiet: bool = False) -> ResourceUsage:
    start = time.perf_counter()
    output = subprocess.DEVNULL if quiet else None
    process = subprocess.Popen(
        [str(argument) for argument in command], stdout=output, stderr=output
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed with exit code {os.waitstatus_to_exitcode(status)}")
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return ResourceUsage(time.perf_counter() - start, usage.ru_maxrss * bytes_per_unit / 1e6)

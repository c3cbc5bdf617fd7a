"""Install lexdiar into .venv, then caption the example episode or run the tests."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
UV_ENVIRONMENT = ROOT / ".uv"
MIN_UV_VERSION = (0, 14)
INDEX_TIMEOUT_SECONDS = 10


def get_executable(environment: Path, name: str) -> Path:
    return environment / (f"Scripts/{name}.exe" if os.name == "nt" else f"bin/{name}")


def run_command(*arguments: str | Path) -> None:
    subprocess.run(arguments, cwd=ROOT, check=True)


def find_uv() -> Path:
    """Return a recent uv. If PATH has none, install one into `UV_ENVIRONMENT`."""
    private_uv = get_executable(UV_ENVIRONMENT, "uv")
    for candidate in filter(None, (shutil.which("uv"), shutil.which(private_uv))):
        output = subprocess.run([candidate, "--version"], capture_output=True, text=True).stdout
        if tuple(map(int, re.findall(r"\d+", output)[:2])) >= MIN_UV_VERSION:
            return Path(candidate)
    print("Installing uv.", flush=True)
    run_command(sys.executable, "-m", "venv", "--clear", UV_ENVIRONMENT)
    run_command(get_executable(UV_ENVIRONMENT, "python"), "-m", "pip", "install", "-q", "uv")
    return private_uv


def is_reusable(environment: Path, python_version: str) -> bool:
    """Whether uv created `environment` for `python_version`, and its interpreter still exists."""
    if not get_executable(environment, "python").exists():
        return False
    config = (environment / "pyvenv.cfg").read_text("utf-8")
    patterns = ("^uv = ", rf"^version_info = {re.escape(python_version)}\b")
    return all(re.search(pattern, config, re.MULTILINE) for pattern in patterns)


def can_resolve(install_command: list[str | Path], timeout: float) -> bool:
    """Whether a dry run of `install_command` succeeds within `timeout` seconds."""
    try:
        return not subprocess.run(
            [*install_command, "--dry-run", "--no-deps"],
            cwd=ROOT,
            env=os.environ | {"UV_HTTP_RETRIES": "0"},
            capture_output=True,
            timeout=timeout,
        ).returncode
    except subprocess.TimeoutExpired:
        return False


def install_project(requirement: str) -> None:
    uv, python_version = find_uv(), (ROOT / ".python-version").read_text("utf-8").strip()
    if not is_reusable(ENVIRONMENT, python_version):
        print(f"Creating .venv with Python {python_version}.", flush=True)
        run_command(uv, "venv", "-q", "--clear", "--python", python_version, ENVIRONMENT)
    install: list[str | Path] = [uv, "pip", "install", "--python", ENVIRONMENT]

    # On Linux, PyPI's torch brings 4 GB of CUDA libraries, with or without a GPU. If PyTorch's
    # own index is unreachable, the last command takes PyPI's build.
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    [torch] = [each for each in project["dependencies"] if each.startswith("torch>")]
    backend = "auto" if shutil.which("nvidia-smi") else "cpu"
    install_torch = [*install, "-q", torch, "--torch-backend", backend]
    print("Installing lexdiar. The first time, this takes a few minutes.", flush=True)
    if can_resolve(install_torch, INDEX_TIMEOUT_SECONDS):
        subprocess.run(install_torch, cwd=ROOT)
    run_command(*install, *["-q"] * (not sys.stderr.isatty()), "--editable", requirement)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["example", "test"])
    options, extra_arguments = parser.parse_known_args()
    if options.task == "example":
        requirement = "."
        command = "lexdiar caption examples/episode.mp3 --show examples -o examples"
    else:
        requirement, command = ".[dev]", "pytest --numprocesses 2 --dist worksteal"
        # Each of the two processes has one core.
        os.environ.setdefault("OMP_NUM_THREADS", "1")
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        install_project(requirement)
        run_command(get_executable(ENVIRONMENT, "python"), "-m", *command.split(), *extra_arguments)
    except subprocess.CalledProcessError as error:  # the command has printed the cause
        return error.returncode
    return 0


if __name__ == "__main__":
    sys.exit(main())

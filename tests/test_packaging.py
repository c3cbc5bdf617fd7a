"""bootstrap.py, and the Python versions that the project declares."""

import ast
import socket
import subprocess
import sys
import venv
from pathlib import Path

import pytest

import bootstrap

ROOT = Path(__file__).parents[1]
PYTHON_VERSION = "{}.{}".format(*sys.version_info)


@pytest.fixture
def install_command():
    uv = bootstrap.find_uv()
    environment = Path("environment").absolute()
    subprocess.run([uv, "venv", "-q", "--python", sys.executable, environment], check=True)
    return [uv, "pip", "install", "--python", environment, "torch"]


def test_environment_created_by_pip_is_rebuilt():
    assert not bootstrap.is_reusable(Path("missing"), PYTHON_VERSION)
    venv.create("released")
    assert not bootstrap.is_reusable(Path("released"), PYTHON_VERSION)


@pytest.mark.usefixtures("install_command")
def test_environment_is_reused_only_with_its_interpreter():
    assert bootstrap.is_reusable(Path("environment"), PYTHON_VERSION)
    assert not bootstrap.is_reusable(Path("environment"), "3.1")
    bootstrap.get_executable(Path("environment"), "python").unlink()
    assert not bootstrap.is_reusable(Path("environment"), PYTHON_VERSION)


def test_unresponsive_index_times_out(install_command):
    with socket.create_server(("127.0.0.1", 0)) as server:
        index = f"http://127.0.0.1:{server.getsockname()[1]}"
        assert not bootstrap.can_resolve([*install_command, "--default-index", index], timeout=1)


def test_engine_imports_only_files_that_target_python_3_12():
    program = """
import sys, lexdiar.pipeline.engine
print([module.__file__ for name, module in sys.modules.items() if name.startswith("lexdiar")])
"""
    paths = ast.literal_eval(subprocess.check_output([sys.executable, "-c", program], text=True))
    assert len(paths) > 20
    for path in paths:
        ast.parse(Path(path).read_text("utf-8"), path, feature_version=(3, 12))
    # Before 3.14, annotations are evaluated eagerly, so a forward reference is an undefined name.
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--select", "F821"]
    subprocess.run([*command, "--target-version", "py312", *paths], check=True)

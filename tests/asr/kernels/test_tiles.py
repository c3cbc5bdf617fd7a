"""Code generation for each instruction set. Numba reads its settings at import."""

import os
import platform
import re
import subprocess
import sys
from pathlib import Path

import pytest
from llvmlite import binding

from lexdiar.asr.kernels.instructions import has_sdot
from tests.asr.markers import requires_int8

pytestmark = requires_int8

MULTIPLY_PROGRAM = """
import sys, numba, numpy as np
from lexdiar.asr.kernels import instructions as cpu, tiles
rng, limit = np.random.default_rng(0), cpu.MAX_QUANTIZED_MAGNITUDE
left = rng.choice([0, 7, 255], (cpu.TILE_ROWS, 40)).astype(np.uint8)
right = rng.choice([-limit, 3, limit], (64, 40)).astype(np.int8)
panels = tiles.allocate_aligned(64 // cpu.PANEL_WIDTH, 10, cpu.PANEL_WIDTH)
out = np.zeros((cpu.TILE_ROWS, 64), np.int32)
for column, values in enumerate(right):
    tiles.pack_column.py_func(panels, column, values)
multiply = numba.njit(lambda a, b, out, grouped: tiles.multiply_rows(a, 0, len(a), b, out, grouped))
multiply.compile(tuple(map(numba.typeof, (left, panels, out, False))))
print(*multiply.inspect_asm().values())
if sys.argv[1] == "True":
    multiply(left, panels, out, False)
    assert (out == left.astype(int) @ right.T).all()
"""
OUTPUT_HASH_PROGRAM = """
import hashlib, torch
from lexdiar.asr.kernels.attention import Int8KeyValueCache
from lexdiar.asr.kernels.linear import Int8Linear, pack_weights
torch.manual_seed(0)
layer = Int8Linear(pack_weights([torch.randn(384, 128) / 8]), torch.randn(384), torch.rand(2, 128))
cache = Int8KeyValueCache(1, 3, 1500)
x = layer(torch.randn(1500, 128), gelu=True)
cache.store_row(0, x.view(2, 3, 1500, 64), torch.randint(1, 4, (1500,)))
output, _ = cache.compute_attention(torch.randn(1, 3, 8, 64))
print(hashlib.sha256(output.numpy().tobytes()).hexdigest())
"""


@pytest.mark.skipif(
    not any(binding.get_host_cpu_features().get(each) for each in ("avx512bw", "avxvnni")),
    reason="the other tests already run with AVX2 alone",
)
def test_avx2_alone_passes_the_quantized_tests():
    """Reruns every test under tests/asr that has `int8` in its name or parameter ID."""
    environment = os.environ | {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}
    command = [sys.executable, "-m", "pytest", "-q", Path(__file__).parents[1], "-k", "int8"]
    subprocess.run(command, env=environment, check=True)


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="not x86")
@pytest.mark.parametrize(
    ("features", "instruction"),
    [
        ("avxvnni", r"\{vex\}\s+vpdpbusd\s.*ymm"),
        # The same tile shape as the previous case, for hosts without AVX-VNNI.
        ("avx512f avx512vl avx512vnni", r"vpdpbusd\s.*ymm"),
        ("avx512f avx512bw", r"vpmaddubsw\s.*zmm"),
        ("avx512f avx512bw avx512vnni", r"vpdpbusd\s.*zmm"),
    ],
)
def test_microkernel_compiles_and_is_exact_on_supported_hosts(features, instruction):
    flags = ",".join(f"+{feature}" for feature in f"avx2 fma {features}".split())
    can_run = all(binding.get_host_cpu_features().get(feature) for feature in features.split())
    environment = os.environ | {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": flags}
    command = [sys.executable, "-c", MULTIPLY_PROGRAM, str(can_run)]
    assert re.search(instruction, subprocess.check_output(command, env=environment, text=True))


@pytest.mark.parametrize(
    ("triple", "cpu_name", "expected"),
    [
        ("arm64-apple-darwin", "apple-m1", True),
        ("aarch64-linux-gnu", "neoverse-n1", True),
        ("aarch64-linux-gnu", "cortex-a72", False),
    ],
)
def test_arm_dot_product_is_detected_from_the_processor_name(triple, cpu_name, expected):
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    assert has_sdot(triple, cpu_name, "") == expected


def test_compiled_and_cached_kernels_are_bit_identical(tmp_path):
    command = [sys.executable, "-c", OUTPUT_HASH_PROGRAM]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    expected = subprocess.check_output(command, env=environment)
    assert list(tmp_path.rglob("*.nbc"))
    assert subprocess.check_output(command, env=environment) == expected

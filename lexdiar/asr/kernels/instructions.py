"""The processor's 8-bit dot product, as LLVM vector IR.

A quad is four consecutive 8-bit values, packed into one int32.
"""

from typing import Any

from llvmlite import binding, ir
from numba.core import cgutils, codegen

from lexdiar.asr.kernels.compilation import NUMBA

_SUM_OF_SQUARES_IR = """
define i32 @sum_squares(<16 x i8> %bytes) {
  %wide = sext <16 x i8> %bytes to <16 x i32>
  %squares = mul <16 x i32> %wide, %wide
  %sum = call i32 @llvm.vector.reduce.add.v16i32(<16 x i32> %squares)
  ret i32 %sum
}
"""


def has_sdot(triple: str, cpu_name: str, features: str) -> bool:
    """Ask LLVM's code generator: on ARM the processor's name implies features that no list has."""
    machine = binding.Target.from_triple(triple).create_target_machine(cpu_name, features)
    return "sdot" in machine.emit_assembly(binding.parse_assembly(_SUM_OF_SQUARES_IR))


codegen.initialize_llvm()
_CPU_NAME, _FEATURES = (
    NUMBA.config.CPU_NAME or binding.get_host_cpu_name(),
    NUMBA.config.CPU_FEATURES,
)
_FEATURES = codegen.get_host_cpu_features() if _FEATURES is None else _FEATURES
_CPU_FEATURES = _FEATURES.split(",")
_HAS_AVX512 = "+avx512bw" in _CPU_FEATURES
_HAS_VNNI = "+avx512vnni" in _CPU_FEATURES or ("+avxvnni" in _CPU_FEATURES and not _HAS_AVX512)
HAS_SDOT = has_sdot(binding.get_process_triple(), _CPU_NAME, _FEATURES)
AVAILABLE = HAS_SDOT or "+avx2" in _CPU_FEATURES
# Other x86 processors multiply into int16 lanes, each the sum of two products.
HAS_INT32_DOT_PRODUCT = HAS_SDOT or _HAS_VNNI
MAX_QUANTIZED_MAGNITUDE = 127 if HAS_INT32_DOT_PRODUCT else 64  # 2 * 255 * 64 fits an int16
# A tile's accumulators use 20 of NEON's 32 registers, 24 of AVX-512's 32, or 10 of AVX2's 16.
TILE_ROWS, PANEL_WIDTH, LANE_COUNT = (
    (5, 16, 4) if HAS_SDOT else (6, 64, 16) if _HAS_AVX512 else (5, 16, 8)
)


def get_vector_type(element_bits: int) -> Any:
    return ir.VectorType(ir.IntType(element_bits), LANE_COUNT * 32 // element_bits)


def call_intrinsic(builder: Any, name: str, return_type: Any, *arguments: Any) -> Any:
    function_type = ir.FunctionType(return_type, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, function_type, f"llvm.{name}")
    return builder.call(function, arguments)


def emit_dot_product(builder: Any, total: Any, unsigned: Any, signed: Any) -> Any:
    """Return `total` plus, in each int32 lane, the dot product of that lane's two quads.

    With `HAS_SDOT` both operands must be signed, so 128 is subtracted from `unsigned` first.
    """
    if not HAS_INT32_DOT_PRODUCT:
        return builder.add(total, emit_widening(builder, emit_pair_sums(builder, unsigned, signed)))
    byte_vector = get_vector_type(8)
    unsigned, signed = (builder.bitcast(operand, byte_vector) for operand in (unsigned, signed))
    if HAS_SDOT:
        name = "aarch64.neon.sdot.v4i32.v16i8"
        unsigned = builder.xor(unsigned, byte_vector([-128] * byte_vector.count))
    else:
        name = f"x86.avx512.vpdpbusd.{32 * LANE_COUNT}"
    return call_intrinsic(builder, name, total.type, total, unsigned, signed)


def emit_pair_sums(builder: Any, unsigned: Any, signed: Any) -> Any:
    """Return, in each int16 lane, the dot product of that lane's two pairs of bytes. x86 only."""
    name = "x86.avx512.pmaddubs.w.512" if _HAS_AVX512 else "x86.avx2.pmadd.ub.sw"
    operands = (builder.bitcast(operand, get_vector_type(8)) for operand in (unsigned, signed))
    return call_intrinsic(builder, name, get_vector_type(16), *operands)


def emit_widening(builder: Any, pair_sums: Any) -> Any:
    """Return, in each int32 lane, the sum of its two int16 lanes. x86 only."""
    name = "x86.avx512.pmaddw.d.512" if _HAS_AVX512 else "x86.avx2.pmadd.wd"
    ones = get_vector_type(16)([1] * 2 * LANE_COUNT)
    return call_intrinsic(builder, name, get_vector_type(32), pair_sums, ones)

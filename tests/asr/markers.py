import pytest

from lexdiar.asr.kernels import instructions

requires_int8 = pytest.mark.skipif(not instructions.AVAILABLE, reason="no AVX2 or ARM dot product")

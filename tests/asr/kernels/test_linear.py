import pytest
import torch

from lexdiar.asr.kernels.linear import FloatLinear, Int8Linear, pack_weights
from tests.asr.markers import requires_int8

pytestmark = requires_int8


@pytest.mark.parametrize("token_count", [1, 7, 300])
def test_int8_does_not_saturate(token_count):
    weight, x = torch.ones(96, 256), torch.ones(token_count, 256)
    weight[::2] *= -1
    layer = Int8Linear(pack_weights([weight]), torch.ones(96))
    assert torch.allclose(layer(x), x @ weight.T + 1, rtol=0.02)


@pytest.mark.parametrize("density", [0.01, 0.05, 0.1, 0.3, 1])
def test_int8_does_not_overflow_on_parallel_operands(density):
    """A row times itself attains the Cauchy-Schwarz bound, on one lane or on both."""
    torch.manual_seed(0)
    rows = torch.randn(192, 384).sign() * (torch.rand(192, 384) < density)
    rows[::2, 2::4] = rows[::2, 3::4] = 0
    rows[::3] = rows[::3].abs()
    layer = Int8Linear(pack_weights([rows]), torch.zeros(192))
    for x in (rows, -rows):
        assert torch.allclose(layer(x).diagonal(), (x * rows).sum(1), rtol=0.05)


@pytest.mark.parametrize("token_count", [1, 2, 7, 151, 301])
@pytest.mark.parametrize(("width", "has_norm"), [(240, False), (256, True)])
def test_int8_linear_matches_float(token_count, width, has_norm):
    torch.manual_seed(token_count)
    weight, bias = torch.randn(192, width) / 8, torch.randn(192)
    x, residual = torch.randn(1, token_count, width), torch.randn(1, token_count, 192)
    x, norm = (5 * x + 3, torch.rand(2, width)) if has_norm else (x, None)
    layer = Int8Linear(pack_weights(weight.split(64)), bias, norm)
    reference = FloatLinear(weight, bias, norm)
    assert torch.allclose(layer(x), reference(x), atol=0.2)
    assert torch.allclose(layer(x, residual=residual), reference(x, residual=residual), atol=0.2)
    assert torch.allclose(layer.project_heads(x), reference.project_heads(x), atol=0.2)
    for inputs in (x, 30 * x):
        expected = torch.nn.functional.gelu(layer(inputs))
        assert torch.allclose(layer(inputs, gelu=True), expected, atol=5e-4, rtol=2e-4)

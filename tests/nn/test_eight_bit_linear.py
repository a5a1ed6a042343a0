import pytest
import torch
from torch.nn import functional

from lowtone.nn import eight_bit_linear
from lowtone.nn.eight_bit_linear import EightBitLinear, frozen_linear

pytestmark = pytest.mark.skipif(
    torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"), reason="8-bit products are for x86"
)


def sample(seed, rows=37, width=96):
    random = torch.Generator().manual_seed(seed)
    return (torch.randn(*shape, generator=random) for shape in ((rows, width), (50, width), (50,)))


def error(found, exact):
    return float(((found - exact).norm(dim=-1) / exact.norm(dim=-1)).max())


@pytest.mark.parametrize("gelu", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_rows_of_any_size_keep_their_products(seed, gelu):
    x, weight, bias = sample(seed)
    x = (x * torch.logspace(-3, 3, len(x))[:, None])[None]
    layer, exact = frozen_linear(weight, bias, gelu=gelu, eight_bit=True), functional.linear(x, weight, bias)
    assert isinstance(layer, EightBitLinear)
    assert error(layer(x), functional.gelu(exact) if gelu else exact) < 0.03


def test_one_huge_unit_does_not_round_the_others_away():
    x, weight, _ = sample(0, width=768)
    x[:, 5], weight[:, 5] = 60, 0
    plain = (x / 60 * 127).round() * 60 / 127
    assert error(EightBitLinear(weight)(x), x @ weight.T) < 0.5 * error(plain @ weight.T, x @ weight.T)


def test_the_largest_numbers_do_not_overflow():
    x = torch.zeros(3, 3072)
    x[:2, ::32] = torch.tensor([[1.0], [-1.0]])  # turned, every unit is at its limit
    torch.testing.assert_close(EightBitLinear(x)(x), x @ x.T, atol=1e-2, rtol=0.01)


def test_a_row_does_not_depend_on_its_batch():
    x, weight, bias = sample(1, rows=200, width=768)
    layer = EightBitLinear(weight, bias)
    assert all(torch.equal(layer(x[start:end]), layer(x)[start:end]) for start, end in [(0, 1), (3, 8), (20, 150)])


def test_it_refuses_to_drop_a_gradient():
    x, weight, _ = sample(2)
    with pytest.raises(RuntimeError, match="automatic differentiation"):
        EightBitLinear(weight)(x.requires_grad_())


def test_a_torch_without_the_private_calls_multiplies_in_float32(monkeypatch):
    monkeypatch.setattr(EightBitLinear, "_product", None)
    monkeypatch.setattr(eight_bit_linear, "_eight_bits_work", eight_bit_linear._eight_bits_work.__wrapped__)
    x, weight, _ = sample(3)
    torch.testing.assert_close(frozen_linear(weight, eight_bit=True)(x), x @ weight.T)

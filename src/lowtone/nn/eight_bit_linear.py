"""A frozen linear layer in 8-bit integers, for x86 processors that lack bfloat16."""

from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from lowtone.nn.frozen_linear import FrozenLinear

Linear = Callable[[Tensor], Tensor]

_MIXED = 16  # units
_LARGEST_INPUT, _ZERO = 127, 128  # oneDNN is fast only with unsigned inputs
_LARGEST_WEIGHT = 63  # AVX2 adds each two products in 16 bits, which larger weights would overflow


class EightBitLinear:
    """`x @ weight.T + bias`, and optionally GELU, from and to float32. It has no gradient.

    Trained networks have a few huge units, beside which all others would round to nothing. So inputs and weights are
    first turned by the same Hadamard matrix, which spreads those units and leaves the product as it is. Each row has
    its own scale: nothing needs calibrating, and no row's result depends on another. The product is oneDNN's, through
    the calls that torchao's x86 backend compiles to.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None = None, *, gelu: bool = False) -> None:
        whole, scales = _rounded(weight, _LARGEST_WEIGHT)
        self._weight = torch.ops.onednn.qlinear_prepack(whole, None)
        self._scales, self._zeros = scales[:, 0] / _MIXED, torch.zeros(len(weight), dtype=torch.int64)
        self._offsets: Tensor | None = None
        self._offsets = -self._product(torch.zeros_like(whole[:1]))[0]  # oneDNN would work this out at every call
        self._bias, self._gelu = torch.zeros(len(weight)) if bias is None else bias, gelu

    def __call__(self, x: Tensor) -> Tensor:
        whole, scales = _rounded(x.reshape(-1, x.shape[-1]), _LARGEST_INPUT)
        y = self._product(whole)
        y = torch.addcmul(self._bias, y, scales, out=y).view(*x.shape[:-1], -1)
        return torch.ops.aten.gelu_(y) if self._gelu else y

    def _product(self, whole: Tensor) -> Tensor:
        unsigned = whole.view(torch.uint8).bitwise_xor_(_ZERO)
        weight = self._weight, self._scales, self._zeros
        return torch.ops.onednn.qlinear_pointwise(
            unsigned, 1.0, 0, *weight, self._offsets, 1.0, 0, torch.float32, "none", [], ""
        )


def frozen_linear(weight: Tensor, bias: Tensor | None = None, *, gelu: bool = False, eight_bit: bool = False) -> Linear:
    """With `eight_bit`, `weight` is float32 and on a processor."""
    possible = eight_bit and weight.shape[1] % _MIXED == 0 and _eight_bits_work()
    return (EightBitLinear if possible else FrozenLinear)(weight, bias, gelu=gelu)


def _rounded(rows: Tensor, largest: int) -> tuple[Tensor, Tensor]:
    """The rows turned and as whole numbers, and the size of a step in each."""
    turned = _hadamard()(rows.reshape(-1, _MIXED)).view(rows.shape)
    scales = torch.maximum(turned.amax(1, True), -turned.amin(1, True)).clamp_(min=1e-20) / largest
    return turned.mul_(scales.reciprocal()).round_().to(torch.int8), scales


@cache
def _hadamard() -> FrozenLinear:
    signs = [[(-1.0) ** (row & column).bit_count() for column in range(_MIXED)] for row in range(_MIXED)]
    return FrozenLinear(torch.tensor(signs, device="cpu"))


@cache
def _eight_bits_work() -> bool:
    """Whether this torch still has the private calls, and they give what its public ones give."""
    x, weight, bias = torch.arange(1600.0, device="cpu").square().sin().view(25, 64).split([4, 20, 1])
    try:
        found = EightBitLinear(weight, bias[0, :20])(x)
        return torch.allclose(found, functional.linear(x, weight, bias[0, :20]), atol=0.3)
    except Exception:  # a renamed call, another signature, or a build without oneDNN
        return False

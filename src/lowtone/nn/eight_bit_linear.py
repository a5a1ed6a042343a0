"""A frozen linear layer in 8-bit integers, for x86 processors that lack bfloat16."""

from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from lowtone.nn.frozen_linear import FrozenLinear

Linear = Callable[[Tensor], Tensor]

_MIXED = 32  # units
_LARGEST, _ZERO = 127, 128  # oneDNN is fast only with unsigned inputs


class EightBitLinear:
    """`x @ weight.T + bias`, and optionally GELU, from and to float32. It has no gradient.

    Trained networks have a few huge units, beside which all others would round to nothing. So inputs and weights are
    first turned by the same Hadamard matrix, which spreads those units and leaves the product as it is. Each row has
    its own scale: nothing needs calibrating, and no row's result depends on another. The product is oneDNN's, through
    the calls that torchao's x86 backend compiles to.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None = None, *, gelu: bool = False) -> None:
        turned = _turned(weight)
        # AVX2 adds each two neighbouring products in 16 bits, so the sum of their weights must fit in a byte too.
        pairs = turned[:, ::2] + turned[:, 1::2]
        whole, scales = _rounded(turned, torch.maximum(_largest(turned), _largest(pairs)))
        self._weight = torch.ops.onednn.qlinear_prepack(whole, None)
        self._scales, self._zeros = scales[:, 0] / _MIXED, torch.zeros(len(weight), dtype=torch.int64)
        self._offsets: Tensor | None = None
        self._offsets = -self._product(torch.zeros_like(whole[:1]))[0]  # oneDNN would work this out at every call
        self._bias, self._gelu = torch.zeros(len(weight)) if bias is None else bias, gelu

    def __call__(self, x: Tensor) -> Tensor:
        turned = _turned(x.reshape(-1, x.shape[-1]))
        whole, scales = _rounded(turned, _largest(turned))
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


def _turned(rows: Tensor) -> Tensor:
    return _hadamard()(rows.reshape(-1, _MIXED)).view(rows.shape)


def _largest(rows: Tensor) -> Tensor:
    return torch.maximum(rows.amax(1, True), -rows.amin(1, True))  # `abs` would copy them


def _rounded(rows: Tensor, largest: Tensor) -> tuple[Tensor, Tensor]:
    """Whole numbers, and the size of a step in each row. It overwrites `rows`."""
    scales = largest.clamp(min=1e-20) / _LARGEST
    return rows.mul_(scales.reciprocal()).round_().to(torch.int8), scales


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

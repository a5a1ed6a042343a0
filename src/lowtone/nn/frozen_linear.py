"""A linear layer of a pretrained network, whose weights never change and can be laid out once for the processor."""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional


class FrozenLinear:
    """`x @ weight.T + bias`, and optionally GELU. Gradients reach `x` only.

    On x86 it calls oneDNN as torch's own compiler does. That fuses the GELU, and on AMD processors it is over twice
    as fast as torch's default float32 product.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None = None, *, gelu: bool = False) -> None:
        self._bias, self._gelu = bias, gelu
        self._packed = weight.is_cpu and torch.backends.mkldnn.is_available() and torch.cpu._is_avx2_supported()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), 512) if self._packed else weight

    def __call__(self, x: Tensor) -> Tensor:
        if not self._packed:
            y = functional.linear(x, self._weight, self._bias)
        elif x.requires_grad and torch.is_grad_enabled():
            y = _Product.apply(x, self)
        else:
            return self.product(x, fuse_gelu=self._gelu)
        return functional.gelu(y) if self._gelu else y

    def product(self, x: Tensor, *, fuse_gelu: bool = False) -> Tensor:
        after: tuple[str, list[float], str] = ("gelu", [], "none") if fuse_gelu else ("none", [], "")
        return torch.ops.mkldnn._linear_pointwise(x, self._weight, self._bias, *after)

    @cached_property
    def transposed(self) -> "FrozenLinear":
        return FrozenLinear(self._weight.to_dense().T)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, layer: FrozenLinear) -> Tensor:
        context.layer = layer
        return layer.product(x)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return context.layer.transposed.product(gradient.contiguous()), None

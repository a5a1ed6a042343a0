"""torch's fused attention, for inputs whose shape changes from call to call."""

from contextlib import AbstractContextManager

from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel


def changing_shapes() -> AbstractContextManager[object]:
    """Attention without cuDNN, which torch prefers on recent GPUs and which plans 60 ms for every new shape."""
    return sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH])


def fused_attention(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None = None) -> Tensor:
    if not queries.is_cuda:
        return functional.scaled_dot_product_attention(queries, keys, values, bias)
    with changing_shapes():
        return functional.scaled_dot_product_attention(queries, keys, values, bias)

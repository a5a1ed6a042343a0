"""torch's fused attention, for inputs whose shape changes from call to call."""

from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

# torch prefers cuDNN on recent GPUs, which spends 60 ms on planning for every new shape.
_WITHOUT_CUDNN = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


def fused_attention(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None = None) -> Tensor:
    if not queries.is_cuda:
        return functional.scaled_dot_product_attention(queries, keys, values, bias)
    with sdpa_kernel(_WITHOUT_CUDNN):
        return functional.scaled_dot_product_attention(queries, keys, values, bias)

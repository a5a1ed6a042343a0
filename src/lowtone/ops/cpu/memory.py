"""Float32 tensors for the kernel.

The system wipes each fresh page, which would take a sixth of a training step. So large blocks that are no longer in
use are kept for the next step, up to a limit.
"""

import math
import weakref
from collections import deque
from contextlib import suppress

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from lowtone.ops.cpu.simd import LINE

_LARGE = 2**20  # floats
MOST_SPARE_BYTES = 2**28

# Blocks come back from any thread, at any moment. A deque's single operations are atomic, so there is no lock.
_spare: deque[NDArray[np.float32]] = deque()


def empty(*shape: int, zeroed: bool = False) -> Tensor:
    """It starts on a cache line."""
    size = math.prod(shape)
    block = _take(size + LINE)
    start = -block.ctypes.data // block.itemsize % LINE
    array = block[start : start + size].reshape(shape)
    if size >= _LARGE:
        weakref.finalize(array, _give_back, block)  # the tensor and all its views keep `array` alive
    if zeroed:
        array.fill(0)
    return torch.from_numpy(array)


def spaced(*shape: int, zeroed: bool = False) -> Tensor:
    """Rows have room for a vector that overshoots. An odd number of cache lines apart, they share the cache well."""
    lines = (math.ceil(shape[-1] / LINE) + 1) | 1
    return empty(*shape[:-1], lines * LINE, zeroed=zeroed)[..., : shape[-1]]


def _take(size: int) -> NDArray[np.float32]:
    with suppress(IndexError):
        for _ in range(len(_spare) if size >= _LARGE else 0):
            if len(block := _spare.popleft()) == size:
                return block
            _spare.append(block)
    return np.empty(size, np.float32)  # unlike torch, NumPy asks for huge pages


def _give_back(block: NDArray[np.float32]) -> None:
    _spare.append(block)
    with suppress(IndexError):
        while sum(each.nbytes for each in _spare.copy()) > MOST_SPARE_BYTES:
            _spare.popleft()

"""Where tensors live, and in what precision they are multiplied."""

import os
from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any

import torch

from lowtone.errors import UsageError


def choose_device() -> torch.device:
    """A CUDA GPU, else an Apple GPU, else the processor. LOWTONE_DEVICE overrides it."""
    if name := os.environ.get("LOWTONE_DEVICE"):
        try:
            return torch.empty(0, device=name).device
        except (RuntimeError, AssertionError) as error:
            raise UsageError(f"LOWTONE_DEVICE is '{name}', which torch cannot use: {error}") from error
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def has_fast_bfloat16(device: torch.device) -> bool:
    if _asked_precision():
        return False
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # An older torch cannot tell, and gets float32.
    capabilities: Mapping[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
    allowed = torch.backends.cpu.get_cpu_capability() == "AVX512"  # ATEN_CPU_CAPABILITY can limit it
    return device.type == "cpu" and allowed and bool(capabilities.get("avx512_bf16"))


def mixed_precision(device: torch.device) -> AbstractContextManager[object]:
    """bfloat16 products where the hardware has them; float32 elsewhere, since emulation is slower."""
    return torch.autocast(device.type, torch.bfloat16, enabled=has_fast_bfloat16(device))


def frozen_dtype(device: torch.device) -> torch.dtype:
    """The type in which a pretrained network's weights are held."""
    return torch.bfloat16 if has_fast_bfloat16(device) else torch.float32


def product_dtype(device: torch.device) -> torch.dtype:
    """The type in which lowtone's own code multiplies by frozen weights, where no gradient is needed."""
    x86 = device.type == "cpu" and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return (
        torch.int8
        if x86 and _asked_precision() != "float32" and not has_fast_bfloat16(device)
        else frozen_dtype(device)
    )


def _asked_precision() -> str:
    asked = os.environ.get("LOWTONE_PRECISION", "").strip().lower()
    if asked not in ("", "float32", "int8"):
        raise UsageError(f"LOWTONE_PRECISION is '{asked}'. It may be float32 or int8; unset it to let lowtone choose.")
    return asked


def library_dtype(config: Mapping[str, Any], device: torch.device) -> torch.dtype:
    """The type for a network of any family: float32, unless it was published in bfloat16 and so is known to bear it."""
    return frozen_dtype(device) if (config.get("dtype") or config.get("torch_dtype")) == "bfloat16" else torch.float32

"""A newer x86 processor, made to work as one with AVX2 alone: no bfloat16, no AVX-512 and no VNNI."""

import os
import platform
import subprocess
import sys

import numpy as np

from lowtone.errors import UsageError

# Each library reads its variable once, as it loads. ONNX Runtime has none, and so cannot be limited.
_LIMITS = {
    "ATEN_CPU_CAPABILITY": "avx2",  # torch
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "FBGEMM_ENABLE_INSTRUCTIONS": "AVX2",
    "CT2_FORCE_CPU_ISA": "AVX2",  # CTranslate2
    "OPENBLAS_CORETYPE": "Haswell",
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+sse2,+sse4.2,+popcnt,+avx,+avx2,+fma,+f16c,+bmi,+bmi2",
}


def limited_environment() -> dict[str, str]:
    """This process's environment, with the limits added."""
    found = np.show_config("dicts")["SIMD Extensions"].get("found", [])
    wider = [name for name in found if name.startswith(("AVX512", "X86_V4"))]  # NumPy's names change with its release
    wider += os.environ.get("NPY_DISABLE_CPU_FEATURES", "").split()  # those are no longer found
    return {**os.environ, **_LIMITS, "NPY_DISABLE_CPU_FEATURES": " ".join(wider)}


def run_limited(*arguments: object) -> int:
    """Run a lowtone command in a fresh process under the limits, and return its exit status."""
    if platform.machine().lower() not in ("x86_64", "amd64"):
        raise UsageError("Only an x86 processor can be limited to AVX2. Leave out --avx2.")
    command = [sys.executable, "-m", "lowtone", *map(str, arguments)]
    return subprocess.run(command, env={**limited_environment(), "LOWTONE_DEVICE": "cpu"}).returncode

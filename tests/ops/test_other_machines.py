"""Backends that are chosen when a process starts, each in a process of its own."""

import os
import platform
import shutil
import subprocess
import sys
from operator import attrgetter
from pathlib import Path

import pytest
import torch
from ops.agreement import check_two_layers

import lowtone


def run(code, path=(), **environment):
    folders = os.pathsep.join(map(str, [*path, Path(__file__).parents[1]]))
    prelude = "from ops.agreement import *\n"
    done = subprocess.run(
        [sys.executable, "-c", prelude + code],
        env=os.environ | {"PYTHONPATH": folders} | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


@pytest.mark.skipif(platform.machine() != "x86_64" or sys.platform != "linux", reason="names Linux and x86 features")
def test_a_read_only_install_on_a_plain_processor(tmp_path):
    """Four lanes, as on Arm; Numba's fallback thread pool, as on macOS; and no folder beside the source to write to."""
    package = shutil.copytree(Path(lowtone.__file__).parent, tmp_path / "lowtone", ignore=lambda *_: ["__pycache__"])
    (package / "ops" / "cpu" / "__pycache__").touch()  # as a file it stops root too
    machine = {
        "NUMBA_CPU_NAME": "x86-64",
        "NUMBA_CPU_FEATURES": "+sse2",
        "NUMBA_THREADING_LAYER": "workqueue",
        "NUMBA_NUM_THREADS": "2",
        "NUMBA_CACHE_DIR": "",
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
    }
    code = """
from concurrent.futures import ThreadPoolExecutor
from lowtone.ops.cpu import layer, simd, threads
torch.set_num_threads(2)
check_two_layers()
list(ThreadPoolExecutor(4).map(BiMamba(16), torch.randn(20, 4, 200, 16)))
compiled_first = threads._compiled(layer.backward).cache_hits
threads._compiled.cache_clear()
check_two_layers()
print(simd.LANES, compiled_first, threads._compiled(layer.backward).cache_hits)
"""
    assert run(code, [tmp_path], **machine).split() == ["4", "0", "1"]
    assert list((tmp_path / "cache").rglob("*.nbc"))


def test_triton_equals_the_loop_and_a_faulty_kernel_is_never_used():
    """In Triton's interpreter, which is too slow for larger sizes. `tests/gpu` has those."""
    pytest.importorskip("triton")
    code = """
import sys, warnings, pytest
from lowtone.ops import dispatch, left_the_gpu
from lowtone.ops.gpu import launch
with warnings.catch_warnings():
    warnings.filterwarnings("error", "Mamba layers")
    assert_agrees(shaken(BiMamba(5, state=3, activation="sigmoid")), torch.randn(2, 35, 5), [35, 2])
    layer, x = Mamba(4, state=4), torch.randn(1, 1, 4)
    with torch.autocast("cpu"):
        mixed = layer(x)
    mixed.sum().backward()
    torch.testing.assert_close(mixed.float(), layer(x), rtol=3e-2, atol=5e-3)
assert "lowtone.ops.cpu" not in sys.modules and not left_the_gpu(x.device)

launch.mix = lambda *arguments: 1.01 * reference.mix(*arguments)
dispatch._checked_triton.cache_clear()
with pytest.warns(UserWarning, match="will run on the processor"):
    check_two_layers()
assert left_the_gpu(x.device)
"""
    run(code, TRITON_INTERPRET="1")


@pytest.mark.parametrize("name", ["scan.forward", "scan.backward", "gating.convolve", "gating.gate", "gating.backward"])
def test_triton_kernels_compile_for_an_older_gpu(name, tmp_path, monkeypatch):
    triton = pytest.importorskip("triton")
    from triton.backends.compiler import GPUTarget

    from lowtone.ops.gpu import launch

    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    kernel, sizes = attrgetter(name)(launch), launch.scan_sizes(128, 16, 4) | {"directions": 2, "taps": 4, "silu": True}
    constants = {each: sizes[each] for each in kernel.arg_names if each in sizes}
    kinds = dict.fromkeys(constants, "constexpr") | {"length": "i32", "keep": "i32", "lengths_in": "*i64"}
    source = triton.compiler.ASTSource(kernel, {each: kinds.get(each, "*fp32") for each in kernel.arg_names}, constants)
    options = {"num_warps": 1 if "scan" in name else 4, "enable_fp_fusion": True}
    assert triton.compile(source, GPUTarget("cuda", 80, 32), options).asm["cubin"]


@pytest.mark.skipif(not torch.backends.mps.is_available(), reason="needs an Apple GPU")
def test_an_apple_gpu():
    check_two_layers("mps")

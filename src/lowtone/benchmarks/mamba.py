"""The Mamba layer beside mambapy and a compiled loop, in time and memory."""

from collections.abc import Callable, Iterator
from importlib import import_module
from importlib.util import find_spec

import torch
from torch import Tensor

from lowtone.benchmarks.mamba_peers import OnMambapy, compiled_loop
from lowtone.benchmarks.process import python_cost
from lowtone.benchmarks.timing import Job, Row, race, raced_rows
from lowtone.nn import Mamba
from lowtone.training.device import choose_device, has_fast_bfloat16

_ROWS, _LENGTH, _WIDTH = 240, 250, 64  # 30 s of Paper A at 1,000 frames a second
_LAYER = f"Mamba({_WIDTH}) on {_ROWS} x {_LENGTH}, forward + backward"


def run() -> Iterator[Row]:
    for part in (layer_beside_mambapy, layer_beside_loop, layer_memory):
        yield from part()


def layer_beside_mambapy() -> Iterator[Row]:
    layer = Mamba(_WIDTH).to(choose_device())
    peer = OnMambapy(layer, _ROWS).to(choose_device())
    batchings = (1, 2, 4, 8, 16) if layer.skip.is_cpu else (_ROWS,)
    trial = {
        f"{rows} {mixed}": _pass(peer, rows, mixed, total=max(32, rows)) for rows in batchings for mixed in _modes()
    }
    rows, mixed = map(int, min(times := race(trial, rounds=2), key=times.__getitem__).split())
    jobs = {"ours": _pass(layer, _ROWS, _modes()[-1]), f"mambapy, {rows} rows at a time": _pass(peer, rows, mixed)}
    if layer.skip.is_cuda and find_spec("mamba_ssm"):
        jobs["mamba-ssm"] = _pass(import_module("mamba_ssm").Mamba(_WIDTH).cuda(), _ROWS, _modes()[-1])
    yield from raced_rows(_LAYER, jobs, rounds=5 if layer.skip.is_cpu else 50)


def layer_beside_loop() -> Iterator[Row]:
    layer, mixed = Mamba(_WIDTH).to(choose_device()), _modes()[-1]
    jobs = {"ours": _pass(layer, _ROWS, mixed), "plain loop, torch.compile": _pass(compiled_loop(layer), _ROWS, mixed)}
    yield from raced_rows(_LAYER, jobs, rounds=5)


def layer_memory() -> Iterator[Row]:
    """A GPU's own count, or else the peak above what the same process needs for two rows."""
    if (device := choose_device()).type == "cuda":
        layer = Mamba(_WIDTH).to(device)
        yield Row(
            f"{_LAYER}: GPU memory", _gpu_peak(layer), "mambapy", _gpu_peak(OnMambapy(layer, _ROWS).to(device)), "MB"
        )
        return

    def growth(model: str) -> float:
        code = (
            "import sys, torch; from lowtone.nn import Mamba; from lowtone.benchmarks.mamba_peers import OnMambapy;"
            f"{model}(torch.randn(int(sys.argv[1]), {_LENGTH}, {_WIDTH}, requires_grad=True)).sum().backward()"
        )
        return python_cost("-c", code, _ROWS).megabytes - python_cost("-c", code, 2).megabytes

    ours = f"Mamba({_WIDTH})"
    yield Row(f"{_LAYER}: memory", growth(ours), "mambapy as shipped", growth(f"OnMambapy({ours}, {_ROWS})"), "MB")


def _gpu_peak(layer: Callable[[Tensor], Tensor]) -> float:
    job = _pass(layer, _ROWS, _modes()[-1])
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    job()
    return (torch.cuda.max_memory_allocated() - before) / 1e6


def _modes() -> tuple[int, ...]:
    """0 for float32, then 1 for mixed precision where it is in use."""
    return (0, 1) if has_fast_bfloat16(choose_device()) else (0,)


def _pass(layer: Callable[[Tensor], Tensor], rows: int, mixed: int, total: int = _ROWS) -> Job:
    """Forward and backward over `total` rows, `rows` at a time."""
    device = choose_device()
    parts = [part.split(rows) for part in torch.randn(2, total, _LENGTH, _WIDTH, device=device)]

    def job() -> None:
        for x, grad in zip(*parts, strict=True):
            with torch.autocast(device.type, torch.bfloat16, enabled=bool(mixed)):
                y = layer(x.detach().requires_grad_())
            y.backward(grad.to(y.dtype))

    return job

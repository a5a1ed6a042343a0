"""Other implementations of lowtone's Mamba layers, with the same weights."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from lowtone.extras import require
from lowtone.nn import Mamba
from lowtone.ops import reference


class OnMambapy(nn.Module):
    """A Mamba or Bi-Mamba layer with SiLU, as `mambapy` computes it when fed `rows` rows at a time."""

    def __init__(self, layer: Mamba, rows: int) -> None:
        super().__init__()
        mambapy, w = require("mambapy.mamba", "bench"), layer.weights()
        directions, state, channels = w.a.shape
        width = len(w.out_proj)
        config = mambapy.MambaConfig(width, 1, d_state=state, expand_factor=channels // width, d_conv=w.conv.shape[1])
        self.rows = rows
        self.blocks = nn.ModuleList(mambapy.MambaBlock(config) for _ in range(directions))
        for index, block in enumerate(self.blocks):
            values = {
                "in_proj.weight": w.in_proj,
                "out_proj.weight": w.out_proj,
                "conv1d.weight": w.conv[index].T[:, None],
                "conv1d.bias": w.conv_bias[index],
                "x_proj.weight": w.x_proj[index].roll(w.dt_proj.shape[1], 0),
                "dt_proj.weight": w.dt_proj[index].T,
                "dt_proj.bias": w.dt_bias[index],
                "A_log": layer.a_log[index].T,
                "D": w.skip[index],
            }
            block.load_state_dict(values)

    def forward(self, x: Tensor, lengths: Tensor | None = None) -> Tensor:
        """`mambapy` knows nothing of padding, and is spared that work."""
        one_way = len(self.blocks) == 1
        return torch.cat([self.blocks[0](part) if one_way else self._both_ways(part) for part in x.split(self.rows)])

    def _both_ways(self, x: Tensor) -> Tensor:
        ahead: Any = self.blocks[0]
        back = self.blocks[1]
        signal, gate = ahead.in_proj(x).chunk(2, dim=-1)

        def scanned(block: Any, signal: Tensor) -> Tensor:
            return block.ssm(functional.silu(block.conv1d(signal.mT)[..., : x.shape[1]].mT), None)

        return ahead.out_proj(
            (scanned(ahead, signal) + scanned(back, signal.flip(1)).flip(1)) / 2 * functional.silu(gate)
        )


def compiled_loop(layer: Mamba) -> Callable[[Tensor], Tensor]:
    """torch.compile on one step of the loop and on all around it. The unrolled loop takes far too long to compile."""
    scan = torch.compiler.disable(partial(reference.loop_scan, advance=torch.compile(reference.advance, dynamic=False)))
    mix = torch.compile(reference.mix, dynamic=False)
    return lambda x: mix(x, layer.weights(), torch.full((len(x),), x.shape[1], device=x.device), layer.activation, scan)

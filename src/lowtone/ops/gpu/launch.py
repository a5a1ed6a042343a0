"""From tensors to the Triton kernels and back. At a layer's usual sizes a launch costs more than its work."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional

from lowtone.ops.gpu import gating, scan
from lowtone.ops.weights import Activation, MixerWeights

BLOCK = 8  # steps that the scan takes at once; the state before each block is kept for the backward pass
CHANNEL_TILE = 8
_FUSED = {"enable_fp_fusion": True}  # multiply-adds, which newer Tritons leave out unless asked
_STATES_A_WARP = 16
_LEAST_TILE = 4  # with the channels it fills a warp, so that a block's steps stay inside one thread


def mix(x: Tensor, weights: MixerWeights, lengths: Tensor, activation: Activation, padded: bool = True) -> Tensor:
    """`reference.mix`. Products follow autocast, and all else is computed in float32."""
    if padded:
        x = x.masked_fill(torch.arange(x.shape[1], device=x.device)[:, None] >= lengths[:, None, None], 0)
    projected = functional.linear(x, weights.in_proj)
    inputs = [each.contiguous() for each in (projected, *weights[2:])]
    keep = torch.is_grad_enabled() and any(each.requires_grad for each in inputs)
    with torch.cuda.device(x.device) if x.is_cuda else nullcontext():  # Triton launches on the current GPU
        gated = _Inner.apply(lengths.contiguous(), activation == "silu", keep, *inputs)
    return functional.linear(gated, weights.out_proj)


def scan_sizes(channels: int, state: int, rank: int) -> dict[str, int]:
    state_tile, rank_tile = (max(_LEAST_TILE, 1 << (size - 1).bit_length()) for size in (state, rank))
    tiles = {"channel_tile": CHANNEL_TILE, "state_tile": state_tile, "rank_tile": rank_tile, "block": BLOCK}
    warps = min(max(1, state_tile // _STATES_A_WARP), 16)
    return {"channels": channels, "state": state, "rank": rank, **tiles, "num_warps": warps, **_FUSED}


class _Inner(torch.autograd.Function):
    """From the input projection's result to the output projection's input."""

    @staticmethod
    def forward(ctx: Any, lengths: Tensor, silu: bool, keep: bool, projected: Tensor, *weights: Tensor) -> Tensor:
        conv, conv_bias, x_proj, dt_proj, _, a, _ = weights
        (rows, length, _), (directions, state, channels) = projected.shape, a.shape
        patches = (rows * _parts(length, gating.STEPS.value), _parts(channels, gating.CHANNELS.value))
        tiles = (rows * _parts(channels, CHANNEL_TILE), directions)
        layer = {"channels": channels, "directions": directions, "silu": silu, **_FUSED}
        sizes = scan_sizes(channels, state, dt_proj.shape[1])

        u = projected.new_empty(directions, rows * length, channels)
        y, slope, gated = torch.empty_like(u), torch.empty_like(u) if keep else u, u.new_empty(rows, length, channels)
        starts = u.new_empty((directions, rows * keep, _parts(length, BLOCK), state, channels), dtype=torch.float32)
        gating.convolve[patches](
            projected, lengths, conv, conv_bias, u, slope, length, int(keep), taps=conv.shape[1], **layer
        )
        x_proj = x_proj.to(u.dtype)
        selection = torch.bmm(u, x_proj.mT)
        scan.forward[tiles](u, selection, *weights[3:], y, starts, length, int(keep), **sizes)
        gating.gate[patches](projected, y, gated, length, **layer)
        ctx.save_for_backward(projected, u, slope, selection, starts, y, conv, conv_bias, x_proj, *weights[3:])
        ctx.plan = patches, tiles, layer, sizes
        return gated

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad_gated: Tensor) -> tuple[Tensor | None, ...]:
        projected, u, slope, selection, starts, y, conv, conv_bias, x_proj, *scanned = ctx.saved_tensors
        patches, tiles, layer, sizes = ctx.plan
        rows, length, channels = grad_gated.shape
        grad_gated, grad_u, grad_projected = grad_gated.contiguous(), torch.empty_like(u), torch.empty_like(projected)
        by_tile = u.new_empty(*u.shape[:2], tiles[0] // rows, selection.shape[2])
        by_row, by_patch = _shares(rows, scanned), _shares(patches[0], (conv, conv_bias))
        scan.backward[tiles](
            u, selection, *scanned, starts, projected, grad_gated, grad_u, by_tile, by_row, length,
            silu=layer["silu"], **sizes,
        )  # fmt: skip
        grad_selection = by_tile.sum(2, dtype=u.dtype)
        grad_u.baddbmm_(grad_selection, x_proj)
        # Row by row, since one product over all steps would keep only a few of the GPU's cores busy.
        grad_x_proj = torch.bmm(grad_selection.view(-1, length, selection.shape[2]).mT, u.view(-1, length, channels))
        grad_x_proj = grad_x_proj.view(len(u), rows, -1, channels).sum(1, dtype=torch.float32)
        gating.backward[patches](
            projected, conv, slope, y, grad_u, grad_gated, grad_projected, by_patch, length, taps=conv.shape[1], **layer
        )
        grads = *_totals(by_patch, (conv, conv_bias)), grad_x_proj, *_totals(by_row, scanned)
        return None, None, None, grad_projected, *grads


def _parts(size: int, part: int) -> int:
    return -(-size // part)


def _shares(count: int, weights: Sequence[Tensor]) -> Tensor:
    """Room for `count` shares of the gradients of `weights`, end to end."""
    return weights[0].new_empty((count, sum(each.numel() for each in weights)), dtype=torch.float32)


def _totals(shares: Tensor, weights: Sequence[Tensor]) -> list[Tensor]:
    totals = shares.sum(0).split_with_sizes([each.numel() for each in weights])
    return [total.view_as(each) for total, each in zip(totals, weights, strict=True)]

"""From tensors to the Triton kernels and back. At a layer's usual sizes a launch costs more than its work."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional

from lowtone.ops.gpu import gating, scan
from lowtone.ops.weights import Activation, MixerWeights, product_dtype

BLOCK = 8  # steps that the scan takes at once; the state before each block is kept for the backward pass
CHANNEL_TILE = 8
_FUSED = {"enable_fp_fusion": True}  # multiply-adds, which newer Tritons leave out unless asked
_STATES_A_WARP = 16
_LEAST_TILE = 4  # with the channels it fills a warp, so that a block's steps stay inside one thread


def mix(x: Tensor, weights: MixerWeights, lengths: Tensor, activation: Activation, padded: bool = True) -> Tensor:
    """`reference.mix`. Products follow autocast, and all else is computed in float32."""
    if padded:
        x = x.masked_fill(torch.arange(x.shape[1], device=x.device)[:, None] >= lengths[:, None, None], 0)
    inputs = [each.contiguous() for each in (x, *weights)]
    keep = torch.is_grad_enabled() and any(each.requires_grad for each in inputs)
    with torch.cuda.device(x.device) if x.is_cuda else nullcontext():  # Triton launches on the current GPU
        return _Layer.apply(lengths.contiguous(), activation == "silu", keep, *inputs)


def scan_sizes(channels: int, state: int, rank: int) -> dict[str, int]:
    state_tile, rank_tile = (max(_LEAST_TILE, 1 << (size - 1).bit_length()) for size in (state, rank))
    tiles = {"channel_tile": CHANNEL_TILE, "state_tile": state_tile, "rank_tile": rank_tile, "block": BLOCK}
    warps = min(max(1, state_tile // _STATES_A_WARP), 16)
    return {"channels": channels, "state": state, "rank": rank, **tiles, "num_warps": warps, **_FUSED}


class _Layer(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, lengths: Tensor, silu: bool, keep: bool, x: Tensor, *weights: Tensor) -> Tensor:
        in_proj, out_proj, conv, conv_bias, x_proj, *scanned = weights
        (rows, length, width), (directions, state, channels) = x.shape, scanned[2].shape
        patches = (rows * _parts(length, gating.STEPS.value), _parts(channels, gating.CHANNELS.value))
        tiles = (rows * _parts(channels, CHANNEL_TILE), directions)
        layer = {"channels": channels, "directions": directions, "silu": silu, **_FUSED}
        sizes, dtype = scan_sizes(channels, state, scanned[0].shape[1]), product_dtype(x)

        x, in_proj, out_proj, x_proj = (each.to(dtype) for each in (x.view(-1, width), in_proj, out_proj, x_proj))
        projected, u = x @ in_proj.T, x.new_empty(directions, rows * length, channels)
        y, slope, gated = torch.empty_like(u), torch.empty_like(u) if keep else u, x.new_empty(u.shape[1:])
        starts = u.new_empty((directions, rows * keep, _parts(length, BLOCK), state, channels), dtype=torch.float32)
        gating.convolve[patches](
            projected, lengths, conv, conv_bias, u, slope, length, int(keep), taps=conv.shape[1], **layer
        )
        selection = torch.bmm(u, x_proj.mT)
        scan.forward[tiles](u, selection, *scanned, y, starts, length, int(keep), **sizes)
        gating.gate[patches](projected, y, gated, length, **layer)
        ctx.save_for_backward(
            x, projected, u, slope, selection, starts, y, gated, in_proj, out_proj, conv, conv_bias, x_proj, *scanned
        )
        ctx.plan = patches, tiles, layer, sizes
        return functional.linear(gated.view(rows, length, channels), out_proj)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, projected, u, slope, selection, starts, y, gated, *weights = ctx.saved_tensors
        in_proj, out_proj, conv, conv_bias, x_proj, *scanned = weights
        patches, tiles, layer, sizes = ctx.plan
        (rows, length, width), channels = grad.shape, layer["channels"]
        grad = grad.reshape(-1, width)
        grad_gated, grad_u, grad_projected = grad @ out_proj, torch.empty_like(u), torch.empty_like(projected)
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
        outer = (grad_projected @ in_proj).view(rows, length, width), grad_projected.T @ x, grad.T @ gated
        return None, None, None, *outer, *_totals(by_patch, (conv, conv_bias)), grad_x_proj, *_totals(by_row, scanned)


def _parts(size: int, part: int) -> int:
    return -(-size // part)


def _shares(count: int, weights: Sequence[Tensor]) -> Tensor:
    """Room for `count` shares of the gradients of `weights`, end to end."""
    return weights[0].new_empty((count, sum(each.numel() for each in weights)), dtype=torch.float32)


def _totals(shares: Tensor, weights: Sequence[Tensor]) -> list[Tensor]:
    totals = shares.sum(0).split_with_sizes([each.numel() for each in weights])
    return [total.view_as(each) for total, each in zip(totals, weights, strict=True)]

"""Neighbouring frames that are alike become one state, so that Whisper's later layers have less to read.

Whisper keeps 50 frames a second through all its layers, and speech has about 12 sounds a second. A merged state counts
in attention as often as it has frames, so merging equal frames changes nothing (Bolya et al., 2023, "Token Merging").
"""

from typing import NamedTuple

import numba
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor


class Runs(NamedTuple):
    """A window as runs of frames, in order."""

    states: Tensor  # (runs, width)
    sizes: Tensor  # (runs,): how many frames each stands for, as float32


def merge(runs: Runs, looks: Tensor, count: int) -> Runs:
    """`count` runs, each the mean of its frames. `looks` (runs, any width) say which neighbours are alike."""
    means = looks.to("cpu", torch.float32).nan_to_num().clamp_(-1e6, 1e6)  # the kernel needs finite costs
    found = _group_neighbours(means.numpy(), runs.sizes.cpu().numpy().copy(), count)
    groups = torch.from_numpy(found).to(looks.device)
    sizes = runs.sizes.new_zeros(count).index_add_(0, groups, runs.sizes)
    shares = (runs.sizes / sizes[groups])[:, None]
    states = shares.new_zeros(count, runs.states.shape[1]).index_add_(0, groups, runs.states * shares)
    return Runs(states.to(runs.states.dtype), sizes)


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _group_neighbours(means: NDArray[np.float32], sizes: NDArray[np.float32], count: int) -> NDArray[np.int64]:
    """Each run's group, by Ward's rule: join the two neighbours that add least to the squared error, and repeat.

    A group is kept in its first run's row of `means` and `sizes`, which are overwritten.
    """
    total, never = len(means), np.float32(1e30)
    before, after, costs = np.empty(total + 1, np.int64), np.empty(total, np.int64), np.empty(total, np.float32)
    for run in range(total):
        before[run], after[run] = run - 1, run + 1
        costs[run] = _cost(means, sizes, run, run + 1) if run + 1 < total else never
    for _ in range(total - count):
        left, least = 0, never
        for run in range(total):
            if costs[run] < least:
                left, least = run, costs[run]
        right = after[left]
        sizes[left] += sizes[right]
        share = sizes[right] / sizes[left]
        for unit in range(means.shape[1]):
            means[left, unit] += share * (means[right, unit] - means[left, unit])
        after[left], before[after[right]], sizes[right], costs[right] = after[right], left, 0, never
        costs[left] = _cost(means, sizes, left, after[left]) if after[left] < total else never
        if left:
            costs[before[left]] = _cost(means, sizes, before[left], left)
    groups, group = np.empty(total, np.int64), -1
    for run in range(total):
        group += int(sizes[run] > 0)
        groups[run] = group
    return groups


@numba.njit(cache=True, fastmath=True, error_model="numpy")
def _cost(means: NDArray[np.float32], sizes: NDArray[np.float32], left: int, right: int) -> np.float32:
    distance = np.float32(0)
    for unit in range(means.shape[1]):
        gap = means[left, unit] - means[right, unit]
        distance += gap * gap
    return distance * sizes[left] * sizes[right] / (sizes[left] + sizes[right])

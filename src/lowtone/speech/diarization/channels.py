"""Recordings in which each speaker has a channel."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from lowtone.readers.audio.stream import distinct_channels
from lowtone.speech.activity import runs
from lowtone.speech.track import CELL_SECONDS, Track, listen_to

# How much louder a speaker's own channel must be. One person who turns between two microphones stays below it.
_LEAD_DECIBELS, _LEAD_IF_NAMED = 8.0, 3.0
_CLEAR_SHARE, _LEAST_SHARE, _LEAST_SECONDS = 0.7, 0.02, 1.0


def speaker_channels(paths: Sequence[Path], *, named: bool) -> dict[int, Track]:
    """Each speaker's channel, without what leaks into it. Empty unless at least two channels have a speaker each.

    `named` says that the user named the participant's channel, so less proof is needed.
    """
    count = distinct_channels(paths)
    if count < 2:
        return {}
    tracks = [listen_to(paths, channel) for channel in range(count)]
    speech = np.stack([track.speech for track in tracks])
    if not speech.any():
        return {}
    power = np.pad(10 ** (np.stack([track.decibels for track in tracks]) / 10), ((0, 0), (1, 1)))
    levels = 10 * np.log10(power[:, :-2] / 2 + power[:, 1:-1] + power[:, 2:] / 2)
    runner_up, loudest = np.sort(levels, axis=0)[-2:]
    leads = levels - np.where(levels == loudest, runner_up, loudest)
    clear = speech & (leads >= (_LEAD_IF_NAMED if named else _LEAD_DECIBELS))
    least = max(_LEAST_SECONDS / CELL_SECONDS, _LEAST_SHARE * speech.any(0).sum())
    speaking = np.flatnonzero(clear.sum(1) >= least).tolist()
    if len(speaking) < 2 or clear.sum() < _CLEAR_SHARE * speech.any(0).sum():
        return {}
    found = {}
    for channel in speaking:
        leak = np.median(leads[channel, clear.any(0) & ~clear[channel]])
        own = speech[channel] & (leads[channel] > leak / 2)
        for first, stop in runs(own):  # the echo of the other's last word is short, and never the louder
            own[first:stop] = stop - first > 3 or leads[channel, first:stop].max() > 0
        found[channel] = replace(tracks[channel], speech=own)
    return found


def channel_name(channel: int) -> str:
    return f"Channel {channel + 1}"

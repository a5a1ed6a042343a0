"""The speech networks: a training step beside other networks and at several lengths, and scoring an hour."""

import copy
import tempfile
import wave
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

from lowtone.benchmarks.mamba_peers import OnMambapy
from lowtone.benchmarks.process import python_cost
from lowtone.benchmarks.timing import Job, Row, race, raced_rows
from lowtone.models.registry import make_estimator
from lowtone.models.waveform.networks import SegmentNetwork
from lowtone.models.waveform.settings import RATE
from lowtone.models.waveform.training import segment_backpropagation
from lowtone.readers.audio.stream import stream_audio
from lowtone.study.demo import DEMO_STUDY
from lowtone.training.device import choose_device


def run() -> Iterator[Row]:
    for part in (step_beside_mambapy, steps, lengths, hour):
        yield from part()


def step_beside_mambapy() -> Iterator[Row]:
    """At 200 frames a second. At the preset's 1,000, mambapy would keep over 15 GB of states."""
    ours = _network("bimamba", "paper", kernel=80, stride=40, activation="silu")
    peer = copy.deepcopy(ours)
    for paths, rows in ((peer.dual_path.intra, 4), (peer.dual_path.inter, 16)):  # about 1,000 steps fit the cache
        for path in paths:
            path.layer = OnMambapy(path.layer, rows if path.layer.skip.is_cpu else 250).to(choose_device())
    jobs = {"ours": _step(ours, 30), "the same network on mambapy": _step(peer, 30)}
    yield from raced_rows("Paper A training step, 30 s, stride 40", jobs, rounds=2)


def steps() -> Iterator[Row]:
    for preset in (None, "paper"):
        jobs = {name: _step(_network(name, preset), 50) for name in ("bimamba", "dprnn", "transformer")}
        job = f"bimamba training step, 50 s, {preset or 'default'} settings"
        yield from raced_rows(job, {"ours": jobs.pop("bimamba"), **jobs}, rounds=1 if preset else 5)


def lengths() -> Iterator[Row]:
    network = _network("bimamba", None)
    for seconds, time in race({str(seconds): _step(network, seconds) for seconds in (15, 60, 150, 600)}).items():
        yield Row(f"bimamba training step, {seconds} s", time)


def hour() -> Iterator[Row]:
    """`lowtone predict` from a cold process, on a 16 kHz WAV file with a transcript of one long answer."""
    speech = np.concatenate(list(stream_audio([DEMO_STUDY / "unseen" / "new-interview.ogg"], 16_000)))
    with tempfile.TemporaryDirectory() as name:
        model, inputs = Path(name, "model"), Path(name, "inputs")
        inputs.mkdir()
        with wave.open(str(inputs / "hour.wav"), "wb") as file:
            file.setparams((1, 2, 16_000, 0, "NONE", ""))
            file.writeframes(np.resize((speech.clip(-1, 1) * 32767).astype("<i2"), 3600 * 16_000).tobytes())
        (inputs / "hour.csv").write_text("speaker,text,start,end\nparticipant,An hour of speech.,0,3600\n")
        training = ("--target", "phq8", "--model", "bimamba", "--set", "epochs=1", "--out", model)
        python_cost("-m", "lowtone", "train", DEMO_STUDY, *training)
        cost = min(python_cost("-m", "lowtone", "predict", model, inputs, "--json") for _ in range(2))
    yield Row("bimamba scores an hour of speech", cost.seconds, megabytes=cost.megabytes)


def _network(name: str, preset: str | None, **settings: object) -> Any:
    estimator: Any = make_estimator(name, preset, settings)
    return estimator.make_network().to(choose_device())


def _step(network: SegmentNetwork, seconds: int) -> Job:
    inputs = torch.randn(1, seconds * RATE), torch.tensor([seconds * RATE]), torch.zeros(1), torch.ones(1)
    backpropagate = segment_backpropagation(network)
    optimizer = torch.optim.Adam(network.parameters(), lr=1e-5, fused=True)

    def job() -> None:
        backpropagate(*inputs)
        optimizer.step()

    return job

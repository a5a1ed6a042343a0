"""Transcription beside faster-whisper, with the same Whisper weights, from one WAV file to its text.

Both decode greedily, skip silence and are told the language. lowtone also finds who spoke when and times each word; the
peer does not. It runs in 8 bits and in batches, which is its fastest, with as many threads as lowtone.
"""

import os
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
import torch

from lowtone.benchmarks.process import command_row, python_cost
from lowtone.benchmarks.timing import Row, race
from lowtone.extras import require
from lowtone.pretrained import resolve
from lowtone.readers import load_study
from lowtone.readers.audio.stream import stream_audio
from lowtone.readers.options import DEFAULT_WHISPER
from lowtone.speech.activity import RATE
from lowtone.speech.catalogue import TranscribeOptions, whisper_name
from lowtone.speech.transcription import transcribe
from lowtone.study import Interview
from lowtone.study.demo import DEMO_STUDY
from lowtone.training.device import choose_device

_BATCH_SIZES = (2, 8, 16)
_PEER_ALONE = """
import sys
from faster_whisper import BatchedInferencePipeline, WhisperModel
folder, threads, path, batch_size = sys.argv[1:]
model = BatchedInferencePipeline(WhisperModel(folder, "cpu", compute_type="int8", cpu_threads=int(threads)))
print(*(segment.text for segment in model.transcribe(path, "en", beam_size=1, batch_size=int(batch_size))[0]))
"""


class FasterWhisper:
    def __init__(self, size: str, scratch: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it loads ONNX Runtime, which reports home by default
        library, converters = require("faster_whisper", "bench"), require("ctranslate2", "bench").converters
        source = str(resolve(whisper_name(size)).folder)
        converter = converters.TransformersConverter(source, copy_files=["tokenizer.json"])
        self._folder = converter.convert(str(scratch / "converted"), quantization="int8")
        self._threads = torch.get_num_threads()
        model = library.WhisperModel(self._folder, "cpu", compute_type="int8", cpu_threads=self._threads)
        self._model = library.BatchedInferencePipeline(model)

    def text(self, path: Path, batch_size: int) -> str:
        segments, _ = self._model.transcribe(str(path), "en", beam_size=1, batch_size=batch_size)
        return "".join(segment.text for segment in segments)

    def cold_seconds(self, path: Path, batch_size: int) -> float:
        return python_cost("-c", _PEER_ALONE, self._folder, self._threads, path, batch_size).seconds


def run(size: str = DEFAULT_WHISPER) -> Iterator[Row]:
    with TemporaryDirectory() as name:
        scratch, path = Path(name), Path(name, "joined.wav")
        said = join(load_study(DEMO_STUDY).interviews[:11], path)
        job = f"{soundfile.info(path).duration:.0f} s of synthetic speech, whisper-{size}"
        theirs, heard = FasterWhisper(size, scratch), {}

        def hear(batch_size: int | None) -> None:
            heard[batch_size] = theirs.text(path, batch_size) if batch_size else our_text(path, size)

        def label(batch_size: int) -> str:
            where = "" if choose_device().type == "cpu" else " on the processor"
            return f"faster-whisper int8{where}, batches of {batch_size}"

        # The first round warms both up and chooses the peer's batch size.
        jobs = {"ours": partial(hear, None)} | {label(each): partial(hear, each) for each in _BATCH_SIZES}
        first = race(jobs, rounds=1, warm_up=False)
        best = min(_BATCH_SIZES, key=lambda each: first[label(each)])
        peer = label(best)
        second = race({key: jobs[key] for key in ("ours", peer)}, rounds=1, warm_up=False)
        seconds = {key: min(first[key], second[key]) for key in second}
        yield Row(f"Transcribe {job}, loaded", seconds["ours"], peer, seconds[peer])

        command = ("transcribe", path, "--whisper", size, "--language", "en", "--out")
        rounds = [(command_row("", *command, scratch / str(n)), theirs.cold_seconds(path, best)) for n in range(2)]
        cold = min((row for row, _ in rounds), key=lambda row: row.ours)
        yield Row(f"Transcribe {job}, cold", cold.ours, peer, min(t for _, t in rounds), megabytes=cold.megabytes)

    errors = {key: 100 * word_error_rate([said], [text]) for key, text in heard.items()}
    yield Row(f"Word error on {job}", errors[None], peer, errors[best], unit="%")


def join(interviews: Sequence[Interview], path: Path) -> str:
    """Save their recordings as one, and return what is said in it."""
    blocks = stream_audio([part for interview in interviews for part in interview.audio], RATE)
    soundfile.write(path, np.concatenate(list(blocks)), RATE)
    return " ".join(turn.text for interview in interviews for turn in interview.turns)


def our_text(path: Path, size: str) -> str:
    transcript = transcribe(Interview("", "", audio=(path,)), TranscribeOptions(size, "en"))
    return " ".join(turn.text for turn in transcript.turns)


def word_error_rate(said: Sequence[str], heard: Sequence[str]) -> float:
    """Without case and punctuation."""

    def plain(text: str) -> str:
        return " ".join(re.findall(r"[\w']+", text.lower()))

    return require("jiwer", "bench").wer(list(map(plain, said)), list(map(plain, heard)))

"""How time and memory grow with a study ten times the size."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from lowtone.benchmarks.material import write_speech_study, write_text_study
from lowtone.benchmarks.process import command_row
from lowtone.benchmarks.timing import Row

# A small encoder and one epoch, so that the parts which could grow faster than the data are not hidden.
_TEXT_MODEL = ("--set", "text_encoders=[sentence-transformers/all-MiniLM-L6-v2]")
_SPEECH_MODEL = ("--model", "bimamba", "--set", "epochs=1")


def run() -> Iterator[Row]:
    for write, sizes, what, options in (
        (write_text_study, (100, 1000), "transcripts", _TEXT_MODEL),
        (write_speech_study, (12, 120), "half-hour recordings", _SPEECH_MODEL),
    ):
        for size in sizes:
            with TemporaryDirectory() as name:
                study, model = write(Path(name) / "study", size), Path(name) / "model"
                yield command_row(f"`check`, {size:,} {what}", "check", study)
                yield command_row(
                    f"`train`, {size:,} {what}", "train", study, "--target", "phq8", "--out", model, *options
                )
                yield command_row(f"`evaluate`, {size:,} {what}", "evaluate", model, study)
                yield command_row(f"`predict`, {size:,} {what}", "predict", model, study)

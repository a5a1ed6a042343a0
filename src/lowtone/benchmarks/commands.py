"""Each command from a cold process, and the same jobs through Python with the model loaded."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import lowtone
from lowtone.benchmarks.material import write_text_study
from lowtone.benchmarks.process import command_row
from lowtone.benchmarks.timing import Row, race
from lowtone.storage.cache import no_trace
from lowtone.study.demo import DEMO_STUDY


def run() -> Iterator[Row]:
    with TemporaryDirectory() as name:
        work = Path(name)
        model, unseen = work / "model", DEMO_STUDY / "unseen"
        inputs = {
            "one short transcript": unseen / "new-interview.csv",
            "a transcript of 300 answers": write_text_study(work / "long", 1, answers=300),
            "a 30 s recording with its transcript": unseen,
        }
        yield command_row("`--help`", "--help")
        yield command_row("`check`, the demo study", "check", DEMO_STUDY)
        yield command_row("`train`, the demo study", "train", DEMO_STUDY, "--target", "phq8", "--out", model)
        yield command_row("`evaluate --report`", "evaluate", model, DEMO_STUDY, "--report", work / "report.html")
        for label, path in inputs.items():
            yield command_row(f"`predict`, {label}", "predict", model, path)
        yield command_row("`predict --report`, the same", "predict", model, unseen, "--report", work / "reports")
        compare = ("compare", write_text_study(work / "text", 100), "--target", "phq8", "--model", "ridge")
        yield command_row("`compare`, ridge and audits on 100 transcripts", *compare, "--out", work / "compared")

        loaded = lowtone.load_model(model)

        def assess(path: Path) -> None:
            with no_trace():
                loaded.assess(path)

        for label, seconds in race({label: partial(assess, path) for label, path in inputs.items()}, rounds=2).items():
            yield Row(f"Python `assess`, {label}", seconds)

"""The commands that go through a whole trial, on about a thousand short interviews whose embeddings are cached."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from lowtone.benchmarks.process import command_row
from lowtone.benchmarks.talk import invented_turns
from lowtone.benchmarks.timing import Row
from lowtone.readers import load_study
from lowtone.readers.transcripts import transcript_csv
from lowtone.storage import csv_text, write_text
from lowtone.study import Turn
from lowtone.study.demo import DEMO_STUDY

_PEOPLE, _VISITS = 334, ("baseline", "week 4", "week 8")


def run() -> Iterator[Row]:
    with TemporaryDirectory() as name:
        work, study = Path(name), Path(name, "study")
        _write_trial(work / "files", work / "scores.csv")
        commands = {
            "`import folder`": ("import", "folder", work / "files", "--scores", work / "scores.csv", "--out", study),
            "`check`": ("check", study),
            "`predict ready`, empty cache": ("predict", "ready", study),
            "`predict --csv`": ("predict", "ready", study, "--csv", work / "predicted.csv"),
            "`evaluate --report`": ("evaluate", "ready", study, "--report", work / "evaluation.html"),
            "`calibrate`": ("calibrate", "ready", study, "--target", "phq9", "--out", work / "model"),
            "`analyse --report`": ("analyse", "ready", study, "--group", "arm", "--report", work / "trial.html"),
            "`export`": ("export", "ready", study, "--out", work / "tables"),
        }
        for job, arguments in commands.items():
            yield command_row(f"{job}, {_PEOPLE * len(_VISITS):,} interviews", *arguments, cache=work / "cache")


def _write_trial(folder: Path, sheet: Path) -> None:
    """Each interview is one of the demo study's, with its label, after some small talk of its own."""
    demos, rows = load_study(DEMO_STUDY).interviews, []
    for number in range(_PEOPLE * len(_VISITS)):
        (person, visit), demo = divmod(number, len(_VISITS)), demos[number % len(demos)]
        turns = [Turn(turn.speaker, turn.text) for turn in (*invented_turns(10, number), *demo.turns)]
        write_text(folder / f"P{person:03} {_VISITS[visit]}.csv", transcript_csv(turns))
        rows.append((f"P{person:03}", _VISITS[visit], ("control", "therapy")[person % 2], demo.columns["phq8"]))
    write_text(sheet, csv_text(("id", "visit", "arm", "phq9"), rows))

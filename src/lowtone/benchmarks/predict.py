"""`lowtone predict` from a cold process and an empty cache, beside a loaded sentence-transformers that only encodes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import lowtone
from lowtone.benchmarks.process import command_row
from lowtone.benchmarks.talk import invented_turns
from lowtone.benchmarks.text import best_sentence_transformer
from lowtone.benchmarks.timing import Row, race
from lowtone.errors import InputError
from lowtone.readers.transcripts import transcript_csv
from lowtone.storage import write_text
from lowtone.storage.cache import no_trace
from lowtone.study import Study
from lowtone.study.demo import DEMO_STUDY

_PEER = "sentence-transformers/all-mpnet-base-v2"
_ROWS_IN_AN_HOUR = 1400


def run(transcripts: Path | None = None, model: Path | None = None) -> Iterator[Row]:
    """`transcripts` (a file, a folder or a study) and `model` stand in for the invented ones."""
    with TemporaryDirectory() as name:
        if not transcripts:
            write_text(transcripts := Path(name, "hour.csv"), transcript_csv(invented_turns(_ROWS_IN_AN_HOUR)))
        turns = [turn for interview in lowtone.load_inputs([transcripts]).usable for turn in interview.turns]
        answers = [turn.text for turn in turns if turn.role == "participant" and turn.text]
        if not answers:
            raise InputError(f"No participant's words were read from {transcripts}. `lowtone check` says why.")
        models = {"`ready`": "ready", model.name if model else "`auto`": model or _trained(Path(name, "auto"))}

        def cold(path: Path, what: str) -> list[Row]:
            return [command_row(f"Cold `predict`, {what}, {label}", "predict", m, path) for label, m in models.items()]

        peer, encode = best_sentence_transformer(_PEER, answers)
        size = f"{len(turns):,} rows and {sum(len(turn.text.split()) for turn in turns):,} words"
        ours, theirs = [], []
        for _ in range(2):  # in turn, as in `race`
            ours.append(cold(transcripts, size) + cold(DEMO_STUDY / "unseen" / "new-interview.csv", "10 rows"))
            theirs.append(race({peer: partial(encode, answers)}, rounds=1, warm_up=False)[peer])
    best = [min(rounds, key=lambda row: row.ours) for rounds in zip(*ours, strict=True)]
    for row in best[: len(models)]:
        yield replace(row, peer=f"{peer}, loaded, encoding the participant's {len(answers):,} rows", theirs=min(theirs))
    yield from best[len(models) :]


def _trained(folder: Path) -> Path:
    """`auto` on the demo study's words, with more small talk before them."""
    interviews = [
        replace(
            one, audio=(), turns=tuple(replace(t, start=None, end=None) for t in (*invented_turns(8, n), *one.turns))
        )
        for n, one in enumerate(lowtone.load_study(DEMO_STUDY).interviews, start=1)
    ]
    with no_trace():
        lowtone.train(Study(tuple(interviews)), "phq8").save(folder)
    return folder

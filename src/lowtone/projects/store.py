"""A study's interviews as last read, with their scores, so that no screen has to read a transcript or load a model.

It holds nothing that the user has entered: all of it can be made again from the study's files.
"""

import json
import os
import secrets
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from lowtone.errors import InputError
from lowtone.results.assessment import Assessment
from lowtone.results.card import ModelCard
from lowtone.storage import digest
from lowtone.study import Interview, Problem

VERSION = 1
OF_SCORING = ("doubt", "no-score")  # the kinds of problem that belong to a score
_TABLES = """
CREATE TABLE IF NOT EXISTS interviews (id TEXT PRIMARY KEY, position INTEGER, stamp TEXT, brief BLOB, whole BLOB);
CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value TEXT);
"""


@dataclass(frozen=True)
class Record:
    interview: Interview  # with the words that were made for it, and its own fingerprints
    stamp: str  # stands for all that its score depends on
    origin: str  # what a correction is made to
    files: tuple[str, ...]  # with the place of its correction, whether there is one or not
    files_seen: str  # their signature when they were read
    problems: tuple[Problem, ...]  # from reading it, and then from scoring it
    sound_problems: tuple[Problem, ...] | None = None  # None until its recording has been checked
    assessments: tuple[Assessment, ...] = ()
    scored_by: str = ""  # the stamp of the model that has tried to score it

    @property
    def is_current(self) -> bool:
        return signature(self.files) == self.files_seen

    def holding(self, prepared: Interview, problems: Iterable[Problem]) -> "Record":
        """With the rows that were made for it, and what was found meanwhile."""
        own = replace(prepared, fingerprints=self.interview.fingerprints)
        return replace(self, interview=own, problems=tuple(problems))

    def brief(self) -> "Record":
        """Enough for a list."""
        scores = tuple(replace(one, evidence=(), symptoms=None, measures=None) for one in self.assessments)
        return replace(self, interview=replace(self.interview, turns=(), uncorrected=None), assessments=scores)


@dataclass(frozen=True)
class Scorer:
    """The model whose scores the study shows."""

    name: str
    stamp: str
    card: ModelCard


_RECORD, _SCORER = TypeAdapter(Record), TypeAdapter(Scorer)
PROBLEMS = TypeAdapter(list[Problem])


def signature(paths: Iterable[str | Path]) -> str:
    """It changes when a file is changed, made or taken away."""

    def facts(path: str) -> object:
        try:
            status = os.stat(path)  # noqa: PTH116 (a thousand Paths take longer to make than to look up)
        except OSError:
            return None
        return path, status.st_size, status.st_mtime_ns

    return digest([facts(os.fspath(path)) for path in paths])[:16]


class Store:
    """The server and the workers share it."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def records(self, *, whole: bool = False) -> list[Record]:
        """In the manifest's order. Unless `whole`, without turns and evidence."""
        with self._open() as database:
            rows = database.execute(f"SELECT {'whole' if whole else 'brief'} FROM interviews ORDER BY position")
            return [_RECORD.validate_json(body) for (body,) in rows]

    def record(self, id_: str) -> Record | None:
        with self._open() as database:
            row = database.execute("SELECT whole FROM interviews WHERE id = ?", (id_,)).fetchone()
        return _RECORD.validate_json(row[0]) if row else None

    def stamps(self) -> dict[str, str]:
        with self._open() as database:
            return dict(database.execute("SELECT id, stamp FROM interviews"))

    def put(self, records: Iterable[Record], expected: Mapping[str, str]) -> None:
        """One whose stamp is no longer the `expected` one was corrected meanwhile, and is left alone."""
        rows = [
            (r.interview.id, r.stamp, _RECORD.dump_json(r.brief()), _RECORD.dump_json(r), expected.get(r.interview.id))
            for r in records
        ]
        with self._open() as database:
            database.executemany(
                "INSERT INTO interviews (id, stamp, brief, whole) VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE "
                "SET stamp = excluded.stamp, brief = excluded.brief, whole = excluded.whole WHERE stamp = ?",
                rows,
            )

    def mark_changed(self, id_: str) -> None:
        """Work on this interview that is under way will not be stored."""
        with self._open() as database:
            database.execute("UPDATE interviews SET stamp = ? WHERE id = ?", (secrets.token_hex(8), id_))

    def keep_only(self, ids: Sequence[str]) -> None:
        """In this order."""
        with self._open() as database:
            database.execute(
                "DELETE FROM interviews WHERE id NOT IN (SELECT value FROM json_each(?))", [json.dumps(ids)]
            )
            database.executemany(
                "UPDATE interviews SET position = ?1 WHERE id = ?2 AND position IS NOT ?1", enumerate(ids)
            )

    def note(self, name: str, default: Any = None) -> Any:
        with self._open() as database:
            row = database.execute("SELECT value FROM notes WHERE name = ?", (name,)).fetchone()
        value = json.loads(row[0]) if row else None
        return default if value is None else value

    def write_notes(self, **notes: Any) -> None:
        with self._open() as database:
            rows = [(name, json.dumps(value)) for name, value in notes.items()]
            database.executemany("INSERT OR REPLACE INTO notes VALUES (?, ?)", rows)

    def scorer(self) -> Scorer | None:
        return _SCORER.validate_python(stored) if (stored := self.note("scorer")) else None

    def set_scorer(self, scorer: Scorer | None) -> None:
        self.write_notes(scorer=scorer and _SCORER.dump_python(scorer, mode="json"))

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.path, timeout=60)) as database:
            database.execute("PRAGMA secure_delete = ON")  # a removed person's words are overwritten
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > VERSION:
                raise InputError("A newer lowtone has worked on this study. Upgrade lowtone.")
            if not version:
                database.executescript(f"{_TABLES} PRAGMA user_version = {VERSION};")
            with database:
                yield database

"""A study from its manifest: one row is one interview."""

import os
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from pathlib import Path

from lowtone.errors import InputError
from lowtone.readers.files import TABLE_SUFFIXES
from lowtone.readers.options import ReadOptions, channel_index, speaker_key
from lowtone.readers.studies.columns import label_columns
from lowtone.readers.studies.corrections import correction_path, with_correction
from lowtone.readers.studies.headings import PERSON_HEADINGS, person_column
from lowtone.readers.studies.interviews import with_turns
from lowtone.readers.studies.pasted import require_aligned
from lowtone.readers.studies.paths import PathFinder
from lowtone.readers.studies.turns_file import ID, TurnsFile
from lowtone.readers.studies.visits import read_visits, visit_names
from lowtone.readers.tables.table import Table, read_table
from lowtone.readers.text import quoted
from lowtone.readers.transcripts import read_transcripts
from lowtone.readers.transcripts.table import HEADINGS
from lowtone.study import Interview, Problem, Split, Study

_HEADINGS = {
    "id": ID,
    "visit": ("visit",),
    "audio": ("audio", "audio file", "audio path", "recording"),
    "transcript": ("transcript", "transcript file", "transcript path"),
    "rttm": ("rttm",),
    "participant": ("participant",),
    "channel": ("channel",),
    "split": ("split",),
}
OWN_HEADINGS = [name for names in _HEADINGS.values() for name in names]
MANIFEST_HEADINGS = [*OWN_HEADINGS, *PERSON_HEADINGS]
_SPLITS: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "devel", "development", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("test", "testing"), "test"),
}


def read_manifest(path: Path, options: ReadOptions, only: Collection[str] | None = None) -> Study:
    """With `only`, the interviews with other ids are passed over."""
    manifest = find_table(path, "manifest") if path.is_dir() else path
    if manifest is None:
        raise InputError(f"{path} has no manifest.csv. Write one, or make it with `lowtone import folder`.")
    return study_from_table(
        read_table(manifest, encoding=options.encoding, expect=MANIFEST_HEADINGS), options, only=only
    )


def find_table(folder: Path, stem: str) -> Path | None:
    found = sorted(p for p in folder.iterdir() if p.stem.lower() == stem and p.suffix.lower() in TABLE_SUFFIXES)
    if len(found) > 1:
        raise InputError(
            f"{folder} has both {found[0].name} and {found[1].name}. Keep one, so that it is clear which holds."
        )
    return found[0] if found else None


def study_from_table(
    table: Table, options: ReadOptions, turns: TurnsFile | None = None, only: Collection[str] | None = None
) -> Study:
    reader = _Manifest(table, options, turns)
    interviews: dict[str, Interview] = {}
    for index, name in enumerate(reader.cells["id"]):
        if only is not None and name not in only:
            continue
        if not name:
            reader.problems.append(
                Problem(None, "error", f"{table.place(index)} has no id. Add one, or delete the row.", "manifest")
            )
        elif name in interviews:
            message = (
                f"{table.place(index)} repeats the id of {interviews[name].source}. Give each interview its own id."
            )
            reader.problems.append(Problem(name, "error", message, "manifest"))
        else:
            interviews[name] = reader.corrected(index)
    if reader.turns and only is None and (unmatched := [name for name in reader.turns.rows if name not in interviews]):
        message = f"{reader.turns.path} has {len(unmatched)} ids that the manifest lacks: {', '.join(unmatched[:20])}."
        reader.problems.append(Problem(None, "warning", message, "manifest"))
    return Study(tuple(interviews.values()), tuple(reader.problems), table.path.parent)


class _Manifest:
    def __init__(self, table: Table, options: ReadOptions, turns: TurnsFile | None) -> None:
        table.require(*ID)
        if not table.rows:
            raise InputError(f"{table.path} has headings and no rows. Add a row for each interview.")
        self._table, self._options = table, options
        self._finder = PathFinder(table.path.parent)
        found = {field: table.find(*names) for field, names in _HEADINGS.items()}
        # `participant` is the speaker's name here.
        found["subject"] = person_column(table, but=[found["id"], found["participant"]])
        require_aligned(table, table.require(*ID))
        self.cells = {field: table.cells(column) for field, column in found.items()}
        self._has_splits = any(self.cells["split"])
        self._labels, self.problems = label_columns(table, found.values())
        self.problems += [Problem(None, severity, message, "manifest") for severity, message in table.notes]
        # It stays a column too, so that `--by visit_name` works.
        given = table.cells(table.find("visit name"))
        self._visit_names = [own or usual for own, usual in zip(given, visit_names(self.cells["visit"]), strict=True)]
        self._people: dict[str, str] = {}
        try:
            self._visits = read_visits(self.cells["visit"])
        except InputError as error:
            self._visits = [None] * len(table.rows)
            self.problems.append(Problem(None, "error", f"{table.path}: {error}", "manifest"))
        # A data frame has no folder.
        beside = None if turns or not table.path.is_file() else find_table(table.path.parent, "turns")
        self.turns = TurnsFile(read_table(beside, encoding=options.encoding, expect=HEADINGS)) if beside else turns
        if not (self.turns or found["audio"] or found["transcript"]):
            raise InputError(
                f"{table.path} has no column 'audio' or 'transcript', and no turns.csv is beside it. "
                "Add one of them, or match scores to files with `lowtone import folder`."
            )

    def corrected(self, index: int) -> Interview:
        """What was wrong with a transcript no longer counts once a correction is read in its place."""
        found = len(self.problems)
        interview = self.interview(index)
        path = correction_path(self._table.path.parent, interview.id)
        if self._table.path.is_file() and os.path.isfile(path):  # noqa: PTH113 (an id may be too long for a name)
            interview, problems = with_correction(interview, path)
            self.problems[found:] = [*(p for p in self.problems[found:] if p.kind == "manifest"), *problems]
        return interview

    def interview(self, index: int) -> Interview:
        row = {field: cells[index] for field, cells in self.cells.items()}
        name, place = row["id"], self._table.place(index)
        # `p07` is `P07`: taking one person for two would leak.
        subject = self._people.setdefault(speaker_key(row["subject"]), row["subject"]) if row["subject"] else name
        columns = {column: cells[index] for column, cells in self._labels.items()}
        interview = Interview(
            name,
            subject,
            visit=self._visits[index],
            visit_name=self._visit_names[index],
            columns=columns,
            source=place,
            participant=row["participant"],
            subject_given=bool(row["subject"]),
        )
        found = len(self.problems)
        audio, transcripts = self._files(interview, row["audio"]), self._files(interview, row["transcript"])
        channel, split = self._channel(interview, row["channel"]), self._split(interview, row["split"])
        rttm = self._rttm(interview, row["rttm"])
        interview = replace(interview, audio=audio, channel=channel, split=split, transcripts=transcripts, rttm=rttm)
        if transcripts:
            read = partial(read_transcripts, transcripts, encoding=self._options.encoding, audio=audio)
        elif self.turns and name in self.turns.rows:
            read = partial(self.turns.turns, name)
            interview = replace(interview, transcripts=(self.turns.path,) if self.turns.path.is_file() else ())
        else:
            if not audio and not any(problem.severity == "error" for problem in self.problems[found:]):
                lacks = f", and {self.turns.path.name} has no rows with this id (007 is not 7)" if self.turns else ""
                self._report(interview, f"it names no recording or transcript{lacks}. Add one, or delete the row.")
            return interview
        interview, problems = with_turns(interview, read, self._options)
        self.problems += problems
        return interview

    def _files(self, interview: Interview, cell: str) -> tuple[Path, ...]:
        try:
            return self._finder.files(cell)
        except InputError as error:
            self._report(interview, str(error))
            return ()

    def _rttm(self, interview: Interview, cell: str) -> Path | None:
        if len(files := self._files(interview, cell)) > 1:
            self._report(interview, "it names several RTTM files. Make one, from all its recordings joined in order.")
        return files[0] if files else None

    def _channel(self, interview: Interview, cell: str) -> int | None:
        if cell and channel_index(cell) is None:
            self._report(interview, f"channel is {quoted(cell)}. Write left, right, or a number from 1.")
        return channel_index(cell) if cell else self._options.channel

    def _split(self, interview: Interview, cell: str) -> Split | None:
        split = _SPLITS.get(speaker_key(cell))
        if cell and not split:
            self._report(interview, f"split is {quoted(cell)}. Write train, dev or test.")
        elif self._has_splits and not cell:
            message = f"{interview.source}: split is blank, so it is neither trained on nor tested."
            self.problems.append(Problem(interview.id, "warning", message, "manifest"))
        return split

    def _report(self, interview: Interview, message: str) -> None:
        self.problems.append(Problem(interview.id, "error", f"{interview.source}: {message}", "manifest"))

"""Transcript tables: `speaker` and `text`, and perhaps `start`, `end`, `role` and `relevant`."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from lowtone.errors import InputError
from lowtone.readers.limits import MAX_TURNS, require_at_most
from lowtone.readers.options import speaker_key
from lowtone.readers.roles.names import role_of_name
from lowtone.readers.tables.cells import parse_clock, parse_number
from lowtone.readers.tables.header import HEADER_WITHIN
from lowtone.readers.tables.table import Table, make_table, read_table
from lowtone.readers.text import shown, tidy
from lowtone.readers.transcripts.columns import columns_by_role
from lowtone.readers.transcripts.notices import notify
from lowtone.readers.transcripts.unread import account_for_unread
from lowtone.storage.spreadsheet import csv_text
from lowtone.study import Role, Turn
from lowtone.study.study import column_key

TEXT = (
    "text",
    "utterance",
    "utterance text",
    "value",
    "content",
    "transcript",
    "transcription",
    "words",
    "speech",
    "sentence",
    "statement",
    "dialogue",
)
SPEAKER = (
    "speaker",
    "speaker name",
    "speaker id",
    "speaker label",
    "spk",
    "who",
    "interlocutor",
    "name",
    "person",
    "sprecher",
)
_UNITS = {
    "": 1,
    "s": 1,
    "sec": 1,
    "secs": 1,
    "seconds": 1,
    "ms": 0.001,
    "msec": 0.001,
    "milliseconds": 0.001,
    "min": 60,
}
_START = ("start", "start time", "begin", "begin time", "onset", "tmin", "from", "timestamp", "time")
_END = ("end", "end time", "stop", "stop time", "offset", "tmax", "to")
_TRUTH = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False, "": None}
_FRAMES = re.compile(r"^(\d\d)[:;](\d\d)[:;](\d\d)[:;]\d\d$")  # at a rate that the file does not state
_SLOWEST_WORD = 6  # seconds, with the pauses; a usual word takes a fifteenth of that
HEARD_AS = "heard_as"  # the speaker that lowtone gave a row, which shows whether the user changed speaker or role
HEADINGS = (*TEXT, *SPEAKER, *_START, *_END, "role", "id")


def read_transcript_table(path: Path, encoding: str | None) -> list[Turn]:
    table = read_table(path, encoding=encoding, expect=HEADINGS)
    if holds_several_interviews(table):
        raise InputError(
            f"{path} has several interviews in its id column. Call it turns.csv and put it beside the manifest."
        )
    return table_turns(table)


def holds_several_interviews(table: Table) -> bool:
    """An id column may also number the rows."""
    ids = [cell for cell in table.cells(table.find("id")) if cell]
    return len(set(ids)) > 1 and (len(set(ids)) < len(ids) or not all(cell.isdigit() for cell in ids))


def table_in_lines(lines: Sequence[str], path: Path, encoding: str | None) -> Table | None:
    """The table in a text or Word file that opens with headings for speaker and text."""
    speakers, texts = ({column_key(name) for name in names} for names in (SPEAKER, TEXT))
    for top, line in enumerate(lines[:HEADER_WITHIN]):
        keys = {column_key(cell) for cell in re.split("[\t,;|]", line[:500])}
        if keys & speakers and keys & texts:
            if path.suffix.lower() == ".txt":
                return read_table(path, encoding=encoding, expect=HEADINGS)
            rows = [(n, [tidy(cell) for cell in row.split("\t")]) for n, row in enumerate(lines[top:], 1) if tidy(row)]
            return make_table(path, rows)
    return None


def table_turns(table: Table) -> list[Turn]:
    require_at_most(len(table.rows), MAX_TURNS, "turns", table.path)
    account_for_unread(table, table.find(*SPEAKER))
    if not table.find(*TEXT) and (pair := [table.columns[place] for place in columns_by_role(table.columns)]):
        return [Turn(column, row[column]) for row in table.rows for column in pair if row[column]]
    return TurnColumns(table).turns(range(len(table.rows)))


class TurnColumns:
    """A table's columns, read once, so that each interview of `turns.csv` is refused or accepted alone."""

    def __init__(self, table: Table) -> None:
        self._table = table
        speaker, role = table.find(*SPEAKER), table.find("role")
        self._start, self._end = _TimeColumn(table, _START), _TimeColumn(table, _END)
        times_only = (
            (speaker or role)
            and self._start.name
            and set(table.columns) <= {speaker, role, self._start.name, self._end.name}
        )
        text = table.find(*TEXT) if times_only else table.require(*TEXT)
        self._texts, self._speakers = table.cells(text), _values(table, speaker or role)
        self._roles = table.cells(speaker and role)
        self._heard_as = table.cells(table.find(HEARD_AS))
        self._relevant = _values(table, table.find("relevant"))
        read = (text, speaker, role, self._start.name, self._end.name, table.find("relevant"), table.find(HEARD_AS))
        self._others = [column for column in table.columns if column not in read]
        if not (speaker or role):
            _refuse_unnamed_speaker_column(table, text)
        # Whisper's own TSV counts milliseconds and does not say so.
        if table.columns == ["start", "end", "text"] and table.separator == "\t" and _counts_milliseconds(table):
            self._start.unit = self._end.unit = 0.001

    def turns(self, indices: Iterable[int]) -> list[Turn]:
        rows = {index: self._turn(index) for index in indices}
        if any(self._heard_as[index] for index in rows):
            return _with_corrected_speakers(list(rows.values()), [self._heard_as[index] for index in rows])
        self._note_clashing_roles(rows)
        return self._without_excels_hours(rows)

    def _note_clashing_roles(self, rows: Mapping[int, Turn]) -> None:
        """Whether the speaker or the role was corrected cannot be told. The manual says to correct the role."""
        stated = {index: turn for index, turn in rows.items() if turn.role and turn.speaker}
        usual = _usual_roles((turn.speaker, turn.role) for turn in stated.values())
        answering = Counter(turn.speaker for turn in stated.values() if turn.role == "participant")
        others = {name for name, _ in answering.most_common()[1:]}
        odd = [
            index
            for index, turn in stated.items()
            if turn.role != (role_of_name(turn.speaker) or usual[turn.speaker])
            or (turn.speaker in others and turn.role == "participant")
        ]
        if odd:
            message = (
                f"{self._table.place(odd[0])}: speaker and role disagree with the other rows, in {len(odd)} row(s). "
                "The role is what counts: if you corrected the speaker, correct the role too."
            )
            notify("warning", message + shown(f"{rows[index].speaker}: {rows[index].text}" for index in odd))

    def _without_excels_hours(self, rows: Mapping[int, Turn]) -> list[Turn]:
        """Excel stores a typed 1:02 as an hour and two minutes. Then all times are whole minutes, and speech crawls."""
        turns = list(rows.values())
        if not (self._start.name and any(map(self._start.has_hours, rows))):
            return turns
        times = {time for turn in turns for time in (turn.start, turn.end) if time}
        words = sum(len(turn.text) / 5 or 10 for turn in turns)
        is_slow = len(times) > 1 and max(times) - min(times) >= _SLOWEST_WORD * words
        # Saved as CSV, 23:50 looks as it was typed, but 24:10 has become 24:10:00.
        wrong = times if is_slow and not any(time % 60 for time in times) else {t for t in times if t >= 24 * 3600}
        if not wrong or any(time % 60 for time in wrong):
            return turns
        right: dict[float | None, float] = {time: time / 60 for time in wrong}
        notify(
            "repair",
            f"{self._table.path}: Excel took the times for hours and minutes. They are read as minutes and seconds.",
        )
        return [
            replace(turn, start=right.get(turn.start, turn.start), end=right.get(turn.end, turn.end)) for turn in turns
        ]

    def _turn(self, index: int) -> Turn:
        start, end = self._start.seconds(index), self._end.seconds(index)
        if start is not None and end is not None and end < start:
            raise InputError(
                f"{self._table.place(index)} ends at {end:g} s, before it starts at {start:g} s. Correct it."
            )
        relevant = self._relevant[index].casefold()
        if relevant not in _TRUTH:
            raise InputError(f"{self._table.place(index)}: relevant must be 1, 0 or blank.{shown([relevant])}")
        others = tuple((column, self._table.rows[index][column]) for column in self._others)
        return Turn(
            self._speakers[index],
            self._texts[index],
            start,
            end,
            self._role(index),
            _TRUTH[relevant],
            other_cells=others,
        )

    def _role(self, index: int) -> Role | None:
        cell = self._roles[index]
        if cell and not role_of_name(cell):
            raise InputError(
                f"{self._table.place(index)}: role must be participant, interviewer or blank.{shown([cell])}"
            )
        return role_of_name(cell) if cell else None


def _values(table: Table, column: str | None) -> list[str]:
    """Most columns hold no fraction, and need not be searched for their decimal mark cell by cell."""
    cells = table.cells(column)
    return table.values(column) if re.search("[.,]", "".join(cells)) else cells


def _usual_roles(rows: Iterable[tuple[str, Role | None]]) -> dict[str, Role | None]:
    return dict(row for row, _ in reversed(Counter(rows).most_common()))


def _with_corrected_speakers(turns: Sequence[Turn], heard_as: Sequence[str]) -> list[Turn]:
    """In a transcript that lowtone made, a row that the user gave to another speaker takes that speaker's role."""
    usual = _usual_roles((speaker_key(heard), turn.role) for heard, turn in zip(heard_as, turns, strict=True))
    remaining = {speaker_key(turn.speaker) for turn in turns}
    corrected = []
    for turn, written in zip(turns, heard_as, strict=True):
        speaker, heard = speaker_key(turn.speaker), speaker_key(written)
        is_moved = heard and speaker != heard and turn.role == usual[heard]
        renamed = None if heard in remaining else turn.role
        corrected.append(
            replace(turn, role=usual.get(speaker) or role_of_name(speaker) or renamed) if is_moved else turn
        )
    return corrected


class _TimeColumn:
    def __init__(self, table: Table, names: Sequence[str]) -> None:
        spellings = {name + unit: seconds for name in names for unit, seconds in _UNITS.items()}
        self.name = table.find(*spellings)
        self.unit = next((seconds for name, seconds in spellings.items() if table.find(name)), 1) if self.name else 1
        self._table, self._cells = table, _values(table, self.name)

    def has_hours(self, index: int) -> bool:
        return self._cells[index].count(":") == 2

    def seconds(self, index: int) -> float | None:
        cell = self._cells[index]
        if cell.casefold() in ("", "na", "n/a", "nan"):
            return None
        number = None if ":" in cell else parse_number(cell.removesuffix("s").rstrip())
        clock = _FRAMES.sub(r"\1:\2:\3", cell.strip("[]()"))
        seconds = parse_clock(clock) if number is None else round(number * self.unit, 6)
        if seconds is None or seconds < 0:
            raise InputError(
                f"{self._table.place(index)}: {self.name} is not a time. "
                f"Write seconds from the start (62.5), or 00:01:02.5.{shown([cell])}"
            )
        return seconds


def _counts_milliseconds(table: Table) -> bool:
    times = [(row["start"], row["end"]) for row in table.rows]
    if not times or not all(re.fullmatch("[0-9]{1,9}", cell) for pair in times for cell in pair):
        return False
    return sum(int(end) - int(start) for start, end in times) >= 300 * len(times)


def _refuse_unnamed_speaker_column(table: Table, text: str | None) -> None:
    """Without it the interviewer's words would pass for the participant's."""
    for column in table.columns:
        names = set(table.cells(column)) - {""}
        is_speakers = 1 < len(names) <= min(6, len(table.rows) / 2) and any(parse_number(n) is None for n in names)
        if column not in (text, table.find("id"), table.find("relevant"), table.find("relevant_text")) and (
            is_speakers or any(map(role_of_name, names))
        ):
            raise InputError(
                f"{table.path} has no column 'speaker'. If this one names the speakers, call it that; "
                f"if the participant speaks alone, delete it.{shown([column])}"
            )


def transcript_csv(turns: Iterable[Turn], *, made: bool = False) -> str:
    """A table that `read_transcript` reads back. In one that lowtone `made`, speakers can be corrected as roles can."""
    turns = list(turns)
    is_marked = any(turn.relevant is not None for turn in turns)
    header = ["start", "end", "speaker", "role", "text", *["relevant"] * is_marked, *[HEARD_AS] * made]

    def row(turn: Turn) -> list[object]:
        times = (None if time is None else f"{time:.3f}" for time in (turn.start, turn.end))
        relevant = None if turn.relevant is None else int(turn.relevant)
        return [*times, turn.speaker, turn.role, turn.text, *[relevant] * is_marked, *[turn.speaker] * made]

    return csv_text(header, map(row, turns))

"""Studies and interviews from what a Python program holds: data frames, lists of turns and plain text."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from lowtone.errors import InputError, UsageError
from lowtone.readers import limits
from lowtone.readers.files import MEDIA_SUFFIXES, TRANSCRIPT_SUFFIXES
from lowtone.readers.options import DEFAULT_OPTIONS, ReadOptions
from lowtone.readers.roles.across_study import review_roles
from lowtone.readers.studies.inputs import load_inputs
from lowtone.readers.studies.interviews import with_turns
from lowtone.readers.studies.manifest import read_manifest, study_from_table
from lowtone.readers.studies.turns_file import ID, TurnsFile
from lowtone.readers.tables.frames import frame_table, is_frame
from lowtone.readers.transcripts.dialogue import dialogue_turns
from lowtone.readers.transcripts.formats import finish_turns
from lowtone.readers.transcripts.table import SPEAKER, holds_several_interviews, table_turns
from lowtone.study import Interview, Problem, Study, Turn
from lowtone.study.study import column_key

if TYPE_CHECKING:
    from pandas import DataFrame

# A file or several; plain text; turns as `Turn`s, (speaker, text) pairs, dictionaries or a frame; or an `Interview`.
InterviewLike: TypeAlias = "str | os.PathLike[str] | Interview | DataFrame | Sequence[Any]"
StudyLike: TypeAlias = "Study | str | os.PathLike[str] | DataFrame | Sequence[InterviewLike]"

_MOST_WORDS_OF_A_PATH = 5
_LONGEST_PATH = 4096


def load_study(
    path: "str | os.PathLike[str] | DataFrame",
    options: ReadOptions = DEFAULT_OPTIONS,
    *,
    turns: "DataFrame | None" = None,
) -> Study:
    """Read a study. A bad row becomes one of its `problems`.

    Args:
        path: A folder with a manifest, the manifest itself, or a data frame with a manifest's columns. A frame's paths
            start from the working folder, and its column `text` may hold each interview's words.
        options: Who the participant is, and how files are read.
        turns: With a frame: all transcripts, as a frame with `id`, `speaker` and `text`.
    """
    if is_frame(options):
        raise UsageError("Name the second frame: load_study(manifest, turns=turns).")
    if is_frame(path) and (turns is None or is_frame(turns)):
        return review_roles(_from_frames(path, turns, options), options)
    if turns is not None or not isinstance(path, str | os.PathLike):
        raise UsageError("Give load_study a path, or a pandas data frame and, as `turns`, a second one.")
    return review_roles(read_manifest(Path(path), options), options)


def as_study(given: StudyLike, options: ReadOptions | None = None) -> Study:
    """A study as it is; else that of a path, a manifest's frame, or a list with an item for each interview."""
    options = options or DEFAULT_OPTIONS
    if isinstance(given, Study):
        return given
    if is_frame(given):
        return load_study(given, options)
    if isinstance(given, str | os.PathLike):
        return load_inputs([Path(given)], options)
    if not isinstance(given, Iterable) or isinstance(given, Mapping):
        raise UsageError(f"A study is a path, a data frame or a list of interviews, not {type(given).__name__}.")
    parts = [one_interview(item, options, str(number)) for number, item in enumerate(given)]
    interviews = [interview for part in parts for interview in part.interviews]
    if len({interview.id for interview in interviews}) < len(interviews):
        raise InputError("Two of these interviews have the same id. Give each its own.")
    return Study(tuple(interviews), tuple(problem for part in parts for problem in part.problems))


def one_interview(given: InterviewLike, options: ReadOptions, name: str = "interview") -> Study:
    """A study of this interview alone. `name` is its id, where it brings none."""
    if isinstance(given, Interview):
        interview = replace(given, turns=tuple(given.turns), audio=tuple(map(Path, given.audio)))
        if not interview.turns or any(turn.role for turn in interview.turns):
            return Study((interview,))
        given = interview.turns
    elif paths := _paths(given):
        return load_inputs(paths, options)
    else:
        interview = Interview(name, name, subject_given=False)
    interview, problems = with_turns(interview, partial(_turns, given), options)
    return Study((interview,), tuple(problems))


def _from_frames(manifest: "DataFrame", turns: "DataFrame | None", options: ReadOptions) -> Study:
    manifest = _with_numbered_visits(manifest)
    table = frame_table(manifest, "The manifest's frame")
    text = table.find("text") if turns is None else None
    if text and table.find(*SPEAKER[:3]):
        raise InputError("This frame has a row for each turn. Pass it as `turns`, with a frame of the interviews.")
    if text and not table.find(*ID):
        table = frame_table(manifest.assign(id=range(len(manifest))), str(table.path))
    unread = []
    if text:
        import pandas

        texts = next(column for heading, column in manifest.items() if str(heading).strip() == text).fillna("")
        rows: list[tuple[object, ...]] = []
        for name, number in zip(table.cells(table.find(*ID)), table.row_numbers, strict=True):
            try:
                rows += [(name, t.speaker, t.text, t.start, t.end) for t in _turns(str(texts.iloc[number]))]
            except InputError as error:
                unread.append(Problem(name, "error", str(error), "file"))
        turns = pandas.DataFrame(rows, columns=["id", "speaker", "text", "start", "end"])
        table = replace(table, columns=[column for column in table.columns if column != text])
    if turns is None and not table.find("audio", "transcript"):
        raise InputError(f"{table.path} holds no interviews. Add a column text, transcript or audio, or pass `turns`.")
    words = None if turns is None else TurnsFile(frame_table(turns, "The turns' frame"))
    study = study_from_table(table, options, words)
    # With no folder of its own, transcripts that lowtone makes must not land in the working folder.
    return replace(study, problems=(*unread, *study.problems), folder=None)


def _with_numbered_visits(manifest: "DataFrame") -> "DataFrame":
    """Ordered categories bring their order with them."""
    for heading, column in manifest.items():
        if column_key(str(heading)) == "visit" and getattr(column.dtype, "ordered", False):
            numbers = (column.cat.codes + 1).where(column.notna())
            return manifest.assign(**{str(heading): numbers, "visit_name": manifest.get("visit_name", column)})
    return manifest


def _paths(given: Any) -> list[Path]:
    items = given if isinstance(given, list | tuple) else [given]
    return [Path(item) for item in items] if all(map(_is_path, items)) else []


def _is_path(item: object) -> bool:
    """A mistyped path must be reported as missing, and never be scored as somebody's words."""
    if not isinstance(item, str) or not item or "\n" in item or len(item) > _LONGEST_PATH:
        return isinstance(item, os.PathLike)
    words = item.split()
    has_suffix = item.lower().endswith((*MEDIA_SUFFIXES, *TRANSCRIPT_SUFFIXES))
    like_a_name = len(words) <= _MOST_WORDS_OF_A_PATH and (
        "/" in item or "\\" in item or Path(item).suffix[1:].isalnum() or (len(words) == 1 and item.isascii())
    )
    return has_suffix or os.path.lexists(item) or (like_a_name and not item.endswith((".", "?", "!", "。")))


def _turns(given: Any) -> tuple[Turn, ...]:
    if isinstance(given, list | tuple) and all(isinstance(item, str) for item in given):
        given = "\n".join(given)
    if isinstance(given, str):
        limits.require_at_most(len(given), limits.MAX_TRANSCRIPT_BYTES, "characters", "The text")
        return finish_turns(dialogue_turns(given.splitlines(), Path("The text")), "The text")
    if isinstance(given, list | tuple) and all(isinstance(item, Turn) for item in given):
        return finish_turns(given, "The list of turns")
    table = frame_table(given if is_frame(given) else _rows_as_frame(given), "The turns' frame")
    if holds_several_interviews(table):
        raise InputError(f"{table.path} has several ids. Use load_study(manifest, turns=...) and assess_study.")
    return finish_turns(table_turns(table), str(table.path))


def _rows_as_frame(rows: Any) -> "DataFrame":
    import pandas

    if isinstance(rows, list | tuple):
        if all(isinstance(row, Mapping) for row in rows):
            return pandas.DataFrame(rows)
        if all(isinstance(row, list | tuple) and len(row) in (2, 4) for row in rows):
            return pandas.DataFrame([dict(zip(("speaker", "text", "start", "end"), row, strict=False)) for row in rows])
    raise UsageError(
        "An interview is a file, plain text, an Interview, a data frame of turns, or a list of turns that are all "
        "Turns, all (speaker, text) pairs or all dictionaries."
    )

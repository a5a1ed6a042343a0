"""Whatever the user names on the command line, as one study."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from lowtone.errors import InputError
from lowtone.readers.files import MEDIA_SUFFIXES, TABLE_SUFFIXES, TRANSCRIPT_SUFFIXES, list_files
from lowtone.readers.options import DEFAULT_OPTIONS, ReadOptions
from lowtone.readers.roles.across_study import review_roles
from lowtone.readers.studies.interviews import with_turns
from lowtone.readers.studies.manifest import MANIFEST_HEADINGS, find_table, read_manifest, study_from_table
from lowtone.readers.studies.pairing import Pair, pair_files
from lowtone.readers.studies.turns_file import ID, TurnsFile
from lowtone.readers.studies.versions import choose_version
from lowtone.readers.tables.table import Table, read_table
from lowtone.readers.transcripts import read_transcripts
from lowtone.readers.transcripts.formats import finish_turns
from lowtone.readers.transcripts.table import HEADINGS, SPEAKER, TEXT, holds_several_interviews, table_turns
from lowtone.study import Interview, Problem, Study, Turn

_PAPERWORK = re.compile(r"readme|licen[cs]e", re.IGNORECASE)
_NOT_INTERVIEWS = re.compile(r"licen[cs]e.+|manifest|chat|meeting_saved_chat|.*newchat", re.IGNORECASE)
_UNREAD_DOCUMENTS = (".doc", ".rtf", ".odt", ".pdf", ".pages", ".md", ".trs")
_READABLE = MEDIA_SUFFIXES + TRANSCRIPT_SUFFIXES


def load_inputs(paths: Iterable[Path | str], options: ReadOptions = DEFAULT_OPTIONS) -> Study:
    """One study of everything that is named. What cannot be read is a problem, never an exception.

    Args:
        paths: Studies, recordings, transcripts and folders of them. Loose files are paired by their names.
        options: Who the participant is, and how files are read.
    """
    inputs = _Inputs(options)
    named = dict.fromkeys(map(Path, [paths] if isinstance(paths, str | Path) else paths))
    for path in named:
        try:
            inputs.add(path)
        except (InputError, OSError) as error:
            inputs.refuse(path, error)
    pairs = pair_files(inputs.files, {*named, *(path.parent for path in inputs.files if path in named)})
    studies = [*inputs.studies, *map(inputs.read_pair, pairs)]
    interviews: dict[str, Interview] = {}
    problems = inputs.problems
    for study in studies:
        problems += study.problems
        for interview in study.interviews:
            if (first := interviews.setdefault(interview.id, interview)) is not interview:
                message = (
                    f"{interview.source} has the same id as {first.source}. Rename one, or give them one at a time."
                )
                problems.append(Problem(interview.id, "error", message, "manifest"))
    folder = studies[0].folder if len(studies) == 1 else None
    return review_roles(Study(tuple(interviews.values()), tuple(problems), folder), options)


class _Inputs:
    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._tables: dict[Path, Table] = {}  # read once, to see what kind each is
        self.studies: list[Study] = []
        self.files: list[Path] = []
        self.problems: list[Problem] = []

    def add(self, path: Path) -> None:
        if not path.exists():
            raise InputError(f"{path} does not exist. Check the path.")
        if not path.is_dir():
            self._add_file(path, named=True)
        elif find_table(path, "manifest"):
            self.studies.append(read_manifest(path, self._options))
        else:
            self._add_folder(path)

    def refuse(self, path: Path, error: Exception) -> None:
        self.problems.append(
            Problem(None, "error", str(error) if str(path) in str(error) else f"{path}: {error}", "file")
        )

    def read_pair(self, pair: Pair) -> Study:
        if not pair.transcripts and not pair.audio:
            message = f"{pair.unused[0]} is named as the interviewer's track. Add the participant's, or rename it."
            return Study((), (Problem(None, "error", message, "roles"),))
        try:
            transcripts, problems = self._best_version(pair)
        except InputError as error:
            transcripts, problems = pair.transcripts, [Problem(pair.id, "error", str(error), "unused-file")]
        interview = Interview(
            pair.id,
            pair.id,
            audio=tuple(pair.audio),
            channel=self._options.channel,
            source=str((transcripts or pair.audio)[0]),
            subject_given=False,
            transcripts=tuple(transcripts),
        )
        interview, found = with_turns(interview, partial(self._read, transcripts), self._options)
        if pair.unused:
            message = f"{', '.join(map(str, pair.unused))}: not read, as another file holds the same interview."
            problems.append(Problem(pair.id, "warning", message, "unused-file"))
        return Study((interview,), (*found, *problems))

    def _read(self, paths: list[Path]) -> tuple[Turn, ...]:
        if len(paths) == 1 and (table := self._tables.pop(paths[0], None)):
            return finish_turns(table_turns(table), str(paths[0]))
        return read_transcripts(paths, encoding=self._options.encoding)

    def _best_version(self, pair: Pair) -> tuple[list[Path], list[Problem]]:
        if not pair.versions:
            return pair.transcripts, []
        names = {path: str(path) for path in (*pair.transcripts, *pair.versions)}
        best, notices = choose_version(names, self._options.encoding)
        if same := [name for path, name in names.items() if path != best and not any(name in n for n in notices)]:
            notices.append(f"{', '.join(same)}: not read, as another file holds the same interview.")
        return [best], [Problem(pair.id, "warning", notice, "unused-file") for notice in notices]

    def _add_folder(self, folder: Path) -> None:
        before = len(self.files) + len(self.studies)
        for path in (path for path in list_files(folder) if not _PAPERWORK.fullmatch(path.stem)):
            if path.suffix.lower() in _UNREAD_DOCUMENTS:
                self._pass_over(f"{path} is not read. If it is a transcript, save it as .docx.")
            elif path.suffix.lower() in _READABLE and _NOT_INTERVIEWS.fullmatch(path.stem):
                self._pass_over(f"{path} is not read, because of its name. If it is an interview, rename it.")
            elif path.suffix.lower() in _READABLE:
                try:
                    self._add_file(path, named=False)
                except InputError as error:
                    self.refuse(path, error)
        if len(self.files) + len(self.studies) == before:
            raise InputError(f"{folder} holds no manifest.csv, recording or transcript. Check the path.")

    def _pass_over(self, message: str) -> None:
        self.problems.append(Problem(None, "warning", message, "unused-file"))

    def _add_file(self, path: Path, *, named: bool) -> None:
        if path.suffix.lower() not in _READABLE:
            raise InputError(
                f"{path} is not a kind of file that lowtone reads. Use a usual audio or video format, "
                f"or one of {', '.join(TRANSCRIPT_SUFFIXES)}."
            )
        if path.suffix.lower() not in TABLE_SUFFIXES:
            self.files.append(path)
            return
        table = read_table(path, encoding=self._options.encoding, expect=(*HEADINGS, *MANIFEST_HEADINGS))
        has_speech = table.find(*SPEAKER[:3], *TEXT[:2], "role", "start", "start time")
        if path.stem.lower() == "manifest" or (named and table.find(*ID) and not has_speech):
            self.studies.append(study_from_table(table, self._options))
        elif not named and not has_speech and not table.find(*TEXT):
            self._pass_over(f"{path} is not read: it has no column 'text' or 'speaker'.")
        elif holds_several_interviews(table) or (path.stem.lower() == "turns" and table.find(*ID)):
            self.studies += self._interviews_of(TurnsFile(table))
        else:
            self._tables[path] = table
            self.files.append(path)

    def _interviews_of(self, turns: TurnsFile) -> Iterator[Study]:
        for name in turns.rows:
            blank = Interview(name, name, source=str(turns.path), subject_given=False)
            interview, problems = with_turns(blank, partial(turns.turns, name), self._options)
            yield Study((interview,), tuple(problems))

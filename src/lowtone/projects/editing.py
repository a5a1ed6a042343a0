"""A transcript as a person corrects it. What is saved is an ordinary correction, which the commands read too."""

import threading
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from lowtone.errors import InputError
from lowtone.projects.store import Record
from lowtone.projects.study import ProjectStudy
from lowtone.readers.options import DEFAULT_OPTIONS, ReadOptions, speaker_key
from lowtone.readers.roles.assignment import assign_roles, sample_lines
from lowtone.readers.studies import corrections
from lowtone.readers.studies.corrections import LEFT_OUT, correction_path
from lowtone.readers.studies.receipts import read_receipt
from lowtone.readers.transcripts import clean_text
from lowtone.readers.transcripts.formats import finish_turns
from lowtone.speech.catalogue import TranscribeOptions
from lowtone.speech.files import with_made_turns
from lowtone.storage import file_digest
from lowtone.study import Interview, Problem, Role, Turn

_saving = threading.Lock()


class ChangedElsewhere(InputError):
    """Saving would undo what was saved from another tab or program."""


@dataclass(frozen=True)
class Line:
    speaker: str
    text: str  # with its annotations
    start: float | None = None
    end: float | None = None
    left_out: bool = False
    relevant: bool | None = None
    cells: dict[str, str] = field(default_factory=dict)  # a table's other columns


@dataclass(frozen=True)
class Draft:
    lines: list[Line]
    participants: list[str]  # one person may have several names; with none, it is undecided
    version: str  # of what it was opened from
    interviewers: list[str] = field(default_factory=list)  # when it was opened


def is_corrected(study: ProjectStudy, id_: str) -> bool:
    return correction_path(study.folder, id_).is_file()


def is_outdated(study: ProjectStudy, record: Record) -> bool:
    """Whether its correction was made to a file that another has since replaced."""
    path = correction_path(study.folder, record.interview.id)
    receipt = read_receipt(path) if path.is_file() else None
    return receipt is not None and receipt.origin != record.origin


def open_draft(study: ProjectStudy, record: Record) -> Draft:
    path = correction_path(study.folder, record.interview.id)
    version = _version(study, record)
    came = record.interview.turns if record.interview.uncorrected is None else record.interview.uncorrected
    turns = corrections.read_correction(path) if path.is_file() else came
    names = _names(turns)
    lines = [
        Line(
            name,
            turn.written if turn.written and clean_text(turn.written) == turn.text else turn.text,
            turn.start,
            turn.end,
            corrections.is_left_out(turn),
            turn.relevant,
            {column: cell for column, cell in turn.other_cells if column != LEFT_OUT},
        )
        for name, turn in zip(names, turns, strict=True)
    ]
    roles = {name: turn.role for name, turn in zip(names, turns, strict=True)}
    participants, interviewers = ([name for name in roles if roles[name] == r] for r in ("participant", "interviewer"))
    return Draft(lines, participants, version, interviewers)


def save_draft(study: ProjectStudy, record: Record, draft: Draft) -> str:
    """Once this returns, the correction is on the disk. Returns its new version."""
    if is_outdated(study, record):
        raise ChangedElsewhere("This interview's file was replaced. Open its transcript again, and choose a version.")
    return _write(study, record, draft)


def keep_correction(study: ProjectStudy, record: Record) -> None:
    """Read the corrected version in place of the file that has arrived since."""
    _write(study, record, open_draft(study, record))


def _write(study: ProjectStudy, record: Record, draft: Draft) -> str:
    id_ = record.interview.id
    turns = _turns(draft)
    finish_turns(turns, "This transcript")  # what could not be read back is not saved
    with _saving:
        if draft.version != _version(study, record):
            raise ChangedElsewhere("This transcript was changed in another tab or program. Reload the page to see it.")
        corrections.write_correction(correction_path(study.folder, id_), turns, record.origin)
        study.store.mark_changed(id_)
        return _version(study, record)


def turns_of(draft: Draft) -> list[Turn]:
    """One for each line, without annotations."""
    return [replace(turn, text=clean_text(turn.text)) for turn in _turns(draft)]


def choose_participant(study: ProjectStudy, record: Record, speaker: str) -> None:
    draft = open_draft(study, record)
    if all(line.speaker != speaker for line in draft.lines):
        raise InputError("Choose one of this interview's speakers.")
    save_draft(study, record, replace(draft, participants=[speaker]))


def discard(study: ProjectStudy, id_: str) -> None:
    with _saving:
        corrections.discard_correction(correction_path(study.folder, id_))
        study.store.mark_changed(id_)


def transcribed_as(
    interview: Interview, speakers: int, options: ReadOptions = DEFAULT_OPTIONS
) -> tuple[Interview, list[Problem]]:
    """Its recording transcribed anew, as that of one or of two people."""
    from lowtone.speech.transcription import transcribe  # it imports torch

    settings, unheard = TranscribeOptions(speakers=speakers), replace(interview, turns=(), participant="")
    settings.prepare()
    return with_made_turns(unheard, transcribe(unheard, settings).turns, options, None)


def samples(lines: Sequence[Line]) -> dict[str, list[str]]:
    """For each speaker, the lines by which to tell who they are."""
    own = defaultdict(list)
    for line in lines:
        own[line.speaker].append(line.text)
    return {name: sample_lines(said) for name, said in own.items()}


def _version(study: ProjectStudy, record: Record) -> str:
    path = correction_path(study.folder, record.interview.id)
    return file_digest(path) if path.is_file() else record.origin


def _names(turns: Sequence[Turn]) -> list[str]:
    """Each row's speaker, under a name that has one role only."""
    roles = defaultdict(set)
    for turn in turns:
        roles[turn.speaker].add(turn.role)
    return [
        turn.speaker
        if turn.speaker and len(roles[turn.speaker]) == 1
        else f"{turn.speaker} {turn.role or 'unnamed'}".strip().capitalize()
        for turn in turns
    ]


def _turns(draft: Draft) -> list[Turn]:
    """The others get the roles that `--participant` gives them, so a relative or an unknown voice has none."""
    turns = [_turn(line, draft.participants) for line in draft.lines]
    if all(turn.role != "participant" for turn in turns):
        return turns
    chosen = set(map(speaker_key, draft.participants))
    interviewers = tuple(name for name in draft.interviewers if speaker_key(name) not in chosen)
    return list(assign_roles(turns, ReadOptions(tuple(draft.participants), interviewers)).turns)


def _turn(line: Line, participants: Collection[str]) -> Turn:
    role: Role | None = "participant" if line.speaker in participants else "interviewer" if participants else None
    cells = {**line.cells, LEFT_OUT: "1" * line.left_out}
    text = " ".join(line.text.split())
    return Turn(line.speaker, text, line.start, line.end, role, line.relevant, other_cells=tuple(cells.items()))

"""Give a study's interviews the words or speaker times that a model needs."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from lowtone.errors import InputError, UsageError
from lowtone.pretrained import public_name
from lowtone.progress import log, progress
from lowtone.readers import ReadOptions
from lowtone.readers.roles.across_study import reviewed_problems
from lowtone.readers.roles.guide import roles_by_guide
from lowtone.readers.studies.receipts import is_corrected, read_receipt, write_receipt
from lowtone.readers.transcripts import read_transcript, transcript_csv
from lowtone.speech.catalogue import TranscribeOptions, whisper_name
from lowtone.speech.files import (
    doubt_problems,
    is_guessed,
    is_named,
    origin,
    transcript_path,
    with_made_turns,
    without_roles,
    wordless_speech,
)
from lowtone.storage import write_text
from lowtone.study import Interview, Modality, Problem, Study, Turn

Need = Literal["words", "speakers"]
NEEDS: dict[Modality, Need] = {"text": "words", "speech": "speakers"}
Made = dict[str, tuple[Interview, list[Problem]]]  # interviews with their problems, by id


class _Rows(NamedTuple):
    turns: tuple[Turn, ...]  # with roles only where the user set them
    path: Path | None  # where they can be corrected
    doubts: tuple[str, ...]


def complete_transcripts(
    study: Study,
    need: Need,
    options: ReadOptions,
    *,
    keep: Path | None = None,
) -> Study:
    """Interviews that have what is needed are left alone. One that cannot be transcribed gets an error.

    What is made is kept under `keep` at once, and used again, with the user's corrections, while the recording and
    these settings stay the same. So workers that share `keep` can each be given a study of one interview.
    """
    lacking = [interview for interview in study.usable if lacks(interview, need)]
    if not lacking:
        return study
    settings = TranscribeOptions.of(options)
    kept = {interview.id: _kept(interview, settings, need, keep) for interview in lacking}
    if new := sum(path is None for path in kept.values()):
        settings.prepare()
        task = "Transcribing" if need == "words" else "Finding who speaks when in"
        log.info(f"{task} {new} recording{'s' * (new > 1)}." + (f" The result is kept in {keep}." if keep else ""))
    named = {interview.id: interview for interview in study.interviews if interview.turns}
    heard: Made = {}
    guessed, completed, problems = set(), {}, []
    for interview in progress(lacking, "Listening", unit="interview"):
        try:
            path = kept[interview.id]
            rows = _read(interview, settings, path) if path else _make(interview, settings, need, options, keep)
        except (InputError, OSError) as error:
            problems.append(Problem(interview.id, "error", str(error), "transcription"))
            continue
        made, found = heard[interview.id] = with_made_turns(interview, rows.turns, options, rows.path)
        problems += doubt_problems(interview, rows.doubts)
        if is_guessed(made, rows.turns, found, options):
            guessed.add(interview.id)
    heard |= roles_from_study(heard, [one for one in study.usable if one.id not in heard], guessed, options)
    for interview in (interview for interview in lacking if interview.id in heard):
        made, found = heard[interview.id]
        problems += found
        named[interview.id] = made
        made = made if need == "words" else _with_times(interview, made)
        if made.has_words and not interview.has_words:
            made = replace(made, transcribed=True, recogniser=public_name(whisper_name(settings.whisper)))
        completed[interview.id] = made
    reviewed = reviewed_problems(Study(tuple(named.values()), tuple(problems)), options)
    interviews = tuple(completed.get(interview.id, interview) for interview in study.interviews)
    return replace(study, interviews=interviews, problems=tuple(dict.fromkeys((*study.problems, *reviewed))))


def roles_from_study(heard: Made, others: Sequence[Interview], guessed: set[str], options: ReadOptions) -> Made:
    """Those of `heard` whose roles change, by the questions and then by the voices that recur in the study."""
    made = {id_: interview for id_, (interview, _) in heard.items()}
    problems = tuple(problem for _, found in heard.values() for problem in found)
    changed = list(roles_by_guide(Study((*made.values(), *others), problems), options))
    settled = {interview.id: interview for interview, _ in changed}
    made, guessed = made | settled, guessed | settled.keys()
    if guessed or any(not interview.participant_rows for interview in made.values()):
        from lowtone.speech.diarization.recurring import roles_by_voice

        changed += roles_by_voice(list(made.values()), others, options, guessed)
    return {interview.id: (interview, found + wordless_speech(interview)) for interview, found in changed}


def lacks(interview: Interview, need: Need) -> bool:
    if need == "words":
        return bool(interview.audio) and not interview.has_words
    return bool(interview.audio) and all(turn.start is None for turn in interview.turns)


def _with_times(interview: Interview, made: Interview) -> Interview:
    """A lone speaker is heard whole. The user's untimed rows keep their words and numbers; the times follow them."""
    if all(turn.role == "participant" for turn in made.turns):
        return interview
    if not interview.turns:
        return made
    return replace(interview, turns=(*interview.turns, *(replace(turn, text="") for turn in made.turns)))


def _places(interview: Interview, settings: TranscribeOptions, keep: Path) -> tuple[Path, Path]:
    """Where its transcript is kept, and where its speakers' times are if no words were needed."""
    key = origin(interview, settings)
    return transcript_path(keep, interview.id, f".{key}.csv"), transcript_path(keep, interview.id, f".{key}.times.csv")


def _kept(interview: Interview, settings: TranscribeOptions, need: Need, keep: Path | None) -> Path | None:
    try:
        places = _places(interview, settings, keep)[: 1 if need == "words" else 2] if keep else ()
        return next((path for path in places if path.is_file()), None)
    except OSError:  # transcribing it will name the cause
        return None


def _keeps_inferred_roles(interview: Interview, settings: TranscribeOptions) -> bool:
    """They are written so that one row can be corrected. Not where they could pass for roles that its origin gives."""
    return interview.channel is None and settings.speakers != 1 and all(turn.start is None for turn in interview.turns)


def _read(interview: Interview, settings: TranscribeOptions, path: Path) -> _Rows:
    """Until the user corrects the file, its inferred roles are inferred anew, with their warnings and checks."""
    turns, receipt = read_transcript(path), read_receipt(path)
    if receipt and not is_corrected(path, receipt) and _keeps_inferred_roles(interview, settings):
        turns = without_roles(turns)
    return _Rows(turns, path, receipt.doubts if receipt else ())


def _make(
    interview: Interview, settings: TranscribeOptions, need: Need, options: ReadOptions, keep: Path | None
) -> _Rows:
    from lowtone.speech.transcription import transcribe

    transcript = transcribe(interview, settings, need_words=need == "words")
    path = _places(interview, settings, keep)[transcript.language is None] if keep else None
    turns = transcript.turns
    # A name holds for this run alone, or a wrong one would stick.
    if _keeps_inferred_roles(interview, settings) and not is_named(interview, turns, options):
        turns = with_made_turns(interview, turns, options, path)[0].turns
    try:
        if path:
            with suppress(UsageError):  # another run was quicker
                write_text(path, text := transcript_csv(turns, made=True), sources=interview.audio)
                write_receipt(path, text, origin(interview, settings), interview.audio, transcript.doubts)
    except OSError as error:
        log.warning(f"{interview.id}: its transcript cannot be kept ({error}), so it is made again next time.")
    return _Rows(transcript.turns, path, transcript.doubts)

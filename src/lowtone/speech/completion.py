"""Give a study's interviews the words or speaker times that a model needs."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

from lowtone.errors import InputError, UsageError
from lowtone.pretrained import public_name
from lowtone.progress import log, progress
from lowtone.readers import ReadOptions
from lowtone.readers.roles.across_study import review_roles
from lowtone.readers.studies.receipts import write_receipt
from lowtone.readers.transcripts import read_transcript, transcript_csv
from lowtone.speech.catalogue import TranscribeOptions, whisper_name
from lowtone.speech.files import origin, transcript_path, with_made_turns, wordless_speech
from lowtone.storage import write_text
from lowtone.study import Interview, Problem, Study

Need = Literal["words", "speakers"]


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
    lacking = [interview for interview in study.usable if _lacks(interview, need)]
    if not lacking:
        return study
    settings = TranscribeOptions.of(options)
    kept = {interview.id: _kept(interview, settings, need, keep) for interview in lacking}
    if new := sum(path is None for path in kept.values()):
        settings.prepare()
        task = "Transcribing" if need == "words" else "Finding who speaks when in"
        log.info(f"{task} {new} recording{'s' * (new > 1)}." + (f" The result is kept in {keep}." if keep else ""))
    named = {interview.id: interview for interview in study.interviews if interview.turns}
    heard, completed, problems = {}, {}, []
    for interview in progress(lacking, "Listening", unit="interview"):
        try:
            if path := kept[interview.id]:
                heard[interview.id] = with_made_turns(interview, read_transcript(path), options, path)
            else:
                heard[interview.id] = _make(interview, settings, need, options, keep)
        except (InputError, OSError) as error:
            problems.append(Problem(interview.id, "error", str(error), "transcription"))
    if any(not made.participant_rows for made, _ in heard.values()):
        from lowtone.speech.diarization.recurring import roles_by_voice

        others = [interview for interview in study.usable if interview.id not in heard]
        for made, found in roles_by_voice([made for made, _ in heard.values()], others, options):
            heard[made.id] = made, found + wordless_speech(made)
    for interview in (interview for interview in lacking if interview.id in heard):
        made, found = heard[interview.id]
        problems += found
        named[interview.id] = made
        made = made if need == "words" else _with_times(interview, made)
        if made.has_words and not interview.has_words:
            made = replace(made, transcribed=True, recogniser=public_name(whisper_name(settings.whisper)))
        completed[interview.id] = made
    reviewed = review_roles(Study(tuple(named.values()), tuple(problems)), options).problems
    interviews = tuple(completed.get(interview.id, interview) for interview in study.interviews)
    return replace(study, interviews=interviews, problems=tuple(dict.fromkeys((*study.problems, *reviewed))))


def _lacks(interview: Interview, need: Need) -> bool:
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


def _make(
    interview: Interview, settings: TranscribeOptions, need: Need, options: ReadOptions, keep: Path | None
) -> tuple[Interview, list[Problem]]:
    from lowtone.speech.transcription import transcribe

    transcript = transcribe(interview, settings, need_words=need == "words")
    path = _places(interview, settings, keep)[transcript.language is None] if keep else None
    made, problems = with_made_turns(interview, transcript.turns, options, path)
    try:
        if path:
            with suppress(UsageError):  # another run was quicker
                write_text(path, text := transcript_csv(made.turns, made=True), sources=interview.audio)
                write_receipt(path, text, origin(interview, settings), interview.audio)
    except OSError as error:
        log.warning(f"{interview.id}: its transcript cannot be kept ({error}), so it is made again next time.")
    return made, problems

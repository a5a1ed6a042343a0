"""One interview's recording: silence, clipping, too little speech, and times that do not fit it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from lowtone.readers.checks.fit import judge_fit
from lowtone.readers.checks.sound import FRAME_SECONDS, SoundFacts
from lowtone.study import Interview, Problem, Turn
from lowtone.study.display import clock
from lowtone.study.spans import participant_spans

SILENCE_DB = -80
_SOUND_DB, _FAINTEST_SOUND_DB = -60, -90
_SPEECH_RANGE_DB = 25  # below its loudest moment
_FAINT_DB = -50  # of the loudest moment
_LEAST_SPEECH_SECONDS = 3
_LEAST_SOUND_SHARE = 0.1
_MOST_CLIPPED = 0.001
_ROUNDING_SECONDS = 0.05


def check_recording(interview: Interview, parts: Sequence[SoundFacts]) -> tuple[Interview, list[Problem]]:
    files = ", ".join(str(part.path) for part in parts)
    if all(map(is_silent, parts)):
        state = "is silent" if any(part.seconds for part in parts) else "has no samples"
        remedy = "Check the recording" + ("." if interview.channel is None else " and the choice of channel.")
        return interview, [
            Problem(interview.id, "error", f"{files}: too little speech: it {state}. {remedy}", "recording")
        ]
    interview, problems = _fit_times(interview, parts, files)
    if any(problem.severity == "error" for problem in problems):
        return interview, problems
    interview, clipped = _clip_times(interview, sum(part.seconds for part in parts), files)
    problems += clipped
    warnings = [f"{part.path} {fault}" for part in parts for fault in _faults(part)]
    warnings += [f"{files}: {fault}" for fault in _scarce_speech(interview, parts)]
    return interview, problems + [Problem(interview.id, "warning", warning, "recording") for warning in warnings]


def is_silent(part: SoundFacts) -> bool:
    return not (part.levels > SILENCE_DB).any()


def _faults(part: SoundFacts) -> Iterator[str]:
    yield from part.faults
    if is_silent(part):
        yield "is silent."
    if part.clipped > _MOST_CLIPPED:
        yield f"is clipped: {part.clipped:.1%} of its samples are at full scale, which distorts the voice."


def _scarce_speech(interview: Interview, parts: Sequence[SoundFacts]) -> Iterator[str]:
    levels = np.concatenate([part.levels for part in parts])
    if interview.turns and not interview.participant_rows:
        return
    heard = np.zeros(len(levels), bool)
    for start, end in participant_spans(interview.turns):
        heard[int(start / FRAME_SECONDS) : int(min(end / FRAME_SECONDS + 1, len(heard)))] = True
    # Faint speech is turned up before it is heard, so it counts.
    loudest = levels[heard].max(initial=_FAINTEST_SOUND_DB)
    sounding = levels > np.clip(loudest - _SPEECH_RANGE_DB, _FAINTEST_SOUND_DB, _SOUND_DB)
    seconds = min(np.count_nonzero(sounding & heard) * FRAME_SECONDS, sum(part.seconds for part in parts))
    if seconds < _LEAST_SPEECH_SECONDS:
        yield f"too little speech for a steady score: {seconds:.1f} s of sound from the participant."
    elif sounding[heard].mean() < _LEAST_SOUND_SHARE:
        yield f"mostly silence: only {sounding[heard].mean():.0%} of it has sound. Check the microphone and channel."
    elif loudest < _FAINT_DB:
        yield f"very faint: the participant's sound stays {-loudest:.0f} dB below full scale. Check the microphone."
    timed = [turn.start is not None for turn in interview.turns if turn.role == "participant"]
    if any(timed) and timed.count(False) > len(timed) / 2:
        yield f"{timed.count(False)} of the participant's {len(timed)} turns have no time in it, and are not heard."


def _fit_times(interview: Interview, parts: Sequence[SoundFacts], files: str) -> tuple[Interview, list[Problem]]:
    """Times that are off would give the interviewer's voice to the participant."""
    fit = judge_fit(interview.turns, np.concatenate([part.levels for part in parts]))
    transcript = ", ".join(map(str, interview.transcripts)) or "The transcript"
    if fit.misfit:
        message = (
            f"{transcript} does not fit {files}: {fit.misfit}. Check that both are of this interview. If they are, "
            "correct the transcript's times or take them out, or leave out the recording."
        )
        return interview, [Problem(interview.id, "error", message, "mismatch")]
    if fit.slips_at is not None:
        message = (
            f"{transcript} is out of step with {files} from about {clock(fit.slips_at)}, so its times are not used. "
            "Was the recording cut after it was transcribed?"
        )
        untimed = tuple(replace(turn, start=None, end=None) for turn in interview.turns)
        return replace(interview, turns=untimed), [Problem(interview.id, "warning", message, "mismatch")]
    if not fit.shift:
        return interview, []
    way = "early" if fit.shift > 0 else "late"
    message = f"{transcript}: its times are {abs(fit.shift):g} s {way} for {files}, and are moved to fit its pauses."
    moved = tuple(_moved(turn, fit.shift) for turn in interview.turns)
    return replace(interview, turns=moved), [Problem(interview.id, "repair", message, "mismatch")]


def _moved(turn: Turn, seconds: float) -> Turn:
    """A turn from before the recording's start keeps its words and loses its times."""
    if turn.start is None or (turn.end or turn.start) + seconds < -_ROUNDING_SECONDS:
        return replace(turn, start=None, end=None)
    start, end = (None if time is None else max(round(time + seconds, 6), 0) for time in (turn.start, turn.end))
    return replace(turn, start=start, end=end)


def _clip_times(interview: Interview, seconds: float, files: str) -> tuple[Interview, list[Problem]]:
    """A turn that lies wholly outside keeps its words and loses its times."""
    turns = list(interview.turns)
    clipped, outside = [], []
    for row, turn in enumerate(turns):
        if turn.start is not None and turn.start >= seconds:
            outside.append(row)
            turns[row] = replace(turn, start=None, end=None)
        elif turn.end is not None and turn.end > seconds:
            clipped += [row] * (turn.end > seconds + _ROUNDING_SECONDS)
            turns[row] = replace(turn, end=seconds)

    def message(rows: list[int], outcome: str) -> str:
        first = interview.turns[rows[0]]
        times = f"{first.start:g}" + ("" if first.end is None else f"-{first.end:g}")
        more = f" and {len(rows) - 1} more" if len(rows) > 1 else ""
        return f"{files} ends at {seconds:.1f} s. Outside the audio: turn {rows[0] + 1} ({times} s){more}, {outcome}"

    if outside and interview.participant_rows and all(turns[row].start is None for row in interview.participant_rows):
        remedy = "so none of the participant's turns is in it. Check the file, and that times are in seconds."
        return interview, [Problem(interview.id, "error", message(outside, remedy), "recording")]
    problems = (
        [Problem(interview.id, "repair", message(clipped, "clipped to its end."), "recording")] if clipped else []
    )
    problems += (
        [Problem(interview.id, "warning", message(outside, "left out of the audio."), "recording")] if outside else []
    )
    return replace(interview, turns=tuple(turns)), problems

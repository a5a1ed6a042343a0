"""Roles from the voice that recurs across a study's recordings, where the words leave them unclear or mislead.

The voices are heard anew from each recording's rows, and nothing of them is kept, unless within `keeping_voices`.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lowtone.errors import InputError
from lowtone.progress import progress
from lowtone.readers import ReadOptions
from lowtone.readers.audio.stream import stream_audio
from lowtone.readers.roles.assignment import with_inferred_participant
from lowtone.readers.roles.names import is_unknown
from lowtone.readers.text import shown
from lowtone.speech.activity import RATE, Samples
from lowtone.speech.diarization.voices import cell_weights, load_voice_encoder
from lowtone.speech.files import without_roles
from lowtone.speech.track import CELL_SECONDS, Cells, Track
from lowtone.storage import digest, file_digest
from lowtone.storage.cache import cached_arrays, no_trace
from lowtone.study import Interview, Problem
from lowtone.training.device import choose_device

_NOTE = "Roles were inferred from the voice that recurs in the study. If they are wrong, pass --participant NAME."
_MISTAKEN = (
    "The voice that would be scored is the interviewer's in other people's recordings. Listen, and if the participant "
    "speaks here, pass --participant NAME, or fill the manifest's participant column."
)
_MOST_SETTLED = 40  # recordings with roles that are heard
_LEAST_CELLS, _MOST_CELLS = 20, 190  # of one speaker: 3 s and 30 s
_SAME, _LEAD = 0.75, 0.1  # cosines: of one voice in two recordings; of the interviewer's best matches over the other's
# How many other people a voice must have spoken with. Where no subject is given, they may be one person's interviewers.
_PEOPLE, _PEOPLE_IF_ASSUMED = 2, 3
_PEOPLE_TO_REFUSE = 3
_SLACK = 0.1  # by which a voice may be less like an interviewer's recordings than they are like each other
_OPEN, _REFUSED = -1, -2  # in place of the participant's position among the speakers
_keeping = ContextVar("keeping_voices", default=False)


class _Voice(NamedTuple):
    interview: Interview
    name: str
    roles: set[str | None]
    vector: Samples


@contextmanager
def keeping_voices() -> Iterator[None]:
    """A vector of each voice goes into the cache. It identifies a person, so that cache must go when they do."""
    token = _keeping.set(True)
    try:
        yield
    finally:
        _keeping.reset(token)


def roles_by_voice(
    made: Sequence[Interview], others: Sequence[Interview], options: ReadOptions, guessed: Collection[str] = ()
) -> Iterator[tuple[Interview, list[Problem]]]:
    """Those of `made` that gain or lose their roles, each with the problems that replace its own.

    Args:
        made: Interviews whose rows lowtone made from their recordings.
        others: The rest of the study, in which the interviewer may be heard too.
        options: Where the user has named a participant, nothing is inferred.
        guessed: The ids of those whose participant was inferred, and is refused if it is the study's interviewer.
    """
    unclear = [i for i in made if len(_names(i)) > 1 and not (i.participant or any(turn.role for turn in i.turns))]
    unclear = [] if options.participants else unclear
    settled = [i for i in (*made, *others) if i.audio and len(_names(i)) > 1 and i.participant_rows]
    doubted = [i for i in made if i.id in guessed] if len({i.subject for i in settled}) >= _PEOPLE_TO_REFUSE else []
    judged = [*unclear, *doubted]
    heard = list({i.id: i for i in (*judged, *settled[:: 1 + len(settled) // _MOST_SETTLED])}.values())
    if not judged or len({interview.subject for interview in heard}) <= _PEOPLE:
        return
    # Only the verdicts are cached, so that a second run hears nothing.
    key = digest(len(unclear), len(doubted), list(map(_facts, heard)))
    (verdicts,) = cached_arrays("recurring voice 1", [key], lambda _: [{0: _verdicts(unclear, doubted, heard)}])
    for interview, verdict in zip(judged, map(int, verdicts), strict=True):
        if verdict == _REFUSED:
            speaker = interview.turns[interview.participant_rows[0]].speaker
            refusal = f"{interview.source}: {_MISTAKEN}{shown([speaker])}"
            problem = Problem(interview.id, "error", refusal, "roles")
            yield replace(interview, turns=without_roles(interview.turns)), [problem]
        elif verdict != _OPEN and (
            decided := with_inferred_participant(interview, _names(interview)[verdict], options, _NOTE)
        ):
            yield decided


def _facts(interview: Interview) -> list[object]:
    """All that the verdicts take from one interview."""
    rows = [(turn.speaker, turn.role, turn.start, turn.end) for turn in interview.turns]
    with suppress(InputError, OSError):  # it is reported where the recording is used
        return [interview.subject, interview.subject_given, rows, *map(file_digest, interview.audio)]
    return []


def _verdicts(unclear: Sequence[Interview], doubted: Sequence[Interview], heard: Sequence[Interview]) -> Samples:
    voices = [voice for i in progress(heard, "Seeking the interviewer", unit="recording") for voice in _voices(i)]
    refused = {interview.id for interview in doubted if _is_mistaken(interview, voices)}
    # Their roles would speak against the interviewer's voice everywhere else.
    voices = [voice._replace(roles=set()) if voice.interview.id in refused else voice for voice in voices]
    chosen = [_names(i).index(name) if (name := _participant(i, voices)) else _OPEN for i in unclear]
    return np.array([*chosen, *(_REFUSED if i.id in refused else _OPEN for i in doubted)], np.float32)


def _is_mistaken(interview: Interview, voices: Sequence[_Voice]) -> bool:
    """Whether its participant is plainly the voice that interviews several other people."""
    own = [voice for voice in voices if voice.interview is interview]
    scored = next((voice.vector for voice in own if "participant" in voice.roles), None)
    elsewhere = [voice for voice in voices if voice.interview.subject != interview.subject]
    if scored is None or len(elsewhere) < _PEOPLE_TO_REFUSE:
        return False
    vectors = np.array([voice.vector for voice in elsewhere])
    hosts = np.array(["interviewer" in voice.roles for voice in elsewhere])
    # Where the one who asks here is as like the study's interviewers, the roles may well be right.
    rivals = [np.sort(hosts * (vectors @ v.vector))[-2] for v in own if "participant" not in v.roles]
    bar = max([_SAME, *(rival + _LEAD for rival in rivals)])
    matches = [voice for voice, alike in zip(elsewhere, vectors @ scored, strict=True) if alike >= bar]
    guests = {voice.interview.id: voice.vector for voice in elsewhere if "participant" in voice.roles}
    # A room makes all its voices alike, so a match must be well beyond the other person in it.
    asking = {
        voice.interview.subject: (voice.vector, guest)
        for voice in matches
        if "interviewer" in voice.roles
        and (guest := guests.get(voice.interview.id)) is not None
        and scored @ voice.vector >= scored @ guest + _LEAD
    }
    if len(asking) < _PEOPLE_TO_REFUSE:
        return False
    host, partners = map(np.array, zip(*asking.values(), strict=True))
    is_as_like = np.median(host @ scored) >= np.median((host @ host.T)[np.triu_indices(len(host), 1)]) - _SLACK
    answering = {interview.subject, *(voice.interview.subject for voice in matches if "participant" in voice.roles)}
    return bool(is_as_like and len(asking) > len(answering) and len(asking) - _repeats(partners) >= _PEOPLE_TO_REFUSE)


def _repeats(vectors: Samples) -> int:
    """How many of these voices are like an earlier one."""
    return int(np.tril(np.inner(vectors, vectors) >= _SAME, -1).any(1).sum()) if len(vectors) else 0


def _participant(interview: Interview, voices: Sequence[_Voice]) -> str | None:
    """The one speaker who is heard with no other subject, where all the rest are plainly the study's interviewers."""
    own = [voice for voice in voices if voice.interview is interview]
    elsewhere = [voice for voice in voices if voice.interview.subject != interview.subject]
    if len(own) < len(_names(interview)) or len(elsewhere) < 2:
        return None
    likeness = np.array([voice.vector for voice in own]) @ np.array([voice.vector for voice in elsewhere]).T
    guest = int(np.sort(likeness)[:, -2:].sum(1).argmin())
    for host in set(range(len(own))) - {guest}:
        # A room makes all its voices alike, so a match must be well beyond the two people who share this one.
        bar = max(_SAME, own[host].vector @ own[guest].vector + _LEAD, np.sort(likeness[guest])[-2] + _LEAD)
        matches = [voice for voice, alike in zip(elsewhere, likeness[host], strict=True) if alike >= bar]
        if not _is_interviewer(own[host], matches, elsewhere):
            return None
    return own[guest].name


def _is_interviewer(voice: _Voice, matches: Sequence[_Voice], elsewhere: Sequence[_Voice]) -> bool:
    """`matches` is the same voice in the recordings of other subjects."""
    roles = {role for match in matches for role in match.roles}
    subjects = {match.interview.subject for match in matches}
    if "participant" in roles or len(subjects) < _PEOPLE:
        return False
    if "interviewer" in roles or all(each.interview.subject_given for each in (voice, *matches)):
        return True
    # These may be one person's visits. Then their interviewers would recur as well.
    own, met = {(m.interview.id, m.name) for m in matches}, {match.interview.id for match in matches}
    partners = [o.vector for o in elsewhere if o.interview.id in met and (o.interview.id, o.name) not in own]
    return len(subjects) - _repeats(np.array(partners)) >= _PEOPLE_IF_ASSUMED


def _names(interview: Interview) -> list[str]:
    timed = (turn.speaker for turn in interview.turns if turn.speaker and turn.end is not None)
    return [name for name in dict.fromkeys(timed) if not is_unknown(name)]


def _voices(interview: Interview) -> Iterator[_Voice]:
    """From each speaker's first rows, so that a long recording is seldom read to its end."""
    for name in _names(interview):
        rows = [turn for turn in interview.turns if turn.speaker == name and turn.start is not None and turn.end]
        cells: list[int] = []
        for start, end in sorted((turn.start or 0, turn.end or 0) for turn in rows):
            # A row's edges may hold the speaker before or after.
            cells += range(round(start / CELL_SECONDS) + 1, round(end / CELL_SECONDS) - 1)[: _MOST_CELLS - len(cells)]
        if len(at := np.unique(cells)) >= _LEAST_CELLS:
            with suppress(InputError, OSError):  # it is reported where the recording is used
                yield _Voice(interview, name, {turn.role for turn in rows}, _vector(interview.audio, at))


def _vector(audio: Sequence[Path], cells: Cells) -> Samples:
    def hear(_: object) -> Iterator[dict[int, Samples]]:
        nothing = np.zeros(0, np.float32)
        sound = next(Track(lambda: stream_audio(audio, RATE), 0, nothing > 0, nothing, nothing).sounds([cells]))
        heard = load_voice_encoder(choose_device()).hear([sound], len(cells))
        decibels = 10 * np.log10(sound.reshape(len(cells), -1).var(1) + 1e-10)
        vector = cell_weights(decibels, heard.overlaps) @ heard.vectors
        yield {0: vector / (np.linalg.norm(vector) + 1e-9)}

    with nullcontext() if _keeping.get() else no_trace():
        return cached_arrays("voice 1", [digest(list(map(file_digest, audio)), cells.tolist())], hear)[0]

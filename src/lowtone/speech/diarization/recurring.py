"""Roles from the voice that recurs across a study's recordings, where the words leave them unclear.

The voices are heard anew from each recording's rows, and nothing of them is kept.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lowtone.errors import InputError
from lowtone.progress import progress
from lowtone.readers import ReadOptions
from lowtone.readers.audio.stream import stream_audio
from lowtone.readers.roles.assignment import with_roles
from lowtone.readers.roles.names import is_unknown
from lowtone.readers.roles.questions import questions_another
from lowtone.speech.activity import RATE, Samples
from lowtone.speech.diarization.voices import cell_weights, load_voice_encoder
from lowtone.speech.track import CELL_SECONDS, Track
from lowtone.study import Interview, Problem
from lowtone.training.device import choose_device

_NOTE = "Roles were inferred from the voice that recurs in the study. If they are wrong, pass --participant NAME."
_MOST_SETTLED = 40  # recordings with roles that are heard
_LEAST_CELLS, _MOST_CELLS = 20, 190  # of one speaker: 3 s and 30 s
_SAME, _LEAD = 0.75, 0.1  # cosines: of one voice in two recordings; of the interviewer's best matches over the other's
# How many other people a voice must have spoken with. Where no subject is given, they may be one person's interviewers.
_PEOPLE, _PEOPLE_IF_ASSUMED = 2, 3


class _Voice(NamedTuple):
    interview: Interview
    name: str
    roles: set[str | None]
    vector: Samples


def roles_by_voice(
    made: Sequence[Interview], others: Sequence[Interview], options: ReadOptions
) -> Iterator[tuple[Interview, list[Problem]]]:
    """Those of `made` that had no roles and now have, each with the problems that replace its refusal.

    Args:
        made: Interviews whose rows lowtone made from their recordings.
        others: The rest of the study, in which the interviewer may be heard too.
        options: Where the user has named a participant, nothing is inferred.
    """
    unclear = [i for i in made if len(_names(i)) > 1 and not (i.participant or any(turn.role for turn in i.turns))]
    settled = [i for i in (*made, *others) if i.audio and len(_names(i)) > 1 and i.participant_rows]
    heard = [*unclear, *settled[:: 1 + len(settled) // _MOST_SETTLED]]
    if options.participants or not unclear or len({interview.subject for interview in heard}) <= _PEOPLE:
        return
    voices = [voice for i in progress(heard, "Seeking the interviewer", unit="recording") for voice in _voices(i)]
    for interview in unclear:
        name = _participant(interview, voices)
        # Two people may share that name.
        if name and not questions_another([t for t in interview.turns if t.speaker == name], presumed_alone=True):
            decided, problems = with_roles(replace(interview, participant=name), options)
            note = f"{interview.source}: {_NOTE}\n    {name} is taken as the participant."
            problems.insert(0, Problem(interview.id, "warning", note, "roles-inferred"))
            yield replace(decided, participant=""), problems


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
    partners = [o.vector for m in matches for o in elsewhere if o.interview is m.interview and o is not m]
    repeats = np.tril(np.inner(partners, partners) >= _SAME, -1).any(1).sum() if partners else 0
    return bool(len(subjects) - repeats >= _PEOPLE_IF_ASSUMED)


def _names(interview: Interview) -> list[str]:
    timed = (turn.speaker for turn in interview.turns if turn.speaker and turn.end is not None)
    return [name for name in dict.fromkeys(timed) if not is_unknown(name)]


def _voices(interview: Interview) -> Iterator[_Voice]:
    """From each speaker's first rows, so that a long recording is seldom read to its end."""
    nothing = np.zeros(0, np.float32)
    track = Track(lambda: stream_audio(interview.audio, RATE), 0, nothing > 0, nothing, nothing)
    for name in _names(interview):
        rows = [turn for turn in interview.turns if turn.speaker == name and turn.start is not None and turn.end]
        cells: list[int] = []
        for start, end in sorted((turn.start or 0, turn.end or 0) for turn in rows):
            # A row's edges may hold the speaker before or after.
            cells += range(round(start / CELL_SECONDS) + 1, round(end / CELL_SECONDS) - 1)[: _MOST_CELLS - len(cells)]
        if len(at := np.unique(cells)) >= _LEAST_CELLS:
            with suppress(InputError, OSError):  # it is reported where the recording is used
                sound = next(track.sounds([at]))
                heard = load_voice_encoder(choose_device()).hear([sound], len(at))
                weights = cell_weights(10 * np.log10(sound.reshape(len(at), -1).var(1) + 1e-10), heard.overlaps)
                vector = weights @ heard.vectors
                yield _Voice(interview, name, {turn.role for turn in rows}, vector / (np.linalg.norm(vector) + 1e-9))

"""Who tells of their own state. Counts of questions miss it when two people change places, or their labels do."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from lowtone.readers.roles.names import is_unknown
from lowtone.readers.roles.questions import asks, is_about_listener, is_about_speaker, sentences_in
from lowtone.study import Turn

_ENGLISH = re.compile(r"\b(?:the|and|you|have)\b", re.IGNORECASE)
_LEAST_ENGLISH = 0.02  # such words, of all
_STATE = re.compile(
    r"\b(?:(?:feel|feeling|felt)(?! (?:like )?(?:that|as|the|it|they|we|i|there|about(?! \w+self))\b)|mood|sad|cry|"
    r"crying|(?:very|so|been|am) low|depress\w*|hopeless|worthless|guilty|miserable|cheerful|anxious|sleep\w*|slept|"
    r"awake|tired|exhausted|energy|appetite|hardly eat|lost interest|concentrat\w*|(?:cannot|can.t) focus|suicid\w*|"
    r"kill\w* \w+self|no future)\b",
    re.IGNORECASE,
)
_OPENING = 3  # sentences of a reply; later ones may be about anything


class Floor(NamedTuple):
    """What one person says until another speaks."""

    speaker: str
    sentences: list[str]

    @property
    def opening(self) -> list[str]:
        return self.sentences[:_OPENING]

    @property
    def last_question(self) -> str:
        return next(filter(asks, reversed(self.sentences[-_OPENING:])), "")


def floors_of(turns: Sequence[Turn]) -> list[Floor]:
    spoken = (turn for turn in turns if turn.text and turn.speaker and not is_unknown(turn.speaker))
    runs = groupby(spoken, lambda turn: turn.speaker)
    return [Floor(name, [each for turn in own for each in sentences_in(turn.text)] or [""]) for name, own in runs]


def answers(floors: Sequence[Floor]) -> Iterator[tuple[str, Floor]]:
    """Each question that the next speaker answers in the first person, with that answer."""
    for before, floor in pairwise(floors):
        if (question := before.last_question) and any(map(is_about_speaker, floor.opening)):
            yield question, floor


def telling_of_themselves(floors: Sequence[Floor]) -> list[str]:
    """The speaker of each such answer about health or mood. In other languages than English, about anything."""
    words = " ".join(each for floor in floors[:200] for each in floor.sentences)
    is_english = len(_ENGLISH.findall(words)) > _LEAST_ENGLISH * len(words.split())
    return [
        answer.speaker
        for question, answer in answers(floors)
        if (is_about_listener(question) and (not is_english or _STATE.search(question)))
        or any(map(tells_of_own_state, answer.opening))
    ]


def tells_of_own_state(sentence: str) -> bool:
    return bool(_STATE.search(sentence)) and is_about_speaker(sentence)


def change_places(turns: Sequence[Turn], participant: str) -> bool:
    """Whether another gives such answers too, and not just now and then between two of the participant's."""
    own = [name == participant for name in telling_of_themselves(floors_of(turns))]
    in_turn = all(one or other for one, other in pairwise([False, *own, False]))
    return not all(own) and not (in_turn and own.count(True) > 2 * own.count(False))

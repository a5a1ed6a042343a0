"""The words that say which visit or which part a name stands for: `v2`, `week 4`, `baseline`, `part 1`."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from lowtone.readers.names.tokens import MINUS, Token, tokenise

Family = Literal["count", "time", "name", "part", "other", "running"]


def _spellings(**words: str) -> dict[str, str]:
    return {spelling: word for word, spellings in words.items() for spelling in (word, *spellings.split())}


_UNITS: dict[Family, dict[str, str]] = {
    "count": _spellings(
        visit="v vis visite visita termin",
        session="s ses sess sitzung sesión sesion séance sessione sessão",
        time="t tp timepoint",
        wave="",
        assessment="",
    ),
    "time": _spellings(
        day="d days",
        week="w wk wks weeks woche wochen semana semanas semaine semaines",
        month="m mo mth months monat monate mes meses mois",
        year="yr years",
    ),
    "part": _spellings(part="teil partie parte"),
    "other": _spellings(site="", batch="", cohort="", group="", arm="", room="", take="", version="", copy="", q=""),
}
# `Interview 2` may be a person's second, the study's second, or the interview of person 2.
_RUNNING = _spellings(interview="int", recording="rec")
_NAMES = _spellings(
    screening="screen",
    intake="",
    baseline="bl base basal basale ersttermin erstgespräch voormeting 基线",
    pre="prä pré pretest pretreatment before",
    mid="midpoint midtreatment",
    post="posttest posttreatment after",
    retest="",
    endpoint="final exit end",
    followup="fu nachtermin nachbefragung katamnese suivi seguimiento seguimento 随访",
)
_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_BEFORE_TIMES = ("screening", "intake", "baseline", "pre")
SERIAL_DIGITS = 5  # and more: a time stamp, or a meeting's or a recorder's number
_YOUNGEST_ADULT = 18


class Mark(NamedTuple):
    family: Family
    unit: str  # `visit`, `week`, `baseline`; empty for a bare number
    number: int | None
    start: int = 0
    end: int = 0

    def __str__(self) -> str:
        return f"{self.unit} {'' if self.number is None else self.number}".strip()

    @property
    def is_visit(self) -> bool:
        return self.family in ("count", "time", "name")

    @property
    def order(self) -> tuple[float, float]:
        """Sorts visits of one family; screening and baseline also come before any time."""
        if self.family != "name":
            return 0, (self.number or 0) * _DAYS.get(self.unit, 1)
        place = list(dict.fromkeys(_NAMES.values())).index(self.unit)
        return place - len(_BEFORE_TIMES) + (self.unit not in _BEFORE_TIMES), self.number or 0


Marks = tuple[Mark, ...]


def find_marks(tokens: Sequence[Token], *, running: bool = False) -> list[Mark]:
    """With `running`, also the numbers whose word leaves open what they count."""
    marks: list[Mark] = []
    for place in range(len(tokens)):
        if not marks or place >= marks[-1].end:
            word, number = tokens[place].text, _number(tokens, place + 1)
            if running and word in _RUNNING and number is not None and len(tokens[place + 1].text) <= 2:
                marks.append(Mark("running", _RUNNING[word], number, place, place + 2))
            elif mark := next(_marks_at(tokens, place), None):
                marks.append(mark)
    return marks


def unmarked(tokens: Sequence[Token], marks: Sequence[Mark]) -> list[int]:
    """The places of the tokens that belong to none of the marks."""
    taken = {place for mark in marks for place in range(mark.start, mark.end)}
    return [place for place in range(len(tokens)) if place not in taken]


def unit_of(word: str) -> tuple[Family, str] | None:
    return next(((family, units[word]) for family, units in _UNITS.items() if word in units), None)


def is_mark_word(word: str) -> bool:
    return word in _NAMES or unit_of(word) is not None


def visit_marks(tokens: Sequence[Token]) -> Marks:
    """The visit that a name gives. Failing any word for it, a small lone number is one: `P07_2`."""
    marks = find_marks(tokens)
    found = [Mark(mark.family, mark.unit, mark.number) for mark in marks if mark.is_visit]
    numbers = [tokens[place].text for place in unmarked(tokens, marks) if tokens[place].kind == "number"]
    numbers = [number for number in numbers if len(number) < SERIAL_DIGITS]
    if not found and len(numbers) == 1 and numbers[0].isdecimal() and len(numbers[0]) <= 3:
        found = [Mark("count", "", int(numbers[0]))]
    return tuple(dict.fromkeys(found))


def visit_name(marks: Sequence[Mark]) -> str:
    return " ".join(map(str, marks))


def label_marks(label: str, heading: str) -> Marks:
    """A cell's bare number takes its unit from the heading: 4 under `week`."""
    marks = () if needs_its_words(label) and not find_marks(tokenise(label)) else visit_marks(tokenise(label))
    unit = next(filter(None, (unit_of(token.text) for token in tokenise(heading))), None)
    if unit and re.fullmatch(r"-?[0-9]{1,3}", label):
        return (Mark(*unit, int(label)),)
    return marks


def needs_its_words(label: str) -> bool:
    """`intake` and `retest 2` are looked for as they are spelled; `week 4` is also found as `w04`."""
    tokens = tokenise(label)
    return any(tokens[place].kind == "word" for place in unmarked(tokens, find_marks(tokens)))


def _marks_at(tokens: Sequence[Token], place: int) -> Iterator[Mark]:
    # Two words first, for `follow-up` and `time point`.
    for end in (place + 2, place + 1):
        if end > len(tokens) or any(token.kind != "word" for token in tokens[place:end]):
            continue
        word = "".join(token.text for token in tokens[place:end])
        if end - place == 2 and len(word) < len("pretest"):
            continue
        number = _number(tokens, end)
        if (
            _NAMES.get(word) == "followup"
            and number is not None
            and len(tokens[end].text) <= 2
            and not _time_from(tokens, end)
        ):
            yield Mark("name", "followup", number, place, end + 1)
        if word in _NAMES:
            yield Mark("name", _NAMES[word], None, place, end)
        is_age = word == "m" and (number or 0) >= _YOUNGEST_ADULT  # M34 is more likely a man than a month
        if (unit := unit_of(word)) and number is not None and (len(word) > 1 or tokens[end].glued) and not is_age:
            yield Mark(*unit, number, place, end + 1)
        if unit and _is_minus(tokens, end) and (below := _number(tokens, end + 1)) is not None:
            yield Mark(*unit, -below, place, end + 2)
    if _is_minus(tokens, place) and (mark := _time_from(tokens, place + 1)):
        yield mark._replace(number=-(mark.number or 0), start=place)
    if mark := _time_from(tokens, place):
        yield mark


def _time_from(tokens: Sequence[Token], place: int) -> Mark | None:
    """`6 months` and `4wk`, but not the start of `7 week 4` or the end of `P07m`."""
    number = _number(tokens, place)
    if number is None or tokens[place].glued or place + 1 == len(tokens):
        return None
    word = tokens[place + 1]
    if _number(tokens, place + 2) is not None and not word.text.endswith("s"):
        return None
    if word.text in _UNITS["time"] and (len(word.text) > 1 or (word.glued and number < _YOUNGEST_ADULT)):
        return Mark("time", _UNITS["time"][word.text], number, place, place + 2)
    return None


def _is_minus(tokens: Sequence[Token], place: int) -> bool:
    return place < len(tokens) and tokens[place].text == MINUS


def _number(tokens: Sequence[Token], place: int) -> int | None:
    if place < len(tokens) and tokens[place].text.isdecimal() and len(tokens[place].text) < SERIAL_DIGITS:
        return int(tokens[place].text)
    return None

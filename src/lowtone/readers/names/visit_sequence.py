"""Which of two visits comes first, as far as their names tell. A number is compared only with one on the same clock.

`week 4` precedes `3 months`. But `maintenance week 4` may follow `acute week 6`, and `post` may fall anywhere.
"""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from lowtone.readers.files import natural_key
from lowtone.readers.names.tokens import MINUS, tokenise
from lowtone.readers.names.visit_words import Mark, find_marks, unmarked

_MOST_COMPARED = 400  # visits; each is set beside every other
_NO_PHASE = {"visit", "assessment", "interview", "treatment", "therapy", "intervention", "test", "phone", "of", "the"}
_COUNTING_DOWN = {"before", "prior", "pre", "vor", "avant", "antes"}
_LATER_CLOCKS = {"post", "followup"}


class _Name(NamedTuple):
    shape: tuple[str, ...]  # its words, with a blank for each number
    numbers: tuple[float, ...]
    stage: Mark | None  # `baseline`, where that is all it says of when
    counted: Mark | None
    time: Mark | None
    phase: frozenset[str]  # the words that may say from when its number counts
    hyphened: bool  # `T-1` may be minus one, if others are written `T1`


def comes_before(first: str, second: str) -> bool:
    """False too where the names do not tell."""
    a, b = _read(first), _read(second)
    if a.hyphened != b.hyphened:
        return False
    if a.shape == b.shape and a.numbers != b.numbers:
        return _COUNTING_DOWN.isdisjoint(a.shape) and all(map(float.__le__, a.numbers, b.numbers))
    if a.stage and b.stage:
        return a.stage.order < b.stage.order
    if a.stage:
        if (mark := b.time or b.counted) and a.stage.order[0] < 0:
            return (mark.number or 0) >= (a.stage.unit != "screening") and b.phase <= _LATER_CLOCKS
        return a.stage.unit in ("mid", "post") and "followup" in b.phase
    if b.stage:
        days = None if a.phase or not a.time else a.time.order[1]
        return days is not None and (b.stage.unit == "followup" or (days < 0 and b.stage.unit != "screening"))
    if a.counted and b.counted and a.counted.unit == b.counted.unit and a.phase == b.phase:
        return a.counted.order < b.counted.order
    # A follow-up's time may count from the end of treatment, which can only make it later.
    same_clock = a.phase == b.phase or (
        a.phase <= {"post"} and a.phase < b.phase | {"post"} and b.phase <= _LATER_CLOCKS
    )
    return bool(a.time and b.time and same_clock and a.time.order < b.time.order)


def in_order(labels: Collection[str], earlier: Mapping[str, Sequence[str]] | None = None) -> list[str]:
    """As they are given, except that each follows those that its name, or `earlier`, puts before it."""
    if len(labels) > _MOST_COMPARED:
        return sorted(labels, key=lambda label: _read(label).numbers)
    days = {label: _usual_day(_read(label)) for label in labels}
    is_alphabetical = list(labels) in (sorted(labels, key=natural_key), sorted(labels, key=str.casefold))
    if is_alphabetical and not any(map(math.isnan, days.values())):
        labels = sorted(labels, key=days.__getitem__)  # the alphabet says nothing
    waiting = {
        label: {*(earlier or {}).get(label, ()), *(other for other in labels if comes_before(other, label))}
        for label in labels
    }
    ordered = []
    while waiting:
        ordered.append(next((label for label in waiting if waiting[label].isdisjoint(waiting)), next(iter(waiting))))
        del waiting[ordered[-1]]
    return ordered


def _usual_day(name: _Name) -> float:
    """A guess: most treatments are counted in weeks, and end before a follow-up at three months."""
    if name.time and name.phase <= _LATER_CLOCKS:
        days = name.time.order[1]
        return days + 365 * ("followup" in name.phase) if name.time.unit == "month" or days > 140 else min(days, 80)
    if not name.stage:
        return math.nan
    ends_treatment = name.stage.unit == "post" or "treatment" in name.shape
    return -1 if name.stage.order[0] < 0 else 30 if name.stage.unit == "mid" else 85 if ends_treatment else math.inf


@lru_cache(2 * _MOST_COMPARED)
def _read(label: str) -> _Name:
    tokens = tokenise(label[:200])
    shape, numbers = [], []
    for place, token in enumerate(tokens):
        is_number = token.kind == "number" and token.text.count(".") < 2
        numbers += [float(token.text) * (-1 if place and tokens[place - 1].text == MINUS else 1)] if is_number else []
        shape += ["" if is_number else token.text] * (token.text != MINUS)
    marks = find_marks(tokens)
    stages, counts, times = ([m for m in marks if m.family == family] for family in ("name", "count", "time"))
    left = [tokens[place] for place in unmarked(tokens, marks)]
    phase = {token.text for token in left} - _NO_PHASE | {stage.unit for stage in stages}
    time = times[0] if len(times) == 1 and _COUNTING_DOWN.isdisjoint(shape) else None
    count = counts[0] if len(counts) == 1 else None
    # `Visit 1 (screening)` and `Baseline (week 0)` name no phase.
    is_start = len(stages) == 1 and stages[0].order[0] < 0 and not any(mark.number for mark in times)
    phase -= {stages[0].unit} if is_start else set()
    is_stage = len(stages) == 1 and not counts and (is_start or not times) and all(t.kind == "word" for t in left)
    stage = stages[0] if is_stage else None
    hyphened = bool(re.fullmatch(r"[A-Za-z]-\d+", label))
    return _Name(tuple(shape), tuple(numbers), stage, count, time, frozenset(phase), hyphened)

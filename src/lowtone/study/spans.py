"""When the participant has the floor."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lowtone.study.interview import Turn

# A longer gap in a transcript is an interruption or a cut, not a pause.
LONGEST_PAUSE = 10.0


class Span(NamedTuple):
    start: float
    end: float


def timed_rows(turns: Sequence[Turn]) -> dict[int, Span]:
    """The rows with a time. A row with a start alone lasts until the next later start."""
    spans = {}
    following = latest = math.inf
    for row in reversed(range(len(turns))):
        start, end = turns[row].start, turns[row].end
        if start is not None:
            if start < latest:
                following, latest = latest, start
            spans[row] = Span(start, following if end is None else end)
    return dict(reversed(spans.items()))


def participant_spans(turns: Sequence[Turn]) -> list[Span]:
    """The participant's answers with the pauses inside and before them, and without the interviewer's speech.

    With no times at all, the whole recording is one span. An end may be infinite: the end of the recording.
    """
    timed = timed_rows(turns)
    if not timed:
        return [Span(0, math.inf)]
    heard: list[Span] = []
    others = []
    quiet_since = None
    for row, span in sorted(timed.items(), key=lambda item: item[1]):
        if turns[row].role != "participant":
            others.append(span)
        else:
            paused = quiet_since is not None and 0 <= span.start - quiet_since <= LONGEST_PAUSE
            start = quiet_since if quiet_since is not None and paused else span.start
            if heard and start <= heard[-1].end:
                heard[-1] = Span(heard[-1].start, max(heard[-1].end, span.end))
            else:
                heard.append(Span(start, span.end))
        quiet_since = max(span.end, quiet_since or 0)
    return list(_without(heard, others))


def _without(spans: Sequence[Span], cuts: Sequence[Span]) -> Iterator[Span]:
    """Both are sorted by start."""
    position, cut_until = 0, 0.0
    for start, end in spans:
        while position < len(cuts) and cuts[position].start < end:
            if cuts[position].start > max(start, cut_until):
                yield Span(max(start, cut_until), cuts[position].start)
            cut_until = max(cut_until, cuts[position].end)
            position += 1
        if end > max(start, cut_until):
            yield Span(max(start, cut_until), end)

"""Evidence and passages to read, placed on the transcript: which words they are, and which seconds they play."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from lowtone.report.interview.row_times import RowTimes
from lowtone.results.assessment import Assessment, Evidence
from lowtone.study import Passage, Turn
from lowtone.study.spans import Span

_LONGEST_QUESTION = 120  # characters
_ONLY_LISTENING = re.compile(r"[A-Za-z-]{0,7}[.,!]?")  # "Mm." and "Right." ask nothing


@dataclass(frozen=True)
class Part:
    """A passage's characters in one row."""

    row: int
    low: int
    high: int


@dataclass(frozen=True)
class Quote:
    """Words or a stretch of speech, ready to show."""

    label: str
    question: str | None  # the interviewer's words that it answers
    span: Span | None
    parts: tuple[Part, ...] = ()
    is_pair: bool = False  # a whole answer, which the model read with its question
    denied: bool = False  # a passage to read that reads as a plain denial
    speaker: str | None = None  # of a passage to read that is not the participant's


@dataclass(frozen=True)
class Reason:
    """One piece of evidence, ready to show."""

    number: int  # its place in the assessment's evidence
    modality: str
    symptom: str | None
    quote: Quote
    points: float
    strength: float  # from 0 to 1, against the interview's largest contribution
    digits: int  # decimals to show; a long interview has many small contributions

    @property
    def direction(self) -> str:
        return "flat" if not round(self.points, self.digits) else "up" if self.points > 0 else "down"


@dataclass(frozen=True)
class Piece:
    """Words of one row, with the evidence that they belong to and the seconds that they play."""

    text: str
    span: Span | None
    reason: Reason | None = None
    closes: bool = False  # the reason's last piece, which shows its points


@dataclass(frozen=True)
class TranscriptRow:
    row: int
    turn: Turn
    span: Span | None
    pieces: list[Piece]


def reasons(turns: Sequence[Turn], assessment: Assessment, times: RowTimes) -> list[Reason]:
    largest = max((abs(item.contribution) for item in assessment.evidence), default=0) or 1
    digits = 2 if largest >= 0.2 else 3 if largest >= 0.02 else 4
    return [
        Reason(n, item.modality, item.symptom, quote, item.contribution, abs(item.contribution) / largest, digits)
        for n, (item, quote) in enumerate(
            zip(assessment.evidence, quotes(turns, assessment.evidence, times), strict=True)
        )
    ]


def strongest(found: Iterable[Reason], direction: str | None = None) -> list[Reason]:
    """Words and voice alike, by their points alone."""
    return sorted((one for one in found if direction in (None, one.direction)), key=lambda one: -one.strength)


def quotes(turns: Sequence[Turn], passages: Iterable[Evidence | Passage], times: RowTimes) -> Iterator[Quote]:
    """`passages` are in the interview's order, so that a sentence said twice in a row is found twice."""
    asked = _questions(turns)
    taken: dict[int, int] = {}  # the characters of each row that earlier passages hold
    for item in passages:
        question, denied, speaker = (
            (item.question, item.denied, item.speaker) if isinstance(item, Passage) else (None, False, None)
        )
        rows = [row for row in item.turns if speaker or turns[row].role != "interviewer"]
        span = _stated_span(item, [times.spans[row] for row in rows if row in times.spans])
        if isinstance(item, Evidence) and item.modality == "speech":
            yield Quote("How the voice sounds", None, span)
        elif not item.text or not rows:
            yield Quote(
                item.text or (f"Row {rows[0] + 1} of the transcript" if rows else "A passage"),
                None,
                span,
                denied=denied,
                speaker=speaker,
            )
        else:
            is_pair = len(rows) < len(item.turns) and "\n" in item.text  # the question, then the answer
            label = item.text.partition("\n")[2] if is_pair else item.text
            parts = _parts(label, turns, rows, taken)
            heard = [_heard(part, turns, times) for part in parts]
            if heard and heard[0] and heard[-1]:
                span = Span(heard[0].start, max(heard[0].end, heard[-1].end))
            if question and parts:
                label = _exchange(parts, turns)
            before = None if speaker else asked[rows[0]]
            yield Quote(label, question or before, span, parts, is_pair or bool(question), denied, speaker)


def transcript_rows(turns: Sequence[Turn], found: Sequence[Reason], times: RowTimes) -> list[TranscriptRow]:
    """Every row that has words. Speech evidence belongs to the timeline and shades no words."""
    by_row: dict[int, list[tuple[Part, Reason]]] = {}
    for reason in found:
        for part in reason.quote.parts:
            by_row.setdefault(part.row, []).append((part, reason))
    return [
        TranscriptRow(row, turn, times.spans.get(row), list(_pieces(turns, row, by_row.get(row, []), times)))
        for row, turn in enumerate(turns)
        if turn.text
    ]


def _exchange(parts: Sequence[Part], turns: Sequence[Turn]) -> str:
    """With the questions between the answers. Without them, "Yes." and a "No." to a follow-up read as one denial."""
    own = {part.row: turns[part.row].text[part.low : part.high] for part in parts}
    rows = range(parts[0].row, parts[-1].row + 1)
    return " ".join(own.get(row) or f"[{turns[row].text}]" for row in rows if turns[row].text)


def _questions(turns: Sequence[Turn]) -> list[str | None]:
    """For each row, the end of what the interviewer said last, over however many rows it was cut."""
    found: list[str | None] = []
    question, answered = "", False
    for turn in turns:
        if turn.text and turn.role == "interviewer":
            question = turn.text if answered else f"{question} {turn.text}".lstrip()
            if len(question) > _LONGEST_QUESTION:
                question = f"…{question[-_LONGEST_QUESTION:].split(' ', 1)[-1]}"
        answered = turn.role != "interviewer" if turn.text else answered
        found.append(None if _ONLY_LISTENING.fullmatch(question) else question)
    return found


def _parts(label: str, turns: Sequence[Turn], rows: Sequence[int], taken: dict[int, int]) -> tuple[Part, ...]:
    """A passage may start and end in mid-row. One that is no quotation from its rows takes all that is left of them."""
    whole = " ".join(turns[row].text for row in rows)
    start = whole.find(label, taken.get(rows[0], 0))
    start, end = (start, start + len(label)) if start >= 0 else (0, len(whole))
    parts = []
    for row in rows:
        length = len(turns[row].text)
        low, high = max(start, taken.get(row, 0)), min(end, length)
        if low < high:
            parts.append(Part(row, low, high))
            taken[row] = high
        start, end = start - length - 1, end - length - 1
    return tuple(parts)


def _stated_span(item: Evidence | Passage, of_rows: Sequence[Span]) -> Span | None:
    if item.start is not None and item.end is not None and math.isfinite(item.end):
        return Span(item.start, item.end)
    return Span(min(span.start for span in of_rows), max(span.end for span in of_rows)) if of_rows else None


def _heard(part: Part, turns: Sequence[Turn], times: RowTimes) -> Span | None:
    length = len(turns[part.row].text)
    return times.heard(part.row, part.low / length, part.high / length)


def _pieces(turns: Sequence[Turn], row: int, placed: Sequence[tuple[Part, Reason]], times: RowTimes) -> Iterator[Piece]:
    """The row's text, whole and in order. A sentence plays whole from any of its rows; a pair plays row by row."""
    text = turns[row].text

    def plain(low: int, high: int) -> Iterator[Piece]:
        if low < high:
            yield Piece(text[low:high], _heard(Part(row, low, high), turns, times) if text[low:high].strip() else None)

    position = 0
    for part, reason in placed:
        yield from plain(position, part.low)
        span = _heard(part, turns, times) if reason.quote.is_pair else reason.quote.span
        yield Piece(text[part.low : part.high], span, reason, closes=part is reason.quote.parts[-1])
        position = part.high
    yield from plain(position, len(text))

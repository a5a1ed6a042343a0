"""Typed interviews: `Name: words`, also with times in the places where transcription services put them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from lowtone.readers.cells import CLOCK, parse_clock
from lowtone.readers.limits import MAX_TURNS, require_at_most
from lowtone.readers.names import role_of_name
from lowtone.readers.options import speaker_key
from lowtone.readers.text import read_text, tidy
from lowtone.readers.transcripts.cleaning import join_lines
from lowtone.readers.transcripts.labels import looks_like_name, speakers_among, split_label
from lowtone.readers.transcripts.table import table_in_lines, table_turns
from lowtone.study import Turn

_RANGE = rf"(?P<start>{CLOCK})(?: ?(?:--?>|-|–|—) ?(?P<end>{CLOCK}))?"
_TIME = rf"[\[(]?{_RANGE}[\])]?"
_TIME_FIRST = re.compile(rf"{_TIME}:?(?:[ \t]+(?:[-–] )?|(?<=[\])])|$)(?P<rest>.*)")
# Rev: `Name (00:01): words`. Otter and Teams: `Name  0:01` on a line of its own.
_NAME_AND_TIME = re.compile(
    rf"(?P<name>[^:\t]{{1,60}}?)[ \t]?(?<!\d(?=\d)){_TIME}(?:(?::[ \t]?|\t|(?<=[\])]) )(?P<rest>.*))?"
)
_TIME_AFTER_LABEL = re.compile(rf"(?=[\[(]|\d+:\d+:\d+|{CLOCK}(?:$|\t)){_TIME}[ \t]?(?P<rest>.*)")
_TIME_OF_DAY = re.compile(r"\[([^\[\]]{1,60})\] \d\d:\d\d:\d\d")  # Zoom's saved captions
_DASHED = re.compile(r"(.{1,30}?) [-–—] (.*)")
_LINE_NUMBER = re.compile(r"\d{1,5}[.)]?[ \t]")
_FURNITURE = re.compile(
    r"```\w*|[-=_*]{3,}|.{1,60} (?:started|stopped) transcription|Transcribed by https://otter\.ai|"
    r"\W?end of (?:the )?(?:interview|transcript|recording|audio)\W?",
    re.IGNORECASE,
)
_DETAILS = re.compile(
    r"(?:\w+ )?(?:date|time|duration|length|location|place|title|study|project|file|name|id|code|number|transcript|"
    r"transcriber|by|speakers|keywords|participants|attendees|present|notes?|age|gender|datum|dauer|ort|fecha)",
    re.IGNORECASE,
)


@dataclass
class _Line:
    text: str  # with its label, in case that proves to be words
    label: str | None = None
    words: list[str] = field(default_factory=list)
    start: float | None = None
    end: float | None = None


def read_plain_text(path: Path, encoding: str | None) -> list[Turn]:
    return dialogue_turns(read_text(path, encoding).split("\n"), path, encoding)


def dialogue_turns(raw_lines: Sequence[str], path: Path, encoding: str | None = None) -> list[Turn]:
    require_at_most(len(raw_lines) - raw_lines.count(""), 3 * MAX_TURNS, "lines of text", path)
    if table := table_in_lines(raw_lines, path, encoding):
        return table_turns(table)
    texts = ["\t".join(filter(None, map(tidy, line.split("\t")))) for line in raw_lines]
    texts = [text for text in texts if text and not _FURNITURE.fullmatch(text)]
    if len(texts) > 1 and sum(bool(_LINE_NUMBER.match(text)) for text in texts) >= 0.8 * len(texts):
        texts = [text[number.end() :] if (number := _LINE_NUMBER.match(text)) else text for text in texts]
    lines = _with_headings_joined([_parse(text) for text in texts])
    speakers = speakers_among([line.label for line in lines])
    for line in lines:
        if line.label not in speakers:
            line.label, line.words = None, [line.text]
    if not any(line.label for line in lines):
        return [Turn("", line.text, line.start, line.end) for line in lines if line.text]
    said: list[_Line] = []
    for line in _without_preamble(lines):
        if line.label or line.start is not None:
            line.label = line.label or said[-1].label
            said.append(line)
        else:
            said[-1].words += line.words
    return [Turn(line.label or "", join_lines(line.words), line.start, line.end) for line in said]


def _parse(text: str) -> _Line:
    if caption := _TIME_OF_DAY.fullmatch(text):
        return _Line(text, caption[1])
    if time := _TIME_FIRST.fullmatch(text):
        text = time["rest"]
        label, words = split_label(text)
    elif (time := _NAME_AND_TIME.fullmatch(text)) and (
        role_of_name(name := time["name"].strip("* ")) or looks_like_name(name)
    ):
        label, words = name, time["rest"] or ""
    else:
        label, words = split_label(text)
        if time := _TIME_AFTER_LABEL.fullmatch(words) if label else None:
            words = time["rest"]
    if (dashed := _DASHED.fullmatch(text)) and role_of_name(dashed[1]):
        label, words = dashed[1], dashed[2]
    start, end = (parse_clock(time["start"]), parse_clock(time["end"] or "")) if time else (None, None)
    return _Line(text, label, [words] if words else [], start, end)


def _with_headings_joined(lines: list[_Line]) -> list[_Line]:
    """A time or a name that stands alone on its line belongs to the words under it."""
    alone = Counter(line.text for line in lines if not line.label)
    # `Yes` also stands alone and recurs, but a name is followed by words, and with the other names it opens every turn.
    names = {text for text, count in alone.items() if count > 1 and _is_bare_name(text)}
    # Older Teams documents: a time range, then a name, then the words.
    for time, name, words in zip(lines, lines[1:], lines[2:], strict=False):
        if not time.text and name.start is None and words.start is None and _is_bare_name(name.text):
            name.label, name.words = name.text, []
    if len(names) < 2 or sum(alone[name] for name in names) < 0.25 * sum(bool(line.text) for line in lines):
        names = set()
    unlabelled = sum(alone.values()) > len(lines) / 2
    joined: list[_Line] = []
    for line in lines:
        is_name = line.text in names or role_of_name(line.text)
        if not line.label and unlabelled and is_name and not (joined and joined[-1].label and not joined[-1].words):
            line.label, line.words = line.text.strip("*"), []
        above = joined[-1] if joined else None
        if above and not above.text and line.start is None:
            line.start, line.end = above.start, above.end
            joined[-1] = line
        elif above and above.label and not above.words and not line.text and above.start is None:
            above.start, above.end = line.start, line.end
        elif above and above.label and not above.words and line.start is None and not _opens_turn(line):
            above.words = [line.text]
            above.text = join_lines([above.text, line.text])
        else:
            joined.append(line)
    return [line for line in joined if line.text]


def _is_bare_name(text: str) -> bool:
    return looks_like_name(text) and text[-1] not in ".,…"


def _opens_turn(line: _Line) -> bool:
    return bool(line.label and (role_of_name(line.label) or looks_like_name(line.label)))


def _without_preamble(lines: list[_Line]) -> list[_Line]:
    """Drop the title, and details such as `Date: 3 May` or `Participant: P07`, that stand above the first turn."""
    counts = Counter(speaker_key(line.label) for line in lines if line.label)
    recurring = sum(count > 1 for count in counts.values())
    labelled = [index for index, line in enumerate(lines) if line.label]
    first = labelled[0]
    for index, following in pairwise(labelled):
        label, words = lines[index].label or "", join_lines(lines[index].words)
        is_value = lines[index].start is None and _is_bare_name(words)
        if _DETAILS.fullmatch(label) or (recurring > 1 and counts[speaker_key(label)] == 1 and is_value):
            first = following
        elif not is_value:
            break
    return lines[first:]

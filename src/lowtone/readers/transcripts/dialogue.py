"""Typed interviews: `Name: words`, with or without times."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from lowtone.readers.limits import MAX_TURNS, require_at_most
from lowtone.readers.options import speaker_key
from lowtone.readers.text import read_text
from lowtone.readers.transcripts.cleaning import join_lines
from lowtone.readers.transcripts.labels import is_bare_name, speakers_among
from lowtone.readers.transcripts.lines import Line, parse_lines
from lowtone.readers.transcripts.table import table_in_lines, table_turns
from lowtone.study import Turn

_DETAILS = re.compile(
    r"(?:\w+ )?(?:date|time|duration|length|location|place|title|study|project|file|name|id|code|number|transcript|"
    r"transcriber|by|speakers|keywords|participants|attendees|present|notes?|age|gender|datum|dauer|ort|fecha)",
    re.IGNORECASE,
)
_LONGEST_TITLE = 600  # characters
_FEWEST_TIMED = 0.8  # share of the turns


def read_plain_text(path: Path, encoding: str | None) -> list[Turn]:
    return dialogue_turns(read_text(path, encoding).split("\n"), path, encoding)


def dialogue_turns(raw_lines: Sequence[str], path: Path, encoding: str | None = None) -> list[Turn]:
    require_at_most(len(raw_lines) - raw_lines.count(""), 3 * MAX_TURNS, "lines of text", path)
    if table := table_in_lines(raw_lines, path, encoding):
        return table_turns(table)
    lines = parse_lines(raw_lines)
    speakers = speakers_among([line.label for line in lines])
    speakers |= {line.label for line in lines if line.label and line.is_heading and speakers}
    for line in lines:
        if line.label not in speakers:
            line.label, line.words = None, [line.text]
    said: list[Line] = []
    for line in _without_preamble(lines) if speakers else lines:
        if line.label or line.start is not None or not (said and said[-1].label):
            line.label = line.label or (said[-1].label if said else None)
            said.append(line)
        else:
            said[-1].words += line.words
    # A typist's mark every few minutes does not tell when each person speaks.
    if sum(line.start is not None for line in said) < _FEWEST_TIMED * len(said):
        return [Turn(line.label or "", join_lines(line.words)) for line in said]
    return [Turn(line.label or "", join_lines(line.words), line.start, line.end) for line in said]


def _without_preamble(lines: list[Line]) -> list[Line]:
    """Drop the title, and details such as `Date: 3 May` or `Participant: P07`, that stand above the first turn."""
    counts = Counter(speaker_key(line.label) for line in lines if line.label)
    recurring = sum(count > 1 for count in counts.values())
    labelled = [index for index, line in enumerate(lines) if line.label]
    first = labelled[0]
    for index, following in pairwise(labelled):
        label, words = lines[index].label or "", join_lines(lines[index].words)
        is_value = lines[index].start is None and is_bare_name(words)
        if _DETAILS.fullmatch(label) or (recurring > 1 and counts[speaker_key(label)] == 1 and is_value):
            first = following
        elif not is_value:
            break
    # Much text before the first name is no title. It is kept, with no speaker, so that the user hears of it.
    above, below = (sum(len(line.text) for line in part) for part in (lines[: labelled[0]], lines[labelled[0] :]))
    return lines if above > max(_LONGEST_TITLE, below / 10) else lines[first:]

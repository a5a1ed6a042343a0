"""Typed interviews: lines with names and times, among a title, headings and notes that nobody said."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from lowtone.errors import InputError
from lowtone.readers.limits import MAX_TURNS, require_at_most
from lowtone.readers.text import read_text, shown
from lowtone.readers.transcripts import asides
from lowtone.readers.transcripts.cleaning import clean_text, join_lines
from lowtone.readers.transcripts.columns import without_side_columns
from lowtone.readers.transcripts.layout import speech_among
from lowtone.readers.transcripts.lines import parse_lines
from lowtone.readers.transcripts.notices import notify
from lowtone.readers.transcripts.stamps import read_times
from lowtone.readers.transcripts.subtitles import subtitle_turns
from lowtone.readers.transcripts.table import table_in_lines, table_turns
from lowtone.study import Turn

_OPENS_INTERVIEW = re.compile(
    r"\W*(interview(?: with| no\.?| number)?|"
    r"(?:participant|patient|subject|respondent|interviewee) (?:id|code|no\.?|number))"
    r"[ \t:#]+((?:participant )?[a-z]{0,3}\d{1,5})\W*",
    re.IGNORECASE,
)
_FEWEST_TIMED = 0.8  # share of the turns
_LATEST_START = 4 * 3600  # a first stamp after this is the time of day


def read_plain_text(path: Path, encoding: str | None) -> list[Turn]:
    return dialogue_turns(read_text(path, encoding).split("\n"), path, encoding)


def dialogue_turns(
    raw_lines: Sequence[str], path: Path, encoding: str | None = None, styles: Mapping[int, str] | None = None
) -> list[Turn]:
    """`styles` has `Bold` or `Italic` for the index of each line that is wholly so."""
    require_at_most(len(raw_lines) - raw_lines.count(""), 3 * MAX_TURNS, "lines of text", path)
    if re.match(r"\s*(?:WEBVTT|1\s+[\d:,.]{8,16} --> )", "\n".join(line[:50] for line in raw_lines[:6])):
        return subtitle_turns(raw_lines, path)
    if table := table_in_lines(raw_lines, path, encoding):
        return table_turns(table)
    lines, beside = without_side_columns(raw_lines)
    if beside:
        remedy = "If they were said, head the columns Speaker and Text."
        notify("repair", f"{path}: {len(beside)} cell(s) beside the speech are left out. {remedy}{shown(beside)}")
    _refuse_several_interviews(lines, path)
    said, left_out = speech_among(parse_lines(lines, styles or {}))
    if left_out := [text for text in left_out if clean_text(text) and not asides.ends_interview(text)]:
        remedy = "If one was said, put its speaker's name before it."
        notify(
            "repair", f"{path}: {len(left_out)} line(s) are left out as headings or notes. {remedy}{shown(left_out)}"
        )
    texts = [join_lines(words) for _, words in said]
    # In a written answer, they are the participant's own.
    if tags := [tag for text in texts if "#" in text for tag in asides.HASHTAG.findall(clean_text(text))]:
        remedy = "If they are a coder's, put them in square brackets."
        notify("warning", f"{path}: {len(tags)} hashtag(s) inside turns count as words. {remedy}{shown(tags)}")
    times = read_times(stamp for line, _ in said for stamp in (line.start, line.end))
    # A typist's mark every few minutes does not tell when each person speaks.
    is_timed = sum(bool(line.start) for line, _ in said) >= _FEWEST_TIMED * len(said)
    if not is_timed or min(times.values(), default=0) > _LATEST_START:
        times = {}
    return [
        Turn(line.label or "", text, times.get(line.start), times.get(line.end))
        for (line, _), text in zip(said, texts, strict=True)
    ]


def _refuse_several_interviews(lines: Sequence[str], path: Path) -> None:
    """Under the same two labels, several people's answers would pass for one person's."""
    headings: dict[str, dict[str, str]] = defaultdict(dict)
    for line in lines:
        if len(line) < 80 and (heading := _OPENS_INTERVIEW.fullmatch(line)):
            headings[heading[1].casefold()][heading[2].casefold()] = line.strip()
    if len(found := max(headings.values(), key=len, default={})) > 1:
        raise InputError(
            f"{path} seems to hold several interviews. Save each in a file of its own or, if these are parts of one, "
            f"delete their headings.{shown(found.values())}"
        )

"""Which lines of a typed interview were said. How the file sets out its turns tells what a line with no name is."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Literal, NamedTuple

from lowtone.readers.options import speaker_key
from lowtone.readers.roles.names import is_usual_label, role_of_name
from lowtone.readers.roles.questions import asks, is_about_listener
from lowtone.readers.transcripts import asides
from lowtone.readers.transcripts.labels import BULLET, looks_like_name, may_be_speaker, split_label
from lowtone.readers.transcripts.lines import TypedLine
from lowtone.readers.transcripts.sides import named_by_style, with_other_side_named

_OPENS_TRANSCRIPT = re.compile(r"\W*(?:full |start of |begin )?transcript(?:ion)?\W*", re.IGNORECASE)
_PAGE_NUMBER = re.compile("[0-9]{1,3}")
_LONGEST_TITLE = 600  # characters
_FEWEST_TO_TAKE_TURNS = 6  # named lines
_SHORT_LINE = 40  # characters; a line that was wrapped is longer

# A turn goes on after a remark. Words under a heading have no speaker, and those under notes are no speech.
# What is unplaced may or may not have been said: it stays, with no speaker, so that the user hears of it.
_Kind = Literal["speech", "remark", "heading", "notes", "unplaced"]


class Said(NamedTuple):
    opening: TypedLine
    words: list[str]


def speech_among(lines: list[TypedLine]) -> tuple[list[Said], list[str]]:
    """The turns, and the lines between or after them that were left out."""
    lines = _without_details(with_other_side_named(lines))
    layout = _Layout(lines)
    said: list[Said] = []
    left_out: list[str] = []
    speaker, in_notes = None, False
    for index, line in enumerate(lines):
        kind = "speech" if line.label else layout.kind(index)
        if kind == "notes" and layout.is_closing(index):
            left_out += [later.written for later in lines[index:]]
            break
        in_notes = kind == "notes" or (in_notes and layout.is_named and not (line.label or line.start))
        if in_notes or kind in ("heading", "remark"):
            left_out.append(line.words)
            speaker = speaker if kind == "remark" else None
        elif line.label or line.start or not speaker or kind == "unplaced":
            speaker = None if kind == "unplaced" else line.label or speaker
            said.append(Said(replace(line, label=speaker), [line.words]))
        else:
            said[-1].words.append(line.words)
    if not layout.is_named:
        said = [Said(line, [line.words]) for line in named_by_style([opening for opening, _ in said])]
    return said, left_out


def _without_details(lines: list[TypedLine]) -> list[TypedLine]:
    """Drop the title and details such as `Participant: P07` above the first turn; `Risk: Low` below is no turn."""
    counts = Counter(speaker_key(line.label) for line in lines if line.label)
    recurring = sum(count > 1 for count in counts.values())

    def is_stranger(line: TypedLine) -> bool:
        return recurring > 1 and counts[speaker_key(line.label or "")] == 1 and not is_usual_label(line.label or "")

    def is_detail(line: TypedLine) -> bool:
        if line.start:
            return is_stranger(line) and not asides.ends_sentence(line.words)
        return is_stranger(line) or _is_value(line.words) or asides.is_key_entry(line.words)

    def as_words(line: TypedLine) -> TypedLine:
        return replace(line, label=None, words=line.written) if line.label else line

    turns = [index for index, line in enumerate(lines) if line.label and not is_detail(line)]
    # `Participant: Female, 54.` reads as a sentence, but stands beside other details.
    if len(turns) > 1 and role_of_name(lines[turns[0]].label or "") and asides.describes_person(lines[turns[0]].words):
        beside = (line for at, line in enumerate(lines[: turns[0] + 2]) if abs(at - turns[0]) == 1)
        is_listed = any(is_detail(line) if line.label else split_label(line.words) for line in beside)
        turns = turns[1:] if is_listed and not asks(lines[turns[0]].words) else turns
    if not turns:
        return lines if recurring else _without_title(list(map(as_words, lines))) or lines
    first, last = turns[0], turns[-1] + 1
    closing = [as_words(line) if is_stranger(line) and is_detail(line) else line for line in lines[last:]]
    top = max((index + 1 for index in range(first) if _OPENS_TRANSCRIPT.fullmatch(lines[index].words)), default=0)
    # Much text before the first name is no title. It is kept, with no speaker, so that the user hears of it.
    above = [line for line in lines[top:first] if not line.label and not split_label(line.words)]
    length, below = (sum(len(line.words) for line in part) for part in (above, lines[first:]))
    return (above if length > max(_LONGEST_TITLE, below / 10) else []) + lines[first:last] + closing


def _without_title(lines: list[TypedLine]) -> list[TypedLine]:
    """With no names, speech starts at the first stamp, or after the last line on top that describes the file."""
    if sum(bool(line.start) for line in lines) > len(lines) / 2:
        return lines[next(index for index, line in enumerate(lines) if line.start) :]
    first = 0
    for index, line in enumerate(lines):
        label = split_label(line.words)
        is_detail = label and (asides.is_aside_label(label.name) or is_usual_label(label.name))
        is_about_it = asides.is_about_the_record(line.words) or asides.is_date(line.words)
        if (is_detail and _is_short_and_impersonal(line.words)) or is_about_it:
            first = index + 1
        elif not asides.looks_like_heading(line.words):
            break
    return lines[first:]


def _is_short_and_impersonal(text: str) -> bool:
    return len(text) < 200 and not asides.is_personal(text)


def _is_value(words: str) -> bool:
    """`Anna Berg, psychologist` or `P07 (female, 34)`, as against something said."""
    words = re.sub(r"\([^()]*\)", "", words[:200]).strip()
    is_code = re.search(r"\d", words) and len(words.split()) <= 4 and not asides.is_personal(words)
    # Without capitals, only its shortness tells a name from a sentence.
    is_name = looks_like_name(words.partition(",")[0]) and (words.lower() != words.upper() or len(words) <= 3)
    return not asides.ends_sentence(words) and bool(is_code or is_name)


class _Layout:
    def __init__(self, lines: Sequence[TypedLine]) -> None:
        self._lines = lines
        named = [index for index, line in enumerate(lines) if line.label]
        self.is_named = bool(named)
        self._last_named = max(named, default=len(lines))
        self._last_of_two = sorted({lines[index].label: index for index in named}.values())[-2:]
        self._turns_stand_apart = sum(lines[index].after_blank for index in named) > len(named) / 2
        further = [line for line in lines[: self._last_named] if not line.label]
        self._has_long_turns = any(
            asides.is_personal(line.words) or (asides.ends_sentence(line.words) and not line.after_blank)
            for line in further
            if not asides.is_marked_heading(line.words)
        )
        self._is_punctuated = sum(asides.ends_sentence(line.words) for line in lines) >= 0.5 * len(named)
        self._wraps = any(
            not (line.label or line.start or line.after_blank or line.words[0].isupper()) for line in lines
        )
        self._repeats = Counter(_shape(line.words) for line in lines if not line.label)
        # Some typists name only the participant, and put each question on the line above.
        above_names = (later - 1 for earlier, later in pairwise(named) if lines[earlier].label == lines[later].label)
        questions = {at for at in above_names if not lines[at].label and lines[at].words.rstrip("*_").endswith("?")}
        self._questions = questions if len(questions) >= 0.3 * len(named) else set()
        # Where people strictly take turns, the other one spoke between two turns under one name.
        twice = [later for earlier, later in pairwise(named) if lines[earlier].label == lines[later].label]
        if len(twice) <= max(1, 0.05 * len(named)) and len(named) >= _FEWEST_TO_TAKE_TURNS:
            self._questions |= {later - 1 for later in twice if self._is_other_side(later - 1)}
        self._rarely_goes_on = len(further) <= max(2, 0.25 * len(named))
        self._numbers = {int(line.words) for line in lines if not line.label and _PAGE_NUMBER.fullmatch(line.words)}
        self._opening_styles = {lines[index].style for index in named}
        self._remarks: set[int] = set()
        for index in range(1, len(lines) if named else 0):
            if not (lines[index].label or lines[index].start) and self._is_remark(index):
                self._remarks.add(index)

    def _is_remark(self, index: int) -> bool:
        """A typist's `NB` with the lines that it runs on to, or a coder's hashtags."""
        text, above = self._lines[index].words, self._lines[index - 1].words
        if asides.is_hashtags(text):  # where they finish a written answer's sentence, they are its own
            return index - 1 in self._remarks or (asides.ends_sentence(above) and not above.endswith(("..", "…")))
        is_wrapped = self._is_wrapped(index)
        runs_on = is_wrapped and (text[0].islower() or len(above) >= _SHORT_LINE) and not asides.is_hashtags(above)
        return (runs_on and index - 1 in self._remarks) or asides.is_nota_bene(text, in_sentence=is_wrapped)

    def _is_wrapped(self, index: int) -> bool:
        line, above = self._lines[index], self._lines[index - 1]
        return self._wraps and index > 0 and not (line.after_blank or asides.ends_sentence(above.words))

    def _is_other_side(self, index: int) -> bool:
        """A question after an answer, or an answer after a question."""
        line, above = self._lines[index], self._lines[index - 1]
        if line.label or not asides.ends_sentence(above.words):
            return False
        if above.words.endswith("?"):
            return not asks(line.words)
        return asks(line.words) and is_about_listener(line.words)

    def _is_running_head(self, text: str) -> bool:
        """A page's header, footer or number. It recurs, and may stand in the middle of a sentence."""
        if _PAGE_NUMBER.fullmatch(text):
            return bool({int(text) - 1, int(text) + 1} & self._numbers)
        recurs = self._repeats[_shape(text)] > 1 and len(text.split()) > 3
        return recurs and (asides.is_about_the_record(text) or asides.looks_like_heading(text))

    def is_closing(self, index: int) -> bool:
        """Whether the interview is over at these notes: no two people speak after them."""
        text = self._lines[index].words
        is_title = asides.ends_interview(text) or not re.search(r"(?::| [-–—] ).*[^*_ ]", text)
        return is_title and index > 0 and sum(last > index for last in self._last_of_two) < 2

    def kind(self, index: int) -> _Kind:
        """Of a line that has no name."""
        line, above = self._lines[index], self._lines[max(0, index - 1)]
        text = line.words
        is_wrapped = self._is_wrapped(index)
        if asides.ends_interview(text) and not (is_wrapped and text[0].islower()):
            return "notes"
        if line.start:
            return "speech"
        if asides.opens_notes(text, by_staff=not self.is_named) and (":" in text or not is_wrapped):
            return "notes"
        if asides.is_marked_heading(text):
            return "remark" if text[0] in "([{" else "heading"
        if index in self._remarks or (self.is_named and self._is_running_head(text)):
            return "remark"
        if is_wrapped and not (above.label and len(above.words) < _SHORT_LINE):
            return "speech"
        if not self.is_named:
            is_footer = index == len(self._lines) - 1 > 0 and asides.is_about_the_record(text)
            return "remark" if is_footer or (asides.is_date(text) and not asks(above.words)) else "speech"
        if (label := split_label(text)) and asides.is_bystander(label.name) and not label.words[:1].islower():
            return "unplaced"
        if line.style and line.style not in self._opening_styles:
            return "unplaced" if asks(text) or asides.is_personal(text) else "remark"
        if self._rarely_goes_on and asides.is_stage_direction(text):
            return "remark"
        return self._after_the_last_name(index) if index > self._last_named else self._between_names(index)

    def _between_names(self, index: int) -> _Kind:
        line = self._lines[index]
        if asides.is_about_the_record(line.words):
            return "remark"
        if self._is_heading(index):
            return "remark" if self._repeats[_shape(line.words)] > 1 else "heading"  # a page's header recurs
        stands_alone = line.after_blank and self._lines[index + 1].after_blank and not self._turns_stand_apart
        return "unplaced" if index in self._questions or (stands_alone and self._is_out_of_place(line)) else "speech"

    def _after_the_last_name(self, index: int) -> _Kind:
        line = self._lines[index]
        label = split_label(line.words)
        is_detail = label and looks_like_name(label.name) and _is_short_and_impersonal(line.words)
        if line.after_rule or is_detail or asides.is_about_the_record(line.words) or self._is_heading(index):
            return "notes"
        if label and may_be_speaker(label.name) and not label.words[:1].islower():  # someone who speaks only here
            return "unplaced"
        is_first = self._lines[index - 1].label or line.after_blank
        return "unplaced" if is_first and not line.words[0].islower() and self._is_out_of_place(line) else "speech"

    def _is_heading(self, index: int) -> bool:
        line = self._lines[index]
        runs_on = any(
            not (below.label or below.after_blank) and (below.words[0].islower() or len(line.words) > _SHORT_LINE)
            for below in self._lines[index + 1 : index + 2]
        )
        # Where nothing ends with a stop, the lack of one says nothing.
        stands_out = self._is_punctuated or line.words.isupper() or (line.after_blank and not self._turns_stand_apart)
        return stands_out and asides.looks_like_heading(line.words) and not runs_on and not BULLET.match(line.written)

    def _is_out_of_place(self, line: TypedLine) -> bool:
        """No other turn has a second paragraph, and nobody speaks of themselves in this one."""
        is_dialogue = len(self._last_of_two) > 1 and self._last_named > 2
        return (
            is_dialogue and not self._has_long_turns and line.words[0].isupper() and not asides.is_personal(line.words)
        )


def _shape(text: str) -> str:
    return re.sub(r"\d+", "0", text)

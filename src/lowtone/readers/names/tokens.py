"""Names as words, numbers and dates, so that `P007_v2` and `p-7 V2` can be compared."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

_YEAR = r"(?:19|20)\d\d"
_HOUR, _SIXTY = r"(?:[01]\d|2[0-3])", r"[0-5]\d"
_CLOCK = rf"{_HOUR}(?P<colon>[-_.:]?){_SIXTY}(?P=colon){_SIXTY}|{_HOUR}[.:h]{_SIXTY}"
_TIME = rf"(?:(?:[-_ T]| at )(?:{_CLOCK})(?: ?(?i:[ap]m)\b)?(?: (?:GMT|UTC)(?:[-+]\d\d?(?:[:_]\d\d)?)?)?)?"
_YEAR_FIRST = rf"(?:GMT)?(?P<year>{_YEAR})(?P<dash>[-_.]?)(?P<month>0[1-9]|1[0-2])(?P=dash)(?P<day>[0-2]\d|3[01])"
_MONTHS = (
    *("jan(?:uary)?", "feb(?:ruary)?", "mar(?:ch)?", "apr(?:il)?", "may", "june?", "july?", "aug(?:ust)?"),
    *("sep(?:t|tember)?", "oct(?:ober)?", "nov(?:ember)?", "dec(?:ember)?"),
)
_MONTH, _DAY = "|".join(_MONTHS), r"[0-3]?\d(?:st|nd|rd|th)?"
_IN_WORDS = rf"(?<![^\W_])(?i:{_DAY}[-_. ]?(?:{_MONTH})[-_., ]*|(?:{_MONTH})[-_. ]?{_DAY}[-_., ]+){_YEAR}"
# In `7_2_2024-10-01`, the year belongs with what follows it.
_NO_MONTH_AND_DAY = r"(?!(?P<next>[-_.])(?:0[1-9]|1[0-2])(?P=next)[0-3]\d(?![-_.:]?\d))"
_YEAR_LAST = rf"(?<![^\W_])(?:[0-3]?\d(?P<dot>[-_.])[0-3]?\d(?P=dot){_YEAR}|[0-3]\d\.[0-3]\d\.\d\d)"
# `1.10` is one number, so that it is never taken for `1`, `10` or `1.1`.
_TOKEN = re.compile(
    rf"(?P<date>(?:{_YEAR_FIRST}|(?P<written>{_YEAR_LAST}){_NO_MONTH_AND_DAY}|(?P<worded>{_IN_WORDS})){_TIME}(?!\d))"
    r"|(?P<number>[0-9]+(?:\.[0-9]+)*)|(?P<word>[^\W0-9_]+)"
)
# In `Day -7`, but not in `week-4` or `P01 - 2`.
_SIGN = re.compile(r"(?:^|(?<=[^\W\d_][ _]))[-\u2013]|\u2212")
MINUS = "minus"


class Token(NamedTuple):
    text: str  # in lower case
    kind: Literal["word", "number", "date"]
    glued: bool  # to the token before it; a capital after a small letter separates, as in `InterviewP07`
    day: str = ""  # of a date: ISO where its month is clear, else as it is written
    depth: int = 0  # how many folders lie above it

    @property
    def value(self) -> str:
        """Without leading zeros."""
        return self.text.lstrip("0") or "0" if self.text.isdecimal() else self.text

    @property
    def is_year(self) -> bool:
        return not self.glued and bool(re.fullmatch(_YEAR, self.text))


def tokenise(name: str) -> tuple[Token, ...]:
    return tuple(_tokens(unicodedata.normalize("NFKC", name)))


def _tokens(name: str) -> Iterator[Token]:
    last_end, depth, signs = -1, 0, {sign.end() for sign in _SIGN.finditer(name)}
    for match in _TOKEN.finditer(name):
        depth += name.count("/", max(last_end, 0), match.start())
        if match["number"] and match.start() in signs:
            yield Token(MINUS, "word", False, "", depth)
        text, glued, last_end = match[0], match.start() == last_end, match.end()
        if match["date"]:
            yield Token(text.casefold(), "date", False, _day(match), depth)
        elif match["number"]:
            yield Token(text, "number", glued, "", depth)
        else:
            cuts = [at for at in range(1, len(text)) if text[at - 1].islower() and text[at].isupper()]
            for start, end in pairwise([0, *cuts, len(text)]):
                yield Token(text[start:end].casefold(), "word", glued and not start, "", depth)


def _day(date: re.Match[str]) -> str:
    if worded := date["worded"]:
        month = next(number for number, name in enumerate(_MONTHS, 1) if name[:3] in worded.casefold())
        day, year = re.findall(r"\d+", worded)
        return f"{year}-{month:02}-{int(day):02}"
    return f"{date['year']}-{date['month']}-{date['day']}" if date["year"] else re.sub("[-_]", "/", date["written"])


def spelling(tokens: Sequence[Token], *, zeros: bool = True) -> str:
    """The same for names that differ only in case and separators or, without `zeros`, in leading zeros."""
    pieces = []
    for place, token in enumerate(tokens):
        if place and token.kind != "word" and tokens[place - 1].kind != "word":
            pieces.append("-")
        pieces.append(token.text if zeros else token.value)
    return "".join(pieces)


def loose(name: str) -> str:
    return spelling(tokenise(name), zeros=False)


def unify_spellings(names: Sequence[str], visits: Sequence[str] | None = None) -> list[str]:
    """Ids that differ in case or separators are one. So are `P7` and `P07`, if their rows are different visits."""
    groups = defaultdict(list)
    for index, name in enumerate(names):
        groups[loose(name) or name].append(index)
    unified = list(names)
    for indices in groups.values():
        one_person = visits is not None and len({visits[index] for index in indices}) == len(indices)
        first: dict[str, str] = {}
        for index in indices:
            unified[index] = first.setdefault("" if one_person else spelling(tokenise(names[index])), names[index])
    return unified


def runs(tokens: Sequence[Token], longest: int) -> Iterator[tuple[int, int]]:
    """The start and end of every run of tokens."""
    for start in range(len(tokens)):
        for end in range(start + 1, min(start + longest, len(tokens)) + 1):
            yield start, end


def outermost(spans: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """`P07_v1` is meant, and not the `P07` inside it."""
    return [span for span in spans if not any(s != span and s[0] <= span[0] and span[1] <= s[1] for s in spans)]

"""Ratings such as "two out of ten", in plain English words.

The tuned encoder knows that much mood is good and much anxiety is bad. It did not learn to follow a scale whose ends
are named, as in "where ten is the worst", so rules do that.
"""

import re
from math import nan

from lowtone.features.text.sentences import names_scale

# The level for each tenth of a scale, by what its top means.
RATED_LEVELS = {"well": (3, 3, 3, 2, 2, 1, 0, 0, -1, -1, -1), "ill": (0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3)}
UNITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
TENS = ("zero", "ten", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety", "hundred")

_VALUES = {"nought": 0} | {word: n for n, word in enumerate(UNITS)} | {word: 10 * n for n, word in enumerate(TENS)}
_SPELLED = re.compile(rf"\b(?:(?:a|one) (?=hundred))?(?<!hard )(?<!tough )(?<!that )(?<!this )({'|'.join(_VALUES)})\b")
_SOON_A_NUMBER = re.compile(r"(?:\S+ ){0,7}?(\d{1,3})\b")
_OUT_OF = re.compile(r"\b(\d{1,3}) out of\b")
_REMARK = re.compile(r"(\d+ out of \d+) (?!being|meaning)")  # "two out of ten, the worst yet" names no end
_RANGE = re.compile(r"\b(?:out of|[01] (?:to|and|through)|to) (\d{1,3})\b")
_BARE_NUMBER = re.compile(r"(?:(?:an?|about|maybe|probably|like|i'd|say|it's) )*[1-9]\d*(?: or \d+)?")
_ASKS_A_NUMBER = re.compile(r"\b(?:how (?:many|much|often|long)|what time|when|rate|score)\b")
_END = re.compile(
    r"\b(\d{1,3}) (?:is|being|means?|meaning|as|equals|represent\w+|would be|(?=the (?:\w+est|worst|most|least)\b))"
    r"(?! ?(?:your|the (?:last|past)) )((?: ?\b(?!(?:\d+|how|what|where|your|rate)\b)[\w']+){1,6})"
)
_BAD = re.compile(
    r"\b(?:wors[et]|bad|terrible|awful|dreadful|horrible|poor|severe|unbearable|bottom|miser|sad|unhapp|depress|down\b"
    r"|hopeless|despair|suicid|anxi|panic|worr|stress|nervous|tense|exhaust|tired|drained|problem|trouble"
    r"|distress|guilt)"
)
_GOOD = re.compile(
    r"\b(?:best|better|good|great\b|excellent|wonderful|brilliant|fantastic|amazing|perfect|fine|well\b|normal|top of"
    r"|happ|cheerful|calm|relaxed|peace|rested|energ|appetite|interest|motivat|confiden|hope(?:ful)?\b)"
)
_AMOUNT = re.compile(
    r" ?(?:the |very |as |a )*(?:none|not|nothing|low\w*|high\w*|least|most|extreme\w*|much|lot|m(?:ax|in)imum)"
    r"(?:$| (?:and|to|as|at|you|it|can|could|would|is|are|do|please|possible|imaginable|ever)\b)"
)
_DENIED = re.compile(
    r"\b(?:no|not|never|least|without|free|can't|cannot|couldn't)\b(?! (?:be|feel|get) \w+(?:er|se)\b)"
)
# "Two out of ten" in digits, and in German, Spanish, French, Italian, Portuguese, Dutch and Mandarin.
_IN_ANY_LANGUAGE = re.compile(
    r"\b(?:\d\d?|null?|eins?|zwei|drei|vier|fünf|sechs|sieben|acht|neun|zehn|[czs]ero|zéro|un[oe]?|um|dos|deux|due|dois"
    r"|tres?|três|trois|cuatro|quatre|quatt?ro|cinco|cinq(?:ue)?|seis?|six|siete|sept|sett?e|ocho|huit|otto|oito|nueve"
    r"|neuf|nove|diez|dix|dieci|dez|een|één|twee|drie|vijf|zes|zeven|negen|tien)"
    r" (?:(?:von|de|sobre|sur|su|em|van|op|uit) (?:de )?(?:10|zehn|diez|dix|dieci|dez|tien)|10)\b"
    r"|\b\d\d? \w{1,4} 10\b|[满滿]分|[打给給是有](?:\d\d?|[零一二两兩三四五六七八九])分(?![钟鐘])"
)


def holds_rating(plain: str) -> bool:
    return names_scale(plain) or bool(_IN_ANY_LANGUAGE.search(plain))


def gives_rating(question: str, answer: str) -> bool:
    """Whether the answer soon comes to a number on the question's scale."""
    return names_scale(question) and bool(_SOON_A_NUMBER.match(_in_digits(answer)))


def lacks_scale(question: str, answer: str) -> bool:
    """A bare number after "and your sleep" is on some scale, but either end of it may be the bad one."""
    bare = _BARE_NUMBER.fullmatch(_in_digits(answer))
    return bool(bare and not (names_scale(question) or _ASKS_A_NUMBER.search(question)))


def level_by_ends(question: str, answer: str) -> float | None:
    """That of a rating whose scale has a good and a bad end, or NaN where its ends are named and not understood."""
    if not (gives_rating(question, answer) or names_scale(answer)):
        return None
    said = _in_digits(answer)
    words = " | ".join([_in_digits(question), *_REMARK.split(said)])
    top = max(map(int, _RANGE.findall(words)), default=10)
    ends = [(int(number) == top, name) for number, name in _END.findall(words) if int(number) in (0, 1, top)]
    directions = {_direction(*end) for end in ends} - {None}
    if not directions and all(_AMOUNT.match(name) for _, name in ends):
        return None
    number = _OUT_OF.search(said) or _SOON_A_NUMBER.match(said)
    if len(directions) != 1 or not number or not 1 < top >= int(number[1]):
        return nan
    bottom = top < 10  # three is the middle of five
    return RATED_LEVELS[str(directions.pop())][max(0, int(number[1]) - bottom) * 10 // (top - bottom)]


def _direction(is_top: bool, name: str) -> str | None:
    """What the top of a scale means, given the name of one end."""
    bad = bool(_BAD.search(name) or (is_top and re.search(r"\blow", name)))
    if not (bad or _GOOD.search(name)):
        return None
    return "ill" if (bad != bool(_DENIED.search(name))) == is_top else "well"


def _in_digits(plain: str) -> str:
    return _SPELLED.sub(lambda found: str(_VALUES[found[1]]), plain)

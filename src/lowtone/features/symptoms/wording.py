"""Words as the reader sees them: typed and transcribed text are made alike, so that style can tell it nothing."""

import re
import unicodedata
from itertools import groupby

import regex

_WORD = regex.compile(r"[\p{L}\p{M}\p{N}']+")  # with marks, which `re` takes for punctuation in Thai and Hindi
_ASSENT = re.compile(r"\b(?:uh[- ]?huh|um[- ]hum|m+[- ]?hm+)\b")
_DISSENT = re.compile(r"\b(?:uh[- ]uh|huh[- ]uh|nuh[- ]uh)\b(?=\W*$)")
_FILLER = re.compile(r"u+[hm]+|e+r+m*|a+h+|h+m+|m{2,}|o+h+")
_YES_OR_NO = re.compile(r"(?:(?:yes|yeah|yep|no|nope|right|sure|well|so)(?: |$))+")
_OPEN_QUESTION = re.compile(
    r"(?:(?:and|so|well|okay|now|right) )*(?:(?:how|what|why)(?:'\w+)?(?! about)|describe|tell me (?:about|how|what))"
    r"(?: \S+){1,3}(?P<rest> .*)?"
)
_CLOSED_QUESTION = re.compile(r"\b(?:(?:do|does|did|are|is|have|has|were|can) (?:you|it|there)|any\w*)\b")
_NUMBER = r"\b(?:\d+|zero|nought|one|two|three|four|five|six|seven|eight|nine|ten|twelve|\w+teen|\w+ty|hundred)\b"
_SOME = r"few|many|several|some|more|thousand|\b(?:the|in|\w+s of|lot of|couple(?: of)?)"  # kilometres
_HARM = regex.compile(
    r"sui[cz]id|selbstmord|zelfmoord|自[杀殺残]|ฆ่าตัวตาย|self ?harm|overdos|better off dead|wants? to die|worth living"
    r"|\bkeep(?:ing)? (?:my|your)self safe|\bsafe (?:being )?(?:alone|on (?:my|your) own)"
    r"|(?:\btop(?:ping)?|\bneck(?:ing)?|(?<!\b(?:it|them|that|this) )\boff(?:ing)?) (?:my|ma|me|your)sel"
    rf"|\bun ?aliv|\bsewer ?slid|\bdignitas|(?<!(?:\d|{_NUMBER}|{_SOME}) )\bkms\b"
    r"|\b(?:kill|harm|hang)(?:ing)? (?:my|your|her|him)self|(?:thoughts?|think|thinking) (?:of|about) hurting \w+self"
    r"|\b(?:end(?:ing)? (?:my|your)|t(?:ake|aking|ook) (?:my|your|her|his) own) (?:own )?life\b"
    r"|\b(?:took|taken|swallowed) (?:[1-9]\d|\w+ty|\w+teen|all (?:the|my)|a (?:whole )?(?:bottle|packet|box) of) "
    r"(?:\w+ )?(?:pills|tablets|paracetamol)"
)
_HARM_WORD = regex.compile(rf"\w*(?:{_HARM.pattern})\w*")
_NO_MEANS_DANGER = re.compile(r"worth living|\bsafe\b")
_RANGE = re.compile(r"\b([01]) ?[-–] ?(5|10|100)\b")
_FRACTION = re.compile(r"(?<![\d/])(\d{1,3}) ?/ ?(5|10|100)(?![\d/])")
_NEW_CLAUSE = re.compile(
    r"(?<! and) (?=(?:and then|and|but|so|then) (?:i|my|we|he|she|they|the|it|there)(?:'?(?:m|d|s|ve|re|ll))? )"
)
_SHORTEST_CLAUSE = 5  # words
_DENIALS = """no nope nah never not none nothing at all ever absolutely definitely certainly of course god goodness gosh
heavens i i'm i've i'd am have haven't had do don't did didn't would wouldn't any anything thought thoughts think felt
feel about it that like the sort kind such thing way or and myself"""
_DENYING = frozenset(_DENIALS.split())


def plain_words(text: str, *, english: bool) -> str:
    """Lower case, without punctuation or stammers. Fillers go only in English, since some are words elsewhere."""
    text = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    if english:
        text = _RANGE.sub(r"\1 to \2", _FRACTION.sub(r"\1 out of \2", text))
        text = _DISSENT.sub("no", _ASSENT.sub("yeah", text))
    words = (word.strip("'") for word in _WORD.findall(text))
    kept = (word for word in words if word and not (english and _FILLER.fullmatch(word)))
    return " ".join(word for word, _ in groupby(kept))


def only_acknowledges(question: str, answer: str) -> bool:
    """Whether plain English words are a bare yes or no to a question that asks for neither, as "how have you been"."""
    asked = _YES_OR_NO.fullmatch(answer) and _OPEN_QUESTION.fullmatch(question)
    return bool(asked and not _CLOSED_QUESTION.search(asked["rest"] or ""))


def is_flat_denial(question: str, answer: str) -> bool:
    """Whether plain English words hold nothing but a no and the question's own words. "Not yet" is no such denial."""
    added = set(_HARM_WORD.sub(" ", answer).split()) - set(question.split())
    return added <= _DENYING and not _NO_MEANS_DANGER.search(question)


def clauses(plain: str) -> list[str]:
    """Plain English words, cut where a full stop might as well stand. No piece is left too short to mean anything."""
    pieces: list[str] = []
    for piece in _NEW_CLAUSE.split(plain):
        if pieces and min(len(piece.split()), len(pieces[-1].split())) < _SHORTEST_CLAUSE:
            pieces[-1] += f" {piece}"
        else:
            pieces.append(piece)
    return pieces


def names_harm(plain: str) -> bool:
    """Whether plain words name suicide or self-harm outright. Among many others, an encoder can overlook even these."""
    return bool(_HARM.search(plain))

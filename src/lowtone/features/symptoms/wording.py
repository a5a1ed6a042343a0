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
_HARM = re.compile(
    r"sui[cz]id|selbstmord|zelfmoord|自[杀殺残]|ฆ่าตัวตาย|self ?harm|overdos|better off dead|wants? to die|worth living"
    r"|\bkeep(?:ing)? (?:my|your)self safe|\bsafe (?:being )?(?:alone|on (?:my|your) own)"
    r"|\b(?:top(?:ping)?|unaliv\w+) (?:my|ma|me|your)sel"
    r"|\b(?:kill|harm|hang)(?:ing)? (?:my|your|her|him)self|(?:thoughts?|think|thinking) (?:of|about) hurting \w+self"
    r"|\b(?:end(?:ing)? (?:my|your)|t(?:ake|aking|ook) (?:my|your|her|his) own) (?:own )?life\b"
    r"|\b(?:took|taken|swallowed) (?:[1-9]\d|\w+ty|\w+teen|all (?:the|my)|a (?:whole )?(?:bottle|packet|box) of) "
    r"(?:\w+ )?(?:pills|tablets|paracetamol)"
)
_HARM_WORD = re.compile(rf"\w*(?:{_HARM.pattern})\w*")
_NO_MEANS_DANGER = re.compile(r"worth living|\bsafe\b")
_DENIALS = """no nope nah never not none nothing at all ever absolutely definitely certainly of course god goodness gosh
heavens i i'm i've i'd am have haven't had do don't did didn't would wouldn't any anything thought thoughts think felt
feel about it that like the sort kind such thing way or and myself"""
_DENYING = frozenset(_DENIALS.split())


def plain_words(text: str, *, english: bool) -> str:
    """Lower case, without punctuation or stammers. Fillers go only in English, since some are words elsewhere."""
    text = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    if english:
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


def names_harm(plain: str) -> bool:
    """Whether plain words name suicide or self-harm outright. Among many others, an encoder can overlook even these."""
    return bool(_HARM.search(plain))

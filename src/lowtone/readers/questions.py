"""Who asks the questions. Talk time and who speaks first say nothing: a low participant may say very little."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from lowtone.study import Turn

_SENTENCE = re.compile(r"[^.!?。！？؟]+[.!?。！？؟]*")
_MARK = re.compile(r"[?？؟¿]|(?<=[α-ωά-ώ]);")
# Asked in form only: to keep the floor, or to hear something again.
_RHETORICAL = re.compile(
    r"(?:^|[,，] ?)(?:right|okay|ok|yeah|no|huh|eh|hello|sorry|pardon|what|really|oder|ne|nicht wahr|verdad|sabes|"
    r"hein|vero|sai|né|toch|да|对吧)\W*$|(?<!do )\byou know\W*$|know what i mean\W*$"
)
_YOU = r"(?:you|your)\b"
# For requests, and for text with no punctuation, as recognisers and Thai write it.
_WORDED = re.compile(
    r"\b(?:tell me|talk me through|walk me through|describe|erzählen sie|erzähl mir|cuénteme|cuéntame|hábleme|"
    r"parlez-moi|racontez|mi racconti|mi parli|vertel eens|расскажите)\b|请你?(?:说|讲|谈|描述)|(?:说说|谈谈|讲讲)你|ช่วยเล่า"
)
_UNPUNCTUATED = re.compile(
    rf"\b(?:do|did|are|were|have|would|can|could|how's|what's|how is|what is|how about|what about) {_YOU}|"
    r"\b(?:haben|sind|können|fühlen|waren) sie\b|\b(?:hast|bist|kannst|fühlst) du\b|\w-(?:vous|tu)\b|est-ce que|"
    r"\b(?:cómo|qué|cuándo|cuánto|dónde)\b|"
    r"[吗嗎呢](?: |$)|怎么样|怎麼樣|有没有|是不是|(?:です|ます|した)か(?: |$)|(?:나요|까요|습니까)(?: |$)|"
    r"(?:ไหม|มั้ย|หรือเปล่า|หรือไม่|อย่างไร|ยังไง|อะไร|เมื่อไหร่|ที่ไหน|แค่ไหน)(?:บ้าง)?(?:คะ|ครับ)?(?: |$)"
)
_SECOND_PERSON = re.compile(r"\b(?:you|your|ihnen|ihre?|du|dich|dir|usted|vous|votre|вы|вас|вам)\b|[你您]|คุณ|あなた")
_FIRST_PERSON = re.compile(r"\b(?:i|my|ich|meine?|yo|je|mon|я|меня)\b|我|ผม|ฉัน|หนู|私")

_LEAD = 1.5  # in standard deviations of a fair coin's count
_RATIO = 2


def find_participant(turns: Sequence[Turn], speakers: Sequence[str]) -> str | None:
    """The one speaker whom every other clearly outdoes in asking; None where there is no such speaker."""
    asked = count_questions(turns)
    least, *others = sorted(speakers, key=lambda speaker: asked[speaker])
    if not all(_clearly_more(asked[other], asked[least]) for other in others):
        return None
    # An asker who also talks more about themselves is an anxious participant, or a sign of mixed-up labels.
    lean = _self_reference(turns)
    return None if any(lean[other] > lean[least] + 0.15 for other in others) else least


def count_questions(turns: Sequence[Turn]) -> Counter[str]:
    """For each speaker, the turns that hold a question or a request to tell."""
    punctuated = {turn.speaker for turn in turns if _MARK.search(turn.text)}
    return Counter(turn.speaker for turn in turns if _asks(turn.text.casefold(), bool(punctuated)))


def _asks(text: str, punctuated: bool) -> bool:
    if _WORDED.search(text) or (not punctuated and _UNPUNCTUATED.search(text)):
        return True
    return any(_MARK.search(s) and not _RHETORICAL.search(s.strip()[-60:]) for s in _SENTENCE.findall(text))


def _clearly_more(more: int, fewer: int) -> bool:
    if fewer == 0:
        return more >= 2
    return more >= _RATIO * fewer and more - fewer >= _LEAD * math.sqrt(more + fewer)


def _self_reference(turns: Sequence[Turn]) -> dict[str, float]:
    """`I` as a share of `I` and `you`; one half in a language whose pronouns are not listed."""
    first: Counter[str] = Counter()
    second: Counter[str] = Counter()
    for turn in turns:
        text = turn.text.casefold()
        first[turn.speaker] += len(_FIRST_PERSON.findall(text))
        second[turn.speaker] += len(_SECOND_PERSON.findall(text.replace("you know", "")))
    return {speaker: (first[speaker] + 2) / (first[speaker] + second[speaker] + 4) for speaker in first}

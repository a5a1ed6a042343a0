"""Who asks the questions. Talk time and who speaks first say nothing: a low participant may say very little."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from lowtone.study import Turn

_SENTENCE = re.compile(r"[^.!?。！？؟]+[.!?。！？؟]*")
_STOP = re.compile(r"[.!?。！？؟]")
_MARK = re.compile(r"[?？؟¿]|(?<=[α-ωά-ώ]);")
# Asked in form only: to keep the floor, or to hear something again.
_RHETORICAL = re.compile(
    r"(?:^|[,，] ?)(?:right|okay|ok|yeah|no|huh|eh|hello|sorry|pardon|what|really|oder|ne|nicht wahr|verdad|sabes|"
    r"hein|vero|sai|né|toch|да|对吧)\W*$|(?<!do )\byou know\W*$|know what i mean\W*$"
)
_REQUEST = re.compile(
    r"(?:^|[,.!] |\b(?:please|so|and|now|you) )(?:tell me|talk me through|walk me through|describe)\b|"
    r"\b(?:erzählen sie|erzähl mir|cuénteme|cuéntame|hábleme|parlez-moi|racontez|mi racconti|mi parli|vertel eens)\b|"
    r"расскажите|请你?(?:说|讲|谈|描述)|(?:说说|谈谈|讲讲)你|ช่วยเล่า"
)
# Somebody else's question, retold.
_REPORTED = re.compile(
    r"\b(?:said|says|asked|asks|asking|(?:was|were|['’]m|['’]s|am|is) like)(?: (?:to )?me)?(?:[,:] | ['‘\"“])"
)
# For text with no question marks, as some recognisers and Thai write it.
_UNPUNCTUATED = re.compile(
    r"\b(?:do|did|are|were|have|would|can|could|how's|what's|how is|what is|how about|what about) your?\b|"
    r"\b(?:like|want) you (?:\w+ )?to (?:tell|talk|introduce|describe|think)\b|\btell us\b|"
    r"\b(?:haben|sind|können|fühlen|waren) sie\b|\b(?:hast|bist|kannst|fühlst) du\b|\w-(?:vous|tu)\b|est-ce que|"
    r"\b(?:cómo|qué|cuándo|cuánto|dónde)\b|"
    r"[吗嗎呢](?: |$)|怎么样|怎麼樣|有没有|是不是|(?:です|ます|した)か(?: |$)|(?:나요|까요|습니까)(?: |$)|"
    r"(?:ไหม|มั้ย|หรือเปล่า|หรือไม่|อย่างไร|ยังไง|อะไร|เมื่อไหร่|ที่ไหน|แค่ไหน)(?:บ้าง)?(?:คะ|ครับ)?(?: |$)"
)
# For each language, the words for oneself and for the person spoken to.
_PRONOUNS = [
    (re.compile(first), re.compile(second))
    for first, second in (
        (r"\b(?:i|my)\b", r"\b(?:you(?! know)|your)\b"),
        (r"\b(?:ich|mich|mir|meine?)\b", r"\b(?:sie|ihnen|ihre?|du|dich|dir|deine?)\b"),
        (r"\b(?:je|j|moi|mon|ma)\b", r"\b(?:vous|votre|vos|tu|toi)\b"),
        (r"\b(?:yo|mi|mis|estoy|tengo|siento)\b", r"\b(?:usted|tú|tus?|estás|tienes|sientes?)\b"),
        (r"\b(?:io|mio|mia|ho|sento)\b", r"\b(?:lei|tuo|tua|hai|senti|sente)\b"),
        (r"\b(?:eu|meu|minha|estou|tenho)\b", r"\b(?:você|seu|sua)\b"),
        (r"\b(?:ik|mijn|mij)\b", r"\b(?:u|uw|je|jij|jouw?)\b"),
        (r"\b(?:я|меня|мне)\b", r"\b(?:вы|вас|вам|ты|тебя)\b"),
        ("我(?![们們])", "[你您]"),
        ("ผม|ฉัน|หนู", "(?<!ขอบ)คุณ"),
    )
]

_SENTENCE_CHARACTERS = 80
# How many questions, with what share of the sentences.
_MANY = ((2, 0.06), (4, 0.03), (10, 0))
_MANY_FOR_ONE_PERSON = ((3, 0.34), (4, 0.25), (10, 0.1))
_FEWEST_ABOUT_ANOTHER, _SHARE_ABOUT_ANOTHER = 5, 0.15  # sentences that say `you` and not `I`
_SHORT_TEXT = 10  # sentences, of which an opening question is a real part
_TELLING_CHARACTERS = 50_000  # of each speaker
_MOST_QUESTIONS_A_ROW = 4
_RATIO = 2  # of the two counts of questions
_LEAD = 2  # in standard deviations of a fair coin's count
_CONFIRMING_GAP, _CONTRADICTING_GAP = 0.3, -0.15  # in the share of `I`
_CHATTING_LEAN, _FEWEST_OWN, _AS_OFTEN = 0.4, 4, 2 / 3  # the share of `I`, its count, and that over the other's
_ASKING_SHARE = 1 / 3  # of a speaker's rows


def find_participant(turns: Sequence[Turn], speakers: Sequence[str]) -> str | None:
    """The one speaker whom all the others question; None where that is not clear.

    An interviewer asks clearly more. Asking at least as much is enough where the talk is plainly about the other.
    Someone who asks now and then, and tells of themselves as the other does, is in a chat, and may be either.
    """
    asked, pronouns = count_questions(turns), _pronoun_counts(turns)
    rows = Counter(turn.speaker for turn in turns)
    # `I` as a share of `I` and `you`. Two of each are added, so that a few words move the share little.
    lean = {speaker: (own + 2) / (own + other + 4) for speaker, (own, other) in pronouns.items()}

    def chats(one: str, other: str) -> bool:
        tells = lean[one] > _CHATTING_LEAN and pronouns[one][0] >= max(_FEWEST_OWN, _AS_OFTEN * pronouns[other][0])
        return tells and asked[one] < _ASKING_SHARE * rows[one]

    def interviews(one: str, other: str) -> bool:
        if lean and chats(one, other):
            return False
        gap = lean[other] - lean[one] if lean else 0
        if gap >= _CONFIRMING_GAP:
            return asked[one] >= max(asked[other], 1)
        return gap > _CONTRADICTING_GAP and _clearly_more(asked[one], asked[other])

    # A stray row that a service gave to a second speaker answers nobody.
    answering = (name for name in speakers if rows[name] * _MOST_QUESTIONS_A_ROW >= asked.total() - asked[name])
    return next((name for name in answering if all(interviews(o, name) for o in speakers if o != name)), None)


def count_questions(turns: Sequence[Turn]) -> Counter[str]:
    """For each speaker, the turns that hold a question or a request to tell."""
    return Counter(turn.speaker for turn, asks in zip(turns, asking_turns(turns), strict=True) if asks)


def asking_turns(turns: Sequence[Turn]) -> list[bool]:
    punctuated = any(_MARK.search(turn.text) for turn in turns)
    return [_asks(turn.text.casefold(), punctuated) for turn in turns]


def asks(text: str) -> bool:
    """Whether punctuated words hold a question or a request to tell."""
    return _asks(text.casefold(), punctuated=True)


def sentences_in(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE.findall(text)]


def questions_in(text: str) -> list[str]:
    return list(filter(asks, sentences_in(text)))


def is_about_speaker(sentence: str) -> bool:
    """Whether it says `I` and not `you`, and asks nothing."""
    text = sentence.casefold().replace("i mean", "")
    return any(first.search(text) and not second.search(text) for first, second in _PRONOUNS) and not asks(text)


def is_about_listener(text: str) -> bool:
    """Whether it says `you` and not `I`, or is a request to tell."""
    text = text.casefold()
    is_own = any(first.search(text) for first, _ in _PRONOUNS)
    return bool(_REQUEST.search(text)) or (not is_own and any(second.search(text) for _, second in _PRONOUNS))


def questions_another(turns: Sequence[Turn], *, presumed_alone: bool = False) -> bool:
    """Whether words under one name put so many questions to somebody that an interviewer must be speaking.

    It takes more where the name or the voice says that this is the participant alone.
    """
    text = " ".join(turn.text for turn in turns if turn.text).casefold()
    punctuated = bool(_MARK.search(text))
    bars = _MANY_FOR_ONE_PERSON if presumed_alone else _MANY
    signs = sum(len(pattern.findall(text)) for pattern in (_MARK if punctuated else _UNPUNCTUATED, _REQUEST))
    if presumed_alone and signs < min(bars)[0]:
        return False
    # Cues cut sentences anywhere, so they are joined first.
    sentences = [piece for sentence in _SENTENCE.findall(text) for piece in _in_pieces(sentence)]
    questions = [sentence for sentence in sentences if _asks(sentence, punctuated) and not _is_retold(sentence)]
    if not questions:
        return False
    first, second = max(_PRONOUNS, key=lambda language: sum(len(each.findall(text[:4000])) for each in language))
    # People who talk alone ask themselves. A question that says neither `I` nor `you` counts half.
    asked = sum(1 if second.search(q) or _REQUEST.search(q) else 0 if first.search(q) else 0.5 for q in questions)
    count = len(sentences) if _STOP.search(text) else max(len(sentences), len(turns))
    if any(asked >= fewest and asked >= share * count for fewest, share in bars):
        return True
    if presumed_alone or asked < 1:
        return False
    # A counsellor may ask little, and still speak of the other all the time.
    about_another = sum(bool(second.search(sentence) and not first.search(sentence)) for sentence in sentences)
    opens_asking = punctuated and questions[0] is sentences[0] and count <= _SHORT_TEXT
    return opens_asking or about_another >= max(_FEWEST_ABOUT_ANOTHER, _SHARE_ABOUT_ANOTHER * count)


def alternates(turns: Sequence[Turn]) -> bool:
    """Whether the rows are a question and its answer, time after time, with no exception."""
    asks = asking_turns(turns)
    is_regular = len(turns) >= 6 and asks == [True, False] * (len(turns) // 2)
    # A question that something follows may have its answer in the same row.
    return is_regular and all(_ends_asking(turn.text) for turn in turns[::2])


def _ends_asking(text: str) -> bool:
    return all(_asks(sentence, punctuated=True) for sentence in _SENTENCE.findall(text.casefold())[-1:])


def _is_retold(sentence: str) -> bool:
    """`She said, how are you?`, but not `As you said, is it hard?`."""
    report = _REPORTED.search(sentence)
    return report is not None and not re.search(r"\byou\b", sentence[: report.start()])


def _in_pieces(sentence: str) -> list[str]:
    """Text with no stops at all, in pieces of a sentence's usual length."""
    if len(sentence) < 4 * _SENTENCE_CHARACTERS and _STOP.search(sentence):
        return [sentence]
    return [sentence[at : at + _SENTENCE_CHARACTERS] for at in range(0, len(sentence), _SENTENCE_CHARACTERS)]


def _asks(text: str, punctuated: bool) -> bool:
    if _REQUEST.search(text) or (not punctuated and _UNPUNCTUATED.search(text)):
        return True
    sentences = _SENTENCE.findall(text) if _MARK.search(text) else ()
    return any(_MARK.search(s) and not _RHETORICAL.search(s.strip()[-30:]) for s in sentences)


def _clearly_more(more: int, fewer: int) -> bool:
    if fewer == 0:
        return more >= 2
    return more >= _RATIO * fewer and more - fewer >= _LEAD * math.sqrt(more + fewer)


def _pronoun_counts(turns: Sequence[Turn]) -> dict[str, tuple[int, int]]:
    """For each speaker, how often they say `I` and `you`. Empty where no listed language has both in the text."""
    said = defaultdict(list)
    for turn in turns:
        said[turn.speaker].append(turn.text.casefold())
    texts = {speaker: " ".join(parts)[:_TELLING_CHARACTERS] for speaker, parts in said.items()}
    sample = " ".join(text[:2000] for text in texts.values())
    hits = [min(len(pattern.findall(sample)) for pattern in language) for language in _PRONOUNS]
    first, second = _PRONOUNS[hits.index(max(hits))]
    counts = {speaker: (len(first.findall(text)), len(second.findall(text))) for speaker, text in texts.items()}
    return counts if max(hits) > 1 else {}

"""The participant's sentences, found in each answer's words alone, wherever its rows or cues were cut."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence, Sized
from dataclasses import dataclass
from itertools import accumulate, pairwise

from sentencex import segment

from lowtone.features.instance import Instance
from lowtone.features.text.instances import answers, has_interviewer
from lowtone.progress import progress
from lowtone.study import Interview, Turn

_ROWS_AT_ONCE = 2000
_LONGEST_SENTENCE, _LONGEST_UNPUNCTUATED, _SHORTEST_CLAUSE = 48, 26, 5  # words
_LONGEST_UNSPACED = 200  # characters without a space
_WORDS_OF_A_QUESTION, _WORDS_WITH_A_SCALE = 24, 48
_SENTENCES_AFTER_A_SCALE = 3
_WORDS_NEAR_THE_QUESTION = 4  # "Yes. Most nights." answers it twice
_WORDS_OF_A_REMARK = 6  # "Take your time."

_ASKS = ("?", "？")
_HESITATES = re.compile(r"(?:\W*\b(?:u+[hm]+|e+r+m*|h+m+|well)\b)*\W*", re.IGNORECASE)
_TOP = r"(?:5|10|100|five|ten|(?:a |one )?hundred)\b"
_SCALE = re.compile(
    rf"\bout of {_TOP}|\bscale (?:of|from)\b|\b(?:0|1|zero|nought|one)(?: to | and | through |-){_TOP}", re.IGNORECASE
)
_FOLLOWS_UP = re.compile(
    r"(?:and )?(?:how (?:often|much|bad(?:ly)?)\b.{0,12}|(?:out of|on a scale \w+ \w+ to) \w+\W*)", re.IGNORECASE
)
_OF_THE_PAST = re.compile(r"(?:(?:and|so)\W+)?(?:were|was|did|had)\b", re.IGNORECASE)
_WORD = re.compile(rf"\S{{1,{_LONGEST_UNSPACED}}}")
_ENDS_A_SENTENCE = re.compile(r"[.!?。！？]\W*$")
_LINKS = frozenset("and but so then well however although also sometimes".split())  # noqa: SIM905
_SUBJECTS = frozenset("i i'm i've i'd i'll my it it's he he's she she's we they there there's this".split())  # noqa: SIM905
_LEADS_ON = _LINKS | frozenset(
    [
        "that",
        "when",
        "if",
        "because",
        "as",
        "what",
        "which",
        "how",
        "why",
        "where",
        "like",
        "than",
        "think",
        "feel",
        "know",
        "say",
        "said",
        "says",
        "the",
        "a",
        "of",
        "to",
        "in",
        "on",
        "for",
        "with",
        "about",
        "at",
        "by",
        "from",
        "is",
        "was",
        "am",
        "are",
        "do",
        "make",
        "makes",
        "me",
        "or",
    ]
)


@dataclass(frozen=True)
class Sentence:
    instance: Instance
    question: str  # the end of what the interviewer said, where this sentence opens the answer; else empty
    share: float  # an answer of four sentences counts twice as much as an answer of one

    echo: bool = False  # it only repeats the question, and so says nothing

    @property
    def statement(self) -> str:
        return "" if self.echo else self.text

    @property
    def text(self) -> str:
        return self.instance.text or ""


def split_sentences(interview: Interview, language: str = "en") -> list[Sentence]:
    turns, found = interview.turns, []
    asked, question, answered = has_interviewer(turns), "", True
    for asking, rows in answers(turns) if asked else _monologue(turns):
        instances = list(_instances(turns, rows, language))
        question = _open_question(question, " ".join(turns[row].text for row in asking), answered, language)
        said = 0
        for instance in instances:
            text, near = instance.text or "", said < _WORDS_NEAR_THE_QUESTION
            echo = near and _echoes(text, question)
            found.append(Sentence(instance, question if near else "", len(instances) ** (-0.5 * asked), echo))
            said += 0 if echo or _HESITATES.fullmatch(text) else len(text.split())
        answered = said > 0 and not (len(instances) == 1 and text.endswith(_ASKS))
    return found


def names_scale(text: str) -> bool:
    """Whether English words name a scale for ratings, as "out of ten" does."""
    return bool(_SCALE.search(text))


def by_interview(items: Sequence[Sized]) -> list[slice]:
    """Where each interview's items lie among those of all."""
    return [slice(*ends) for ends in pairwise(accumulate(map(len, items), initial=0))]


def in_batches(interviews: Sequence[Interview]) -> Iterator[list[Interview]]:
    """Enough interviews at once to keep an encoder busy, and few enough for their vectors to fit in memory."""
    batches: list[list[Interview]] = []
    rows = _ROWS_AT_ONCE
    for interview in interviews:
        if rows >= _ROWS_AT_ONCE:
            batches.append([])
            rows = 0
        batches[-1].append(interview)
        rows += len(interview.turns)
    if len(batches) < 2:  # the encoders show their own progress
        yield from batches
        return
    with progress(None, "Reading the words", total=len(interviews), unit="interview") as bar:
        for batch in batches:
            yield batch
            bar.update(len(batch))


def _open_question(earlier: str, words: str, answered: bool, language: str) -> str:
    """A question stays open while the participant hesitates or asks back, and a brief follow-up adds to it."""
    latest = _last_question(words, language)
    count, asks = len(latest.split()), latest.endswith(_ASKS)
    if not answered and not asks and count <= _WORDS_OF_A_REMARK:
        return earlier or latest
    if asks and _FOLLOWS_UP.fullmatch(latest) and earlier.endswith(_ASKS):
        return _last_words(f"{earlier} {latest}")
    return latest


def _echoes(text: str, question: str) -> bool:
    """As where "Trouble sleeping?" is said back to the interviewer."""
    own, asked = (set(re.findall(r"\w+", each.lower())) for each in (text, question))
    return text.endswith(_ASKS) and 2 * len(own & asked) > len(own)


def _monologue(turns: Sequence[Turn]) -> Iterator[tuple[list[int], list[int]]]:
    """Rows stand alone, unless they are cues: timed, and punctuated wherever their sentences end."""
    rows = [row for _, (row,) in answers(turns)]
    cues = all(turns[row].start is not None for row in rows) and any(
        _ENDS_A_SENTENCE.search(turns[row].text) for row in rows
    )
    yield from [([], rows)] if cues else (([], [row]) for row in rows)


def _instances(turns: Sequence[Turn], rows: Sequence[int], language: str) -> Iterator[Instance]:
    texts = [turns[row].text for row in rows]
    starts = list(accumulate((len(text) + 1 for text in texts[:-1]), initial=0))
    whole = " ".join(texts)

    def time(place: int, offset: int) -> float | None:
        """A row's time is shared among its characters."""
        turn, share = turns[rows[place]], (offset - starts[place]) / len(texts[place])
        return (
            None if turn.start is None or turn.end is None else round(turn.start + share * (turn.end - turn.start), 3)
        )

    for low, high in _spans(whole, language):
        first, last = bisect_right(starts, low) - 1, bisect_left(starts, high) - 1
        start = time(first, low)
        start = turns[rows[first]].start if start is None else start
        yield Instance("text", whole[low:high], start, time(last, high), tuple(rows[first : last + 1]))


def _spans(text: str, language: str) -> Iterator[tuple[int, int]]:
    position = 0
    for sentence in filter(None, map(str.strip, segment(language, text))):
        position = text.index(sentence, position)
        words = list(_WORD.finditer(text, position, position + len(sentence)))
        longest = _LONGEST_SENTENCE if re.search(r"[.,;!?]", sentence) else _LONGEST_UNPUNCTUATED
        first = 0
        while len(words) - first > longest:
            places = range(first + _SHORTEST_CLAUSE, min(first + longest, len(words) - _SHORTEST_CLAUSE) + 1)
            cut = max(places, key=lambda at: (_break_strength(*(word[0] for word in words[at - 1 : at + 2])), at))
            yield words[first].start(), words[cut - 1].end()
            first = cut
        yield words[first].start(), words[-1].end()
        position += len(sentence)


def _break_strength(before: str, word: str, after: str) -> int:
    """How likely a clause begins at `word`. Other languages than English go by punctuation and length."""
    plain = [each.strip(",;").lower().replace("’", "'") for each in (before, word, after)]
    opens = 3 * (plain[1] in _LINKS and plain[2] in _SUBJECTS) + 2 * (plain[1] in _SUBJECTS)
    return before.endswith((",", ";")) + (0 if plain[0] in _LEADS_ON else opens)


def _last_question(text: str, language: str) -> str:
    """From the last question on, or else the last sentence; with what tells its scale, or the time that it means."""
    sentences = [sentence.strip() for sentence in segment(language, text) if sentence.strip()]
    asking = [number for number, sentence in enumerate(sentences) if sentence.endswith(_ASKS)]
    if not sentences:
        return ""
    last = asking[-1] if asking else len(sentences) - 1
    leans_back = _OF_THE_PAST.match(sentences[last]) and last - 1 not in asking
    first = max(0, last - bool(leans_back or _FOLLOWS_UP.fullmatch(sentences[last])))
    scales = (at for at in range(max(0, last - _SENTENCES_AFTER_A_SCALE), first) if names_scale(sentences[at]))
    return _last_words(" ".join(sentences[next(scales, first) :]))


def _last_words(question: str) -> str:
    words = _WORD.findall(question)[-_WORDS_WITH_A_SCALE:]
    return " ".join(words if names_scale(" ".join(words)) else words[-_WORDS_OF_A_QUESTION:])

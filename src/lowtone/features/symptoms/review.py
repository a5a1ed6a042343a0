"""Passages about suicide or self-harm, for a person to read. They are no part of any score."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import compress, groupby
from typing import TYPE_CHECKING

from lowtone.features.symptoms.findings import DEATH, Findings
from lowtone.features.symptoms.readings import read_interviews
from lowtone.features.symptoms.wording import is_flat_denial, names_harm, plain_words
from lowtone.features.text.instances import answers
from lowtone.features.text.language import study_languages
from lowtone.features.text.sentences import Sentence, split_sentences
from lowtone.readers.roles.questions import asks, is_about_listener
from lowtone.study import Interview, Passage, Turn

if TYPE_CHECKING:
    from lowtone.features.symptoms.reader import SymptomReader

_FOLLOW_UPS, _WORDS_OF_A_FOLLOW_UP = 3, 6
# With those that name harm, the words that send an interviewer's sentence to the reader.
_HINT = re.compile(
    r"\b(?:die|dying|dead|death|alive|end(?:ing)? (?:it|things|everything)|pills|tablets|rope|noose|wrists?|jump\w*)\b"
    r"|\b(?:(?:hurt|cut|burn|shoot|shot|drown|throw|poison)\w*|(?:of|about) \w+ing) myself"
    r"|(?:\bnot|n't|never) (?:\w+ ){0,3}(?:wake|woke|live|living|exist|born|go on|be (?:here|around))\b"
    r"|\b(?:reason to live|point in living|without me)\b"
    r"|umbring|umzubring|sterben|mourir|me tuer|morir|matarme|morrer|me matar|умереть|死|ตาย"
)
_I = re.compile(r"\b(?:i|me|my|myself)\b")
_TO_ANOTHER = re.compile(r"\b(?:you(?! know)|your\w*|ask|asking|questions?|topic|subject)\b")
_PARTLY = 0.25  # a reply: from here on its question is shown


def passages_to_review(interviews: Sequence[Interview]) -> dict[str, tuple[Passage, ...]]:
    """For each interview with words. Speech that may be the participant's is read too, since a miss costs the most."""
    from lowtone.features.symptoms.reader import load_reader, reader_name  # it imports torch

    found: dict[str, tuple[Passage, ...]] = {}
    waiting: dict[tuple[str, ...], list[Interview]] = defaultdict(list)
    for interview in interviews:
        turns = tuple(turn if turn.role else replace(turn, role="participant") for turn in interview.turns)
        if (heard := replace(interview, turns=turns)).has_words:
            waiting[tuple(study_languages([heard]))].append(heard)
    given = {interview.id: interview.turns for interview in interviews}
    for languages, own in waiting.items():
        reader = load_reader(reader_name(languages))
        for each, reading in zip(own, read_interviews(reader, own, languages[0]), strict=True):
            passages = [*_passages(each, *reading), *_of_interviewers(each, reader, languages[0])]
            passages.sort(key=lambda passage: passage.turns[0])
            found[each.id] = tuple(_with_speaker(passage, given[each.id]) for passage in passages)
    return found


def _with_speaker(passage: Passage, turns: Sequence[Turn]) -> Passage:
    if all(turns[row].role == "participant" for row in passage.turns):
        return passage
    return replace(passage, speaker=", ".join(dict.fromkeys(turns[row].speaker or "Unnamed" for row in passage.turns)))


def _of_interviewers(interview: Interview, reader: "SymptomReader", language: str) -> Iterator[Passage]:
    """What they say of their own risk, since roles can be wrong. For speed, the reader sees only what hints at it."""
    turns = [replace(turn, role="interviewer") for turn in interview.turns]
    spoken = (row for row, turn in enumerate(turns) if turn.text)
    for role, own in groupby(spoken, lambda row: interview.turns[row].role):
        rows = list(own)
        if role == "interviewer" and _hints(plain_words(" ".join(turns[row].text for row in rows), english=True)):
            for row in rows:
                turns[row] = replace(turns[row], role="participant")
    sentences = split_sentences(replace(interview, turns=tuple(turns)), language)
    if sentences := [each for each in sentences if _may_be_own_risk(each.text, language)]:
        findings = reader.read([each.text for each in sentences], [""] * len(sentences))
        for each in compress(sentences, findings.to_review):
            yield Passage(each.text, each.instance.start, each.instance.end, each.instance.turns)


def _hints(plain: str) -> bool:
    return names_harm(plain) or bool(_HINT.search(plain))


def _may_be_own_risk(sentence: str, language: str) -> bool:
    """True of "I told you I want to die", but not of "I must ask about suicide" or "I fear you want to die"."""
    plain = plain_words(sentence, english=True)
    if language != "en":  # many languages leave out the `I`
        return _hints(plain) and not asks(sentence) and not is_about_listener(sentence)
    first, *later = _TO_ANOTHER.split(plain)
    if asks(sentence):
        first, later = _from_i(first), []
    return any(_I.search(part) and _hints(part) for part in (first, *map(_from_i, later)))


def _from_i(words: str) -> str:
    return words[found.start() :] if (found := _I.search(words)) else ""


def _passages(interview: Interview, sentences: Sequence[Sentence], findings: Findings) -> Iterator[Passage]:
    """Each flagged sentence; and whatever is said to a question that names harm, even "I would rather not say"."""
    flagged, reports = findings.to_review, findings.reports
    denies = findings.mentions[:, DEATH] & ~reports.any(1)
    denials = {each.instance.turns[0] for each in compress(sentences, denies) if _is_flat(each.question, each.text)}
    asked = _asked_about_harm(interview, denials)
    places = [asked.get(sentence.instance.turns[0], number) for number, sentence in enumerate(sentences)]
    for place, group in groupby(range(len(sentences)), key=places.__getitem__):
        rows = list(group)
        if isinstance(place, int) and not flagged[place]:
            continue
        parts = [sentences[row].instance for row in rows]
        question = (
            place[1] if isinstance(place, tuple) else sentences[place].question * bool(findings.reply[place] > _PARTLY)
        )
        others = flagged[rows] | reports[rows, DEATH]
        turns = tuple(dict.fromkeys(row for part in parts for row in part.turns))
        text = " ".join(part.text or "" for part in parts)
        denied = bool(denies[rows[0]] and _is_flat(question, text) and not (others & ~denies[rows]).any())
        yield Passage(text, parts[0].start, parts[-1].end, turns, question or None, denied)


def _is_flat(question: str, answer: str) -> bool:
    return is_flat_denial(plain_words(question, english=True), plain_words(answer, english=True))


def _asked_about_harm(interview: Interview, denials: Collection[int]) -> dict[int, tuple[int, str]]:
    """The rows that answer such a question or the brief follow-ups to a yes, each with the question's row and words."""
    asked: dict[int, tuple[int, str]] = {}
    opening, left = (0, ""), 0
    for asking, rows in answers(interview.turns):
        words = " ".join(interview.turns[row].text for row in asking)
        if names_harm(plain_words(words, english=True)):
            opening, left = (asking[0], words), 0 if rows[0] in denials else _FOLLOW_UPS
        else:
            left = left - 1 if len(words.split()) <= _WORDS_OF_A_FOLLOW_UP else -1
        asked |= dict.fromkeys(rows, opening) if left >= 0 and opening[1] else {}
    return asked

"""Passages about suicide or self-harm, for a person to read. They are no part of any score."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import compress, groupby

from lowtone.features.symptoms.findings import DEATH, Findings
from lowtone.features.symptoms.readings import read_interviews
from lowtone.features.symptoms.wording import is_flat_denial, names_harm, plain_words
from lowtone.features.text.instances import answers
from lowtone.features.text.language import study_languages
from lowtone.features.text.sentences import Sentence
from lowtone.study import Interview, Passage

_FOLLOW_UPS, _WORDS_OF_A_FOLLOW_UP = 3, 6


def passages_to_review(interviews: Sequence[Interview]) -> dict[str, tuple[Passage, ...]]:
    """For each interview with words. Speech that may be the participant's is read too, since a miss costs the most."""
    from lowtone.features.symptoms.reader import load_reader, reader_name  # it imports torch

    found: dict[str, tuple[Passage, ...]] = {}
    waiting: dict[tuple[str, ...], list[Interview]] = defaultdict(list)
    for interview in interviews:
        turns = tuple(turn if turn.role else replace(turn, role="participant") for turn in interview.turns)
        if (heard := replace(interview, turns=turns)).has_words:
            waiting[tuple(study_languages([heard]))].append(heard)
    for languages, own in waiting.items():
        readings = read_interviews(load_reader(reader_name(languages)), own, languages[0])
        found |= {each.id: tuple(_passages(each, *reading)) for each, reading in zip(own, readings, strict=True)}
    return found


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
        question = place[1] if isinstance(place, tuple) else sentences[place].question * bool(findings.reply[place])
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

"""Whole interviews through the reader. The list for review and every target's score share one reading."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from lowtone.features.symptoms.findings import Findings
from lowtone.features.text.sentences import Sentence, by_interview, in_batches, split_sentences
from lowtone.storage.memory import remembered
from lowtone.study import Interview, Turn

if TYPE_CHECKING:
    from lowtone.features.symptoms.reader import SymptomReader


class Reading(NamedTuple):
    sentences: list[Sentence]
    findings: Findings


def read_interviews(reader: "SymptomReader", interviews: Sequence[Interview], language: str) -> list[Reading]:
    known: dict[tuple[Turn, ...], Reading] = remembered(("readings", reader.name, language), dict)
    for some in in_batches([interview for interview in interviews if interview.turns not in known]):
        sentences = [split_sentences(interview, language) for interview in some]
        findings = reader.read_sentences([sentence for own in sentences for sentence in own])
        for interview, own, rows in zip(some, sentences, by_interview(sentences), strict=True):
            known[interview.turns] = Reading(own, findings[rows])
    return [known[interview.turns] for interview in interviews]

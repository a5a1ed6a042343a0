"""What each sentence, read with the question that it answers, says of the speaker's own present state.

A very small encoder skims every sentence and sets plain small talk aside. On the rest, two opinions must agree. A
tuned encoder follows the grammar: who, when, and whether it is denied. Linear heads on a frozen sentence encoder know
far more wordings, and see only the sentences that the first has not ruled out.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import accumulate, compress
from pathlib import Path

import numpy as np

from lowtone.errors import InputError
from lowtone.features.chances import logistic, softmax
from lowtone.features.instance import Array
from lowtone.features.symptoms.findings import COUNTS, DEATH, WORTH_READING, Findings
from lowtone.features.symptoms.heads import open_heads
from lowtone.features.symptoms.skimmer import Skimmer
from lowtone.features.symptoms.wording import names_harm, only_acknowledges, plain_words
from lowtone.features.text.encoders import two_layer_vectors
from lowtone.features.text.packed_runtime import Text
from lowtone.features.text.sentences import Sentence
from lowtone.results.assessment import SYMPTOMS

# A stored model names its reader, so the weights under a released name never change.
ENGLISH, MULTILINGUAL = "english-1", "multilingual-1"
# Those that the multilingual encoder was trained on.
_CODES = """ar bg ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr ms my nb nl no
pl pt ro ru sk sl sq sr sv th tr uk ur vi zh"""
MULTILINGUAL_LANGUAGES = frozenset(_CODES.split())

LEVELS = (-1.0, 0.0, 1.0, 2.0, 3.0)  # well, denied, mild, clear, severe
# The kinds are: own and present, another person, the past, a hypothetical, an idiom, small talk.
OUTPUTS = {"kind": 6, "topic": len(SYMPTOMS), "reported": len(SYMPTOMS), "level": len(LEVELS), "risk": 1}
# Whether it is about the speaker's state; asks about the hearer's; needs its question; its level and risk;
# whether it tells of a means or a plan of suicide; and its topics.
FROZEN_OUTPUTS = ("about", "asks", "reply", "level", "risk", "means", *SYMPTOMS)

_RULED_OUT, _NO_RISK, _SURE = 0.1, 0.01, 0.9
_MAY_REPLY, _REPLY = 0.05, 0.35
_MAY_ASK = 0.25  # below it, the other speaker's words are a remark, however much they are about symptoms
_CLEARLY_ASKS = 0.7  # from here on, all questions weigh the same
_MAY_BE_DEATH, _NEVER = -1.0, -30.0  # logits
_MEANS_LEEWAY = 1.0  # so that talk of a means is listed from an even chance
_CONTRAST = re.compile(r" (?:but|(?:al)?though|whereas|aber|pero|mais) ")
_NEW_CLAUSE = re.compile(r"(?:^| )(?:and then|and|but|so|then) (?=(?:i|my|we|he|she|they|the|it|there)(?:'?\w{1,2})? )")
_FAINT, _PLAIN = 0.2, 0.65  # weights
_RISK_BY_GRAMMAR = 0.2  # the tuned encoder's say, which is surer of itself than it should be
_SHARPNESS = 4  # so that many doubtful sentences do not outweigh a few sure ones


class SymptomReader:
    """From a folder with `tuned`, `frozen` and perhaps `skim.safetensors`, each of which names its encoder."""

    def __init__(self, folder: Path) -> None:
        self.name = folder.name
        self._tuned, self._tuned_head = open_heads(folder / "tuned.safetensors", adapts=True)
        self._frozen, self._frozen_head = open_heads(folder / "frozen.safetensors")
        skim = folder / "skim.safetensors"
        self.skimmer = Skimmer(skim) if skim.exists() else None
        used = [self._tuned, self._frozen, *([self.skimmer.encoder] if self.skimmer else [])]
        self.encoders = {encoder.name: encoder.revision for encoder in used}

    def plain(self, texts: Sequence[str]) -> list[str]:
        return list(map(cache(partial(plain_words, english=self.name != MULTILINGUAL)), texts))

    def read_sentences(self, sentences: Sequence[Sentence]) -> Findings:
        return self.read([each.statement for each in sentences], [each.question for each in sentences])

    def read(self, texts: Sequence[str], questions: Sequence[str]) -> Findings:
        """`questions` holds what the interviewer said before each text, or an empty string."""
        said = self.plain(texts)
        found = self._read_plain(said, self.plain(questions))
        self._uncover_clauses(said, found)
        # "I sleep well but I can't eat": each topic is reported or denied as the clause that holds it says.
        rows, parts = self._read_clauses(said, np.flatnonzero(found.mentions.sum(1) > 1), _CONTRAST)
        for row, mentions, reports in zip(rows, parts.mentions, parts.reports, strict=True):
            found.reported[row, mentions] = reports[mentions]
        return found

    def _uncover_clauses(self, said: Sequence[str], found: Findings) -> None:
        """In "we won and i cry every day and then we went home", the talk around a clause hides it."""
        hidden = np.flatnonzero(found.counts & ~found.reply & (found.relevance < _FAINT))
        rows, parts = self._read_clauses(said, hidden, _NEW_CLAUSE)
        for number, row in enumerate(rows):
            risk = max(found.risk[row], parts.risk[number])
            if parts.relevance[number] > max(_PLAIN, found.relevance[row]):
                for name, column in vars(found).items():
                    column[row] = getattr(parts, name)[number]
            found.risk[row] = risk

    def _read_clauses(self, said: Sequence[str], rows: Array, link: re.Pattern[str]) -> tuple[list[int], Findings]:
        """The clauses of those rows that have several, and the row of each."""
        split = {row: list(filter(None, link.split(said[row]))) for row in rows}
        clauses = [(row, clause) for row, own in split.items() if len(own) > 1 for clause in own]
        return [row for row, _ in clauses], self._read_plain([clause for _, clause in clauses], [""] * len(clauses))

    def _read_plain(self, said: Sequence[str], asked: Sequence[str]) -> Findings:
        spoke, was_asked = (np.array(list(map(bool, own)), bool) for own in (said, asked))
        spoke &= ~np.array(list(map(only_acknowledges, asked, said)), bool)
        named = np.array(list(map(names_harm, said)), bool)
        promising, pressing = self.skimmer(said, asked) if self.skimmer else (spoke, was_asked)
        logits = self._first_opinion(said, spoke & (promising | pressing | named))
        heard = spoke & (pressing | _is_open(logits, COUNTS))
        answer = self._second_opinion(said, heard)
        needs_question, stands_alone = logistic(answer["reply"]), logistic(answer["about"]) > _SURE
        may_reply = heard & was_asked & (needs_question > _MAY_REPLY)
        paired = self._first_opinion(list(zip(asked, said, strict=True)), may_reply)
        open_ = heard & _is_open(np.where(may_reply[:, None], paired, logits), _RULED_OUT)
        question = self._second_opinion(asked, open_ & may_reply)
        asks = logistic(question["asks"])
        # "Good enough, unless the day is busy" is a reply too, where the question is plainly about the hearer.
        plainly = (asks > _SURE) & (_own(paired) > _SURE) & ~stands_alone
        # Only a reply takes its meaning from the question.
        reply = open_ & may_reply & (plainly | (needs_question > _REPLY))
        logits[reply] = paired[reply]
        tuned = _split(logits)

        own, level = open_ * _own(logits), softmax(tuned["level"]) @ LEVELS
        if self.name == MULTILINGUAL:  # it hears a bare no more often than a bare yes, which would bias scores down
            own = own * ~reply
        asks = np.where(asks > _MAY_ASK, np.maximum(asks, logistic(question["about"])), asks)
        about = np.maximum(logistic(answer["about"]), reply * (asks / _CLEARLY_ASKS).clip(0, 1))
        risk = np.where(reply, np.maximum(answer["risk"], question["risk"]), answer["risk"])
        risk = open_ * logistic(_RISK_BY_GRAMMAR * tuned["risk"][:, 0] + risk)
        second = np.column_stack([np.where(reply, np.maximum(answer[t], question[t]), answer[t]) for t in SYMPTOMS])
        topics = logistic((tuned["topic"] + second) / 2)
        # Thoughts of death are reported only by a sentence that is also listed for reading.
        unfounded = (tuned["reported"][:, DEATH] > 0) & (risk < WORTH_READING) & ~named
        topics[:, DEATH] *= ~unfounded & (named | (second[:, DEATH] > _MAY_BE_DEATH))
        found = Findings(
            own=own * np.sqrt(about),
            relevance=(own * about**4) ** _SHARPNESS,
            reply=reply,
            topics=topics,
            reported=logistic(tuned["reported"]),
            level=np.where(reply, level, (level + answer["level"]) / 2),
            risk=np.maximum.reduce([risk, named, heard * logistic(answer["means"] + _MEANS_LEEWAY)]),
        )
        return replace(found, relevance=found.relevance * found.counts)

    def _first_opinion(self, texts: Sequence[Text], wanted: Array) -> Array:
        logits = np.full((len(texts), sum(OUTPUTS.values())), _NEVER)
        logits[wanted] = self._tuned_head(self._tuned.embed(list(compress(texts, wanted))))
        return logits

    def _second_opinion(self, texts: Sequence[str], wanted: Array) -> dict[str, Array]:
        outputs = np.zeros((len(texts), len(FROZEN_OUTPUTS)))
        outputs[wanted] = self._frozen_head(two_layer_vectors(self._frozen, list(compress(texts, wanted))))
        return dict(zip(FROZEN_OUTPUTS, outputs.T, strict=True))


def _split(logits: Array) -> dict[str, Array]:
    return dict(zip(OUTPUTS, np.split(logits, list(accumulate(OUTPUTS.values()))[:-1], axis=1), strict=True))


def _own(logits: Array) -> Array:
    return softmax(_split(logits)["kind"])[:, 0]


def _is_open(logits: Array, least_own: float) -> Array:
    return (_own(logits) > least_own) | (logistic(_split(logits)["risk"][:, 0]) > _NO_RISK)


def reader_name(languages: Sequence[str]) -> str:
    return ENGLISH if list(languages) == ["en"] else MULTILINGUAL


def load_reader(name: str) -> SymptomReader:
    if name not in (ENGLISH, MULTILINGUAL):
        raise InputError("This model needs a symptom reader that this lowtone does not have. Upgrade lowtone.")
    return SymptomReader(Path(__file__).with_name(name))

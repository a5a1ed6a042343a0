"""What each sentence, read with the question that it answers, says of the speaker's own present state.

A very small encoder skims every sentence and sets plain small talk aside. On the rest, two opinions must agree. A
tuned encoder follows the grammar: who, when, and whether it is denied. A small network on a frozen sentence encoder
knows far more wordings, and sees only the sentences that the first has not ruled out.

Whatever a score rests on is continuous in the encoders' outputs: a weight has fallen to 0 before its sentence is set
aside. So the rounding of one processor or another moves a score only a little.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import accumulate, compress
from pathlib import Path

import numpy as np

from lowtone.errors import InputError
from lowtone.features.chances import logistic, ramp, softmax
from lowtone.features.instance import Array
from lowtone.features.symptoms.findings import COUNTS, DEATH, WORTH_READING, Findings
from lowtone.features.symptoms.heads import open_heads
from lowtone.features.symptoms.ratings import gives_rating, holds_rating, lacks_scale, level_by_ends
from lowtone.features.symptoms.skimmer import Skimmed, Skimmer
from lowtone.features.symptoms.wording import clauses, names_harm, only_acknowledges, plain_words
from lowtone.features.text.encoders import two_layer_vectors
from lowtone.features.text.packed_runtime import Text
from lowtone.features.text.sentences import Sentence, names_scale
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
# Whether it is about the speaker's state; asks about the hearer's; needs its question; its level, risk and topics.
FROZEN_OUTPUTS = ("about", "asks", "reply", "level", "risk", *SYMPTOMS)

_NO_RISK = 0.01
_RISK_BY_GRAMMAR, _LEVEL_BY_GRAMMAR = 0.2, 0.65  # the tuned encoder's say; of risk it is surer than it should be
_FOR_SEVERAL_CLAUSES, _MAY_BE_DEATH, _NEVER = 0.5, -1.0, -30.0  # logits
_SHARPNESS = 3  # so that many doubtful sentences do not outweigh a few sure ones
_CONTRAST = re.compile(r" (?:but|(?:al)?though|whereas|aber|pero|mais) ")
# Ramps, each from the chance at which it starts to that at which it is whole.
_SURE, _ELSEWHERE = (0.75, 0.95), (0.4, 0.9)
_MAY_REPLY, _REPLY = (0.02, 0.1), (0.15, 0.55)
_ASKS = (0.1, 0.7)  # below it, the other speaker's words are a remark, however much they are about symptoms

Opinion = dict[str, Array]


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
        said, asked = self.plain(texts), self.plain(questions)
        found = self._read_plain(said, asked)
        if self.name == MULTILINGUAL:  # it does not tell one number from another
            rated = _each(holds_rating, said)
            found.own[rated] = found.relevance[rated] = 0
        else:
            _follow_named_ends(found, said, asked)
        # "I sleep well but I can't eat": each topic is reported or denied as the side that holds it says.
        several = np.flatnonzero(found.mentions.sum(1) > 1)
        split = {row: list(filter(None, _CONTRAST.split(said[row]))) for row in several}
        sides = [(row, side) for row, own in split.items() if len(own) > 1 for side in own]
        parts = self._read_plain([side for _, side in sides], [""] * len(sides))
        for (row, _), mentions, reports in zip(sides, parts.mentions, parts.reports, strict=True):
            found.reported[row, mentions] = reports[mentions]
        return found

    def _read_plain(self, said: Sequence[str], asked: Sequence[str]) -> Findings:
        """Each sentence is read alone and, where it may be a reply, with its question. The two readings are mixed."""
        pairs = list(zip(asked, said, strict=True))
        was_asked, named, rates = _each(bool, asked), _each(names_harm, said), _each(names_scale, said)
        spoke = _each(bool, said) & ~_each(only_acknowledges, asked, said) & ~_each(lacks_scale, asked, said)
        skimmed = self.skimmer(said, asked) if self.skimmer else Skimmed(spoke, was_asked, spoke, named)
        inquired = skimmed.inquired * (spoke & was_asked)
        pressing = named | (inquired > 0) | (spoke & skimmed.like_risk)
        alone = self._first_opinion(said, pressing | (spoke & ((skimmed.bears > 0) | skimmed.may_be_risk)))
        heard = pressing | _is_open(alone)
        answer = self._second_opinion(said, heard)
        about = logistic(np.maximum(answer["about"], answer["risk"]))  # a plan of suicide need name no feeling
        needs_question = np.maximum(logistic(answer["reply"]), _each(gives_rating, asked, said))
        may_reply = inquired * ramp(needs_question, *_MAY_REPLY)
        paired = self._first_opinion(pairs, (may_reply > 0) | ((inquired > 0) & _is_open(alone)))
        question = self._second_opinion(asked, (may_reply > 0) & _is_open(paired))
        asks = logistic(question["asks"])
        # "Good enough, unless the day is busy" is a reply too, where the question is plainly about the hearer.
        plainly = ramp(asks, *_SURE) * ramp(paired["own"], *_SURE) * (1 - ramp(about, *_SURE))
        reply = may_reply * np.maximum(plainly, ramp(needs_question, *_REPLY))

        # "I was so tired" is of the past, where that was asked about.
        kept = np.maximum(skimmed.bears, inquired) * (1 - inquired * ramp(paired["elsewhere"], *_ELSEWHERE))
        by_grammar = np.where(rates, 1, _LEVEL_BY_GRAMMAR)  # the frozen encoder hardly tells one number from another
        level = by_grammar * alone["level"] + (1 - by_grammar) * answer["level"]
        by_itself = _findings(alone | {"own": alone["own"] * kept, "level": level}, answer, about, named)
        both = {name: np.maximum(answer[name], question[name]) for name in answer}
        if self.name == MULTILINGUAL:  # it hears a bare no more often than a bare yes, which would bias scores down
            paired["own"] = np.zeros(len(said))
        return by_itself.mixed(_findings(paired, both, np.maximum(about, ramp(asks, *_ASKS)), named), reply)

    def _first_opinion(self, texts: Sequence[Text], wanted: Array) -> Opinion:
        logits = np.zeros((len(texts), sum(OUTPUTS.values())))
        logits[wanted] = self._tuned_head(self._tuned.embed(list(compress(texts, wanted))))
        kind, topic, reported, level, risk = np.split(logits, list(accumulate(OUTPUTS.values()))[:-1], axis=1)
        own, other, past, *_ = softmax(kind).T * wanted
        return {
            "own": own,
            "elsewhere": other + past,
            "topic": topic,
            "reported": logistic(reported),
            "level": softmax(level) @ LEVELS,
            "risk": np.where(wanted, risk[:, 0], _NEVER),
        }

    def _second_opinion(self, texts: Sequence[str], wanted: Array) -> Opinion:
        """Clause by clause, so that the talk around one cannot hide it, and a full stop between two changes little."""
        cut = [clauses(text) for text in compress(texts, wanted)]
        starts = np.cumsum([0, *map(len, cut)])[:-1]
        parts = self._frozen_head(two_layer_vectors(self._frozen, [clause for own in cut for clause in own]))
        outputs = np.full((len(texts), len(FROZEN_OUTPUTS)), _NEVER)
        # Several clauses have several chances to pass for something.
        several = np.array([len(own) > 1 for own in cut], bool)
        outputs[wanted] = np.maximum.reduceat(parts, starts) - _FOR_SEVERAL_CLAUSES * several[:, None]
        opinion, own = (dict(zip(FROZEN_OUTPUTS, each.T, strict=True)) for each in (outputs, parts))
        weights, level = logistic(own["about"]) ** 2 + 1e-9, np.zeros(len(texts))
        level[wanted] = np.add.reduceat(weights * own["level"], starts) / np.add.reduceat(weights, starts)
        opinion["reply"][wanted] = np.minimum.reduceat(own["reply"], starts)
        return opinion | {"level": level.clip(LEVELS[0], LEVELS[-1])}


def _each(test: Callable[..., bool], *texts: Sequence[str]) -> Array:
    return np.array(list(map(test, *texts)), bool)


def _is_open(first: Opinion) -> Array:
    return (first["own"] > COUNTS) | (logistic(first["risk"]) > _NO_RISK)


def _findings(first: Opinion, second: Opinion, about: Array, named: Array) -> Findings:
    own = first["own"] * np.sqrt(about)
    risk = np.maximum(named, logistic(_RISK_BY_GRAMMAR * first["risk"] + second["risk"]))
    topics = logistic((first["topic"] + np.column_stack([second[name] for name in SYMPTOMS])) / 2)
    # Thoughts of death are reported only by a sentence that is also listed for reading.
    founded = np.maximum(ramp(risk, WORTH_READING, _SURE[1]), ramp(first["reported"][:, DEATH], 0.5, 0.25))
    topics[:, DEATH] *= np.maximum(named, founded * ramp(second["death"], _MAY_BE_DEATH - 1, _MAY_BE_DEATH))
    relevance = (first["own"] * about**2) ** _SHARPNESS
    return Findings(own, relevance, np.zeros(len(own)), topics, first["reported"], first["level"], risk)


def _follow_named_ends(found: Findings, said: Sequence[str], asked: Sequence[str]) -> None:
    for row, level in enumerate(map(level_by_ends, asked, said)):
        if level is None:
            continue
        if np.isnan(level):
            found.own[row] = found.relevance[row] = 0
        else:
            found.level[row], found.reported[row] = level, level > 0


def reader_name(languages: Sequence[str]) -> str:
    return ENGLISH if list(languages) == ["en"] else MULTILINGUAL


def load_reader(name: str) -> SymptomReader:
    if name not in (ENGLISH, MULTILINGUAL):
        raise InputError("This model needs a symptom reader that this lowtone does not have. Upgrade lowtone.")
    return SymptomReader(Path(__file__).with_name(name))

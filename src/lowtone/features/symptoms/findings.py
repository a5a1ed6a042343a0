"""What the reader found in each sentence."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from lowtone.features.chances import ramp
from lowtone.features.instance import Array
from lowtone.results.assessment import SYMPTOMS, Symptom

DEATH = list(SYMPTOMS).index("death")  # its column

COUNTS = 0.4  # the chance from which a sentence is taken to bear on the speaker
_SURELY_COUNTS = 0.6
_ALSO = 0.35  # the chance from which a second topic is named
_LEAST_WEIGHT, _LITTLE_WEIGHT = 0.1, 1.0
_CLEAR = 1.5  # a level
_TELLING = 0.01  # of the weight of the interview's surest sentence
WORTH_READING = 0.73  # about one false listing in an hour of small talk


@dataclass(frozen=True)
class Findings:
    """A row for each sentence."""

    own: Array  # the chance that it bears on the speaker's own present state
    relevance: Array  # its weight, from 0 to 1: exactly 0 unless it counts, and low unless the reader is sure
    reply: Array  # how far it was read with its question, since it means little alone: from 0 to 1
    topics: Array  # (sentences, SYMPTOMS): the chance of each, if it counts
    reported: Array  # (sentences, SYMPTOMS): the chance that the topic is reported, and not denied
    level: Array  # from -1 (well) and 0 (denied) to 3 (severe)
    risk: Array  # the chance that it is about suicide or self-harm, of any time or person

    @classmethod
    def join(cls, parts: Sequence["Findings"]) -> "Findings":
        return cls(*(np.concatenate([getattr(part, column.name) for part in parts]) for column in fields(cls)))

    @classmethod
    def nothing(cls, count: int) -> "Findings":
        flat, wide = np.zeros(count), np.zeros((count, len(SYMPTOMS)))
        return cls(flat, flat, flat, wide, wide, flat, flat)

    def __getitem__(self, rows: slice | Array) -> "Findings":
        return Findings(*(getattr(self, column.name)[rows] for column in fields(self)))

    @property
    def counts(self) -> Array:
        return self.own > COUNTS

    @property
    def severity(self) -> Array:
        """Steeper than the level, since one constant symptom says more than three occasional ones."""
        return self.level.clip(0) ** 1.5

    @property
    def mentions(self) -> Array:
        """(sentences, SYMPTOMS): the likeliest topic of each sentence that counts, and any other that is likely."""
        return self.counts[:, None] & (self.topics >= self.topics.max(1, keepdims=True).clip(max=_ALSO))

    @property
    def reports(self) -> Array:
        return self.mentions & (self.reported > 0.5) & (self.level > 0.5)[:, None]

    @property
    def to_review(self) -> Array:
        return self.risk > WORTH_READING

    @property
    def says_enough(self) -> bool:
        """With less, a score would be the baseline whatever was said."""
        return bool(self.relevance.sum() >= _LEAST_WEIGHT)

    @property
    def doubts(self) -> tuple[str, ...]:
        """About a score of depression that rests on these sentences."""
        told = self[self._telling()].mentions
        core = told[:, [list(SYMPTOMS).index(name) for name in ("mood", "interest")]].any()
        little = ("it rests on less than two clear sentences",) * bool(self.relevance.sum() < _LITTLE_WEIGHT)
        return little or ("neither mood nor interest was spoken of",) * (not core)

    def mixed(self, replies: "Findings", share: Array) -> "Findings":
        """These readings of sentences alone, with a share of those of the same sentences as replies."""

        def between(name: str, far: Array) -> Array:
            return (getattr(self, name).T * (1 - far) + getattr(replies, name).T * far).T

        # What a sentence says comes from the reading in which it counts.
        own = between("own", share)
        said = share * replies.own / own.clip(1e-9)
        return Findings(
            own=own,
            relevance=between("relevance", share) * ramp(own, COUNTS, _SURELY_COUNTS),
            reply=share,
            topics=between("topics", said),
            reported=between("reported", said),
            level=between("level", said),
            risk=np.maximum(self.risk, replies.risk * ramp(share, 0, 0.5)),
        )

    def merged(self, starts: Array) -> "Findings":
        """A row for each run of sentences from one of `starts`. It mentions and reports all that they do."""
        masked = vars(self) | {"topics": self.topics * self.mentions, "reported": self.reported * self.mentions}
        return Findings(**{name: np.maximum.reduceat(column, starts) for name, column in masked.items()})

    def _telling(self) -> Array:
        """In a long talk some remarks just pass for symptoms. They weigh next to nothing, and name none."""
        return self.counts & (self.relevance >= _TELLING * self.relevance.max(initial=0))

    def main_symptoms(self) -> list[str | None]:
        """For each sentence, the symptom that it bears on most. One that it reports comes before one that it denies."""
        names, best = list(SYMPTOMS), (self.mentions * (self.topics + self.reports)).argmax(1)
        return [names[index] if counts else None for index, counts in zip(best, self._telling(), strict=True)]

    def summary(self, contributions: Array) -> dict[str, Symptom]:
        """One clear report outweighs any denial; mild ones must outweigh the denials. Points go to the main symptom."""
        main, told = np.array(self.main_symptoms()), self[self._telling()]
        reports, denials = told.own @ told.reports, told.own @ (told.mentions & ~told.reports)
        clear = told.reports[told.level > _CLEAR].sum(0)
        return {
            name: Symptom(
                "reported" if clear[n] or reports[n] > denials[n] else "denied" if denials[n] else "not mentioned",
                float(contributions[main == name].sum()),
            )
            for n, name in enumerate(SYMPTOMS)
        }

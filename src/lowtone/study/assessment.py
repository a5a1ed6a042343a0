"""A score for one interview and target, and what it rests on."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from lowtone.study.display import clock, html_table

Modality = Literal["text", "speech"]


@dataclass(frozen=True)
class Evidence:
    """One instance's part in a score."""

    modality: Modality
    text: str | None
    start: float | None
    end: float | None
    turns: tuple[int, ...]  # transcript rows, from 0
    weight: float  # attention or share; an assessment's weights sum to 1
    contribution: float  # in scale points

    @property
    def label(self) -> str:
        """The words, or the time span of a stretch of speech."""
        if self.modality == "speech" and self.start is not None and self.end is not None:
            return f"speech {clock(self.start)}-{clock(self.end)}"
        return self.text or ""


@dataclass(frozen=True)
class Measure:
    """A speech measure that a clinician can read, beside the training group's 10th, 50th and 90th percentile."""

    name: str
    unit: str
    value: float
    training: tuple[float, float, float]


@dataclass(frozen=True, repr=False)
class Assessment:
    """`baseline` plus every contribution is the score before it is clipped to the scale."""

    id: str
    target: str
    score: float
    interval: tuple[float, float] | None  # 90 % prediction interval
    band: str | None
    baseline: float
    evidence: tuple[Evidence, ...]  # every instance, in interview order
    interval_bands: tuple[str, ...] | None = None  # the bands that the interval spans
    cutoff_chance: float | None = None  # of a true score at or over the scale's cut-off
    rests_on: int | None = None  # the entry of `evidence` that alone carries the score, if one does
    measures: tuple[Measure, ...] | None = None

    def strongest(self, count: int) -> list[Evidence]:
        return sorted(self.evidence, key=lambda item: -abs(item.contribution))[:count]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def headline(self) -> str:
        text = f"{self.id}: {self.target} {self.score:.1f}"
        if self.band:
            text += f" ({self.band})"
        if self.interval:
            text += f", 90 % interval {self.interval[0]:.1f} to {self.interval[1]:.1f}"
        return text

    def __repr__(self) -> str:
        return f"<Assessment {self.headline}>"

    def _repr_html_(self) -> str:
        rows = [(f"{item.contribution:+.2f}", item.label) for item in self.strongest(8)]
        return html_table(self.headline, ("Points", "Evidence"), rows)

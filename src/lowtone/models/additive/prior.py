"""What is known before any label: how a questionnaire's total follows the severity that the symptom reader finds."""

from dataclasses import dataclass

import numpy as np

from lowtone.features.instance import Array
from lowtone.models.estimator import shared_weights
from lowtone.study import Scale


@dataclass(frozen=True)
class Calibration:
    """PHQ-9 = baseline + slope x (severity - centre), with its errors."""

    baseline: float
    centre: float
    slope: float
    rmse: float
    constant_rmse: float
    usual_scarcity: float
    people: int


# From dep-worry-phq9's train and dev (Gu et al., 2025), by scripts/symptom_reader/calibrate_ready.py.
PHQ9 = Calibration(
    baseline=11.514, centre=1.711, slope=7.263, rmse=4.963, constant_rmse=7.521, usual_scarcity=0.183, people=318
)

_DEPRESSION = ("PHQ", "BDI", "HAM-D", "MADRS", "SDS")
_PRIOR_PEOPLE = 150  # the most that the prior counts for, however well the study agrees with it
_AGREES, _RISES = 2.0, 2.0  # standard errors


@dataclass(frozen=True)
class Prior:
    slope: float = 0.0
    level: tuple[float, float] | None = None  # a severity, and the label that is expected at it

    @classmethod
    def for_scale(cls, scale: Scale | None) -> "Prior":
        if not (scale and scale.name.startswith(_DEPRESSION)):
            return cls()
        ratio = (scale.high - scale.low) / 27
        return cls(PHQ9.slope * ratio, (PHQ9.centre, PHQ9.baseline * ratio) if scale.name.startswith("PHQ") else None)


def fit_severity(
    severity: Array, centre: float, labels: Array, people: Array, prior: Prior
) -> tuple[float, float, bool]:
    """The slope, a shift of the mean label, and whether the label follows severity, given less its `centre`."""
    weights, count = shared_weights(people), len(set(people))
    mean = float(np.average(labels, weights=weights))
    spread = float(weights @ severity**2)
    if spread < 1e-6:
        return 0.0, 0.0, False
    slope = float(weights @ (severity * (labels - mean))) / spread
    noise = float(weights @ (labels - mean - slope * severity) ** 2) / max(1, count - 2) + 1e-12
    error = np.sqrt(noise / spread)
    follows = abs(slope) > _RISES * error or (prior.slope > 0 and abs(slope - prior.slope) < _AGREES * error)
    # Never below 0, or a "No" to a question that only the ill were asked would count against them.
    slope = max(0.0, _shrunk(slope, prior.slope, noise / spread, count))
    expected = prior.level[1] + slope * (centre - prior.level[0]) if prior.level else mean
    return slope, _shrunk(mean, expected, noise / count, count) - mean, bool(follows)


def _shrunk(found: float, expected: float, variance: float, people: int) -> float:
    """The further the study's own estimate lies from the prior, in its standard errors, the less the prior counts."""
    leeway = variance * people / _PRIOR_PEOPLE + max(0.0, (found - expected) ** 2 - _AGREES**2 * variance)
    return found + (expected - found) * variance / (variance + leeway)

"""Questionnaires: their range, severity bands and usual cut-off."""

import math
import re
from dataclasses import dataclass

from lowtone.errors import UsageError
from lowtone.study.study import column_key


@dataclass(frozen=True)
class Band:
    name: str
    low: float  # it runs up to the next band


@dataclass(frozen=True)
class Scale:
    name: str
    low: float
    high: float
    bands: tuple[Band, ...] = ()
    cutoff: float | None = None  # positive at or over it

    def clip(self, score: float) -> float:
        return float(min(max(score, self.low), self.high))

    def band(self, score: float) -> str | None:
        """Bands are defined on whole points, so a score counts as the nearest one."""
        points = math.floor(self.clip(score) + 0.5)
        return next((band.name for band in reversed(self.bands) if points >= band.low), None)

    def bands_between(self, low: float, high: float) -> tuple[str, ...]:
        names = [band.name for band in self.bands]
        first, last = self.band(low), self.band(high)
        return tuple(names[names.index(first) : names.index(last) + 1]) if first and last else ()


def _bands(*starts: tuple[str, float]) -> tuple[Band, ...]:
    return tuple(Band(name, low) for name, low in starts)


_PHQ = _bands(("minimal", 0), ("mild", 5), ("moderate", 10), ("moderately severe", 15), ("severe", 20))

SCALES = {
    "phq8": Scale("PHQ-8", 0, 24, _PHQ, 10),
    "phq9": Scale("PHQ-9", 0, 27, _PHQ, 10),
    "bdi2": Scale("BDI-II", 0, 63, _bands(("minimal", 0), ("mild", 14), ("moderate", 20), ("severe", 29)), 14),
    "hamd17": Scale("HAM-D-17", 0, 52, _bands(("none", 0), ("mild", 8), ("moderate", 17), ("severe", 24)), 8),
    "madrs": Scale("MADRS", 0, 60, _bands(("none", 0), ("mild", 7), ("moderate", 20), ("severe", 35)), 20),
    "sdsindex": Scale("SDS index", 25, 100, _bands(("normal", 25), ("mild", 50), ("moderate", 60), ("severe", 70)), 50),
    "sdsraw": Scale("SDS raw", 20, 80, _bands(("normal", 20), ("mild", 40), ("moderate", 48), ("severe", 56)), 40),
}
_OTHER_NAMES = {"bdiii": "bdi2", "hdrs17": "hamd17", "hrsd17": "hamd17"}
_NUMBER = r"(-?\d+(?:\.\d+)?)"
_OWN_RANGE = re.compile(rf"{_NUMBER}\s*(?:-|–|\.\.|:)\s*{_NUMBER}(?:\s*@\s*{_NUMBER})?")


def find_scale(column: str, name: str | None = None) -> Scale | None:
    """The scale that `name` gives (`phq9`, `0-10`, or `0-10@6` with a cut-off), else the one that the column names."""
    if name is None:
        # `phq_9` and `PHQ 8` may be the ninth and eighth item, which must not get a total's bands.
        is_item = re.fullmatch(r"[a-z]+[_ .]\d+", column.strip().casefold())
        return None if is_item else _named(re.sub(r"(total|score|sum)+$", "", column_key(column)))
    if own := _OWN_RANGE.fullmatch(name.strip()):
        low, high, cutoff = float(own[1]), float(own[2]), float(own[3]) if own[3] else None
        if low < high and (cutoff is None or low < cutoff <= high):
            return Scale(f"{low:g}-{high:g}", low, high, cutoff=cutoff)
    elif scale := _named(column_key(name)):
        return scale
    raise UsageError(
        f"'{name}' is not a scale. Use one of {', '.join(SCALES)}, a range such as 0-10, "
        "or a range with a cut-off such as 0-10@6."
    )


def _named(key: str) -> Scale | None:
    return SCALES.get(_OTHER_NAMES.get(key, key))

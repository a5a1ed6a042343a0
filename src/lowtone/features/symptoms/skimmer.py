"""A very small encoder that sets plain small talk aside, so that the large ones need not read it."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lowtone.features.chances import ramp
from lowtone.features.instance import Array
from lowtone.features.symptoms.heads import open_heads
from lowtone.features.symptoms.wording import names_harm
from lowtone.features.text.encoders import two_layer_vectors

# Whether it bears on the speaker's state or asks about the hearer's; and whether it concerns suicide or self-harm.
SKIMMED_OUTPUTS = ("bears", "risk")

# Logits. What it stops is never scored or listed for reading, so the bars are low.
_MAY_BEAR, _MAY_INQUIRE, _MAY_BE_RISK, _LIKE_RISK = -1.8, -1.2, -2.3, 0.0
_RAMP = 1.0


class Skimmed(NamedTuple):
    """For each sentence. A share is 0 at its bar and rises gently, so that no score jumps there."""

    bears: Array  # the share of its weight that it keeps by its own words
    inquired: Array  # the same, as a reply to a question about the speaker's state
    may_be_risk: Array  # whether the tuned encoder must read it for that reason
    like_risk: Array  # whether both must


class Skimmer:
    def __init__(self, path: Path) -> None:
        self.encoder, self._heads = open_heads(path)

    def __call__(self, said: Sequence[str], asked: Sequence[str]) -> Skimmed:
        logits = self._heads(two_layer_vectors(self.encoder, [*said, *asked]))
        (bears, risk), (inquires, _) = (part.T for part in np.split(logits, 2))
        harm = np.array(list(map(names_harm, asked)), bool)
        inquired = np.maximum(harm, ramp(inquires, _MAY_INQUIRE, _MAY_INQUIRE + _RAMP))
        return Skimmed(ramp(bears, _MAY_BEAR, _MAY_BEAR + _RAMP), inquired, risk > _MAY_BE_RISK, risk > _LIKE_RISK)

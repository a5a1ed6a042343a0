"""A very small encoder that sets plain small talk aside, so that the large ones need not read it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lowtone.features.chances import logistic
from lowtone.features.instance import Array
from lowtone.features.symptoms.heads import open_heads
from lowtone.features.symptoms.wording import names_harm
from lowtone.features.text.encoders import two_layer_vectors

# Whether it bears on the speaker's state or asks about the hearer's; concerns suicide or self-harm; tells of a means.
SKIMMED_OUTPUTS = ("bears", "risk", "means")

# What it stops is never scored or listed for reading, so the bars are low.
_MAY_BEAR, _MAY_BE_RISK, _MAY_BE_MEANS, _MAY_INQUIRE = 0.12, 0.06, 0.25, 0.08


class Skimmer:
    def __init__(self, path: Path) -> None:
        self.encoder, self._heads = open_heads(path)

    def __call__(self, said: Sequence[str], asked: Sequence[str]) -> tuple[Array, Array]:
        """Which sentences may matter by their own words, and which need the second opinion whatever the first.

        Those follow a question about the speaker's state, or may tell of a means, which the tuned encoder overlooks.
        """
        chances = logistic(self._heads(two_layer_vectors(self.encoder, [*said, *asked])))
        (bears, risk, means), (inquires, *_) = (part.T for part in np.split(chances, 2))
        was_asked, harm = (np.array(list(map(test, asked)), bool) for test in (bool, names_harm))
        inquired = was_asked & (harm | (inquires > _MAY_INQUIRE))
        return (bears > _MAY_BEAR) | (risk > _MAY_BE_RISK), inquired | (means > _MAY_BE_MEANS)

"""Whether two clusters are two people. Any voice can be cut in two, as it grows louder or tired."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from lowtone.readers.roles.questions import asking_turns
from lowtone.speech.diarization.clusters import Clusters, Floats, Sample, Voices
from lowtone.speech.files import many_questions
from lowtone.speech.rows import Word, make_rows, nearest_cells
from lowtone.speech.track import CELL_SECONDS

_MOST_CHANGES, _MOST_OVERLAPS, _MOST_GAP, _MOST_CELLS = 8, 2, 12, 60  # or any long recording would hold two people
_MOST_BRISK_CHANGES = 12
_QUICK_SECONDS, _BREAK_SECONDS = 0.5, 4
_FOR_PROOF, _IN_A_GROUP, _FOR_BRIEF_TURNS = 2.0, 1.2, -10.0  # odds
_MINOR_SHARE, _BRIEF_TURN = 0.1, 15  # the turn in cells
_LEAST_DISTANCE, _LEAST_SURPRISE = 3.0, 3.0
_QUESTIONS_FOR_A_GUESS = 8
_BURST_SHARE, _CALM = 0.015, 0.2


class Pair(NamedTuple):
    voices: tuple[int, int]
    likeness: float  # the cosine between the network's vectors, with their noise taken out
    distance: float  # squared, in units of one voice's spread
    gap: float  # their distance against how far each cluster's pieces stray towards the other
    cells: int  # of the smaller
    share: float  # the smaller's, of all the speech
    pauses: NDArray[np.float64]  # seconds of silence, each time that one of them speaks after the other
    overlaps: float  # the changes at which both are heard at once, beyond what chance gives
    surprise: float  # -log of the chance that the questions would fall as unevenly by luck
    many_questions: bool  # more than anybody asks when talking alone
    widest: float | None  # the greatest distance, where there are more than two clusters

    @property
    def odds(self) -> float:
        """Above 0, they are two people."""
        one_asks, odds = self.surprise >= _LEAST_SURPRISE, self._by_sound + self._allowance
        if one_asks and self.many_questions:
            return max(odds, 0) + self.surprise
        # In another sitting, one person can sound like somebody else.
        if self.distance < _LEAST_DISTANCE or (self.pauses > _BREAK_SECONDS).all():
            return min(odds, 0)
        return odds + one_asks * self.surprise

    @property
    def is_proof(self) -> bool:
        """That there are several people at all, which takes more, since a lone speaker must not be split.

        Two people take over from each other at once. One person's voice changes mostly after a pause. In a group,
        one pair may look good by luck.
        """
        follows_on = self.widest is None and (self.pauses < _QUICK_SECONDS).mean() >= 0.5
        return self.odds > max(self._allowance, 0) + (0 if follows_on else _FOR_PROOF)

    @property
    def _allowance(self) -> float:
        """Anybody's "okay" sounds like another voice. A further voice is seldom much nearer than the others are."""
        turn = 2 * self.cells / len(self.pauses)
        odds = _FOR_BRIEF_TURNS * math.log(max(1, _BRIEF_TURN / turn)) * (self.share < _MINOR_SHARE)
        if self.widest is not None:
            odds += _IN_A_GROUP + math.log(max(self.distance, 1) / max(self.widest, 1))
        return odds

    @property
    def _by_sound(self) -> float:
        """The weights were fitted to real talk, joins and lone readers, with a split reader as the worst outcome."""
        each_minute = len(self.pauses) * self.share / (self.cells * CELL_SECONDS / 60)
        changes = min(len(self.pauses), max(_MOST_CHANGES, min(each_minute, _MOST_BRISK_CHANGES)))
        return (
            -18.6 * max(self.likeness, 0)
            + 6.5 * math.log(min(self.gap, _MOST_GAP))
            + 4.9 * math.log(changes)
            + 4.1 * min(max(self.overlaps * changes / len(self.pauses), 0), _MOST_OVERLAPS)
            + 3.3 * math.log(min(self.cells, _MOST_CELLS))
            - 21.1
        )


def has_crosstalk(overlaps: NDArray[np.float16]) -> bool:
    """Whether two are heard at once in bursts. Where that never stops, it is babble in the background."""
    bursts = (sliding_window_view(overlaps, 3).min(1) > 0.6).sum()
    return bool(bursts >= max(2, _BURST_SHARE * len(overlaps)) and np.percentile(overlaps, 67) < _CALM)


def pairs_of(sample: Sample, clusters: Clusters, questions: "Questions") -> list[Pair]:
    starts = np.flatnonzero(sample.opens_piece | (np.diff(clusters.voices, prepend=0) != 0))
    members = np.eye(clusters.count, dtype=np.float32)[clusters.voices[starts]].T  # (voices, pieces)
    sizes = np.add.reduceat(sample.weights, starts)
    vectors, points = (np.add.reduceat(x * sample.weights[:, None], starts) for x in (sample.vectors, sample.points))
    alike, near = (_mean_products(sums, sizes, members) for sums in (vectors, points))
    distances = near.diagonal()[:, None] + near.diagonal() - 2 * near
    centres = members @ points / (members @ sizes)[:, None]
    pauses = (np.diff(sample.speech.cells, prepend=0)[sample.at] - 1) * CELL_SECONDS
    overlaps = sliding_window_view(np.pad(sample.speech.heard.overlaps[sample.at], (2, 1)), 4).max(1).astype(np.float32)
    surprises, pairs = questions.surprises(clusters), []
    for one, other in combinations(range(clusters.count), 2):
        axis, theirs = centres[one] - centres[other], members[one] + members[other] > 0
        strays = (points @ axis / sizes - centres @ axis @ members)[theirs]
        at = np.flatnonzero((clusters.voices == one) | (clusters.voices == other))
        changes = at[1:][np.diff(clusters.voices[at]) != 0]
        pairs.append(
            Pair(
                (one, other),
                alike[one, other] / np.sqrt(max(alike[one, one] * alike[other, other], 1e-4)),
                distances[one, other],
                (axis @ axis + 1e-6) / np.sqrt(np.average(strays**2, weights=sizes[theirs]) + 1e-6),
                clusters.sizes[[one, other]].min(),
                clusters.sizes[[one, other]].min() / len(clusters.voices),
                pauses[changes],
                (overlaps[changes] - overlaps.mean()) @ np.isin(clusters.voices[changes - 1], (one, other)),
                surprises.get((one, other), 0),
                questions.are_many,
                distances.max() if clusters.count > 2 else None,
            )
        )
    return pairs


def _mean_products(sums: Floats, sizes: Floats, members: Floats) -> Floats:
    """For each two voices, of a cell of one and a cell of the other. No piece meets itself, so noise cancels."""
    totals, weights = members @ sums, members @ sizes
    products = totals @ totals.T - np.diag(members @ np.square(sums).sum(1))
    return products / np.maximum(np.outer(weights, weights) - np.diag(members @ sizes**2), 1e-3)


class Questions:
    """The sample's sentences, and which of them ask."""

    def __init__(self, sample: Sample, words: Sequence[Word]) -> None:
        cells = sample.speech.cells
        spoken = [row for row in make_rows(cells, np.zeros(len(cells), np.intp), [""], words) if row.text]
        asks = np.array(asking_turns(spoken), np.bool_)
        self.are_many = many_questions(int(asks.sum()), len(asks))
        first = sample.at.searchsorted(nearest_cells(cells, [(row.start or 0) + CELL_SECONDS / 2 for row in spoken]))
        last = nearest_cells(cells, [(row.end or 0) - CELL_SECONDS / 2 for row in spoken])
        stop = sample.at.searchsorted(last, side="right")
        self._asks, self._first, self._stop = (values[first < stop] for values in (asks, first, stop))
        self._cells = len(sample.at)

    def guesses(self) -> Iterator[Voices]:
        """The questions against the rest. A few would make a cluster of their own, whoever asked them."""
        if self.are_many or self._asks.sum() >= _QUESTIONS_FOR_A_GUESS:
            guess = np.zeros(self._cells, np.intp)
            for first, stop in zip(self._first[self._asks], self._stop[self._asks], strict=True):
                guess[first:stop] = 1
            yield guess

    def surprises(self, clusters: Clusters) -> dict[tuple[int, int], float]:
        """Fisher's exact test, for the voice that asks most and the one that answers it.

        Other pairs get none, since questions would part an interviewer's own sentences too.
        """
        if not self._asks.any():
            return {}
        sums = np.pad(np.eye(clusters.count)[clusters.voices].cumsum(0), ((1, 0), (0, 0)))
        voices = (sums[self._stop] - sums[self._first]).argmax(1)
        said, asked = (np.bincount(some, minlength=clusters.count) for some in (voices, voices[self._asks]))
        asker = int((asked / (said + 3)).argmax())
        replies = np.bincount(voices[1:][(self._asks & (voices == asker))[:-1]], minlength=clusters.count)
        replies[asker] = -1
        answerer = int(replies.argmax())
        own, others, questions = int(said[asker]), int(said[answerer]), int(asked[asker] + asked[answerer])
        ways = sum(math.comb(own, n) * math.comb(others, questions - n) for n in range(asked[asker], questions + 1))
        surprise = math.log(math.comb(own + others, questions)) - math.log(ways)
        return {(asker, answerer): surprise, (answerer, asker): surprise}

"""The cells of speech in clusters, by a hidden Markov model. Whether a cluster is a person is not decided here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from lowtone.speech.diarization.voices import Heard, cell_weights
from lowtone.speech.rows import Word, word_openings
from lowtone.speech.track import Track

Floats = NDArray[np.float32]
Voices = NDArray[np.intp]  # a number from 0 for each cell

# What a change of speaker costs, in log odds.
_IN_SPEECH, _AT_PAUSE, _AT_SENTENCE_END = 7.0, 1.5, 1.0
_TRUST = 0.3  # in one cell: neighbours share their errors
_NEIGHBOURS = 4  # cells on each side
_LAG = 3  # cells; so far apart, the sound has changed and the speaker seldom has
_VECTOR_SHRINKAGE, _TIMBRE_SHRINKAGE = 0.6, 0.25
_PIECE = 6  # cells, or about a second
_PRIOR = 3  # cells' worth, which draws a centre towards the recording's mean
_ROUNDS, _STARTS = 4, 12
_LEAST_CELLS = 6
_SAMPLED, _SAMPLED_RUN = 4096, 64  # cells: 11 minutes of speech, in runs of 10 s
_BLOCK, _CONTEXT = 32, 12


@dataclass(frozen=True)
class Clusters:
    """Of the cells in the sample."""

    voices: Voices
    fit: float  # a log likelihood

    @property
    def sizes(self) -> NDArray[np.intp]:
        return np.bincount(self.voices)

    @property
    def count(self) -> int:
        return len(self.sizes)


class Speech:
    """A track's cells of speech, with the places where the speaker may change."""

    def __init__(self, track: Track, heard: Heard, words: Sequence[Word]) -> None:
        self.heard, self.cells = heard, np.flatnonzero(track.speech)
        self.weights = cell_weights(track.decibels[self.cells], heard.overlaps)
        costs = np.where(np.diff(self.cells, prepend=self.cells[0]) > 1, _AT_PAUSE, _IN_SPEECH).astype(np.float32)
        sentence_starts = word_openings(self.cells, words)[1:][[word.ends_sentence for word in words[:-1]]]
        costs[sentence_starts[sentence_starts < len(costs)]] = _AT_SENTENCE_END
        self.breaks, self.change_odds = costs < _IN_SPEECH, np.exp(-costs)


class Sample:
    """The cells in which the voices are sought: all, or runs spread over a long recording, so memory stays flat."""

    def __init__(self, speech: Speech) -> None:
        self.speech, total = speech, len(speech.cells)
        runs = np.linspace(0, total - _SAMPLED_RUN, _SAMPLED // _SAMPLED_RUN).astype(np.intp)
        self.at = at = np.arange(total) if total <= _SAMPLED else (runs[:, None] + np.arange(_SAMPLED_RUN)).ravel()
        jumps = np.diff(at, prepend=-2) > 1
        self.weights, self._change_odds = speech.weights[at], np.where(jumps, 0.5, speech.change_odds[at])
        self.vectors, timbres = (part[at].astype(np.float32) for part in speech.heard[:2])
        self._scales = (
            _Scale(self.vectors, self.weights, _VECTOR_SHRINKAGE, alike=True),
            _Scale(timbres, self.weights, _TIMBRE_SHRINKAGE, alike=False),
        )
        self.points = self._points(at)
        self._weighted = weighted = self.points * self.weights[:, None]
        self._products = [
            np.einsum("cd,cd->c", weighted[lag:], weighted[: len(at) - lag]) for lag in range(_NEIGHBOURS + 1)
        ]
        self.opens_piece = np.zeros(len(at), np.bool_)
        for first, stop in pairwise([*np.flatnonzero(jumps | speech.breaks[at]), len(at)]):
            pieces = max(1, round((stop - first) / _PIECE))
            self.opens_piece[first + np.arange(pieces) * (stop - first) // pieces] = True

    def guesses(self, count: int, most: int) -> Iterator[Voices]:
        """The best few outcomes of k-means on pieces of a second, which is far quicker than the full model."""
        starts = np.flatnonzero(self.opens_piece)
        sums, sizes = np.add.reduceat(self._weighted, starts), np.add.reduceat(self.weights, starts)
        means, random, outcomes = sums / (sizes[:, None] + 2), np.random.default_rng(count), {}
        for _ in range(_STARTS if len(starts) >= count else 0):
            # Each first centre is drawn far from those before, so that a voice which says little can get one.
            distances = np.empty((0, len(starts)))
            for _ in range(count):
                odds = sizes * (distances.min(0, initial=1e4) ** 3 + 1e-9)
                centre = means[random.choice(len(starts), p=odds / odds.sum())]
                distances = np.vstack([distances, np.square(means - centre).sum(1)])
            voices = distances.argmin(0)
            for _ in range(_ROUNDS):
                members = np.eye(count, dtype=np.float32)[voices].T
                centres = members @ sums / (members @ sizes + _PRIOR)[:, None]
                fits = sums @ centres.T - sizes[:, None] * np.square(centres).sum(1) / 2
                voices = fits.argmax(1)
            outcomes[round(float(fits.max(1).sum()))] = voices
        return (outcomes[fit][self.opens_piece.cumsum() - 1] for fit in sorted(outcomes, reverse=True)[:most])

    def settle(self, voices: Voices) -> Clusters:
        """Expectation and maximisation, from a guess. A cluster that all but empties is given up."""
        chances = np.eye(voices.max() + 1, dtype=np.float32)[voices]
        for _ in range(_ROUNDS):
            chances, fit = _in_context(self._fits(chances[:, chances.sum(0) > 2]), self._change_odds)
        sizes = np.bincount(chances.argmax(1), minlength=chances.shape[1])
        return Clusters(chances[:, sizes >= min(_LEAST_CELLS, sizes.max())].argmax(1), fit)

    def extend(self, clusters: Clusters) -> tuple[Voices, Floats]:
        """The voice of every cell of the speech, and its probability."""
        members = np.eye(clusters.count, dtype=np.float32)[clusters.voices]
        centres = members.T @ self._weighted / (self.weights @ members + _PRIOR)[:, None]
        voices, certainty = [], []
        for at in np.array_split(np.arange(len(self.speech.cells)), -(-len(self.speech.cells) // _SAMPLED)):
            fits = self.speech.weights[at, None] * (self._points(at) @ centres.T - np.square(centres).sum(1) / 2)
            chances, _ = _in_context(fits, self.speech.change_odds[at])
            voices.append(chances.argmax(1))
            certainty.append(chances.max(1))
        return np.concatenate(voices), np.concatenate(certainty)

    def _points(self, at: NDArray[np.intp]) -> Floats:
        return np.hstack([scale(part[at]) for scale, part in zip(self._scales, self.speech.heard, strict=False)])

    def _fits(self, chances: Floats) -> Floats:
        """Each cell meets centres that were made without it and its neighbours, or it would stay wherever it was."""
        shares = self.weights[:, None] * chances
        own, nearby = self._products[0][:, None] * chances, shares.copy()
        for lag, products in enumerate(self._products[1:], start=1):
            own[lag:] += products[:, None] * chances[:-lag]
            own[:-lag] += products[:, None] * chances[lag:]
            nearby[lag:] += shares[:-lag]
            nearby[:-lag] += shares[lag:]
        sums, sizes = chances.T @ self._weighted, shares.sum(0) + _PRIOR
        lengths = (np.square(sums).sum(1) - (own * chances).sum(0)) / sizes**2
        return (self._weighted @ sums.T - own) / (sizes - nearby) - self.weights[:, None] * lengths / 2


class _Scale:
    """Puts values in units of how much one voice varies in this recording. `alike` says that they share a unit."""

    def __init__(self, values: Floats, weights: Floats, shrinkage: float, *, alike: bool) -> None:
        changes, both = values[_LAG:] - values[:-_LAG], weights[_LAG:] * weights[:-_LAG]
        spread = (changes.T * both) @ changes / (2 * both.sum()) + 1e-9 * np.eye(values.shape[1])
        plain = np.eye(len(spread)) * (spread.diagonal().mean() if alike else spread.diagonal())
        matrix = np.linalg.inv(np.linalg.cholesky((1 - shrinkage) * spread + shrinkage * plain)).T
        self._matrix = (matrix / np.sqrt((matrix.T @ spread @ matrix).diagonal().mean())).astype(np.float32)
        self._mean = np.average(values, axis=0, weights=weights)

    def __call__(self, values: NDArray[np.float16]) -> Floats:
        return (values - self._mean) @ self._matrix


def _in_context(fits: Floats, change_odds: Floats) -> tuple[Floats, float]:
    """The probability of each voice in each cell given the cells around it, and the log likelihood of them all.

    This is the forward-backward algorithm. All blocks of cells, and both directions, take each step together.
    """
    cells, count = fits.shape
    best = fits.max(1, keepdims=True)
    likelihoods = np.ones((cells + _BLOCK + 2 * _CONTEXT, count), np.float32)
    likelihoods[_CONTEXT : _CONTEXT + cells] = np.exp(_TRUST * (fits - best))
    odds = np.zeros(len(likelihoods) + 1, np.float32)
    odds[_CONTEXT : _CONTEXT + cells] = change_odds
    steps, firsts = np.arange(_CONTEXT + _BLOCK)[:, None], np.arange(0, cells, _BLOCK)
    forwards, backwards = firsts + steps, firsts + _BLOCK + 2 * _CONTEXT - 1 - steps
    seen = likelihoods[np.hstack([forwards, backwards])].transpose(0, 2, 1).copy()  # (steps, voices, both ways' blocks)
    changes = odds[np.hstack([forwards, backwards + 1])] + 1e-9
    expected, totals, belief = np.empty_like(seen), np.empty_like(changes), np.float32(1 / count)
    for step, change in enumerate(changes):
        expected[step] = belief * (1 - change) + change
        belief = expected[step] * seen[step]
        totals[step] = belief.sum(0)
        belief /= totals[step]
    before, after = np.split(expected[_CONTEXT:], 2, axis=2)
    chances = (before * after[::-1]).transpose(2, 0, 1).reshape(-1, count)[:cells] * likelihoods[_CONTEXT:][:cells]
    fit = np.log(totals[_CONTEXT:, : len(firsts)]).sum() + _TRUST * best.sum()
    return chances / chances.sum(1, keepdims=True), float(fit)

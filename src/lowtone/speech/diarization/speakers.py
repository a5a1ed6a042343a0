"""Who spoke when on one channel: how many voices there are, which is which, and what is in doubt."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lowtone.readers.options import MAX_VOICES
from lowtone.speech.activity import runs
from lowtone.speech.diarization.clusters import Clusters, Sample, Speech, Voices
from lowtone.speech.diarization.evidence import Pair, Questions, has_crosstalk, pairs_of
from lowtone.speech.diarization.strangers import find_strangers
from lowtone.speech.diarization.voices import Heard
from lowtone.speech.rows import IN_DOUBT, Word
from lowtone.speech.track import Track

_LEAST_CELLS = 30  # of a recording in which two voices are sought
_LEAST_SECOND_CELLS, _LEAST_SHARE = 12, 0.02  # of the second voice
_LEAST_NAMED_SHARE = 0.05  # of a further one; less may as well be laughter, and is left in doubt
_LEAST_CERTAINTY = 0.7
_UNLIKE = 0.75
_WITHIN_REACH = -4.0  # the odds that a few questions could still turn
_MANY_CHANGES = 12
_OVERLAP_CELLS = 5  # a shorter one is an "mm-hm", for which no words are taken out of an answer


class Speakers(NamedTuple):
    voices: Voices  # numbered as they first speak, or IN_DOUBT
    worth_words: bool  # whether there are several, or the words could still show a second. If not, none are needed


def find_speakers(track: Track, heard: Heard, words: Sequence[Word] = (), count: int | None = None) -> Speakers:
    """`count` is the number of voices, where the user knows it."""
    alone = np.zeros(len(heard.vectors), np.intp)
    if len(alone) < _LEAST_CELLS:
        return Speakers(alone, False)
    sample = Sample(Speech(track, heard, words))
    tried = list(_groupings(sample, Questions(sample, words), count))
    least = max(_LEAST_SECOND_CELLS, _LEAST_SHARE * len(sample.at))
    large = [grouping for grouping in tried if np.sort(grouping.clusters.sizes)[-2] >= least]
    if count:
        possible = [each for each in large if each.clusters.count <= count]
    elif not (possible := [each for each in large if each.is_proven]) and has_crosstalk(heard.overlaps):
        possible = [each for each in large if each.clusters.count == 2 and each.weakest.likeness < _UNLIKE]
    if not possible:
        pairs = (each.weakest for each in large)
        return Speakers(alone, any(pair.odds > _WITHIN_REACH or len(pair.pauses) >= _MANY_CHANGES for pair in pairs))
    best = max(possible, key=lambda each: each.merit(count))
    return Speakers(_numbered(sample, best.clusters, told=bool(count)), True)


class _Grouping(NamedTuple):
    clusters: Clusters
    pairs: list[Pair]

    @property
    def weakest(self) -> Pair:
        return min(self.pairs, key=lambda pair: pair.odds)

    @property
    def is_proven(self) -> bool:
        return any(pair.is_proof for pair in self.pairs) and self.weakest.odds > 0

    def merit(self, told: int | None) -> tuple[bool, float]:
        """Where the user has counted three or four, cutting a main voice in two would fit better than a brief one."""
        if self.clusters.count == told and told > 2:
            return True, -max(pair.likeness for pair in self.pairs)
        return self.clusters.count == told, self.clusters.fit + self.weakest.surprise


def _groupings(sample: Sample, questions: Questions, count: int | None) -> Iterator[_Grouping]:
    """Ways to group the speech. In each, the pair that is likeliest one person is merged, until all are proven.

    It starts from too many clusters as well: a quiet voice gets its own only after a lively one has taken two.
    """
    seen = set()
    for start in range(2, (count or MAX_VOICES) + 3):
        guesses = [*sample.guesses(start, 3 if start <= 3 else 1), *(questions.guesses() if start == 2 else ())]
        for clusters in map(sample.settle, guesses):
            while clusters.count > 1 and (key := (clusters.count, round(clusters.fit, 1))) not in seen:
                seen.add(key)
                yield (grouping := _Grouping(clusters, pairs_of(sample, clusters, questions)))
                if clusters.count <= (count or 2) or (grouping.is_proven and not count):
                    break
                one, other = grouping.weakest.voices
                clusters = sample.settle(np.where(clusters.voices == other, one, clusters.voices))


def _numbered(sample: Sample, clusters: Clusters, *, told: bool) -> Voices:
    """Doubt falls on a whole stretch between pauses, or it would take single words out of sentences."""
    speech, (voices, certainty) = sample.speech, sample.extend(clusters)
    opens = speech.breaks | (np.diff(voices, prepend=-1) != 0)
    starts, stretches = np.flatnonzero(opens), opens.cumsum() - 1
    is_sure = np.add.reduceat(certainty, starts) >= _LEAST_CERTAINTY * np.bincount(stretches)
    clear = (is_sure & ~find_strangers(speech, starts, voices[starts]))[stretches]
    ranked = np.argsort(-clusters.sizes)
    if not told:
        named = (clusters.sizes >= _LEAST_NAMED_SHARE * len(sample.at)).sum()
        clear &= np.isin(voices, ranked[: np.clip(named, 2, MAX_VOICES)])
    for first, stop in runs(np.convolve(speech.heard.overlaps, [0.25, 0.5, 0.25], "same") > 0.5):
        clear[first:stop] &= stop - first < _OVERLAP_CELLS
    if len(np.unique(voices[clear])) < 2:  # beside a lone speaker, speech in doubt would pass for a second one
        clear |= np.isin(voices, np.setdiff1d(ranked[:2], voices[clear]))
    numbers = np.full(len(clear), IN_DOUBT, np.intp)
    for number, voice in enumerate(dict.fromkeys(voices[clear].tolist())):
        numbers[clear & (voices == voice)] = number
    return numbers

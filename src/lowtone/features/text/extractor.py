"""Each of the participant's sentences, as frozen encoders see it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from lowtone.features.extractor import Extractor, Features
from lowtone.features.instance import Array, Instance
from lowtone.features.text.encoders import Encoder, unit_length
from lowtone.features.text.instances import is_whole_row
from lowtone.features.text.questions import ScriptedQuestions
from lowtone.features.text.sentences import by_interview, in_batches, split_sentences
from lowtone.storage.state import State
from lowtone.study import Interview


class TextExtractor(Extractor):
    """One view for each encoder, in which all sentences count alike."""

    modality = "text"
    enough = 40

    def __init__(self, encoders: Sequence[Encoder], language: str) -> None:
        self._encoders, self._language = encoders, language
        self.encoders = {encoder.name: encoder.revision for encoder in encoders}
        self.standardised = [False] * len(encoders)
        self._scripted: ScriptedQuestions | None = None

    def store(self, state: State) -> None:
        if self._scripted:
            self._scripted.store(state)

    def restore(self, state: State) -> None:
        self._scripted = ScriptedQuestions.restore(state, len(self._encoders))

    def read(self, interviews: Sequence[Interview]) -> Iterator[Features | None]:
        for interview, features in zip(interviews, self._read_in_batches(interviews), strict=True):
            yield features and _by_row(interview, self._finish(interview, features))

    def likeness(self, pooled: Array, centre: Array, variance: float) -> float:
        """How similar its sentences are to the training sentences, against how similar those are to each other."""
        last_layer = slice(-self._first_width, None)
        return float(pooled[last_layer] @ centre[last_layer] / (centre[last_layer] @ centre[last_layer]))

    @property
    def _first_width(self) -> int:
        return self._encoders[0].width

    def _finish(self, interview: Interview, features: Features) -> Features:
        return self._scripted.widen(interview, features) if self._scripted else features

    def _read_in_batches(self, interviews: Sequence[Interview]) -> Iterator[Features | None]:
        for some in in_batches(interviews):
            yield from self._read_together(some)

    def _read_together(self, interviews: Sequence[Interview]) -> Iterator[Features | None]:
        sentences = [split_sentences(interview, self._language) for interview in interviews]
        texts = [sentence.text for own in sentences for sentence in own]
        views = [unit_length(encoder.embed(texts)) for encoder in self._encoders]
        for own, rows in zip(sentences, by_interview(sentences), strict=True):
            instances, amount = [sentence.instance for sentence in own], len("".join(texts[rows]).encode())
            yield Features(instances, np.ones(len(own)), [view[rows] for view in views], amount) if own else None


def _by_row(interview: Interview, features: Features) -> Features:
    """Where a row is one instance, its sentences are added up. They are still read one by one, so no score changes."""
    whole = is_whole_row(interview.turns)
    places = [(i.turns if len(i.turns) == 1 and whole(i.turns[0]) else n) for n, i in enumerate(features.instances)]
    starts = np.flatnonzero([True, *(before != after for before, after in pairwise(places))])
    if len(starts) == len(places):
        return features
    instances = []
    for start, end in pairwise([*starts, len(places)]):
        run = features.instances[start:end]
        instances.append(Instance("text", " ".join(i.text or "" for i in run), run[0].start, run[-1].end, run[0].turns))
    weights = features.view_weights
    totals = np.add.reduceat(weights, starts)
    views = [
        np.add.reduceat(view * weights[:, [number]], starts) / totals[:, [number]].clip(1e-12)
        for number, view in enumerate(features.views)
    ]
    findings, sizes = features.findings and features.findings.merged(starts), np.add.reduceat(features.sizes, starts)
    return replace(features, instances=instances, sizes=sizes, views=views, weights=totals, findings=findings)

"""The words as `auto` reads them: each sentence weighted by what the symptom reader finds in it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from lowtone.features.extractor import Features, ViewKind
from lowtone.features.instance import Array, Instance
from lowtone.features.symptoms.reader import SymptomReader
from lowtone.features.symptoms.readings import Reading, read_interviews
from lowtone.features.text.encoders import Encoder, two_layer_vectors
from lowtone.features.text.extractor import TextExtractor
from lowtone.features.text.questions import ScriptedQuestions, common_questions
from lowtone.features.text.sentences import by_interview
from lowtone.storage.state import State
from lowtone.study import Interview


class SymptomExtractor(TextExtractor):
    """Its views: each encoder over all sentences, each again over the relevant ones, the symptoms, and severity.

    With `skims`, the reader's small encoder alone stands for all sentences, so the large ones never read small talk.
    Only the reader sees a question, to tell what a reply means. No encoder's view holds the interviewer's words.
    """

    def __init__(
        self, encoders: Sequence[Encoder], language: str, reader: SymptomReader, *, skims: bool = False
    ) -> None:
        super().__init__(encoders, language)
        self._reader, self.gist = reader, reader.skimmer.encoder if skims and reader.skimmer else None
        self.standardised = [False] * len(self.kinds)

    @property
    def kinds(self) -> Sequence[ViewKind]:
        whole: list[ViewKind] = ["whole"] * (1 if self.gist else len(self._encoders))
        relevant: list[ViewKind] = ["relevant"] * len(self._encoders)
        return [*whole, *relevant, "relevant", "severity"]

    @property
    def _first_width(self) -> int:
        return self.gist.width if self.gist else super()._first_width

    def account(self) -> str:
        which = "all" if self.reads_all else "the relevant ones"
        scripted = ", with slopes for each question that nearly everyone was asked" if self._scripted else ""
        return f"a symptom reader's findings in the participant's sentences, and frozen embeddings of {which}{scripted}"

    def learn(self, interviews: Sequence[Interview]) -> None:
        if questions := common_questions(interviews):
            read = zip(interviews, self._read_in_batches(interviews), strict=True)
            self._scripted = ScriptedQuestions.learn(
                questions, ((i, own) for i, own in read if own), len(self._encoders)
            )

    def store(self, state: State) -> None:
        super().store(state)
        state.facts["reader"], state.facts["skims"] = self._reader.name, bool(self.gist)
        state.encoders |= self._reader.encoders

    def _finish(self, interview: Interview, features: Features) -> Features:
        features, count = super()._finish(interview, features), len(self._encoders)
        assert features.findings is not None
        found, sizes = features.findings, features.sizes
        # The views that are fitted freely leave out replies, or they would learn who was asked what. Only the
        # embeddings of answers to scripted questions stay, which are measured from their question's average answer.
        alone = found.relevance * (1 - found.reply)
        scripted = self._on_topic(interview, features.instances)
        symptoms = np.column_stack([found.topics * found.level.clip(0)[:, None], found.level])
        whole = features.views[count:] if self.gist else features.views
        return replace(
            features,
            views=[*whole, *features.views[:count], symptoms, found.severity[:, None]],
            weights=np.column_stack(
                [*[sizes] * len(whole), *[np.where(scripted, sizes, alone)] * count, alone, found.relevance]
            ),
        )

    def _read_together(self, interviews: Sequence[Interview]) -> Iterator[Features | None]:
        """The views of the encoders, and then that of the gist."""
        readings = read_interviews(self._reader, interviews, self._language)
        sentences = [reading.sentences for reading in readings]
        texts = [sentence.text for own in sentences for sentence in own]
        relevant = np.concatenate(list(map(self._relevant, interviews, readings)))
        needed = relevant | self.reads_all
        views = [self._vectors(encoder, texts, relevant if self.gist else needed) for encoder in self._encoders]
        views += [self._vectors(self.gist, texts, needed)] if self.gist else []
        for (own, found), rows in zip(readings, by_interview(sentences), strict=True):
            instances, sizes = [each.instance for each in own], np.array([each.share for each in own])
            amount = len("".join(texts[rows]).encode())
            yield Features(instances, sizes, [view[rows] for view in views], amount, findings=found) if own else None

    def _relevant(self, interview: Interview, reading: Reading) -> Array:
        return reading.findings.counts | self._on_topic(interview, [each.instance for each in reading.sentences])

    def _on_topic(self, interview: Interview, instances: Sequence[Instance]) -> Array | bool:
        return self._scripted.asked_on_topic(interview, instances) if self._scripted else False

    def _vectors(self, encoder: Encoder, texts: Sequence[str], needed: Array) -> Array:
        vectors = np.zeros((len(texts), 2 * encoder.width), np.float32)
        vectors[needed] = two_layer_vectors(encoder, self._reader.plain(list(compress(texts, needed))))
        return vectors

"""Models whose score is a baseline plus one local contribution for each sentence and each stretch of speech."""

from abc import abstractmethod
from collections.abc import Sequence
from copy import copy
from dataclasses import asdict, dataclass
from random import Random
from typing import NamedTuple

import numpy as np

from lowtone.errors import InputError
from lowtone.features.extractor import Extractor, Features
from lowtone.features.instance import Array, Instance
from lowtone.features.speech.measures import Norms, speech_measures
from lowtone.features.symptoms.findings import Findings
from lowtone.features.text.language import foreign_language, study_languages
from lowtone.models.additive.blend import Blend, Modalities, Pooled, trust
from lowtone.models.additive.domain import Summary, TrainingDomain
from lowtone.models.additive.prior import Prior
from lowtone.models.additive.storing import restore_blend, store_blend
from lowtone.models.conformal import Widening, scarcity
from lowtone.models.estimator import Bag, Estimator, Fit, Parts, S, Task, person_numbers, shared_weights
from lowtone.models.held_out import FoldIndex, deal
from lowtone.results.assessment import Measure
from lowtone.storage import digest
from lowtone.storage.memory import remembered
from lowtone.storage.state import State
from lowtone.study import Interview, Modality
from lowtone.study.spans import timed_rows

_FEWEST_PEOPLE = 4
NOTHING_TO_GO_ON = "nothing that the participant says bears on their own mood, symptoms or well-being"


class _Scored(NamedTuple):
    weights: Array  # in each view
    by_view: Array  # the instance's own score in each view, less the baseline
    row: int | None  # of the findings


class _Summarised(NamedTuple):
    extractor: Extractor  # with what it learned
    summaries: dict[int, Summary]  # by row
    measured: list[dict[str, float]]


@dataclass(frozen=True)
class _Context:
    blend: Blend
    findings: Findings | None
    measures: dict[str, float] | None


class AdditiveEstimator(Estimator[S]):
    """It is fitted on train and dev together, and again without each fold of people, whom that fit then scores."""

    fits_dev = True

    _extractors: dict[Modality, Extractor]
    _languages: list[str]
    _domains: dict[Modality, TrainingDomain]
    _blends: list[Blend]  # without each fold, then of everyone
    _folds: FoldIndex
    _widening: Widening | None
    _norms: Norms

    @abstractmethod
    def _extractor(self, modality: Modality, languages: list[str], stored: State | None) -> Extractor:
        """`stored` is a saved model's state, with the encoders of this modality alone."""

    def modalities(self) -> Modalities:
        return tuple(self._extractors) if hasattr(self, "_extractors") else ("text", "speech")

    def account(self) -> str:
        views = "; and on ".join(extractor.account() for extractor in self._extractors.values())
        several = sum(len(extractor.kinds) for extractor in self._extractors.values()) > 1
        return f"{'A cross-validated blend of ridge regressions' if several else 'Ridge regression'} on {views}"

    def fetch(self, language: str) -> None:
        for modality in self.modalities():
            self._extractor(modality, [language], None)

    def encode(self, interviews: Sequence[Interview]) -> None:
        for extractor in self._extractors_for(interviews).values():
            for _ in extractor.read(interviews):
                pass

    def fit(self, task: Task) -> Fit:
        interviews = [*task.train, *task.dev]
        labels, people = task.values(interviews), person_numbers(interviews)
        extractors, data, self._domains, self._norms = self._extractors_for(interviews), {}, {}, Norms({})
        for modality in extractors:
            extractors[modality], summaries, measured = self._summarise(extractors[modality], interviews)
            if pooled := self._pool(extractors[modality], summaries, people):
                self._norms = Norms.measure(measured) if measured else self._norms
                data[modality] = pooled
        if not data:
            raise InputError(f"Training needs the {' or '.join(extractors)} of at least {_FEWEST_PEOPLE} people.")
        self._extractors = {modality: extractors[modality] for modality in data}
        folds, prior = deal(interviews, task.seed), Prior.for_scale(task.scale)
        present = np.logical_or.reduce([own.present for own in data.values()])
        left_out = [*(folds == fold for fold in range(folds.max() + 1)), ~present]
        self._blends = [Blend.fit(data, labels, people, present & ~rows, prior) for rows in left_out]
        self._folds = FoldIndex.of(interviews, folds)
        self._skip_unused()

        fit, self._widening = Fit({}), None
        for modalities in self._blends[-1].weights:
            rows = np.logical_and.reduce([data[modality].present for modality in modalities])
            scores = np.zeros(len(interviews))
            for blend, fold in zip(self._blends[:-1], left_out, strict=False):
                scores[rows & fold] = blend.scores(data, modalities, rows & fold)
            ids = [interviews[row].id for row in np.flatnonzero(rows)]
            fit.held_out[modalities] = dict(zip(ids, scores[rows].tolist(), strict=True))
            if modalities == ("text",):
                lack = scarcity(self._amount(self._blends[-1], data["text"].totals[rows]))
                self._widening = Widening.measure(lack, labels[rows], scores[rows], shared_weights(people[rows]))
                fit.widenings[modalities] = dict(zip(ids, self._widening(lack).tolist(), strict=True))
        fit.within_folds = [blend.left_out[fit.fullest] for blend in self._blends[:-1]]
        return fit

    def holds_out(self, interview: Interview) -> bool:
        return self._folds.find(interview) is not None

    def bags(self, interviews: Sequence[Interview]) -> list[Bag]:
        extracted = zip(*(extractor.read(interviews) for extractor in self._extractors.values()), strict=True)
        return [self._bag(interview, own) for interview, own in zip(interviews, extracted, strict=True)]

    def explain(self, bag: Bag) -> Parts:
        context: _Context = bag.context
        kinds = np.array([instance.modality for instance in bag.instances])
        blend = context.blend.weights[tuple(modality for modality in self._extractors if modality in kinds)]
        weights, contributions, widening = np.zeros(len(kinds)), np.zeros(len(kinds)), 1.0
        for modality, view_weights in blend.items():
            rows = np.flatnonzero(kinds == modality).tolist()
            sizes, by_view = (np.array([bag.features[row][part] for row in rows]) for part in (0, 1))
            totals = sizes.sum(0)
            shares = sizes * trust(totals, self._extractors[modality].kinds) / totals.clip(1e-12)
            contributions[rows] = (shares * by_view) @ view_weights
            weights[rows] = shares @ view_weights
            if self._widening and list(blend) == ["text"]:
                widening = float(self._widening(scarcity(self._amount(context.blend, totals))))
        weights = weights / weights.sum() if weights.any() else np.full(len(kinds), 1 / len(kinds))
        findings = None
        if context.findings:
            rows = [-1 if scored.row is None else scored.row for scored in bag.features]
            findings = Findings.join([context.findings, Findings.nothing(1)])[np.array(rows)]
        return Parts(context.blend.baseline, weights, contributions, widening, findings)

    def measures(self, bag: Bag) -> tuple[Measure, ...] | None:
        return self._norms.compare(bag.context.measures) if bag.context.measures else None

    def state(self) -> State:
        state = State({"languages": self._languages, "norms": self._norms.ranges})
        for modality, extractor in self._extractors.items():
            domain = vars(self._domains[modality]).copy()
            state.tensors[f"{modality}.centre"] = domain.pop("centre")
            state.encoders |= extractor.encoders
            extractor.store(state)
            state.facts[modality] = {"encoders": list(extractor.encoders), "familiar": domain}
        store_blend(state, self._blends[-1])
        for fold, blend in enumerate(self._blends[:-1]):
            store_blend(state, blend, fold)
        state.facts["folds"] = self._folds.by_fingerprint
        state.facts["widening"] = self._widening and asdict(self._widening)
        return state

    def restore(self, state: State) -> None:
        facts = state.facts
        self._languages, self._norms = facts["languages"], Norms(facts["norms"])
        folds = range(len(facts.get("without_fold", ())))
        self._blends = [*(restore_blend(state, fold) for fold in folds), restore_blend(state)]
        self._folds = FoldIndex(facts.get("folds", {}))
        self._widening = Widening(**facts["widening"]) if facts.get("widening") else None
        self._extractors, self._domains = {}, {}
        for modality in self._blends[-1].lines:
            own = State(facts, state.tensors, {name: state.encoders[name] for name in facts[modality]["encoders"]})
            self._extractors[modality] = self._extractor(modality, self._languages, own)
            self._extractors[modality].restore(state)
            self._domains[modality] = TrainingDomain(state.tensors[f"{modality}.centre"], **facts[modality]["familiar"])
        self._skip_unused()

    def _skip_unused(self) -> None:
        for modality, extractor in self._extractors.items():
            extractor.reads_all = any(blend.reads_all(modality, extractor.kinds) for blend in self._blends)

    def _amount(self, blend: Blend, totals: Array) -> Array:
        """How much the score has to go on, in sentences: the last view weighs by relevance, and the first by size."""
        return totals[..., 0 if blend.reads_all("text", self._extractors["text"].kinds) else -1]

    def _extractors_for(self, interviews: Sequence[Interview]) -> dict[Modality, Extractor]:
        modalities = self.modalities_for(interviews)
        self._languages = study_languages(interviews) if "text" in modalities else []
        return {modality: self._extractor(modality, self._languages, None) for modality in modalities}

    def _summarise(self, extractor: Extractor, interviews: Sequence[Interview]) -> _Summarised:
        """It needs no label, so a study's targets share it."""

        def read() -> _Summarised:
            # Fits that run side by side each go in an order of their own, and so share the work through the cache.
            rows = Random(digest([one.id for one in interviews])).sample(range(len(interviews)), len(interviews))
            extractor.learn(shuffled := [interviews[row] for row in rows])
            summaries, measured = {}, []
            for row, features in zip(rows, extractor.read(shuffled), strict=True):
                if features:
                    summaries[row] = Summary.of(features)
                    measured += [speech_measures(interviews[row], features.prosody)] if features.prosody else []
            return _Summarised(extractor, dict(sorted(summaries.items())), measured)

        content = tuple((i.subject, i.turns, i.audio, i.channel) for i in interviews)
        extractor.store(recipe := State({}))
        found = remembered((extractor.modality, digest(extractor.encoders, recipe.facts), content), read)
        return found._replace(extractor=copy(found.extractor))

    def _pool(self, extractor: Extractor, summaries: dict[int, Summary], people: Array) -> Pooled | None:
        if len(set(people[list(summaries)])) < _FEWEST_PEOPLE:
            return None
        self._domains[extractor.modality] = TrainingDomain.measure(extractor, list(summaries.values()))
        views = [np.zeros((len(people), len(vector)), np.float32) for vector in summaries[min(summaries)].pooled]
        totals = np.zeros((len(people), len(views)))
        for row, summary in summaries.items():
            totals[row] = summary.totals
            for view, vector in zip(views, summary.pooled, strict=True):
                view[row] = vector
        present = np.isin(np.arange(len(people)), list(summaries))
        return Pooled(present, views, totals, extractor.standardised, extractor.kinds)

    def _bag(self, interview: Interview, extracted: Sequence[Features | None]) -> Bag:
        found: list[tuple[Instance, _Scored]] = []
        doubts, measures, findings = [], None, None
        # The sound of another language is no more to be trusted than its words.
        if foreign := self._languages and foreign_language(interview, self._languages):
            return Bag([], [], (foreign,))
        blend = self._folds.choose(interview, self._blends)
        for (modality, extractor), features in zip(self._extractors.items(), extracted, strict=True):
            if features is None:
                doubts += ["there is too little speech"] if interview.has(modality) else []
                continue
            usable, doubt = self._judge(extractor, features, blend)
            doubts += filter(None, [doubt, features.doubt if usable else None])
            findings = features.findings or findings
            if usable:
                rows = range(len(features.instances)) if features.findings else [None] * len(features.instances)
                scores = map(_Scored, features.view_weights, blend.view_scores(modality, features.views), rows)
                found += zip(features.instances, scores, strict=True)
                measures = speech_measures(interview, features.prosody) if features.prosody else measures
        if len({instance.modality for instance, _ in found}) > 1:
            found = _on_one_timeline(interview, found)
        context = _Context(blend, findings, measures)
        return Bag([pair[0] for pair in found], [pair[1] for pair in found], tuple(doubts), context)

    def _judge(self, extractor: Extractor, features: Features, blend: Blend) -> tuple[bool, str | None]:
        """Talk of symptoms is enough for a label that follows them, however unlike the training data it is worded."""
        if features.findings and blend.follows_symptoms:
            if features.findings.says_enough:
                return True, None
            enough = features.amount >= self._domains[extractor.modality].least_amount
            if enough and not blend.reads_all(extractor.modality, extractor.kinds):
                return False, NOTHING_TO_GO_ON
        return self._domains[extractor.modality].judge(extractor, features)


def _on_one_timeline(interview: Interview, found: list[tuple[Instance, _Scored]]) -> list[tuple[Instance, _Scored]]:
    """By time, where the transcript has times; else the sentences and then the speech."""
    if not timed_rows(interview.turns):
        return found
    times, latest = [], 0.0
    for instance, _ in found:
        latest = latest if instance.start is None else instance.start
        times.append(latest)
    return [found[index] for index in np.argsort(times, kind="stable")]

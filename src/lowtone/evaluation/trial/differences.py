"""The groups' means and differences, from labels, from scores, and from both."""

from collections.abc import Iterator
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.special import stdtr, stdtrit

from lowtone.evaluation.trial.design import Design
from lowtone.evaluation.trial.mixed import Estimates, MixedFit, means_by
from lowtone.features.instance import Array
from lowtone.results.analysis import Difference, GroupMean, Source


class Fits:
    """The mixed models of one trial. `labels` and `scores` have an entry for each row, NaN where there is none."""

    def __init__(self, design: Design, labels: Array, scores: Array, *, adjusted: bool) -> None:
        self._design, self._terms = design, design.terms(adjusted=adjusted)
        self._labels, self._scores = labels, scores
        self._of_labels, self._of_scores = self._fit(labels), self._fit(scores)
        self._cells = np.eye(len(design.groups) * len(design.schedule.visits), self._terms.shape[1]).reshape(
            len(design.groups), len(design.schedule.visits), -1
        )

    def course(self) -> list[GroupMean]:
        groups, visits = self._design.groups, self._design.schedule.visits
        return [
            GroupMean(groups[number // len(visits)], visits[number % len(visits)].value, source, value, low, high)
            for source, estimates in self._estimates(np.concatenate(self._cells), in_change=False)
            for number, value, low, high, *_ in _with_intervals(estimates)
        ]

    def differences(self, *, in_change: bool) -> list[Difference]:
        """For each pair of groups and each visit: the later group minus the one nearer the reference."""
        groups, visits = self._design.groups, self._design.schedule.visits
        cells = self._cells - self._cells[:, :1] * in_change
        asked = [
            (a, b, visit) for b, a in combinations(range(len(groups)), 2) for visit in range(in_change, len(visits))
        ]
        since, found = visits[0].value if in_change else None, []
        contrasts = np.array([cells[a, at] - cells[b, at] for a, b, at in asked])
        for source, estimates in self._estimates(contrasts, in_change=in_change):
            rows = list(_with_intervals(estimates))
            holm = _holm([row[4] for row in rows])
            for (number, value, low, high, p, error, freedom), p_holm in zip(rows, holm, strict=True):
                a, b, visit = asked[number]
                where = (groups[a], groups[b]), visits[visit].value, visits[visit].name, since
                found.append(Difference(*where, source, value, low, high, p, p_holm, error, freedom))
        return found

    def _estimates(self, contrasts: Array, *, in_change: bool) -> Iterator[tuple[Source, Estimates]]:
        # A label that was taken once and copied to each of a person's visits says nothing of their change.
        has_labels = not in_change or self._labels_change
        if self._of_labels and has_labels:
            yield "labels", self._of_labels.estimate(contrasts)
        if self._of_scores:
            yield "scores", (from_scores := self._of_scores.estimate(contrasts))
            if (
                has_labels
                and (np.isnan(self._labels) & ~np.isnan(self._scores)).any()
                and (fit := self._change_on_scores if in_change else self._level_on_scores)
            ):
                yield "both", prediction_powered(fit, from_scores, contrasts)

    @cached_property
    def _labels_change(self) -> bool:
        known = ~np.isnan(self._labels)
        people = self._design.person[known].tolist()
        return len(set(people)) == len(people) or len(set(zip(people, self._labels[known], strict=True))) > len(
            set(people)
        )

    @cached_property
    def _level_on_scores(self) -> MixedFit | None:
        return self._fit(self._labels, self._scores)

    @cached_property
    def _change_on_scores(self) -> MixedFit | None:
        """Scores may tell people apart well and follow their change poorly, and a change needs the second slope.

        A term for how high each person scores over all their visits takes up the first. It cancels out of a change.
        """
        scored = ~np.isnan(self._scores)
        scores, usual = self._scores[scored, None], np.full(len(scored), np.nan)
        above_cell = scores - means_by(scores, self._design.cell[scored])
        usual[scored] = means_by(above_cell, self._design.person[scored])[:, 0]
        return self._fit(self._labels, usual, self._scores)

    def _fit(self, outcome: Array, *more_terms: Array) -> MixedFit | None:
        terms = np.column_stack([self._terms, *more_terms])
        rows = ~np.isnan(outcome + terms.sum(1))
        person, people = self._design.person, self._design.people
        return MixedFit(terms[rows], outcome[rows], person[rows], people) if rows.any() else None


def prediction_powered(labels_on_scores: MixedFit, from_scores: Estimates, contrasts: Array) -> Estimates:
    """λ times the estimate from all scores, plus that of label - λ score from the labelled visits.

    This is PPI++ (Angelopoulos, Duchi and Zrnic, 2023). The second part rectifies whatever the scores get wrong, so any
    λ gives a consistent estimate. The best λ is the slope of labels on scores, which is the last term of
    `labels_on_scores`. The paper has independent rows, and its first part leaves out the labelled ones, so its λ is
    this one times the unlabelled share. Here errors are summed by person, and include that of λ itself.
    """
    slope = labels_on_scores.estimate(np.eye(labels_on_scores.terms)[-1:]).values[0]
    widened = np.pad(contrasts, ((0, 0), (0, labels_on_scores.terms - contrasts.shape[1])))
    widened[:, -1] = from_scores.values
    rectified = labels_on_scores.estimate(widened)
    parts = np.array([rectified.variances, slope**2 * from_scores.variances])
    with np.errstate(invalid="ignore"):
        freedom = parts.sum(0) ** 2 / (parts**2 / [rectified.freedom, from_scores.freedom]).sum(0)
    errors = rectified.errors + slope * from_scores.errors
    # Both parts come from the same people, who bring no more degrees of freedom than they do to the scores.
    return Estimates(rectified.values, errors, np.minimum(freedom, from_scores.freedom))


def labelled_excess(design: Design, labels: Array, scores: Array) -> tuple[float, float] | None:
    """How much higher labelled visits score than unlabelled ones of the same group and visit, and its p.

    It is about 0 where the labels are missing by chance.
    """
    scored, labelled = ~np.isnan(scores), ~np.isnan(labels)
    if len(set(labelled[scored])) < 2:
        return None
    terms = np.column_stack([design.terms(adjusted=True), labelled])
    fit = MixedFit(terms[scored], scores[scored], design.person[scored], design.people)
    return next(((row[1], row[4]) for row in _with_intervals(fit.estimate(np.eye(terms.shape[1])[-1:]))), None)


def _holm(ps: list[float]) -> list[float]:
    """statsmodels' own collects all garbage at each call, which is slow beside a large study."""
    ordered = np.sort(ps)
    adjusted = np.maximum.accumulate(ordered * np.arange(len(ps), 0, -1)).clip(max=1)
    return adjusted[np.searchsorted(ordered, ps)].tolist()


def _with_intervals(estimates: Estimates) -> Iterator[tuple[int, float, float, float, float, float, float]]:
    """The number, value, interval, p, standard error and degrees of freedom of each estimate that could be made."""
    errors = np.sqrt(estimates.variances)
    for number in np.flatnonzero(np.isfinite(estimates.values + errors + estimates.freedom)).tolist():
        value, error, freedom = (float(array[number]) for array in (estimates.values, errors, estimates.freedom))
        reach, p = error * float(stdtrit(freedom, 0.975)), 2 * float(stdtr(freedom, -abs(value) / error))
        yield number, value, value - reach, value + reach, p, error, freedom

"""Steps on top of any model's score: covariates, a site's calibration, and the chance of a yes.

Each step moves the baseline and scales all contributions alike, so the evidence still adds up.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from lowtone.errors import InputError
from lowtone.features.chances import logistic
from lowtone.features.covariates import Covariate, covariate_rows
from lowtone.features.instance import Array
from lowtone.models.estimator import Bag, Estimator, Fit, Parts, Task, person_numbers, shared_weights
from lowtone.models.held_out import FoldIndex, deal
from lowtone.models.linear import fit_ridge
from lowtone.results.assessment import Measure
from lowtone.storage.state import State
from lowtone.study import Interview, Modality

_SLOPE_PRIOR = 8.0  # the expected slope counts as much as this many people


@dataclass(frozen=True)
class Rule:
    offset: float
    slope: float
    effects: tuple[float, ...] = ()  # of the covariates
    logistic: bool = False

    def __call__(self, score: Any, covariates: Array) -> Any:
        linear = self.offset + self.slope * score + covariates @ np.array(self.effects)
        return logistic(linear) if self.logistic else linear


@dataclass(frozen=True)
class Step:
    covariates: tuple[Covariate, ...]
    rules: tuple[Rule, ...]  # without each fold, then of everyone
    folds: FoldIndex

    def mapping(self, interview: Interview) -> Callable[[float], float]:
        rule = self.folds.choose(interview, self.rules)
        return partial(rule, covariates=covariate_rows(self.covariates, [interview])[0])


_STEPS = TypeAdapter(tuple[Step, ...])


class Adjusted(Estimator[Any]):
    """A fitted estimator, and the steps that follow it."""

    def __init__(self, fitted: Estimator[Any], steps: Sequence[Step]) -> None:
        super().__init__(fitted.settings)
        self._base: Estimator[Any] = fitted._base if isinstance(fitted, Adjusted) else fitted
        self._steps: tuple[Step, ...] = (*(fitted._steps if isinstance(fitted, Adjusted) else ()), *steps)
        self.ranks_by_weight, self.fits_dev = fitted.ranks_by_weight, fitted.fits_dev

    @classmethod
    def around(cls, restored: Estimator[Any], state: State) -> Estimator[Any]:
        return cls(restored, _STEPS.validate_python(state.facts["steps"])) if "steps" in state.facts else restored

    def account(self) -> str:
        steps = ["a logistic curve" if step.rules[-1].logistic else "a linear regression" for step in self._steps]
        known = [covariate.name for step in self._steps for covariate in step.covariates]
        beside = f" with the covariates {', '.join(known)}" if known else ""
        return f"{self._base.account()}, followed by {' and '.join(steps)} fitted to held-out scores{beside}"

    def modalities(self) -> tuple[Modality, ...]:
        return self._base.modalities()

    def fit(self, task: Task) -> Fit:
        raise TypeError("Fit the estimator first, then call `adjust`.")

    def restore(self, state: State) -> None:
        raise TypeError("Restore the estimator first, then call `Adjusted.around`.")

    def bags(self, interviews: Sequence[Interview]) -> list[Bag]:
        bags = []
        for interview, bag in zip(interviews, self._base.bags(interviews), strict=True):
            try:
                mappings = tuple(step.mapping(interview) for step in self._steps)
            except InputError as error:
                bags.append(Bag([], [], (str(error).rstrip("."),)))
            else:
                doubts = (covariate.doubt(interview) for step in self._steps for covariate in step.covariates)
                bags.append(replace(bag, doubts=(*bag.doubts, *filter(None, doubts)), adjustments=mappings))
        return bags

    def explain(self, bag: Bag) -> Parts:
        parts = self._base.explain(bag)
        for mapping in bag.adjustments:
            baseline, distance = float(mapping(parts.baseline)), (parts.score - parts.baseline) or 1e-6
            slope = (mapping(parts.baseline + distance) - baseline) / distance
            parts = replace(parts, baseline=baseline, contributions=parts.contributions * slope)
        return parts

    def holds_out(self, interview: Interview) -> bool:
        known = [step for step in self._steps if step.folds.knows(interview)]
        return (
            all(step.folds.find(interview) is not None for step in known) if known else self._base.holds_out(interview)
        )

    def measures(self, bag: Bag) -> tuple[Measure, ...] | None:
        return self._base.measures(bag)

    def state(self) -> State:
        state = self._base.state()
        return replace(state, facts={**state.facts, "steps": _STEPS.dump_python(self._steps, mode="json")})


def adjust(
    fitted: Estimator[Any], fit: Fit, task: Task, *, slope: float = 1.0, chance: bool = False, unseen: bool = False
) -> tuple[Estimator[Any], Fit]:
    """Learn a step from the held-out scores of `fit` and from the task's covariates.

    Args:
        fitted: The estimator whose scores are adjusted.
        fit: Its held-out scores of the task's interviews, or of some of them.
        task: The labels, and the names of the covariates.
        slope: What the slope on the score is drawn towards where there are few people.
        chance: The labels are 0 and 1, and the result is to be the chance of a 1.
        unseen: The estimator scores all these people as if it had never seen them.

    Returns:
        The adjusted estimator, and scores from steps that did not see their person either.
    """
    interviews = [*task.train, *task.dev]
    covariates = tuple(Covariate.learn(name, interviews) for name in task.covariates)
    known, labels, people = covariate_rows(covariates, interviews), task.values(interviews), person_numbers(interviews)

    def column(scores: Mapping[str, float]) -> Array:
        return np.array([scores.get(interview.id, np.nan) for interview in interviews])

    scores = column(fit.held_out[fit.fullest])

    def learn(rows: Array, scores: Array) -> Rule:
        rule = _linear_rule(scores[rows], known[rows], labels[rows], people[rows], slope)
        return _logistic_rule(rule, scores[rows], known[rows], labels[rows], people[rows]) if chance else rule

    folds = deal(interviews, task.seed)
    within = fit.within_folds or [scores] * (folds.max() + 1)
    rules = tuple(learn(folds != fold, own) for fold, own in enumerate(within))
    place = {interview.id: row for row, interview in enumerate(interviews)}
    held_out = {
        modalities: {id_: float(rules[folds[place[id_]]](score, known[place[id_]])) for id_, score in own.items()}
        for modalities, own in fit.held_out.items()
    }
    unseen = unseen or any(map(fitted.holds_out, interviews))
    index = FoldIndex.of(interviews, folds) if unseen else FoldIndex({})
    step = Step(covariates, (*(rules if unseen else ()), learn(folds >= 0, scores)), index)
    return Adjusted(fitted, [step]), replace(fit, held_out=held_out)


def _linear_rule(scores: Array, known: Array, labels: Array, people: Array, expected_slope: float) -> Rule:
    """The label from the covariates, plus a share of what the score says beyond them. Unscored rows hold NaN."""
    offset, effects = _regress(known, labels, people)
    scored = ~np.isnan(scores)
    if not scored.any():
        return Rule(offset, 0.0, tuple(effects.tolist()))
    scores, known, labels, people = scores[scored], known[scored], labels[scored], people[scored]
    usual, overlap = _regress(known, scores, people)
    news, left, weights = scores - usual - known @ overlap, labels - offset - known @ effects, shared_weights(people)
    pull = _SLOPE_PRIOR * np.average(news**2, weights=weights) + 1e-12
    slope = max(0.0, float((weights * news @ left + pull * expected_slope) / (weights * news @ news + pull)))
    return Rule(offset - slope * usual, slope, tuple((effects - slope * overlap).tolist()))


def _regress(known: Array, values: Array, people: Array) -> tuple[float, Array]:
    mean = float(np.average(values, weights=shared_weights(people)))
    if len(set(people)) < 3 or not known.std(0).any():
        return mean, np.zeros(known.shape[1])
    line, _ = fit_ridge(known, values, people)
    return mean + line.offset, line.slope


def _logistic_rule(linear: Rule, scores: Array, known: Array, labels: Array, people: Array) -> Rule:
    """Platt's scaling, drawn towards the curve that touches the linear rule at the share of yeses."""
    from scipy.optimize import minimize

    share = float(np.average(labels, weights=shared_weights(people)))
    share = (share * len(set(people)) + 0.5) / (len(set(people)) + 1)
    scored = ~np.isnan(scores)
    distances, weights = linear(scores[scored], known[scored]) - share, shared_weights(people[scored])
    expected = np.array([np.log(share / (1 - share)), 1 / (share * (1 - share))])

    def cost(line: Array) -> float:
        logits = line[0] + line[1] * distances
        strayed = np.square((line - expected) / [0.5, expected[1] / 2]).sum() / 2
        return float(weights @ (np.logaddexp(0, logits) - labels[scored] * logits) + strayed)

    offset, slope = minimize(cost, expected, bounds=[(None, None), (0, None)]).x.tolist()
    effects = tuple(slope * effect for effect in linear.effects)
    return Rule(offset + slope * (linear.offset - share), slope * linear.slope, effects, logistic=True)

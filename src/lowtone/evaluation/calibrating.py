"""Adapt a model to another site: a new offset, slope and intervals, from a few labelled people."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lowtone.errors import InputError, UsageError
from lowtone.evaluation.performance import measure
from lowtone.features.covariates import without_given_labels
from lowtone.models.adjustment import adjust
from lowtone.models.conformal import ErrorSpread
from lowtone.models.estimator import Bag, Fit, Task, person_weights
from lowtone.models.fingerprints import fingerprint_splits, with_fingerprints
from lowtone.models.held_out import deal
from lowtone.models.inputs import ModelLike, as_model
from lowtone.models.model import Model, stream_bags
from lowtone.models.target import TargetModel, measure_errors
from lowtone.models.train import synthetic_caveat
from lowtone.preparation import prepare_labelled
from lowtone.progress import log
from lowtone.readers import ReadOptions
from lowtone.readers.audio.held import one_pass
from lowtone.readers.studies.objects import StudyLike, as_study
from lowtone.results.assessment import Assessment
from lowtone.results.evaluation import Performance, Prediction
from lowtone.study import Interview, Scale
from lowtone.study.study import column_key

FEWEST_PEOPLE = 15


class Calibrated(NamedTuple):
    """The new model, and the errors on the site's people. Each was scored by a calibration made without them."""

    model: Model
    before: Performance | None  # None where the labels are on another scale than the model's
    after: Performance


@one_pass()
def calibrate(
    model: ModelLike,
    study: StudyLike,
    target: str,
    *,
    source: str | None = None,
    scale: str | None = None,
    seed: int = 0,
    options: ReadOptions | None = None,
) -> Calibrated:
    """Fit a line from the model's scores to a study's labels, and make its intervals again.

    Args:
        model: `ready`, or a model that was trained elsewhere.
        study: At least 15 labelled people. Those in its `test` split are left alone.
        target: The column that holds the label. It may be another questionnaire than the model's.
        source: Which of the model's targets is adapted. By default the one with that name, or else its only one.
        scale: As for `train`. By default the one that the column names, or else the model's.
        seed: For the folds.
        options: Who the participant is, for the transcripts that have to be made.
    """
    model, study = as_model(model), as_study(study, options)
    target = study.column(target)
    fitted = _source(model, source, target)
    study, scales, labels, blanks = prepare_labelled(
        study, [target], scale, model.card.modalities, options or ReadOptions()
    )
    same_name = column_key(target) == column_key(fitted.target)
    new_scale = scales[target] or (fitted.card.scale if same_name else None)
    labels[target], handed = without_given_labels(study.interviews, labels[target], new_scale, fitted.card.covariates)
    for problem in dict.fromkeys((*study.problems, *blanks[target], *handed)):
        log.warning(f"{problem.severity}: {problem}")
    labelled = [i for i in with_fingerprints(study.interviews) if i.id in labels[target] and i.split != "test"]
    scored = _held_out_scores(model, fitted, sorted(labelled, key=lambda interview: interview.id))
    interviews = [interview for interview, _, _ in scored]
    if (people := len({interview.subject for interview in interviews})) < FEWEST_PEOPLE:
        raise InputError(
            f"Calibrating needs {FEWEST_PEOPLE} people with a score and a {target}; this study has {people}."
        )

    task = Task(interviews, [], labels[target], seed, scale=new_scale)
    parts = {interview.id: fitted.estimator.explain(bag) for interview, bag, _ in scored}
    used = fitted.estimator.modalities()
    fit = Fit({used: {id_: own.score for id_, own in parts.items()}})
    fit.widenings[used] = {id_: own.widening for id_, own in parts.items()}
    slope = _expected_slope(fitted.card.scale, new_scale, [own.score for own in parts.values()], task)
    chance = bool(new_scale and new_scale.binary)
    estimator, fit = adjust(fitted.estimator, fit, task, slope=slope, chance=chance, unseen=True)
    new = measure_errors(estimator, fit, task, target, new_scale)
    new = replace(new, card=replace(new.card, covariates=fitted.card.covariates), curves=fitted.curves)

    seen = fingerprint_splits([replace(interview, split="dev") for interview in interviews])
    caveat = model.card.caveat and f"{model.card.caveat} This copy was then calibrated on {people} people of one study."
    card = replace(
        model.card, targets={target: new.card}, calibrated_on=people, caveat=synthetic_caveat(seen) or caveat
    )
    after = _cross_validated(fit, task, new_scale)
    before = [replace(p, score=a.score, interval=a.interval) for p, (_, _, a) in zip(after, scored, strict=True)]
    comparable = new_scale == fitted.card.scale
    return Calibrated(
        Model(card, {target: new}, dict(sorted((model.fingerprints | seen).items()))),
        measure(before, interviews, new_scale) if comparable else None,
        measure(after, interviews, new_scale),
    )


def _source(model: Model, source: str | None, target: str) -> TargetModel:
    named = [name for name in model.targets if column_key(name) == column_key(source or target)]
    if not named and (source or len(model.targets) > 1):
        raise UsageError(f"Say with --source which of the model's targets to adapt: {', '.join(model.targets)}.")
    return model.targets[(named or list(model.targets))[0]]


def _held_out_scores(
    model: Model, fitted: TargetModel, interviews: Sequence[Interview]
) -> list[tuple[Interview, Bag, Assessment]]:
    scored = []
    for interview, (bag,) in stream_bags([fitted], interviews):
        try:
            assessment = model.assess_bag(fitted, interview, bag)
        except InputError as refusal:
            log.warning(f"warning: {interview.id} is left out. {refusal}")
            continue
        if assessment.held_out:
            scored.append((interview, bag, assessment))
        else:
            log.warning(f"warning: {interview.id} is left out, since the model was trained on this person.")
    return scored


def _span(scale: Scale | None) -> float | None:
    return scale.high - scale.low if scale and not scale.worded else None


def _expected_slope(old: Scale | None, new: Scale | None, scores: Sequence[float], task: Task) -> float:
    """By the scales' ranges where both are known, and else by how far labels and scores spread."""
    if old == new and old:
        return 1.0
    before, after = _span(old), _span(new)
    return after / before if before and after else 0.6 * float(task.values(task.train).std() / (np.std(scores) + 1e-9))


def _cross_validated(fit: Fit, task: Task, scale: Scale | None) -> list[Prediction]:
    """Each fold's constant and intervals come from the other folds."""
    interviews, clip = task.train, scale.clip if scale else float
    scores = np.array([clip(fit.held_out[fit.fullest][interview.id]) for interview in interviews])
    widenings = np.array([fit.widenings[fit.fullest][interview.id] for interview in interviews])
    labels, weights, folds = task.values(interviews), person_weights(interviews), deal(interviews, task.seed)
    others = [folds != fold for fold in range(folds.max() + 1)]
    spreads = [ErrorSpread.measure(((labels - scores) / widenings)[rows], weights[rows]) for rows in others]
    means = [float(np.average(labels[rows], weights=weights[rows])) for rows in others]
    predictions = []
    for i, label, score, widening, fold in zip(interviews, labels, scores.tolist(), widenings, folds, strict=True):
        half_width = spreads[fold].half_width * widening
        interval = clip(score - half_width), clip(score + half_width)
        predictions.append(Prediction(i.id, i.subject, float(label), score, means[fold], interval))
    return predictions

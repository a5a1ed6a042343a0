"""Evaluate a trained model on a study: its own, or another."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from lowtone.errors import InputError, UsageError
from lowtone.evaluation import methods, verdict
from lowtone.evaluation.audits import NOTHING_VARIES, Auditor
from lowtone.evaluation.folds import cross_validation
from lowtone.evaluation.held_out import check_split, select
from lowtone.evaluation.metrics import rmse_difference
from lowtone.evaluation.performance import measure
from lowtone.evaluation.sample import Sample, constant_within_people, span_of
from lowtone.evaluation.scoring import score
from lowtone.evaluation.subgroups import audited_columns
from lowtone.features.covariates import without_given_labels
from lowtone.models.inputs import ModelLike, as_model, label_column
from lowtone.models.model import Model
from lowtone.progress import log
from lowtone.readers import ReadOptions
from lowtone.readers.audio.held import one_pass
from lowtone.readers.studies.objects import StudyLike, as_study
from lowtone.results.evaluation import Audit, Estimate, Evaluation, Performance
from lowtone.study import Interview, Problem, Scale, Study, find_scale, raise_errors
from lowtone.study.display import listed
from lowtone.study.labels import Labels, read_labels
from lowtone.study.study import column_key

SPEAKER_IN_TRAIN = "speaker_in_train"  # written by `lowtone import --official-split`
AUDIT_FOLDS = 5


@one_pass()
def evaluate(
    model: ModelLike,
    study: StudyLike,
    split: str | None = None,
    by: Sequence[str] = (),
    target: str | None = None,
    *,
    column: str | None = None,
    unseen_only: bool = False,
    options: ReadOptions | None = None,
) -> Evaluation:
    """Score one split of a study, and set the errors beside those of the model's training mean.

    Args:
        model: From `train` or `load_model`; or its folder, or `ready`.
        study: The model's own study or another: from `load_study`, or anything that `load_study` takes.
        split: `test`, `dev`, `train` or `all`. The default is `test`, and `all` for the built-in model `ready`. In a
            study without splits, `test` is everyone whom the model was not trained on.
        by: Columns by which errors are shown. Sex, age and site are added wherever the study has them.
        target: One of the model's targets. The default is the first.
        column: This study's name for that label. The default is the target's name or, failing that, the one column
            whose heading names the same questionnaire.
        unseen_only: Leave out the people whom the model was trained on, instead of refusing them as a test set.
        options: Who the participant is, and how files are read, for the transcripts that have to be made.

    Raises:
        InputError: Where nobody can be scored, or where `test` or `all` holds people whom the model was trained on.
    """
    model = as_model(model)
    split, target = check_split(split or ("all" if _is_built_in(model) else "test")), _choose_target(model, target)
    study, fitted = as_study(study, options), model.targets[target]
    column = study.column(column) if column else _find_column(study, target, fitted.card.scale)
    scale = _scale_of_labels(column, fitted.card.scale)
    attributes, official = audited_columns(study, by, column), SPEAKER_IN_TRAIN in study.columns
    by = list(dict.fromkeys([*attributes, SPEAKER_IN_TRAIN])) if official else attributes
    given, study = study, model.prepare(study, options)

    # Unlabelled and refused interviews take part here, since they too can show that a person was trained on.
    selection = select(study.interviews, model.seen_split, split, unseen_only=unseen_only, shares_speakers=official)
    valid, label_problems = read_labels(study.interviews, column, scale)
    labels, handed = without_given_labels(study.interviews, valid, scale, fitted.card.covariates)
    labelled = {interview.id: interview for interview in study.usable if interview.id in labels}
    scores = score(fitted, [i for i in selection.interviews if i.id in labelled], labels, assess=model.assess_bag)

    concerned = {None, *(interview.id for interview in selection.interviews)}
    problems = [problem for problem in (*study.problems, *label_problems, *handed) if problem.id in concerned]
    problems += [*selection.problems, *(Problem(id_, "error", why, "no-score") for id_, why in scores.refusals.items())]
    problems += [Problem(id_, "warning", doubt, "doubt") for id_, doubts in scores.doubts.items() for doubt in doubts]
    if not scores.predictions:
        raise_errors(problems)
        raise InputError(
            f"No interview in '{split}' has a value for {column}. Fill the column, or name another --split."
        )
    averaged = constant_within_people(study.interviews, labels)
    result = measure(scores.predictions, study.interviews, scale, by, traced=scores.traced, averaged=averaged)
    name, scored = model.card.model, [labelled[prediction.id] for prediction in scores.predictions]
    audits, not_audited = _audit(
        name, result, list(labelled.values()), labels, scale, [c for c in attributes if c != column]
    )

    left_out = selection.left_out | {
        i.id: methods.HANDED
        if i.id in valid and i.id not in labels
        else _why_unscored(i, labels, column, scores.refusals)
        for i in selection.interviews
        if i.id not in labelled or i.id in scores.refusals
    }
    seen = len({interview.subject for interview in scored} & selection.seen)
    in_sample = len({labelled[id_].subject for id_ in scores.in_sample})
    validation = [
        *_training(model, target),
        _overlap(model, seen, in_sample),
        *methods.on_audits(audits, f"in {AUDIT_FOLDS} folds of the study's labelled people"),
    ]
    said = {
        "sample": methods.sample(study, left_out),
        "preparation": methods.preparation(given, scored, model.card.modalities, study.problems),
        "validation": " ".join(validation),
        "statistics": methods.statistics([result], scale),
    }
    is_other_study = not any(model.seen_split(interview) for interview in study.interviews)
    evaluation = Evaluation(
        **vars(result),
        target=target,
        split=split,
        held_out=not in_sample,
        scale=scale,
        card=model.card,
        curves=fitted.curves,
        protocol=" ".join(filter(None, said.values())),
        verdict=(),
        problems=tuple(dict.fromkeys(problems)),
        column=column,
        methods=said,
        audits=audits,
        not_audited=not_audited,
        against_own_mean=_against_own_mean(result, scale) if is_other_study else None,
    )
    return replace(evaluation, verdict=tuple(_verdict(evaluation, seen, in_sample)))


def _is_built_in(model: Model) -> bool:
    return model.card.model == "ready" and not model.card.calibrated_on


def _choose_target(model: Model, target: str | None) -> str:
    names = list(model.targets)
    if target is None:
        if len(names) > 1:
            log.info(f"Evaluating {names[0]}. For {', '.join(names[1:])}, pass --target.")
        return names[0]
    matches = [name for name in names if name == target] or [n for n in names if column_key(n) == column_key(target)]
    if not matches:
        raise UsageError(
            f"The model predicts {', '.join(names)}, not '{target}'. If that is this study's name for the same score, "
            "give it with --column."
        )
    return matches[0]


def _find_column(study: Study, target: str, scale: Scale | None) -> str:
    if not (column := label_column(study, target, scale)):
        raise UsageError(
            f"The study has no column '{target}'. Name the one that holds these labels with --column: "
            f"{', '.join(study.columns) or '(it has none)'}."
        )
    if column_key(column) != column_key(target):
        log.info(f"The labels are taken from {column}.")
    return column


def _scale_of_labels(column: str, scale: Scale | None) -> Scale | None:
    """The model's own, or that of a sister questionnaire which the column names."""
    named = find_scale(column)
    if not (named and scale and scale.bands) or scale.worded:
        return scale
    if not named.is_comparable(scale):
        raise UsageError(f"The model scores {scale.name}, and {column} is {named.name}. Name a {scale.name} column.")
    return named if named.bands else scale


def _why_unscored(interview: Interview, labels: Labels, column: str, refusals: dict[str, str]) -> str:
    if interview.id in refusals:
        return "that the model could not score"
    if interview.id in labels:
        return "that failed the checks of the files"
    return "with a label that is not valid" if interview.columns.get(column, "").strip() else "with a blank label"


def _audit(
    name: str,
    result: Performance,
    labelled: Sequence[Interview],
    labels: Labels,
    scale: Scale | None,
    columns: Sequence[str],
) -> tuple[dict[str, Audit | None], dict[str, str]]:
    """The audits that need no encoder, and the reason for each that could not run."""
    try:
        folds = cross_validation(labelled, labels, AUDIT_FOLDS, [0])
    except UsageError:
        return dict.fromkeys(NOTHING_VARIES), dict.fromkeys(NOTHING_VARIES, "the study has too few labelled people")
    auditor = Auditor({name: result}, result.averaged_by_person, span_of(scale))
    audits = auditor.without_words(labelled, labels, folds, columns, {p.id for p in result.predictions})
    return audits, {name: why for name, why in NOTHING_VARIES.items() if not audits[name]}


def _against_own_mean(result: Performance, scale: Scale | None) -> Estimate | None:
    """A training mean from another population is easy to beat. Each person gets the mean of the others here."""
    sample = Sample.of(result.predictions, averaged=result.averaged_by_person, span=span_of(scale))
    if sample.people < 2:
        return None
    own = sample.by_person(sample.true)[:, 0]
    others = (own.sum() - own) / (sample.people - 1)
    return rmse_difference(sample, replace(sample, score=others[sample.person]))


def _training(model: Model, target: str) -> Iterator[str]:
    card, own = model.card, model.targets[target].card
    mean = f"{own.training_mean:.2f}"
    if card.calibrated_on:
        yield f"The model was adapted to {target} of {methods.people(card.calibrated_on)} after its training."
        yield f"The constant is their mean label, {mean}."
    elif _is_built_in(model):
        yield f"The model came ready made, with its scale set on {methods.people(own.people)}."
        yield f"The constant is their mean label, {mean}."
    elif own.fitted_people is None:
        yield f"The model was developed on {target} of {methods.people(own.people)} (seed {card.seed})."
        yield f"The constant is the mean label of those in its train split, {mean}."
    else:
        stopping = own.people - own.fitted_people
        more = f", and {stopping} more served only for early stopping and other choices" if stopping else ""
        yield f"The model was fitted to {target} of {methods.people(own.fitted_people)} (seed {card.seed}){more}."
        yield f"The constant is the mean label of the {own.fitted_people} that it was fitted to, {mean}."
    if own.covariates:
        yield f"The model was also given {listed(own.covariates)}."


def _overlap(model: Model, seen: int, in_sample: int) -> str:
    if not model.fingerprints:
        return "It was scored as it came, with no fitting or tuning on this study."
    found = f"By the fingerprints of the interviews' content, it was trained on {seen or 'none'} of the people scored"
    if not seen:
        return f"{found}."
    if not in_sample:
        return f"{found}, and each of these was scored by a fit from which they had been held out."
    return f"{found}, and {in_sample} of these were scored by a fit that had seen them."


def _verdict(result: Evaluation, seen: int, in_sample: int) -> Iterator[str]:
    card, name = result.card, result.card.model
    if in_sample:
        yield (
            f"This is not a test: {name} was trained or tuned on {in_sample} of these people, so its RMSE "
            f"of {result.metrics.rmse} says nothing about new people. "
            "Score people it has not seen (--split test, --unseen-only), or use `lowtone compare`."
        )
        yield from filter(None, [card.caveat])
        return
    yield verdict.against_constant(name, result, result.scale)
    yield from filter(None, [card.caveat])
    if seen:
        yield (
            f"This is cross-validation, not a test on new people: {name} was trained on {seen} of these people, and "
            "each was scored by a fit that never saw them."
        )
    if result.against_own_mean:
        standing = verdict.standing(name, "this study's own mean", result.against_own_mean)
        yield (
            f"That constant, {card.targets[result.target].training_mean:.2f}, is the mean of the people whom {name} "
            f"{'was calibrated on' if card.calibrated_on else 'learned from'}, not of this study. {standing}: "
            f"a difference in RMSE of {result.against_own_mean}."
        )
    trained = card.targets[result.target].scale
    if trained and result.scale and trained.name != result.scale.name:
        yield f"{name} estimates {trained.name}, and the labels are {result.scale.name}, so some bias is expected."
    yield from verdict.on_audits(result.audits, result.not_audited)
    yield from verdict.on_confounds(result.problems, result.column or result.target)
    yield from verdict.on_gaps(name, result)
    refused = len({problem.id for problem in result.problems if problem.severity == "error"} - {None})
    yield from verdict.on_unscored(name, refused, refused + result.interviews)
    yield from verdict.on_doubts(result.problems)
    yield from verdict.on_change(name, result)
    if result.people < verdict.FEW_PEOPLE:
        few = methods.people(result.people)
        yield f"With {few}, one split can show little. `lowtone compare` cross-validates on everyone."

"""From a study to a trained model."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from lowtone.errors import UsageError
from lowtone.features.covariates import covariate_cell, without_given_labels
from lowtone.models.estimator import Estimator, Task, library_versions
from lowtone.models.fingerprints import content_key, fingerprint_splits, with_fingerprints
from lowtone.models.model import Model
from lowtone.models.registry import make_estimator
from lowtone.models.target import TargetModel, fit_target
from lowtone.preparation import prepare_labelled
from lowtone.pretrained import public_name
from lowtone.progress import log
from lowtone.readers import ReadOptions, load_study
from lowtone.readers.audio.held import one_pass
from lowtone.readers.studies.objects import StudyLike, as_study
from lowtone.results.card import ModelCard
from lowtone.storage import digest
from lowtone.study import Interview, Modality, Problem, Study
from lowtone.study.demo import DEMO_STUDY, SYNTHETIC
from lowtone.study.labels import Labels
from lowtone.study.splits import lasting_splits


@one_pass()
def train(
    study: StudyLike,
    target: str | Sequence[str],
    *,
    model: str = "auto",
    covariates: Sequence[str] = (),
    scale: str | None = None,
    seed: int = 0,
    config: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    options: ReadOptions | None = None,
    checkpoints: Path | None = None,
) -> Model:
    """Train on the study's `train` and `dev` people; `test` is never looked at.

    Args:
        study: A study, its path or its manifest as a data frame. Recordings that lack words are transcribed.
        target: The column that holds the label, or several.
        model: A name that `lowtone train --help` lists.
        covariates: Columns such as age or the score at entry. The model then needs them for every score.
        scale: A questionnaire (`phq9`), a range (`0-10`) or a range with a cut-off (`0-10@6`). By default, the one
            that the column's name gives.
        seed: For the split, where the study has none, and for the fit.
        config: A preset (`paper`), or a YAML or TOML file of settings.
        settings: The model's settings by name. They override `config`.
        options: Who the participant is, and how files are read, for the transcripts that are made.
        checkpoints: A folder from which a killed run with the same data and settings goes on.

    Raises:
        InputError: Before any training, with every fault of the study.
    """
    study = as_study(study, options)
    targets = study.columns_named(target)
    if not targets:
        raise UsageError("Name a target: the column that holds the label.")
    covariates = tuple(study.columns_named(covariates))
    if both := set(covariates) & set(targets):
        raise UsageError(f"{min(both)} is the target, so it cannot be a covariate.")
    estimators = {name: make_estimator(model, config, settings) for name in targets}
    modalities = estimators[targets[0]].modalities_for(study.interviews)
    study, scales, labels, blanks = prepare_labelled(study, targets, scale, modalities, options or ReadOptions())
    for name in targets:
        labels[name], handed = without_given_labels(study.interviews, labels[name], scales[name], covariates)
        blanks[name] = [*blanks[name], *handed]
    notes = [
        *study.problems,
        *(problem for name in targets for problem in blanks[name]),
        *_unreadable(study, modalities),
        *_lacking(study, covariates),
    ]
    for problem in dict.fromkeys(notes):
        log.warning(f"{problem.severity}: {problem}")

    labelled = [i for i in with_fingerprints(study.interviews) if any(i.id in labels[name] for name in targets)]
    interviews = lasting_splits(labelled, seed)
    fits = {}
    for name, estimator in estimators.items():
        task = replace(_task(interviews, labels[name], seed), covariates=covariates)
        if checkpoints:
            task = replace(task, checkpoints=checkpoints / _run_key(task, model, estimator))
        log.info(f"Training {model} for {name} on {len(task.train)} train and {len(task.dev)} dev interviews.")
        fits[name] = fit_target(estimator, task, name, scales[name])
    seen = fingerprint_splits(interviews)
    card = _card(model, fits, seed, estimators[targets[0]].description)
    return Model(replace(card, caveat=synthetic_caveat(seen)), fits, seen)


def synthetic_caveat(fingerprints: Iterable[str]) -> str | None:
    """The demo study is known by its content, wherever it was copied to."""
    demo = (replace(interview, audio=()) for interview in load_study(DEMO_STUDY).interviews)
    known = {print_ for interview in with_fingerprints(list(demo)) for print_ in interview.fingerprints}
    return None if known.isdisjoint(fingerprints) else SYNTHETIC


def _unreadable(study: Study, modalities: Sequence[Modality]) -> list[Problem]:
    message = f"it has no {' or '.join(modalities)} for this model to read, so it is left out."
    lacking = [i for i in study.usable if modalities and not any(map(i.has, modalities))]
    return [
        Problem(i.id, "warning", f"{i.source}: {message}", "no-score")
        for i in lacking
        if len(lacking) < len(study.usable)
    ]


def _lacking(study: Study, covariates: Sequence[str]) -> list[Problem]:
    blank = [(i, name) for i in study.usable for name in covariates if not covariate_cell(i, name)]
    return [Problem(i.id, "warning", f"{i.source}: {name} is blank, so it is left out.", "label") for i, name in blank]


def _task(interviews: Sequence[Interview], labels: Labels, seed: int) -> Task:
    # Sorted, so that the order of the manifest's rows does not change the model.
    labelled = sorted((interview for interview in interviews if interview.id in labels), key=lambda i: i.id)
    train, dev = ([interview for interview in labelled if interview.split == split] for split in ("train", "dev"))
    return Task(train, dev, {interview.id: labels[interview.id] for interview in (*train, *dev)}, seed)


def _run_key(task: Task, model: str, estimator: Estimator[Any]) -> str:
    data = [[content_key(i), i.split, task.labels[i.id]] for i in (*task.train, *task.dev)]
    return digest(data, model, estimator.settings.model_dump(mode="json"), task.seed, library_versions())[:32]


def _card(model: str, fits: Mapping[str, TargetModel], seed: int, description: str) -> ModelCard:
    estimators = [fitted.estimator for fitted in fits.values()]
    settings = estimators[0].settings.model_dump(mode="json")
    return ModelCard(
        model=model,
        description=description,
        modalities=tuple(dict.fromkeys(modality for estimator in estimators for modality in estimator.modalities())),
        targets={name: fitted.card for name, fitted in fits.items()},
        settings=public_settings(settings),
        encoders={name: revision for estimator in estimators for name, revision in estimator.state().encoders.items()},
        seed=seed,
        libraries=library_versions(),
    )


def public_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """As they may be stored and shared."""
    return {key: _without_paths(value) if "encoder" in key else value for key, value in settings.items()}


def _without_paths(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_paths(item) for item in value]
    return public_name(value) if isinstance(value, str) and ("/" in value or "\\" in value) else value

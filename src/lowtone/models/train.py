"""From a study to a trained model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from lowtone.errors import UsageError
from lowtone.models.estimator import Estimator, Task
from lowtone.models.fingerprints import content_key, fingerprint_splits
from lowtone.models.head import Head, fit_head
from lowtone.models.model import Model, library_versions
from lowtone.models.prepare import prepare_study
from lowtone.models.registry import make_estimator
from lowtone.pretrained import public_name
from lowtone.progress import log
from lowtone.readers import ReadOptions
from lowtone.storage import digest
from lowtone.study import Interview, Problem, Scale, Study, find_scale, raise_errors
from lowtone.study.card import ModelCard
from lowtone.study.labels import Labels, read_labels
from lowtone.study.splits import make_splits


def train(
    study: Study,
    target: str | Sequence[str],
    *,
    model: str = "auto",
    scale: str | None = None,
    seed: int = 0,
    config: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    options: ReadOptions | None = None,
    checkpoints: Path | None = None,
) -> Model:
    """Train on the study's `train` and `dev` people; `test` is never looked at.

    Raises InputError, listing every fault, before any training. Given a folder for `checkpoints`, a run with the same
    data and settings goes on where it was killed.
    """
    targets = list(dict.fromkeys(study.column(name) for name in ([target] if isinstance(target, str) else target)))
    if not targets:
        raise UsageError("Name a target: the column that holds the label.")
    estimators = {name: make_estimator(model, config, settings) for name in targets}
    first = estimators[targets[0]]
    modalities = first.modalities_for(study.interviews)
    scales = choose_scales(study, targets, scale)
    one_scale = scale if len(targets) == 1 else None
    study = prepare_study(study, modalities, options or ReadOptions(), targets=targets, scale=one_scale)
    labels, problems = {}, list(study.problems)
    for name in targets:
        labels[name], found = read_labels(study.interviews, name, scales[name])
        problems += found
    problems += _unreadable(study, first)
    raise_errors(dict.fromkeys(problems))
    for problem in dict.fromkeys(problems):
        log.warning(f"{problem.severity}: {problem}")

    any_label = {id_: label for name in reversed(targets) for id_, label in labels[name].items()}
    interviews = make_splits([i for i in study.interviews if i.id in any_label], any_label, seed)
    heads = {}
    for name, estimator in estimators.items():
        task = _task(interviews, labels[name], seed)
        if checkpoints:
            task = replace(task, checkpoints=checkpoints / _run_key(task, model, estimator))
        log.info(f"Training {model} for {name} on {len(task.train)} train and {len(task.dev)} dev interviews.")
        heads[name] = fit_head(estimator, task, name, scales[name])
    return Model(_card(model, heads, seed), heads, fingerprint_splits(interviews))


def choose_scales(study: Study, targets: Sequence[str], name: str | None) -> dict[str, Scale | None]:
    """Among several targets, a range is everyone's, but a questionnaire is the total's alone: items have no bands."""
    own = {target: find_scale(target) for target in targets}
    given = find_scale("", name) if name else None
    if given is None or len(targets) == 1:
        return {target: given or scale for target, scale in own.items()}
    if not given.bands:
        return {target: scale or given for target, scale in own.items()}

    def likeness_to_total(target: str) -> tuple[bool, bool, float]:
        highest = max(read_labels(study.interviews, target, None)[0].values(), default=0)
        return own[target] == given, own[target] is None, highest

    return own | {max(targets, key=likeness_to_total): given}


def _unreadable(study: Study, estimator: Estimator[Any]) -> list[Problem]:
    modalities = estimator.modalities_for(study.interviews)
    message = f"it has no {' or '.join(modalities)} for this model to read, so it is left out."
    lacking = [i for i in study.usable if modalities and not any(map(i.has, modalities))]
    return [Problem(i.id, "warning", f"{i.source}: {message}") for i in lacking if len(lacking) < len(study.usable)]


def _task(interviews: Sequence[Interview], labels: Labels, seed: int) -> Task:
    # Sorted, so that the order of the manifest's rows does not change the model.
    labelled = sorted((interview for interview in interviews if interview.id in labels), key=lambda i: i.id)
    train, dev = ([interview for interview in labelled if interview.split == split] for split in ("train", "dev"))
    return Task(train, dev, {interview.id: labels[interview.id] for interview in (*train, *dev)}, seed)


def _run_key(task: Task, model: str, estimator: Estimator[Any]) -> str:
    data = [[content_key(i), i.split, task.labels[i.id]] for i in (*task.train, *task.dev)]
    return digest(data, model, estimator.settings.model_dump(mode="json"), task.seed, library_versions())[:32]


def _card(model: str, heads: Mapping[str, Head], seed: int) -> ModelCard:
    estimators = [head.estimator for head in heads.values()]
    settings = estimators[0].settings.model_dump(mode="json")
    return ModelCard(
        model=model,
        description=estimators[0].description,
        modalities=tuple(dict.fromkeys(modality for estimator in estimators for modality in estimator.modalities())),
        targets={name: head.card for name, head in heads.items()},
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

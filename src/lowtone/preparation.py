"""Make a study ready, once, before any model sees it: the checks, then the transcripts and roles that it lacks."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lowtone.readers import ReadOptions
from lowtone.readers.audio.held import one_pass
from lowtone.readers.checks import check_study
from lowtone.readers.studies.receipts import MADE_TRANSCRIPTS, forget_orphans
from lowtone.speech import complete_transcripts
from lowtone.study import Modality, Problem, Scale, Study, find_scale, raise_errors
from lowtone.study.labels import Labels, label_scale, read_labels


class Labelled(NamedTuple):
    """A prepared study, and for each target its scale, its labels and the notices about blank ones."""

    study: Study
    scales: dict[str, Scale | None]
    labels: dict[str, Labels]
    blanks: dict[str, list[Problem]]


@one_pass()
def prepare_study(
    study: Study,
    modalities: Sequence[Modality],
    options: ReadOptions,
    *,
    targets: Sequence[str] = (),
    scale: str | None = None,
    keep: Path | None = None,
) -> Study:
    """Transcripts that it makes are kept under `keep`, or else in the study's folder if it has one."""
    # Checked first, so that a bad label or file is reported before minutes of transcription.
    study = check_study(study, targets, scale=scale, voices="speech" in modalities)
    if targets and any(problem.severity == "error" for problem in study.problems):
        return study
    keep = keep or (study.folder / MADE_TRANSCRIPTS if study.folder else None)
    if "text" in modalities:
        study = complete_transcripts(study, "words", options, keep=keep)
    if "speech" in modalities:
        study = complete_transcripts(study, "speakers", options, keep=keep)
    return study


def prepare_labelled(
    study: Study,
    targets: Sequence[str],
    scale: str | None,
    modalities: Sequence[Modality],
    options: ReadOptions,
    *,
    keep: Path | None = None,
) -> Labelled:
    """For learning. It stops with every error at once, since a fit must not quietly lose people."""
    forget_orphans(study)
    scales = _choose_scales(study, targets, scale)
    one_scale = scale if len(targets) == 1 else None
    study = prepare_study(study, modalities, options, targets=targets, scale=one_scale, keep=keep)
    labels, found = {}, {}
    for target in targets:
        labels[target], found[target] = read_labels(study.interviews, target, scales[target])
    raise_errors(dict.fromkeys([*study.problems, *(problem for own in found.values() for problem in own)]))
    return Labelled(study, scales, labels, found)


def _choose_scales(study: Study, targets: Sequence[str], name: str | None) -> dict[str, Scale | None]:
    """Among several targets, a range is everyone's, but a questionnaire is the total's alone: items have no bands."""
    own = {target: label_scale(study.interviews, target) for target in targets}
    given = find_scale("", name) if name else None
    if given is None or len(targets) == 1:
        return {target: given or scale for target, scale in own.items()}
    if given.worded:
        return {t: own[t] if read_labels(study.interviews, t, given)[0] == {} else given for t in targets}
    if not given.bands:
        return {target: scale or given for target, scale in own.items()}

    def likeness_to_total(target: str) -> tuple[bool, bool, float]:
        highest = max(read_labels(study.interviews, target, None)[0].values(), default=0)
        return own[target] == given, own[target] is None, highest

    return own | {max(targets, key=likeness_to_total): given}

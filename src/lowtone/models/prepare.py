"""Make a study ready for a model: transcribe what needs it, then run the checks."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from lowtone.readers import ReadOptions
from lowtone.readers.checks import check_study
from lowtone.speech import complete_transcripts
from lowtone.study import Modality, Study

MADE_TRANSCRIPTS = "lowtone-transcripts"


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
    if "speech" not in modalities:
        # A recording that the model will not hear need not be decoded, nor be the reason to refuse a transcript.
        heard = {interview.id: interview.audio for interview in study.interviews if interview.has_words}
        study = replace(study, interviews=tuple(replace(i, audio=()) if i.id in heard else i for i in study.interviews))
    else:
        heard = {}
    # Checked first, so that a bad label or file is reported before minutes of transcription.
    study = check_study(study, targets, scale=scale)
    study = replace(study, interviews=tuple(replace(i, audio=heard.get(i.id, i.audio)) for i in study.interviews))
    if not modalities or (targets and any(problem.severity == "error" for problem in study.problems)):
        return study
    keep = keep or (study.folder / MADE_TRANSCRIPTS if study.folder else None)
    return complete_transcripts(study, "words" if "text" in modalities else "speakers", options, keep=keep)

"""Make a study ready for a model: transcribe what needs it, then run the checks."""

from collections.abc import Mapping, Sequence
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
    # A recording that the model will not hear need not be decoded, nor be the reason to refuse a transcript.
    unheard = {i.id: i.audio for i in study.interviews if i.has_words and "speech" not in modalities}
    study = _with_audio(study, dict.fromkeys(unheard, ()))
    # Checked first, so that a bad label or file is reported before minutes of transcription.
    study = _with_audio(check_study(study, targets, scale=scale), unheard)
    if targets and any(problem.severity == "error" for problem in study.problems):
        return study
    keep = keep or (study.folder / MADE_TRANSCRIPTS if study.folder else None)
    if "text" in modalities:
        study = complete_transcripts(study, "words", options, keep=keep)
    if "speech" in modalities:
        study = complete_transcripts(study, "speakers", options, keep=keep)
    return study


def _with_audio(study: Study, audio: Mapping[str, tuple[Path, ...]]) -> Study:
    return replace(study, interviews=tuple(replace(i, audio=audio.get(i.id, i.audio)) for i in study.interviews))

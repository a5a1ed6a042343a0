"""The default model: several frozen encoders for the words, one for the speech, and a blend of whatever is there."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from lowtone.models.additive import AdditiveEstimator
from lowtone.models.estimator import Settings
from lowtone.models.text_encoders import default_encoder, load_encoder
from lowtone.models.text_views import TextViewer
from lowtone.models.views import Viewer
from lowtone.study import Interview, Modality

_MORE_FOR_ENGLISH = ("intfloat/e5-base-v2", "distilbert/distilbert-base-uncased-finetuned-sst-2-english")
_USUAL_SHARE = 0.5  # a modality is used when this share of the interviews has it, or when it is the commonest


class AutoSettings(Settings):
    modalities: Annotated[tuple[Modality, ...], Field(min_length=1)] | Modality | None = None  # None: the study's
    text_encoders: Annotated[tuple[str, ...], Field(min_length=1, max_length=6)] | None = None  # None: by language
    speech_encoder: str = "openai/whisper-small"


class Auto(AdditiveEstimator[AutoSettings]):
    description = (
        "A sum of local contributions: ridge regressions on frozen encoders of each sentence "
        "and each ten seconds of speech, blended by cross-validation. "
        "Where nearly everyone was asked the same questions, each has slopes of its own for its answers"
    )
    settings_type = AutoSettings

    def modalities_for(self, interviews: Sequence[Interview]) -> tuple[Modality, ...]:
        both: tuple[Modality, ...] = ("text", "speech")
        if self.settings.modalities:
            return tuple(modality for modality in both if modality in self.settings.modalities)
        counts = {modality: sum(interview.has(modality) for interview in interviews) for modality in both}
        least = min(max(counts.values()), _USUAL_SHARE * len(interviews))
        return tuple(modality for modality in both if counts[modality] >= least)

    def _viewer(self, modality: Modality, languages: list[str], stored: dict[str, str] | None) -> Viewer:
        if modality == "speech":
            from lowtone.models.speech_views import SpeechViewer  # SciPy's import would slow a text model's start

            return SpeechViewer(*next(iter(stored.items()))) if stored else SpeechViewer(self.settings.speech_encoder)
        defaults = (default_encoder("sentence", languages), *(_MORE_FOR_ENGLISH if languages == ["en"] else ()))
        names = stored or dict.fromkeys(self.settings.text_encoders or defaults)
        return TextViewer([load_encoder(name, revision) for name, revision in names.items()], rich=True)

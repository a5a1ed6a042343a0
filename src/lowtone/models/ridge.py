"""The simple baseline: ridge regression on mean sentence embeddings, or on mean acoustic features."""

from collections.abc import Sequence

from lowtone.models.additive import AdditiveEstimator
from lowtone.models.estimator import Settings
from lowtone.models.text_encoders import default_encoder, load_encoder
from lowtone.models.text_views import TextViewer
from lowtone.models.views import Viewer
from lowtone.study import Interview, Modality


class RidgeSettings(Settings):
    modality: Modality | None = None  # None: text, unless most interviews have only speech
    encoder: str | None = None  # for text; None: chosen by the study's language


class Ridge(AdditiveEstimator[RidgeSettings]):
    description = "Ridge regression on mean sentence embeddings, or on mean cepstral and prosodic features"
    settings_type = RidgeSettings

    def modalities_for(self, interviews: Sequence[Interview]) -> tuple[Modality, ...]:
        if self.settings.modality:
            return (self.settings.modality,)
        words, speech = sum(i.has("text") for i in interviews), sum(i.has("speech") for i in interviews)
        return ("speech",) if speech > 2 * words else ("text",)

    def _viewer(self, modality: Modality, languages: list[str], stored: dict[str, str] | None) -> Viewer:
        if modality == "speech":
            from lowtone.models.speech_views import SpeechViewer  # SciPy's import would slow a text model's start

            return SpeechViewer(None)
        names = stored or dict.fromkeys([self.settings.encoder or default_encoder("sentence", languages)])
        return TextViewer([load_encoder(name, revision) for name, revision in names.items()], rich=False)

"""The default model: the symptom reader and frozen encoders for the words, an encoder for the speech, and a blend."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from lowtone.features.extractor import Extractor
from lowtone.features.symptoms.extractor import SymptomExtractor
from lowtone.features.symptoms.reader import load_reader, reader_name
from lowtone.features.text.encoders import default_encoder, load_encoder
from lowtone.features.text.first_format import FirstFormatExtractor
from lowtone.features.text.questions import common_questions
from lowtone.models.additive.estimator import AdditiveEstimator
from lowtone.models.additive.storing import is_first_format
from lowtone.models.estimator import Fit, Settings, Task
from lowtone.readers.audio.held import one_pass
from lowtone.storage.state import State
from lowtone.study import Interview, Modality

_MORE_FOR_ENGLISH = ("intfloat/e5-base-v2", "distilbert/distilbert-base-uncased-finetuned-sst-2-english")
_USUAL_SHARE = 0.5  # the voice is used when this share of the interviews has a recording


class AutoSettings(Settings):
    modalities: Annotated[tuple[Modality, ...], Field(min_length=1)] | Modality | None = None  # None: the study's
    text_encoders: Annotated[tuple[str, ...], Field(min_length=1, max_length=6)] | None = None  # None: by language
    speech_encoder: str = "openai/whisper-small"


class Auto(AdditiveEstimator[AutoSettings]):
    description = (
        "A sum of local contributions: a symptom reader and ridge regressions on frozen encoders of each sentence "
        "and each ten seconds of speech, blended by cross-validation"
    )
    settings_type = AutoSettings

    _skims = False

    def encode(self, interviews: Sequence[Interview]) -> None:
        self._skims = True  # whether more must be read depends on the labels
        super().encode(interviews)

    @one_pass()
    def fit(self, task: Task) -> Fit:
        """Where the symptoms tell the label and small talk adds nothing, more encoders only cost time.

        So it first tries what the reader has worked out anyway. Answers to a script do gain from more encoders.
        """
        interviews = [*task.train, *task.dev]
        self._skims = not common_questions(interviews)
        if self._skims:
            fit, text = super().fit(task), self._extractors.get("text")
            if not (
                isinstance(text, SymptomExtractor) and text.gist and self._blends[-1].reads_all("text", text.kinds)
            ):
                return fit
            self._skims = False
        return super().fit(task)

    def modalities_for(self, interviews: Sequence[Interview]) -> tuple[Modality, ...]:
        both: tuple[Modality, ...] = ("text", "speech")
        if self.settings.modalities:
            return tuple(modality for modality in both if modality in self.settings.modalities)
        # A recording holds words too.
        recorded = sum(interview.has("speech") for interview in interviews)
        return both if recorded >= _USUAL_SHARE * len(interviews) else ("text",)

    def _extractor(self, modality: Modality, languages: list[str], stored: State | None) -> Extractor:
        if modality == "speech":
            from lowtone.features.speech.extractor import SpeechExtractor  # SciPy would slow a text model's start

            return SpeechExtractor(*next(iter(stored.encoders.items())) if stored else [self.settings.speech_encoder])
        skims = stored.facts.get("skims", False) if stored else self._skims
        more = _MORE_FOR_ENGLISH if languages == ["en"] and not skims else ()
        defaults = (default_encoder("sentence", languages), *more)
        names = stored.encoders if stored else dict.fromkeys(self.settings.text_encoders or defaults)
        encoders = [load_encoder(name, revision) for name, revision in names.items()]
        if stored and is_first_format(stored):
            return FirstFormatExtractor(encoders, rich=True)
        reader = load_reader(stored.facts["reader"] if stored else reader_name(languages))
        return SymptomExtractor(encoders, languages[0], reader, skims=skims)

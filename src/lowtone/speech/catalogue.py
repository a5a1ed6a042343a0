"""Transcription's options and pretrained models. Free of torch, so that a typo is refused at once."""

from dataclasses import dataclass
from pathlib import Path

from lowtone.errors import UsageError
from lowtone.pretrained import Snapshot, resolve
from lowtone.readers.options import DEFAULT_WHISPER, ReadOptions

SIZES = (
    *("tiny", "base", "small", "medium", "large-v2", "large-v3", "large-v3-turbo"),
    *("tiny.en", "base.en", "small.en", "medium.en"),
)


@dataclass(frozen=True)
class TranscribeOptions:
    """Those of the `ReadOptions` that decide a transcript's rows."""

    whisper: str = DEFAULT_WHISPER
    language: str | None = None
    speakers: int | None = None

    @classmethod
    def of(cls, options: ReadOptions) -> "TranscribeOptions":
        return cls(options.whisper, options.language, options.speakers)

    def prepare(self) -> None:
        """Fetch the models and check the options, so that a fault of theirs is not blamed on every recording."""
        snapshot = resolve(whisper_name(self.whisper))
        language_code(self.language, snapshot)


def whisper_name(whisper: str) -> str:
    """A size, a hub name or a folder, as `resolve` takes it."""
    if whisper.lower() in SIZES:
        return f"openai/whisper-{whisper.lower()}"
    if "/" in whisper or Path(whisper).is_dir():
        return whisper
    raise UsageError(f"'{whisper}' is not a Whisper model. Name one of {', '.join(SIZES)}, a hub name or a folder.")


def fetch_models(whisper: str = DEFAULT_WHISPER) -> list[str]:
    """Fetch all that transcription needs, so that it works with no network. Returns the models' names."""
    TranscribeOptions(whisper).prepare()
    return [whisper_name(whisper)]


def language_code(language: str | None, snapshot: Snapshot) -> str | None:
    """`de`, `DE` and `de-AT` are all `de`. None and `auto` leave the choice to the model, which may have made it."""
    from lowtone.speech.recognition.settings import decoding_settings

    settings = decoding_settings(snapshot)
    if language is None or language.lower() == "auto":
        return settings.language
    code = language.strip().lower().replace("_", "-").partition("-")[0]
    known = sorted(settings.languages) or ["en"]
    if code not in known:
        raise UsageError(f"'{language}' is not a language code of this Whisper model. Use one of: {', '.join(known)}.")
    return code

"""What the user can say about how their files are to be read."""

import codecs
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from lowtone.errors import UsageError
from lowtone.readers.limits import MAX_CHANNELS

DEFAULT_WHISPER = "base"
MAX_VOICES = 4  # on one channel
_CHANNELS = {"left": 0, "l": 0, "right": 1, "r": 1} | {str(index + 1): index for index in range(MAX_CHANNELS)}


@dataclass(frozen=True)
class ReadOptions:
    participants: tuple[str, ...] = ()  # speaker names
    interviewers: tuple[str, ...] = ()
    channel: int | None = None  # the participant's, from 0; None mixes all channels
    encoding: str | None = None  # None detects it
    # For recordings that are transcribed:
    whisper: str = DEFAULT_WHISPER  # a size, a hub name or a folder
    language: str | None = None  # None detects it, once for each recording
    speakers: int | None = None  # how many share one channel; None finds out

    def __post_init__(self) -> None:
        if self.speakers not in (None, *range(1, MAX_VOICES + 1)):
            raise UsageError(f"The number of speakers must be from 1 to {MAX_VOICES}, not {self.speakers}.")
        for field in ("participants", "interviewers"):
            names = getattr(self, field)
            object.__setattr__(self, field, (names,) if isinstance(names, str) else tuple(names))
        if both := set(map(speaker_key, self.participants)) & set(map(speaker_key, self.interviewers)):
            raise UsageError(f"'{min(both)}' is named as both participant and interviewer. Choose one role.")
        if self.encoding is not None:
            try:
                "".encode(codecs.lookup(self.encoding).name)
            except (LookupError, ValueError) as error:
                raise UsageError(f"'{self.encoding}' is not an encoding. Try utf-8, cp1252 or gb18030.") from error

    @classmethod
    def from_cli(
        cls,
        participants: Sequence[str] | None = None,
        interviewers: Sequence[str] | None = None,
        channel: str | None = None,
        encoding: str | None = None,
        whisper: str | None = None,
        language: str | None = None,
        speakers: int | None = None,
    ) -> "ReadOptions":
        index = None if channel is None else channel_index(channel)
        if channel is not None and index is None:
            raise UsageError(f"'{channel}' is not a channel. Use left, right, or a number from 1.")
        names = tuple(participants or ()), tuple(interviewers or ())
        return cls(*names, index, encoding, whisper or DEFAULT_WHISPER, language, speakers)


def channel_index(name: str) -> int | None:
    """`left`, `right` or a number from 1, as an index from 0."""
    return _CHANNELS.get(name.strip().casefold())


def speaker_key(name: str) -> str:
    """`Participant`, `participant ` and `PARTICIPANT:` are one speaker."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).strip(" .:")


DEFAULT_OPTIONS = ReadOptions()

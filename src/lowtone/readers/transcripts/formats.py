"""One transcript file as turns. A new format is one module and one line here."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from lowtone.errors import InputError
from lowtone.readers import limits
from lowtone.readers.files import TABLE_SUFFIXES
from lowtone.readers.options import speaker_key
from lowtone.readers.text import tidy
from lowtone.readers.transcripts import chat, dialogue, elan, subtitles, table, textgrid, whisper, word
from lowtone.readers.transcripts.cleaning import clean_text, unescape
from lowtone.study import Turn

FORMATS: dict[str, Callable[[Path, str | None], list[Turn]]] = {
    **dict.fromkeys(TABLE_SUFFIXES, table.read_transcript_table),
    ".vtt": subtitles.read_subtitles,
    ".srt": subtitles.read_subtitles,
    ".textgrid": textgrid.read_textgrid,
    ".eaf": elan.read_elan,
    ".cha": chat.read_chat,
    ".json": whisper.read_whisper,
    ".docx": word.read_word,
    ".txt": dialogue.read_plain_text,
}


def read_transcript(path: Path, *, encoding: str | None = None) -> tuple[Turn, ...]:
    """Its rows in order. They have roles only where the file itself states them."""
    path = Path(path)
    if path.suffix.lower() not in FORMATS:
        raise InputError(
            f"{path} is not a kind of transcript that lowtone reads. Save it as one of {', '.join(FORMATS)}."
        )
    try:
        return finish_turns(FORMATS[path.suffix.lower()](path, encoding), str(path))
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}). Check the file's permissions.") from error


def finish_turns(turns: Sequence[Turn], place: str) -> tuple[Turn, ...]:
    """What every format shares: the limits, clean words, and one spelling for each speaker."""
    limits.require_at_most(len(turns), limits.MAX_TURNS, "turns", place)
    names = _spellings(turns)
    limits.require_at_most(len(set(names.values())), limits.MAX_SPEAKERS, "speakers", place)
    finished = []
    for number, turn in enumerate(turns, 1):
        limits.require_at_most(
            len(turn.speaker + turn.text), limits.MAX_TURN_CHARACTERS, "characters", f"{place}, turn {number}"
        )
        start, end = turn.start, None if turn.start is None else turn.end
        if start is not None and not 0 <= start <= (start if end is None else end) <= limits.MAX_HOURS * 3600:
            times = f"{start:g} s" + ("" if end is None else f" to {end:g} s")
            raise InputError(
                f"{place}, turn {number} runs from {times}. Times must run forwards, within the limit of "
                f"{limits.MAX_HOURS} hours. If they are milliseconds, call the columns start_ms and end_ms."
            )
        finished.append(Turn(names[turn.speaker], clean_text(turn.text), start, end, turn.role, turn.relevant))
    if not any(turn.text or (turn.speaker and turn.start is not None) for turn in finished):
        raise InputError(
            f"{place} is an empty transcript: no speech was found in it. Export it again, or leave it out."
        )
    return tuple(finished)


def _spellings(turns: Sequence[Turn]) -> dict[str, str]:
    """Each speaker's name in its commonest spelling."""
    chosen: dict[str, str] = {}
    written = Counter(turn.speaker for turn in turns).most_common()
    names = {raw: tidy(unicodedata.normalize("NFKC", unescape(raw))).rstrip(" :.") for raw, _ in written}
    return {raw: chosen.setdefault(speaker_key(name), name) for raw, name in names.items()}

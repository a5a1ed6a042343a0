"""Bytes to text."""

import re
import unicodedata
from pathlib import Path

from lowtone.errors import InputError
from lowtone.readers.limits import MAX_TRANSCRIPT_BYTES, require_file

# What Windows, macOS and spreadsheets really save. Fewer candidates make fewer wrong guesses on a short file.
_ENCODINGS = [
    *("utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1250", "cp1251", "cp1253", "cp1254"),
    *("cp1255", "cp1256", "cp874", "gb18030", "cp950", "cp932", "cp949"),
]
_INVISIBLE = re.compile(
    r"\x1b\[[0-9;]{0,20}m|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200e\u200f\u202a-\u202e\ufeff\ud800-\udfff]"
)


def read_text(path: Path, encoding: str | None = None, *, max_bytes: int = MAX_TRANSCRIPT_BYTES) -> str:
    """The file's text, with `\\n` line ends."""
    from charset_normalizer import from_bytes

    require_file(path, max_bytes)
    try:
        data = path.read_bytes()
        text = data.decode(encoding) if encoding else from_bytes(data, cp_isolation=_ENCODINGS).best()
    except (OSError, UnicodeError) as error:
        raise InputError(f"{path} cannot be read ({error}). Check the file, and --encoding if you gave it.") from error
    if text is None:
        raise InputError(f"{path} is not text in a known encoding. Save it as UTF-8, or pass --encoding.")
    return str(text).lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def tidy(text: str) -> str:
    """One line with single spaces, composed accents and no invisible controls."""
    if not text.isprintable():
        text = _INVISIBLE.sub("", text)
    return unicodedata.normalize("NFC", " ".join(text.split()))


def quoted(text: str, width: int = 60) -> str:
    """A piece of the user's file, short enough for a message."""
    return f"'{text}'" if len(text) <= width else f"'{text[: width - 3]}...'"

"""Bytes to text."""

import re
import unicodedata
from functools import cache
from pathlib import Path

from lowtone.errors import InputError
from lowtone.progress import log
from lowtone.readers.limits import MAX_LINES, MAX_TRANSCRIPT_BYTES, require_at_most, require_file

# What Windows, macOS and spreadsheets really save. Fewer candidates make fewer wrong guesses on a short file.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "mac-roman", "cp1250"),
    *("cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp874", "gb18030", "big5", "cp932", "cp949"),
)
_INVISIBLE = re.compile(
    r"\x1b\[[0-9;]{0,20}m|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200e\u200f\u202a-\u202e\ufeff\ud800-\udfff]"
)


def read_text(path: Path, encoding: str | None = None, *, max_bytes: int = MAX_TRANSCRIPT_BYTES) -> str:
    """The file's text, with `\\n` line ends."""
    import chardet

    require_file(path, max_bytes)
    try:
        data = path.read_bytes()
        found = (
            encoding
            or chardet.detect(data, max_bytes=max_bytes, prefer_superset=True, include_encodings=_ENCODINGS)["encoding"]
        )
        text = data.decode(found or "utf-8")
    except UnicodeError as error:
        raise InputError(
            f"{path} is not text in {encoding or 'a known encoding'}. Save it as UTF-8, or pass --encoding."
        ) from error
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}). Check the file's permissions.") from error
    if not encoding and found and not text.isascii() and not found.lower().startswith("utf"):
        _announce(found)
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    require_at_most(text.count("\n"), MAX_LINES, "lines", path)
    return text


@cache
def _announce(encoding: str) -> None:
    log.warning(f"Some files seem to be in {encoding}. If letters look wrong in `lowtone check`, pass --encoding.")


def tidy(text: str) -> str:
    """One line with single spaces, composed accents and no invisible controls."""
    if not text.isprintable():
        text = _INVISIBLE.sub("", text)
    return unicodedata.normalize("NFC", " ".join(text.split()))


def quoted(text: str, width: int = 60) -> str:
    """A piece of the user's file, short enough for a message."""
    return f"'{text}'" if len(text) <= width else f"'{text[: width - 3]}...'"

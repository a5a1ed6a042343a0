"""Which files lowtone reads, and finding them in a folder."""

import os
import re
from pathlib import Path

# Each is in order of preference, for an interview that was saved in several forms.
AUDIO_SUFFIXES = (
    *(".wav", ".flac", ".aiff", ".aif", ".w64", ".rf64", ".caf", ".sph", ".au", ".m4a", ".ogg", ".oga", ".opus"),
    *(".mka", ".mp3", ".aac", ".wma", ".amr", ".mp2", ".dss", ".weba"),
)
VIDEO_SUFFIXES = (
    ".mp4",
    ".mov",
    ".m4v",
    ".mkv",
    ".webm",
    ".avi",
    ".wmv",
    ".mpg",
    ".mpeg",
    ".mts",
    ".3gp",
    ".ogv",
    ".flv",
)
MEDIA_SUFFIXES = AUDIO_SUFFIXES + VIDEO_SUFFIXES
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".sav", ".zsav")
TRANSCRIPT_SUFFIXES = (*TABLE_SUFFIXES, ".eaf", ".textgrid", ".cha", ".vtt", ".srt", ".json", ".docx", ".txt")


def is_litter(path: Path) -> bool:
    """Hidden files, and what macOS and Office leave beside the real ones."""
    return path.name.startswith((".", "~$")) or "__MACOSX" in path.parts


def natural_key(text: str) -> list[tuple[int, str]]:
    """Sorts `part2` before `part10`."""
    return [(int(digits or -1), rest) for digits, rest in re.findall(r"([0-9]{0,18})([^0-9]*)", text.casefold())]


def list_files(folder: Path) -> list[Path]:
    """Every file below a folder, in natural order."""
    found = []
    entered = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in entered:  # a link that leads back, or to a folder already listed
            folders.clear()
            continue
        entered.add(real)
        folders[:] = sorted(name for name in folders if not is_litter(Path(name)))
        found += [Path(parent, name) for name in names if not is_litter(Path(name))]
    return sorted(found, key=lambda path: natural_key(str(path)))

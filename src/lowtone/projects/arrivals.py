"""Files that come through the browser. They are copied into the project, whole or not at all."""

import os
import re
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, NamedTuple

from lowtone.corpora.archives import is_archive
from lowtone.corpora.folder.columns import HEADER_HINTS
from lowtone.corpora.folder.sources import is_interview_file
from lowtone.errors import InputError
from lowtone.projects.study import ProjectStudy, delete
from lowtone.readers.files import MEDIA_SUFFIXES, TABLE_SUFFIXES, TRANSCRIPT_SUFFIXES, is_litter, list_files
from lowtone.readers.names.tokens import tokenise
from lowtone.readers.names.visit_words import find_marks
from lowtone.readers.options import speaker_key
from lowtone.readers.tables.table import read_table
from lowtone.readers.transcripts.table import HEADINGS, TEXT
from lowtone.storage import atomic_file, digest

_UNSAFE = re.compile(r"[\x00-\x1f\\:]")
_MOST_SHEETS_TRIED = 12
_LARGEST_SHEET_TRIED = 2_000_000
_OWNED = ("files", "papers")  # in an `Offer`
_being_copied: set[Path] = set()


@dataclass(frozen=True)
class Chosen:
    """A file as the browser knows it."""

    name: str  # with the folders that were chosen
    size: int
    modified: int  # milliseconds


@dataclass(frozen=True)
class Copy:
    name: str
    place: str
    replaces: bool  # another file of this name is here


class Holdings(NamedTuple):
    recordings: int
    transcripts: int
    archives: int
    size: int


def plan_copies(study: ProjectStudy, chosen: Sequence[Chosen], *, as_sheet: bool = False) -> list[Copy]:
    """Those that are here already are skipped, so that a copy that was cut off goes on where it stopped."""
    _require_imported(study)
    if study.recipe().folder and not as_sheet:
        raise InputError("This study reads its folder where it is. Put the new files there.")
    names = [one.name for one in chosen]
    places = {name: f"sheets/{name}" for name in names} if as_sheet else _interview_places(study, names)
    if not places:
        raise InputError("No recording or transcript is among these files. Choose the folder that holds them.")
    copies, needed = [], 0
    for one in (one for one in chosen if one.name in places):
        path = _copy_path(study, places[one.name])
        status = path.stat() if path.exists() else None
        if not status or (status.st_size, status.st_mtime_ns // 10**6) != (one.size, one.modified):
            copies.append(Copy(one.name, places[one.name], status is not None))
            needed += one.size
    if needed > (free := shutil.disk_usage(study.project).free):
        raise InputError(
            f"These files need {needed / 1e9:.1f} GB, and the disk has {free / 1e9:.1f} GB free. Make room."
        )
    return copies


@contextmanager
def copying(study: ProjectStudy, place: str, modified: int, *, overwrite: bool) -> Iterator[BinaryIO]:
    """Yield the file to write. It appears under its name once the block ends well."""
    _require_imported(study)
    path = _copy_path(study, place)
    if path.exists() and not overwrite:
        raise InputError(f"The study has a file {path.name} already. Choose the files again.")
    if path in _being_copied:  # to wait for its lock would hold up the whole server
        raise InputError(f"{path.name} is being copied from another tab. Wait for that to end.")
    _being_copied.add(path)
    try:
        with atomic_file(path, overwrite=overwrite) as draft:
            with draft.open("wb") as file:
                yield file
            os.utime(draft, ns=(modified * 10**6, modified * 10**6))
    finally:
        _being_copied.remove(path)


def forget_cut_off_copies(study: ProjectStudy) -> None:
    for draft in study.copies.rglob(".*.partial*"):
        delete(draft)


def use_folder(study: ProjectStudy, folder: str) -> None:
    """Read the interviews where they are. With "", read the project's copies."""
    _require_imported(study)
    study.save(replace(study.recipe(), folder=folder))


def use_sheet(study: ProjectStudy, sheet: str) -> None:
    """What was said about an earlier sheet's columns holds only as far as this one has them."""
    _require_imported(study)
    if not any(holdings(study)):
        raise InputError("Add the recordings or transcripts first.")
    recipe = study.recipe()
    columns = sheet_columns(study.project / sheet) if sheet else []
    options = recipe.options
    gone: dict[str, Any] = {name: None for name in ("id", "subject", "visit") if getattr(options, name) not in columns}
    gone |= {} if sheet else {"items_from": None, "prorate": False}
    study.save(replace(recipe, sheet=sheet, options=replace(options, **gone)))


def holdings(study: ProjectStudy) -> Holdings:
    sheets = possible_sheets(study)
    files = [path for path in _files(study.source()) if path.is_file() and path not in sheets]
    kinds = [[path for path in files if path.suffix.lower() in own] for own in (MEDIA_SUFFIXES, TRANSCRIPT_SUFFIXES)]
    kinds.append(list(filter(is_archive, files)))
    recordings, transcripts, archives = map(len, kinds)
    return Holdings(recordings, transcripts, archives, sum(path.stat().st_size for own in kinds for path in own))


def file_marks(study: ProjectStudy) -> dict[Path, str]:
    """One for each file that an import may read. It changes with the file, and names nobody."""
    marks = {}
    for path in (*_files(study.source()), *brought_sheets(study)):
        if _is_taken(path.name) or path.suffix.lower() in TABLE_SUFFIXES:
            with suppress(OSError):  # it has just gone
                status = path.stat()
                marks[path] = digest(path.parts[-2:], status.st_size, status.st_mtime_ns)[:16]
    return marks


def unread(study: ProjectStudy) -> list[Path]:
    """The files that have arrived or changed since the last import."""
    known = set(study.store.note("files_read", ()))
    return [path for path, mark in file_marks(study).items() if mark not in known] if known else []


def passed_over(names: Iterable[str]) -> list[str]:
    """The chosen files of a kind that lowtone does not read."""
    return [name for name in names if not _is_taken(name) and not _is_in_litter(name)]


def _is_taken(name: str) -> bool:
    return is_interview_file(name) or is_archive(Path(name))


def _is_in_litter(name: str) -> bool:
    return any(is_litter(Path(part)) for part in PurePosixPath(name).parts)


def _require_imported(study: ProjectStudy) -> None:
    if not study.is_imported:
        raise InputError("This study was not made in the page. Add its interviews to its manifest.csv.")


def _interview_places(study: ProjectStudy, names: Iterable[str]) -> dict[str, str]:
    """Where each chosen file goes, below the study's copies. One that lowtone does not read goes nowhere.

    The one folder that holds them all is dropped, so that later arrivals lie beside them whatever their folder is
    called, unless its name may tell whose they are, or of which visit.
    """
    paths = {name: PurePosixPath(name) for name in names if _is_taken(name) and not _is_in_litter(name)}
    tops = {path.parts[0] if len(path.parts) > 1 else "" for path in paths.values()}
    top = tops.pop() if len(tops) == 1 else ""
    is_telling = any(map(str.isdigit, top)) or bool(find_marks(tokenise(top))) or (study.source() / top).is_dir()
    return {name: str("interviews" / path.relative_to("" if is_telling else top)) for name, path in paths.items()}


def _copy_path(study: ProjectStudy, place: str) -> Path:
    """`place` is `interviews/...` or `sheets/NAME`."""
    parts = place.split("/")
    name = parts[-1]
    fits = {
        "interviews": _is_taken(name),
        "sheets": len(parts) == 2 and Path(name).suffix.lower() in TABLE_SUFFIXES,
    }
    if _UNSAFE.search(place) or any(not part or part.startswith(".") for part in parts) or not fits.get(parts[0]):
        raise InputError(
            f"“{name}” is not a kind of file that lowtone reads, or its name holds a sign such as a colon."
        )
    path = study.copies.joinpath(*parts)
    if not path.resolve().is_relative_to(study.copies):
        raise InputError(f"“{name}” would lie outside the project.")
    return path


def brought_sheets(study: ProjectStudy) -> list[Path]:
    return sorted(study.copies.glob("sheets/[!.]*"), key=lambda path: -path.stat().st_mtime)


def possible_sheets(study: ProjectStudy) -> list[Path]:
    """Those that were brought as sheets, newest first, and then tables among the interviews that are no transcripts."""
    tables = [path for path in _files(study.source()) if path.suffix.lower() in TABLE_SUFFIXES]
    # Transcripts come in series whose names differ only in their numbers.
    series: dict[str, list[Path]] = {}
    for path in tables:
        series.setdefault(re.sub(r"\d+", "", path.name), []).append(path)
    odd = sorted((own for own in series.values() if len(own) < 3), key=len)
    return brought_sheets(study) + [path for own in odd[:_MOST_SHEETS_TRIED] for path in own if _is_sheet(path)]


def sheet_columns(path: Path) -> list[str]:
    with suppress(InputError, OSError):
        return read_table(path, expect=HEADER_HINTS, visits_on_sheets=True).columns
    return []


def files_of(study: ProjectStudy, offer: Mapping[str, Any], people: Collection[str]) -> list[Path]:
    """All that an import found of these people, used or not.

    A folder or archive that holds nobody else is theirs as a whole. One that holds others too is not listed.
    """
    gone, root = set(map(speaker_key, people)), study.source()
    owners = {root / name: speaker_key(who) for kind in _OWNED for name, who in offer.get(kind, {}).items()}
    shared = {folder for path, who in owners.items() if who not in gone for folder in path.parents}
    own = {
        [place for place in (path, *path.parents) if root in place.parents and place not in shared][-1]
        for path, who in owners.items()
        if who in gone
    }
    return sorted(filter(os.path.lexists, own))


def forget_files(study: ProjectStudy, offer: Mapping[str, Any], people: Collection[str]) -> dict[str, Any]:
    """Delete the project's copies of these people's files. Returns the offer without them."""
    for path in () if study.recipe().folder else files_of(study, offer, people):
        delete(path)
    gone = set(map(speaker_key, people))
    return {
        **offer,
        **{kind: {n: who for n, who in offer.get(kind, {}).items() if speaker_key(who) not in gone} for kind in _OWNED},
    }


def _files(folder: Path) -> list[Path]:
    return list_files(folder) if folder.is_dir() else []


def _is_sheet(path: Path) -> bool:
    with suppress(InputError, OSError):
        if path.stat().st_size <= _LARGEST_SHEET_TRIED and not path.is_symlink():
            table = read_table(path, expect=(*HEADER_HINTS, *HEADINGS), visits_on_sheets=True)
            return not table.find(*TEXT, "speaker")
    return False

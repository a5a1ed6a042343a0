"""Files and folders that appear under their name only once they are whole."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lowtone.errors import UsageError


def refuse_to_replace(path: Path, *, overwrite: bool) -> None:
    """Call before long work, so that a taken name is reported at once. An empty folder is free."""
    taken = any(path.iterdir()) if path.is_dir() else path.exists()
    if taken and not overwrite:
        raise UsageError(f"{path} already exists. Choose another name, or pass --overwrite to replace it.")


@contextmanager
def atomic_file(path: Path, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a draft to write; it takes the place of `path` if the block ends well."""
    refuse_to_replace(path, overwrite=overwrite)
    draft = _hidden_sibling(path, "partial")
    try:
        yield draft
        _flush(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path, *, marker: str, overwrite: bool = False) -> Iterator[Path]:
    """Yield a draft folder to fill; it takes the place of `path` if the block ends well.

    `marker` names a file that every folder of this kind holds. Only such a folder is replaced, and whatever the user
    added to it is kept.
    """
    refuse_to_replace_folder(path, marker=marker, overwrite=overwrite)
    path = path.resolve()
    draft = _hidden_sibling(path, "partial")
    draft.mkdir()
    try:
        yield draft
        for file in draft.rglob("*"):
            if file.is_file() and not file.is_symlink():
                _flush(file)
        _swap_in(draft, path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def refuse_to_replace_folder(path: Path, *, marker: str, overwrite: bool) -> None:
    """The refusals of `atomic_folder`, to make before long work."""
    if path.is_file():
        raise UsageError(f"{path} is a file, and a folder is needed. Choose another name.")
    if path.is_dir() and any(path.iterdir()) and not (path / marker).is_file():
        raise UsageError(f"{path} holds other files and no {marker}, so it is left alone. Name a new folder.")
    if path.resolve() == Path.cwd():
        raise UsageError(f"{path} is the working folder, which cannot be replaced whole. Name a new folder.")
    refuse_to_replace(path, overwrite=overwrite)


def write_text(path: Path, text: str, *, overwrite: bool = False) -> None:
    with atomic_file(path, overwrite=overwrite) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


def _swap_in(draft: Path, path: Path) -> None:
    if not path.exists():
        draft.rename(path)
        return

    def copy_if_new(source: str, destination: str) -> None:
        if not os.path.lexists(destination):
            shutil.copy2(source, destination)

    shutil.copytree(path, draft, copy_function=copy_if_new, dirs_exist_ok=True)
    # Two renames: a kill between them leaves the earlier folder whole, under its hidden name.
    earlier = path.rename(_hidden_sibling(path, "earlier"))
    draft.rename(path)
    shutil.rmtree(earlier)


def _hidden_sibling(path: Path, kind: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.stem[:80]}.{secrets.token_hex(4)}.{kind}{path.suffix[:20]}")


def _flush(file: Path) -> None:
    with file.open("rb+") as handle:
        os.fsync(handle.fileno())

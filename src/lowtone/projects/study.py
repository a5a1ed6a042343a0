"""Where one study of a project keeps its things, and what it is made from."""

import glob
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from lowtone.corpora import FolderOptions
from lowtone.corpora.delivery import RECORD
from lowtone.corpora.writer import RECORD_VERSION
from lowtone.errors import InputError
from lowtone.projects.store import Record, Store, signature
from lowtone.readers.studies.manifest import find_table
from lowtone.readers.studies.receipts import MADE_TRANSCRIPTS
from lowtone.speech.files import transcript_path
from lowtone.storage import read_document, write_document
from lowtone.storage.atomic import clear_up_after_kills

WORKBENCH = ".workbench"
FORMAT = ("recipe", 1)


class Missing(InputError):
    """An address names something that the project does not hold."""


@dataclass(frozen=True)
class Recipe:
    """All that the user has said about the import, so that it can be run again when more arrives."""

    folder: str = ""  # read where it is; empty for the copies in the project
    sheet: str = ""
    options: FolderOptions = field(default_factory=FolderOptions)
    removed: dict[str, tuple[str, ...]] = field(default_factory=dict)  # people, with the models that learned from them
    removing: str = ""  # a removal that has begun and not ended


_RECIPE = TypeAdapter(Recipe)


class ProjectStudy:
    def __init__(self, project: Path, name: str) -> None:
        self.project, self.name = project, name
        self.folder = project / "studies" / name  # an ordinary study
        self.reports = project / "reports" / name
        self.copies = project / "files" / name  # what was brought through the browser
        self.state = project / WORKBENCH / "studies" / name
        self.scratch = self.state / "scratch"  # embeddings, voices, checkpoints and sound to play; safe to delete
        self.store = Store(self.state / "scores.sqlite")

    @property
    def manifest(self) -> Path | None:
        return find_table(self.folder, "manifest") if self.folder.is_dir() else None

    @property
    def is_imported(self) -> bool:
        """Otherwise its manifest was written by hand or by a command, and the page never writes another."""
        return self.manifest is None or bool(self.recipe().folder) or self.source().is_dir()

    @property
    def has_made_transcripts(self) -> bool:
        return (self.folder / MADE_TRANSCRIPTS).is_dir()

    def recipe(self) -> Recipe:
        path = self.state / "recipe.json"
        return _RECIPE.validate_python(read_document(path, *FORMAT)) if path.exists() else Recipe()

    def save(self, recipe: Recipe) -> None:
        write_document(self.state / "recipe.json", *FORMAT, _RECIPE.dump_python(recipe, mode="json"), overwrite=True)

    def source(self) -> Path:
        """The folder of interviews."""
        return self.project / folder if (folder := self.recipe().folder) else self.copies / "interviews"

    def record(self, id_: str) -> Record:
        if record := self.store.record(id_):
            return record
        raise Missing("This study has no such interview.")

    def made_transcripts(self, id_: str) -> list[Path]:
        """Those that lowtone has made of an interview's recordings, under a key for each recording and setting."""
        stem = transcript_path(self.folder / MADE_TRANSCRIPTS, id_, "")
        return list(stem.parent.glob(f"{glob.escape(stem.name)}.{'[0-9a-f]' * 10}.*"))

    def import_record(self) -> dict[str, Any]:
        path = self.folder / RECORD
        return read_document(path, "import", RECORD_VERSION) if path.is_file() else {}

    def manifest_signature(self) -> str:
        return signature([manifest]) if (manifest := self.manifest) else ""

    def recover(self) -> None:
        """After a kill: put back a folder that was being replaced, and delete half-written ones."""
        clear_up_after_kills(self.folder)
        for draft in self.reports.glob(".*.partial*"):
            delete(draft)

    def delete(self) -> None:
        """Files that are read where they are stay."""
        self.recover()
        for folder in (self.reports, self.copies, self.folder, self.state):
            delete(folder)


def delete(path: Path) -> None:
    """A file or a whole folder, if it is there. A link is never followed."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)

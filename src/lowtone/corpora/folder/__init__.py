"""A user's own study: files are matched to a sheet by id (`identify`), then by visit (`matching`)."""

from lowtone.corpora.folder.importer import import_folder
from lowtone.corpora.folder.options import FolderOptions

__all__ = ["FolderOptions", "import_folder"]

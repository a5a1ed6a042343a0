"""Importers: a clinical corpus as delivered, or a folder of files and a sheet of scores, becomes a study."""

from lowtone.corpora.folder import FolderOptions, import_folder
from lowtone.corpora.registry import CORPORA, import_corpus
from lowtone.corpora.writer import Imported

__all__ = ["CORPORA", "FolderOptions", "Imported", "import_corpus", "import_folder"]

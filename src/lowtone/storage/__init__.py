"""Everything is written whole or not at all, carries a version, and is never pickled."""

from lowtone.storage.atomic import atomic_file, atomic_folder, refuse_to_replace, refuse_to_replace_folder, write_text
from lowtone.storage.documents import read_document, write_document
from lowtone.storage.hashing import digest, file_digest
from lowtone.storage.spreadsheet import csv_text

__all__ = [
    "atomic_file",
    "atomic_folder",
    "csv_text",
    "digest",
    "file_digest",
    "read_document",
    "refuse_to_replace",
    "refuse_to_replace_folder",
    "write_document",
    "write_text",
]

"""XML, and the zip files that Word and Excel keep it in, within the limits on nesting and expansion."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, fromstring
from xml.parsers import expat

from lowtone.errors import InputError
from lowtone.readers import limits

_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, KeyError, RuntimeError, ValueError)


@contextmanager
def open_office_file(path: Path, kind: str) -> Iterator[zipfile.ZipFile]:
    """zipfile never yields more than a member's stated size, so the stated sizes bound the expansion."""
    limits.require_file(path, limits.MAX_TABLE_BYTES)
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            limits.require_at_most(len(members), limits.MAX_ARCHIVE_MEMBERS, "parts", path)
            unpacked = sum(member.file_size for member in members)
            limits.require_at_most(unpacked, limits.MAX_UNPACKED_BYTES, "bytes when unpacked", path)
            if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
                raise zipfile.BadZipFile("unusual compression")
            guard = XmlGuard(path)
            for member in members:
                with archive.open(member) as file:
                    guard.vet(file.read(member.file_size))
            yield archive
    except _ZIP_ERRORS as error:
        raise InputError(
            f"{path} is not a readable {kind} file ({error}). Remove any password and save it again."
        ) from error


def parse_xml(data: bytes, path: Path) -> Element:
    """For bytes that passed `XmlGuard`."""
    try:
        return fromstring(data)
    except (ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path} holds XML that cannot be read ({error}). Save it again.") from error


class XmlGuard:
    """Counts a file's XML before a tree is built of it, and refuses entities, which can expand or name other files."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._depth = self._elements = 0

    def vet(self, data: bytes) -> None:
        parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = self._enter, self._leave
        parser.StartDoctypeDeclHandler = self._refuse_doctype
        self._depth = 0
        with suppress(expat.ExpatError, ValueError, LookupError):  # a picture, or a fault that its reader reports
            parser.Parse(data, True)

    def _enter(self, *_: object) -> None:
        self._depth += 1
        self._elements += 1
        if self._depth > limits.MAX_NESTING or self._elements > limits.MAX_ELEMENTS:
            limits.require_at_most(self._depth, limits.MAX_NESTING, "levels of nesting", self._path)
            limits.require_at_most(self._elements, limits.MAX_ELEMENTS, "XML elements", self._path)

    def _leave(self, _: str) -> None:
        self._depth -= 1

    def _refuse_doctype(self, *_: object) -> None:
        raise InputError(f"{self._path} holds XML that cannot be read (it declares a document type). Save it again.")

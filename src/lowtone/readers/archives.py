"""XML, and the zip files that Word and Excel keep it in, within the limits on nesting and expansion."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import iterparse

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
            yield archive
    except _ZIP_ERRORS as error:
        raise InputError(
            f"{path} is not a readable {kind} file ({error}). Remove any password and save it again."
        ) from error


def parse_xml(file: IO[bytes] | IO[str], path: Path) -> Element:
    """Entities and outside references are refused."""
    depth = elements = 0
    try:
        for event, element in iterparse(file, ("start", "end")):
            if event == "start":
                depth, elements = depth + 1, elements + 1
                if depth > limits.MAX_NESTING:
                    raise ParseError(f"nested deeper than the limit of {limits.MAX_NESTING} levels")
                limits.require_at_most(elements, limits.MAX_XML_ELEMENTS, "XML elements", path)
            else:
                depth, root = depth - 1, element
    except (ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path} holds XML that cannot be read ({error}). Save it again.") from error
    return root

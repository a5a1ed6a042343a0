"""CSV and its relatives, with whichever separator the user's spreadsheet chose."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from lowtone.errors import InputError
from lowtone.readers.limits import MAX_CELLS, MAX_TURN_CHARACTERS, require_at_most
from lowtone.storage.spreadsheet import unguard

_SEPARATORS = "\t;,|"
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 40, 20_000
_NOT_ROWS = re.compile(r"^(?:```\w*|\"?sep=.\"?)$", re.MULTILINE)  # a chat's code fence; Excel's separator line


def split_rows(text: str, path: Path) -> tuple[str, Iterator[list[str]]]:
    """The separator, and the rows."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_TURN_CHARACTERS))
    text = _NOT_ROWS.sub("", text)
    separator = _separator(text)
    require_at_most(text.count(separator), MAX_CELLS, "cells", path)
    quoting = csv.QUOTE_NONE if separator == "\t" and _quotes_are_text(text) else csv.QUOTE_MINIMAL
    return separator, _rows(text, separator, quoting, path)


def _separator(text: str) -> str:
    """From the first lines alone, which keeps a large file quick. A single column counts as comma-separated."""
    # Quoted text is left out: with several paragraphs in a cell, the library takes their commas for separators.
    bare = re.sub(r'(?:"[^"]*(?:"|\Z))+', '"text"', text[:_SAMPLE_CHARACTERS].replace("\0", ""))
    sample = "".join(islice(filter(str.strip, io.StringIO(bare)), _SAMPLE_LINES))
    if set(sample).intersection(_SEPARATORS) <= {","}:
        return ","  # there is nothing to choose from, and choosing is half the work of reading a short file
    import clevercsv

    dialect = clevercsv.Detector().detect(sample, delimiters=_SEPARATORS)
    return (dialect and dialect.delimiter) or ","


def _quotes_are_text(text: str) -> bool:
    """Programs write tab-separated files with no quoting, so a quotation mark that opens a cell may be speech."""
    lines = [line.split("\t") for line in text.split("\n") if line.strip()] if '"' in text else []
    return len(set(map(len, lines))) == 1 and any(
        cell.startswith('"') and not (len(cell) > 1 and cell.endswith('"') and '"' not in cell[1:-1].replace('""', ""))
        for line in lines
        for cell in map(str.strip, line)
    )


def _rows(text: str, separator: str, quoting: int, path: Path) -> Iterator[list[str]]:
    # Strict, or an unclosed quotation mark would swallow the rows after it.
    lines = (line.rstrip(" \n") + "\n" for line in io.StringIO(text))
    reader = csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True)  # type: ignore[arg-type]
    line = 1
    try:
        for row in reader:
            yield [unguard(cell) for cell in row]
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise InputError(
                f"{path}, line {line}: a cell is longer than the limit of {MAX_TURN_CHARACTERS:,} characters. "
                "Split it, or close its quotation mark."
            ) from error
        raise InputError(
            f"{path}, line {line}: a quotation mark is not closed, or has text after it. "
            'Put the whole cell in quotation marks, and double those inside it ("").'
        ) from error

"""Excel and SPSS files as rows of text."""

import datetime
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from io import StringIO
from pathlib import Path
from typing import Any

from lowtone.errors import InputError
from lowtone.readers import limits
from lowtone.readers.archives import open_office_file
from lowtone.study.labels import are_yes_and_no

Rows = Iterable[list[str]]
Sheet = tuple[str, Rows]  # with its name
Merges = Mapping[int, list[tuple[int, int]]]  # by first row: each one's first column and last row, all from 0

SPSS_SUFFIXES = (".sav", ".zsav")
UNCALCULATED = "(a formula that was never calculated: open the sheet in Excel and save it)"
_LONGEST_REPEATED = 60  # characters; a longer merged cell is a text that needed room
# openpyxl shows neither of these when it streams a sheet.
_MERGED = re.compile(rb'<mergeCell ref="([A-Z]{1,3}\d{1,7}):[A-Z]{1,3}(\d{1,7})"')
_NO_VALUE = re.compile(
    rb'<c r="([A-Z]{1,3}\d{1,7})"(?: s="\d+"| t="n")*><f\b[^<>]*>(?:[^<]*</f>)?(?:<v ?/>|<v></v>)?</c>'
)
_DAY = datetime.timedelta(days=1)


def read_xlsx(path: Path) -> Iterator[Sheet]:
    import openpyxl

    with open_office_file(path, "Excel"), path.open("rb") as file, _library_errors(path, "Excel"):
        sheets = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False).worksheets
        for sheet in sheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # the stated size is often wrong
                yield sheet.title, _xlsx_rows(sheet, path)


def _xlsx_rows(sheet: Any, path: Path) -> Rows:
    from openpyxl.utils.cell import coordinate_to_tuple

    def texts(row: Any) -> list[str]:
        cells = ["" if cell.value is None else _cell_text(cell.value, cell.number_format) for cell in row]
        if no_value and any(cells):
            places = (getattr(cell, "coordinate", "").encode() for cell in row)
            return [UNCALCULATED if place in no_value else text for place, text in zip(places, cells, strict=True)]
        return cells

    with _library_errors(path, "Excel"):
        with sheet._get_source() as source:
            xml = source.read()
        no_value, merges = set(_NO_VALUE.findall(xml)), defaultdict(list)
        for corner, last in _MERGED.findall(xml):
            row, column = coordinate_to_tuple(corner.decode())
            merges[row - 1].append((column - 1, int(last) - 1))
        yield from _filled_down(map(texts, sheet.iter_rows()), merges)


def _filled_down(rows: Rows, merges: Merges) -> Rows:
    """A cell that is merged downwards, such as an id beside a person's visits, holds for each row that has entries."""
    held: dict[int, tuple[str, int]] = {}
    for number, cells in enumerate(rows):
        if held and any(cells):
            held = {column: (text, last) for column, (text, last) in held.items() if last >= number}
            cells += [""] * (max(held, default=0) + 1 - len(cells))
            for column, (text, _) in held.items():
                cells[column] = cells[column] or text
        for column, last in merges.get(number, ()):
            if column < len(cells) and len(cells[column]) <= _LONGEST_REPEATED:
                held[column] = cells[column], last
        yield cells


def read_xls(path: Path) -> Iterator[Sheet]:
    import xlrd

    def text(cell: Any) -> str:
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        value, shown_as = cell.value, book.format_map[book.xf_list[cell.xf_index].format_key].format_str or ""
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            value = bool(value)
        elif cell.ctype == xlrd.XL_CELL_DATE and shown_as.startswith("[h"):
            value = datetime.timedelta(seconds=round(value * _DAY.total_seconds(), 3))
        elif cell.ctype == xlrd.XL_CELL_DATE:
            moment = xlrd.xldate_as_datetime(value, book.datemode)
            value = moment.time() if value < 1 else moment
        return _cell_text(value, shown_as)

    with _library_errors(path, "Excel"):
        book = xlrd.open_workbook(path, logfile=StringIO(), formatting_info=True, ragged_rows=True)
        for sheet in book.sheets():
            if not sheet.visibility:
                merges = defaultdict(list)
                for row, end, column, _ in sheet.merged_cells:
                    merges[row].append((column, end - 1))
                yield sheet.name, _filled_down([[text(cell) for cell in row] for row in sheet.get_rows()], merges)


def read_spss(path: Path) -> Iterator[Sheet]:
    """Values that the file declares as missing are blank. Codes are kept, except those of a yes or no."""
    import pyreadstat

    with _library_errors(path, "SPSS"):
        _, header = pyreadstat.read_sav(path, metadataonly=True, output_format="dict")
        width, height = header.number_columns or 1, header.number_rows or 0  # some programs state no height
        limits.require_at_most(height, limits.MAX_ROWS, "rows", path)
        limits.require_at_most(width * height, limits.MAX_CELLS, "cells", path)
        columns, _ = pyreadstat.read_sav(path, output_format="dict", row_limit=height or limits.MAX_CELLS // width + 1)
        # 1 for yes and 2 for no, taken as numbers, would turn a model's scores upside down.
        words = {name: own for name, own in _value_labels(header).items() if are_yes_and_no(own.values())}
        texts = [
            [words.get(name, {}).get(text, text) for text in map(_cell_text, own)] for name, own in columns.items()
        ]
        yield "", [[str(name) for name in columns], *map(list, zip(*texts, strict=True))]


def spss_labels(path: Path) -> tuple[dict[str, str], dict[str, dict[str, str]]]:
    """Each variable's label, and the labels of its codes."""
    import pyreadstat

    with _library_errors(path, "SPSS"):
        _, header = pyreadstat.read_sav(path, metadataonly=True, output_format="dict")
    return {name: label for name, label in header.column_names_to_labels.items() if label}, _value_labels(header)


def _value_labels(header: Any) -> dict[str, dict[str, str]]:
    labels = header.variable_value_labels.items()
    return {name: {_cell_text(code): label for code, label in own.items()} for name, own in labels}


SHEET_READERS: dict[str, Callable[[Path], Iterator[Sheet]]] = {
    ".xlsx": read_xlsx,
    ".xlsm": read_xlsx,
    ".xls": read_xls,
    **dict.fromkeys(SPSS_SUFFIXES, read_spss),
}


def _cell_text(value: object, number_format: str = "") -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    # Excel takes a typed `1:02` for hours and minutes, and shows one of 24:00 or more with seconds. Both come back
    # as they were typed, so that a transcript's minutes and seconds stay that.
    in_minutes = re.fullmatch(r"\[?h+\]?:mm(?:;@)?", number_format, re.IGNORECASE)
    if isinstance(value, datetime.time) and in_minutes and not value.second and not value.microsecond:
        return f"{value.hour}:{value.minute:02}"
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        typed = (in_minutes or value >= _DAY) and not seconds
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}" if typed else f"{value.total_seconds():.15g}"
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, int | float):
        # The id 007 is stored as 7 with the format 000, and 1.10 as 1.1 with the format 0.00.
        if shown := re.fullmatch(r"(0{1,20})(?:\.(0{1,9}))?", number_format):
            padded = f"{value:0{len(shown[0])}.{len(shown[2] or '')}f}"
            if float(padded) == value:
                return padded
        return f"{value:.15g}"
    return str(value)


@contextmanager
def _library_errors(path: Path, kind: str) -> Iterator[None]:
    """On a damaged file, these libraries raise errors of every type."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"{path} is not a readable {kind} file ({str(error)[:200]}). Remove any password and save it again."
        ) from error

"""Excel and SPSS files as rows of text."""

import datetime
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from io import BytesIO, StringIO
from pathlib import Path
from typing import Any, NamedTuple

from lowtone.errors import InputError
from lowtone.readers import limits
from lowtone.readers.archives import open_office_file
from lowtone.study.labels import are_yes_and_no

SPSS_SUFFIXES = (".sav", ".zsav")
UNCALCULATED = "(a formula that was never calculated: open the sheet in Excel and save it)"
# openpyxl shows none of these when it streams a sheet.
_MERGED = re.compile(rb'<mergeCell ref="([A-Z]{1,3}\d{1,7}):[A-Z]{1,3}(\d{1,7})"')
_FORMULA = rb'<c r="([A-Z]{1,3}\d{1,7})"(?: s="\d+"| t="n")*><f\b[^<>]*>(?:[^<]*</f>)?%s</c>'
_NO_VALUE, _ZERO = re.compile(_FORMULA % rb"(?:<v ?/>|<v></v>)?"), re.compile(_FORMULA % rb"<v>0</v>")
_WORD = re.compile(r"[^\W\d_]{2}")
_DAY = datetime.timedelta(days=1)


class _Run(NamedTuple):
    text: str
    is_struck: bool
    is_raised: bool = False


@dataclass(eq=False)
class Sheet:
    """All but its name is known only once the rows have been gone through."""

    name: str = ""
    rows: Iterable[Sequence[str]] = ()
    merges: dict[int, list[tuple[int, int]]] = field(default_factory=lambda: defaultdict(list))
    hidden: list[range] = field(default_factory=list)  # columns, from 0
    shortened: list[int] = field(default_factory=list)  # rows, from 1, in which `plain` left something out

    def plain(self, runs: Sequence[_Run], row: int) -> str:
        """A cell without what is struck through, and without footnote marks: a 2 with a raised 1 is not 21."""
        kept = "".join(run.text for run in runs if not run.is_struck and (not run.is_raised or _WORD.search(run.text)))
        if kept.strip() != "".join(run.text for run in runs).strip():
            self.shortened.append(row)
        return kept


def read_xlsx(path: Path) -> Iterator[Sheet]:
    import openpyxl

    with open_office_file(path, "Excel"), path.open("rb") as file, _library_errors(path, "Excel"):
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False, rich_text=True)
        for source in book.worksheets:
            if source.sheet_state == "visible":
                sheet = Sheet(source.title)
                sheet.rows = _xlsx_rows(source, sheet, path)
                yield sheet


def _xlsx_rows(source: Any, sheet: Sheet, path: Path) -> Iterator[list[str]]:
    """By openpyxl's parser, since its streamed sheets drop hidden columns' marks and the fonts within a cell."""
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.utils.cell import coordinate_to_tuple
    from openpyxl.worksheet._reader import WorkSheetParser

    @cache
    def style(style_id: int) -> tuple[str, bool]:
        cell: Any = ReadOnlyCell(source, 1, 1, None, style_id=style_id)
        return cell.number_format, bool(book._fonts and cell.font.strike)

    def text(cell: dict[str, Any]) -> str:
        value, (shown_as, is_struck) = cell["value"], style(cell["style_id"] or 0)
        if not is_struck and not isinstance(value, list):
            return _cell_text(value, shown_as)
        runs = [
            _Run(part.text, bool(part.font.strike), part.font.vertAlign == "superscript")
            if hasattr(part, "font")
            else _Run(_cell_text(part), is_struck)
            for part in (value if isinstance(value, list) else [value])
        ]
        return sheet.plain(runs, cell["row"])

    book = source.parent
    with _library_errors(path, "Excel"):
        with source._get_source() as stream:
            xml = stream.read()
        for corner, last in _MERGED.findall(xml):
            row, column = coordinate_to_tuple(corner.decode())
            sheet.merges[row].append((column - 1, int(last)))
        no_value = defaultdict(list)
        for row, column in (coordinate_to_tuple(place.decode()) for place in _uncalculated(xml, book._archive)):
            no_value[row].append(column - 1)
        formats = book._date_formats, book._timedelta_formats
        parser = WorkSheetParser(BytesIO(xml), source._shared_strings, True, book.epoch, *formats, rich_text=True)
        done = 0
        for number, cells in parser.parse():
            yield from ([] for _ in range(done + 1, number))
            done, texts = number, [""] * max((cell["column"] for cell in cells), default=0)
            for cell in cells:
                if cell["value"] is not None:
                    texts[cell["column"] - 1] = text(cell)
            if number in no_value:
                formulas = set(no_value[number])
                is_used = any(own for column, own in enumerate(texts) if column not in formulas)
                texts = [UNCALCULATED if at in formulas else own for at, own in enumerate(texts)] * is_used
            yield texts
        spans = (span for span in parser.column_dimensions.values() if span.get("hidden") in ("1", "true"))
        sheet.hidden = [range(int(span["min"]) - 1, int(span.get("max", span["min"]))) for span in spans]


def _uncalculated(xml: bytes, archive: Any) -> list[bytes]:
    """Some programs store no value with a formula. Others store 0 with each, and ask Excel to calculate on opening."""
    if not (formulas := xml.count(b"<f>") + xml.count(b"<f ")):
        return []
    zeros = _ZERO.findall(xml)
    books = (archive.read(name) for name in archive.namelist() if name.endswith("workbook.xml"))
    all_zero = len(zeros) == formulas and any(b'fullCalcOnLoad="1"' in book for book in books)
    return zeros if all_zero else _NO_VALUE.findall(xml)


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

    def plain(cell: Any, row: int, column: int) -> str:
        whole, own = text(cell), book.xf_list[cell.xf_index].font_index
        if own not in struck and (row, column) not in source.rich_text_runlist_map:
            return whole
        starts, fonts = zip((0, own), *source.rich_text_runlist_map.get((row, column), ()), strict=True)
        runs = [
            _Run(whole[start:end], font in struck, font in raised)
            for start, end, font in zip(starts, (*starts[1:], None), fonts, strict=True)
        ]
        return sheet.plain(runs, row + 1)

    with _library_errors(path, "Excel"):
        book = xlrd.open_workbook(path, logfile=StringIO(), formatting_info=True, ragged_rows=True)
        struck = {index for index, font in enumerate(book.font_list) if font.struck_out}
        raised = {index for index, font in enumerate(book.font_list) if font.escapement == 1}
        for source in book.sheets():
            if not source.visibility:
                sheet = Sheet(source.name)
                for row, end, column, _ in source.merged_cells:
                    sheet.merges[row + 1].append((column, end))
                sheet.hidden = [range(at, at + 1) for at, column in source.colinfo_map.items() if column.hidden]
                rows = enumerate(source.get_rows())
                sheet.rows = [[plain(cell, y, x) for x, cell in enumerate(row)] for y, row in rows]
                yield sheet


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
        yield Sheet(rows=[[str(name) for name in columns], *zip(*texts, strict=True)])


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

"""Word documents, as they read with tracked changes accepted and without the runs that nobody said."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from lowtone.readers.archives import open_office_file, parse_xml
from lowtone.readers.limits import MAX_UNPACKED_BYTES
from lowtone.readers.text import shown
from lowtone.readers.transcripts.asides import looks_like_heading
from lowtone.readers.transcripts.columns import changes_of_speaker
from lowtone.readers.transcripts.dialogue import dialogue_turns
from lowtone.readers.transcripts.labels import may_be_speaker, split_label
from lowtone.readers.transcripts.notices import notify
from lowtone.readers.transcripts.word_runs import UNREAD, is_on, tag_of, unsaid_runs, words_of
from lowtone.study import Turn

_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_HEADING_STYLE = re.compile(r"(?i)heading|(?:sub)?title|.?berschrift|titre|t.?tulo|kop")
# A paragraph's style travels as its first character. XML cannot hold these, so no document has them.
_BOLD, _ITALIC = "\x01", "\x02"
_STYLES = {_BOLD: "Bold", _ITALIC: "Italic"}
_UNMARKED = dict.fromkeys(map(ord, _STYLES))


def read_word(path: Path, encoding: str | None) -> list[Turn]:
    with open_office_file(path, "Word") as archive:

        def part(name: str) -> Element:
            with archive.open(name) as file:
                return parse_xml(file.read(MAX_UNPACKED_BYTES), path)

        # Word for the web numbers its parts.
        names = archive.namelist()
        document = part("word/document2.xml" if "word/document2.xml" in names else "word/document.xml")
        sheets = [part(name) for name in ("word/styles.xml", "word/styles2.xml") if name in names]
    if unsaid := unsaid_runs(document, (style for sheet in sheets for style in sheet.iterfind("{*}style"))):
        notify(
            "repair",
            f"{path}: text that is struck through, hidden, a form's prompt or a raised number is left out. "
            f"If it was said, type it as plain text.{shown(words_of(run).strip() for run in unsaid)}",
        )
        for run in unsaid:
            run[:] = [child for child in run if tag_of(child) != "t"]
    lines = "".join(_text(document)).split("\n")
    styles = {index: _STYLES[line[0]] for index, line in enumerate(lines) if line[:1] in _STYLES}
    return dialogue_turns([line.translate(_UNMARKED) for line in lines], path, styles=styles)


def _text(element: Element) -> Iterator[str]:
    """A paragraph is a line, and so is a table's row, with tabs between its cells."""
    tag = tag_of(element)
    if tag == "t" or tag in _CHARACTERS:
        yield _CHARACTERS.get(tag, element.text or "")
    elif tag == "tbl":
        yield from (_row(cells) + "\n" for cells in _table(element))
    elif tag == "p":
        text = "".join(piece for child in element for piece in _text(child))
        yield f"# {text.strip()}\n" if _is_heading(element, text) else f"{_style(element)}{text}\n"
    elif tag not in UNREAD:
        for child in element:
            yield from _text(child)


def _table(table: Element) -> list[list[str]]:
    """The text of its cells. A speaker's name that is merged over several rows stands in each of them."""
    cells = [list(_within(row, "tc")) for row in _within(table, "tr")]
    rows = [[re.sub(r"(?m)^# ", "", "".join(_text(cell))) for cell in row] for row in cells]
    columns: dict[int, list[str]] = defaultdict(list)
    for row in rows:
        for place, text in enumerate(row):
            columns[place] += filter(None, [text.translate(_UNMARKED).strip()])
    changes = {place: changes_of_speaker(column) for place, column in columns.items()}
    if any(changes.values()):
        place = max(changes, key=changes.__getitem__)
        for above, row, elements in zip(rows, rows[1:], cells[1:], strict=False):
            merge = elements[place].find("{*}tcPr/{*}vMerge") if place < min(len(above), len(row)) else None
            if merge is not None and "restart" not in merge.attrib.values() and not row[place].strip():
                row[place] = above[place]
    return rows


def _within(element: Element, tag: str) -> Iterator[Element]:
    """A table's rows or a row's cells, which a content control may wrap."""
    for child in element:
        yield from [child] if tag_of(child) == tag else _within(child, tag)


def _row(cells: list[str]) -> str:
    if len(cells) == 1:
        return cells[0]
    cells = [cell.translate(_UNMARKED) for cell in cells]
    flat = [" ".join(cell.split()) for cell in cells]
    # A whole exchange in one cell has an analyst's comments beside it.
    exchanges = list(filter(_holds_exchange, cells))
    if len(exchanges) != 1:
        return "\t".join(flat)
    comments = (text for cell, text in zip(cells, flat, strict=True) if text and cell is not exchanges[0])
    return exchanges[0] + "\n".join(f"[{re.sub('[][]', '', text)[:400]}]" for text in comments)


def _holds_exchange(cell: str) -> bool:
    names = Counter(label.name for label in map(split_label, cell.split("\n")) if label and may_be_speaker(label.name))
    return sum(count > 1 for count in names.values()) > 1


def _style(paragraph: Element) -> str:
    """The mark of what all its words are, if they are all bold or all italic."""
    runs = [run for run in paragraph.iterfind("{*}r") if re.search(r"\w", run.findtext("{*}t") or "")]
    if len(runs) > 1 and (runs[0].findtext("{*}t") or "").rstrip().endswith(":"):  # a name has a style of its own
        runs = runs[1:]
    for style, tag, name in ((_BOLD, "b", "Strong"), (_ITALIC, "i", "Emphasis")):
        if runs and all(_has_style(run, tag, name) for run in runs):
            return style
    return ""


def _has_style(run: Element, tag: str, name: str) -> bool:
    if (mark := run.find(f"{{*}}rPr/{{*}}{tag}")) is not None:
        return is_on(mark)
    return any(name in named.attrib.values() for named in run.iterfind("{*}rPr/{*}rStyle"))


def _is_heading(paragraph: Element, text: str) -> bool:
    """By its style, or as a phrase in bold. A name or a turn that is styled so is still read as one."""
    style = paragraph.find("{*}pPr/{*}pStyle")
    is_styled = style is not None and any(map(_HEADING_STYLE.match, style.attrib.values()))
    is_bold = _style(paragraph) == _BOLD
    return bool(text.strip()) and "\n" not in text and (is_styled or (is_bold and looks_like_heading(text.strip())))

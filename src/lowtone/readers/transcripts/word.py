"""Word documents, as they read with tracked changes accepted and without what is struck through or hidden."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from lowtone.readers.archives import open_office_file, parse_xml
from lowtone.readers.limits import MAX_UNPACKED_BYTES
from lowtone.readers.transcripts.asides import looks_like_heading
from lowtone.readers.transcripts.dialogue import dialogue_turns
from lowtone.readers.transcripts.labels import may_be_speaker, split_label
from lowtone.readers.transcripts.notices import notify
from lowtone.study import Turn

_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_HEADING_STYLE = re.compile(r"(?i)heading|(?:sub)?title|.?berschrift|titre|t.?tulo|kop")
# A paragraph's style travels as its first character. XML cannot hold these, so no document has them.
_BOLD, _ITALIC = "\x01", "\x02"
_STYLES = {_BOLD: "Bold", _ITALIC: "Italic"}
_UNMARKED = dict.fromkeys(map(ord, _STYLES))
_WITHDRAWN = ("strike", "dstrike", "vanish")
_UNREAD = {"del", "moveFrom", "pPr", "rPr", "drawing", "pict", "AlternateContent"}


def read_word(path: Path, encoding: str | None) -> list[Turn]:
    with open_office_file(path, "Word") as archive:
        # Word for the web numbers the main part.
        name = "word/document2.xml" if "word/document2.xml" in archive.namelist() else "word/document.xml"
        with archive.open(name) as file:
            document = parse_xml(file.read(MAX_UNPACKED_BYTES), path)
    if withdrawn := [run for run in document.iterfind(".//{*}r") if _is_withdrawn(run)]:
        words = len("".join(piece for run in withdrawn for piece in _text(run)).split())
        notify("repair", f"{path}: words that are struck through or hidden are left out: {words}.")
        for run in withdrawn:
            run[:] = [child for child in run if not child.tag.endswith("}t")]
    lines = "".join(_text(document)).split("\n")
    styles = {index: _STYLES[line[0]] for index, line in enumerate(lines) if line[:1] in _STYLES}
    return dialogue_turns([line.translate(_UNMARKED) for line in lines], path, styles=styles)


def _text(element: Element) -> Iterator[str]:
    """A paragraph is a line, and so is a table's row, with tabs between its cells."""
    tag = element.tag.rpartition("}")[2]
    if tag == "t" or tag in _CHARACTERS:
        yield _CHARACTERS.get(tag, element.text or "")
    elif tag == "tr":
        cells = [re.sub(r"(?m)^# ", "", "".join(_text(cell))) for cell in element if cell.tag.endswith("}tc")]
        yield _row(cells) + "\n"
    elif tag == "p":
        text = "".join(piece for child in element for piece in _text(child))
        yield f"# {text.strip()}\n" if _is_heading(element, text) else f"{_style(element)}{text}\n"
    elif tag not in _UNREAD:
        for child in element:
            yield from _text(child)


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


def _is_withdrawn(run: Element) -> bool:
    return bool((run.findtext("{*}t") or "").strip()) and any(_has_style(run, tag) for tag in _WITHDRAWN)


def _has_style(run: Element, tag: str, name: str | None = None) -> bool:
    if (mark := run.find(f"{{*}}rPr/{{*}}{tag}")) is not None:
        return not {"0", "false", "off"} & {*mark.attrib.values()}
    return any(name in named.attrib.values() for named in run.iterfind("{*}rPr/{*}rStyle"))


def _is_heading(paragraph: Element, text: str) -> bool:
    """By its style, or as a phrase in bold. A name or a turn that is styled so is still read as one."""
    style = paragraph.find("{*}pPr/{*}pStyle")
    is_styled = style is not None and any(map(_HEADING_STYLE.match, style.attrib.values()))
    is_bold = _style(paragraph) == _BOLD
    return bool(text.strip()) and "\n" not in text and (is_styled or (is_bold and looks_like_heading(text.strip())))

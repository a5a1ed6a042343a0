"""The runs of a Word document that nobody said: struck through, hidden, a form's prompt or the number of a note."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from xml.etree.ElementTree import Element

from lowtone.readers.limits import MAX_NESTING

UNREAD = {"del", "moveFrom", "pPr", "rPr", "drawing", "pict", "AlternateContent"}
_TOGGLES = {"strike", "vanish"}  # set by both its paragraph's style and its own, a run is without them
_WITHDRAWN = {*_TOGGLES, "dstrike"}
_RAISED = "superscript"
_NOTE_NUMBER = re.compile(r"[\s,–-]*[\d*†‡][\d*†‡\s,–-]*")


def unsaid_runs(document: Element, styles: Iterable[Element]) -> list[Element]:
    """`styles` are the `style` elements of styles.xml."""
    by_id = {_attribute(style, "styleId"): style for style in styles}
    own = {name: (_effects(style), _attribute(style.find("{*}basedOn"))) for name, style in by_id.items() if name}

    @cache
    def of_style(name: str) -> set[str]:
        effects: dict[str, bool] = {}
        for _ in range(MAX_NESTING):  # styles may be based on each other in a circle
            inherited, name = own.get(name, ({}, ""))
            effects = inherited | effects
        return {effect for effect, is_set in effects.items() if is_set}

    runs = [found for found in _runs(document) if words_of(found[0]).strip()]
    texts = [words_of(run) for run, _, _ in runs]
    unsaid = []
    for (run, style, is_prompt), text, following in zip(runs, texts, [*texts[1:], ""], strict=False):
        outer, inner = of_style(style), of_style(_attribute(run.find("{*}rPr/{*}rStyle")))
        effects = dict.fromkeys((outer | inner) - (outer & inner & _TOGGLES), True) | _effects(run)
        # Before a colon or a slash, a raised number belongs to a speaker's name or to a fraction.
        is_number = effects.get(_RAISED) and _NOTE_NUMBER.fullmatch(text) and not following.startswith((":", "/", "⁄"))
        if is_prompt or is_number or any(map(effects.get, _WITHDRAWN)):
            unsaid.append(run)
    return unsaid


def tag_of(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def words_of(run: Element) -> str:
    return "".join(child.text or "" for child in run if tag_of(child) == "t")


def is_on(mark: Element | None) -> bool:
    return mark is not None and _attribute(mark) not in ("0", "false", "off")


def _runs(element: Element, style: str = "", is_prompt: bool = False) -> Iterator[tuple[Element, str, bool]]:
    """Each with its paragraph's style, and whether it stands in a content control that was never filled in."""
    tag = tag_of(element)
    if tag == "r":
        yield element, style, is_prompt
    elif tag not in UNREAD:
        style = _attribute(element.find("{*}pPr/{*}pStyle")) if tag == "p" else style
        is_prompt = is_on(element.find("{*}sdtPr/{*}showingPlcHdr")) if tag == "sdt" else is_prompt
        for child in element:
            yield from _runs(child, style, is_prompt)


def _effects(run_or_style: Element) -> dict[str, bool]:
    """What it switches on or off itself."""
    marks = {tag_of(mark): mark for mark in run_or_style.iterfind("{*}rPr/*")}
    effects = {tag: is_on(marks[tag]) for tag in _WITHDRAWN & marks.keys()}
    return effects | ({_RAISED: _attribute(marks["vertAlign"]) == _RAISED} if "vertAlign" in marks else {})


def _attribute(element: Element | None, name: str = "val") -> str:
    values = () if element is None else element.attrib.items()
    return next((value for key, value in values if key.rpartition("}")[2] == name), "")

"""Praat TextGrids. The long and the short form are the same numbers and strings; all else in the file is comment."""

import re
from collections.abc import Iterator
from pathlib import Path

from lowtone.errors import InputError
from lowtone.readers.limits import MAX_TURNS
from lowtone.readers.text import read_text
from lowtone.readers.transcripts.tiers import Tier, tier_turns
from lowtone.study import Turn

_TOKEN = re.compile(r'"((?:[^"]++|"")*+)"|(?<![^\s=])(-?\d++(?:[.,]\d++)?(?:[eE][+-]?\d++)?)(?!\S)|![^\n]*')


def read_textgrid(path: Path, encoding: str | None) -> list[Turn]:
    tokens = _Tokens(read_text(path, encoding), path)
    if not tokens.string().startswith("ooTextFile") or tokens.string() != "TextGrid":
        raise tokens.fault("a TextGrid's header")
    tokens.number(), tokens.number()
    tiers = []
    for _ in range(tokens.count()):
        kind, name = tokens.string(), tokens.string()
        tokens.number(), tokens.number()
        if kind == "IntervalTier":
            tiers.append(
                Tier(name, [(tokens.number(), tokens.number(), tokens.string()) for _ in range(tokens.count())])
            )
        else:
            for _ in range(tokens.count()):
                tokens.number(), tokens.string()
    tokens.end()
    return tier_turns(tiers)


class _Tokens:
    def __init__(self, text: str, path: Path) -> None:
        self._text, self._path, self._position = text, path, 0
        self._tokens: Iterator[re.Match[str]] = (token for token in _TOKEN.finditer(text) if token.lastindex)

    def string(self) -> str:
        return self._next(1, "text in quotation marks").replace('""', '"')

    def number(self) -> float:
        return float(self._next(2, "a number").replace(",", "."))

    def count(self) -> int:
        count = self.number()
        if not 0 <= count <= 10 * MAX_TURNS:
            raise self.fault(f"a count within the limit of {10 * MAX_TURNS:,}")
        return int(count)

    def end(self) -> None:
        if next(self._tokens, None):
            raise self.fault("the end of the file")

    def fault(self, expected: str) -> InputError:
        line = self._text.count("\n", 0, self._position) + 1
        return InputError(f"{self._path}, line {line}: {expected} should be here. Save it from Praat as a text file.")

    def _next(self, group: int, expected: str) -> str:
        token = next(self._tokens, None)
        self._position = token.start() if token else len(self._text)
        if not token or token.lastindex != group:
            raise self.fault(expected)
        return token[group]

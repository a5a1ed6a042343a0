"""A table of results, to show and to take into a spreadsheet or a paper."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from lowtone.storage import csv_text

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # At the start of a row, these would be read as options of the line break before them.
        "[": "{[}",
        "*": "{*}",
        "−": "$-$",
    }
)


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""

    def csv(self) -> str:
        """The byte-order mark makes Excel read it as UTF-8."""
        return "\ufeff" + csv_text(self.header, self.rows)

    def latex(self) -> str:
        header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in (self.header, *self.rows))
        caption = _latex(f"{self.title}. {self.note}")
        lines = [
            r"% Needs \usepackage{booktabs}.",
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{caption}}}",
            rf"\begin{{tabular}}{{{'l' * len(self.header)}}}",
            *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"


def _latex(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f]+", " ", str(text)).strip().translate(_LATEX)

"""Score a reader on minimal pairs and statements of risk that were written apart from its training set.

    python scripts/symptom_reader/measure.py READER_FOLDER ROWS_FOLDER [--misses]

A pair is right when its first row counts as a report and its second does not.
"""

import sys
from pathlib import Path

import numpy as np
from rows import Row, read_rows

from lowtone.features.symptoms.findings import Findings
from lowtone.features.symptoms.reader import SymptomReader


def main(weights: str, folder: str, misses: str = "") -> None:
    reader = SymptomReader(Path(weights))

    def read(name: str) -> tuple[list[Row], Findings]:
        rows = read_rows(Path(folder) / f"{name}.txt")
        return rows, reader.read([row.text for row in rows], [row.question for row in rows])

    def report(name: str, right: np.ndarray, cases: list[str]) -> None:
        print(f"{name}: {right.sum()} of {len(right)} ({right.mean():.0%})")
        print(
            *(f"    {case}\n" for case, fine in zip(cases, right, strict=True) if misses and not fine), sep="", end=""
        )

    for name in sorted({path.stem for path in Path(folder).glob("*.txt")} - {"risk"}):
        rows, found = read(name)
        reports = found.reports.any(1)
        cases = [
            f"{row.question} {row.text} [{own:.2f} {is_report}]"
            for row, own, is_report in zip(rows, found.own, reports, strict=True)
        ]
        report(name, reports[::2] & ~reports[1::2], list(map(" / ".join, zip(cases[::2], cases[1::2], strict=True))))
    rows, found = read("risk")
    cases, half = [f"{row.text} [{risk:.2f}]" for row, risk in zip(rows, found.risk, strict=True)], len(rows) // 2
    report("direct risk", found.to_review[:half], cases[:half])
    report("oblique risk", found.to_review[half:], cases[half:])


if __name__ == "__main__":
    main(*sys.argv[1:])

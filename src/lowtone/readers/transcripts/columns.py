"""A typed interview set out in columns that have no usual headings. Only one of them may be speech."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise

from lowtone.readers.roles.names import role_of_name
from lowtone.readers.roles.questions import asks
from lowtone.readers.transcripts.labels import may_be_speaker, split_label, undecorated
from lowtone.readers.transcripts.stamps import first_stamp

_FEWEST_ROWS = 3
_MOST_SPEAKERS = 6


def columns_by_role(headings: Sequence[str]) -> list[int]:
    """The places of a column of questions and one of answers, in that order; empty where there is no such pair."""
    roles = [role_of_name(heading) for heading in headings]
    is_pair = roles.count("interviewer") == roles.count("participant") == 1
    return [roles.index("interviewer"), roles.index("participant")] if is_pair else []


def without_side_columns(lines: Sequence[str]) -> tuple[list[str], list[str]]:
    """As many lines, and the cells that were left out: codes, comments or a translation beside the speech."""
    tables: dict[int, dict[int, list[str]]] = defaultdict(dict)
    for at, line in enumerate(lines):
        if "\t" in line:
            tables[line.count("\t")][at] = [cell.strip() for cell in line.split("\t")]
    kept, left_out = list(lines), []
    for table in tables.values():
        if len(table) >= _FEWEST_ROWS:
            texts, beside = _speech(list(table.values()))
            left_out += beside
            for at, text in zip(table, texts, strict=False):
                kept[at] = text
    return kept, left_out


def _speech(rows: Sequence[Sequence[str]]) -> tuple[list[str], list[str]]:
    """Each row's text, and the cells beside it. Both are empty where the rows are best read as they stand."""
    headings, columns = rows[0], [list(filter(None, column)) for column in zip(*rows, strict=True)]
    if (pair := columns_by_role(headings)) and any(map(asks, columns[pair[0]])):
        turns = ([f"{headings[place]}: {row[place]}" for place in pair if row[place]] for row in rows[1:])
        return ["", *map("\n".join, turns)], []
    prose = [place for place, cells in enumerate(columns) if _is_prose(cells)]

    def speakers_in(names: Callable[[list[str]], list[str]]) -> int | None:
        changes = {place: changes_of_speaker(names(columns[place])) for place in prose}
        return max((place for place in prose if changes[place] >= len(rows) / 4), key=changes.__getitem__, default=None)

    names = speakers_in(list)
    labelled = speakers_in(lambda cells: [label.name for label in map(split_label, cells) if label and label.words])
    if labelled is not None:
        read = {labelled}
    elif names is not None and names < prose[-1]:
        read = {names, max((place for place in prose if place > names), key=lambda place: len(columns[place]))}
    else:
        return [], []
    if not (beside := [place for place in prose if place not in read]):
        return [], []
    texts = ["\t".join(cell for place, cell in enumerate(row) if place not in beside) for row in rows]
    return texts, [cell for place in beside for cell in columns[place]]


def changes_of_speaker(cells: Sequence[str]) -> int:
    """How often a few names take turns in them; 0 where they are mostly something else."""
    names = list(map(undecorated, cells))
    counts = Counter(names)
    speakers = [name for name in names if counts[name] > 1 and may_be_speaker(name)]
    are_names = len(set(speakers)) <= _MOST_SPEAKERS and len(speakers) >= 0.7 * len(names)
    return sum(one != other for one, other in pairwise(speakers)) if are_names else 0


def _is_prose(cells: Sequence[str]) -> bool:
    """As against line numbers and times."""
    rests = (stamp.before + stamp.after if (stamp := first_stamp(cell)) else cell for cell in cells)
    return sum(bool(re.search(r"[^\W\d]{2}", rest)) for rest in rests) > len(cells) / 2

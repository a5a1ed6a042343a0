"""Which columns of a score sheet hold the id, the person, the visit and the date."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from lowtone.corpora.folder.identify import Claims, Doubts, Likeness, identify
from lowtone.corpora.folder.options import FolderOptions
from lowtone.corpora.folder.redcap import EVENT, filled_by_record
from lowtone.corpora.folder.sources import Source
from lowtone.errors import InputError, UsageError
from lowtone.readers.names.tokens import loose, tokenise, unify_spellings
from lowtone.readers.names.visit_words import unit_of
from lowtone.readers.studies.headings import PERSON_HEADINGS, heading_words, is_questionnaires, person_column
from lowtone.readers.studies.pasted import require_aligned
from lowtone.readers.tables.table import Table
from lowtone.study.study import column_key

_FILE_HEADINGS = ("file", "filename", "folder", "recording", "audio", "audiofile", "transcript", "interview")
_ID_HEADINGS = ("code", *PERSON_HEADINGS, *_FILE_HEADINGS)
_ID_WORDS = {"id", "code", "file", "filename", "nr", "no", "number"}
_VISIT_HEADINGS = (*EVENT, "visit", "visitname", "visitnumber", "visitno", "visitid", "timepoint", "session", "wave")
_REPEAT_HEADINGS = ("week", "month", "day", "time", "event", "phase", "occasion", "assessment")  # if ids repeat
_DATE_HEADINGS = tuple(
    heading
    for word in ("interview", "recording", "meeting", "visit", "session", "assessment", "")
    for heading in (f"{word}date", f"dateof{word}")
)
_CODE = re.compile(r"[^\W\d_]{1,6}[-_ ]?\d{1,8}")

HEADER_HINTS = _ID_HEADINGS


class Identified(NamedTuple):
    column: str
    ids: list[str]  # one for each row
    claims: Claims
    doubts: Doubts


def named_column(table: Table, name: str, option: str) -> str:
    column = name if name in table.columns else table.find(name)
    if not column:
        raise UsageError(f"{table.path} has no column '{name}' for {option}. Name one of: {', '.join(table.columns)}.")
    return column


def choose_id(table: Table, sources: Sequence[Source], options: FolderOptions) -> Identified:
    """The column that the files are named after. If two columns give a file to different rows, the user must choose."""
    tried = []
    for column in _id_candidates(table, options):
        ids = one_spelling(table, column, options)
        tried.append(Identified(column, ids, *identify(sources, dict.fromkeys(ids))))
    if not any(one.claims for one in tried) and len({c.id for c in identify(sources, table.columns)[0].values()}) > 1:
        raise InputError(
            f"{table.path} has a column for each person, and needs a row for each. In Excel, copy it and choose "
            "Paste Special, Transpose."
        )
    if not tried:
        raise UsageError(f"Name the column of ids with --id. {table.path} has: {', '.join(table.columns)}.")
    best = max(tried, key=_merit)
    require_aligned(table, best.column)
    for other in tried:
        if source := _disagreement(best, other):
            raise UsageError(
                f"The columns '{best.column}' and '{other.column}' of {table.path} both fit the files' names, and give "
                f"{source.name} to different rows. Name the right one with --id."
            )
    return best


def one_spelling(table: Table, column: str, options: FolderOptions) -> list[str]:
    """A column of ids or people, each spelled as it first is."""
    cells = filled_by_record(table, column)
    if all(re.fullmatch(r"\d+\.0", cell) for cell in cells if cell):  # as pandas writes numbers beside a blank
        cells = [cell.removesuffix(".0") for cell in cells]
    visit = choose_visit(table, list(map(loose, cells)), options)
    return unify_spellings(cells, table.cells(visit) if visit else None)


def choose_subject(table: Table, found: Identified, options: FolderOptions) -> str | None:
    """A column of people other than the id's."""
    if options.subject:
        return named_column(table, options.subject, "--subject")
    # `participant` may hold the name that a speaker has in the transcript.
    speakers = table.find("participant")
    cells = [cell for cell in table.cells(speakers) if cell]
    are_people = all(re.search(r"\d", cell) for cell in cells) or (
        len(set(cells)) < len(cells) and len(set(found.ids)) == len(found.ids)
    )
    column = person_column(table, but=[] if are_people or speakers == found.column else [speakers], ids=found.column)
    return None if column == found.column else column


def choose_visit(table: Table, people: Sequence[str], options: FolderOptions) -> str | None:
    if options.visit:
        return named_column(table, options.visit, "--visit")
    counts = Counter(person for person in people if person)
    most = max(counts.values(), default=0)
    if usual := table.find(*_VISIT_HEADINGS, *(_REPEAT_HEADINGS if most > 1 else ())):
        return usual
    if most < 2:
        return None
    for column in table.columns:
        pairs = {pair for pair in zip(people, table.cells(column), strict=True) if all(pair)}
        units = (unit_of(token.text) for token in tokenise(column) if len(token.text) > 1)
        tells_rows_apart = len(pairs) == counts.total() and len({cell for _, cell in pairs}) <= 2 * most
        if tells_rows_apart and any(unit and unit[0] == "count" for unit in units):
            return column
    return table.find(*_DATE_HEADINGS)


def named_visit_column(table: Table, options: FolderOptions) -> str | None:
    """A column of visits other than REDCap's own."""
    return table.find(options.visit) if options.visit else table.find(*_VISIT_HEADINGS[len(EVENT) :])


def date_column(columns: Sequence[str]) -> str | None:
    keys = {column_key(column): column for column in columns}
    usual = next((keys[heading] for heading in _DATE_HEADINGS if heading in keys), None)
    of_scores = [column for column in columns if "date" in heading_words(column) and is_questionnaires(column)]
    return usual or (of_scores[0] if len(of_scores) == 1 else None)


def _id_candidates(table: Table, options: FolderOptions) -> list[str]:
    if options.id:
        return [named_column(table, options.id, "--id")]
    found = [named_column(table, options.subject, "--subject")] if options.subject else []
    not_ids = {table.find(heading) for heading in (*_VISIT_HEADINGS, *_REPEAT_HEADINGS, options.visit or "visit")}
    for column in (column for column in table.columns if column not in not_ids):
        cells = [row[column] for row in table.rows if row[column]]
        by_heading = column_key(column) in _ID_HEADINGS or _ID_WORDS & heading_words(column)
        question = table.questions.get(column, "")
        by_heading = by_heading or column_key(question) in PERSON_HEADINGS or {"id", "code"} & heading_words(question)
        if cells and (by_heading or all(_CODE.fullmatch(cell) for cell in cells)):
            found.append(column)
    return list(dict.fromkeys(found))


def _merit(tried: Identified) -> tuple[int, int, int]:
    """People count before files, so that a column of sites or raters does not win."""
    close = {claim.id for claim in tried.claims.values() if claim.likeness < Likeness.NUMBER}
    return len(close), len({claim.id for claim in tried.claims.values()}), len(tried.claims)


def _disagreement(best: Identified, other: Identified) -> Source | None:
    if 2 * _merit(other)[1] < _merit(best)[1]:
        return None
    rows = defaultdict(set)
    for tried in (best, other):
        for row, name in enumerate(tried.ids):
            rows[tried.column, name].add(row)
    for source, claim in best.claims.items():
        rival = other.claims.get(source)
        if (
            rival
            and rival.likeness <= claim.likeness
            and rows[best.column, claim.id].isdisjoint(rows[other.column, rival.id])
        ):
            return source
    return None

"""From a score sheet's table to its rows, with the chosen columns noted for the user."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

from lowtone.corpora.delivery import Delivery, first_few
from lowtone.corpora.folder.columns import Identified, choose_subject, choose_visit, named_visit_column, one_spelling
from lowtone.corpora.folder.facts import share_facts
from lowtone.corpora.folder.identifying import identifying_columns, repeated_name_column, tell_who
from lowtone.corpora.folder.options import FolderOptions
from lowtone.corpora.folder.redcap import arms, flattened, instance_column, is_bookkeeping, visit_labels
from lowtone.corpora.folder.rows import SheetRow, merged, set_days
from lowtone.corpora.folder.totals import matching, with_totals
from lowtone.corpora.folder.wide import visit_layouts
from lowtone.errors import InputError, UsageError
from lowtone.readers.names.tokens import loose, tokenise
from lowtone.readers.names.visit_sequence import in_order
from lowtone.readers.names.visit_words import Marks, find_marks, label_marks, visit_marks
from lowtone.readers.tables.questionnaires import find_forms
from lowtone.readers.tables.surveys import abandoned, is_preview
from lowtone.readers.tables.table import Table
from lowtone.study import Problem


@dataclass(frozen=True)
class Sheet:
    rows: list[SheetRow]
    visits: dict[str, Marks]  # in order; empty if the sheet has none, or has dates for them
    dated: bool  # its visits are dates
    private: frozenset[str] = frozenset()  # columns that may explain a file's name, and are not for the manifest

    @cached_property
    def repeats_ids(self) -> bool:
        return len({row.id for row in self.rows}) < len(self.rows)

    @cached_property
    def knows_people(self) -> bool:
        return any(row.subject for row in self.rows)


def read_sheet(delivery: Delivery, table: Table, found: Identified, options: FolderOptions) -> Sheet:
    delivery.problems += [Problem(None, severity, message, "import") for severity, message in table.notes]
    table, found = _responses(delivery, table, found, options)
    subject, people = _people(table, found, options)
    visit = choose_visit(table, people, options) or instance_column(table)
    _require_whole_rows(table, found, visit)
    others = [name for name in table.columns if name not in (found.column, subject, visit) and not is_bookkeeping(name)]
    columns = _without_identifying(delivery, table, others, people, options)
    private = frozenset(others).difference(columns) | {
        name for name in [subject] if name and tell_who(table.cells(name))
    }
    wide = visit_layouts(table, columns) if not visit and (options.same_visits or _files_have_visits(found)) else {}
    layouts = wide or {"": {name: name for name in columns}}
    roles = {"id": found.column, "person": subject, "visit": visit}
    delivery.read.insert(0, "Columns: " + ", ".join(f"{role} = '{name}'" for role, name in roles.items() if name))
    for label, layout in wide.items():
        delivery.read.append(f"Visit {label}: {', '.join(f'{n} = {h!r}' for n, h in layout.items() if n != h)}")

    labels = _one_label_each(_as_files_call_them(table, visit, found)) if visit else None
    ids = found.ids
    for column, usual in {subject: people, found.column: ids}.items():
        for cell, name in dict(zip(table.cells(column), usual, strict=True)).items():
            if cell not in ("", name) and loose(cell) == loose(name):
                delivery.repair(name, f"The sheet also spells it '{cell}'; both are taken as one.")
    # Where each visit has an id of its own, as in P07_v1, the id does not tell the person.
    occasions = {(name, label) for name, label in zip(ids, labels or (), strict=False) if name and label}
    by_person = subject or wide or len({name for name, _ in occasions}) < len(occasions)
    rows = []
    for label, cells in with_totals(delivery, table, layouts, options).items():
        layout = layouts[label]
        if arm := arms(table):
            cells["redcap_arm" if table.find("arm") else "arm"] = arm
        for index, number in enumerate(table.row_numbers):
            own = {name: values[index] for name, values in cells.items()}
            own |= {name: table.rows[index][name].casefold() for name in sorted(private)}
            attended = not wide or any(
                table.rows[index][heading] for name, heading in layout.items() if name != heading
            )
            if ids[index] and attended:
                person = people[index] if by_person else ""
                rows.append(SheetRow(number, ids[index], person, labels[index] if labels else label, own))
    unnamed = [str(number) for number, name in zip(table.row_numbers, ids, strict=True) if not name]
    delivery.warn_of(unnamed, f"Rows with no '{found.column}' are left out")
    dated = set_days(delivery, rows)
    rows = merged(sorted(rows, key=lambda row: row.number))
    items = {item for _, own in find_forms(columns, table.questions) for item in own}
    share_facts(rows, items=items, sums=options.sums, facts=private, by_visit=not (wide or dated))
    rows = _with_visits(delivery, rows, table)
    marks = {label: label_marks(label, visit or "") for label in (wide or _labels_in_sheet_order(rows)) if not dated}
    return Sheet(rows, {label: marks[label] for label in in_order(marks)}, dated, private)


def _responses(delivery: Delivery, table: Table, found: Identified, options: FolderOptions) -> tuple[Table, Identified]:
    """Without the rows of REDCap's lists, such as medications, and Qualtrics' previews and false starts."""
    scores = matching(table.columns, (pattern for patterns in options.sums.values() for pattern in patterns.split(",")))
    visits = bool(options.visit or options.same_visits) or _files_have_visits(found)
    table, kept, unread = flattened(table, scores, (found.column, named_visit_column(table, options)), visits=visits)
    if unread:
        delivery.read.append(f"Repeating forms not read: {first_few(unread)}. To read one, name its date with --visit.")
    previews = {at for at, row in enumerate(table.rows) if is_preview(row)}
    delivery.warn_of([str(table.row_numbers[at]) for at in sorted(previews)], "Previews and spam are left out, in rows")
    restarted = abandoned(table.rows, [found.ids[at] for at in kept])
    delivery.warn_of([str(table.row_numbers[at]) for at in sorted(restarted)], "False starts are left out, in rows")
    real = [at for at in range(len(kept)) if at not in previews and at not in restarted]
    table = replace(table, rows=[table.rows[at] for at in real], row_numbers=[table.row_numbers[at] for at in real])
    return table, found._replace(ids=[found.ids[kept[at]] for at in real])


def _people(table: Table, found: Identified, options: FolderOptions) -> tuple[str | None, list[str]]:
    """The column of people, and each row's. Where it tells who they are, each is called by their first id."""
    subject = choose_subject(table, found, options)
    by_name = None if subject else repeated_name_column(table, table.columns, found.ids)
    if not (column := subject or by_name):
        return None, found.ids
    people = one_spelling(table, column, options)
    if (by_name or tell_who(people)) and not (options.subject or matching([column], options.keep)):
        first = dict(reversed([pair for pair in zip(people, found.ids, strict=True) if all(pair)]))
        people = [first.get(person, "") for person in people]
    return column, people


def _without_identifying(
    delivery: Delivery, table: Table, columns: list[str], people: list[str], options: FolderOptions
) -> list[str]:
    if unknown := [pattern for pattern in options.keep if not matching(table.columns, [pattern])]:
        raise UsageError(f"No column fits '{unknown[0]}' for --keep. The sheet has: {', '.join(table.columns)}.")
    asked_for = matching(columns, options.keep)
    private = identifying_columns(table, [column for column in columns if column not in asked_for], people)
    if private:
        delivery.read.append(
            f"Not copied, as they may identify people: {first_few(private)}. --keep COLUMN copies one."
        )
    return [column for column in columns if column not in private]


def _files_have_visits(found: Identified) -> bool:
    """With one recording a person, `phq9_baseline` and `phq9_week8` are two labels of it, and stay two columns."""
    days = defaultdict(set)
    for source, claim in found.claims.items():
        days[claim.id].add(source.day)
    named = sum(bool(visit_marks(claim.rest)) for claim in found.claims.values())
    return 4 * named >= len(found.claims) or 4 * sum(len(own - {None}) > 1 for own in days.values()) >= len(days)


def _require_whole_rows(table: Table, found: Identified, visit: str | None) -> None:
    """Refuse a sheet that gives the id once for several rows, or the visit as a title over them."""
    ids = set(found.ids) - {""}
    repeats = len(ids) < sum(map(bool, found.ids))
    if visit and ids and not repeats and not is_bookkeeping(visit):
        # At the first visit, those who were not enrolled have no id.
        first = next(row[visit] for row, name in zip(table.rows, found.ids, strict=True) if name)
        unnamed = ((at, row[visit]) for at, row in enumerate(table.rows) if not found.ids[at] and _filled(row) > 1)
        bare = [at for at, label in unnamed if label != first and (label[:1].isdigit() or _names_visit(label))]
        if 4 * len(bare) >= len(table.rows):
            raise InputError(
                f"{table.place(bare[0])} and others have a visit and no '{found.column}'. If a blank means 'as "
                "above', write the id in each row, or merge its cells. Otherwise delete those rows."
            )
    elif repeats and not visit:
        titles = [at for at, row in enumerate(table.rows) if _filled(row) == 1 and _names_visit(found.ids[at])]
        if titles and 2 * sum(map(_names_visit, ids)) <= len(ids):  # ids such as T01 look like visits
            raise InputError(
                f"{table.place(titles[0])} names a visit, '{found.ids[titles[0]]}', over a block of rows. Add a "
                "column `visit` with each row's, or give each visit a tab of that name."
            )


def _names_visit(cell: str) -> bool:
    return any(mark.is_visit for mark in find_marks(tokenise(cell)))


def _filled(row: dict[str, str]) -> int:
    return sum(map(bool, row.values()))


def _as_files_call_them(table: Table, visit: str, found: Identified) -> list[str]:
    """Each row's visit. SPSS keeps a code and a label for it, and the files may be named after either."""
    codes = visit_labels(table, visit)
    if not (words := table.value_labels.get(visit)):
        return codes
    named = Counter(visit_marks(claim.rest) for claim in found.claims.values())

    def files(labels: list[str]) -> int:
        return sum(named[marks] for label in set(labels) if (marks := label_marks(label, visit)))

    return max(codes, [words.get(code, code) for code in codes], key=files)


def _one_label_each(labels: list[str]) -> list[str]:
    first: dict[str, str] = {}
    return [first.setdefault(loose(label), label) for label in labels]


def _with_visits(delivery: Delivery, rows: list[SheetRow], table: Table) -> list[SheetRow]:
    """A row with no visit, of an id whose other rows have one, holds only what REDCap asks once."""
    with_visit = {row.id for row in rows if row.visit}
    loose_rows = {row for row in rows if not row.visit and row.id in with_visit}
    if not instance_column(table):
        delivery.warn_of([str(row.number) for row in rows if row in loose_rows], "Rows with no visit are left out")
    return [row for row in rows if row not in loose_rows]


def _labels_in_sheet_order(rows: list[SheetRow]) -> list[str]:
    """The person with most rows shows the order best."""
    counts = Counter(row.subject for row in rows)
    return list(dict.fromkeys(row.visit for row in sorted(rows, key=lambda row: -counts[row.subject]) if row.visit))

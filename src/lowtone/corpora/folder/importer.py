"""`import folder`: a folder of recordings or transcripts, with a sheet of scores or without, becomes a study."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from lowtone.corpora.delivery import Delivery, first_few
from lowtone.corpora.folder.accounting import Accounts
from lowtone.corpora.folder.by_hand import ByHand
from lowtone.corpora.folder.columns import HEADER_HINTS, Identified, choose_id
from lowtone.corpora.folder.identify import Claims, Likeness, claims_by_speaker
from lowtone.corpora.folder.manifest import as_interview, usual_target, warn_of_repeat_visits
from lowtone.corpora.folder.matching import IN_ORDER, Matcher, Placed, stages_of_labels, without_versions
from lowtone.corpora.folder.meetings import choose_files, side_of
from lowtone.corpora.folder.options import FolderOptions
from lowtone.corpora.folder.rows import SheetRow
from lowtone.corpora.folder.sheet import Sheet, read_sheet
from lowtone.corpora.folder.sources import Source, find_sources, is_interview_file
from lowtone.corpora.folder.unsheeted import claims_from_names, sheet_from_names
from lowtone.corpora.folder.visit_order import in_order_of_dates, tell_order
from lowtone.corpora.writer import Imported, Match, NothingMatched, importing, write_study
from lowtone.errors import InputError, UsageError
from lowtone.readers.tables.table import Table, read_table
from lowtone.study import Interview, raise_errors
from lowtone.study.problem import error_lines

_EXAMPLES = 5


def import_folder(
    root: str | Path,
    scores: str | Path | None,
    out: str | Path,
    options: FolderOptions | None = None,
    *,
    overwrite: bool = False,
) -> Imported:
    """Match files to the rows of a sheet by the ids, visits and dates in their names. The source is only read.

    `root` is the folder or archive of interviews, and `out` the study to write; `overwrite` replaces an earlier one.
    With None for `scores`, the sheet, ids and visits come from the names alone. `options` settle what names leave open.
    """
    options = options or FolderOptions()
    table = _read_scores(scores, options)

    def wanted(name: str) -> bool:
        below_root = name[name.index("/") :].casefold()
        taken = (fnmatchcase(below_root, f"*/{pattern.casefold()}") for pattern in options.only)
        return is_interview_file(name) and (any(taken) or not options.only)

    with importing(Path(root), Path(out), wanted, encoding=options.encoding, overwrite=overwrite) as delivery:
        delivery.sources += [table.path] if table else []
        sources, passed_over = find_sources(delivery, table.path if table else None, options.ignore)
        if not sources:
            raise_errors(delivery.problems)
            raise InputError(f"{root} holds no recording or transcript{' that fits --only' if options.only else ''}.")
        if table:
            found = choose_id(table, sources, options)
            claims, doubts = found.claims, found.doubts
            unclaimed = [source for source in sources if source not in claims and source not in doubts]
            claims.update(claims_by_speaker(unclaimed, found.ids, options.encoding))
            sheet = read_sheet(delivery, table, found, options)
            sheet = in_order_of_dates(sheet, {row: row.day for row in sheet.rows})
            claims = without_versions(claims, sheet_has_stages=bool(sheet.visits or stages_of_labels(sheet)))
            placed = list(Matcher(sheet, claims, options).place_all())
        else:
            claims, doubts = claims_from_names(sources)
            claims = without_versions(claims, sheet_has_stages=False)
            sheet, placed = sheet_from_names(claims)
            delivery.read.insert(0, "With no sheet, people and visits are read from the files' names.")
        days = {one.row: one.source.day for one in placed if one.row and one.source.day}
        days |= {row: row.day for row in sheet.rows if row.day}
        tell_order(delivery, sheet := in_order_of_dates(sheet, days), days)
        told = ByHand(sheet, sources, claims, placed, options)
        for source in (source for source in sources if source not in claims and source not in told.settled):
            if source in doubts:
                delivery.leave_out(source.name, f"{doubts[source]}. Rename or move it", refused=True)
            else:
                delivery.leave_out(source.name, "its name holds no id of the sheet", refused=False)
        by_row = _by_row(delivery, told.still_open(placed), claims)
        for row in (row for row in told.rows if row not in by_row and row not in told.files):
            delivery.warn(row.name, f"Row {row.number} of the sheet has no recording or transcript.")
        interviews, transcripts, matches = _interviews(delivery, sheet, by_row, told, claims, options)
        offer = told.offer(placed, passed_over)
        if not interviews:
            why = "\n".join(["No file matches a row.", *map(str, delivery.problems[:_EXAMPLES])])
            why = why if claims or not table else _why_none_match(found, sources)
            raise NothingMatched("\n".join(error_lines(delivery.problems)) or why, offer, delivery.problems)
        warn_of_repeat_visits(delivery, interviews)
        problems, read = tuple(dict.fromkeys(delivery.problems)), tuple(delivery.read)
        imported = Imported(
            Path(out), tuple(interviews), problems, read, usual_target(interviews), None, tuple(matches), offer
        )
        write_study(delivery, imported, transcripts)
    return imported


def _read_scores(scores: str | Path | None, options: FolderOptions) -> Table | None:
    if scores is None:
        columns = (options.id, options.subject, options.visit, options.same_visits, options.sums, options.keep)
        if any(columns) or options.prorate or options.items_from is not None:
            raise UsageError("With no sheet, only --only, --ignore and --join apply. Name the sheet with --scores.")
        return None
    hints = [name for name in (options.id, options.subject) if name] or HEADER_HINTS
    table = read_table(Path(scores), encoding=options.encoding, expect=hints, visits_on_sheets=True)
    if not table.rows:
        raise InputError(f"{table.path} has headings and no rows. Add a row for each interview.")
    return table


def _why_none_match(found: Identified, sources: Sequence[Source]) -> str:
    ids, names = list(dict.fromkeys(found.ids)), [source.name for source in sources]
    return (
        f"No file matches a row. '{found.column}' holds {first_few(ids[:_EXAMPLES])}, and the files are named "
        f"{first_few(names[:_EXAMPLES])}. Name the column of ids with --id, or add a column `file` with each "
        "file's name."
    )


def _by_row(delivery: Delivery, placed: Iterable[Placed], claims: Claims) -> dict[SheetRow, list[Placed]]:
    by_row = defaultdict(list)
    for one in placed:
        if one.row:
            by_row[one.row].append(one)
        else:
            delivery.leave_out(one.source.name, one.how, refused=one.unsure)
    for row, own in by_row.items():
        # `007.wav` has the first claim on row 007, and `7.wav` is then somebody else's.
        closest = {}
        for one in sorted(own, key=lambda one: -claims[one.source].likeness):
            closest[one.source.is_media] = claims[one.source].likeness
        by_row[row] = [one for one in own if claims[one.source].likeness == closest[one.source.is_media]]
        for one in (one for one in own if one not in by_row[row]):
            delivery.leave_out(one.source.name, f"another file has the id of row {row.number} exactly", refused=False)
    return dict(by_row)


def _interviews(
    delivery: Delivery,
    sheet: Sheet,
    placed: dict[SheetRow, list[Placed]],
    told: ByHand,
    claims: Claims,
    options: FolderOptions,
) -> tuple[list[Interview], dict[str, list[Path]], list[Match]]:
    interviews, transcripts, matches = [], {}, []
    accounts = Accounts((one for own in placed.values() for one in own), claims, sheet, options)
    for row in (row for row in told.rows if row in placed or row in told.files):
        with delivery.refusing(row.name):
            if row.fault:
                raise InputError(row.fault)
            media, texts = _accounted_files(delivery, row, placed.get(row, ()), claims, accounts, options)
            by_name, by_hand = [*media, *texts], told.files.get(row, [])
            media += [source for source in by_hand if source.is_media]
            texts += [source for source in by_hand if not source.is_media]
            if not media and not texts:
                continue
            interview = as_interview(row, sheet, [source.path for source in media])
            if interview.id in transcripts:
                raise InputError(f"Its id in the study, {interview.id}, is another row's too. Rename one in the sheet.")
            interviews.append(interview)
            transcripts[interview.id] = [source.path for source in texts]
            how = ", ".join(
                filter(None, [_how(delivery, row, placed.get(row, ()), by_name, claims), "hand" * bool(by_hand)])
            )
            matches.append(
                Match(interview.id, row.number or None, tuple(source.name for source in (*media, *texts)), how)
            )
    return interviews, transcripts, matches


def _accounted_files(
    delivery: Delivery,
    row: SheetRow,
    placed: Sequence[Placed],
    claims: Claims,
    accounts: Accounts,
    options: FolderOptions,
) -> tuple[list[Source], list[Source]]:
    """Files with odd names still compete, so that one of two parts or visits is never taken for the whole."""
    sources = [one.source for one in placed]
    sides = [source for source in sources if not source.is_media and side_of(source, claims)]
    paired = sides if {side_of(source, claims) for source in sides} == {"participant", "interviewer"} else []
    foreign = {source: why for source in sources if source not in paired and (why := accounts.someone_elses(source))}
    own = [source for source in sources if source not in foreign]
    for source, why in foreign.items():
        is_spare = any(other.is_media == source.is_media for other in own)
        delivery.leave_out(source.name, why, refused=not is_spare)
    chosen = choose_files(delivery, row.name, own, claims, join=options.join)
    for files in chosen:
        doubts = {source: why for source in files if (why := accounts.doubt(source))}
        for source in files if doubts else ():
            why = doubts.get(source, f"it belongs with {next(iter(doubts)).name}")
            delivery.leave_out(source.name, why, refused=True)
        if doubts:
            files.clear()
    return chosen


def _how(delivery: Delivery, row: SheetRow, placed: Sequence[Placed], used: Sequence[Source], claims: Claims) -> str:
    ways = [
        "id" if c.likeness == Likeness.SAME and " " not in c.written else f"id as {c.written}"
        for c in map(claims.__getitem__, used)
    ]
    ways += [one.how for one in placed if one.source in used and one.how != "id"]
    if IN_ORDER in ways:
        delivery.warn(row.name, f"{used[0].name} is matched by the order of the person's visits alone. Check it.")
    return ", ".join(dict.fromkeys(ways))

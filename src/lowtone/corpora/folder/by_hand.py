"""What a user has said about single files and people. It holds whatever the names say."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from lowtone.corpora.folder.identify import Claims, identify
from lowtone.corpora.folder.matching import Placed
from lowtone.corpora.folder.options import FolderOptions
from lowtone.corpora.folder.rows import SheetRow
from lowtone.corpora.folder.sheet import Sheet
from lowtone.corpora.folder.sources import Source, bare_name
from lowtone.corpora.writer import Offer
from lowtone.readers.files import natural_key
from lowtone.readers.names.visit_words import visit_name
from lowtone.readers.options import speaker_key


class ByHand:
    def __init__(
        self, sheet: Sheet, sources: Sequence[Source], claims: Claims, placed: Iterable[Placed], options: FolderOptions
    ) -> None:
        self._without = set(map(speaker_key, options.without))
        self.rows = [row for row in sheet.rows if not self._is_out(_person(row))]
        named = {row.name: row for row in sheet.rows}
        people = self._people = {row.id: _person(row) for row in sheet.rows}
        self._visits = tuple(sheet.visits)
        self._owners = {source: people.get(claims[source].id, "") if source in claims else "" for source in sources}
        self._owners |= {one.source: _person(one.row) for one in placed if one.row}
        self.files: dict[SheetRow, list[Source]] = defaultdict(list)
        self.settled = set()  # the names of these files no longer count
        for source in sources:
            row = named.get(options.assigned.get(source.name, ""))
            if row:
                self._owners[source] = _person(row)
                self.files[row].append(source)
            if row or options.assigned.get(source.name) == "" or self._is_out(self._owners[source]):
                self.settled.add(source)

    def still_open(self, placed: Iterable[Placed]) -> list[Placed]:
        """A recording or transcript that is given to a row takes the place of those that their names gave it."""
        return [
            one._replace(row=None, how=f"another file was chosen for {one.row.name}")
            if one.row and any(told.is_media == one.source.is_media for told in self.files.get(one.row, ()))
            else one
            for one in placed
            if one.source not in self.settled
        ]

    def offer(self, placed: Iterable[Placed], passed_over: Sequence[Source]) -> Offer:
        papers, _ = identify(passed_over, self._people)
        unknown = {visit_name(one.marks) for one in self.still_open(placed) if one.unsure and one.marks}
        return Offer(
            tuple(row.name for row in self.rows),
            {source.name: who for source, who in self._owners.items()},
            {source.name: self._people[claim.id] for source, claim in papers.items()},
            self._visits,
            tuple(sorted(unknown, key=natural_key)) if self._visits else (),
        )

    def _is_out(self, person: str) -> bool:
        return speaker_key(person) in self._without


def _person(row: SheetRow) -> str:
    return row.subject or bare_name(row.id)

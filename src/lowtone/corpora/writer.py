"""The study that an import writes: a manifest, repaired transcripts, unpacked files and a record of what was done."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from lowtone.corpora.delivery import RECORD, Delivery
from lowtone.errors import InputError, UsageError
from lowtone.readers import load_study
from lowtone.readers.studies.receipts import MADE_TRANSCRIPTS, forget_orphans
from lowtone.readers.transcripts import transcript_csv
from lowtone.storage import atomic_folder, csv_text, write_document, write_text
from lowtone.study import Interview, Problem

RECORD_VERSION = 2  # since 1, a match may have no row
_UNPACKED, _TURNS = "unpacked", "turns"


@dataclass(frozen=True)
class Match:
    """Which files went to which row of the sheet."""

    id: str
    row: int | None  # None where there is no sheet
    files: tuple[str, ...]
    how: str


@dataclass(frozen=True)
class Offer:
    """What there was to match, for a user who corrects the matches."""

    rows: tuple[str, ...]  # by name
    files: Mapping[str, str]  # each with the person whose it seems to be, or ""
    papers: Mapping[str, str]  # notes, chats and the like that are somebody's, each with that person
    visits: tuple[str, ...]  # the sheet's
    unknown_visits: tuple[str, ...]  # in the names of files that found no row


class NothingMatched(InputError):
    def __init__(self, message: str, offer: Offer, problems: Sequence[Problem]) -> None:
        super().__init__(message)
        self.offer, self.problems = offer, list(problems)


@dataclass(frozen=True)
class Imported:
    folder: Path
    interviews: tuple[Interview, ...] = field(repr=False)  # as they were written; `load_study` gives them whole
    problems: tuple[Problem, ...] = field(repr=False)
    read: tuple[str, ...]  # the columns that were used
    target: str | None  # the usual one
    scale: str | None = None
    matches: tuple[Match, ...] = field(default=(), repr=False)
    offer: Offer | None = field(default=None, repr=False)

    def record(self) -> dict[str, object]:
        return {
            "interviews": len(self.interviews),
            "people": len({interview.subject or interview.id for interview in self.interviews}),
            "target": self.target,
            "scale": self.scale,
            "read": list(self.read),
            "matches": [asdict(match) for match in self.matches],
            "problems": [asdict(problem) for problem in self.problems],
        }


@contextmanager
def importing(
    root: Path, out: Path, wanted: Callable[[str], bool], *, encoding: str | None, overwrite: bool
) -> Iterator[Delivery]:
    """Yield the delivery, unpacked into a draft of the study. `out` appears only if the block ends well."""
    if root.resolve().is_relative_to(out.resolve()):
        raise UsageError(f"{out} holds the source files, which an import never changes. Name a new folder with --out.")
    sources: list[Path] = []
    # An earlier import's copies go, or a person who was taken out of the source would stay in the study.
    with atomic_folder(out, marker=RECORD, overwrite=overwrite, sources=sources, renewed=(_UNPACKED, _TURNS)) as draft:
        delivery = Delivery.open(root, draft / _UNPACKED, wanted, encoding)
        yield delivery
        sources += delivery.sources
    if (out / MADE_TRANSCRIPTS).is_dir():
        forget_orphans(load_study(out))


def write_study(delivery: Delivery, imported: Imported, transcripts: Mapping[str, Sequence[Path]]) -> None:
    """An interview's transcript is its turns, or else the files in `transcripts`."""
    draft = delivery.unpacked.parent
    rows = []
    used: set[Path] = set()
    for interview in imported.interviews:
        written = list(transcripts.get(interview.id, ()))
        if interview.turns:
            written = [draft / _TURNS / f"{interview.id}.csv"]
            write_text(written[0], transcript_csv(interview.turns))
        used.update(interview.audio, written)
        files = {"audio": _cell(interview.audio, draft), "transcript": _cell(written, draft)}
        known = {"id": interview.id, "subject": interview.subject, "visit": interview.visit}
        known |= {"visit_name": interview.visit_name, "split": interview.split}
        rows.append({**known, **files, **interview.columns})
    header = [name for name in {name: None for row in rows for name in row} if name not in known or _filled(rows, name)]
    header = [name for name in header if name not in files or _filled(rows, name)]
    write_text(draft / "manifest.csv", csv_text(header, ([row.get(name) for name in header] for row in rows)))
    write_document(draft / RECORD, "import", RECORD_VERSION, imported.record())
    _prune(delivery.unpacked, used)


def _filled(rows: Sequence[Mapping[str, str | None]], name: str) -> bool:
    return any(row[name] for row in rows)


def _cell(paths: Sequence[Path], draft: Path) -> str:
    """The draft lies beside the study, so a path that leads out of one leads out of the other."""
    names = []
    for path in paths:
        real = path.parent.resolve() / path.name
        names.append((Path(os.path.relpath(real, draft)) if real.drive == draft.drive else real).as_posix())
    return ";".join(names)


def _prune(unpacked: Path, used: set[Path]) -> None:
    """No second copy of confidential files is kept that the study does not need."""
    for parent, _, names in os.walk(unpacked, topdown=False):
        for path in (Path(parent, name) for name in names):
            if path not in used:
                path.unlink()
        if not any(Path(parent).iterdir()):
            Path(parent).rmdir()

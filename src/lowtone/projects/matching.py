"""Which file went to which interview, which were left over, and the user's word on single files."""

from dataclasses import dataclass, replace
from pathlib import Path

from lowtone.errors import InputError
from lowtone.projects.store import PROBLEMS
from lowtone.projects.study import ProjectStudy
from lowtone.readers.studies.corrections import correction_path
from lowtone.readers.studies.receipts import MADE_TRANSCRIPTS, receipt_path
from lowtone.speech.files import transcript_path
from lowtone.study import Problem


@dataclass(frozen=True)
class Placing:
    file: str  # below the folder of interviews
    interview: str = ""  # empty where it is not used
    how: str = ""  # how it was matched, or why it was not
    by_hand: bool = False
    is_open: bool = False  # it is not used, and may well be somebody's interview


class Matching:
    """Of the last import."""

    def __init__(self, study: ProjectStudy) -> None:
        record, offer = study.import_record(), study.store.note("offer", {})
        options = study.recipe().options
        assigned = options.assigned
        self.visits: list[str] = offer.get("visits", [])
        # The files' own names for visits, each with the sheet's where the user has given it.
        self.same_visits = dict.fromkeys(offer.get("unknown_visits", ()), "") | dict(options.same_visits)
        self.notes: list[str] = record.get("read", [])
        problems = PROBLEMS.validate_python(record.get("problems") or study.store.note("unmatched", []))
        # Rows that still lack a file are the likely ones.
        lacking = {problem.id for problem in problems}
        self.rows: list[str] = sorted(offer.get("rows", []), key=lambda row: row not in lacking)
        self.used = [
            Placing(file, match["id"], match["how"], file in assigned)
            for match in record.get("matches", ())
            for file in match["files"]
        ]
        used = {one.file for one in self.used}
        reasons = {one.about: one for one in problems if one.about}
        self.problems: list[Problem] = [one for one in problems if not one.about]
        refusals = [one for one in self.problems if one.severity == "error"]
        self.unused = []
        for file in (file for file in offer.get("files", ()) if file not in used):
            reason = reasons.get(file) or next((one for one in refusals if file in one.message), None)
            how = (
                reason.message.removeprefix(f"{file} is left out: ") if reason else "Another file holds this interview."
            )
            if assigned.get(file) == "":
                self.unused.append(Placing(file, how="You left it out.", by_hand=True))
            else:
                self.unused.append(Placing(file, how=how[:1].upper() + how[1:], is_open=reason is not None))
        self.unused.sort(key=lambda one: not one.is_open)

    @property
    def open(self) -> int:
        return sum(one.is_open for one in self.unused)


def assign(study: ProjectStudy, file: str, row: str | None) -> None:
    """Give a file to a row, or with "" to none. With None its name decides again. It holds at every later import."""
    offer, recipe = study.store.note("offer", {"rows": [], "files": {}}), study.recipe()
    if file not in offer["files"]:
        raise InputError("This study has no such file any more. Reload the page.")
    if row and row not in offer["rows"]:
        raise InputError(
            f"There is no “{row}”. Choose one from the list, or add a row to the sheet and bring it again."
        )
    assigned = {name: own for name, own in {**recipe.options.assigned, file: row}.items() if own is not None}
    study.save(replace(recipe, options=replace(recipe.options, assigned=assigned)))


def follow_new_ids(study: ProjectStudy) -> None:
    """A new sheet may give the same files another id. Their transcript and corrections then go with them."""
    now = {"\n".join(sorted(match["files"])): match["id"] for match in study.import_record()["matches"]}
    in_use = set(now.values())
    for files, old in study.store.note("ids", {}).items():
        if (new := now.get(files)) and old not in in_use:
            moves = {correction_path(study.folder, old): correction_path(study.folder, new)}
            stems = [transcript_path(study.folder / MADE_TRANSCRIPTS, id_, "") for id_ in (old, new)]
            moves |= {p: Path(f"{stems[1]}{p.name.removeprefix(stems[0].name)}") for p in study.made_transcripts(old)}
            moves |= {receipt_path(source): receipt_path(target) for source, target in moves.items()}
            for source, target in moves.items():
                if source.exists() and not target.exists():
                    target.parent.mkdir(parents=True, exist_ok=True)
                    source.rename(target)
    study.store.write_notes(ids=now)

"""Where a study stands: each interview's score or why it has none, and what needs a look."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from lowtone.projects.store import OF_SCORING, PROBLEMS, Record, Scorer, signature
from lowtone.projects.study import ProjectStudy
from lowtone.readers.studies.corrections import CORRECTIONS, correction_path
from lowtone.readers.studies.headings import ARM_WORDS, heading_words, is_score
from lowtone.report.interview.outcome import Outcome, outcomes_of, target_order
from lowtone.results.assessment import Assessment
from lowtone.results.card import ModelCard, TargetCard
from lowtone.results.predictions import Predictions
from lowtone.storage import digest
from lowtone.study import Problem, Study, find_scale

_MOST_GROUPS = 8
_NO_MODEL = ModelCard("", "", (), {}, {}, {}, 0, {})


class Standing:
    """A score is shown only while it is the present model's, of the files as they are now."""

    def __init__(self, study: ProjectStudy, *, whole: bool = False, only: Record | None = None) -> None:
        """Of all its interviews, `whole` or in brief, or of `only` one."""
        self.study, self.scorer = study, study.store.scorer()
        self.records = {
            record.interview.id: record for record in ([only] if only else study.store.records(whole=whole))
        }
        self.changed = {id_ for id_, record in self.records.items() if not record.is_current}
        self.waiting = {id_ for id_, one in self.records.items() if id_ in self.changed or not _is_by(one, self.scorer)}
        self.general = PROBLEMS.validate_python(study.store.note("problems", []))

    @property
    def needs_reading(self) -> bool:
        """Whether its files were changed from outside, as by a command."""
        return bool(self.changed) or self.study.manifest_signature() != self.study.store.note("manifest", "")

    @property
    def changes(self) -> list[str]:
        """Tells one change from the next."""
        return [signature(self.records[id_].files) for id_ in sorted(self.changed)]

    @cached_property
    def troubled(self) -> list[Outcome]:
        """Those that cannot be scored as they are."""
        return [one for one in self.outcomes if one.refusals]

    @cached_property
    def to_read(self) -> list[Outcome]:
        return [one for one in self.outcomes if one.to_read]

    @cached_property
    def outcomes(self) -> list[Outcome]:
        return self.outcomes_of(list(self.records.values()))

    @property
    def people(self) -> int:
        return len({record.interview.subject for record in self.records.values()})

    @cached_property
    def columns(self) -> dict[str, list[str]]:
        """Each column of the sheet with its cells that are not blank."""
        columns: dict[str, list[str]] = {}
        for record in self.records.values():
            for name, cell in record.interview.columns.items():
                columns.setdefault(name, []).extend([cell] if cell else [])
        return {name: cells for name, cells in columns.items() if cells and name != "visit_name"}

    @property
    def likely_label(self) -> str | None:
        return next((name for name in self.columns if find_scale(name)), None)

    @property
    def own_label(self) -> str | None:
        """The column that holds what the model estimates, or a sister questionnaire."""
        if not self.target:
            return None
        name, scale = self.target[0], self.target[1].scale
        alike = (one for one in self.columns if scale and (own := find_scale(one)) and own.is_comparable(scale))
        return name if name in self.columns else next(alike, None)

    @property
    def untranscribed(self) -> int:
        return sum(
            one.interview.audio != () and not (one.interview.transcripts or one.interview.transcribed)
            for one in self.records.values()
        )

    @cached_property
    def corrected(self) -> set[str]:
        names = {path.name for path in (self.study.folder / CORRECTIONS).glob("*.csv")}
        return {id_ for id_ in self.records if names and correction_path(self.study.folder, id_).name in names}

    @property
    def groupings(self) -> list[str]:
        """The columns with a few values each, those named like a trial's arm first."""
        few = [
            name for name, cells in self.columns.items() if 1 < len(set(cells)) <= _MOST_GROUPS and not is_score(name)
        ]
        return sorted(few, key=lambda name: not heading_words(name) & ARM_WORDS)

    @property
    def target(self) -> tuple[str, TargetCard] | None:
        """The one that leads."""
        if not self.scorer:
            return None
        name = target_order(self.scorer.card)[0]
        return name, self.scorer.card.targets[name]

    @property
    def stamp(self) -> str:
        """Stands for all that a report is made from."""
        records = [(one.stamp, one.interview.visit, one.interview.columns) for one in self.records.values()]
        return digest(records, sorted(self.changed), self.scorer and self.scorer.stamp)[:16]

    def outcomes_of(self, records: Sequence[Record]) -> list[Outcome]:
        study, assessments, _ = self.predictions(records)
        return outcomes_of(study, assessments, self.scorer.card if self.scorer else _NO_MODEL)

    def predictions(self, records: Sequence[Record]) -> Predictions:
        """As `assess_study` would give them, with what the check of the recordings found."""
        assessments: list[Assessment] = []
        problems = list(self.general)
        for record in records:
            is_scored = record.interview.id not in self.waiting
            scores = record.assessments if is_scored else ()
            assessments += scores
            problems += [one for one in record.problems if is_scored or one.kind not in OF_SCORING]
            problems += [_milder(one) if scores else one for one in record.sound_problems or ()]
        problems = list(dict.fromkeys(problems))
        study = Study(tuple(record.interview for record in records), tuple(problems), self.study.folder)
        return Predictions(study, assessments, problems)


def _is_by(record: Record, scorer: Scorer | None) -> bool:
    return scorer is not None and record.scored_by == scorer.stamp


def _milder(problem: Problem) -> Problem:
    """A model that reads words can score an interview whose recording is faulty."""
    return replace(problem, severity="warning") if problem.severity == "error" else problem

"""Score what has no score yet, and store each result as it comes."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from lowtone.models.model import Model, load_model
from lowtone.projects.activity import Activity
from lowtone.projects.models import model_place, model_stamp
from lowtone.projects.project import Project
from lowtone.projects.reading import by_interview, stamp_of
from lowtone.projects.store import Scorer
from lowtone.projects.study import ProjectStudy
from lowtone.study import Interview, Study

_TURNS_AT_ONCE = 600


def open_model(project: Project, name: str) -> Model:
    return _loaded(model_place(project, name), model_stamp(project, name))


@lru_cache(maxsize=1)
def _loaded(place: str, unchanged_while: str) -> Model:
    return load_model(place)


def score(
    project: Project,
    study: ProjectStudy,
    given: Study,
    name: str,
    activity: Activity,
    only: Collection[str] | None = None,
) -> None:
    """`given` is what `read` returned. The model of this `name` becomes the one whose scores the study shows."""
    records = {record.interview.id: record for record in study.store.records()}
    activity.begin("Loading the model")
    model, stamp = open_model(project, name), model_stamp(project, name)
    study.store.set_scorer(Scorer(name, stamp, model.card))
    # A model knows a person whom it learned from by any of their interviews.
    prints: dict[str, frozenset[str]] = defaultdict(frozenset)
    for record in records.values():
        prints[record.interview.subject] |= record.interview.fingerprints
    problems = by_interview(given.problems)

    def is_waiting(one: Interview) -> bool:
        record = records.get(one.id)
        if not record or (only is not None and one.id not in only) or record.stamp != stamp_of(one, problems[one.id]):
            return False  # one that was corrected since it was read has a job of its own
        # A transcription that failed, as for want of a network, is tried again.
        failed = any(problem.kind == "transcription" and problem.severity == "error" for problem in record.problems)
        return record.scored_by != stamp or failed

    waiting = [replace(one, fingerprints=prints[one.subject]) for one in given.interviews if is_waiting(one)]
    batches = list(_batches(waiting, hears="speech" in model.card.modalities))
    for batch in activity.each(batches, "Scoring", lambda batch: batch[0].id, _effort):
        known = tuple(problem for one in batch for problem in problems[one.id])
        scored, assessments, found = model.assess_study(Study(tuple(batch), known, given.folder))
        own = by_interview(found)
        renewed = [
            replace(
                records[one.id],
                interview=replace(one, fingerprints=records[one.id].interview.fingerprints),
                problems=tuple(own[one.id]),
                assessments=tuple(assessment for assessment in assessments if assessment.id == one.id),
                scored_by=stamp,
            )
            for one in scored.interviews
        ]
        study.store.put(renewed, {one.id: records[one.id].stamp for one in batch})


def _batches(interviews: Sequence[Interview], *, hears: bool) -> Iterator[list[Interview]]:
    """Transcripts are quick, and go together. A recording that must be heard goes alone, after them."""
    slow = [one for one in interviews if one.audio and (hears or not one.has_words)]
    alone = {one.id for one in slow}
    batch: list[Interview] = []
    for one in (one for one in interviews if one.id not in alone):
        batch.append(one)
        if sum(len(other.turns) + 1 for other in batch) >= _TURNS_AT_ONCE:
            yield batch
            batch = []
    yield from filter(None, [batch, *([one] for one in slow)])


def _effort(batch: Sequence[Interview]) -> float:
    """Roughly: a kilobyte of compressed sound takes as long to transcribe as a turn takes to read."""
    unheard = (path for one in batch if not one.has_words for path in one.audio if path.is_file())
    return sum(len(one.turns) + 1 for one in batch) + sum(path.stat().st_size for path in unheard) / 1000

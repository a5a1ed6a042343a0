"""Score what has no score yet, and store each result as it comes."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from lowtone.models.model import Model, load_model
from lowtone.projects.activity import Activity
from lowtone.projects.models import model_place, model_stamp
from lowtone.projects.project import Project
from lowtone.projects.reading import by_interview
from lowtone.projects.recordings import Recordings, failures
from lowtone.projects.store import Scorer
from lowtone.projects.study import ProjectStudy
from lowtone.results.predictions import Predictions
from lowtone.study import Interview, Problem, Study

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
    *,
    may_transcribe: bool = True,
) -> None:
    """`given` is what `read` returned. The model of this `name` becomes the one whose scores the study shows.

    Who the participant is in a recording can depend on all the others. So one whose rows lowtone makes is scored only
    once all are transcribed, and never as one of `only` a few.
    """
    records = {record.interview.id: record for record in study.store.records()}
    activity.begin("Loading the model")
    model, stamp = open_model(project, name), model_stamp(project, name)
    study.store.set_scorer(Scorer(name, stamp, model.card))
    # A model knows a person whom it learned from by any of their interviews.
    prints: dict[str, frozenset[str]] = defaultdict(frozenset)
    for record in records.values():
        prints[record.interview.subject] |= record.interview.fingerprints
    given = replace(given, interviews=tuple(replace(one, fingerprints=prints[one.subject]) for one in given.interviews))
    recordings = Recordings(study, given, model.card.modalities, activity)
    chosen = [one for one in given.interviews if one.id in recordings.stamps and (only is None or one.id in only)]

    def score_waiting(
        interviews: Sequence[Interview], problems: Sequence[Problem], assess: Callable[[Study], Predictions]
    ) -> None:
        known = by_interview(problems)
        waiting = [one for one in interviews if records[one.id].scored_by != stamp]
        batches = list(_batches(waiting, hears="speech" in model.card.modalities))
        for batch in activity.each(batches, "Scoring", lambda batch: batch[0].id, _effort):
            own = tuple(problem for one in batch for problem in known[one.id])
            scored, assessments, found = assess(Study(tuple(batch), own, given.folder))
            found_in = by_interview(found)
            renewed = [
                replace(
                    records[one.id].holding(one, found_in[one.id]),
                    assessments=tuple(assessment for assessment in assessments if assessment.id == one.id),
                    scored_by=stamp,
                )
                for one in scored.interviews
            ]
            study.store.put(renewed, recordings.stamps)

    score_waiting([one for one in chosen if one.id not in recordings.lacking], given.problems, model.assess_study)
    # A transcription that failed, as for want of a network, is tried again.
    unheard = [
        one
        for one in chosen
        if one.id in recordings.lacking
        and (records[one.id].scored_by != stamp or (may_transcribe and failures(records[one.id].problems)))
    ]
    if not recordings.lacking or not (may_transcribe or all(study.made_transcripts(one.id) for one in unheard)):
        return
    recordings.transcribe(unheard)
    if only is None:
        prepared = recordings.compare(model.prepare)
        records = {record.interview.id: record for record in study.store.records()}
        score_waiting(prepared.interviews, prepared.problems, model.assess_prepared)


def _batches(interviews: Sequence[Interview], *, hears: bool) -> Iterator[list[Interview]]:
    """Words are quick, and go together. A recording that the model hears goes alone, after them."""
    batch: list[Interview] = []
    for one in (one for one in interviews if not (hears and one.audio)):
        batch.append(one)
        if sum(len(other.turns) + 1 for other in batch) >= _TURNS_AT_ONCE:
            yield batch
            batch = []
    yield from filter(None, [batch, *([one] for one in interviews if hears and one.audio)])


def _effort(batch: Sequence[Interview]) -> float:
    return sum(len(one.turns) + 1 for one in batch)

"""The recordings whose words or speakers lowtone must find: heard one by one, then judged together as by a command."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from lowtone.preparation import prepare_study
from lowtone.projects.activity import Activity
from lowtone.projects.reading import by_interview, stamp_of
from lowtone.projects.store import OF_SCORING, PROBLEMS
from lowtone.projects.study import ProjectStudy
from lowtone.readers.options import DEFAULT_OPTIONS
from lowtone.speech.completion import NEEDS, lacks
from lowtone.study import Interview, Modality, Problem, Study


class Recordings:
    """What is found is stored at once, without a score. The transcripts stay in the study."""

    def __init__(self, study: ProjectStudy, given: Study, modalities: Sequence[Modality], activity: Activity) -> None:
        """`given` is what `read` returned."""
        self._store, self._given, self._modalities, self._activity = study.store, given, modalities, activity
        self._problems, stored = by_interview(given.problems), study.store.stamps()
        read = ((one.id, stamp_of(one, self._problems[one.id])) for one in given.interviews)
        # One that was corrected since it was read has a job of its own.
        self.stamps = {id_: stamp for id_, stamp in read if stored.get(id_) == stamp}
        self.lacking = {one.id for one in given.usable if any(lacks(one, NEEDS[each]) for each in modalities)}

    def transcribe(self, interviews: Sequence[Interview]) -> None:
        """One at a time, so that the file in hand and the time left can be told."""
        for one in self._activity.each(interviews, "Transcribing", lambda one: one.id, _effort):
            made = self._prepare(Study((one,), tuple(self._problems[one.id]), self._given.folder))
            self._keep(made.interviews[0], by_interview(made.problems)[one.id])

    def compare(self, prepare: Callable[[Study], Study] | None = None) -> Study:
        """These interviews, prepared with the whole study. One whose roles or problems change loses its score."""
        from lowtone.speech.diarization.recurring import keeping_voices

        self._activity.begin("Comparing the voices")
        failed = (problem for record in self._store.records() for problem in failures(record.problems))
        with keeping_voices():  # or each arrival and each correction would have every recording heard again
            prepared = (prepare or self._prepare)(replace(self._given, problems=(*self._given.problems, *failed)))
        problems = by_interview(prepared.problems)
        own = tuple(one for one in prepared.interviews if one.id in self.lacking and one.id in self.stamps)
        for one in own:
            self._keep(one, problems[one.id])
        self._store.write_notes(problems=PROBLEMS.dump_python(problems[None], mode="json"))
        return replace(prepared, interviews=own)

    def _prepare(self, study: Study) -> Study:
        return prepare_study(study, self._modalities, DEFAULT_OPTIONS)

    def _keep(self, made: Interview, problems: Sequence[Problem]) -> None:
        if record := self._store.record(made.id):
            before = {problem.message for problem in record.problems if problem.kind not in OF_SCORING}
            if (record.interview.turns, before) != (made.turns, {problem.message for problem in problems}):
                self._store.put([replace(record.holding(made, problems), assessments=(), scored_by="")], self.stamps)


def failures(problems: Iterable[Problem]) -> list[Problem]:
    return [problem for problem in problems if problem.kind == "transcription" and problem.severity == "error"]


def _effort(interview: Interview) -> float:
    return 1 + sum(path.stat().st_size for path in interview.audio if path.is_file())

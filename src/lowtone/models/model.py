"""A trained model: a fit for each target, and a card that says what it is."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike, fspath
from pathlib import Path

from lowtone.errors import InputError, UsageError
from lowtone.features.symptoms.review import passages_to_review
from lowtone.features.text.language import start_identifier
from lowtone.models.estimator import Bag
from lowtone.models.fingerprints import MOST_SEEN_FIRST, fingerprints, with_fingerprints
from lowtone.models.folder import Contents, read_folder, write_folder
from lowtone.models.registry import READY
from lowtone.models.target import TargetModel
from lowtone.preparation import prepare_study
from lowtone.progress import log, progress
from lowtone.readers import ReadOptions
from lowtone.readers.audio.held import one_pass
from lowtone.readers.studies.objects import InterviewLike, StudyLike, as_study, one_interview
from lowtone.results.assessment import Assessment
from lowtone.results.card import ModelCard
from lowtone.results.predictions import Predictions
from lowtone.study import Interview, Problem, Split, Study, raise_errors

_INTERVIEWS_AT_ONCE = 64


@dataclass(frozen=True, repr=False)
class Model:
    card: ModelCard
    targets: dict[str, TargetModel]
    fingerprints: dict[str, Split]

    def assess(
        self,
        interview: InterviewLike,
        target: str | None = None,
        *,
        participant: str | None = None,
    ) -> Assessment:
        """Score one interview.

        Args:
            interview: A file, a recording with its transcript, plain text, a list of turns (`Turn`s, pairs of speaker
                and text, or dictionaries), a data frame of turns, or an `Interview`.
            target: By default, the model's first.
            participant: The participant's speaker name, where it is not a usual one.

        Raises:
            InputError: With the reason, where there is no score. Its `review` holds the passages to read.
        """
        target = target or next(iter(self.targets))
        if target not in self.targets:
            raise UsageError(f"This model has no target '{target}'. It has: {', '.join(self.targets)}.")
        options = ReadOptions(participants=(participant,) if participant else ())
        study = one_interview(interview, options)
        if len(study.interviews) > 1:
            raise UsageError(f"That is {len(study.interviews)} interviews. Use assess_study for more than one.")
        _, assessments, problems = self.assess_study(study, options)
        raise_errors(problems)
        for problem in problems:
            log.warning(f"{problem.severity}: {problem}")
        return next(assessment for assessment in assessments if assessment.target == target)

    @one_pass()
    def assess_study(
        self, study: StudyLike, options: ReadOptions | None = None, keep: Path | None = None
    ) -> Predictions:
        """Score every interview for every target. One that is refused becomes a problem, and the rest go on.

        A person whom the model was trained on gets the score of a fit that never saw them, where the model has one.

        Args:
            study: A study, its path, its manifest as a data frame, or a list of interviews.
            options: Who the participant is, for the transcripts that have to be made.
            keep: A folder for those transcripts. By default they lie beside the study's manifest.
        """
        return self.assess_prepared(self.prepare(as_study(study, options), options, keep))

    def assess_prepared(self, study: Study) -> Predictions:
        """Score a study from `prepare`, or some of its interviews with their problems."""
        assessments, problems = [], list(study.problems)
        doubts = defaultdict(list)
        for problem in problems:
            if problem.severity == "warning" and problem.id:
                doubts[problem.id].append(problem.message)
        reviews = passages_to_review(study.interviews)
        fits = list(self.targets.values())
        for interview, bags in stream_bags(fits, study.usable):
            for fitted, bag in zip(fits, bags, strict=True):
                try:
                    assessment = self.assess_bag(fitted, interview, bag)
                except InputError as error:
                    problems.append(Problem(interview.id, "error", str(error), "no-score"))
                    continue
                problems += [Problem(interview.id, "warning", doubt, "doubt") for doubt in assessment.warnings]
                warnings = (*doubts[interview.id], *assessment.warnings)
                assessments.append(replace(assessment, warnings=warnings, review=reviews.get(interview.id)))
        for assessment in assessments:
            reviews.pop(assessment.id, None)
        problems = [
            replace(problem, review=reviews.pop(problem.id or "", None)) if problem.severity == "error" else problem
            for problem in dict.fromkeys(problems)
        ]
        return Predictions(replace(study, problems=tuple(problems)), assessments, problems)

    def prepare(self, study: Study, options: ReadOptions | None = None, keep: Path | None = None) -> Study:
        """The study checked and transcribed, with the fingerprints by which this model knows its training people."""
        study = prepare_study(study, self.card.modalities, options or ReadOptions(), keep=keep)
        return replace(study, interviews=tuple(with_fingerprints(study.interviews))) if self.fingerprints else study

    def assess_bag(self, fitted: TargetModel, interview: Interview, bag: Bag) -> Assessment:
        """One target's score of an interview from `prepare`, marked as seen and held out or not."""
        seen = any(self.fingerprints.get(print_) in ("train", "dev") for print_ in interview.fingerprints)
        held_out = not seen or fitted.estimator.holds_out(interview)
        return replace(fitted.assess(interview, bag), seen=seen, held_out=held_out, caveat=self.card.caveat)

    def seen_split(self, interview: Interview) -> Split | None:
        """The split in which training met this content. "test" was set aside and never learned from."""
        found = {self.fingerprints.get(print_) for print_ in fingerprints(interview)}
        return next((split for split in MOST_SEEN_FIRST if split in found), None)

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write the model as the folder `path`, whole or not at all. `overwrite` replaces a model that is there."""
        write_folder(Contents(self.card, self.targets, self.fingerprints), Path(path), overwrite=overwrite)

    def __repr__(self) -> str:
        return f"<Model {self.card.model} for {', '.join(self.targets)}>"


def load_model(path: str | PathLike[str]) -> Model:
    """Open the folder `path`, which `Model.save` or `lowtone train` wrote. Nothing in it is run as code.

    Where there is no such folder, `"ready"` gives the built-in model, which needs no training.
    """
    start_identifier()
    if fspath(path) == READY and not Path(path).is_dir():
        from lowtone.models.additive.ready import ready_model

        return Model(*ready_model(), {})
    return Model(*read_folder(Path(path)))


def stream_bags(
    fits: Sequence[TargetModel], interviews: Sequence[Interview]
) -> Iterator[tuple[Interview, Sequence[Bag]]]:
    """Each interview with a bag for each fitted target. Only a few interviews' features are in memory together."""
    with progress(None, "Scoring", total=len(interviews), unit="interview") as bar:
        for start in range(0, len(interviews), _INTERVIEWS_AT_ONCE):
            some = interviews[start : start + _INTERVIEWS_AT_ONCE]
            yield from zip(some, zip(*(_bags_or_reasons(fitted, some) for fitted in fits), strict=True), strict=True)
            bar.update(len(some))


def _bags_or_reasons(fitted: TargetModel, interviews: Sequence[Interview]) -> list[Bag]:
    """A file that fails halfway through gives an empty bag with the reason, and does not end the batch."""
    try:
        return fitted.estimator.bags(interviews)
    except InputError as error:
        if len(interviews) == 1:
            return [Bag([], [], (str(error).rstrip("."),))]
    return [_bags_or_reasons(fitted, [interview])[0] for interview in interviews]

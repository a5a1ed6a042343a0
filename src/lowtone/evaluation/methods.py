"""The sentences of a methods section that every kind of run shares. Each follows from what the run held."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from lowtone.evaluation.intervals import FEWEST_PEOPLE, RESAMPLES
from lowtone.results.evaluation import Audit, Performance
from lowtone.study import Interview, Modality, Problem, Scale, Study
from lowtone.study.display import counted, listed

HANDED = "whose label was itself a covariate"


def people(count: int) -> str:
    return counted(count, "person", "people")


def sample(study: Study, left_out: Mapping[str, str]) -> str:
    """`left_out` gives the reason for each interview that took no part, as it reads after "2 interviews"."""

    def size(interviews: Sequence[Interview]) -> str:
        return f"{counted(len(interviews), 'interview')} of {people(len({i.subject for i in interviews}))}"

    if not left_out:
        return f"The study has {size(study.interviews)}, and none was left out."
    reasons = [f"{counted(count, 'interview')} {why}" for why, count in Counter(left_out.values()).items()]
    rest = [interview for interview in study.interviews if interview.id not in left_out]
    return f"The study has {size(study.interviews)}. Leaving out {listed(reasons)} left {size(rest)}."


def preparation(
    given: Study, used: Sequence[Interview], modalities: Collection[Modality], problems: Iterable[Problem]
) -> str:
    """What lowtone itself made of the `used` interviews. `given` is the study before it was prepared."""
    ids = {interview.id for interview in used}
    transcribed = {interview.id for interview in used if interview.transcribed}
    untimed = {i.id for i in given.interviews if i.audio and all(turn.start is None for turn in i.turns)}
    separated = transcribed | (untimed & ids if "speech" in modalities else set())
    own = [problem for problem in problems if problem.id is None or problem.id in ids]
    inferred = {problem.id for problem in own if problem.kind == "roles-inferred"}
    sentences = []
    if supplied := sum(i.has_words and not i.transcribed for i in used) * ("text" in modalities):
        sentences.append(f"The words of {counted(supplied, 'interview')} came from the study's transcripts.")
    if transcribed:
        recogniser = listed(sorted({interview.recogniser for interview in used if interview.transcribed}))
        sentences.append(f"The words of {counted(len(transcribed), 'interview')} were transcribed by {recogniser}.")
    if separated:
        sentences.append(f"In {counted(len(separated), 'interview')}, who spoke when was found automatically.")
    if inferred:
        where = "some of the study's interviews" if None in inferred else counted(len(inferred), "interview")
        sentences.append(
            f"In {where}, the participant was inferred from who asks the questions, or whose voice recurs."
        )
    if repairs := sum(problem.severity == "repair" for problem in own):
        sentences.append(f"Reading the study took {counted(repairs, 'automatic repair')}.")
    return " ".join(sentences)


def on_audits(audits: Mapping[str, Audit | None], how: str) -> list[str]:
    parts = [audit.description.removeprefix("Ridge on ") for audit in audits.values() if audit]
    return [f"To look for shortcuts, ridge regression was fitted {how} to: {'; '.join(parts)}."] if parts else []


def statistics(results: Collection[Performance], scale: Scale | None) -> str:
    return " ".join(_statistics(results, scale)) if results else ""


def _statistics(results: Collection[Performance], scale: Scale | None) -> Iterator[str]:
    if any(result.interviews > result.people for result in results):
        yield (
            "Each person has one label, so a person's scores were averaged before they were compared with it."
            if all(result.averaged_by_person for result in results)
            else "Each interview was scored alone, and each person weighs equally."
        )
    yield (
        "The measures were the root mean square error (RMSE), the mean absolute error (MAE), Lin's concordance "
        "correlation coefficient (CCC) and Pearson's r."
    )
    if any(result.people >= FEWEST_PEOPLE for result in results):
        yield (
            f"Their 95 % intervals come from a studentised bootstrap of people ({RESAMPLES:,} resamples, paired for "
            "differences), and are not widened for the number of comparisons."
        )
        if scale:
            yield "An error's interval was cut where it passed the Clopper-Pearson limits that the scale's range gives."
    else:
        yield f"With under {FEWEST_PEOPLE} people, they have no intervals."
    screenings = [result.screening for result in results if result.screening]
    if screenings and scale:
        score = "probability" if scale.binary else "score"
        label = f"'{scale.positive}'" if scale.worded else scale.positive
        yield f"A predicted {score} of {screenings[0].threshold:g} or more counted as predicting a label of {label}."
    if any(result.steps for result in results):
        yield "For agreement on the steps (Cohen's kappa, with quadratic weights), a score counted as the nearest one."
    if screenings or any(result.steps for result in results):
        yield "Proportions have Wilson intervals."
    if any(one.auc for one in screenings) or any(result.steps and result.steps.auc for result in results):
        yield "The area under the ROC curve (AUC) has a score interval with Hanley and McNeil's variance."
    if any(one.chance for one in screenings):
        yield "The stated probability was checked by its Brier score and its calibration."
    if any(result.change for result in results):
        yield "Predicted change from each visit to the next was compared with predicting no change."
    if columns := list(dict.fromkeys(column for result in results for column in result.subgroups or {})):
        yield f"Errors were examined by {listed(columns)}."
    if kinds := {gap.paired for result in results for gap in result.gaps}:
        tests = listed([("Welch's", "paired")[paired] for paired in sorted(kinds)])
        yield (
            f"Differences between groups in bias and MAE have {tests} t intervals over people, and their p values "
            "were adjusted by Benjamini and Hochberg's method."
        )

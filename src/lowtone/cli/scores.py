"""Scores in the terminal: first the passages to read, then each score with its doubts and what it rests on."""

from collections.abc import Sequence

from lowtone.cli.output import show
from lowtone.report.interview import wording
from lowtone.report.interview.outcome import Outcome
from lowtone.report.interview.passages import Quote, Reason, quotes, reasons, strongest
from lowtone.report.interview.row_times import RowTimes
from lowtone.report.interview.symptoms import symptom_rows
from lowtone.results.assessment import Assessment
from lowtone.results.card import ModelCard
from lowtone.study import Scale
from lowtone.study.display import clock, counted

_EVIDENCE_SHOWN = 5
_SHOWN_FOR_A_SYMPTOM = 2
_LONGEST_LINE = 150  # characters
_WORDS_THAT_NEED_THEIR_QUESTION = 6  # "Yes, most nights."


def show_outcomes(outcomes: Sequence[Outcome], card: ModelCard) -> None:
    """Why an interview has no score is left to the list of problems."""
    _show_passages_to_read(outcomes)
    scored = [one for one in outcomes if one.assessments]
    if card.caveat and scored:
        show(f"About this model: {card.caveat}\n")
    for outcome in scored:
        times = RowTimes(outcome.interview.turns, None)
        for assessment in outcome.assessments:
            _show_score(assessment, card.targets[assessment.target].scale)
            if assessment is outcome.main:
                _show_doubts(outcome)
            if assessment.rests_on is not None:
                show(
                    "  ! This score rests on one sentence or stretch of speech: check it before you rely on the score."
                )
            found = reasons(outcome.interview.turns, assessment, times)
            _show_evidence(assessment, found)
            _show_symptoms(assessment, found)
            show()


def reminder(outcomes: Sequence[Outcome]) -> str | None:
    """For the end of a long output, whose top has scrolled away. It holds no words of an interview."""
    ids = [one.interview.id for one in outcomes if one.to_read]
    return f"Passages about suicide or self-harm need reading in: {', '.join(ids)}." if ids else None


def _show_passages_to_read(outcomes: Sequence[Outcome]) -> None:
    if any(one.review for one in outcomes):
        _show_passages("READ FIRST: passages that may be about suicide or self-harm", outcomes, denied=False)
        _show_passages(f"On suicide or self-harm. {wording.DENIALS}", outcomes, denied=True)
    elif any(one.review is not None for one in outcomes):
        show("No passage about suicide or self-harm was found.")
    elif any(one.assessments for one in outcomes):
        show(f"{wording.NOT_SEARCHED} {wording.NO_RISK_ASSESSMENT}\n")
    if any(one.review is not None for one in outcomes):
        if unsearched := [one.interview.id for one in outcomes if one.review is None]:
            show(f"Not searched: {', '.join(unsearched)}.")
        show(f"{wording.NO_RISK_ASSESSMENT} {wording.NO_ALL_CLEAR}\n")


def _show_passages(heading: str, outcomes: Sequence[Outcome], *, denied: bool) -> None:
    having = [one for one in outcomes if any(passage.denied == denied for passage in one.review or ())]
    if having:
        show(heading)
    for one in having:
        show(f"  {one.interview.id}{'' if one.assessments else ' (no score)'}")
        for quote in quotes(one.interview.turns, one.review or (), RowTimes(one.interview.turns, None)):
            place = clock(quote.span.start) if quote.span else f"row {quote.parts[0].row + 1}" if quote.parts else ""
            if quote.denied == denied:
                show(f"    {place:>8}  {_words(quote)}" + f" (said by {quote.speaker})" * bool(quote.speaker))


def _show_score(assessment: Assessment, scale: Scale | None) -> None:
    if scale and scale.worded:
        spanned = () if scale.binary else assessment.interval_bands or ()
        spread = f", 90 % interval {spanned[0]} to {spanned[-1]}" if len(spanned) > 1 else ""
        show(f"{assessment.id}: {assessment.target} {assessment.band}{spread}")
    else:
        show(assessment.headline)
    if scale and assessment.cutoff_chance is not None:
        show(f"  Chance of {scale.positive}: {wording.chance(assessment.cutoff_chance)}")


def _show_doubts(outcome: Outcome) -> None:
    if outcome.to_read:
        show(f"  ! Read its {counted(len(outcome.to_read), 'passage')} about suicide or self-harm, listed above.")
    if not outcome.held_out:
        show(f"  ! Not held out. {wording.NOT_HELD_OUT}")
    for doubt in outcome.doubts:
        show(f"  ! {doubt.message}".replace("\n", "\n    "))


def _show_evidence(assessment: Assessment, found: Sequence[Reason]) -> None:
    moving = [reason for reason in strongest(found)[:_EVIDENCE_SHOWN] if reason.direction != "flat"]
    if moving:
        show(f"  From a baseline of {assessment.baseline:.1f}, these move it most:")
    for reason in moving:
        words = assessment.evidence[reason.number].label if reason.modality == "speech" else _words(reason.quote)
        show(f"  {reason.points:+6.{reason.digits}f}  {_shortened(words)}")


def _show_symptoms(assessment: Assessment, found: Sequence[Reason]) -> None:
    rows = symptom_rows(assessment, found)
    if rows:
        show(f"  By symptom (points count from {assessment.baseline:.1f}, so a mild symptom can lower the score):")
    for row in (row for row in rows if not row.is_blank):
        show(f"  {row.points:+6.2f}  {row.name}: {row.status}")
        for reason in row.reasons[:_SHOWN_FOR_A_SYMPTOM]:
            show(f"            {_shortened(_words(reason.quote))}")
        if len(row.reasons) > _SHOWN_FOR_A_SYMPTOM:
            show(f"            and {len(row.reasons) - _SHOWN_FOR_A_SYMPTOM} more")
    if blank := [row.name.lower() for row in rows if row.is_blank]:
        show(f"          Not mentioned: {', '.join(blank)}")


def _words(quote: Quote) -> str:
    words = quote.label.split()
    asked = quote.question and (quote.is_pair or len(words) <= _WORDS_THAT_NEED_THEIR_QUESTION)
    return f"{quote.question} -> {' '.join(words)}" if asked else " ".join(words)


def _shortened(words: str) -> str:
    return words if len(words) <= _LONGEST_LINE else f"{words[:60]} ... {words[-85:]}"

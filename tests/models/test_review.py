"""Passages to read from speakers other than the participant, since roles can be wrong."""

import pytest

from lowtone.features.symptoms.review import passages_to_review
from lowtone.report.interview.passages import quotes
from lowtone.report.interview.row_times import RowTimes
from lowtone.study import Interview, Turn

TALK = (
    Turn("A", "How have you been sleeping at night?", role="interviewer"),
    Turn("B", "I sleep through until the morning, and then I go to work.", role="participant"),
)


def listed(*turns):
    return passages_to_review([Interview("one", "one", (*TALK, *turns))])["one"]


@pytest.mark.parametrize("role", ["interviewer", None, "participant"])
@pytest.mark.parametrize(
    "said",
    [
        "I want to kill myself.",
        "I told you I want to die.",
        "Suicide is on my mind all the time.",
        "Why don't I just end my life?",
        "I wish I was dead.",
        "I have been saving up my pills and I have written the note.",
    ],
)
def test_anybodys_own_risk_is_listed_with_who_said_it(said, role):
    turn = Turn("C", f"It is raining. {said}", role=role)
    (passage,) = listed(turn)
    assert (passage.text, passage.turns, passage.speaker) == (said, (2,), None if role == "participant" else "C")
    (quote,) = quotes((*TALK, turn), [passage], RowTimes((*TALK, turn), None))
    assert (quote.label, quote.speaker, quote.parts[0].row) == (said, passage.speaker, 2)


@pytest.mark.parametrize(
    "said",
    [
        "Have you thought about suicide?",
        "Any thoughts of suicide, if I may ask?",
        "I have to ask everyone about suicide.",
        "I wonder whether you have thought of killing yourself.",
        "Do you ever think, I want to kill myself?",
        "Thoughts that you would be better off dead.",
        "My phone is dead.",
    ],
)
def test_an_interviewers_question_is_not_listed_by_itself(said):
    assert listed(Turn("A", said, role="interviewer")) == ()


def test_passages_keep_the_interviews_order_wherever_rows_are_cut():
    turns = [Turn("A", text, role="interviewer") for text in ("I want to kill", "myself.")]
    found = listed(*turns, Turn("B", "I see. I think about suicide too.", role="participant"))
    assert [(passage.turns, passage.speaker) for passage in found] == [((2, 3), "A"), ((4,), None)]

"""Ratings out of ten and the like, and the rules that follow a scale's named ends."""

from math import isnan

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lowtone.features.symptoms.ratings import UNITS, level_by_ends
from lowtone.features.symptoms.reader import ENGLISH, load_reader
from lowtone.features.symptoms.wording import plain_words
from lowtone.features.text.sentences import split_sentences
from lowtone.study import Interview, Turn


def by_ends(question, answer):
    return level_by_ends(plain_words(question, english=True), plain_words(answer, english=True))


def read(*said):
    """The findings in the last of some turns, of which it is the participant's."""
    roles = ["interviewer", "participant"] * len(said)
    turns = tuple(Turn(role, text, role=role) for role, text in zip(roles, said, strict=False))
    return load_reader(ENGLISH).read_sentences(split_sentences(Interview("a", "a", turns)))[-1:]


@pytest.mark.parametrize(
    ("question", "answer", "level"),
    [
        ("From 0 to 10, where 10 is the worst, how is your mood?", "9", 3),
        ("From one to ten, ten being the best, how is your mood?", "That's a hard one, maybe nine.", -1),
        ("On a scale of 1-10, with 1 being great and 10 terrible, how do you sleep?", "A two or a three.", 0),
        ("From one, the worst, to ten, the best, how are you?", "Two out of ten.", 3),
        ("Zero to ten, zero being no anxiety, where are you?", "Seven.", 2),
        ("Zero to ten, where zero means no energy at all?", "One.", 3),
        ("Out of ten, if ten is the lowest you have ever felt?", "Nine.", 3),
        ("Out of ten, where ten means you couldn't feel better?", "Nine.", -1),
        ("One to five, five being very depressed?", "Five.", 3),
        ("Out of a hundred, a hundred being perfect, how is your mood?", "Thirty.", 2),
        ("And then?", "My mood is 8/10, ten being the worst.", 2),
        ("How anxious are you from one to ten, where one is the lowest and ten the highest?", "Nine.", None),
        ("Out of ten, how bad is your sleep?", "Nine.", None),
        ("Out of ten, is your mood good?", "Two.", None),
        ("How would you rate your mood out of ten for the last week?", "Two.", None),
        ("How is your mood out of ten for today?", "Two.", None),
        ("And then?", "Two out of ten is where my mood is.", None),
        ("And then?", "My mood is two out of ten, the worst it has been.", None),
        ("Out of ten, where ten is the worst, how is your mood?", "Pretty bad.", None),
    ],
)
def test_named_ends_decide_the_level(question, answer, level):
    assert by_ends(question, answer) == level


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Out of ten, where ten is extremely Eeyore, how is your mood?", "Nine."),
        ("From zero to ten, where zero is the worst and ten is awful?", "Nine."),
        ("Out of ten, where ten is the worst, how is your mood?", "Fifty."),
    ],
)
def test_a_scale_that_is_not_understood_gives_no_weight(question, answer):
    assert isnan(by_ends(question, answer))
    assert read(question, answer).relevance == 0


@given(st.sampled_from([0, 1, 2, 8, 9, 10]), st.booleans())
def test_turning_the_ends_round_turns_the_rating(number, spelled):
    answer = UNITS[number] if spelled else str(number)
    worst, best = (by_ends(f"Out of ten, where ten is the {end}?", answer) for end in ("worst", "best"))
    assert (worst >= 2, best >= 2) == (number > 5, number < 5)


@pytest.mark.parametrize(
    ("before", "ill", "well"),
    [
        (["And then?"], "My mood is two out of ten.", "My mood is eight out of ten."),
        (["And then?"], "My anxiety has been 9/10.", "My anxiety has been 1/10."),
        (["Out of ten, how is your mood?"], "Two.", "Eight."),
        (["How nervous have you been? Out of ten?"], "Eight, easily.", "One."),
        (["How is your mood?", "Hard to say.", "Out of ten?"], "Two.", "Nine."),
        (["We use a scale from 0 to 10. Ten is the worst. How is your mood?"], "Nine.", "One."),
    ],
)
def test_a_rating_is_read_the_right_way_round(before, ill, well):
    bad, good = read(*before, ill), read(*before, well)
    assert bad.level > 1.5 and bad.reports.any() and bad.relevance > 0.3
    assert good.level < 0.5 and not good.reports.any() and good.relevance > 0.3


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("And your mood?", "About a two."),
        ("What number are you today, out of ten?", "Two."),
        ("How bad is the pain from zero to ten, ten being the worst?", "Nine."),
        ("And then?", "That pub is a two out of ten."),
    ],
)
def test_a_rating_of_something_else_or_in_an_unknown_direction_has_no_weight(question, answer):
    assert read(question, answer).relevance < 0.01

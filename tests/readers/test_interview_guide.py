"""Roles from the questions that recur in a study."""

import csv
from dataclasses import replace

import pytest

from lowtone.readers import ReadOptions, load_inputs, load_study
from lowtone.readers.roles.across_study import review_roles
from lowtone.readers.roles.assignment import with_roles
from lowtone.speech.completion import roles_from_study
from lowtone.study import Interview, Study, Turn

GUIDE = ["How have you been sleeping?", "What do you still enjoy doing?", "Tell me about your appetite."]
ANSWER = "I think that it has been much the same as before, though I have had some bad days as well."
CHAT = [
    ("A", "I came by bus. Did you?"),
    ("B", "I walked. Is your bus slow?"),
    ("A", "I find it slow."),
    ("B", "I see."),
]
PLAIN = [row for question in GUIDE for row in (("A", question), ("B", ANSWER))]
ASKED = [*CHAT, ("B", GUIDE[0]), ("A", ANSWER)]


def with_hidden_roles(talks, subjects=None):
    turns = ([Turn(f"Speaker {name}", text) for name, text in rows] for rows in talks)
    return [with_roles(Interview(str(n), subjects or str(n), tuple(own))) for n, own in enumerate(turns)]


def reviewed(made, *named):
    study = Study(tuple(one for one, _ in made), tuple(problem for _, found in made for problem in found))
    return review_roles(study, ReadOptions(named))


def participants(study):
    return {one.id: one.turns[one.participant_rows[0]].speaker for one in study.usable}


def test_whoever_answers_the_studys_questions_is_the_participant(tmp_path):
    for number, rows in enumerate([ASKED, *[PLAIN] * 5]):
        with (tmp_path / f"{number}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("speaker", "text"), *((f"Speaker {name}", text) for name, text in rows)])
    assert not load_inputs([tmp_path / "0.csv"]).usable
    assert participants(load_inputs([tmp_path])) == dict.fromkeys("12345", "Speaker B") | {"0": "Speaker A"}


def test_the_warning_names_the_interviews_that_the_guide_decided():
    (warning,) = reviewed(with_hidden_roles([ASKED, *[PLAIN] * 5, ASKED])).problems
    assert warning.message.endswith("check these: 0, 6.")


def exchanges(askers):
    """`a` and `b` are asked back at the end of an answer."""
    rows = []
    for asker in askers:
        if asker.islower():
            rows[-1] = (rows[-1][0], f"{rows[-1][1]} Do you sleep well yourself?")
        else:
            rows.append((asker, "How have you been sleeping?"))
        rows.append(("B" if asker in "Aa" else "A", "I lie awake, and I am tired when I get to my desk."))
    return rows


@pytest.mark.parametrize(
    ("askers", "is_clear"),
    [("AAAAAAAA", True), ("AAbAAAbAAA", True), ("BAAAAAAAAA", False), ("AAAAAAAAAB", False), ("AAAAABBAAAAA", False)],
)
def test_people_or_labels_that_change_places_are_refused(askers, is_clear):
    study = reviewed(with_hidden_roles([exchanges(askers)]))
    assert participants(study) == ({"0": "Speaker B"} if is_clear else {})
    assert is_clear or "change places" in study.problems[0].message


def test_transcripts_that_lowtone_makes_are_settled_too():
    made = {one.id: (one, found) for one, found in with_hidden_roles([ASKED, *[PLAIN] * 5])}
    ((settled, (note,)),) = roles_from_study(made, (), set(), ReadOptions()).values()
    assert settled.participant_rows == [0, 2, 5] and "questions that recur" in note.message


@pytest.mark.parametrize(
    "rows",
    [
        CHAT,
        [*CHAT, ("B", GUIDE[0]), ("A", "Fine, thanks.")],
        [*ASKED, ("A", GUIDE[1]), ("B", ANSWER)],
        [*ASKED, ("C", ANSWER)],
        [*CHAT, ("B", GUIDE[0]), ("A", "I mean on a usual night, and not only last night or the night before it.")],
        [
            *CHAT,
            ("B", GUIDE[0]),
            ("A", "I have plenty of time, and there is no right or wrong answer. Any bad nights?"),
        ],
        [*CHAT, ("B", f"{GUIDE[0]} Badly."), ("A", ANSWER)],
        [*ASKED, ("B", "I lie awake.")],
        [("A", "And your mood?"), ("B", "I have had better years."), *ASKED],
        [*[("A", "And work?"), ("B", "I gave it up.")] * 2, *ASKED, ("B", GUIDE[1]), ("A", ANSWER)],
        [*ASKED, ("B", GUIDE[1]), ("A", "Hobbies, for example.")],
    ],
    ids=[
        *("not asked", "a courtesy", "both ask", "a third answers", "explained", "probed", "read and answered"),
        *("answered later", "asked back", "role-play", "only half fit"),
    ],
)
def test_any_other_talk_stays_refused(rows):
    assert "0" not in participants(reviewed(with_hidden_roles([rows, *[PLAIN] * 5])))


@pytest.mark.parametrize(
    ("others", "subjects"),
    [
        ([PLAIN] * 4, None),
        ([PLAIN] * 5, "one person"),
        ([PLAIN[:2] * 3] * 5, None),
        ([PLAIN] * 5 + [[("A", "And you?"), ("B", ANSWER)] * 3] * 6, None),
        ([PLAIN] * 5 + [[*PLAIN * 4, ("B", GUIDE[0])]], None),
    ],
    ids=["few people", "one person", "one greeting", "most follow none", "participants ask it too"],
)
def test_it_takes_a_guide_that_the_study_follows(others, subjects):
    study = reviewed(with_hidden_roles([ASKED, *others], subjects))
    assert list(participants(study)) == [one.id for one in study.interviews[1:]]


@pytest.mark.parametrize(("name", "least"), [("long-interviews", 0.65), ("annomi", 0.9), ("primock57", 1)])
def test_with_names_hidden_nobody_wrong_is_taken(pack, name, least):
    names = {"participant": "Speaker 1", "interviewer": "Speaker 2", None: "Speaker 3"}
    made = [
        with_roles(replace(one, turns=tuple(Turn(names[turn.role], turn.text) for turn in one.turns)))
        for one in load_study(pack(name)).interviews
        if one.split == "dev"
    ]
    found = participants(reviewed(made))
    assert set(found.values()) == {"Speaker 1"} and len(found) >= least * len(made)

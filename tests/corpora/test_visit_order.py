"""The order of visits, from which a trial's effect takes its sign."""

import random

import pytest
from corpora.miniatures import lay_out, manifest

from lowtone.corpora import FolderOptions, import_folder
from lowtone.errors import InputError
from lowtone.readers.studies.visits import read_visits

TALK = "Interviewer: How are you?\nParticipant: Well.\n"
COURSES = [
    ("32 weeks gestation", "6 weeks postpartum"),
    ("Admission", "Day 7", "Discharge"),
    ("Session 12", "3 months"),
    ("2 weeks before", "1 week after"),
    ("8 weeks of treatment", "4 weeks later"),
    ("Randomisation", "Week 8", "Week 12"),
]


def order(tmp_path, rows, dated="sheet"):
    """`rows` are a person, a visit and a month."""
    files = {f"in/{who} {visit}{f' 2025-0{month}-15' * (dated == 'files')}.txt": TALK for who, visit, month in rows}
    sheet = [f"{who},{visit},5,{f'2025-0{month}-15' * (dated == 'sheet')}" for who, visit, month in rows]
    lay_out(tmp_path, files | {"s.csv": "\n".join(["id,visit,phq9,date", *sheet])})
    imported = import_folder(tmp_path / "in", tmp_path / "s.csv", tmp_path / "study")
    places = {(int(row["visit"]), row["visit_name"]) for row in manifest(imported.folder).values()}
    return tuple(name for _, name in sorted(places)), [problem.message for problem in imported.problems]


@pytest.mark.parametrize("course", COURSES)
@pytest.mark.parametrize("seed", range(3))
def test_dates_give_the_order_however_the_rows_are_sorted(tmp_path, course, seed):
    rows = [(f"P0{n}", visit, n + 2 * place) for n in (1, 2, 3) for place, visit in enumerate(course)]
    random.Random(seed).shuffle(rows)
    assert order(tmp_path, rows) == (course, [])


def test_the_dates_in_the_files_names_serve_too(tmp_path):
    rows = [(who, visit, month) for who in ("P01", "P02") for visit, month in (("Discharge", 5), ("Admission", 2))]
    assert order(tmp_path, rows, "files") == (("Admission", "Discharge"), [])


def test_one_mistyped_date_does_not_overrule_the_names(tmp_path):
    found, (warning,) = order(tmp_path, [("P01", "Week 4", 6), ("P01", "Week 8", 3)])
    assert (found, "P01 (Week 8 before Week 4)" in warning) == (("Week 4", "Week 8"), True)


@pytest.mark.parametrize(
    "course",
    [
        "Day -14, Day \u22127, Day 0, Day 7",
        "Week -2, Baseline, Week 2, 3 months, 6 month follow-up",
        "Screening, Baseline, Post-treatment, Follow-up 1, Follow-up 2",
        "Visit 1 (screening), Visit 2 (week 0), Visit 10 (week 8)",
    ],
)
def test_names_that_tell_the_order_need_no_dates(tmp_path, course):
    course = tuple(course.split(", "))
    assert order(tmp_path, [("P01", visit, 1) for visit in reversed(course)], None) == (course, [])


@pytest.mark.parametrize(
    "course",
    [
        "Baseline, Post-treatment, 3 months, 6 months",
        "Baseline, End of treatment, Week 24",
        "Run-in week 2, Treatment week 1, Treatment week 6",
        "Week 12, 1 month follow-up",
        "Pre-screening, Screening, Baseline 1, Baseline 2",
    ],
)
def test_numbers_on_different_clocks_do_not_overrule_the_rows(tmp_path, course):
    course = tuple(course.split(", "))
    found, (warning,) = order(tmp_path, [("P01", visit, 1) for visit in course], None)
    assert (found, warning.startswith("No name or date confirms")) == (course, True)


@pytest.mark.parametrize("course", [("Baseline", "Week 4", "Post"), ("Baseline", "Post", "6 months", "Follow-up")])
def test_rows_in_the_order_of_the_alphabet_give_way_to_the_usual_course(tmp_path, course):
    assert order(tmp_path, [("P01", visit, 1) for visit in sorted(course)], None)[0] == course


@pytest.mark.parametrize(
    ("row", "file"),
    [("Day -7", "Day 7"), ("12 weeks gestation", "12 weeks postpartum"), ("Treatment week 4", "Follow-up week 4")],
)
def test_a_file_of_another_phase_does_not_take_a_row(tmp_path, row, file):
    files = {f"in/P01_{name}.txt": TALK for name in ("Baseline", file)}
    lay_out(tmp_path, files | {"s.csv": f"id,visit\nP01,Baseline\nP01,{row}"})
    imported = import_folder(tmp_path / "in", tmp_path / "s.csv", tmp_path / "study")
    assert [match.files for match in imported.matches] == [("P01_Baseline.txt",)]


def test_an_order_that_rests_on_the_rows_alone_is_pointed_out(tmp_path):
    found, (warning,) = order(tmp_path, [("P01", visit, 1) for visit in ("Enrolment", "Week 12", "Week 8")], None)
    assert found == ("Enrolment", "Week 8", "Week 12")
    assert "confirms that Enrolment comes before Week 8." in warning


@pytest.mark.parametrize("course", [COURSES[0], COURSES[3], ("Acute week 6", "Maintenance week 4")])
def test_a_manifest_does_not_sort_times_that_count_from_different_days(course):
    with pytest.raises(InputError, match="cannot be put in order"):
        read_visits(course)


def test_the_remedy_that_a_refusal_names_works(tmp_path):
    lay_out(tmp_path, {"in/P01_v1.txt": TALK, "in/P01_v2.txt": TALK, "s.csv": "id,visit\nP01,Baseline\nP01,Week 8"})
    places = tmp_path / "in", tmp_path / "s.csv", tmp_path / "study"
    with pytest.raises(InputError, match="--same-visit 'visit 1=VISIT'"):
        import_folder(*places)
    imported = import_folder(*places, FolderOptions(same_visits={"visit 1": "Baseline", "visit 2": "Week 8"}))
    assert [match.files for match in imported.matches] == [("P01_v1.txt",), ("P01_v2.txt",)]


def test_a_heading_keeps_the_sign_of_its_visit(tmp_path):
    files = {f"in/P01_Day {day}.txt": TALK for day in (-7, 7)}
    lay_out(tmp_path, files | {"s.csv": "id,PHQ9 day 7,PHQ9 day -7\nP01,5,20"})
    rows = manifest(import_folder(tmp_path / "in", tmp_path / "s.csv", tmp_path / "study").folder).values()
    assert sorted((row["visit"], row["transcript"][-6:], row["PHQ9"]) for row in rows) == [
        ("1", "-7.txt", "20"),
        ("2", " 7.txt", "5"),
    ]

"""Sheets as people lay them out by hand: pasted blocks, two rows of headings, tabs, formatting and ditto marks."""

import itertools
import random

import openpyxl
import pytest
import xlsxwriter
from corpora.miniatures import lay_out, manifest, said
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from lowtone.corpora import FolderOptions, import_folder
from lowtone.errors import InputError
from lowtone.readers import load_study
from lowtone.readers.tables.sheets import UNCALCULATED
from lowtone.readers.tables.table import read_table
from lowtone.readers.transcripts.notices import collected_notices
from lowtone.readers.transcripts.table import read_transcript_table

TALK = "Interviewer: How are you?\nParticipant: Well.\n"
SPOKEN = "Interviewer,Why? / Participant,Work. / Interviewer,And? / Participant,Sleep."


@pytest.fixture
def book(tmp_path):
    """A workbook of tabs, each with ` / ` between its rows. `change` gets the first."""
    numbers = itertools.count()

    def book(tabs, change=lambda tab: None):
        made = openpyxl.Workbook()
        made.remove(made.active)
        for name, text in ({"Data": tabs} if isinstance(tabs, str) else tabs).items():
            tab = made.create_sheet(name)
            for row in text.split(" / "):
                tab.append([cell or None for cell in row.split(",")])
        change(made.worksheets[0])
        made.save(path := tmp_path / f"{next(numbers)}.xlsx")
        return path

    return book


@pytest.fixture
def run(tmp_path, book):
    numbers = itertools.count()

    def run(names, sheet, **options):
        place = lay_out(tmp_path / str(next(numbers)), {f"in/{name}.txt": TALK for name in names.split()})
        sheet = book(sheet) if isinstance(sheet, str | dict) else sheet
        return import_folder(place / "in", sheet, place / "study", FolderOptions(**options))

    return run


def column(imported, name="PHQ9"):
    return [row.get(name) for row in manifest(imported.folder).values()]


@pytest.mark.parametrize("chosen", [None, "ID"])
@pytest.mark.parametrize(
    ("prefix", "gap", "heading"), [("P", ",", ""), ("", "", ""), ("", ",", "Study no"), ("P", "", "Participant")]
)
def test_a_block_that_was_pasted_alongside_must_be_in_step(run, prefix, gap, heading, chosen):
    def sheet(order):
        rows = (f"{prefix}{own},40,{gap}{prefix}{other},1{other}" for own, other in zip("123", order, strict=True))
        return " / ".join([f"ID,Age,{gap}{heading},PHQ9", *rows])

    names = " ".join(prefix + number for number in "123")
    assert column(run(names, sheet("123"), id=chosen)) == ["11", "12", "13"]
    with pytest.raises(InputError, match=r"row 3 .* side by side"):
        run(names, sheet("132"), id=chosen)


@pytest.mark.parametrize(
    ("names", "sheet"),
    [
        ("1 2 3", ",ID,PHQ9 / 0,1,5 / 1,2,6 / 2,3,7"),
        ("1 2 3", "ID,,Order,PHQ9 / 1,,3,5 / 2,,1,6 / 3,,2,7"),
        ("P1 P2 P3", "ID,Age,Partner ID,PHQ9 / P1,40,P2,5 / P2,40,P1,6 / P3,40,,7"),
        ("P1 P2 P3", "ID,Age,Subject,PHQ9 / P1,40,P1,5 / P2,40,P1,6 / P3,40,P3,7"),
        ("P1 P2 P3", "ID,Visit,PHQ9 / P1,1,5 / ,1,2 / P2,1,6 / ,1,3 / P3,1,7"),
        ("P1 P2 P3", "ID,PHQ9 / P1,5,,P3 / P2,6,,P1 / P3,7"),
        ("P1 P2 P3", "ID,PHQ9 / P1,5 / Control group,PHQ9 / P2,6 / P3,7"),
        ("P1 P2 P3", "ID,PHQ9,GAD7 / P1,5,1 / Study no,GAD-7 total,PHQ-9 total / P2,1,6 / P3,1,7"),
    ],
)
def test_what_only_looks_pasted_is_read(run, names, sheet):
    assert column(run(names, sheet, id="ID")) == ["5", "6", "7"]


@pytest.mark.parametrize(("ids", "scale"), [("ID", "BDI"), ("ID", "WSAS"), ("Study no", "BDI")])
def test_another_scale_below_keeps_its_own_name(run, ids, scale):
    imported = run("P1 P2", f"ID,PHQ9 / P1,5 / {ids},{scale} / P2,30")
    assert (column(imported), column(imported, scale)) == (["5", ""], ["", "30"])


@pytest.mark.parametrize("seed", range(20))
def test_a_visit_may_stand_over_any_of_its_columns(book, seed):
    chance = random.Random(seed)
    scales, visits = chance.sample(["PHQ9", "GAD7", "WSAS"], chance.randint(2, 3)), ["Baseline", "Week 6", "Week 12"]
    over, id_is_above = chance.choice(scales), chance.random() < 0.5
    wanted = [f"{visit} {scale}" for visit in visits for scale in scales]
    rows = [
        ["ID" * id_is_above, *(visit * (scale == over) for visit in visits for scale in scales)],
        ["ID" * (not id_is_above), *scales * 3],
        *([f"P{person}", *map(str, range(len(wanted)))] for person in range(4)),
    ]
    assert read_table(book(" / ".join(map(",".join, rows))), expect=["id"]).columns == ["ID", *wanted]


def test_a_column_between_two_visits_is_given_to_neither(book):
    with pytest.raises(InputError, match="put the visit in each heading"):
        read_table(book(",,Baseline,,,Week 6 / ID,PHQ9,GAD7,BDI,PHQ9,GAD7 / P1,1,2,3,4,5"), expect=["id"])


@pytest.mark.parametrize("first", ["ID,Arm / P1,CBT", "ID,Participant,Arm / P1,Ann,CBT", "ID,GAD7 / P1,3"])
def test_the_tab_with_the_scores_is_read_and_the_others_are_named(run, first):
    imported = run("P1", {"First": first, "Scores": "ID,PHQ9 / P1,5"})
    assert column(imported) == ["5"]
    assert "reads 'Scores', and not 'First'" in said(imported, "warning")


def test_tabs_of_visits_may_have_others_beside_them(run):
    visits = {"Baseline": "ID,PHQ9 / P1,15", "Week 6": "ID,PHQ-9 total / P1,6"}
    imported = run("P1_baseline P1_week6", {"Screening": "ID,Arm / P1,CBT", **visits, "Left": "ID,Why / P1,moved"})
    assert column(imported) == ["15", "6"]
    assert "not 'Screening', 'Left'" in said(imported, "warning")
    with pytest.raises(InputError, match="several sheets"):
        run("P1_baseline P1_week6", {**visits, "Afterwards": "ID,PHQ9 / P1,2"})


def unread(path):
    with collected_notices() as notices:
        read_transcript_table(path, None)
    return " ".join(message for _, message in notices)


@pytest.mark.parametrize("headings", ["", "Voice,What was said / "])
def test_a_conversation_is_not_half_read(book, headings):
    with pytest.raises(InputError, match="take turns in the tab 'More'"):
        unread(book({"Talk": f"Speaker,Text / {SPOKEN}", "More": headings + SPOKEN}))


def test_what_stands_beside_a_transcript_is_named(book):
    tabs = {"Cover": "Participant,P1 / Interviewer,Dr Ito", "Talk": f"Speaker,Text / {SPOKEN},It is awful."}
    assert all(words in unread(book(tabs)) for words in ("not 'Cover'", "row 5", "It is awful."))


def test_what_is_struck_through_or_a_footnote_mark_is_no_part_of_a_score(run, book):
    def change(tab):
        struck, raised = InlineFont(strike=True), InlineFont(vertAlign="superscript")
        tab["B2"], tab["B3"] = CellRichText(TextBlock(struck, "1"), "5"), CellRichText("2", TextBlock(raised, "1"))
        tab["C2"] = CellRichText("1", TextBlock(raised, "st"))
        tab["A4"].font = tab["B4"].font = Font(strike=True)

    imported = run("P1 P2 P3", book("ID,PHQ9,Try / P1 / P2 / P3,9", change))
    assert (column(imported), column(imported, "Try")) == (["5", "2"], ["1st", ""])
    assert "in rows 2, 3, 4" in said(imported, "repair")


def test_formatting_in_old_excel(tmp_path):
    xlwt = pytest.importorskip("xlwt")
    made = xlwt.Workbook()
    tab = made.add_sheet("Data")
    tab.write(0, 0, "phq9")
    tab.write_rich_text(1, 0, [("1", xlwt.easyfont("struck_out on")), ("5", xlwt.easyfont(""))])
    tab.write_rich_text(2, 0, ["2", ("1", xlwt.easyfont("escapement superscript"))])
    tab.write(3, 0, 9, xlwt.easyxf("font: struck_out on"))
    made.save(tmp_path / "a.xls")
    assert read_table(tmp_path / "a.xls").cells("phq9") == ["5", "2"]


@pytest.mark.parametrize(("stored", "read"), [((0, 0), [UNCALCULATED] * 2), ((0, 4), ["0", "4"])])
def test_zeros_that_stand_in_for_formulas_are_no_scores(tmp_path, stored, read):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as made:
        tab = made.add_worksheet()
        tab.write_row(0, 0, ["id", "phq9"])
        for row, value in enumerate(stored, 1):
            tab.write_rich_string(row, 0, made.add_format({"font_strikeout": True}), "X", f"P{row}")
            tab.write_formula(row, 1, "=C1", None, value)
    table = read_table(tmp_path / "a.xlsx")
    assert (table.cells("id"), table.cells("phq9")) == (["P1", "P2"], read)


@pytest.mark.parametrize(("heading", "cell"), [("PHQ9", "5"), ("Text", "Yes"), ("Participant", "I sleep badly.")])
def test_a_merged_score_or_answer_counts_once(book, heading, cell):
    path = book(f"ID,Arm,{heading} / P1,2,{cell} / P2", lambda tab: list(map(tab.merge_cells, ("B2:B3", "C2:C3"))))
    assert (read_table(path).cells("Arm"), read_table(path).cells(heading)) == (["2", "2"], [cell, ""])


def test_a_hidden_column_does_not_win_over_its_correction(book):
    def hide(tab):
        tab.column_dimensions["B"].hidden = True

    with pytest.raises(InputError, match="hidden column 'Text' beside 'Corrected text'"):
        read_table(book("Speaker,Text,Corrected text / A,acquire,a choir", hide))
    assert read_table(book("ID,PHQ9,PHQ9 band / P1,5,mild", hide)).cells("PHQ9") == ["5"]


@pytest.mark.parametrize("mark", ['"', "”", "''", "〃", "Ditto", "as above"])
def test_a_ditto_mark_is_the_cell_above(book, mark):
    table = read_table(book(f"Speaker,Text / A,No / {mark},{mark} / {mark},Yes"))
    assert (table.cells("Speaker"), table.cells("Text")) == (["A"] * 3, ["No", mark, "Yes"])


def test_a_ditto_mark_in_a_manifest_is_no_person(tmp_path):
    rows = 'id,subject,transcript\na,P1,t.txt\nb,"""",t.txt\nc,P2,t.txt\nd,"""",t.txt\n'
    study = load_study(lay_out(tmp_path, {"manifest.csv": rows, "t.txt": TALK}))
    assert [interview.subject for interview in study.interviews] == ["P1", "P1", "P2", "P2"]


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        ("ID,Visit,PHQ9 / P1,Baseline,5 / ,Week 6,4 / P2,Baseline,7 / ,Week 6,6", "write the id in each row"),
        ("ID,P1,P2 / PHQ9,5,6", "a column for each person"),
        ("Baseline / ID,PHQ9 / P1,5 / P2,7 / Week 6 / ID,PHQ9 / P1,4 / P2,6", "'Week 6', over a block of rows"),
    ],
)
def test_a_layout_that_is_not_read_is_named(run, sheet, cause):
    with pytest.raises(InputError, match=cause):
        run("P1_baseline P1_week6 P2_baseline P2_week6", sheet)


@pytest.mark.parametrize("names", ["P1_baseline P1_week6", "P1_v1 P1_v2"])
def test_files_may_follow_the_labels_or_the_codes_of_spss(run, tmp_path, names):
    import pandas
    import pyreadstat

    frame = pandas.DataFrame({"ID": ["P1", "P1"], "Visit": [1, 2], "PHQ9": [15, 6]})
    pyreadstat.write_sav(frame, tmp_path / "s.sav", variable_value_labels={"Visit": {1: "Baseline", 2: "Week 6"}})
    assert column(run(names, tmp_path / "s.sav")) == ["15", "6"]

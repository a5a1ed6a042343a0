import csv
import datetime
import io

import openpyxl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from lowtone.errors import InputError
from lowtone.readers.studies.visits import read_visits, suggested_people
from lowtone.readers.tables.cells import parse_clock, with_decimal_point
from lowtone.readers.tables.sheets import UNCALCULATED
from lowtone.readers.tables.table import read_grid, read_table
from lowtone.readers.text import read_text, tidy

CLEAN = [("007", "7.5", "Zoë Müller"), ("1.10", "12", "one, two")]
SAVED = {
    "plain": 'id,phq9,note\n007,7.5,Zoë Müller\n1.10,12,"one, two"\n',
    "semicolons": "id;phq9;note\r\n007;7,5;Zoë Müller\r\n1.10;12,0;one, two\r\n;;\r\n",
    "tabs": "id\tphq9\tnote\r007\t7,5\tZoë Müller\r1.10\t12\tone, two",
    "bars": "id|phq9|note\n007|7.50|Zoë Müller\n1.10|1.2e+01|one, two\n",
    "mark and spellings": '\ufeffID ,PHQ-9, Note\n007,7.5,Zoë Müller\n1.10,12,"one, two"\n,,\n',
    "title": 'Scores, wave 1\nExported:,2024-01-31\n\nid,phq9,note\n007,7.5,Zoë Müller\n\n1.10,12,"one, two"\n',
    "groups": 'Person,,Other\nid,phq9,note\n007,7.5,Zoë Müller\n1.10,12,"one, two"\n',
    "separator line": "sep=;\nid;phq9;note;\n007;7,5;Zoë Müller;\n1.10;12;one, two;\n",
    "spaces": 'id, phq9, note\n007, ７.５, Zoe\u0308\u00a0Müller\n   \n1.10, 12, "one, two" \n',
    "index column": ',id,phq9,note\n0,007,7.5,Zoë Müller\n1,1.10,12,"one, two"\n',
    "pasted in another order": 'id,phq9,note\n007,7.5,Zoë Müller\n\nNote,ID,PHQ-9\n"one, two",1.10,12\n',
    "pasted with more columns": 'id,phq9,note\n007,7.5,Zoë Müller\nid,age,sex,phq9,note\n1.10,30,f,12,"one, two"\n',
    "headings explained below": 'id,phq9,note\nID,Total score,Note\n007,7.5,Zoë Müller\n1.10,12,"one, two"\n',
    "pasted twice": 'id,phq9,note\n007,7.5,Zoë Müller\nid,phq9,note\n1.10,12,"one, two"\n',
}


def content(path):
    table = read_table(path, expect=["id"])
    cells = table.cells(table.require("id")), table.values(table.require("phq9")), table.cells(table.require("note"))
    return list(zip(*cells, strict=True))


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_gives_the_same_table(write, form):
    assert content(write("scores.csv", SAVED[form])) == CLEAN


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_encodings(write, encoding):
    assert content(write("scores.csv", SAVED["plain"], encoding)) == CLEAN


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("Je suis très fatigué, ça ne va pas. Où êtes-vous né ?", "cp1252"),
        ("¿Cómo está? Mañana será mejor, señor.", "cp1252"),
        ("I don’t know – “fine”, I guess…", "cp1252"),
        ("Czuję się źle, śpię mało i jestem zmęczona.", "cp1250"),
        ("Я плохо сплю и очень устал.", "cp1251"),
        ("我最近睡得不好，总是觉得很累。", "gbk"),
        ("ช่วงนี้นอนไม่ค่อยหลับ รู้สึกเหนื่อยมาก", "cp874"),
        ("最近よく眠れません。とても疲れています。", "cp932"),
    ],
)
def test_older_windows_encodings(write, words, encoding):
    assert read_text(write("a.txt", f"Participant: {words}", encoding)) == f"Participant: {words}"


def test_a_named_encoding_wins_and_a_wrong_one_is_reported(write):
    path = write("a.txt", "Ąż", "iso8859-2")
    assert read_text(path, "iso8859-2") == "Ąż"
    with pytest.raises(InputError, match="not text in utf-8"):
        read_text(path, "utf-8")


def test_excel_keeps_ids_as_they_are_shown_and_finds_the_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me", "first"])
    sheet = book.create_sheet("Data")
    for row in (["Wave 1"], [], ["id", "phq9", "note", "day"], [7, 7.5, "Zoë Müller", datetime.date(2024, 1, 31)]):
        sheet.append(row)
    sheet.append([1.1, 12.0, "one, two", None, None, "a remark beside the table"])
    sheet["A4"].number_format, sheet["A5"].number_format = "000", "0.00"
    book.save(tmp_path / "scores.xlsx")
    table = read_table(tmp_path / "scores.xlsx", expect=["id"])
    assert content(table.path) == CLEAN
    assert (table.cells("day"), table.row_numbers) == (["2024-01-31", ""], [4, 5])


def test_rows_on_several_sheets_are_not_half_read(tmp_path):
    book = openpyxl.Workbook()
    for sheet, name in ((book.active, "a"), (book.create_sheet(), "b")):
        sheet.append(["id", "phq9"])
        sheet.append([name, 3])
    book.save(tmp_path / "sites.xlsx")
    with pytest.raises(InputError, match="several sheets"):
        read_table(tmp_path / "sites.xlsx", expect=["id"])


def test_old_excel(tmp_path):
    xlwt = pytest.importorskip("xlwt")
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for y, row in enumerate([("id", "phq9", "note"), ("007", 7.5, "Zoë Müller"), ("1.10", 12, "one, two")]):
        for x, cell in enumerate(row):
            sheet.write(y, x, cell)
    book.save(tmp_path / "scores.xls")
    assert content(tmp_path / "scores.xls") == CLEAN


def test_spss_blanks_the_values_that_it_declares_missing(tmp_path):
    import pandas
    import pyreadstat

    frame = pandas.DataFrame(
        {"id": ["007", "1.10", "x"], "phq9": [7.5, 12, -99], "note": ["Zoë Müller", "one, two", ""]}
    )
    pyreadstat.write_sav(frame, tmp_path / "scores.sav", missing_ranges={"phq9": [-99]})
    assert content(tmp_path / "scores.sav") == [*CLEAN, ("x", "", "")]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "id,phq9\na,7,5\nb,3\n", "row 2 has more cells"),
        ("a.csv", 'id,note\na,"open\nb,shut\n', "line 2: a quotation mark"),
        ("a.csv", "id,phq9,phq9\na,1,2\n", "two columns called 'phq9'"),
        ("a.csv", "\n\n", "is empty"),
        ("a.xlsx", "id,phq9\n", "not a readable Excel file"),
        ("a.xls", "id,phq9\n", "not a readable Excel file"),
        ("a.sav", "id,phq9\n", "not a readable SPSS file"),
        ("a.ods", "", "Save it as .xlsx"),
    ],
)
def test_what_is_ambiguous_or_broken_names_its_cause(write, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read_table(write(name, text))


def test_quotation_marks_in_a_tab_separated_file_may_be_speech(write):
    table = read_table(write("a.tsv", 'speaker\ttext\nA\t"Go, she said\nB\tand then"\n'))
    assert table.cells("text") == ['"Go, she said', 'and then"']


def test_a_grid_has_no_header(write):
    assert read_grid(write("times.csv", "\ufeffa,2.5,14.0,,\nb,1,2,3,4\n")) == [
        ["a", "2.5", "14.0", "", ""],
        list("b1234"),
    ]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (["1.234,5", "1.234", "7,25"], ["1234.5", "1234", "7.25"]),
        (["1,234.5", "1,234", "1 234"], ["1234.5", "1234", "1234"]),
        (["1,234", "5"], ["1,234", "5"]),  # ambiguous, so it stays text and stops training
        (["1.234", "−3", "007", "n/a", "1e5", "2²"], ["1.234", "-3", "007", "n/a", "1e5", "2²"]),
    ],
)
def test_numbers(written, read):
    assert with_decimal_point(written) == read


def test_clock_times():
    assert [parse_clock(text) for text in ("1:02", "01:02:03.5", "00:00:01,250", "12")] == [62, 3723.5, 1.25, None]


@given(
    rows=st.lists(st.lists(st.text("ab ,;\t|\"'\n1é語", max_size=8), min_size=2, max_size=2), min_size=1, max_size=6),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_a_spreadsheet_writes_is_read_back(tmp_path_factory, rows, separator, quoting):
    assume(all(tidy(cell).lstrip("'") != '"' for row in rows for cell in row))  # a ditto mark
    rows = [[f"p{number}", *row] for number, row in enumerate(rows)]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([["id", "first", "second"], *rows])
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(text.getvalue().encode())
    read = read_table(path, expect=["id"]).rows
    assert [[cell.lstrip("' ") for cell in row.values()] for row in read] == [
        [tidy(c).lstrip("' ") for c in r] for r in rows
    ]


@pytest.mark.parametrize(
    "written",
    [
        ("2024-01-31", "2024-02-01"),
        ("31/01/2024", "01/02/2024"),
        ("1/31/24", "2/1/24"),
        ("31.01.2024", "1.2.2024"),
        ("31 Jan 2024", "February 1st, 2024"),
        ("2024/01/31 00:00", "2024-02-01T00:00:00"),
        ("45322", "45323"),
    ],
)
def test_dates_of_visits(written):
    assert read_visits([*written, ""]) == ["2024-01-31", "2024-02-01", None]


def test_numbered_and_named_visits():
    assert read_visits(["1", "2,5", "10.0"]) == ["1", "2.5", "10"]
    assert read_visits(["V10", "v2"]) == ["10", "2"]
    assert read_visits(["post", "pre"]) == ["1", "0"]
    assert read_visits(["baseline_arm_1", "month_3_arm_1", "week_4_arm_1"]) == ["0", "90", "28"]


def test_visits_with_no_clear_order_are_refused():
    with pytest.raises(InputError, match="may be 2024-02-01 or 2024-01-02"):
        read_visits(["01/02/2024", "03/04/2024"])
    with pytest.raises(InputError, match="'later' cannot be put in order"):
        read_visits(["1", "later"])


@pytest.mark.parametrize(
    "ids",
    [
        ("P07_v1", "P07_v2"),
        ("p07v1", "P07V2"),
        ("P07", "P07_followup"),
        ("pre_anna", "post_anna"),
        ("203_1", "203_2"),
        ("sub-01_ses-1", "sub-01_ses-2"),
        ("P07_2024-01-31", "P07_2024-03-01"),
        ("P07a", "P07b"),
    ],
)
def test_ids_that_suggest_repeat_visits(ids):
    assert list(suggested_people([*ids, "Q99"]).values()) == [list(ids)]


@pytest.mark.parametrize(
    "pattern", ["P{:02}", "s{}", "interview_{}", "site1_{:02}", "{}_P", "P{}_v1", "study_s{}", "1.{}"]
)
def test_ids_that_only_count_people(pattern):
    assert suggested_people(pattern.format(number) for number in range(1, 31)) == {}


def test_a_comma_in_the_title_does_not_hide_semicolons(write):
    path = write("scores.csv", "Scores, wave 1\n\nid;phq9;note\n007;7,5;Zoë Müller\n1.10;12,0;one, two\n")
    assert content(path) == CLEAN


@pytest.mark.parametrize("separator", ",;\t")
def test_rows_that_are_wider_than_the_sample(write, separator):
    rows = [[f"Question {n}, on sleep; or not" for n in range(400)], *[["1,5", "don't", "", "2"] * 100] * 60]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    assert list(read_table(write("wide.csv", text.getvalue())).rows[-1].values()) == rows[-1]


def test_excel_gives_times_and_truths_as_they_were_typed(tmp_path):
    typed = {
        "1:02": (datetime.time(1, 2), "h:mm"),
        "24:10": (datetime.timedelta(hours=24, minutes=10), "[h]:mm:ss"),
        "00:01:00": (datetime.time(0, 1), "h:mm:ss"),
        "62": (datetime.timedelta(seconds=62), "[h]:mm:ss"),
        "TRUE": (True, "General"),
    }
    book = openpyxl.Workbook()
    book.active.append(["start"])
    for row, (value, shown_as) in enumerate(typed.values(), 2):
        book.active.cell(row, 1, value).number_format = shown_as
    book.save(tmp_path / "a.xlsx")
    assert read_table(tmp_path / "a.xlsx").cells("start") == list(typed)


def test_paragraphs_in_a_cell_do_not_hide_semicolons(write):
    answer = "\n".join(["Well, I sleep, but not much", "Yes, it's hard, I know"] * 6)
    assert read_table(write("a.csv", f'speaker;text\nParticipant;"{answer}"\n')).cells("speaker") == ["Participant"]


def test_a_stray_zero_byte_does_not_stop_the_reading(write):
    assert content(write("scores.csv", SAVED["plain"].replace("one, two", "one,\0 two")))[0] == CLEAN[0]


def saved(tmp_path, sheets, *merged):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    for cells in merged:
        sheet.merge_cells(cells)
    book.save(tmp_path / "a.xlsx")
    return tmp_path / "a.xlsx"


def test_a_cell_that_is_merged_downwards_holds_for_its_rows(tmp_path):
    rows = [["id", "visit", "note"], ["P1", "pre", "long " * 20], [None, "post"], [], [None, "late"]]
    table = read_table(saved(tmp_path, {"a": rows}, "A2:A4", "C2:C3"))
    assert (table.cells("id"), list(map(bool, table.cells("note")))) == (["P1", "P1", ""], [True, False, False])


def test_a_formula_without_a_value_is_no_blank(tmp_path):
    rows = [["id", "a", "phq9"], ["P1", 2, "=B2*2"], [None, None, "=B3*2"]]
    assert read_table(saved(tmp_path, {"a": rows})).cells("phq9") == [UNCALCULATED]


def test_tabs_are_joined_only_where_they_are_named_after_visits(tmp_path):
    first, second = [["id", "phq9", "age"], ["P1", 15, 40]], [["PHQ-9", "ID"], [6, "P1"]]
    table = read_table(saved(tmp_path, {"Baseline": first, "Week 6": second}), expect=["id"], visits_on_sheets=True)
    assert [list(row.values()) for row in table.rows] == [["Baseline", "P1", "15", "40"], ["Week 6", "P1", "6", ""]]
    with pytest.raises(InputError, match="several sheets"):
        read_table(saved(tmp_path, {"Sheet1": first, "Sheet2": second}), expect=["id"], visits_on_sheets=True)

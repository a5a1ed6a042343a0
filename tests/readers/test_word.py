"""What Word's styles, forms and merged cells do to the words."""

import docx
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from lowtone.readers import load_inputs

ROWS = [
    ("Interviewer", "How has your week been?"),
    ("Participant", "I have been well."),
    ("Interviewer", "How do you sleep?"),
    ("Participant", "I sleep through."),
]
SAID = "I have been well. I sleep through."
MORE = "It is hopeless."


@pytest.fixture
def document():
    document = docx.Document()
    for speaker, text in ROWS:
        document.add_paragraph(f"{speaker}: {text} ")
    return document


@pytest.fixture
def read(tmp_path):
    def participants_words_and_notices(document):
        document.save(tmp_path / "a.docx")
        study = load_inputs([tmp_path / "a.docx"])
        words = " ".join(turn.text for turn in study.interviews[0].turns if turn.text and turn.role == "participant")
        return words, "\n".join(problem.message for problem in study.problems)

    return participants_words_and_notices


def styled(document, kind, effect):
    """A style that inherits the effect from one that is in turn based on it."""
    base, style = (document.styles.add_style(f"{kind.name} {n}", kind) for n in (1, 2))
    setattr(base.font, effect, True)
    base.base_style, style.base_style = style, base
    return style


def control(content="", properties=""):
    return parse_xml(
        f"<w:sdt {nsdecls('w')}><w:sdtPr>{properties}</w:sdtPr><w:sdtContent>{content}</w:sdtContent></w:sdt>"
    )


@pytest.mark.parametrize("effect", ["strike", "double_strike", "hidden"])
def test_withdrawn_through_a_style(document, read, effect):
    document.paragraphs[1].add_run(MORE, styled(document, WD_STYLE_TYPE.CHARACTER, effect))
    document.add_paragraph("Participant: I give up.", styled(document, WD_STYLE_TYPE.PARAGRAPH, effect))
    words, notices = read(document)
    assert words == SAID
    assert MORE in notices
    assert "I give up." in notices


@pytest.mark.parametrize("effect", ["strike", "hidden"])
@pytest.mark.parametrize("by", ["the run", "a derived style", "a second style"])
def test_a_styles_effect_is_undone(document, read, effect, by):
    style = styled(document, WD_STYLE_TYPE.PARAGRAPH, effect)
    run = document.add_paragraph(style=style).add_run(f"Participant: {MORE}")
    if by == "a second style":
        run.style = styled(document, WD_STYLE_TYPE.CHARACTER, effect)
    else:
        setattr((run if by == "the run" else style).font, effect, False)
    assert read(document)[0] == f"{SAID} {MORE}"


@pytest.mark.parametrize(
    ("properties", "words"),
    [("<w:showingPlcHdr/>", SAID), ('<w:showingPlcHdr w:val="0"/>', f"{SAID} {MORE}"), ("", f"{SAID} {MORE}")],
)
def test_a_content_control_counts_once_it_is_filled_in(document, read, properties, words):
    document.paragraphs[-1]._p.append(control(f"<w:r><w:t>{MORE}</w:t></w:r>", properties))
    assert read(document)[0] == words


@pytest.mark.parametrize(
    ("before", "raised", "after", "words"),
    [
        ("Pills", "12", " help.", "Pills help."),
        ("Pills help.", "3, 4", "", "Pills help."),
        ("Since the 4", "th", ".", "Since the 4th."),
        ("I take ", "1", "/2.", "I take 1/2."),
    ],
)
def test_the_raised_number_of_a_note(document, read, before, raised, after, words):
    for text in (before, raised, after):
        document.paragraphs[-1].add_run(text).font.superscript = text == raised
    assert read(document)[0] == f"{SAID} {words}"


def tabled(rows):
    document = docx.Document()
    table = document.add_table(0, len(rows[0]))
    for row in rows:
        for cell, text in zip(table.add_row().cells, row, strict=True):
            cell.text = text
    return document, table


@pytest.mark.parametrize("headings", [[], [("Speaker", "Text")]])
def test_a_name_that_is_merged_over_rows(read, headings):
    document, table = tabled([*headings, *ROWS, ("", "Yes."), ("", MORE)])
    table.cell(len(table.rows) - 3, 0).merge(table.cell(len(table.rows) - 1, 0))
    assert read(document) == (f"{SAID} Yes. {MORE}", "")


def test_merged_words_count_once(read):
    document, table = tabled([("Speaker", "Text", "Code"), *((*row, "") for row in ROWS), ("", "", "Sleep")])
    for column in (0, 1):
        table.cell(4, column).merge(table.cell(5, column))
    assert read(document)[0] == SAID


def test_a_cell_inside_a_content_control(read):
    document, table = tabled(ROWS)
    cell, wrapper = table.cell(3, 1)._tc, control()
    cell.addprevious(wrapper)
    wrapper[1].append(cell)
    assert read(document)[0] == SAID

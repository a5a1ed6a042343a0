import csv
import io

import pytest
from chromium import accessibility_faults, assert_fits_a_phone_and_prints, downloaded, heard_from
from report_examples import EXCHANGES, MARKUP, RISK, assessment, card

from lowtone.readers import load_inputs
from lowtone.report import write_interview_reports
from lowtone.results.assessment import SYMPTOMS

PAGES = ["heard", "clinical", "refused", "index"]
ANNOTATED = """start,end,speaker,text,tone,relevant
0,2,Interviewer,How are you? [coughs],warm,1
4,9,Participant,"Tired. [sighs] I said ""no, thanks"". The bus was late.","flat, slow",
10,11,Participant,[laughs],,1
12,14,Participant,Fine. Really.,,1
"""


def test_a_sentence_a_span_and_a_quote_play_at_their_times(page, interview_reports):
    page.goto(f"{interview_reports}/heard.html")
    assert heard_from(page, page.locator(".said").get_by_text("最近胃口还不错").click) == pytest.approx(34, abs=0.5)
    voice = page.get_by_role("toolbar", name="voice").get_by_role("button").nth(1)
    assert heard_from(page, voice.click) == pytest.approx(12, abs=0.5)
    assert heard_from(page, page.locator(".quote").first.click) == pytest.approx(4, abs=0.5)


def test_a_sentence_stops_at_its_end(page, interview_reports):
    page.goto(f"{interview_reports}/heard.html")
    heard_from(page, page.locator(".said").get_by_text("What do you enjoy?").click)
    page.evaluate("player.paused || new Promise(done => player.onpause = done)")
    assert page.evaluate("player.currentTime") == pytest.approx(12.4, abs=0.6)


def test_a_sentence_with_no_time_says_why_it_does_not_play(page, interview_reports):
    page.goto(f"{interview_reports}/untimed.html")
    page.locator(".said").get_by_text("What do you enjoy?").click()
    assert "no time for these words" in page.get_by_role("status").inner_text()
    assert page.evaluate("player.paused")


def test_a_passage_to_read_plays_and_leads_to_its_row_and_idle_sentences_have_no_shade(page, interview_reports):
    page.goto(f"{interview_reports}/clinical.html")
    assert heard_from(page, page.locator("#review").get_by_role("button").click) == pytest.approx(25.4, abs=0.5)
    page.get_by_role("link", name="In context").press("Enter")
    assert RISK in page.locator(".line:focus").inner_text()
    shaded = page.locator(".said .up, .said .down").all_text_contents()
    assert shaded == ["I wake at four most nights.▲ +3.00", "No.▼ −0.60", f"{RISK}▲ +1.20"]
    assert page.locator(".bar").count() == 3


def test_the_keyboard_plays_marks_and_exports(page, interview_reports):
    page.goto(f"{interview_reports}/heard.html")
    page.get_by_role("button", name="Mark relevant").focus()
    for key in ("Tab", "ArrowDown", "ArrowDown", "ArrowDown"):
        page.keyboard.press(key)
    assert heard_from(page, lambda: page.keyboard.press("Enter")) == pytest.approx(14, abs=0.5)
    for key in ("Escape", "Shift+Tab", "Enter", "Tab", "Tab", "Space"):
        page.keyboard.press(key)
    assert page.evaluate("player.paused")
    assert page.locator(".points:visible, .bar:visible, #score:visible").count() == 0
    rows = list(csv.DictReader(io.StringIO(downloaded(page, page.get_by_role("button", name="Export marks")))))
    assert [row["relevant"] for row in rows] == ["", "1", *["", "0"] * 5]
    assert [row["text"] for row in rows[-5::2]] == [EXCHANGES[3][1], MARKUP, "'=1+1"]


def test_exported_marks_keep_the_transcript_and_come_back_sentence_by_sentence(page, tmp_path):
    def open_marking(transcript):
        study = load_inputs([transcript])
        scores = map(assessment, study.interviews)
        page.goto(write_interview_reports(study, scores, card(), tmp_path / transcript.stem).as_uri())
        page.get_by_role("button", name="Mark relevant").click()

    (tmp_path / "P1.csv").write_text(ANNOTATED, encoding="utf-8")
    open_marking(tmp_path / "P1.csv")
    page.get_by_label("no, thanks").check()
    with page.expect_download() as download:
        page.get_by_role("button", name="Export marks").click()
    download.value.save_as(exported := tmp_path / download.value.suggested_filename)
    before, after = (list(csv.DictReader(io.StringIO(text))) for text in (ANNOTATED, exported.read_text("utf-8-sig")))
    assert exported.name == "P1-marked.csv"
    assert [row["relevant"] for row in after] == ["1"] * 4
    for column in ("speaker", "text", "tone"):
        assert [row[column] for row in after] == [row[column] for row in before]
    open_marking(exported)
    assert page.locator("label:has(:checked) .words").all_text_contents() == [
        'I said "no, thanks".',
        "Fine.",
        "Really.",
    ]


def test_without_sound_a_quote_leads_to_the_transcript(page, interview_reports):
    page.goto(f"{interview_reports}/read.html")
    page.locator(".quote").first.click()
    assert page.locator(".said :focus").inner_text().startswith(EXCHANGES[0][1])


def test_the_index_sorts_scores_as_numbers_links_any_id_and_keeps_its_sort(page, interview_reports):
    page.goto(f"{interview_reports}/index.html")
    rising = ["2.8", "7.8", "9.2", "9.9", "11.2", "21.8"]
    for expected in (rising, rising[::-1]):
        page.get_by_role("button", name="Score").press("Enter")
        assert page.locator("#scores strong").all_inner_texts() == expected
    page.locator("#scores tbody a").first.click()
    assert page.locator("h1").inner_text() == MARKUP
    page.get_by_role("link", name="All interviews").click()
    page.wait_for_selector("[aria-sort]")
    assert page.locator("#scores strong").all_inner_texts() == rising[::-1]


def test_on_a_phone_the_index_shows_person_and_visit_and_links_the_one_passage(page, interview_reports):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"{interview_reports}/index.html")
    page.get_by_role("button", name="Visit").click()
    rows = [" ".join(text.split()) for text in page.locator("#scores tbody tr").all_inner_texts()]
    assert [row.split()[:4] for row in rows[1:3]] == [["refused", "P", "week", "2"], ["read", "P", "week", "12"]]
    page.get_by_role("link", name="Rests on one passage").click()
    assert "I wake at four most nights." in page.locator(":target").inner_text()


def test_a_full_row_of_symptoms_prints_within_the_page_in_a_wide_font(page, interview_reports):
    page.set_viewport_size({"width": 688, "height": 1000})
    page.goto(f"{interview_reports}/index.html")
    page.emulate_media(media="print")
    page.add_style_tag(content="body { font-family: 'DejaVu Sans', Verdana }")
    cells = page.locator("#symptoms td")
    cells.evaluate_all("cells => cells.forEach(cell => cell.innerHTML = '<a class=reported>● +10.0</a>')")
    assert page.evaluate("document.documentElement.scrollWidth") == 688
    assert cells.evaluate_all("cells => cells.map(cell => cell.scrollWidth - cell.clientWidth)") == [0] * len(SYMPTOMS)


@pytest.mark.parametrize("name", PAGES)
def test_a_page_meets_wcag_aa_fits_a_phone_and_prints(page, interview_reports, name):
    page.goto(f"{interview_reports}/{name}.html")
    # What is out of view is not laid out, and so would not be checked.
    page.add_style_tag(content="* { content-visibility: visible !important }")
    assert accessibility_faults(page) == []
    assert_fits_a_phone_and_prints(page, page.url)

import pytest
from chromium import downloaded, heard_from
from report_examples import record

from lowtone.readers.transcripts import read_transcript

expect = pytest.importorskip("playwright.sync_api").expect

CLEAR = """start,end,speaker,text
0,2,Interviewer,Are you sad?
4,9,Participant,I am sad and sad again.
10,12,Interviewer,And at work?
14,19,Participant,"- ที่ทำงาน 很好, thanks."
"""
UNCLEAR = "start,end,speaker,text\n0,2,Kim,It was sad.\n4,9,<b>Sam</b>,It was sad and sad and sad.\n"


def upload(page, folder, text):
    (folder / "ผู้ป่วย 7.csv").write_text(text, encoding="utf-8")
    page.locator("#files").set_input_files([folder / "ผู้ป่วย 7.csv", record(folder / "zoom_0.wav", 20)])
    page.keyboard.press("Enter")


def report(page, score):
    expect(page.frame_locator("#report").locator("#score")).to_have_text(score)
    frame = page.locator("#report").element_handle().content_frame()
    frame.wait_for_load_state()
    return frame


def test_upload_wait_listen_mark_and_export(page, serve, counter, tmp_path):
    page.goto(serve(token="a-token-for-these-tests"))
    counter.may_score.clear()
    upload(page, tmp_path, CLEAR)
    expect(page.get_by_role("status")).to_have_text("Scoring…")
    counter.may_score.set()
    frame = report(page, "7.0")
    assert frame.locator("h1").inner_text() == "ผู้ป่วย 7"
    assert heard_from(frame, frame.locator(".said").get_by_text("很好").click) == pytest.approx(14, abs=0.5)

    frame.get_by_role("button", name="Mark relevant").click()
    frame.get_by_label("Row 2 is relevant").check()
    page.once("dialog", lambda dialog: dialog.dismiss())
    page.get_by_role("button", name="New interview").click()
    marks = tmp_path / "marks.csv"
    marks.write_text(downloaded(page, frame.get_by_role("button", name="Export marks")), encoding="utf-8")
    sent, marked = read_transcript(tmp_path / "ผู้ป่วย 7.csv"), read_transcript(marks)
    assert [turn.relevant for turn in marked] == [None, True, None, False]
    assert [(turn.speaker, turn.text, turn.end) for turn in marked] == [(t.speaker, t.text, t.end) for t in sent]

    assert "sad again" in downloaded(page, page.get_by_role("button", name="Save report"))
    assert "sad again" not in downloaded(page, page.get_by_role("button", name="Save for sharing"))
    page.get_by_role("button", name="New interview").click()
    expect(page.get_by_role("button", name="Score")).to_be_disabled()


def test_the_reviewer_says_and_then_corrects_who_the_participant_is(page, serve, tmp_path):
    page.goto(serve())
    upload(page, tmp_path, UNCLEAR)
    expect(page.get_by_role("checkbox", name="Kim")).to_be_focused()
    page.keyboard.press("Space")
    page.keyboard.press("Enter")
    report(page, "6.0")
    page.get_by_role("button", name="Change").click()
    page.get_by_role("button", name="Listen to Kim").click()
    page.get_by_role("checkbox", name="Kim").uncheck()
    page.get_by_role("checkbox", name="<b>Sam</b>").check()
    page.get_by_role("button", name="Score this person").click()
    report(page, "8.0")
    assert page.locator("#participant").inner_text() == "<b>Sam</b>"


def test_a_dropped_file_that_is_wrong_gets_its_reason(page, serve):
    page.goto(serve(max_upload_mb=1))
    drop = """([name, size]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(size)], name));
        dispatchEvent(new DragEvent('drop', {dataTransfer}));
    }"""
    page.evaluate(drop, ["long.wav", 2_000_000])
    expect(page.get_by_role("alert")).to_contain_text("limit of 1 MB")
    page.evaluate(drop, ["broken.wav", 100])
    page.get_by_role("button", name="Score").click()
    expect(page.get_by_role("alert")).to_contain_text("broken.wav")

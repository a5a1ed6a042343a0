"""The workbench in Chromium and Firefox. The tests share one server and its workers, and each has its own study."""

import io
import os
import re
import zipfile
from types import SimpleNamespace

import httpx
import pytest
from chromium import accessibility_faults, downloaded, heard_from
from firefox import downloads, find, firefox, texts, wait_for  # noqa: F401
from small_project import AT_RISK, run, transcript, trial_study, write_trial

from lowtone import load_study
from lowtone.projects import editing
from lowtone.projects.project import Project

pytest.importorskip("fastapi")
expect = pytest.importorskip("playwright.sync_api").expect

from lowtone.web.server import serving  # noqa: E402
from lowtone.web.workbench.app import create_workbench  # noqa: E402

MARKUP = "<img src=x>"
FAULTY = {
    "Tuesday.csv": transcript("It was Tuesday and I felt low."),
    "P03_week8.csv": transcript(
        "The weather was awful this morning.",
        "I have been feeling sad all week.",
        names=("Kim", MARKUP),
        question="I see. Please go on.",
    ),
    "P04_week8.wav": "",
}
SCREENS = {
    "": "Needs a look",
    "/files": "Update the study",
    "/folders": "Folders that this project may read",
    "/matches": "Tuesday.csv",
    "/problems": "Who is being interviewed?",
    "/score": "Train a model",
    "/interviews": "1 passage to read",
    "/interviews/P01_baseline": "Estimated PHQ-9",
    "/interviews/P03_week8": "no score",
    "/transcripts/P03_week8": MARKUP,
    "/marks/P01_baseline": "Tick the sentences",
    "/passages": AT_RISK,
    "/evaluation": "evaluation-1.html",
    "/analysis": "Compare the groups",
    "/reports/evaluation-1.html": "Download",
    "/export": "Reports for sharing",
    "/removal?person=P01": "This is deleted",
    "/../../work": "Activity",
    "/../..": "Your studies",
}


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("bench") / "project")
    with serving(app := create_workbench(project, project.token), project.token) as opened:
        yield SimpleNamespace(project=project, jobs=app.state.bench.jobs, opened=opened, root=opened.partition("/?")[0])


@pytest.fixture(scope="module")
def shown(bench):
    """The address of a study that has something on every screen."""
    study = trial_study(bench.project, "Shown", "ready", more=FAULTY)
    run(bench.project, study, "evaluate", name="evaluation-1.html")
    run(bench.project, study, "sound", id_="P01_baseline", sound="")
    return f"{bench.root}/studies/Shown"


@pytest.fixture
def tab(browser, bench):
    """Unlike `page`, it lets the server refuse a request, since the page then shows the reason."""
    faults = []
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page = context.new_page()
        page.set_default_timeout(60_000)
        expect.set_options(timeout=60_000)
        page.on("console", lambda m: m.type == "error" and "Failed to load" not in m.text and faults.append(m.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda r: r.url.startswith((bench.root, "blob:", "data:")) or faults.append(r.url))
        visit(page, bench.opened)
        yield page
    assert faults == []


def press(page, name, role="button"):
    page.get_by_role(role, name=name).first.press("Enter")


def settled(page, words=""):
    """A page loads itself anew when the work that it awaits ends, so nothing is done on it before then."""
    expect(page.locator("body[data-awaited=''] main")).to_contain_text(words)
    page.wait_for_load_state()


def visit(page, address):
    page.goto(address, wait_until="commit")
    settled(page)


def follow(page, name, role="link", *, settle=True):
    with page.expect_navigation(wait_until="commit" if settle else "load"):
        press(page, name, role)
    if settle:
        settled(page)


def asks_before_leaving(page):
    question = {"expression": "'beforeunload' in getEventListeners(window)", "includeCommandLineAPI": True}
    return page.context.new_cdp_session(page).send("Runtime.evaluate", question)["result"]["value"]


def test_every_screen_is_accessible_fits_a_phone_and_names_no_option(tab, shown):
    faults = []
    for screen, words in SCREENS.items():
        tab.set_viewport_size({"width": 1280, "height": 800})
        visit(tab, shown + screen)
        expect(tab.locator("main")).to_contain_text(words)
        found = [*accessibility_faults(tab), *re.findall(r"\s--[a-z]+|`lowtone", tab.locator("main").inner_text())]
        tab.set_viewport_size({"width": 320, "height": 700})
        found += ["too wide"] * (tab.evaluate("document.documentElement.scrollWidth") > 320)
        found += ["a name became markup"] * tab.locator("img[src=x]").count()
        faults += [(screen, fault) for fault in found]
    assert faults == []


def test_a_newcomer_goes_from_files_to_results_by_keyboard(tab, bench, tmp_path):
    interviews, sheet = write_trial(tmp_path, 8)
    for name, text in FAULTY.items():
        (interviews / name).write_text(text)
    (interviews / "P05_week8.csv").unlink()
    assert "token" not in tab.url
    tab.get_by_label("Name of the study").fill("a/b")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("alert")).to_contain_text("without signs")
    tab.get_by_label("Name of the study").fill("Étude 1")
    follow(tab, "Create the study", "button")
    tab.locator("#folder").set_input_files(interviews)
    expect(tab.locator("#held")).to_contain_text("2 recordings, 16 transcripts")
    tab.wait_for_load_state()
    with tab.expect_navigation():
        tab.locator("#sheet-file").set_input_files(sheet)
    follow(tab, "Read the files", "button")
    settled(tab, "1 file is not matched")
    tab.locator("#unused").get_by_label("It belongs to").fill("P05 (week 8)")
    tab.keyboard.press("Enter")
    settled(tab, "Nothing is left over")
    follow(tab, "Next: see the problems")
    tab.get_by_role("radio", name=MARKUP).press("Space")
    follow(tab, "This is the participant", "button")
    settled(tab, "Go on without")
    follow(tab, "Go on without P04_week8.wav", "button")
    settled(tab, "Nothing stands in the way")
    follow(tab, "Next: score")
    with bench.jobs.paused("Étude 1"):  # or the work could end first
        follow(tab, "Score with this model", "button", settle=False)
        follow(tab, "Cancel", "button")
    follow(tab, "Go on", "button")
    settled(tab, "Read the results")

    follow(tab, "Open the interviews")
    tab.get_by_label("Order").select_option("attention")
    follow(tab, "Show", "button")
    follow(tab, "P02_baseline")
    expect(tab.locator("#review")).to_contain_text(AT_RISK)
    tab.go_back()
    expect(tab.locator("tbody th").first).to_contain_text("P02_baseline")

    visit(tab, f"{bench.root}/studies/Étude 1/analysis")
    follow(tab, "Compare the groups", "button")
    settled(tab, "analysis-1.html")
    follow(tab, "Read analysis-1.html")
    expect(tab.frame_locator("iframe").locator("main")).to_contain_text("therapy")
    follow(tab, "Export")
    assert len(downloaded(tab, tab.get_by_role("link", name="Download the scores")).splitlines()) == 17
    follow(tab, "Prepare Reports for sharing", "button")
    settled(tab, "Ready to download")
    with tab.expect_download() as download:
        press(tab, "Download reports-for-sharing-1.zip", "link")
    with zipfile.ZipFile(io.BytesIO(download.value.path().read_bytes())) as packed:
        assert "index.html" in packed.namelist()
        assert not any(b"better off dead" in packed.read(name) for name in packed.namelist())

    visit(tab, f"{bench.root}/studies/Étude 1/interviews/P02_week8")
    follow(tab, "Remove this person")
    tab.once("dialog", lambda dialog: dialog.accept())
    follow(tab, "Remove this person", "button")
    settled(tab, "No model learned from them")
    assert tab.goto(f"{bench.root}/studies/Étude 1/interviews/P02_week8").status == 404
    expect(tab.locator("main")).to_contain_text("no such interview")


def test_a_transcript_is_heard_corrected_and_marked(tab, bench):
    study = trial_study(bench.project, "Corrected", "ready", people=2)
    visit(tab, address := f"{bench.root}/studies/Corrected/transcripts/P01_baseline")
    score, saved = tab.locator("#score-now"), tab.locator("#saved")
    expect(tab.locator("audio")).to_be_visible()
    before = float(score.inner_text().split()[1].strip(","))
    tab.get_by_label("Words of line 4").focus()
    assert heard_from(tab, lambda: tab.keyboard.press("Control+Space")) == pytest.approx(14, abs=0.5)
    tab.keyboard.press("Escape")
    other = tab.context.new_page()
    other.goto(address)

    tab.get_by_label("Words of line 2").fill("I feel happy and well. And you?")
    for _ in " And you?":
        tab.keyboard.press("ArrowLeft")
    tab.keyboard.press("Enter")
    tab.keyboard.press("ArrowUp")  # the new line's speaker has the focus
    tab.get_by_role("button", name="Leave out").last.press("Enter")
    expect(saved).to_have_text("Saved")
    expect(score).to_have_text(re.compile(rf"^Score (?!{before})"))
    assert float(score.inner_text().split()[1].strip(",")) < before - 5
    turns = load_study(study.folder).interviews[0].turns
    assert [(turn.role, turn.text) for turn in turns[1:3]] == [
        ("participant", "I feel happy and well."),
        ("interviewer", "And you?"),
    ]
    assert (4 < turns[1].end == turns[2].start < 9, turns[4].text) == (True, "")

    other.get_by_label("Words of line 2").fill("From a tab that was left open.")
    expect(other.locator("#saved")).to_contain_text("changed in another tab")
    assert (asks_before_leaving(tab), asks_before_leaving(other)) == (False, True)
    other.close()
    tab.route("**/transcripts/*", lambda route: route.abort(), times=1)
    tab.get_by_label("Words of line 2").fill("I feel happy. I sleep well.")
    expect(saved).to_contain_text("Not saved")
    expect(saved).to_have_text("Saved")

    follow(tab, "Mark sentences")
    tab.get_by_label("I sleep well.").press("Space")
    expect(saved).to_have_text("Saved")
    tab.reload()
    assert [box.is_checked() for box in tab.get_by_role("checkbox").all()] == [False, True]
    follow(tab, "Correct the transcript")
    tab.get_by_text("Start over").click()
    tab.once("dialog", lambda dialog: dialog.accept())
    follow(tab, "Go back to the original", "button")
    expect(tab.locator("#score")).to_have_text(str(before))
    tab.wait_for_load_state()
    assert heard_from(tab, tab.locator(".said").get_by_text("hopeless").click) == pytest.approx(4, abs=0.5)


def test_in_firefox(firefox, downloads, bench, shown, tmp_path):  # noqa: F811
    firefox.get(bench.opened)
    for screen, words in SCREENS.items():
        firefox.get(shown + screen)
        wait_for(firefox, lambda: words in find(firefox, "main").text)  # noqa: B023

    firefox.get(f"{shown}/export")
    find(firefox, "a[download]").click()
    wait_for(firefox, lambda: [path for path in downloads.glob("scores*.csv") if "P10_week8" in path.read_text()])

    def shows(words):
        settled = "document.readyState == 'complete' && document.body.dataset.awaited == ''"
        script = f"return {settled} && document.body.innerText"
        wait_for(firefox, lambda: words in (firefox.execute_script(script) or ""))

    interviews, _ = write_trial(tmp_path, 2)
    firefox.get(bench.root)
    find(firefox, "#title").send_keys("Shown\ue007")
    shows("is taken")
    find(firefox, "#title").clear()
    find(firefox, "#title").send_keys("In Firefox\ue007")  # and Enter
    shows("Drop a folder")
    find(firefox, "#files").send_keys("\n".join(map(str, interviews.iterdir())))
    shows("4 transcripts")
    find(firefox, "#read").click()
    shows("5 files matched to 4 interviews")

    study = bench.project.study("In Firefox")
    firefox.get(f"{bench.root}/studies/In Firefox/transcripts/{study.store.records()[0].interview.id}")
    wait_for(firefox, lambda: firefox.execute_script("return document.querySelector('audio').readyState"))
    find(firefox, "#lines li:nth-child(4) .play").click()
    wait_for(
        firefox, lambda: 14.2 < firefox.execute_script("return document.querySelector('audio').currentTime") < 19.5
    )
    words = find(firefox, "#lines li:nth-child(2) .text")
    words.click()
    words.send_keys("\ue010 Truly so.")  # after End
    wait_for(firefox, lambda: texts(firefox, "#saved") == ["Saved"])
    assert load_study(study.folder).interviews[0].turns[1].text.endswith("empty. Truly so.")
    editing.discard(study, study.store.records()[0].interview.id)
    words.send_keys(" And more.")
    shows("changed in another tab")
    # Or the question about unsaved words would keep Firefox from closing.
    firefox.execute_script("addEventListener('beforeunload', (event) => event.stopImmediatePropagation(), true)")
    firefox.get("about:blank")


def test_the_page_for_one_model_in_firefox(firefox, downloads, serve, tmp_path):  # noqa: F811
    def score(*files):
        find(firefox, "#files").send_keys("\n".join(map(str, files)))
        find(firefox, "#submit").click()

    def shows_the_score(expected):
        script = "return report.offsetHeight && report.contentDocument.getElementById('score')?.textContent"
        wait_for(firefox, lambda: firefox.execute_script(script) == expected)

    (tmp_path / "broken.wav").write_text("0")
    (tmp_path / "a.csv").write_text(transcript("It was sad and sad.", names=("Kim", "Sam"), question="It was sad."))
    firefox.switch_to.new_window("tab")
    firefox.get(serve())
    score(tmp_path / "broken.wav")
    wait_for(firefox, lambda: "broken.wav" in find(firefox, "#error").text)
    score(tmp_path / "a.csv")
    for speaker, expected in (("Kim", "6.0"), ("Sam", "7.0")):
        wait_for(firefox, find(firefox, "#roles").is_displayed)
        find(firefox, f"[value={speaker}]").click()
        find(firefox, "#rescore").click()
        shows_the_score(expected)
        firefox.refresh()
        shows_the_score(expected)
        find(firefox, "#change").click()
    firefox.back()
    shows_the_score("6.0")
    find(firefox, "#save").click()
    wait_for(firefox, lambda: [path for path in downloads.glob("a.html") if "sad and sad" in path.read_text()])


def test_nothing_is_given_without_the_token_or_from_outside_the_project(bench, shown, tmp_path):
    with httpx.Client(timeout=60, trust_env=False) as client:
        for address in (bench.root, f"{shown}/sound/P01_baseline", f"{shown}/export/scores.csv"):
            assert client.get(address).status_code == 401
        assert "HttpOnly; SameSite=Strict" in client.get(bench.opened).headers["set-cookie"]
        assert client.get(f"{shown}/sound/P01_baseline", headers={"range": "bytes=0-9"}).status_code == 206
        assert client.post(f"{shown}/delete", headers={"origin": "http://127.0.0.1:1"}).status_code == 403
        assert client.get(f"{shown}/folders", params={"path": str(tmp_path)}).status_code == 404
        assert client.post(f"{shown}/files", data={"sheet": str(tmp_path / "a.csv")}).status_code == 404
        assert client.get(f"{shown}/reports/..%2F..%2F.workbench%2Fproject.json/download").status_code == 404
        place = {"place": "interviews/../../../a.csv", "modified": 0}
        assert client.put(f"{shown}/files/copy", params=place, content=b"a").status_code == 422


def test_what_was_brought_and_is_not_in_the_study_is_told(tab, bench, tmp_path):
    study = trial_study(bench.project, "Late", "ready", people=2, more={"Tuesday.csv": transcript(AT_RISK)})
    address = f"{bench.root}/studies/Late"
    visit(tab, f"{address}/passages")
    expect(tab.locator("main")).to_contain_text("1 file has not been searched")
    assert tab.locator("#unread").count() == 0
    for name in ("P03_week8.csv", "P03_baseline.pdf"):
        (tmp_path / name).write_text(transcript(AT_RISK))
    visit(tab, f"{address}/files")
    tab.locator("#files").set_input_files(sorted(tmp_path.glob("P03*")))
    expect(tab.locator("#passed-over")).to_contain_text("Not copied: P03_baseline.pdf.")
    (sheet := study.copies / "sheets" / "scores.csv").write_text(sheet.read_text() + "\nP03,week 8,therapy,9")
    (sheet.parent / "newer.csv").write_text(sheet.read_text())
    os.utime(sheet, (0, 0))
    visit(tab, address)
    expect(tab.locator("#unread")).to_contain_text("3 new or changed files are waiting")
    follow(tab, "Update the study under Files")
    assert tab.locator("select[name=sheet]").input_value().endswith("newer.csv")
    run(bench.project, study, "bring")
    visit(tab, tab.url)
    assert tab.locator("#unread").count() == 0
    visit(tab, f"{address}/removal?person=P01")
    expect(tab.locator("main")).to_contain_text("newer.csv")


def test_the_end_of_work_does_not_cancel_the_way_to_another_page(tab, bench):
    trial_study(bench.project, "Leaving", people=2)
    with bench.jobs.paused("Leaving"):
        bench.jobs.add("Leaving", "update", "Reading the interviews")
        tab.goto(f"{bench.root}/studies/Leaving/files")
        assert not asks_before_leaving(tab)
        tab.evaluate("addEventListener('click', (event) => event.preventDefault())")  # as if the next page were slow
        press(tab, "Overview", "link")
    expect(tab.locator("#finished")).to_be_visible()


def test_visits_that_the_files_name_otherwise_are_matched_in_the_page(tab, bench):
    study = bench.project.new_study("Unmatched")
    for path in write_trial(study.copies, 2)[0].iterdir():
        path.rename(path.with_stem(path.stem.replace("baseline", "v1").replace("week8", "v2")))
    (study.copies / "sheets").mkdir()
    (study.copies / "scores.csv").rename(study.copies / "sheets" / "scores.csv")
    visit(tab, f"{bench.root}/studies/Unmatched/files")
    follow(tab, "Read the files", "button")
    expect(tab.locator("#unused")).to_contain_text("P02_v2.csv")
    assert accessibility_faults(tab) == []
    tab.get_by_label("“visit 1”").select_option("baseline")
    tab.get_by_label("“visit 2”").select_option("week 8")
    follow(tab, "Match these visits", "button")
    settled(tab, "5 files matched to 4 interviews")

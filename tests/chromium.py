"""Real Chromium, for the tests of pages. A test fails if its page logs an error or asks for anything from outside."""

import re
import shutil

import pytest

_OWN = re.compile(r"(file:|data:|blob:|about:|http://127\.0\.0\.1:)")


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        pytest.skip("no chromium on PATH")
    playwright.expect.set_options(timeout=30_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    faults = []
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        context.route(lambda url: not _OWN.match(url), lambda route: route.abort())
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda request: _OWN.match(request.url) or faults.append(request.url))
        yield page
    assert faults == []


def heard_from(frame, action):
    """The second of the recording at which sound really plays after the action."""
    frame.evaluate(
        """() => {
            const player = document.querySelector('audio');
            player.pause();
            window.heard = new Promise(done => player.addEventListener('playing', () => done(player.currentTime)));
        }"""
    )
    action()
    return frame.evaluate("Promise.race([heard, new Promise(done => setTimeout(done, 20000))])")


def downloaded(page, link):
    with page.expect_download() as download:
        link.click()
    return download.value.path().read_text(encoding="utf-8-sig")

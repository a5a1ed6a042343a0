"""Real Firefox, for the tests of pages. Playwright drives only its own build of it, so Selenium does."""

import os
import shutil
from pathlib import Path

import pytest

_TOOLS = Path(__file__).parent.parent / ".tools" / "geckodriver" / "bin"


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def firefox(downloads):
    webdriver = pytest.importorskip("selenium.webdriver")
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    driver = shutil.which("geckodriver", path=os.pathsep.join([str(_TOOLS), os.environ["PATH"]]))
    if not (program and driver):
        pytest.skip("no firefox and geckodriver on PATH")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("--headless")
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(downloads))
    options.set_preference("browser.download.alwaysOpenPanel", False)
    options.set_preference("media.cubeb.force_mock_context", True)  # a machine for tests has no sound device
    # With its driver named, Selenium neither downloads one nor reports its use.
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as browser:
        browser.set_window_size(1280, 900)
        yield browser


def find(browser, selector):
    return browser.find_element("css selector", selector)


def texts(browser, selector):
    return [element.text for element in browser.find_elements("css selector", selector)]


def wait_for(browser, condition):
    from selenium.common import JavascriptException, StaleElementReferenceException
    from selenium.webdriver.support.wait import WebDriverWait

    page_was_replaced = (JavascriptException, StaleElementReferenceException)
    return WebDriverWait(browser, 60, 0.1, page_was_replaced).until(lambda _: condition())

"""The HTML report, in headless Chromium."""
import os
import shutil

import pytest

from helpers.command import FIXTURES, run
from hostile import MARKUP, save_hostile
from reports import RACE, recording


@pytest.fixture(scope="module")
def browser():
    webdriver = pytest.importorskip("selenium.webdriver", reason="needs selenium")
    if not shutil.which("chromium") or not shutil.which("chromedriver"):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    for flag in flags.split() + ["disable-sync", "disable-dev-shm-usage"] + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument("--" + flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as driver:
        yield driver


def show(browser, folder, *arguments):
    page = folder.path / "report.html"
    run("analyze", "--format", "html", "-o", page, *arguments)
    browser.get(page.as_uri())
    assert not browser.get_log("browser")
    assert not browser.find_elements("css selector", "[src], [href], link, iframe")


def texts(browser, selector):
    return [element.text for element in browser.find_elements("css selector", selector) if element.is_displayed()]


def test_findings_can_be_filtered(browser, folder):
    names = ["race/flag_block_fence.bug", "race/crash", "scope/fence_before_barrier"]
    show(browser, folder, *map(recording, names), "--source-root", FIXTURES)
    assert texts(browser, "#findings .tag") == ["unsynchronized", "fence-scope", "remove-fence"]
    browser.find_element("css selector", "#level option[value=error]").click()
    assert texts(browser, "#findings .tag") == ["unsynchronized", "fence-scope"]
    browser.find_element("id", "search").send_keys("SEND")
    assert (texts(browser, "#findings .tag"), texts(browser, "#shown")) == (["fence-scope"], ["1 of 3"])
    browser.find_element("css selector", "#kind option[value=unsynchronized]").click()
    assert texts(browser, "#shown") == ["0 of 3"]
    assert "0x7000" in texts(browser, "#postmortems")[0]


def test_a_race_has_its_source_and_its_timeline(browser, folder):
    show(browser, folder, recording("race/flag_block_fence.bug"), "--source-root", RACE)
    assert texts(browser, "#findings .marked")[0].strip() == "*message = 42;  // RACE"
    assert texts(browser, ".timeline .access .where") == ["line 8", "line 18"]
    assert texts(browser, ".timeline .blamed .what") == ["fence.cta"]
    assert texts(browser, ".timeline .epoch") == ["epoch 0", "epoch 1"] * 2
    assert texts(browser, "text.missing") == ["no order: fence-scope"]
    assert texts(browser, "#statistics svg")


def test_hostile_text_stays_text(browser, folder):
    show(browser, folder, save_hostile(folder.path), "--source-root", folder.path)
    assert browser.title == "fencepost report"
    assert not browser.find_elements("css selector", "img, i") and len(browser.find_elements("tag name", "script")) == 1
    assert texts(browser, "#findings .marked")[0].startswith("quoted" + MARKUP)

"""The HTML report, in headless Chromium."""
import os
import shutil
import time

import pytest

from helpers.command import FIXTURES, run
from helpers.traces import ALL, DATA, Trace
from hostile import MARKUP, save_hostile
from reports import RACE, add_race, handover, recording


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


def show(browser, folder, *arguments, address="", width=1280):
    page = folder.path / "report.html"
    run("analyze", "-o", page, *arguments)
    browser.set_window_size(width, 800)
    browser.get("about:blank")
    browser.get(page.as_uri() + address)
    assert not browser.get_log("browser")
    assert not browser.find_elements("css selector", "[src], [href]:not([href^='#']), link, iframe")


def find(browser, selector):
    return browser.find_element("css selector", selector)


def texts(browser, selector):
    return browser.execute_script(
        "return [...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility()).map(e => e.textContent)",
        selector)


def on_screen(browser, element):
    return browser.execute_script(
        "const box = arguments[0].getBoundingClientRect(); return box.top >= 0 && box.bottom <= innerHeight", element)


def eventually(check):
    """For what follows an event."""
    deadline = time.monotonic() + 10
    while not check() and time.monotonic() < deadline:
        time.sleep(0.02)
    return check()


def many_races(count):
    trace = Trace()
    trace.launch(grid=2)
    for i in range(count):
        add_race(trace, 2 * i + 1, 2 * i + 2, DATA + 4 * i)
    return trace


def test_the_first_screen_has_the_verdict_what_is_new_and_an_index(browser, folder):
    show(browser, folder, folder.trace(many_races(36)), "--baseline", folder.saved(many_races(34)))
    assert texts(browser, "#verdict") == ["failed"] and not texts(browser, ".timeline")
    assert texts(browser, "#news a") == [f"{len(texts(browser, '.new'))} new"]
    assert all(on_screen(browser, card) for card in browser.find_elements("css selector", ".card")[:8])
    assert browser.execute_script("return document.body.scrollHeight") < 2500
    find(browser, ".card summary").click()
    assert len(texts(browser, ".timeline")) == 1
    find(browser, "#fold").click()
    assert len(texts(browser, ".timeline")) == 36


def test_new_findings_come_first(browser, folder):
    old = folder.trace(many_races(3))
    show(browser, folder, old, recording("race/flag_block_fence.bug"), "--baseline", folder.saved(old))
    assert texts(browser, ".new, .known") == ["new", "known", "known", "known"]
    find(browser, "#news a").click()
    assert eventually(lambda: texts(browser, ".card .tag") == ["fence-scope"])


def test_a_link_opens_its_finding(browser, folder):
    path = folder.trace(many_races(60))
    fingerprint = folder.analyze(path)["findings"][50]["fingerprint"]
    show(browser, folder, path, address="#" + fingerprint)
    card = browser.find_element("id", fingerprint)
    assert card.get_attribute("open") and on_screen(browser, find(card, "summary"))
    assert find(card, ".link").get_attribute("href") == browser.current_url


def test_filters_live_in_the_address_and_survive_back(browser, folder):
    names = ["race/flag_block_fence.bug", "race/crash", "scope/fence_before_barrier"]
    show(browser, folder, *map(recording, names), "--source-root", FIXTURES)
    everything = texts(browser, "#findings .tag")
    assert everything == ["unsynchronized", "fence-scope", "remove-fence"]
    find(browser, "[name=level] option[value=error]").click()
    find(browser, "[name=search]").send_keys("SEND")
    assert browser.current_url.endswith("#level=error&search=SEND") and texts(browser, ".card .tag") == ["fence-scope"]
    browser.refresh()
    assert texts(browser, ".card .tag") == ["fence-scope"]
    browser.back()
    assert eventually(lambda: texts(browser, ".card .tag") == everything[:2])
    assert not find(browser, "[name=search]").get_attribute("value")
    find(browser, "[name=kind] option[value=remove-fence]").click()
    assert texts(browser, "#none") and texts(browser, "#shown")[0].startswith("0 of ")
    find(browser, "#clear").click()
    assert texts(browser, "#findings .tag") == everything and browser.current_url.endswith("#")


def test_filters_cover_secondary_kinds_and_kept_fences_and_scroll_to_them(browser, folder):
    trace = many_races(60)
    trace.load(2, DATA, warp=1)
    kinds = folder.analyze(trace)["findings"][0]
    secondary, = set(kinds["kinds"]) - {kinds["kind"]}
    show(browser, folder, folder.trace(trace), folder.trace(handover(1, file="h.cu", kernel="other")))
    browser.execute_script("scrollTo(0, 1200)")
    find(browser, f"[name=kind] option[value={secondary}]").click()
    assert texts(browser, ".card .tag") == [kinds["kind"]] and on_screen(browser, find(browser, "#findings .card"))
    find(browser, "#clear").click()
    find(browser, "[name=level] option[value=kept]").click()
    assert texts(browser, ".card summary code") == ["h.cu:11", "h.cu:21"]


def test_a_race_has_its_source_and_a_timeline_that_scrolls_in_a_narrow_window(browser, folder):
    show(browser, folder, recording("race/flag_block_fence.bug"), "--source-root", RACE, width=500)
    assert texts(browser, "#findings .marked")[0].strip() == "*message = 42;  // RACE"
    assert texts(browser, ".timeline .access .where") == ["line 8", "line 18"]
    assert texts(browser, ".timeline .blamed .what") == ["fence.cta"]
    assert texts(browser, ".timeline .who")[:2] == ["launch 0, block (0,0,0)", "warp 0, lane 0"]
    assert texts(browser, "text.missing") == ["no order: fence-scope"] and texts(browser, ".key")
    overflows = "return arguments[0].scrollWidth > arguments[0].clientWidth"
    assert [browser.execute_script(overflows, find(browser, name)) for name in (".timeline", "html")] == [True, False]


def test_labels_of_the_timeline_are_whole_and_do_not_overlap(browser, folder):
    trace = Trace()
    trace.launch(grid=2)
    trace.store(10, DATA)
    for line in (11, 12):
        trace.record("mbarrier_arrive_expect", line, 0x80, "shared", value=0, scope="cluster")
    trace.load(20, DATA, block=1)
    show(browser, folder, folder.trace(trace))
    assert texts(browser, ".timeline .step .what") == ["mbarrier_arrive_expect.cluster"] * 2
    boxes = [label.rect for label in browser.find_elements("css selector", ".timeline .what")[:3]]
    assert all(left["x"] + left["width"] <= right["x"] for left, right in zip(boxes, boxes[1:]))


def test_statistics_can_be_sorted_and_expanded_and_their_kernels_told_apart(browser, folder):
    trace = Trace()
    for number in range(20):
        trace.launch("_Z4gemmI" + "N7cutlass6layout8RowMajorE" * 4 + f"Li{number}E" + "N7cutlass4half2v4E" * 4 + "Evv")
        for _ in range(number + 1):
            trace.load(number + 1, DATA, mask=ALL, stride=4)
    show(browser, folder, folder.trace(trace))
    find(browser, ".statistics summary").click()
    assert eventually(lambda: texts(browser, ".more"))
    table = browser.find_element("xpath", "//h3[contains(., 'ernel')]/following-sibling::div[1]/table")
    browser.execute_script("arguments[0].id = 'tried'", table)
    assert len(texts(browser, "#tried tr")) == 16
    table.find_element("xpath", "../following-sibling::button[1]").click()
    names = texts(browser, "#tried td[title]")
    assert len(set(names)) == 20 and max(map(len, names)) < 70
    heading = table.find_element("xpath", ".//th[contains(., 'instr')]")
    column = f"#tried td:nth-child({heading.get_property('cellIndex') + 1})"
    for descending in (True, False):
        heading.click()
        assert list(map(int, texts(browser, column))) == sorted(range(1, 21), reverse=descending)


def test_the_statistics_of_many_traces_are_not_parsed_until_asked_for(browser, folder):
    show(browser, folder, *[folder.trace(many_races(1 + i % 3)) for i in range(100)])
    assert len(texts(browser, ".statistics summary")) == 100
    assert not browser.find_elements("css selector", ".statistics table")


def test_hostile_text_stays_text(browser, folder):
    show(browser, folder, save_hostile(folder.path), "--source-root", folder.path)
    find(browser, "#fold").click()
    find(browser, ".statistics summary").click()
    assert eventually(lambda: texts(browser, ".statistics table"))
    assert browser.title == "failed: fencepost report"
    assert not browser.find_elements("css selector", "img, i") and len(browser.find_elements("tag name", "script")) == 1
    assert texts(browser, "#findings .marked")[0].startswith("quoted" + MARKUP)

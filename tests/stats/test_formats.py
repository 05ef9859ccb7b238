"""The table, the timeline and the plots."""
import re

from helpers.command import run
from helpers.traces import ALL, DATA, Trace

HOSTILE = "<script>\"x\"\x1b[2J"


def trace(launches=3, times=True):
    t = Trace(file=HOSTILE)
    for i in range(launches):
        t.launch(HOSTILE if i == 0 else "plain", stream=1 + i % 2)
        for _ in range(i + 2):
            t.load(10, DATA, mask=ALL, stride=8)
        t.end_launch(**({"start_ns": 1000 + 1500 * i, "end_ns": 3000 + 1500 * i} if times else {}))
    return t.text().encode()


def rows(table, title):
    return [line.split() for line in table.split(f"\n{title}\n")[1].split("\n\n")[0].splitlines()]


def test_the_table():
    table = run("stats", "--format", "table", "-", stdin=trace(), status=0).stdout
    assert rows(table, "Operations")[1] == ["load", "global", "9", "288", "1152"]
    assert rows(table, "Streams")[1][:6] == ["1", "2", "0", "4.0", "1.0", "6"]
    assert "A model, not a measurement" in table and "\x1b" not in table


def test_the_overview_keeps_the_largest_rows():
    overview = rows(run("stats", "--format", "table", "-", stdin=trace(20)).stdout, "Launches")
    assert [row[0] for row in overview[1:-1]] == [str(i) for i in range(19, 4, -1)] and overview[-1][:2] == ["and", "5"]
    assert len(rows(run("stats", "--format", "table", "--by", "launch", "-", stdin=trace(20)).stdout, "Launches")) == 21


def test_perfetto():
    events = run("stats", "--format", "perfetto", "-", stdin=trace(), status=0).json["traceEvents"]
    tracks = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    assert [(event["name"], tracks[event["tid"]], event["ts"], event["dur"], event["args"]["instructions"])
            for event in events if event["ph"] == "X"] == [
        (HOSTILE, "stream 1", 0, 2, 2), ("plain", "stream 2", 1.5, 2, 3), ("plain", "stream 1", 3, 2, 4)]


def test_perfetto_invents_no_times():
    events = run("stats", "--format", "perfetto", "-", stdin=trace(times=False), status=0).json["traceEvents"]
    assert "no times" in events[0]["args"]["name"]
    assert [event["ts"] for event in events if event["ph"] == "X"] == [0, 1, 2]


def test_the_html_report_has_plots():
    page = run("analyze", "--format", "html", "-", stdin=trace()).stdout
    plots = dict(re.findall(r'<svg class="stats-plot"[^>]* aria-label="([^" ]*)[^>]*>(.*?)</svg>', page, re.S))
    assert plots.keys() == {"Launches", "Reuse", "Epoch", "Epochs", "Global", "DRAM"}
    assert plots["Launches"].count("<rect") == 3 and plots["DRAM"].count("<rect") == 32 * 16
    assert '<script>"x"' not in page and "\x1b" not in page


def test_of_very_many_launches_only_the_largest_are_listed_unless_all_are_asked_for():
    t = Trace()
    for i in range(1200):
        t.launch(f"k{i % 3}", stream=1 + i % 2)
        for lane in range(2 if i % 12 else 5):
            t.atomic(10, DATA + 4 * (i % 7), "add", 1, [0], mask=1 << lane)
        t.end_launch()
    brief, whole = (run("stats", *by, "-", stdin=t.text().encode(), status=0).json for by in ([], ["--by", "launch"]))
    assert brief["launches"] == whole["launches"][::12] and brief["launches_left_out"] == 1100
    assert [launch["launch"] for launch in whole["launches"]] == list(range(1200)) and brief["total"] == whole["total"]
    assert [kernel["launches"] for kernel in brief["kernels"]] == [400] * 3
    table = run("stats", "--format", "table", "--by", "launch", "-", stdin=t.text().encode(), status=0).stdout
    assert len(re.findall(r" k\d\n", table)) == 1200

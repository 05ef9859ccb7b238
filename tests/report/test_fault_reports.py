"""Faults in every format, filter, diff and suppression. tests/rules has the rules that find them."""
import pytest

from helpers.command import run
from helpers.traces import ALL, DATA, Trace
from reports import add_race, report_of, sizes


def launched(size=4000, **launch):
    trace = Trace(version=2, all_allocations=True)
    trace.alloc(DATA, size, name=launch.pop("name", None))
    trace.launch(**launch)
    return trace


def overrun(offset=4000, size=4000, line=8, name=None, **store):
    trace = launched(size, name=name)
    trace.store(line, DATA + offset, **store)
    return trace


def freed():
    trace = launched()
    trace.store(7, DATA)
    trace.end_launch()
    trace.event("free", address=DATA)
    trace.launch()
    trace.load(8, DATA)
    return trace


def wrong_mask():
    trace = launched()
    trace.record("warp_sync", 8, mask=0x1FF, value=0xFF, stride=0)
    return trace


def two_barriers():
    trace = launched()
    for warp in (0, 1):
        trace.barrier(8 + warp, warps=[warp], mask=ALL)
    for site in trace.lines:
        if site.get("op") == "barrier":
            site["modifiers"] = ["aligned"]
    return trace


@pytest.mark.parametrize("trace, kind, message", [
    (overrun(), "out-of-bounds", "4-byte write is 0 bytes past the end of a 4,000-byte allocation"),
    (overrun(8004, 8000), "out-of-bounds", "4-byte write is 4 bytes past the end of an 8,000-byte allocation"),
    (overrun(-4, name="_ZN2ns5tableE"), "out-of-bounds",
     "4-byte write is 4 bytes before the start of the 4,000-byte variable ns::table"),
    (overrun(4, 7), "out-of-bounds", "4-byte write runs 1 byte past the end of a 7-byte allocation"),
    (overrun(2), "misaligned", f"4-byte write at {DATA + 2:#x} is not aligned to 4 bytes"),
    (freed(), "use-after-free", "4-byte read of a 4,000-byte allocation comes after its free"),
    (wrong_mask(), "mask-omits-caller", "a lane runs a warp barrier whose mask, 0x000000ff, leaves it out"),
    (two_barriers(), "divergent-barrier",
     "warps of a block meet at a block barrier through two different instructions")])
def test_a_fault_reads_the_same_in_every_format_and_after_saving(folder, trace, kind, message):
    path = folder.trace(trace)
    fault, = folder.analyze(path)["findings"]
    assert (fault["category"], fault["kind"], fault["message"]) == ("fault", kind, message)
    assert (fault["site"]["file"], fault["site"]["line"]) == ("kernel.cu", 8) and "kernel.cu:8" in fault["fix"]
    assert ("accesses" in fault) == (kind in ("use-after-free", "divergent-barrier"))
    saved = folder.saved(path)
    for format in ("json", "text", "sarif"):
        output = run("analyze", "--format", format, path).stdout
        assert message in output and output == run("merge", "--format", format, saved).stdout
    assert message in run("merge", "--format", "html", saved).stdout
    assert message in run("explain", path, "kernel.cu:8", status=0).stdout


@pytest.mark.parametrize("options, expected", [
    ([], ["race", "fault"]), (["--category", "fault"], ["fault"]), (["--category", "race"], ["race"]),
    (["--space", "shared"], [])])
def test_filters(folder, options, expected):
    trace = launched(grid=2)
    add_race(trace, 3, 4)
    trace.store(8, DATA + 4000)
    assert [finding["category"] for finding in folder.analyze(trace, *options)["findings"]] == expected


def test_diff_follows_a_fault_and_tells_its_kinds_apart(folder):
    assert sizes(folder.diff(overrun(), overrun(4400, line=12), status=0)) == {"unchanged": 1}
    assert sizes(folder.diff(overrun(), overrun(2), status=1)) == {"new": 1, "fixed": 1}
    racing_only = folder.saved(overrun(), "--category", "race")
    assert sizes(run("diff", folder.saved(overrun()), racing_only).json) == {"unverified": 1}


def test_suppressions_and_merging(folder):
    fault, = folder.analyze(overrun(), status=1)["findings"]
    for rule in ("kind=out-of-bounds", "file=kernel.cu line=8", f"fingerprint={fault['fingerprint']}"):
        assert folder.analyze(overrun(), "--suppressions", folder.write("supp", rule), status=0)["suppressed"]
    merged, = report_of("merge", folder.saved(overrun()), folder.saved(overrun(4004)))["findings"]
    assert merged["count"] == 2

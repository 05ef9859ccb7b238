"""What a finding holds, the filters, and the exit status."""
import os
import pty
import signal
import subprocess

import jsonschema
import pytest

from helpers.command import FENCEPOST, FIXTURES, run
from helpers.labels import advice, lines, races
from helpers.traces import DATA, Trace
from reports import SCHEMA, add_race, handover, racy, reasons, recording, report_of


def test_the_schema_is_valid_and_fits_every_recording():
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    for path in sorted(FIXTURES.glob("*/*.jsonl.zst")):
        report_of("analyze", "--speculative", path)


def test_a_race_is_described_in_full(folder):
    trace = Trace()
    trace.alloc(DATA, 64)
    trace.event("free", address=DATA)
    trace.alloc(DATA, 256, name="table")
    trace.launch("_ZN2ns4scanIiEEvPT_", grid=[2, 3, 1], block=[8, 4, 2])
    stack = [{"file": "include/cuda/atomic", "line": 3}, {"file": "util.cuh", "line": 7}, {"file": "a.cu", "line": 30}]
    trace.fence(5, "cta", block=5, warp=1, mask=0b0110)
    trace.fence(6, "cta", block=5, warp=1, mask=0b1000)
    trace.store(0, DATA + 40, block=5, warp=1, mask=0b0100, stack=stack, opcode="st.global.u32")
    trace.load(31, DATA + 40, block=2, stack=[{"file": "a.cu", "line": 31}])
    race, = races(folder.analyze(trace, status=1))
    assert (race["kind"], race["severity"], race["space"]) == ("unsynchronized", "error", "global")
    assert race["kernel"] == "void ns::scan<int>(int*)"
    assert (race["address"], race["offset"]) == (hex(DATA + 40), 40)
    assert race["allocation"] == {"address": hex(DATA), "size": 256, "memory": "device", "name": "table"}
    read, write = race["accesses"]
    assert (read["file"], read["line"], read["access"]) == ("a.cu", 31, "read")
    assert (read["block"], read["epoch"]) == ([0, 1, 0], 0)
    assert (write["file"], write["line"], write["access"], write["stack"]) == ("util.cuh", 7, "write", stack)
    assert (write["block"], write["thread"], write["epoch"]) == ([1, 2, 0], [2, 0, 1], 1)
    assert [(step["line"], step.get("other_lanes", False)) for step in write["before"]] == [(5, False), (6, True)]
    assert race["fix"].startswith("Nothing orders the write at a.cu:30 with the read at a.cu:31.")


def test_a_narrow_fence_is_named_with_the_scope_it_needs(folder):
    race, = races(folder.analyze(handover(1, "cta")))
    assert [(site["line"], site["scope"], site["needs"]) for site in race["blamed"]] == [(11, "cta", "gpu")]
    assert race["fix"] == ("Widen the fence at kernel.cu:11 to gpu scope (__threadfence()). "
                           "Checked by replaying the trace with this edit.")


def test_sites_and_kernels_fold_into_one_finding_for_two_lines(folder):
    trace = racy("first")
    add_race(trace, address=DATA + 8, opcode="unrolled")
    trace.launch("second")
    trace.store(10, DATA)
    trace.load(20, DATA, warp=1)
    race, = races(folder.analyze(trace))
    assert race["count"] == 3 * races(folder.analyze(racy()))[0]["count"]
    assert (race["kernels"], race["kinds"]) == (["first", "second"], ["missing-barrier", "unsynchronized"])
    assert (race["kind"], race["kernel"]) == ("unsynchronized", "first")


def test_sites_without_lines_stay_apart(folder):
    trace = Trace()
    trace.launch(grid=2)
    add_race(trace, stack=[])
    add_race(trace, address=DATA + 8, stack=[], size=8)
    found = races(folder.analyze(trace))
    assert [[(a["line"], a["instruction"]) for a in race["accesses"]] for race in found] == [
        [(None, 0), (None, 1)], [(None, 2), (None, 3)]]
    assert found[0]["fingerprint"] != found[1]["fingerprint"]


def test_a_host_copy_has_no_line():
    race = races(report_of("analyze", recording("race/memcpy_overwrites_input.bug")))[0]
    assert (race["kind"], race["accesses"][1]["op"], race["accesses"][1]["line"]) == ("cross-stream", "host_copy", None)
    assert race["allocation"]


def three_launches():
    trace = racy("_Z5alphaPi")
    trace.launch("_ZN2ns4betaIiEEvPT_")
    trace.store(30, 0, space="shared")
    trace.load(31, 0, space="shared", warp=1)
    trace.launch("gamma")
    trace.fence(40)
    return trace


@pytest.mark.parametrize("options, expected", [
    ([], [10, 30, 40]), (["--kernel", "alpha"], [10]), (["--kernel", "_Z5alphaPi"], [10]),
    (["--kernel", "alpha(int*)"], [10]), (["--kernel", "beta", "--kernel", "g*"], [30, 40]),
    (["--kernel", "ns::beta<int>"], [30]), (["--launch", "1"], [30]), (["--launch", "1-"], [30, 40]),
    (["--launch", "0-0,2"], [10, 40]), (["--space", "shared"], [30, 40]), (["--category", "race"], [10, 30]),
    (["--category", "advice"], [40])])
def test_filters(folder, options, expected):
    report = folder.analyze(three_launches(), *options)
    assert [lines(race)[0] for race in races(report)] + list(advice(report)) == expected
    assert report["summary"]["complete"]


def test_first_stops_and_says_so(folder):
    report = folder.analyze(three_launches(), "--first", "--fail-on", "never", status=3)
    assert [lines(race) for race in races(report)] == [[10, 20]]
    assert set(reasons(report)) == {"left-out"}


@pytest.mark.parametrize("level, for_error, for_advice", [("error", 1, 0), ("warning", 1, 0), ("note", 1, 1),
                                                          ("never", 0, 0)])
def test_fail_on(folder, level, for_error, for_advice):
    folder.analyze(racy(), "--fail-on", level, status=for_error)
    folder.analyze(handover(0), "--fail-on", level, status=for_advice)


def test_a_filter_that_leaves_nothing_is_not_clean(folder):
    assert reasons(folder.analyze(racy(), "--kernel", "absent", status=3)) == ["no-kernel"]
    assert reasons(folder.analyze(Trace(), status=3)) == ["no-kernel"]


def test_launches_that_the_user_excluded_are_counted_and_not_unchecked(folder):
    trace = handover(1)
    trace.launch("other", untraced="not selected", excluded=True)
    report = folder.analyze(trace, status=0)
    assert [(kernel["name"], kernel["launches"], kernel["checked"]) for kernel in report["kernels"]] == [
        ("kernel", 1, 1), ("other", 1, 0)]


def test_a_race_outranks_what_is_unchecked(folder):
    outcome = run("analyze", folder.trace(racy(), whole=False), status=1)
    assert reasons(outcome.json) == ["cut-short", "unfinished"]
    assert "incomplete" in outcome.stderr


@pytest.mark.parametrize("arguments, cause", [
    ([], "name a trace"), (["--format", "xml", "t"], "json, text, sarif, html"), (["--shard", "5/4", "t"], "0 to 4"),
    (["--shard", "1", "t"], "I/N"), (["--launch", "5-2", "t"], "--launch"), (["--threads", "-1", "t"], "--threads"),
    (["--frob"], "unknown option --frob"), (["t", "-o"], "needs a value"), (["absent.fpt"], "absent.fpt"),
    (["--source-root", "absent", "t"], "source root absent"), (["--space", "local", "t"], "global, shared, tensor;")])
def test_bad_usage(folder, arguments, cause):
    outcome = run("analyze", *arguments, cwd=folder.path, status=2)
    assert cause in outcome.stderr and not outcome.raw


def test_the_default_trace_is_the_one_that_record_writes(folder):
    run("convert", folder.trace(racy()), "-o", folder.path / "fencepost.fpt", status=0)
    for verb, status in [("analyze", 1), ("info", 0), ("stats", 0)]:
        run(verb, cwd=folder.path, status=status)
        run(verb, "-o", "fencepost.fpt", cwd=folder.path, status=2)


def test_output_never_destroys_a_file(folder):
    trace, earlier = folder.trace(racy()), folder.write("json", "earlier")
    run("analyze", trace, "-o", trace, status=2)
    run("analyze", trace, folder.write("jsonl", "junk"), "-o", earlier, status=2)
    assert (trace.read_text(), earlier.read_text()) == (racy().text(), "earlier")
    assert not run("analyze", trace, "-o", earlier, status=1).raw
    assert earlier.read_text() == run("analyze", trace).stdout
    assert "No space" in run("analyze", trace, "-o", "/dev/full", status=2).stderr


@pytest.mark.parametrize("handler, status", [(signal.SIG_DFL, -signal.SIGPIPE), (signal.SIG_IGN, 1)])
def test_a_closed_pipe_ends_quietly(folder, handler, status):
    reader, writer = os.pipe()
    os.close(reader)
    process = subprocess.run([FENCEPOST, "analyze", folder.trace(racy())], stdout=writer, stderr=subprocess.PIPE,
                             preexec_fn=lambda: signal.signal(signal.SIGPIPE, handler))
    os.close(writer)
    assert (process.returncode, process.stderr) == (status, b"")


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_color_unless_asked_not_to(folder, no_color):
    ours, theirs = pty.openpty()
    subprocess.run([FENCEPOST, "analyze", "--format", "text", folder.trace(racy())], stdout=theirs,
                   env={**os.environ, "TERM": "xterm", "NO_COLOR": no_color})
    assert (b"\x1b[" in os.read(ours, 4096)) == (not no_color)


def test_every_command_has_help_with_an_example():
    verbs = [line.split()[0] for line in run("--help").stdout.split("Commands:\n")[1].split("\n\n")[0].splitlines()]
    assert {"analyze", "explain", "diff", "merge", "info", "convert"} <= set(verbs)
    for verb in verbs:
        assert f"fencepost {verb} " in run(verb, "--help", status=0).stdout.split("Examples:")[1]
    assert "did you mean 'analyze'" in run("analyse", status=2).stderr

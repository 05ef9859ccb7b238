"""Nothing that went unchecked passes for clean, and every format says first what the report comes to."""
import json

import pytest

from helpers.command import run
from helpers.traces import DATA, Trace
from reports import racy, reasons, report_of


def clean(**header):
    trace = Trace(version=2, **header)
    trace.launch("alpha")
    trace.store(10, DATA)
    return trace


def died():
    trace = clean()
    trace.end_launch(error="CUDA_ERROR_LAUNCH_FAILED")
    return trace


@pytest.mark.parametrize("trace, verdict", [(clean(), "clean"), (racy(), "failed"), (died(), "incomplete")])
def test_every_format_leads_with_the_verdict(folder, trace, verdict):
    path = folder.trace(trace)
    assert next(iter(folder.analyze(path, "--fail-on", "never")["summary"].items())) == ("verdict", verdict)
    assert folder.text(path).startswith(f"{verdict}: ")
    assert run("analyze", "--format", "sarif", path).json["runs"][0]["properties"]["verdict"] == verdict
    assert f"<title>{verdict}: " in run("analyze", "--format", "html", path).stdout
    assert folder.diff(clean(), path)["verdict"] == verdict
    assert run("diff", "--format", "text", folder.saved(clean()), folder.saved(path)).stdout.startswith(f"{verdict}: ")


@pytest.mark.parametrize("format", ["text", "sarif", "html"])
def test_every_format_says_that_a_run_was_emulated(folder, format):
    saved = folder.saved(clean(emulated=True, seed=7))
    assert "was emulated, not on a GPU, with seed 7" in run("merge", "--format", format, saved).stdout
    assert "was emulated" not in run("merge", "--format", format, folder.saved(clean())).stdout


def test_so_do_json_diff_and_info(folder):
    path = folder.trace(clean(emulated=True, seed=7))
    report = folder.analyze(path)
    assert report["summary"]["emulated"] and report["traces"][0]["seed"] == "7"
    assert folder.diff(clean(), path)["emulated"] and run("info", "--format", "json", path).json["seed"] == "7"
    assert "emulated: on the processor, with seed 7" in run("info", path).stdout


def test_a_trace_with_no_launch_is_named_beside_a_good_one(folder):
    empty, good = folder.trace(Trace()), folder.trace(clean())
    report = report_of("analyze", empty, good, status=3)
    assert [(entry["reason"], entry["trace"]) for entry in report["unchecked"]] == [("no-kernel", str(empty))]
    assert report_of("merge", folder.saved(empty), folder.saved(good), status=3) == report


def test_a_launch_with_no_records_was_not_checked(folder):
    trace = clean()
    trace.launch("beta")
    report = folder.analyze(trace, status=3)
    assert (reasons(report), report["traces"][0]["checked"]) == (["untraced"], 1)


def test_launches_that_never_started_are_not_counted_as_checked(folder):
    trace = clean()
    for _ in range(3):
        trace.running = None
        trace.launch("beta")
    text = folder.text(folder.trace(trace, whole=False))
    assert "Checked 1 of 4 launches" in text and "beta: the launch never started (3 times)" in text


@pytest.mark.parametrize("filters", [["--kernel", "alpha", "--kernel", "alhpa"], ["--launch", "0,5"]])
def test_a_second_filter_that_matches_nothing(folder, filters):
    assert reasons(folder.analyze(clean(), *filters, status=3)) == ["no-match"]


def test_a_filter_need_match_in_only_one_trace(folder):
    traces = folder.trace(clean()), folder.trace(racy("beta"))
    assert not reasons(report_of("analyze", *traces, "--kernel=alpha", "--kernel=b*"))


def test_a_report_stays_incomplete_when_its_reasons_are_taken_out(folder):
    report = folder.analyze(died())
    for stripped in ({**report, "unchecked": []}, {key: report[key] for key in ("summary", "findings")}):
        path = folder.write("json", json.dumps(stripped))
        run("diff", folder.saved(clean()), path, status=3)
        run("merge", path, status=3)


def test_bare_analyze_reads_the_traces_of_child_processes(folder):
    """The parent launched nothing, which is no gap in the program's run."""
    for name, trace in [("fencepost.fpt", Trace()), ("fencepost.4242.fpt", clean())]:
        run("convert", folder.trace(trace), "-o", folder.path / name, status=0)
    run("analyze", cwd=folder.path, status=0)
    run("convert", folder.trace(racy()), "-o", folder.path / "fencepost.4242-2.fpt", status=0)
    run("analyze", cwd=folder.path, status=1)
    assert "but not the traces of other processes" in run("info", cwd=folder.path).stderr


@pytest.mark.parametrize("name, options, start", [
    ("r.html", [], "<!DOCTYPE"), ("R.HTM", [], "<!DOCTYPE"), ("r.txt", [], "clean: "), ("r.json", [], '{\n\t"format'),
    ("r.sarif", [], '{\n\t"$schema'), ("r.sarif.json", [], '{\n\t"$schema'), ("r.out", [], '{\n\t"format'),
    ("r.html", ["--format", "text"], "clean: "), ("r.json", ["--format", "sarif"], '{\n\t"$schema')])
def test_an_ending_tells_the_format_unless_that_is_given(folder, name, options, start):
    for arguments in ([*options, "-o", folder.path / name], ["-o", folder.path / name, *options]):
        run("analyze", folder.trace(clean()), *arguments, status=0)
        assert (folder.path / name).read_text().startswith(start)


@pytest.mark.parametrize("verb, name", [("analyze", "r.fpt"), ("analyze", "r.json.gz"), ("info", "r.html"),
                                        ("stats", "r.sarif")])
def test_a_misleading_ending_is_refused(folder, verb, name):
    assert name in run(verb, folder.trace(clean()), "-o", folder.path / name, status=2).stderr
    assert not (folder.path / name).exists()

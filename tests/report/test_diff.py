"""diff, --baseline, merge, and reading saved reports."""
import json
import os
import subprocess

import pytest

from helpers.command import FENCEPOST, FIXTURES, SANITIZED, run
from helpers.labels import advice, lines, races
from helpers.traces import DATA, Trace
from reports import VALIDATOR, add_race, fingerprints, handover, racy, recording, report_of, sizes

FROZEN = FIXTURES / "format-v1" / "report.json"


def clean(kernel="kernel", **launch):
    trace = Trace()
    trace.launch(kernel, **launch)
    trace.store(10, DATA)
    return trace


def two_races():
    trace = racy()
    add_race(trace, 3, 4, DATA + 8)
    return trace


def test_new_fixed_and_unchanged(folder):
    bug, ok = recording("race/flag_block_fence.bug"), recording("race/flag_block_fence.ok")
    assert sizes(folder.diff(ok, bug, status=1)) == {"new": 1}
    assert sizes(folder.diff(bug, ok, status=0)) == {"fixed": 1}
    assert sizes(folder.diff(bug, bug, status=0)) == {"unchanged": 1}
    folder.diff(ok, bug, "--fail-on", "never", status=0)
    text = run("diff", "--format", "text", folder.saved(racy()), folder.saved(two_races())).stdout
    assert "1 new:\nkernel.cu:3: error" in text and "1 unchanged:\nkernel.cu:10: error" in text


def test_what_the_new_report_could_not_see_is_not_fixed(folder):
    two_launches = clean()
    two_launches.launch()
    two_launches.store(10, DATA)
    old = folder.saved(racy())
    for new, status in [(folder.saved(clean("other")), 0), (folder.saved(clean(sampled=True)), 3),
                        (folder.saved(folder.trace(clean(), whole=False)), 3),
                        (folder.saved(two_launches, "--launch", "1"), 0),
                        (folder.saved(racy(), "--space", "shared"), 0),
                        (folder.saved(racy(), "--category", "advice"), 0),
                        (folder.saved(clean(), "--shard", "0/2"), 3)]:
        diff = run("diff", old, new, status=status).json
        assert sizes(diff) == {"unverified": 1} and diff["unverified"][0]["unverified_because"]


def test_advice_that_is_withheld_is_not_fixed(folder):
    trace = handover(0)
    add_race(trace, 3, 4, DATA + 8)
    assert sizes(folder.diff(handover(0), trace)) == {"new": 1, "unverified": 2}


def test_a_suppressed_finding_is_not_fixed(folder):
    hidden = folder.saved(racy(), "--suppressions", folder.write("supp", "line=10"))
    assert sizes(run("diff", folder.saved(racy()), hidden, status=0).json) == {"unchanged": 1}


def test_a_note_that_became_an_error_is_new(folder):
    old = folder.analyze(racy())
    old["findings"][0]["severity"] = "note"
    path = folder.write("json", json.dumps(old))
    assert sizes(run("diff", path, folder.saved(racy()), status=1).json) == {"new": 1}
    folder.analyze(racy(), "--baseline", path, status=1)


def test_a_baseline_fails_only_on_what_is_new(folder):
    baseline = folder.saved(racy())
    assert folder.analyze(racy(write=15, read=25), "--baseline", baseline, status=0)["summary"]["in_baseline"] == 1
    report = folder.analyze(two_races(), "--baseline", baseline, status=1)
    assert [(lines(race), race["baseline"]) for race in races(report)] == [([3, 4], "new"), ([10, 20], "unchanged")]
    assert "kernel.cu:10" not in folder.text(two_races(), "--baseline", baseline)
    run("analyze", folder.trace(racy(), whole=False), "--baseline", baseline, status=3)


def test_merge_unites_races_and_equals_one_analysis_of_all(folder):
    traces = list(map(folder.trace, (racy(), two_races(), racy("other", "other.cu"), handover(0, file="h.cu"))))
    whole = report_of("analyze", *traces)
    assert [(race["accesses"][0]["file"], lines(race)) for race in races(whole)] == [
        ("kernel.cu", [3, 4]), ("kernel.cu", [10, 20]), ("other.cu", [10, 20])]
    assert races(whole)[1]["count"] == 2 * races(whole)[0]["count"]
    a, b, c, d = map(folder.saved, traces)
    assert report_of("merge", d, c, b, a, status=1) == whole
    pairs = [folder.write("json", run("merge", *pair).stdout) for pair in [(a, c), (d, b)]]
    assert report_of("merge", *pairs) == whole


def test_merge_folds_a_race_whose_lines_moved_but_not_one_in_another_folder(folder):
    race, = races(report_of("merge", folder.saved(racy()), folder.saved(racy(write=12, read=22))))
    assert race["also_at"] == ["kernel.cu:12 and kernel.cu:22"]
    assert len(races(report_of("merge", folder.saved(racy(file="/a/k.cu")), folder.saved(racy(file="/b/k.cu"))))) == 2


def test_merge_keeps_races_without_lines_apart(folder):
    reports = [folder.saved(racy(stack=[], opcode=f"at pc {pc}")) for pc in (16, 32, 16)]
    assert len(races(report_of("merge", *reports))) == 2


@pytest.mark.parametrize("format", ["json", "text", "sarif"])
def test_merge_of_one_report_changes_nothing(folder, format):
    path = recording("race/crash")
    assert run("merge", "--format", format, folder.saved(path)).raw == run("analyze", "--format", format, path).raw


def test_merge_refuses_reports_with_other_filters(folder):
    filtered = folder.saved(racy(), "--space", "shared")
    assert f"{filtered}: made with another --space" in run("merge", folder.saved(racy()), filtered, status=2).stderr


@pytest.mark.parametrize("resave", [lambda text: b"\xef\xbb\xbf" + text, lambda text: text.replace(b"\n", b"\r\n"),
                                    lambda text: b"\n\n" + text.replace(b"\n", b"\n\n"), bytes.rstrip])
def test_reports_read_the_same_however_saved(resave):
    assert run("merge", "-", stdin=resave(FROZEN.read_bytes())).raw == run("merge", FROZEN).raw


@pytest.mark.parametrize("text, cause", [
    ("", "empty"), ('{\n"findings": [\n{"a" 1}]}', "line 3: not valid JSON"), ('{"runs": []}', "not a report"),
    ('{"findings": []}\n{"findings": []}', "line 2: text after"),
    ('{"findings": [3]}', ".findings[0] has no fingerprint"),
    ('{"findings": [{"fingerprint": "a", "severity": "grave"}]}', "no severity"),
    ('{"format": "fencepost-report", "version": 2, "findings": {}}', "version 2, and this build reads 1"),
    (Trace().text(), "not a report"), pytest.param("[" * 5000, "not valid JSON", id="deep")])
def test_a_bad_report_is_named_with_its_cause(folder, text, cause):
    bad = folder.write("json", text)
    for arguments in [("merge", bad), ("diff", FROZEN, bad), ("analyze", "--baseline", bad, recording("race/crash"))]:
        outcome = run(*arguments, status=2)
        assert f"{bad}: " in outcome.stderr and cause in outcome.stderr and not outcome.raw


@pytest.mark.parametrize("junk", [None, -1, "text", [[]], {}, 1e300])
def test_members_of_the_wrong_type_crash_nothing(folder, junk):
    def spoiled(value, depth):
        if isinstance(value, list):
            return [spoiled(item, depth) for item in value]
        if not isinstance(value, dict):
            return value
        keep = ("findings", "fingerprint", "severity", "category")
        return {key: spoiled(item, depth - 1) if depth or key in keep else junk for key, item in value.items()}

    for depth in range(4):
        path = folder.write("json", json.dumps(spoiled(json.loads(FROZEN.read_text()), depth)))
        for format in ("json", "text", "sarif", "html"):
            outcome = run("merge", "--format", format, path, path)
            assert outcome.raw or outcome.stderr
        run("diff", "--format", "text", path, FROZEN)


def test_reports_too_large_to_read_in_one_piece(folder):
    trace = Trace()
    trace.launch(grid=2)
    for i in range(1000):
        add_race(trace, 2 * i + 1, 2 * i + 2, DATA + 4 * i)
    path = folder.write("json", run("analyze", folder.trace(trace)).stdout)
    assert sizes(run("diff", path, path, status=0).json) == {"unchanged": 1000}
    merged = races(run("merge", path, path, status=1).json)
    assert [lines(race) for race in merged] == [[2 * i + 1, 2 * i + 2] for i in range(1000)]


@pytest.mark.skipif(SANITIZED or not os.path.exists("/usr/bin/time"), reason="needs GNU time, and no sanitizer")
def test_a_finding_takes_under_three_kilobytes_to_write_or_to_read(folder):
    trace, path = Trace(), folder.path / "large.json"
    trace.launch(grid=2)
    for line in range(1, 161):
        trace.store(line, DATA)
        trace.load(1000 + line, DATA, block=1)
    for arguments in (["analyze", folder.trace(trace), "-o", path], ["merge", path, "-o", os.devnull]):
        measured = subprocess.run(["/usr/bin/time", "-f", "%M", FENCEPOST, *arguments], capture_output=True)
        assert measured.returncode == 1 and int(measured.stderr.split()[-1]) < 3 * 160 * 160


def test_the_frozen_report_still_opens_and_its_fingerprints_still_hold(folder):
    frozen = json.loads(FROZEN.read_text())
    VALIDATOR.validate(frozen)
    merged = report_of("merge", FROZEN, status=1)
    assert fingerprints(merged["findings"]) == fingerprints(frozen["findings"]) and advice(merged) == advice(frozen)
    assert merged["summary"]["suppressed"] == frozen["summary"]["suppressed"] == 1
    traces = [FIXTURES / trace["name"] for trace in frozen["traces"]]
    today = report_of("analyze", *traces)
    assert sorted(item.get("identity", {}).get("v1", item["fingerprint"]) for item in today["findings"]) == (
        fingerprints(frozen["findings"] + frozen["suppressed"]))
    diff = run("diff", FROZEN, folder.write("json", json.dumps(today))).json
    assert sizes(diff) == {"unchanged": len(frozen["findings"]), "new": len(frozen["suppressed"])}
    assert advice(report_of("merge", FROZEN, folder.write("json", json.dumps(today)))) == advice(frozen)

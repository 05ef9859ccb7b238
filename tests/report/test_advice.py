"""Advice is chosen over lines, launches and traces, and is withheld wherever the evidence has a hole."""
import json

import pytest

from helpers.command import run
from helpers.labels import advice
from helpers.traces import DATA, Trace
from reports import add_handover, add_race, handover, reasons, recording, report_of

NARROWED = {11: "cta", 21: "cta"}


def withheld(report):
    return {line["site"]["line"]: line["withheld"] for line in report["kept"]}


def test_advice_says_what_supports_it(folder):
    trace = handover(0)
    trace.launch(grid=2)
    add_handover(trace, 0)
    report = folder.analyze(trace, status=0)
    assert advice(report) == NARROWED
    assert [(item["from"], item["executions"], item["launches"], item["speculative"])
            for item in report["findings"]] == [("gpu", 2, 2, False)] * 2


def test_advice_is_ranked_by_executions_times_saving(folder):
    trace = Trace()
    trace.launch()
    for line, scope, times in [(1, "cta", 5), (2, "gpu", 1), (3, "sys", 1), (4, "gpu", 3)]:
        for _ in range(times):
            trace.fence(line, scope)
    assert list(advice(folder.analyze(trace))) == [4, 3, 2, 1]


def test_the_fence_offered_for_a_cluster_is_as_strong_as_the_one_it_replaces():
    findings = report_of("analyze", recording("scope/cluster_handoff"))["findings"]
    assert [item["fix"].split(": ")[1] for item in findings] == ["fence.sc.cluster."] * 2


def test_a_kept_fence_has_the_pair_that_needs_it(folder):
    kept = folder.analyze(handover(1))["kept"]
    assert [(line["site"]["line"], line["need"]["scope"], line["need"]["reason"]) for line in kept] == [
        (11, "gpu", "release"), (21, "gpu", "acquire")]
    assert [access["line"] for access in kept[0]["need"]["accesses"]] == [12, 20]


@pytest.mark.parametrize("file", ["kernel.cu", "/another/checkout/kernel.cu"])
def test_one_run_that_needs_a_fence_withdraws_the_advice(folder, file):
    local, crossing = handover(0), handover(1, file=file)
    assert not advice(folder.analyze(local, folder.trace(crossing)))
    for pair in [(local, crossing), (crossing, local)]:
        assert not advice(report_of("merge", *map(folder.saved, pair)))
    assert len(report_of("merge", folder.saved(local), folder.saved(handover(0, file=file)))["findings"]) == 2


def test_merge_chooses_again_where_either_of_two_fences_will_do(folder):
    def with_second_fence(release):
        """Lines 11 and 13 both run; `release` are those that stand between the data and the flag."""
        trace = handover(1)
        first = next(i for i, item in enumerate(trace.lines) if item.get("op") == "fence")
        rest, trace.lines[first + 2:] = trace.lines[first + 2:], []
        site = trace.site("fence", 13, scope="gpu", order="sc")
        fence = {**trace.lines[first + 1], "site": site}
        trace.lines += [fence, *rest] if 13 in release else [*rest, fence]
        return folder.saved(trace)

    both, only_first = with_second_fence({11, 13}), with_second_fence({11})
    assert advice(json.loads(both.read_text())) == {11: None}
    assert advice(report_of("merge", both, only_first)) == {13: None}


def died(trace):
    trace.end_launch(error="CUDA_ERROR_LAUNCH_FAILED")


def abnormal(trace):
    trace.end_launch()
    trace.event("end", abnormal="killed by SIGKILL")


HOLES = {
    "died": died,
    "cut-short": abnormal,
    "untraced": lambda trace: trace.launch(untraced="no PTX"),
    "sampled": lambda trace: trace.launch(sampled=True),
    "gap": lambda trace: trace.event("gap", launch=0, reason="lost"),
    "unsupported": lambda trace: trace.record("unsupported", 50, opcode="suld.b"),
}


@pytest.mark.parametrize("reason", HOLES)
def test_a_hole_withholds_advice_and_is_never_clean(folder, reason):
    trace = handover(0)
    HOLES[reason](trace)
    path = folder.trace(trace, whole=reason != "cut-short")
    report = folder.analyze(path, "--speculative", status=3)
    assert reasons(report) == [reason]
    assert withheld(report) == {11: [reason], 21: [reason]} and not report["findings"]
    assert not advice(report_of("merge", folder.saved(handover(0)), folder.saved(path), status=3))


def test_a_gap_outside_any_launch_withholds_everything(folder):
    trace = handover(0)
    trace.event("gap", reason="a kernel file is missing")
    assert withheld(folder.analyze(trace, status=3)) == {11: ["gap"], 21: ["gap"]}


def test_an_error_withholds_advice_for_its_kernel_only_even_if_hidden(folder):
    trace = handover(0)
    add_race(trace, 30, 31, DATA + 64)
    trace.launch("other")
    trace.fence(40)
    for options in [[], ["--category", "advice"], ["--space", "shared"],
                    ["--suppressions", folder.write("supp", "line=30")]]:
        report = folder.analyze(trace, *options)
        assert advice(report) == {40: None} and withheld(report) == {11: ["error"], 21: ["error"]}


def test_an_error_in_another_trace_withholds_it_too(folder):
    other = Trace()
    other.launch(grid=2)
    add_race(other, 30, 31)
    assert not advice(folder.analyze(handover(0), folder.trace(other)))


def test_launches_left_out_withhold_it(folder):
    trace = handover(0)
    trace.launch(grid=2)
    add_handover(trace, 1)
    assert withheld(folder.analyze(trace, "--launch", "0", status=0)) == {11: ["left-out"], 21: ["left-out"]}


def test_a_function_that_an_unchecked_kernel_may_call_keeps_its_fence(folder):
    trace = Trace()
    trace.launch(grid=2)
    add_handover(trace, 0, function="publish")
    trace.launch("other", grid=2)
    add_handover(trace, 1, function="publish")
    assert "unseen-caller" in withheld(folder.analyze(trace, "--kernel", "kernel"))[11]


@pytest.mark.parametrize("copy", [{"function": "other"},
                                  {"stack": [{"file": "kernel.cu", "line": 11}, {"file": "kernel.cu", "line": 90}]}])
def test_a_copy_that_never_ran_withholds_it_until_some_trace_runs_it(folder, copy):
    trace, other = handover(0), Trace()
    trace.site("fence", 11, scope="gpu", order="sc", **copy)
    report = folder.analyze(trace)
    assert (advice(report), withheld(report)) == ({21: "cta"}, {11: ["idle-copy"]})
    other.launch(copy.get("function", "kernel"))
    other.fence(11, **copy)
    other.site("fence", 21, scope="gpu", order="sc", function="kernel")
    assert advice(report_of("merge", folder.saved(trace), folder.saved(other))) == NARROWED


def test_one_header_under_two_paths_is_one_line(folder):
    trace = handover(0, file="/src/sync.cuh")
    trace.file = "/src/app/../sync.cuh"
    trace.launch("other", grid=2)
    add_handover(trace, 1)
    assert not advice(folder.analyze(trace))


def test_a_restricted_fence_gets_none(folder):
    trace = Trace()
    trace.launch()
    trace.fence(5, "cluster", "release", opcode="fence.mbarrier_init.release.cluster")
    assert not advice(folder.analyze(trace))


def test_without_lines_only_a_fence_that_has_no_twin_gets_firm_advice(folder):
    trace = Trace()
    trace.launch()
    trace.fence(0, stack=[], opcode="membar.gl")
    assert list(advice(folder.analyze(trace)).values()) == [None]
    trace.site("fence", 0, stack=[], opcode="membar.gl", scope="gpu", order="sc", function="other")
    assert withheld(folder.analyze(trace)) == {None: ["no-lines"]}


def test_a_report_without_evidence_withdraws_the_advice_of_others_and_says_so(folder):
    bare = folder.analyze(handover(0))
    del bare["evidence"]
    path = folder.write("json", json.dumps(bare))
    merged = report_of("merge", folder.saved(handover(0)), path, status=3)
    assert not advice(merged) and reasons(merged) == ["no-evidence"] and str(path) in merged["unchecked"][0]["detail"]
    assert advice(report_of("merge", path, status=0)) == advice(bare) != {}


def test_speculative_advice_is_added_and_marked():
    path = recording("scope/volatile_data_flag")
    assert not report_of("analyze", path)["findings"]
    findings = report_of("analyze", "--speculative", path, status=0)["findings"]
    assert findings and all(item["speculative"] and item["basis"] == "plain-reader" for item in findings)
    assert "PTX does not promise" in run("explain", path, findings[0]["fingerprint"], status=0).stdout


def test_an_unordered_trace_gets_speculative_advice_only(folder):
    trace = Trace(unordered=True)
    trace.launch()
    trace.store(10, DATA)
    trace.fence(11)
    assert withheld(folder.analyze(trace)) == {11: ["unordered"]}
    item, = folder.analyze(trace, "--speculative")["findings"]
    assert (item["speculative"], item["basis"]) == (True, "order-free")

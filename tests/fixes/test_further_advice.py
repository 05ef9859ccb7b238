"""Advice on orders, for some instantiations only, and beside a race."""
import json

import pytest

from cures import launched, report_on
from helpers import labels
from helpers.command import FIXTURES, run
from helpers.traces import DATA, FLAG, LOCK


def orders(report):
    return {item["site"]["line"]: item["to_order"] for item in report["further_advice"] if "to_order" in item}


def scopes(report):
    return {item["site"]["line"]: item["to"] for item in report["further_advice"] if "to_order" not in item}


def seq_cst(t, op, line, address, block=0, **fields):
    """As libcu++ does it."""
    t.fence(line, block=block)
    if op == "atomic":
        t.atomic(line, address, order="acquire", block=block, **fields)
    else:
        t.access(op, line, address, "acquire" if op == "load" else "relaxed", block=block, **fields)


def hand_over(t=None):
    t = t or launched(2)
    t.store(1, DATA)
    seq_cst(t, "store", 2, FLAG, value=1)
    seq_cst(t, "load", 3, FLAG, 1, result=1)
    t.load(4, DATA, block=1)
    return t


def fenced_hand_over(t, **reader):
    t.store(1, DATA)
    t.fence(2)
    t.store(3, FLAG, "volatile", value=1)
    t.load(4, FLAG, "volatile", result=1, **reader)
    t.fence(5, **reader)
    t.load(6, DATA, **reader)
    return t


def test_a_hand_over_needs_only_release_and_acquire():
    report = report_on(hand_over())
    assert orders(report) == {2: "release", 3: "acquire"} and not report["findings"]
    assert [(item["from_order"], item["saving_ns"]) for item in report["further_advice"]] == [("sc", 352), ("sc", 0)]
    assert (report["summary"]["advice"], report["summary"]["further_advice"]) == (0, 2)


def test_further_advice_never_fails_a_run():
    run("analyze", "--fail-on", "note", "-", stdin=hand_over().text().encode(), status=0)


def test_fences_of_a_hand_over_need_only_be_acq_rel():
    assert orders(report_on(fenced_hand_over(launched(2), block=1))) == {2: "acq_rel", 5: "acq_rel"}


def test_store_buffering_keeps_every_seq_cst_atomic():
    t = launched(2)
    for block in 0, 1:
        seq_cst(t, "store", 1, FLAG + 4 * block, block, value=1)
    for block in 0, 1:
        seq_cst(t, "load", 2, FLAG + 4 * (1 - block), block, result=1)
    assert orders(report_on(t)) == {}


def test_flags_of_dekkers_algorithm_keep_their_order_though_they_look_like_locks():
    t = launched(2)
    for block in 0, 1:
        seq_cst(t, "atomic", 1, FLAG + 4 * block, block, rmw="exch", value=1, result=0)
        seq_cst(t, "load", 2, FLAG + 4 * (1 - block), block, result=0)
        seq_cst(t, "store", 4, FLAG + 4 * block, block, value=0)
    assert orders(report_on(t)) == {}


def test_one_lock_needs_only_acquire_and_release():
    t = launched(2)
    for block in 0, 1:
        seq_cst(t, "atomic", 1, LOCK, block, rmw="exch", value=1, result=0)
        t.store(2, DATA, block=block)
        seq_cst(t, "store", 3, LOCK, block, value=0)
    assert orders(report_on(t)) == {1: "acquire", 3: "release"}


def test_a_fence_that_a_barrier_carries_to_the_flag_stays_sc():
    report = run("analyze", FIXTURES / "race" / "all_fence_then_barrier.ok.jsonl.zst").json
    assert 14 not in orders(report)


@pytest.mark.parametrize("blocks", [2, 100])
@pytest.mark.parametrize("case, order", [("counts", "relaxed"), ("read", "acq_rel"), ("managed", "acq_rel")])
def test_a_counter_that_nobody_reads_may_be_relaxed(blocks, case, order):
    t = launched(blocks)
    if case == "managed":
        t.alloc(FLAG, memory="managed")
    for block in range(blocks):
        t.load(1, DATA, block=block)
        seq_cst(t, "atomic", 2, FLAG, block, rmw="add", value=1, result=block, modifiers=["unused"])
    if case == "read":
        t.load(3, FLAG, "acquire", result=blocks, block=blocks - 1)
    assert orders(report_on(t)) == {2: order}


def test_a_compare_and_swap_that_always_failed_still_releases():
    t = launched(2)
    for block in 0, 1:
        t.store(1, DATA + 4 * block, block=block)
        seq_cst(t, "atomic", 2, LOCK, block, rmw="cas", value=1, value2=5, result=0)
    assert orders(report_on(t)) == {2: "acq_rel"}


def test_a_line_with_two_operations_gets_no_order():
    t = hand_over()
    seq_cst(t, "load", 2, FLAG, result=1)
    assert 2 not in orders(report_on(t))


def test_the_fence_of_an_atomic_on_shared_memory_is_not_removed():
    t = launched()
    seq_cst(t, "store", 1, 0, space="shared", value=1)
    report = report_on(t)
    assert (labels.advice(report), orders(report)) == ({1: "cta"}, {1: "relaxed"})


def test_advice_for_the_instantiations_that_ran_is_named_and_kept_apart():
    t = launched(kernel="sum<1>")
    t.site("fence", 2, order="sc", scope="gpu", function="sum<2>")
    report = report_on(fenced_hand_over(t, warp=1))
    assert labels.advice(report) == {5: "cta"} and scopes(report) == {2: "cta"}
    partial = [item for item in report["further_advice"] if item["for_instantiations"]]
    assert all("only for sum<1>" in item["fix"] and item["site"]["line"] == 2 for item in partial) and partial
    assert [item["withheld"] for item in report["kept"]] == [["idle-copy"]]


def test_a_call_that_a_running_kernel_skipped_still_withholds_advice():
    t = launched()
    t.site("fence", 2, order="sc", scope="gpu", stack=[{"file": "kernel.cu", "line": line} for line in (2, 50)])
    report = report_on(fenced_hand_over(t, warp=1))
    assert not scopes(report) and 2 not in orders(report)


@pytest.mark.parametrize("space, advice", [("shared", {2: "cta", 5: "cta", 9: "cta"}), ("global", {})])
def test_a_race_withholds_only_what_its_cure_could_need(space, advice):
    t = fenced_hand_over(launched(), warp=1)
    t.store(7, DATA + 64 if space == "global" else 0, space=space)
    t.load(8, DATA + 64 if space == "global" else 0, space=space, warp=1)
    t.fence(9)
    report = report_on(t)
    assert (scopes(report), orders(report), labels.advice(report)) == (advice, {}, {})
    assert all(item["beside_race"] for item in report["further_advice"])


def test_advice_says_why_and_what_it_saves():
    t = fenced_hand_over(launched(2), block=1)
    t.fence(9)
    t.launch("other", grid=2)
    t.store(11, DATA)
    t.fence(12)
    t.fence(13)
    t.store(14, FLAG, "relaxed", value=2)
    t.load(15, FLAG, "relaxed", result=2, block=1)
    why = {item["site"]["line"]: (item["why"], item["saving_ns"]) for item in report_on(t)["findings"]}
    assert "no flag" in why[9][0] and "kernel.cu:13" in why[12][0] and why[9][1] == why[12][1] == 352


def test_evidence_that_release_0_1_saved_gives_no_order(tmp_path):
    report = report_on(hand_over())
    (tmp_path / "new.json").write_text(json.dumps(report))
    assert orders(run("merge", tmp_path / "new.json").json) == orders(report)
    for line in report["evidence"]["lines"]:
        del line["form"], line["reached"]
    (tmp_path / "old.json").write_text(json.dumps(report))
    assert orders(run("merge", tmp_path / "new.json", tmp_path / "old.json").json) == {}

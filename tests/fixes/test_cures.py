"""What the search for a cure finds, and what it must not prescribe."""
import json

import pytest

from cures import cures, edits, launched, races, report_on
from helpers import labels
from helpers.command import run
from helpers.traces import ALL, DATA, FLAG

BAR = 0x400


def every_warp(trace, op, line, first=0, block=0, warps=(0, 1), **fields):
    """Thread T touches word `first` + T of shared memory."""
    for warp in warps:
        trace.access(op, line, 4 * (first + 32 * warp), space="shared", stride=4, block=block, warp=warp,
                     **{"mask": ALL, **fields})


def exchange(trace, block=0):
    every_warp(trace, "store", 10, block=block)
    every_warp(trace, "load", 20, 16, block=block)
    return trace


def test_a_ticket_gets_a_fence_on_each_side_and_its_data_is_not_made_atomic():
    t = launched(2)
    for block in 0, 1:
        t.access("reduce", 8, DATA, "relaxed", rmw="add", value=1, block=block)
        t.atomic(14, FLAG, "add", 1, block, block=block)
    t.load(20, DATA, block=1)
    race, = races(t)
    assert (race["kind"], edits(race)) == ("missing-fence", "add-fence before 14, add-fence after 14")
    assert race["fix"] == ("Add __threadfence() before kernel.cu:14; and add __threadfence() after kernel.cu:14. "
                           "Checked by replaying the trace with these edits.")


@pytest.mark.parametrize("release, acquire, cure", [("relaxed", "acquire", "at 11"), ("release", "relaxed", "at 20")])
def test_only_the_missing_side_of_a_hand_over_is_edited(release, acquire, cure):
    t = launched(2)
    t.store(10, DATA)
    t.store(11, FLAG, release, value=1)
    t.load(20, FLAG, acquire, result=1, block=1)
    t.load(21, DATA, block=1)
    assert cures(t) == [f"strengthen-order {cure}"]


def test_a_warp_barrier_is_no_cure_if_other_blocks_race_too():
    t = launched(2, block=32)
    t.store(15, DATA)
    t.load(23, DATA, mask=2)
    t.load(23, DATA, block=1)
    race, = races(t)
    assert not race["edits"] and "different blocks" in race["fix"] and "Add" not in race["fix"]


def test_warps_in_different_roles_get_no_block_barrier():
    t = launched()
    every_warp(t, "store", 10, warps=[0])
    every_warp(t, "load", 20, -32, warps=[1])
    race, = races(t)
    assert not race["edits"] and "different roles" in race["fix"]


def test_no_barrier_goes_into_loops_that_differ_in_length():
    t = launched()
    for warp, turns in (0, 3), (1, 2):
        for _ in range(turns):
            every_warp(t, "store", 10, warps=[warp])
            every_warp(t, "load", 20, 32 - 64 * warp, warps=[warp])
    assert cures(t) == [""]


def test_no_barrier_goes_between_a_wait_and_the_signal_that_it_waits_for():
    t = launched()
    every_warp(t, "store", 10, warps=[1])
    every_warp(t, "load", 20, -32, warps=[1])
    t.store(30, FLAG, "volatile", value=1, warp=1)
    t.load(5, FLAG, "volatile", result=1, polls=True)
    every_warp(t, "store", 10, warps=[0])
    every_warp(t, "load", 20, 32, warps=[0])
    assert [edit["edit"] for race in races(t) for edit in race["edits"] if "block" in edit["edit"]] == []


def test_a_barrier_is_no_cure_for_lost_updates():
    t = launched()
    for op, line in ("load", 10), ("store", 11):
        for warp in 0, 1:
            t.access(op, line, 0, space="shared", warp=warp, mask=ALL, agree=True)
    assert cures(t) == ["", ""]


def test_a_fence_that_only_makes_volatile_data_look_like_a_flag_is_no_cure():
    t = launched(2)
    t.load(9, FLAG, "volatile", result=0, polls=True)
    t.store(10, DATA, "volatile", value=1)
    t.load(20, DATA, "volatile", result=1, block=1)
    assert cures(t) == [""]


def test_a_line_that_races_with_itself_is_split():
    t = launched(block=32)
    for step in 2, 1:
        t.load(13, FLAG, mask=ALL)
        every_warp(t, "load", 14, step, warps=[0])
        every_warp(t, "store", 14, warps=[0])
    assert cures(t) == ["add-warp-barrier before-write 14, add-warp-barrier after 14"]


def test_a_write_that_wgmma_reads_needs_both_a_proxy_fence_and_a_barrier():
    t = launched(block=128)
    every_warp(t, "store", 12, warps=range(4))
    for op in "wgmma_read", "wgmma_commit", "wgmma_wait":
        for warp in range(4):
            operand = {"address": 0, "space": "shared", "value": 512} if op == "wgmma_read" else {}
            t.record(op, 21, warp=warp, mask=ALL, **operand)
    assert cures(t) == ["add-proxy-fence after 12, add-block-barrier after 12"]


def test_an_edited_tensor_map_needs_a_release_and_an_acquire_of_its_own_proxy():
    t = launched()
    t.store(10, DATA)
    t.barrier(11)
    t.load(12, DATA, size=128, modifiers=["tensormap"], warp=1)
    race, = races(t)
    assert [(edit["code"], edit["line"]) for edit in race["edits"]] == [
        ("fence.proxy.tensormap::generic.release.gpu", 10), ("fence.proxy.tensormap::generic.acquire.gpu", 12)]


@pytest.mark.parametrize("committed, cure", [(True, "add-wait after 11"),
                                             (False, "add-commit after 10, add-wait after 10")])
def test_a_copy_that_nobody_waits_for_gets_a_wait(committed, cure):
    t = launched()
    t.record("copy_write", 10, 0, "shared", size=4)
    if committed:
        t.record("copy_commit", 11)
    t.barrier(12)
    t.load(13, 0, space="shared", warp=1)
    assert cures(t) == [cure]


def test_a_wait_that_ends_only_reads_is_named():
    t = launched(2)
    t.record("bulk_write", 16, DATA, value=128)
    t.record("bulk_commit", 17)
    t.record("bulk_wait", 19, pending=0, modifiers=["reads"])
    t.store(23, FLAG, "release", value=1)
    t.load(25, FLAG, "acquire", result=1, block=1)
    t.load(26, DATA, block=1)
    assert cures(t) == ["wait-for-writes at 19"]


def test_a_wait_with_a_stale_parity_is_named():
    t = launched()
    t.record("mbarrier_init", 17, BAR, "shared", value=1)
    t.barrier(18)
    arrival = {"warp": 1, "value": 1, "order": "release"}
    wait = {"result": 0, "order": "acquire"}
    t.record("mbarrier_arrive", 25, BAR, "shared", **arrival)
    t.record("mbarrier_wait", 28, BAR, "shared", **wait)
    t.record("mbarrier_wait", 28, BAR, "shared", **wait)
    t.store(34, 0, space="shared")
    t.load(24, 0, space="shared", warp=1)
    t.record("mbarrier_arrive", 25, BAR, "shared", **arrival)
    assert cures(t) == ["fix-parity at 28"]


def test_a_read_only_load_is_made_a_plain_one():
    t = launched()
    t.store(10, DATA)
    t.barrier(11)
    t.load(12, DATA, "readonly", warp=1)
    assert cures(t) == ["load-normally at 12"]


def two_launches(**second):
    t = launched(kernel="fill", stream=1, in_graph=second.get("in_graph"))
    t.store(6, DATA)
    t.launch("consume", **second)
    t.load(10, DATA)
    return t


@pytest.mark.parametrize("second, words", [
    ({"stream": 2}, "Make the launch of consume in stream 2 wait for the launch of fill in stream 1"),
    ({"stream": 2, "in_graph": True}, "Add an edge to the graph, from the launch of fill to the launch of consume"),
])
def test_two_launches_are_put_in_order(second, words):
    race, = races(two_launches(**second))
    assert race["fix"].startswith(words) and race["fix_checked"] == "trace"


def test_a_dependent_launch_waits_before_its_read():
    t = launched(kernel="fill", stream=1)
    t.record("dependent_trigger", 5)
    t.store(6, DATA)
    t.launch("consume", stream=1, dependent=True)
    t.load(10, DATA)
    race, = races(t)
    assert race["fix"].startswith("Add cudaGridDependencySynchronize() before kernel.cu:10.")


def test_a_large_launch_is_checked_on_some_blocks_and_says_so():
    t = launched(4096)
    for block in range(4096):
        exchange(t, block)
    race, = races(t)
    assert (edits(race), race["fix_checked"]) == ("add-block-barrier after 10", "blocks")
    assert "some blocks of the launch" in race["fix"]


def test_a_long_block_is_checked_on_some_phases():
    t = launched()
    for _ in range(8000):
        exchange(t).barrier(30)
    assert cures(t) == ["add-block-barrier after 10"]


def test_the_search_is_bounded_and_says_where_it_stopped():
    t = launched()
    for line in range(1, 120, 2):
        every_warp(t, "store", line)
        every_warp(t, "load", line + 1, 16)
    outcomes = {(bool(race["edits"]), "No fix was checked" in race["fix"]) for race in races(t)}
    assert outcomes == {(True, False), (False, True)}


def test_findings_that_one_edit_cures_are_a_group_and_are_told_once(tmp_path):
    t = exchange(launched())
    every_warp(t, "load", 21, 8)
    t.load(40, DATA)
    t.store(41, DATA, warp=1)
    assert [bool(race["fix_group"]) for race in races(t)] == [True, True, False]
    text = run("analyze", "--format", "text", t.save(tmp_path / "t.jsonl")).stdout
    assert text.count("    fix: Add __syncthreads() after kernel.cu:10.") == 1 and "also serves 1 other finding" in text


@pytest.mark.parametrize("other, same", [(7, True), (8, False), (None, False)])
def test_stores_of_one_value_are_told_as_such(other, same):
    t = launched(2)
    t.store(10, DATA, stores_constant=True, constant=7)
    t.store(20, DATA, block=1, stores_constant=other is not None, constant=other)
    race, = races(t)
    assert (race["severity"], race["same_value"], "same value" in race["message"]) == ("error", same, same)


def test_a_merge_keeps_the_edits(tmp_path):
    report = report_on(exchange(launched()))
    (tmp_path / "a.json").write_text(json.dumps(report))
    assert labels.races(run("merge", tmp_path / "a.json").json) == labels.races(report)

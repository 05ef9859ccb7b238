"""The conditions under which advice is safe."""
import pytest

from helpers.traces import DATA, FLAG, LOCK, Trace
from verdicts import advice, launched

NARROWED = {2: "cta", 3: "cta", 4: "cta", 5: "cta"}


def hand_over(t, scope="gpu", seen=1, **reader):
    t.store(1, DATA)
    t.fence(2, scope)
    t.store(3, FLAG, "relaxed", scope=scope, value=1)
    t.load(4, FLAG, "relaxed", scope=scope, result=seen, **reader)
    t.fence(5, scope, **reader)
    t.load(6, DATA + 4 * (not seen), **reader)
    return t


@pytest.mark.parametrize("reader, scope", [({"warp": 1}, "cta"), ({"block": 1}, "cluster"), ({"block": 2}, "gpu")])
def test_a_scope_narrows_to_what_holds_both_threads(reader, scope):
    assert advice(hand_over(launched(grid=4, cluster=2), "sys", **reader)) == dict.fromkeys(NARROWED, scope)


def test_a_later_fence_that_only_acquires_cannot_replace_one_that_passes_order_on():
    t = launched()
    t.store(1, DATA)
    t.store(2, FLAG, "release", value=1)
    t.load(3, FLAG, "relaxed", result=1, block=1)
    t.fence(5, order="acq_rel", block=1)
    t.fence(6, order="acquire", block=1)
    t.store(7, LOCK, "relaxed", scope="cta", value=1, block=1)
    t.load(8, LOCK, "acquire", scope="cta", result=1, block=1, warp=1)
    t.load(9, DATA, block=1, warp=1)
    assert advice(t) == {6: None}


def test_a_poll_that_missed_keeps_its_fences():
    assert advice(hand_over(launched(), seen=0, block=1)) == {}


def test_one_launch_that_needs_a_scope_withdraws_the_advice():
    t = hand_over(launched(), warp=1)
    t.launch(grid=2)
    assert advice(hand_over(t, block=1)) == {}


def test_all_copies_of_a_line_get_the_same_advice():
    t = hand_over(launched(), block=1)
    t.launch("other")
    t.fence(2)
    t.fence(9)
    assert advice(t) == {9: None}


def test_no_advice_for_a_line_whose_copy_in_another_function_never_ran():
    t = launched()
    t.site("fence", 1, order="sc", scope="gpu", function="other")
    t.fence(1)
    t.fence(2)
    assert advice(t) == {2: None}


@pytest.mark.parametrize(
    "opcode", ["fence.mbarrier_init.release.cluster", "fence.release.sync_restrict::shared::cta.cluster"]
)
def test_no_advice_for_a_restricted_fence(opcode):
    t = launched()
    t.fence(1, "cluster", "release", opcode=opcode)
    t.fence(2)
    assert advice(t) == {2: None}


@pytest.mark.parametrize("doubt", [None, "error", "cut short", "died", "sampled", "unsupported"])
def test_no_advice_from_a_doubtful_trace(doubt):
    t = hand_over(launched(sampled=doubt == "sampled"), warp=1)
    if doubt == "error":
        t.store(7, DATA, block=1)
    if doubt == "unsupported":
        t.record("unsupported", 7)
    if doubt == "died":
        t.end_launch(error="an illegal memory access was encountered")
    assert advice(t, whole=doubt != "cut short") == ({} if doubt else NARROWED)


def test_an_error_in_one_kernel_leaves_the_advice_for_another():
    t = hand_over(launched(), warp=1)
    t.launch("racy")
    t.store(7, DATA)
    t.store(7, DATA, warp=1)
    assert advice(t) == NARROWED


def test_a_lock_that_nobody_contended_is_no_evidence():
    t = launched()
    t.atomic(1, LOCK, "cas", 1, result=0, value2=0)
    t.fence(2)
    t.store(3, DATA)
    t.fence(4)
    t.atomic(5, LOCK, "exch", 0, result=1)
    assert advice(t) == {}


@pytest.mark.parametrize("memory", ["device", "managed", "host", "peer"])
def test_memory_with_unseen_readers_keeps_system_scope(memory):
    t = Trace()
    t.alloc(FLAG, memory=memory)
    t.launch()
    assert advice(hand_over(t, "sys", warp=1)) == (NARROWED if memory == "device" else {})


@pytest.mark.parametrize("rmw, value, expected", [("add", 0, {2: None}), ("add", 1, {})])
def test_adding_zero_releases_nothing(rmw, value, expected):
    t = launched()
    t.store(1, DATA)
    t.fence(2)
    t.access("reduce", 3, FLAG, "relaxed", rmw=rmw, value=value)
    t.access("reduce", 4, FLAG, "relaxed", rmw="add", value=1, block=1)
    assert advice(t) == expected


@pytest.mark.parametrize("target, expected", [(DATA, {}), (FLAG, {1: "cta", 2: "cta"})])
def test_atomics_keep_a_scope_that_reaches_a_bulk_reduction(target, expected):
    t = Trace(version=2)
    t.launch(grid=2)
    t.store(1, DATA, "relaxed", value=0)
    t.access("reduce", 2, DATA, "relaxed", rmw="add", value=3, warp=1)
    t.record("bulk_write", 3, target, size=4, scope="gpu", rmw="add", value=32, block=1)
    assert advice(t) == expected


@pytest.mark.parametrize("found, expected", [(1, {3: None}), (0, {})])
def test_a_failed_compare_and_swap_acquires_nothing(found, expected):
    t = launched()
    t.store(1, LOCK, "relaxed", value=found, block=1)
    t.atomic(2, LOCK, "cas", 1, result=found, value2=0)
    t.fence(3)
    t.load(4, DATA)
    assert advice(t) == expected


@pytest.mark.parametrize("order, expected", [("sc", {}), ("acq_rel", {2: None})])
@pytest.mark.parametrize("barrier", [False, True])
def test_store_buffering_keeps_a_sequentially_consistent_fence(order, expected, barrier):
    t = launched()
    for block, (mine, theirs) in enumerate([(FLAG, LOCK), (LOCK, FLAG)]):
        t.store(1, mine, "relaxed", value=1, block=block)
        t.fence(2, order=order, block=block)
        if barrier:
            t.barrier(3, block=block)
        t.load(4, theirs, "relaxed", result=0, block=block, warp=int(barrier))
    assert advice(t) == expected


def test_narrowing_because_the_reader_is_volatile_is_only_speculative():
    t = launched()
    t.store(1, DATA, "volatile", value=7)
    t.fence(2)
    t.store(3, FLAG, "volatile", value=1)
    t.load(4, FLAG, "volatile", result=1, block=1, polls=True)
    t.load(5, DATA, "volatile", result=7, block=1)
    assert advice(t) == {}
    assert 2 in advice(t, "--speculative")

"""Barriers, fences and flags: rules 2 to 5."""
import pytest

from helpers.traces import ALL, DATA, FLAG
from verdicts import launched, races


@pytest.mark.parametrize("writer, expected", [(0, False), (1, True)])
def test_a_barrier_arrive_only_releases(writer, expected):
    t = launched()
    t.store(1, DATA, warp=writer)
    t.record("barrier_arrive", 2, mask=ALL, value=1, value2=64)
    t.barrier(3, warps=[1], value=1, value2=64)
    t.load(4, DATA, warp=1 - writer)
    assert races(t) == ["error missing-barrier 1 4"] * expected


@pytest.mark.parametrize("reader, expected", [(1, False), (2, True), (3, True)])
def test_a_named_barrier_orders_only_the_warps_of_one_phase(reader, expected):
    t = launched(block=128)
    t.store(1, DATA)
    t.barrier(2, warps=range(4), value=1, value2=64)
    t.load(3, DATA, warp=reader)
    assert races(t) == ["error missing-barrier 1 3"] * expected


def test_a_thread_that_has_exited_publishes_nothing():
    t = launched()
    t.store(1, DATA)
    t.record("exit", 2)
    t.barrier(3, warps=[0], mask=ALL - 1)
    t.barrier(3, warps=[1])
    t.load(4, DATA, warp=1)
    assert races(t) == ["error missing-barrier 1 4"]


@pytest.mark.parametrize("lane, expected", [(1, False), (2, True)])
def test_a_warp_barrier_orders_only_its_members(lane, expected):
    t = launched()
    t.store(1, DATA)
    t.record("warp_sync", 2, mask=1, value=3)
    t.record("warp_sync", 3, mask=2, value=3)
    t.load(4, DATA, mask=1 << lane)
    assert races(t) == ["error missing-syncwarp 1 4"] * expected


@pytest.mark.parametrize("file, severity", [("kernel.cu", "warning"), ("include/cooperative_groups.h", "note")])
def test_a_shuffle_is_no_barrier(file, severity):
    t = launched()
    t.file = file
    t.store(1, DATA)
    t.record("warp_collective", 2, mask=ALL, value=ALL)
    t.load(3, DATA, mask=2)
    assert races(t) == [f"{severity} missing-syncwarp 1 3"]


@pytest.mark.parametrize("order, fenced, written, clean", [
    ("release", False, "before", True), ("release", False, "after", False),
    ("relaxed", False, "before", False), ("relaxed", True, "before", True)])
def test_a_cluster_barrier_releases_at_its_arrive(order, fenced, written, clean):
    t = launched(cluster=2, block=32)
    if written == "before":
        t.store(1, DATA)
    if fenced:
        t.fence(2, "cluster", "acq_rel")
    for block in (0, 1):
        t.record("cluster_arrive", 3, order=order, mask=ALL, block=block)
    if written == "after":
        t.store(1, DATA)
    for block in (0, 1):
        t.record("cluster_wait", 4, mask=ALL, block=block)
    t.load(5, DATA, block=1)
    assert [race.split()[0] for race in races(t)] == ["error"] * (not clean)


@pytest.mark.parametrize("narrow", [None, 2, 3, 4, 5])
def test_all_four_scopes_must_hold_both_threads(narrow):
    scope = {line: "cta" if line == narrow else "gpu" for line in (2, 3, 4, 5)}
    t = launched()
    t.store(1, DATA)
    t.fence(2, scope[2], "acq_rel")
    t.store(3, FLAG, "relaxed", scope=scope[3], value=1)
    t.load(4, FLAG, "relaxed", scope=scope[4], result=1, block=1)
    t.fence(5, scope[5], "acq_rel", block=1)
    t.load(6, DATA, block=1)
    assert races(t) == ["error atomic-scope 3 4"] * (narrow in (3, 4)) + ["error fence-scope 1 6"] * bool(narrow)


@pytest.mark.parametrize("release, acquire, clean", [("release", "acquire", True), ("acquire", "acquire", False),
                                                     ("release", "release", False)])
def test_a_one_way_fence_must_face_the_right_way(release, acquire, clean):
    t = launched()
    t.store(1, DATA)
    t.fence(2, order=release)
    t.store(3, FLAG, "relaxed", value=1)
    t.load(4, FLAG, "relaxed", result=1, block=1)
    t.fence(5, order=acquire, block=1)
    t.load(6, DATA, block=1)
    assert races(t) == ["error missing-fence 1 6"] * (not clean)


@pytest.mark.parametrize("relay, clean", [("add", True), ("exch", True), ("store", False)])
def test_a_release_passes_through_read_modify_writes_only(relay, clean):
    t = launched(grid=3)
    t.store(1, DATA)
    t.store(2, FLAG, "release", value=1)
    if relay == "store":
        t.store(3, FLAG, "relaxed", value=2, block=1)
    else:
        t.access("reduce", 3, FLAG, "relaxed", rmw=relay, value=1 if relay == "add" else 2, block=1)
    t.load(4, FLAG, "acquire", result=2, block=2)
    t.load(5, DATA, block=2)
    assert races(t) == ["error unsynchronized 1 5"] * (not clean)


@pytest.mark.parametrize("op", ["atomic", "reduce"])
def test_an_exchange_may_replace_a_write_that_was_recorded_after_it(op):
    t = launched(grid=3)
    t.access(op, 3, FLAG, "relaxed", rmw="exch", value=2, block=1)
    t.store(1, DATA)
    t.store(2, FLAG, "release", value=1)
    t.load(4, FLAG, "acquire", result=2, block=2)
    t.load(5, DATA, block=2)
    if op == "atomic":
        t.access(op, 3, FLAG, "relaxed", rmw="exch", result=1, block=1)
    assert races(t) == []


@pytest.mark.parametrize("reader", ["reduce", "load of the old value"])
def test_a_write_that_stands_earlier_need_not_have_been_observed(reader):
    t = launched()
    t.store(1, DATA)
    t.store(2, FLAG, "release", value=1)
    if reader == "reduce":
        t.access("reduce", 3, FLAG, "relaxed", rmw="add", value=1, block=1)
    else:
        t.load(3, FLAG, "relaxed", result=0, block=1)
    t.fence(4, block=1)
    t.load(5, DATA, block=1)
    assert races(t) == ["error unsynchronized 1 5"]


def test_observing_a_write_orders_it_and_nothing_before_it():
    t = launched()
    t.store(1, DATA)
    t.atomic(2, FLAG, "add", 1, result=0)
    t.atomic(2, FLAG, "add", 1, result=1, block=1)
    t.store(3, FLAG, block=1)
    t.load(4, DATA, block=1)
    assert races(t) == ["error missing-fence 1 4"]


@pytest.mark.parametrize("order, clean", [("sc", True), ("acq_rel", False)])
def test_only_sc_fences_are_forced_into_order_across_barriers(order, clean):
    t = launched()
    t.store(1, DATA, warp=1)
    t.fence(2, order=order, warp=1)
    t.barrier(3)
    t.store(4, FLAG, "relaxed", value=1)
    t.load(5, FLAG, "relaxed", result=1, block=1)
    t.barrier(6, block=1)
    t.fence(7, order=order, block=1, warp=1)
    t.load(8, DATA, block=1, warp=1)
    assert races(t) == ["error missing-fence 1 8"] * (not clean)


def test_fences_that_merely_ran_one_after_the_other_order_nothing():
    t = launched()
    t.store(1, DATA)
    t.fence(2)
    t.fence(3, block=1)
    t.load(4, DATA, block=1)
    assert races(t) == ["error unsynchronized 1 4"]


def test_a_flag_that_is_read_with_another_size_is_itself_a_race():
    t = launched()
    t.store(1, DATA)
    t.store(2, FLAG, "release", value=1, size=8)
    t.load(3, FLAG, "acquire", result=1, block=1, polls=True)
    t.load(4, DATA, block=1)
    assert [race.split()[0] for race in races(t) if race.endswith(" 2 3")] == ["error"]


@pytest.mark.parametrize("by, clean", [({}, True), ({"warp": 1}, False)])
def test_a_later_store_of_the_same_thread_continues_a_release(by, clean):
    t = launched()
    t.store(1, DATA)
    t.store(2, FLAG, "release", value=1)
    t.store(3, FLAG, "relaxed", value=2, **by)
    t.load(4, FLAG, "acquire", result=2, block=1)
    t.load(5, DATA, block=1)
    assert (races(t) == []) == clean


@pytest.mark.parametrize("address, clean", [(FLAG, True), (FLAG + 4, False)])
def test_an_acquire_covers_earlier_reads_of_the_same_address(address, clean):
    t = launched()
    t.store(1, DATA)
    t.store(2, FLAG, "release", value=1)
    t.load(3, FLAG, "relaxed", result=1, block=1)
    t.store(4, address, "relaxed", value=2, warp=1)
    t.load(5, address, "acquire", result=2, block=1)
    t.load(6, DATA, block=1)
    assert (races(t) == []) == clean

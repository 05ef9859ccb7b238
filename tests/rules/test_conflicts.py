"""Which accesses conflict, and how severe that is."""
import pytest

from helpers.traces import ALL, DATA, FLAG, LOCK
from verdicts import launched, races


@pytest.mark.parametrize("offset, expected", [(-1, False), (0, True), (15, True), (16, False)])
def test_accesses_conflict_only_if_they_share_a_byte(offset, expected):
    t = launched()
    t.store(1, DATA, size=16)
    t.load(2, DATA + offset, size=1, block=1)
    assert races(t) == ["error unsynchronized 1 2"] * expected


@pytest.mark.parametrize("who, kind", [({"mask": 2}, "missing-syncwarp"), ({"warp": 1}, "missing-barrier"),
                                       ({"block": 1}, "unsynchronized")])
def test_the_kind_follows_from_how_near_the_threads_are(who, kind):
    t = launched()
    t.store(1, DATA)
    t.load(2, DATA, **who)
    assert races(t) == [f"error {kind} 1 2"]


@pytest.mark.parametrize("found, expected", [(0, True), (5, False)])
def test_a_failed_compare_and_swap_only_reads(found, expected):
    t = launched()
    t.load(1, DATA)
    t.atomic(2, DATA, "cas", 1, result=found, value2=0, block=1)
    assert races(t) == ["error mixed-atomic 1 2"] * expected


def test_atomics_of_different_sizes_are_not_morally_strong():
    t = launched()
    t.access("reduce", 1, DATA, "relaxed", rmw="add", value=1, size=8)
    t.access("reduce", 2, DATA, "relaxed", rmw="add", value=1, block=1)
    assert races(t) == ["error mixed-atomic 1 2"]


@pytest.mark.parametrize("block, expected", [(1, False), (2, True)])
def test_a_cluster_scope_atomic_holds_only_its_cluster(block, expected):
    t = launched(grid=4, cluster=2)
    t.access("reduce", 1, DATA, "relaxed", rmw="add", value=1, scope="cluster")
    t.access("reduce", 2, DATA, "relaxed", rmw="add", value=1, block=block)
    assert races(t) == ["error atomic-scope 1 2"] * expected


@pytest.mark.parametrize("block, rank, expected", [(1, 0, True), (1, 1, False), (2, 0, False)])
def test_shared_memory_belongs_to_one_block(block, rank, expected):
    t = launched(grid=4, cluster=2)
    t.store(1, 0x400, space="shared")
    t.load(2, rank << 24 | 0x400, space="shared", block=block)
    assert races(t) == ["error unsynchronized 1 2"] * expected


@pytest.mark.parametrize("agree, expected", [(True, []), (False, ["warning missing-syncwarp 1 1"]),
                                             (None, ["note missing-syncwarp 1 1"])])
def test_lanes_of_one_store(agree, expected):
    t = launched()
    t.store(1, DATA, mask=ALL, agree=agree)
    assert races(t) == expected


@pytest.mark.parametrize("between, expected", [("barrier", ["warning stale-readonly 1 3"]), ("launch", [])])
def test_a_read_only_load_of_data_from_the_same_launch(between, expected):
    t = launched()
    t.store(1, DATA)
    t.barrier(2) if between == "barrier" else t.launch()
    t.load(3, DATA, "readonly", warp=1)
    assert races(t) == expected


def test_only_a_note_when_a_strong_read_lacks_just_the_acquire_fence():
    t = launched()
    t.store(1, DATA)
    t.store(2, FLAG, "release", value=1)
    t.load(3, FLAG, "relaxed", result=1, block=1)
    t.load(4, DATA, "volatile", result=7, block=1)
    assert races(t) == ["note missing-fence 1 4"]


@pytest.mark.parametrize("use", ["data", "spun on", "polled", "after a fence"])
def test_volatile_flags_are_exempt(use):
    t = launched()
    if use == "after a fence":
        t.fence(1)
    t.store(2, DATA, "volatile", value=1)
    for _ in range(2 if use == "spun on" else 1):
        t.load(3, DATA, "volatile", result=0, block=1, polls=use == "polled")
    assert races(t) == ["warning unsynchronized 2 3"] * (use == "data")


@pytest.mark.parametrize("value, expected", [(1, False), (2, True)])
def test_volatile_stores_of_one_value_are_exempt(value, expected):
    t = launched()
    t.store(1, DATA, "volatile", value=1)
    t.store(2, DATA, "volatile", value=value, block=1)
    assert races(t) == ["warning unsynchronized 1 2"] * expected


def lock(t, rmw="cas", **who):
    t.atomic(10, LOCK, rmw, 1, result=0, value2=0 if rmw == "cas" else None, **who)
    t.fence(11, **who)


def unlock(t, **who):
    t.fence(12, **who)
    t.atomic(13, LOCK, "exch", 0, result=1, **who)


@pytest.mark.parametrize("rmw", ["cas", "exch"])
@pytest.mark.parametrize("shown_by", [None, "guarded data", "flag"])
def test_order_that_comes_only_from_who_won_a_lock(rmw, shown_by):
    t = launched()
    lock(t, rmw)
    t.store(1, DATA)
    t.store(2, DATA + 4)
    t.store(3, FLAG, "release", value=1)
    unlock(t)
    lock(t, rmw, block=1)
    if shown_by == "guarded data":
        t.load(4, DATA + 4, block=1)
    unlock(t, block=1)
    if shown_by == "flag":
        t.load(5, FLAG, "acquire", result=1, block=1)
    t.load(6, DATA, block=1)
    assert races(t) == ["warning lock-discipline 1 6"] * (shown_by is None)


def test_barriers_place_other_threads_inside_a_critical_section():
    t = launched()
    for block in (0, 1):
        lock(t, block=block)
        t.barrier(1, block=block)
        t.store(2, DATA, block=block, warp=1)
        t.barrier(3, block=block)
        unlock(t, block=block)
    assert races(t) == []


def test_a_ticket_lock_is_judged_by_order_alone():
    t = launched()
    for block in (0, 1):
        t.atomic(1, LOCK, "add", 1, result=block, block=block)
        t.load(2, FLAG, "acquire", result=block, block=block)
        t.store(3, DATA, block=block)
        t.store(4, FLAG, "release", value=block + 1, block=block)
    t.load(5, DATA, block=1)
    assert races(t) == []


@pytest.mark.parametrize("odd", [None, 0, 2])
def test_blocks_that_differ_only_in_their_values_are_each_judged(odd):
    t = launched(grid=3)
    for block in range(3):
        t.store(1, 0x400, "volatile", space="shared", value=block + 5, block=block)
        t.store(2, 0x400, "volatile", space="shared", value=block + 5 + (block == odd), block=block, warp=1)
    assert races(t) == ["warning missing-barrier 1 2"] * (odd is not None)


@pytest.mark.parametrize("early", [None, 0, 2])
def test_blocks_that_differ_only_in_the_order_of_their_atomics_are_each_judged(early):
    t = launched(grid=3)
    for block in range(3):
        counter = {"space": "shared", "scope": "cta", "block": block}
        t.store(1, 0x500, space="shared", block=block)
        for warp in (1, 0) if block == early else (0, 1):
            t.atomic(2 + warp, 0x400, "add", value=0, result=0, order="acq_rel", warp=warp, **counter)
        t.load(4, 0x500, space="shared", block=block, warp=1)
    assert races(t) == ["error missing-barrier 1 4"] * (early is not None)


@pytest.mark.parametrize("rmw, racy", [("cas", False), ("exch", True)])
def test_a_swap_whose_result_never_came_may_have_failed(rmw, racy):
    t = launched()
    t.load(1, DATA)
    t.access("atomic", 2, DATA, "relaxed", rmw=rmw, value=1, value2=0 if rmw == "cas" else None, warp=1)
    t.end_launch(error="CUDA_ERROR_LAUNCH_TIMEOUT")
    assert races(t) == ["error mixed-atomic 1 2"] * racy

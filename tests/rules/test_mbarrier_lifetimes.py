"""An mbarrier's init and inval against its uses, and ordinary accesses to its bytes."""
import pytest

from helpers.traces import FLAG
from verdicts import cluster_sync, launched, races

MBARRIER = 0x100


def mbarrier(t, verb, line, **fields):
    t.record(f"mbarrier_{verb}", line, MBARRIER, "shared", **{"value": 1, **fields})


@pytest.mark.parametrize("user, kind", [
    ({"mask": 2}, "missing-syncwarp"), ({"warp": 1}, "missing-barrier"), ({"block": 1}, "unsynchronized")])
@pytest.mark.parametrize("init_first", [True, False])
def test_a_use_must_follow_the_init(user, kind, init_first):
    t = launched(cluster=2)
    for verb, line, fields in [("init", 1, {}), ("arrive", 2, user)][::1 if init_first else -1]:
        mbarrier(t, verb, line, **fields)
    assert races(t) == [f"error {kind} 1 2"]


def test_a_relaxed_cluster_barrier_is_enough():
    t = launched(cluster=2)
    mbarrier(t, "init", 1)
    cluster_sync(t, 2, "relaxed")
    mbarrier(t, "arrive", 3, block=1)
    assert races(t) == []


def test_so_are_flags_that_pass_through_another_block():
    t = launched()
    mbarrier(t, "init", 1)
    t.store(2, FLAG, "release", value=1)
    t.atomic(3, FLAG, "exch", 2, 1, order="acq_rel", block=1)
    t.store(4, FLAG + 4, "release", value=1, block=1)
    t.load(5, FLAG + 4, "acquire", result=1, warp=1)
    mbarrier(t, "arrive", 6, warp=1)
    assert races(t) == []


@pytest.mark.parametrize("barrier", [True, False])
def test_the_inval_must_follow_every_wait(barrier):
    t = launched()
    mbarrier(t, "init", 1)
    t.barrier(2)
    mbarrier(t, "arrive", 3)
    mbarrier(t, "wait", 4, result=0, warp=1)
    if barrier:
        t.barrier(5)
    mbarrier(t, "inval", 6)
    assert races(t) == ["error missing-barrier 4 6"] * (not barrier)


@pytest.mark.parametrize("ended, barrier, found", [
    (True, True, []), (True, False, ["error missing-barrier 2 4"]), (False, True, ["warning mixed-atomic 1 4"]),
    (False, False, ["error missing-barrier 1 4"])])
def test_its_bytes_may_be_reused_after_the_inval(ended, barrier, found):
    t = launched()
    mbarrier(t, "init", 1)
    if ended:
        mbarrier(t, "inval", 2)
    if barrier:
        t.barrier(3)
    t.store(4, MBARRIER + 4, space="shared", warp=1)
    assert races(t) == found

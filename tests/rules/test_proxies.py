"""Proxy fences for reads and tensor maps, reductions, st.async, and copies of one instruction."""
import pytest

from helpers.traces import ALL, DATA, Trace
from verdicts import cluster_sync, launched, races

TILE, FULL, EMPTY, PEER = 0x400, 0x100, 0x108, 1 << 24


def fill(t, line, tile=TILE, mbarrier=FULL, **fields):
    t.record("bulk_write", line, tile, "shared", value=16, value2=mbarrier, **fields)


def expecting(**launch):
    t = launched(**launch)
    t.record("mbarrier_init", 100, FULL, "shared", value=1)
    t.record("mbarrier_arrive_expect", 101, FULL, "shared", value=16)
    return t


@pytest.mark.parametrize("fenced", [True, False])
def test_a_read_before_an_asynchronous_write_needs_a_proxy_fence(fenced):
    t = expecting()
    t.load(1, TILE, space="shared", warp=1)
    t.barrier(2)
    if fenced:
        t.record("proxy_fence", 3)
    fill(t, 4)
    assert races(t) == ["warning missing-proxy-fence 1 4"] * (not fenced)


def test_a_tile_that_is_updated_in_place_needs_no_fence_for_global_memory():
    t = launched()
    t.load(1, DATA)
    t.record("bulk_write", 2, DATA, value=16)
    assert races(t) == []


@pytest.mark.parametrize("fences, clean", [
    (["release", "acquire"], True), (["release"], False), (["acquire"], False), (["acquire", "release"], False)])
def test_an_edited_tensor_map_needs_a_release_and_then_an_acquire(fences, clean):
    t = launched()
    t.store(1, DATA + 8, size=8)
    for order in fences:
        t.record("proxy_fence", 2, order=order, scope="gpu", modifiers=["tensormap"])
    t.load(3, DATA, size=128, modifiers=["tensormap"])
    assert races(t) == ["error missing-proxy-fence 1 3"] * (not clean)


@pytest.mark.parametrize("size, clean", [(4, True), (8, False), (None, False)])
def test_reductions_of_one_element_size_do_not_race(size, clean):
    t = launched()
    t.record("bulk_write", 1, DATA, value=64, rmw="add", scope="gpu", size=4)
    t.record("bulk_write", 2, DATA, value=64, block=1, **({"rmw": "add", "scope": "gpu", "size": size} if size else {}))
    assert races(t) == ["error async-wait 1 2"] * (not clean)


@pytest.mark.parametrize("masks", [[3], [1, 2]])
def test_copies_of_one_instruction_that_write_the_same_bytes_are_a_warning(masks):
    t = launched()
    for mask in masks:
        t.record("bulk_write", 1, DATA, value=64, mask=mask)
    assert races(t) == ["warning async-wait 1 1"]


@pytest.mark.parametrize("waits", [True, False])
def test_st_async_needs_a_wait_and_no_proxy_fence(waits):
    t = expecting(cluster=2)
    t.store(1, TILE, space="shared")
    cluster_sync(t, 102)
    t.store(2, DATA, block=1)
    fill(t, 3, block=1, modifiers=["generic"])
    if waits:
        t.record("mbarrier_wait", 4, FULL, "shared", result=0)
    t.load(5, TILE, space="shared")
    t.load(6, DATA)
    assert races(t) == ["error async-wait 3 5", "error unsynchronized 2 6"] * (not waits)


@pytest.mark.parametrize("use, fenced, found", [
    ("load", True, []), ("load", False, ["warning missing-proxy-fence 1 4"]),
    ("store", True, ["error async-wait 1 4"])])
def test_an_arrival_of_block_scope_hands_back_what_was_read_but_not_what_was_written(use, fenced, found):
    t = launched(cluster=2)
    t.record("mbarrier_init", 100, EMPTY, "shared", value=1)
    t.record("mbarrier_init", 100, PEER + FULL, "shared", value=1, block=1)
    cluster_sync(t, 101)
    t.access(use, 1, PEER + TILE, space="shared", block=1)
    if fenced:
        t.record("proxy_fence", 5, block=1)
    t.record("mbarrier_arrive", 2, EMPTY, "shared", value=1, order="release", scope="cta", block=1)
    t.record("mbarrier_wait", 3, EMPTY, "shared", result=0, order="acquire", scope="cta")
    fill(t, 4, PEER + TILE, PEER + FULL)
    assert races(t) == found


@pytest.mark.parametrize("first, second, found", [
    (["collective"], [], []), (["collective"], ["collective"], []),
    ([], ["collective"], ["warning missing-syncwarp 1 2"])])
def test_lanes_cannot_be_told_apart_in_an_access_that_the_warp_makes_together(first, second, found):
    t = launched()
    t.store(1, TILE, space="shared", mask=ALL, stride=4, modifiers=first)
    t.load(2, TILE + 124, space="shared", mask=ALL, stride=-4, modifiers=second)
    assert races(t) == found


@pytest.mark.parametrize("modifiers, severity", [(["collective", "columns"], "note"), (["collective"], "error")])
def test_the_result_of_a_tensor_memory_allocation_may_be_reused(modifiers, severity):
    t = Trace(version=2)
    t.launch()
    t.store(1, 0, space="shared", modifiers=modifiers)
    t.barrier(2)
    t.record("bulk_read", 3, 0, "shared", value=16, warp=1)
    assert races(t) == [f"{severity} missing-proxy-fence 1 3"]

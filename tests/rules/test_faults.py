"""Each kind of fault, beside the nearest execution that has none."""
import pytest

from helpers.traces import ALL, DATA, Trace
from verdicts import cluster_sync, faults, races

HEAP = 0x7E0000000000
SECOND_BLOCK = 1 << 24  # where its shared memory starts


def allocated(size=1000, all_allocations=True, **alloc):
    t = Trace(version=2, all_allocations=all_allocations)
    t.alloc(DATA, size, **alloc)
    return t


def with_shared(size=256, **launch):
    t = Trace(version=2)
    t.launch(shared_known=True, shared_start=0, shared_bytes=size, **launch)
    return t


@pytest.mark.parametrize("offset, emulated, on_a_gpu", [
    (996, False, False), (1000, True, True), (1020, True, True), (1024, True, False), (-4, True, False)])
def test_bounds_are_claimed_only_as_far_as_they_are_known(offset, emulated, on_a_gpu):
    for all_allocations, wrong in (True, emulated), (False, on_a_gpu):
        t = allocated(all_allocations=all_allocations)
        t.launch()
        t.store(1, DATA + offset)
        assert faults(t) == ["error out-of-bounds 1"] * wrong


@pytest.mark.parametrize("size, wrong", [(64 * 128, False), (64 * 128 - 4, True)])
def test_one_lane_of_the_last_of_many_like_blocks(size, wrong):
    t = allocated(size)
    t.launch(grid=64, block=32)
    for block in range(64):
        t.store(1, DATA + 128 * block, block=block, mask=ALL, stride=4)
    assert faults(t) == ["error out-of-bounds 1"] * wrong


@pytest.mark.parametrize("offset, wrong", [(252, False), (256, True)])
def test_the_end_of_shared_memory(offset, wrong):
    t = with_shared()
    t.store(1, offset, space="shared")
    assert faults(t) == ["error out-of-bounds 1"] * wrong


@pytest.mark.parametrize("offset, size, wrong", [(8, 8, False), (4, 8, True), (8, 16, True), (1, 1, False)])
def test_alignment(offset, size, wrong):
    t = allocated()
    t.launch()
    t.load(1, DATA + offset, size=size)
    assert faults(t) == ["error misaligned 1"] * wrong


@pytest.mark.parametrize("reused", [False, True])
def test_an_access_after_a_free(reused):
    t = allocated()
    t.event("free", address=DATA)
    if reused:
        t.alloc(DATA, 1000)
    t.launch()
    t.load(1, DATA)
    assert faults(t) == ["error use-after-free 1"] * (not reused)


@pytest.mark.parametrize("stream, wrong", [(1, False), (2, True)])
def test_a_stream_ordered_free_follows_only_its_stream(stream, wrong):
    t = Trace(version=2, all_allocations=True)
    for number in 1, 2:
        t.event("stream", id=number, blocking=False)
    t.alloc(DATA, 1000, ordered=True, stream=1)
    t.launch(stream=1)
    t.store(1, DATA)
    t.end_launch()
    t.event("free", address=DATA, ordered=True, stream=stream, **{"async": True})
    assert faults(t) == ["error use-after-free 1"] * wrong


@pytest.mark.parametrize("before, after, expected", [
    (True, True, []), (False, True, ["error block-not-started 2"]), (True, False, ["error block-exited 2"])])
@pytest.mark.parametrize("order", ["release", "relaxed"])
def test_the_owner_of_shared_memory_must_be_running(before, after, expected, order):
    t = with_shared(grid=2, cluster=2)
    if before:
        cluster_sync(t, 1, order)
    t.store(2, SECOND_BLOCK, space="shared")
    if after:
        cluster_sync(t, 3, order)
    assert faults(t) == expected


@pytest.mark.parametrize("waits", [True, False])
def test_a_bulk_store_must_read_its_source_before_the_block_ends(waits):
    t = with_shared()
    t.store(1, 0, space="shared", size=16)
    t.record("proxy_fence", 2)
    t.record("bulk_read", 3, 0, "shared", value=16)
    t.record("bulk_write", 3, DATA, value=16)
    t.record("bulk_commit", 4)
    if waits:
        t.record("bulk_wait", 5, pending=0, modifiers=["reads"])
    assert faults(t) == ["error copy-outlives-block 3"] * (not waits)


@pytest.mark.parametrize("op", ["warp_sync", "warp_collective"])
@pytest.mark.parametrize("members, wrong", [(0xFF, False), (ALL, False), (0x7F, True)])
def test_a_member_mask_must_hold_its_caller(op, members, wrong):
    t = with_shared()
    t.record(op, 1, mask=0xFF, value=members)
    assert faults(t) == ["error mask-omits-caller 1"] * wrong


@pytest.mark.parametrize("second, modifiers, severities", [
    ({"warp": 1, "mask": ALL}, ["aligned"], ["note"]), ({"mask": 0xFFFF0000}, ["aligned"], ["warning"]),
    ({"warp": 1, "mask": ALL}, [], [])])
def test_threads_meet_from_two_statements(second, modifiers, severities):
    in_one_warp = "warp" not in second
    t = with_shared(block=32 if in_one_warp else 64)
    t.record("barrier", 1, mask=0xFFFF if in_one_warp else ALL, value=0, modifiers=modifiers)
    t.record("barrier", 2, value=0, modifiers=modifiers, **second)
    assert [fault.split()[:2] for fault in faults(t)] == [[severity, "divergent-barrier"] for severity in severities]


@pytest.mark.parametrize("offset, wrong", [(0, False), (4, True)])
def test_a_read_of_shared_memory_that_nothing_wrote(offset, wrong):
    t = with_shared()
    t.store(1, 0, space="shared")
    t.barrier(2)
    t.load(3, offset, space="shared", warp=1)
    assert faults(t) == ["note uninitialized-shared 3"] * wrong


def with_heap():
    t = allocated()
    t.alloc(HEAP, 1 << 20, "heap")
    t.launch(grid=2)
    t.record("heap_alloc", 1, value=HEAP, value2=24)
    return t


@pytest.mark.parametrize("offset, wrong", [(20, False), (24, True), (64, True)])
def test_the_end_of_a_block_from_malloc(offset, wrong):
    t = with_heap()
    t.store(2, HEAP + offset)
    assert faults(t) == ["error out-of-bounds 2"] * wrong


@pytest.mark.parametrize("freed", [False, True])
def test_a_block_from_malloc_lives_until_its_free(freed):
    t = with_heap()
    if freed:
        t.record("heap_free", 2, value=HEAP)
    t.launch()
    t.load(3, HEAP)
    assert faults(t) == ["error use-after-free 3"] * freed


@pytest.mark.parametrize("freed", [True, False])
def test_malloc_follows_the_free_of_its_block(freed):
    t = with_heap()
    t.store(2, HEAP)
    if freed:
        t.record("heap_free", 3, value=HEAP)
    t.record("heap_alloc", 4, value=HEAP, value2=24, block=1)
    t.store(5, HEAP, block=1)
    assert (races(t), faults(t)) == ([] if freed else ["error unsynchronized 2 5"], [])


@pytest.mark.parametrize("last_waits", [True, False])
def test_flags_in_global_memory_keep_a_block_alive_in_each_of_many_clusters(last_waits):
    clusters = 20
    t = with_shared(grid=2 * clusters, block=32, cluster=2)
    for cluster in range(clusters):
        host, visitor, flag = 2 * cluster, 2 * cluster + 1, DATA + 4 * cluster
        t.store(1, flag, "release", value=1, block=host)
        t.load(2, flag, "acquire", result=1, block=visitor)
        t.store(3, 4 * cluster, space="shared", block=visitor)
        t.store(4, flag, "release", value=2, block=visitor)
        t.load(5, flag, "acquire", result=2 if last_waits or cluster < clusters - 1 else 1, block=host)
    assert faults(t) == ["error block-exited 3"] * (not last_waits)


@pytest.mark.parametrize("last_waits", [True, False])
def test_clusters_that_differ_only_in_what_a_shared_flag_showed(last_waits):
    t = with_shared(grid=4, cluster=2)
    for host, visitor in (0, 1), (2, 3):
        cluster_sync(t, 1, blocks=(host, visitor))
        t.store(2, 0, "release", space="shared", value=1, block=visitor)
        t.load(3, 0, "acquire", space="shared", result=int(last_waits or host == 0), block=host)
    assert faults(t) == ["error block-exited 2"] * (not last_waits)

"""mbarriers, asynchronous copies, wgmma and proxies: rules 6 and 7."""
import pytest

from helpers.traces import ALL, DATA
from verdicts import cluster_sync, launched, races

TILE, MBARRIER = 0x400, 0x100


def mbarrier(t, verb, line, **fields):
    t.record(f"mbarrier_{verb}", line, MBARRIER, "shared", **fields)


def with_mbarrier(count=1, **launch):
    t = launched(**launch)
    mbarrier(t, "init", 100, value=count)
    if launch.get("cluster"):
        cluster_sync(t, 101)
    else:
        t.barrier(101)
    return t


def copy_in(t, line, tile=TILE):
    t.record("copy_read", line, DATA, size=16)
    t.record("copy_write", line, tile, "shared", size=16)


def copy_out(t, line):
    t.record("bulk_read", line, TILE, "shared", value=64)
    t.record("bulk_write", line, DATA, value=64)
    t.record("bulk_commit", line)


@pytest.mark.parametrize("arrive, wait, fenced, clean", [
    ("release", "acquire", False, True), ("relaxed", "acquire", False, False), ("release", "relaxed", False, False),
    ("relaxed", "relaxed", True, True)])
def test_an_arrival_and_a_wait_have_their_own_order(arrive, wait, fenced, clean):
    t = with_mbarrier()
    t.store(1, DATA)
    if fenced:
        t.fence(2, "cta", "acq_rel")
    mbarrier(t, "arrive", 3, value=1, order=arrive, scope="cta")
    mbarrier(t, "wait", 4, result=0, order=wait, scope="cta", warp=1)
    if fenced:
        t.fence(5, "cta", "acq_rel", warp=1)
    t.load(6, DATA, warp=1)
    assert races(t) == ["error missing-fence 1 6"] * (not clean)


@pytest.mark.parametrize("scope, clean", [("cluster", True), ("cta", False)])
def test_an_arrival_from_another_block_needs_cluster_scope(scope, clean):
    t = with_mbarrier(cluster=2)
    t.store(1, DATA, block=1)
    mbarrier(t, "arrive", 2, value=1, order="release", scope=scope, block=1)
    mbarrier(t, "wait", 3, result=0, order="acquire", scope="cluster")
    t.load(4, DATA)
    assert races(t) == ["error fence-scope 1 4"] * (not clean)


def test_a_wait_covers_only_the_phase_that_has_ended():
    t = with_mbarrier(count=2)
    t.store(1, DATA)
    mbarrier(t, "arrive", 2, value=1, order="release", scope="cta")
    mbarrier(t, "arrive", 3, value=1, order="release", scope="cta", warp=1)
    t.store(4, DATA + 4)
    mbarrier(t, "arrive", 2, value=1, order="release", scope="cta")
    mbarrier(t, "wait", 5, order="acquire", scope="cta", warp=1)
    t.load(6, DATA, size=8, warp=1)
    assert races(t) == ["error missing-barrier 4 6"]


@pytest.mark.parametrize("opcode, found", [("arrive_drop", []), ("arrive", ["error missing-barrier 4 7"])])
def test_a_thread_that_drops_out_is_not_awaited_again(opcode, found):
    t = with_mbarrier(count=2)
    mbarrier(t, "arrive", 1, value=1, order="release", scope="cta", mask=2, opcode=f"mbarrier.{opcode}.shared.b64")
    mbarrier(t, "arrive", 2, value=1, order="release", scope="cta")
    mbarrier(t, "wait", 3, result=0, order="acquire", scope="cta", warp=1)
    t.store(4, DATA)
    mbarrier(t, "arrive", 5, value=1, order="release", scope="cta")
    mbarrier(t, "wait", 6, result=1, order="acquire", scope="cta", warp=1)
    t.load(7, DATA, warp=1)
    assert races(t) == found


def test_an_mbarrier_can_be_made_anew():
    t = with_mbarrier(count=5)
    mbarrier(t, "arrive", 1, value=1, order="release", scope="cta")
    mbarrier(t, "inval", 2)
    mbarrier(t, "init", 3, value=1)
    t.barrier(4)
    t.store(5, DATA)
    mbarrier(t, "arrive", 6, value=1, order="release", scope="cta")
    mbarrier(t, "wait", 7, result=0, order="acquire", scope="cta", warp=1)
    t.load(8, DATA, warp=1)
    assert races(t) == []


@pytest.mark.parametrize("counts", [True, False])
def test_an_mbarrier_covers_the_copies_issued_before_their_arrival(counts):
    t = with_mbarrier()
    copy_in(t, 1)
    t.record("copy_arrive", 2, MBARRIER, "shared", counts=counts)
    copy_in(t, 3, TILE + 16)
    if not counts:
        mbarrier(t, "arrive", 4, value=1, order="release", scope="cta")
    mbarrier(t, "wait", 5, result=0, order="acquire", scope="cta", warp=1)
    t.load(6, TILE, space="shared", size=32, warp=1)
    assert races(t) == ["error async-wait 3 6"]


@pytest.mark.parametrize("pending, open_lines", [(0, [5]), (1, [3, 5]), (2, [1, 3, 5])])
def test_a_wait_covers_all_committed_groups_but_the_newest(pending, open_lines):
    t = launched()
    for group, line in enumerate((1, 3, 5)):
        copy_in(t, line, TILE + 16 * group)
        if line != 5:
            t.record("copy_commit", line + 1)
    t.record("copy_wait", 6, pending=pending)
    t.load(7, TILE, space="shared", size=64)
    assert races(t) == [f"error async-wait {line} 7" for line in open_lines]


@pytest.mark.parametrize("steps, clean", [("wait barrier", True), ("barrier wait", False)])
def test_a_wait_helps_other_threads_only_through_a_later_barrier(steps, clean):
    t = launched()
    copy_in(t, 1)
    t.record("copy_commit", 2)
    for step in steps.split():
        t.barrier(3) if step == "barrier" else t.record("copy_wait", 4, pending=0, mask=ALL)
    t.load(5, TILE, space="shared", warp=1)
    assert races(t) == ["error async-wait 1 5"] * (not clean)


@pytest.mark.parametrize("suffix, expected", [("", []), (".read", ["error async-wait 1 4"])])
def test_a_read_wait_covers_only_the_source(suffix, expected):
    t = launched()
    copy_out(t, 1)
    t.record("bulk_wait", 2, pending=0, opcode="cp.async.bulk.wait_group" + suffix)
    t.store(3, TILE, space="shared")
    t.load(4, DATA)
    assert races(t) == expected


@pytest.mark.parametrize("suffix, unfenced", [("", []), (".global", [1]), (".shared::cta", [2]), (None, [1, 2])])
def test_a_proxy_fence_must_cover_the_space_written(suffix, unfenced):
    t = launched()
    t.store(1, TILE, space="shared")
    t.store(2, DATA)
    if suffix is not None:
        t.record("proxy_fence", 3, opcode="fence.proxy.async" + suffix)
    copy_out(t, 4)
    assert races(t) == [f"error missing-proxy-fence {line} 4" for line in unfenced]


@pytest.mark.parametrize("steps, clean", [("writer barrier", True), ("barrier issuer", True), ("issuer barrier", False),
                                          ("barrier writer", False)])
@pytest.mark.parametrize("op", ["bulk_read", "wgmma_read"])
def test_a_proxy_fence_must_lie_on_the_path(op, steps, clean):
    t = launched()
    t.store(1, TILE + 60, space="shared", warp=1)
    for step in steps.split():
        if step == "barrier":
            t.barrier(2)
        else:
            t.record("proxy_fence", 3, opcode="fence.proxy.async", warp=int(step == "writer"))
    t.record(op, 4, TILE, "shared", value=64)
    assert races(t) == ["error missing-proxy-fence 1 4"] * (not clean)


@pytest.mark.parametrize("wait, pending, clean", [("wgmma_wait", 0, True), ("wgmma_wait", 1, False),
                                                  ("bulk_wait", 0, False)])
def test_a_tile_is_in_use_until_its_wgmma_is_waited_for(wait, pending, clean):
    t = launched()
    t.record("wgmma_read", 1, TILE, "shared", value=64, mask=3, stride=128)
    t.record("wgmma_commit", 2, mask=ALL)
    t.record(wait, 3, pending=pending, mask=ALL)
    t.barrier(4)
    t.store(5, TILE + 128 + 60, space="shared", warp=1)
    t.store(6, TILE + 64, space="shared", warp=1)
    assert races(t) == ["error async-wait 1 5"] * (not clean)


@pytest.mark.parametrize("reader, clean", [(3, True), (4, False)])
def test_one_warps_wait_ends_the_reads_of_its_warpgroup(reader, clean):
    t = launched(block=256)
    for warp in reader, 0:
        t.record("wgmma_read", 1, TILE, "shared", value=64, warp=warp)
    t.record("wgmma_commit", 2, mask=ALL)
    t.record("wgmma_wait", 3, pending=0, mask=ALL)
    t.store(4, TILE, space="shared")
    t.record("wgmma_commit", 2, mask=ALL, warp=reader)
    assert races(t) == ["error async-wait 1 4"] * (not clean)


@pytest.mark.parametrize("scope, verdict", [({}, "error missing-barrier 1 3"),
                                            ({"scope": "sys"}, "note undecided 1 3")])
def test_an_unsupported_instruction_that_synchronizes_leaves_a_conflict_undecided(scope, verdict):
    t = launched()
    t.store(1, TILE, space="shared")
    t.record("unsupported", 2, **scope)
    t.load(3, TILE, space="shared", warp=1)
    assert races(t) == [verdict]


def test_a_wgmma_needs_no_proxy_fence_after_a_bulk_copy():
    t = with_mbarrier()
    mbarrier(t, "arrive_expect", 1, value=64, order="release", scope="cta")
    t.record("bulk_read", 2, DATA, value=64, value2=MBARRIER)
    t.record("bulk_write", 2, TILE, "shared", value=64, value2=MBARRIER)
    mbarrier(t, "wait", 3, result=0, order="acquire", scope="cta", warp=1)
    t.record("wgmma_read", 4, TILE, "shared", value=64, warp=1)
    assert races(t) == []


@pytest.mark.parametrize("stays", [True, False])
def test_a_wait_helps_other_threads_only_if_its_thread_comes_to_the_next_barrier(stays):
    t = launched()
    copy_in(t, 1)
    t.record("copy_commit", 2)
    t.barrier(3)
    t.record("copy_wait", 4, pending=0)
    if not stays:
        t.record("exit", 5, mask=ALL)
    t.barrier(6, warps=(0, 1) if stays else (1,))
    t.load(7, TILE, space="shared", warp=1)
    assert races(t) == ["error async-wait 1 7"] * (not stays)

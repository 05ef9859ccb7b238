"""Clean recordings, made racy by deleting or narrowing what they need."""
import json

import pytest

from helpers.command import FIXTURES, run
from helpers.labels import races

# The lines whose fence, barrier or wait is needed, and those of them whose fence is needed beyond the block.
NEEDED = {
    "race/all_fence_then_barrier.ok": ([14, 16, 21, 23], [14, 21]),
    "race/block_reduce_temp_reuse.ok": ([12, 14], []),
    "race/block_wide_lock.ok": ([9, 11, 16, 21], [9, 21]),
    "race/bulk_load_expect_tx.ok": ([9], []),
    "race/bulk_store_buffer_reuse.ok": ([12, 18, 21], []),
    "race/bulk_store_proxy_fence.ok": ([12], []),
    "race/cluster_shared_exchange.ok": ([19], []),
    "race/cooperative_grid_sync.ok": ([14], []),
    "race/cp_async_read_before_wait.ok": ([16, 18], []),
    "race/cumulative_block_publish.ok": ([13, 14, 20, 22], [14, 20]),
    "race/early_exit_before_barrier.ok": ([14], []),
    "race/elected_lane_arrive.ok": ([18, 22], []),
    "race/flag_block_fence.ok": ([12, 17], [12, 17]),
    "race/global_scratch_in_block.ok": ([10], []),
    "race/last_block_acquire.ok": ([17, 20], []),
    "race/last_block_reduce.ok": ([12, 15, 17], [12, 15]),
    "race/mbarrier_arrive_wait.ok": ([22], []),
    "race/noinline_generic_pointers.ok": ([15], []),
    "race/reduce_scratch_reuse.ok": ([9, 21], []),
    "race/shared_counter_plain_read.ok": ([9, 14], []),
    "race/shuffle_is_not_a_barrier.ok": ([12], []),
    "race/spinlock_unlock_fence.ok": ([8, 12], [8, 12]),
    "race/tiled_loop_second_barrier.ok": ([11, 14], []),
    "race/warp_tail_reduce.ok": ([10, 19], []),
    "scope/atomic_ref_default_block": ([13], []),
    "scope/back_to_back_fences": ([15], [15]),
    "scope/cluster_handoff": ([14, 16, 22, 24], [16, 22]),
    "scope/fence_all_then_flag": ([15, 16, 21, 23], [15, 21]),
    "scope/fence_before_barrier": ([11], []),
    "scope/fence_shared_only": ([14, 18], []),
    "scope/last_block_reduction": ([12, 17, 20], [17, 20]),
    "scope/lock_across_blocks": ([9, 13], [9, 13]),
    "scope/lock_per_block": ([10, 14], []),
    "scope/lucky_second_path": ([19, 21], [19, 21]),
    "scope/per_block_counters": ([10], []),
    "scope/second_launch_crosses": ([11, 16], [11, 16]),
    "scope/system_fence_device_only": ([11, 13, 19, 21], [13, 19]),
    "scope/volatile_data_flag": ([13], [13]),
}
SYNCHRONIZES = ("fence", "barrier", "warp_sync", "cluster_wait", "mbarrier_wait", "copy_wait", "bulk_wait")


def cases(column):
    return [(name, line) for name, lines in NEEDED.items() for line in lines[column]]


def read(name, line):
    """The recording's lines, and the sites on that source line that synchronize."""
    rows = list(map(json.loads, run("convert", FIXTURES / f"{name}.jsonl.zst", "-o", "-").stdout.splitlines()))
    sites = [row for row in rows if row.get("op") in SYNCHRONIZES and
             next(frame for frame in row["stack"] if not frame["file"].startswith("include/"))["line"] == line]
    assert sites
    return rows, sites


def findings(rows):
    return races(run("analyze", "-", stdin="\n".join(map(json.dumps, rows)).encode(), status=1).json)


@pytest.mark.parametrize("name, line", cases(0))
def test_deleting_it_yields_a_finding(name, line):
    rows, sites = read(name, line)
    deleted = {site["id"] for site in sites}
    assert findings([row for row in rows if row.get("site") not in deleted])


@pytest.mark.parametrize("name, line", cases(1))
def test_narrowing_it_yields_a_finding_about_scope(name, line):
    rows, sites = read(name, line)
    for site in sites:
        if site["op"] == "fence":
            site["scope"] = "cta"
    assert "fence-scope" in {race["kind"] for race in findings(rows)}

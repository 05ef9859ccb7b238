"""Every buggy recording gets the cure that is listed here, or none where no added order would be right."""
import pytest

from cures import edits
from helpers import labels
from helpers.command import FIXTURES, analyze

CURES = {
    "all_fence_then_barrier": "widen-scope at 12",
    "atomic_block_scope": "widen-scope at 8",
    "block_reduce_temp_reuse": "",  # the recording gives both of its calls one line
    "block_wide_lock": "widen-scope at 19",
    "bulk_load_expect_tx": "add-block-barrier before 30",
    "bulk_store_buffer_reuse": "add-wait after 16",
    "bulk_store_proxy_fence": "add-proxy-fence after 8",
    "byte_neighbours_vector": "",  # two blocks write one byte
    "cluster_shared_exchange": "add-cluster-barrier after 15",
    "cooperative_grid_sync": "add-grid-barrier after 10",
    "cp_async_read_before_wait": "wait-for-more at 14",
    "cumulative_block_publish": "add-fence before 16",
    "early_exit_before_barrier": "add-block-barrier after 10*",
    "elected_lane_arrive": "add-warp-barrier after 16",
    "flag_block_fence": "widen-scope at 10",
    "global_scratch_in_block": "add-block-barrier after 8",
    "init_vs_atomic_add": "add-grid-barrier before 12",
    "inplace_stencil": "add-grid-barrier before 11",
    "last_block_acquire": "strengthen-order at 19",
    "last_block_reduce": "add-fence before 14",
    "lookback_scan": "strengthen-order at 16",
    "mbarrier_arrive_wait": "add-block-barrier after 17",
    "memcpy_overwrites_input": "order-streams at None",
    "noinline_generic_pointers": "add-block-barrier after 7",
    "reduce_scratch_reuse": "add-block-barrier after 19",
    "shared_counter_plain_read": "add-block-barrier after 12*",
    "shuffle_is_not_a_barrier": "add-warp-barrier after 9",
    "spinlock_unlock_fence": "add-fence before 14",
    "store_ends_release_chain": "strengthen-order at 13, strengthen-order at 15",
    "tiled_loop_second_barrier": "add-block-barrier after 12",
    "two_locks_one_datum": "",  # it takes the wrong lock
    "warp_tail_reduce": "add-warp-barrier after 16*",
}


@pytest.mark.parametrize("path", sorted((FIXTURES / "race").glob("*.bug.jsonl.zst")), ids=lambda path: path.name)
def test_the_cure_of_a_buggy_recording(path):
    cure = CURES[path.name.split(".")[0]]
    races = labels.races(analyze(path))
    assert {edits(race) for race in races} == {cure}
    for race in races:
        assert race["fix_checked"] == ("trace" if cure else None)
        assert ("Checked by replaying the trace" if cure else "No added or strengthened") in race["fix"]
    assert len({race["fix_group"] for race in races}) == 1
    assert bool(races[0]["fix_group"]) == (len(races) > 1 and bool(cure))

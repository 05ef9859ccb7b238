/* A wgmma is one operation of four warps. Their n-th commits close one group, which a wait by any of them ends: code
 * relies on that when one thread of the four hands a tile back. */
#include "lib/analysis/order/rules.h"

/* For each group of a warpgroup: a node that knows of its reads and of those of the groups before it. */
typedef FP_VEC(fp_node) group_ends;

struct fp_warpgroups {
    FP_VEC(group_ends) all;
    struct fp_map numbers;
};

void fp_warpgroups_free(struct fp_warpgroups *warpgroups)
{
    if (!warpgroups)
        return;
    FP_EACH (groups, warpgroups->all)
        free(groups->at);
    free(warpgroups->all.at);
    fp_map_free(&warpgroups->numbers);
    free(warpgroups);
}

/* Those of the current warp's warpgroup, of which there are then at least `count`. */
static group_ends *groups_here(struct fp_hb *hb, uint64_t count)
{
    if (!hb->warpgroups)
        FP_NEW(hb->warpgroups, 1);
    struct fp_warpgroups *warpgroups = hb->warpgroups;
    group_ends *groups =
        FP_ITEM_FOR(warpgroups->all, &warpgroups->numbers, hb->action->block, hb->action->step->warp / 4U, {0});
    while (groups->count < count) {
        fp_node before = groups->count ? groups->at[groups->count - 1] : 0;
        FP_PUSH(*groups) = before;
    }
    return groups;
}

/* Each token follows the group's last, so that a warpgroup's reads are one chain in the clocks. */
static void start_reads(struct fp_hb *hb, uint32_t lanes, uint32_t group)
{
    group_ends *groups = groups_here(hb, group + 1ULL);
    fp_node *reads = &groups->at[group];
    bool together = lanes == hb->action->step->mask;
    FP_EACH_LANE (lane, lanes) {
        if (!fp_needs_token(hb, lane))
            continue;
        *reads = fp_make_token(hb, hb->time, together ? FP_ALL_LANES_TOKEN : lane, 0, *reads);
        if (together)
            break;
    }
    for (size_t i = group + 1; i < groups->count; i++)
        groups->at[i] = fp_join(hb, groups->at[i], *reads);
}

void fp_wgmma(struct fp_hb *hb)
{
    struct fp_warp *warp = hb->warp;
    FP_EACH_ALIKE (lanes, &warp->wgmma_commits, hb->action->step->mask) {
        uint32_t commits = fp_lanes_first(&warp->wgmma_commits, lanes), pending = hb->site->pending;
        if (hb->site->op == FP_OP_WGMMA_READ)
            start_reads(hb, lanes, commits);
        else if (hb->site->op == FP_OP_WGMMA_COMMIT)
            fp_lanes_fill(&warp->wgmma_commits, lanes, warp->existing, commits + 1, &hb->arena);
        else if (commits > pending)
            fp_join_lanes(hb, &warp->threads.clock, lanes, groups_here(hb, commits)->at[commits - pending - 1]);
    }
}

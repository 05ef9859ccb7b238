/* The order between launches in one block set: a launch starts with all that those before it in the streams knew at
 * their ends, and a dependent launch gets that only at its griddepcontrol.wait. */
#include "lib/analysis/order/rules.h"

/* Of a launch whose start is made. */
static fp_node end_launch(struct fp_hb *hb, uint32_t launch)
{
    if (hb->launch_ends[launch])
        return hb->launch_ends[launch];
    fp_node known = hb->launch_starts[launch];
    for (uint32_t i = hb->first_warps[launch]; i < hb->first_warps[launch + 1]; i++)
        if (hb->warps[i])
            known = fp_join_over(hb, known, &hb->warps[i]->threads.clock, hb->warps[i]->existing);
    return hb->launch_ends[launch] = fp_graph_add(hb->graph, known, 0);
}

/* What the launches before it in the streams knew at their ends. The schedule has finished those. */
fp_node fp_hb_launch_start(struct fp_hb *hb, uint32_t launch)
{
    const struct fp_schedule *schedule = hb->schedule;
    FP_VEC(uint32_t) unstarted = {0};
    if (!hb->launch_starts[launch])
        FP_PUSH(unstarted) = launch;
    while (unstarted.count) {
        size_t depth = unstarted.count;
        uint32_t next = unstarted.at[depth - 1];
        fp_node known = 0;
        for (uint32_t p = schedule->predecessor_starts[next]; p < schedule->predecessor_starts[next + 1]; p++) {
            uint32_t before = schedule->predecessors.at[p];
            if (!hb->launch_starts[before])
                FP_PUSH(unstarted) = before;
            else
                known = fp_join(hb, known, end_launch(hb, before));
        }
        if (unstarted.count > depth)
            continue;
        if (!hb->launch_starts[next])
            hb->launch_starts[next] = fp_graph_add(hb->graph, known, 0);
        unstarted.count--;
    }
    free(unstarted.at);
    return hb->launch_starts[launch];
}

fp_node fp_hb_launch_end(struct fp_hb *hb, uint32_t launch)
{
    fp_hb_launch_start(hb, launch);
    return end_launch(hb, launch);
}

void fp_dependent_wait(struct fp_hb *hb)
{
    if (!hb->block_set->dependent || hb->block_set->blocks.at[hb->action->block].launch == 0)
        return;
    if (!hb->prerequisite_done)
        hb->prerequisite_done = fp_graph_add(hb->graph, 0, 0);
    fp_join_lanes(hb, &hb->warp->threads.clock, hb->action->step->mask, hb->prerequisite_done);
}

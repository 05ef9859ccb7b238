/* The cluster barrier. It releases at the arrive and acquires at the wait. A relaxed arrive releases only what an
 * earlier fence did. */
#include "lib/analysis/order/effects.h"
#include "lib/analysis/order/rules.h"

struct cluster_barrier {
    struct fp_gathering open, done; /* the phase that is gathering arrivals, and the one before */
    uint32_t phase;
};

struct fp_cluster_barriers {
    struct cluster_barrier *of_clusters;
    /* For each block, by the parity of the phase: what its block-scope fences released to relaxed arrivals. */
    fp_node (*within_blocks)[2];
};

void fp_cluster_barriers_free(struct fp_cluster_barriers *barriers)
{
    if (!barriers)
        return;
    free(barriers->of_clusters);
    free(barriers->within_blocks);
    free(barriers);
}

static struct cluster_barrier *cluster_barrier(struct fp_hb *hb)
{
    if (!hb->cluster_barriers) {
        FP_NEW(hb->cluster_barriers, 1);
        FP_NEW(hb->cluster_barriers->of_clusters, hb->block_set->cluster_count);
        FP_NEW(hb->cluster_barriers->within_blocks, hb->block_set->blocks.count);
    }
    return &hb->cluster_barriers->of_clusters[hb->block_set->blocks.at[hb->action->block].cluster];
}

void fp_cluster_arrive(struct fp_hb *hb)
{
    struct cluster_barrier *barrier = cluster_barrier(hb);
    struct fp_warp *warp = hb->warp;
    uint32_t mask = hb->action->step->mask;
    warp->cluster_arrived = mask | (warp->cluster_phase == barrier->phase ? warp->cluster_arrived : 0);
    warp->cluster_phase = barrier->phase;
    if (fp_releases_here(hb)) {
        if (mask == warp->existing)
            barrier->open.clock = fp_join(hb, barrier->open.clock, fp_end_epoch_as_one(hb, &warp->threads));
        else
            fp_end_epochs(hb, &warp->threads, mask, hb->time);
        fp_gather(hb, &barrier->open, mask, FP_CLUSTER_LEVEL);
    } else if (warp->fences) {
        const struct fp_lanes *released = &warp->fences->released[FP_PLAIN][fp_cluster_level(hb)];
        barrier->open.clock = fp_join_over(hb, barrier->open.clock, released, mask);
        fp_node *within = &hb->cluster_barriers->within_blocks[hb->action->block][barrier->phase % 2];
        *within = fp_join_over(hb, *within, &warp->fences->released[FP_PLAIN][FP_CTA_LEVEL], mask);
    }
}

void fp_cluster_wait(struct fp_hb *hb)
{
    struct cluster_barrier *barrier = cluster_barrier(hb);
    struct fp_warp *warp = hb->warp;
    uint32_t mask = hb->action->step->mask;
    /* The first lane to come back from a phase shows that it has ended. */
    if (warp->cluster_phase == barrier->phase && warp->cluster_arrived & mask)
        *barrier = (struct cluster_barrier){.done = barrier->open, .phase = barrier->phase + 1};
    fp_join_lanes(hb, &warp->threads.clock, mask, barrier->done.clock);
    fp_join_lanes(hb, &warp->threads.clock, mask,
                  hb->cluster_barriers->within_blocks[hb->action->block][(barrier->phase + 1) % 2]);
    for (unsigned level = 0; level < FP_LEVELS; level++)
        if (barrier->done.released[level] || barrier->done.pending[level]) {
            struct fp_fence_clocks *fences = fp_fences_of(hb, warp);
            fp_join_lanes(hb, &fences->released[FP_SC][level], mask, barrier->done.released[level]);
            fp_join_lanes(hb, &fences->pending[FP_SC][level], mask, barrier->done.pending[level]);
        }
}

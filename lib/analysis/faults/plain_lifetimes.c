#include "lib/analysis/faults/plain_lifetimes.h"

#include "tracefmt/mbarrier.h"

/* How far a warp has come through the cluster barrier. */
struct progress {
    uint32_t arrivals, waits;
};

struct cluster {
    const struct fp_loaded_launch *loaded;
    uint32_t rounds;           /* of the cluster barrier, which every thread makes */
    uint32_t arrivals_at_init; /* the most that any thread had made when it initialized an mbarrier */
    struct fp_range offsets;   /* the hull of the mbarriers, within their blocks */
    struct fp_map initialized; /* their addresses */
};

/* Returns false for a barrier that only some of the warp's lanes reach here. */
static bool advance(const struct cluster *cluster, const struct fp_step *step, enum fp_op op, struct progress *progress)
{
    progress->arrivals += op == FP_OP_CLUSTER_ARRIVE;
    progress->waits += op == FP_OP_CLUSTER_WAIT;
    return (op != FP_OP_CLUSTER_ARRIVE && op != FP_OP_CLUSTER_WAIT) || step->mask == cluster->loaded->lanes[step->warp];
}

static bool note_init(struct cluster *cluster, const struct fp_segment *segment, const struct fp_step *step,
                      uint32_t rank)
{
    struct fp_operand addresses = fp_step_address(segment, step);
    FP_EACH_LANE (lane, step->mask) {
        uint64_t address = fp_operand_at(&addresses, step->mask, lane);
        if ((*fp_map_slot(&cluster->initialized, address, 0))++ || address >> FP_RANK_SHIFT != rank)
            return false;
        cluster->offsets =
            fp_range_hull(cluster->offsets, fp_range_at(address & FP_SHARED_OFFSET_MASK, FP_MBARRIER_BYTES));
    }
    return true;
}

/* Counts the block's rounds and lists its mbarriers. Each use of one must follow all of the block's inits by a block
 * barrier or a round. */
static bool read_turns(struct cluster *cluster, const struct fp_block *block, uint32_t rank, bool is_first)
{
    const struct fp_loaded_launch *loaded = cluster->loaded;
    struct progress progress[FP_MAX_WARPS] = {0};
    uint32_t arrivals_at_init = 0, least_waits_at_use = UINT32_MAX; /* of uses that no block barrier vouches for */
    bool has_init = false, barrier_since_init = false, vouched_use = false;
    FP_EACH_SEGMENT (segment, block) {
        const struct fp_pattern *pattern = segment->pattern;
        for (uint32_t turn = 0; turn < pattern->turn_count; turn++) {
            const struct fp_step *step = &pattern->steps[pattern->turn_steps[turn]];
            const struct fp_site *site = &loaded->sites[step->site];
            if (!advance(cluster, step, site->op, &progress[step->warp]) || site->op == FP_OP_MBARRIER_INVAL)
                return false;
            if (site->op == FP_OP_MBARRIER_INIT) {
                if (vouched_use || !note_init(cluster, segment, step, rank))
                    return false;
                arrivals_at_init = FP_MAX(arrivals_at_init, progress[step->warp].arrivals);
                has_init = true;
                barrier_since_init = false;
            } else if (site->traits & FP_ON_MBARRIER && barrier_since_init) {
                vouched_use = true;
            } else if (site->traits & FP_ON_MBARRIER) {
                least_waits_at_use = FP_MIN(least_waits_at_use, progress[step->warp].waits);
            }
        }
        barrier_since_init |= has_init && segment->ends_phase && fp_digest_of(loaded, segment)->all_arrive;
    }
    cluster->rounds = is_first ? progress[0].waits : cluster->rounds;
    cluster->arrivals_at_init = FP_MAX(cluster->arrivals_at_init, arrivals_at_init);
    for (unsigned warp = 0; warp < loaded->warps; warp++)
        if (progress[warp].arrivals != cluster->rounds || progress[warp].waits != cluster->rounds)
            return false;
    return least_waits_at_use > arrivals_at_init;
}

static bool is_remote(const struct fp_segment *segment, const struct fp_step *step, uint32_t rank)
{
    struct fp_operand addresses = fp_step_address(segment, step);
    FP_EACH_LANE (lane, step->mask)
        if (fp_operand_at(&addresses, step->mask, lane) >> FP_RANK_SHIFT != rank)
            return true;
    return false;
}

/* Whether the block touches other blocks only after a round that follows every init, and before its last arrival. */
static bool visits_between_rounds(const struct cluster *cluster, const struct fp_block *block, uint32_t rank)
{
    struct progress progress[FP_MAX_WARPS] = {0};
    FP_EACH_SEGMENT (segment, block) {
        const struct fp_pattern *pattern = segment->pattern;
        FP_EACH_STEP (step, pattern) {
            struct progress *own = &progress[step->warp];
            if (step->space == FP_SPACE_NONE)
                advance(cluster, step, cluster->loaded->sites[step->site].op, own);
            else if (step->space == FP_SPACE_SHARED &&
                     (own->waits <= cluster->arrivals_at_init || own->arrivals == cluster->rounds) &&
                     is_remote(segment, step, rank))
                return false;
        }
    }
    return true;
}

static bool stays_out(const struct fp_site *sites, const struct fp_segment *segment, struct fp_range offsets)
{
    const struct fp_pattern *pattern = segment->pattern;
    FP_EACH_STEP (step, pattern) {
        const struct fp_site *site = &sites[step->site];
        struct fp_range bytes[32];
        uint32_t lanes = 1;
        if (step->space != FP_SPACE_SHARED || !(site->traits & FP_ACCESS))
            continue;
        if (!fp_step_is_dense(segment, step, site, bytes) && !fp_step_is_broadcast(segment, step, site, bytes)) {
            fp_lane_bytes(segment, step, site, bytes);
            lanes = step->mask;
        }
        FP_EACH_LANE (lane, lanes) {
            uint64_t base = bytes[lane].first & ~(uint64_t)FP_SHARED_OFFSET_MASK;
            if (fp_ranges_meet(bytes[lane], (struct fp_range){base + offsets.first, base + offsets.last}))
                return false;
        }
    }
    return true;
}

static bool avoids_mbarriers(struct fp_plain_lifetimes *known, const struct cluster *cluster,
                             const struct fp_block *block)
{
    if (memcmp(&known->offsets, &cluster->offsets, sizeof known->offsets) != 0) {
        known->offsets = cluster->offsets;
        fp_map_free(&known->clear_patterns);
    }
    FP_EACH_SEGMENT (segment, block) {
        struct fp_range used = fp_digest_of(cluster->loaded, segment)->shared_offsets;
        bool is_apart = cluster->loaded->run.launch->shared_known && used.last <= FP_SHARED_OFFSET_MASK &&
                        !fp_ranges_meet(used, cluster->offsets);
        if (is_apart || fp_map_get(&known->clear_patterns, segment->pattern->index, 0))
            continue;
        if (!stays_out(cluster->loaded->sites, segment, cluster->offsets))
            return false;
        *fp_map_slot(&known->clear_patterns, segment->pattern->index, 0) = 1;
    }
    return true;
}

bool fp_has_plain_lifetimes(struct fp_plain_lifetimes *known, const struct fp_loaded_launch *loaded, size_t index)
{
    struct cluster cluster = {.loaded = loaded, .offsets = FP_NO_BYTES};
    uint32_t first = loaded->cluster_starts[index], end = loaded->cluster_starts[index + 1], rank;
    /* Only a replay shows whether a bulk copy was waited for. */
    bool plain = !(loaded->contents & FP_HAS_RANGED);
    for (uint32_t i = first; plain && i < end; i++) {
        const struct fp_block *block = &loaded->run.blocks[loaded->by_cluster[i]];
        fp_cluster_of(loaded->run.launch, block->index, &rank);
        plain = read_turns(&cluster, block, rank, i == first);
    }
    for (uint32_t i = first; plain && i < end; i++) {
        const struct fp_block *block = &loaded->run.blocks[loaded->by_cluster[i]];
        fp_cluster_of(loaded->run.launch, block->index, &rank);
        plain = (end - first == 1 || visits_between_rounds(&cluster, block, rank)) &&
                (!cluster.initialized.count || avoids_mbarriers(known, &cluster, block));
    }
    fp_map_free(&cluster.initialized);
    return plain;
}

#include "lib/analysis/prefilter/rounds.h"

#include "lib/analysis/prefilter/split_barrier.h"
#include "lib/support/sort.h"

/* An access to shared memory, or a warp barrier. */
struct item {
    const struct fp_segment *segment;
    const struct fp_step *step;
    bool remote; /* it may reach another block's memory */
};

struct rounds {
    const struct fp_loaded_launch *loaded;
    struct fp_split_barrier barrier;
    FP_VEC(struct item) items;
    /* The key is an item's round, above its block's phase as numbered over the cluster. The value is its index. */
    FP_VEC(struct fp_keyed) order;
    uint32_t phases;
    fp_ranges found;
};

enum { ROUND_SHIFT = 32 };

/* An item between an arrival and its wait is in the rounds on both sides. */
static void add_item(struct rounds *rounds, struct item item, uint32_t halves)
{
    for (uint64_t round = halves / 2; round <= (halves + 1) / 2; round++)
        FP_PUSH(rounds->order) = (struct fp_keyed){round << ROUND_SHIFT | rounds->phases, rounds->items.count};
    FP_PUSH(rounds->items) = item;
}

static void list_segment(struct rounds *rounds, const struct fp_phase *phase, const struct fp_segment *segment,
                         uint32_t rank, uint32_t halves[FP_MAX_WARPS])
{
    const struct fp_digest *digest = fp_digest_of(rounds->loaded, segment);
    const struct fp_pattern *pattern = segment->pattern;
    for (const struct fp_step *step = pattern->steps; step < pattern->steps + pattern->step_count; step++) {
        const struct fp_site *site = &rounds->loaded->sites[step->site];
        bool accesses = step->space == FP_SPACE_SHARED && fp_is_access(step, site);
        halves[step->warp] += step->turn && fp_half_of(&rounds->barrier, step, site) != FP_NEITHER_HALF;
        if (accesses)
            fp_append_lanes(&rounds->found, segment, step, site, fp_unsettled_lanes(phase, step));
        if (accesses || site->op == FP_OP_WARP_SYNC)
            add_item(
                rounds,
                (struct item){segment, step, accesses && (digest->lowest_rank < rank || digest->highest_rank > rank)},
                halves[step->warp]);
    }
}

static void list_block(struct rounds *rounds, const struct fp_block *block)
{
    uint32_t halves[FP_MAX_WARPS] = {0}, rank;
    struct fp_phase phase;
    fp_cluster_of(rounds->loaded->run.launch, block->index, &rank);
    for (fp_phases_begin(&phase, block); fp_phases_next(&phase, rounds->loaded); rounds->phases++)
        for (const struct fp_segment *segment = phase.first; segment < phase.end; segment++)
            list_segment(rounds, &phase, segment, rank, halves);
}

/* What some items hold. */
struct summary {
    bool may_conflict, remote;
    uint32_t write_sizes;
};

/* `scope` is that which atomics need to be morally strong with all of them. */
static struct summary summarize(const struct rounds *rounds, const struct fp_keyed *first, const struct fp_keyed *end,
                                enum fp_scope scope)
{
    struct summary summary = {0};
    uint32_t atomic_size = 0;
    bool has_data = false;
    for (const struct fp_keyed *at = first; at < end; at++) {
        const struct item *item = &rounds->items.at[at->value];
        const struct fp_site *site = &rounds->loaded->sites[item->step->site];
        if (!(site->traits & FP_ACCESS))
            continue;
        summary.remote |= item->remote;
        summary.write_sizes |= site->traits & FP_WRITES ? site->size : 0;
        has_data |= !fp_is_atomic(site) || site->scope < scope || (atomic_size && atomic_size != site->size);
        atomic_size = site->size;
    }
    summary.may_conflict = summary.write_sizes && has_data;
    return summary;
}

/* The items are of one phase of one block. */
static void sift_phase(struct rounds *rounds, const struct fp_keyed *first, const struct fp_keyed *end,
                       struct fp_owners *owners)
{
    struct summary summary = summarize(rounds, first, end, FP_SCOPE_CTA);
    if (!summary.may_conflict)
        return;
    owners->shift = fp_word_shift(summary.write_sizes);
    fp_owners_begin_phase(owners);
    for (const struct fp_keyed *at = first; at < end; at++) {
        const struct item *item = &rounds->items.at[at->value];
        const struct fp_site *site = &rounds->loaded->sites[item->step->site];
        if (site->op == FP_OP_WARP_SYNC)
            fp_owners_warp_sync(owners, item->segment, item->step, rounds->loaded->lanes[item->step->warp]);
        else
            fp_owners_access(owners, item->segment, item->step, site, item->step->mask, &rounds->found);
    }
}

/* A word that another block reaches is a candidate if it is written and touched again in the round. */
static void sift_between_blocks(const struct rounds *rounds, const struct fp_keyed *first, const struct fp_keyed *end,
                                struct fp_wordset *candidates)
{
    struct summary summary = summarize(rounds, first, end, FP_SCOPE_CLUSTER);
    if (!summary.may_conflict || !summary.remote)
        return;
    struct fp_wordset read = {.shift = candidates->shift}, written = read, suspects = read, reached = read;
    for (const struct fp_keyed *at = first; at < end; at++) {
        const struct item *item = &rounds->items.at[at->value];
        const struct fp_site *site = &rounds->loaded->sites[item->step->site];
        bool writes = site->traits & FP_WRITES;
        if (site->traits & FP_ACCESS)
            fp_wordset_add_step(writes ? &written : &read, item->segment, item->step, site, writes ? &suspects : NULL);
        if (item->remote)
            fp_wordset_add_step(&reached, item->segment, item->step, site, NULL);
    }
    fp_wordset_add_common(&suspects, &read, &written);
    fp_wordset_add_common(candidates, &suspects, &reached);
    fp_wordset_free(&read);
    fp_wordset_free(&written);
    fp_wordset_free(&suspects);
    fp_wordset_free(&reached);
}

static const struct fp_keyed *end_of(const struct fp_keyed *first, const struct fp_keyed *last_end, unsigned shift)
{
    const struct fp_keyed *end = first;
    while (end < last_end && end->key >> shift == first->key >> shift)
        end++;
    return end;
}

bool fp_prefilter_rounds(const struct fp_loaded_launch *loaded, size_t cluster, struct fp_owners *owners,
                         struct fp_wordset *candidates)
{
    struct rounds rounds = {.loaded = loaded};
    if (!fp_find_split_barrier(loaded, cluster, &rounds.barrier))
        return false;
    FP_RESERVE(rounds.order, 1);
    for (uint32_t i = loaded->cluster_starts[cluster]; i < loaded->cluster_starts[cluster + 1]; i++)
        list_block(&rounds, &loaded->run.blocks[loaded->by_cluster[i]]);
    fp_sort_keyed(rounds.order.at, rounds.order.count);
    const struct fp_keyed *last_end = rounds.order.at + rounds.order.count;
    for (const struct fp_keyed *round = rounds.order.at, *round_end; round < last_end; round = round_end) {
        round_end = end_of(round, last_end, ROUND_SHIFT);
        for (const struct fp_keyed *phase = round, *phase_end; phase < round_end; phase = phase_end)
            sift_phase(&rounds, phase, phase_end = end_of(phase, round_end, 0), owners);
        sift_between_blocks(&rounds, round, round_end, candidates);
    }
    FP_EACH (range, rounds.found)
        fp_wordset_add(candidates, *range, NULL);
    free(rounds.items.at);
    free(rounds.order.at);
    free(rounds.found.at);
    return true;
}

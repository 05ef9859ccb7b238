#include "lib/analysis/prefilter/split_barrier.h"

struct round {
    uint64_t last_arrival, first_wait; /* sequence numbers */
    uint32_t arrivals;                 /* by warps */
};

struct search {
    const struct fp_loaded_launch *loaded;
    struct fp_split_barrier *barrier;
    bool chosen, initialized;
    uint64_t initialization;
    FP_VEC(struct round) rounds;
    uint32_t halves[FP_MAX_WARPS]; /* that each warp of the block has done */
};

static bool is_uniform(const struct fp_operand *operand, uint64_t value, bool may_be_absent)
{
    return operand->present ? !operand->list && operand->base == value : may_be_absent;
}

static bool take_half(struct search *search, const struct fp_segment *segment, const struct fp_step *step,
                      enum fp_half half)
{
    const struct fp_site *site = &search->loaded->sites[step->site];
    uint32_t done = search->halves[step->warp]++;
    uint64_t sequence = segment->turns[step->values].sequence;
    if (step->mask != search->loaded->lanes[step->warp] || half != (done % 2 ? FP_WAITS : FP_ARRIVES))
        return false;
    while (done / 2 >= search->rounds.count)
        FP_PUSH(search->rounds) = (struct round){.first_wait = UINT64_MAX};
    struct round *round = &search->rounds.at[done / 2];
    struct fp_values values;
    fp_step_values(segment, step, &values);
    if (half == FP_WAITS) {
        round->first_wait = FP_MIN(round->first_wait, sequence);
        return search->barrier->of_cluster ||
               (site->traits & FP_ACQUIRES && is_uniform(&values.result, done / 2 % 2, true));
    }
    round->last_arrival = FP_MAX(round->last_arrival, sequence);
    round->arrivals++;
    return site->traits & FP_RELEASES &&
           (search->barrier->of_cluster || (!(site->modifiers & FP_MOD_DROP) && is_uniform(&values.value, 1, true) &&
                                            search->initialized && sequence > search->initialization));
}

/* Returns false if the step rules the barrier out. An mbarrier must be the block's only one. */
static bool take_turn(struct search *search, const struct fp_segment *segment, const struct fp_step *step)
{
    const struct fp_site *site = &search->loaded->sites[step->site];
    struct fp_split_barrier *barrier = search->barrier;
    bool of_cluster = site->op == FP_OP_CLUSTER_ARRIVE || site->op == FP_OP_CLUSTER_WAIT;
    if (!search->chosen && (of_cluster || site->traits & FP_ON_MBARRIER)) {
        *barrier =
            (struct fp_split_barrier){of_cluster || fp_volume(search->loaded->run.launch->cluster) > 1, step->address};
        search->chosen = true;
    }
    bool on_mbarrier = site->traits & FP_ON_MBARRIER && !barrier->of_cluster;
    if (on_mbarrier && (step->list || step->stride || step->address != barrier->address))
        return false;
    enum fp_half half = fp_half_of(barrier, step, site);
    if (half != FP_NEITHER_HALF)
        return take_half(search, segment, step, half);
    if (!on_mbarrier)
        return true;
    struct fp_values values;
    fp_step_values(segment, step, &values);
    bool is_first = !search->initialized;
    search->initialized = true;
    search->initialization = segment->turns[step->values].sequence;
    return site->op == FP_OP_MBARRIER_INIT && is_first &&
           is_uniform(&values.value, fp_volume(search->loaded->run.launch->block), false);
}

static bool take_block(struct search *search, const struct fp_block *block)
{
    memset(search->halves, 0, sizeof search->halves);
    for (const struct fp_segment *segment = block->segments; segment < block->segments + block->segment_count;
         segment++)
        for (uint32_t turn = 0; turn < segment->pattern->turn_count; turn++)
            if (!take_turn(search, segment, &segment->pattern->steps[segment->pattern->turn_steps[turn]]))
                return false;
    return true;
}

bool fp_find_split_barrier(const struct fp_loaded_launch *loaded, size_t cluster, struct fp_split_barrier *barrier)
{
    struct search search = {.loaded = loaded, .barrier = barrier};
    uint32_t first = loaded->cluster_starts[cluster], end = loaded->cluster_starts[cluster + 1];
    bool found = true;
    *barrier = (struct fp_split_barrier){0};
    for (uint32_t i = first; found && i < end; i++)
        found = take_block(&search, &loaded->run.blocks[loaded->by_cluster[i]]);
    FP_EACH (round, search.rounds)
        found &= round->first_wait == UINT64_MAX ||
                 (round->arrivals == (end - first) * loaded->warps && round->last_arrival < round->first_wait);
    free(search.rounds.at);
    return found && search.rounds.count;
}

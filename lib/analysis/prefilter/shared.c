#include "lib/analysis/prefilter/shared.h"
#include "lib/analysis/prefilter/in_flight.h"
#include "lib/analysis/prefilter/rounds.h"

static struct fp_owners *owners_of(struct fp_shared_prefilter *prefilter, unsigned worker)
{
    if (!prefilter->owners[worker])
        FP_NEW(prefilter->owners[worker], 1)->harmless_sites = prefilter->harmless_sites;
    return prefilter->owners[worker];
}

/* Returns whether threads could conflict within these segments, and if so the least write among them. */
static bool may_conflict(const struct fp_loaded_launch *loaded, const struct fp_segment *first,
                         const struct fp_segment *end, uint32_t *least_write)
{
    unsigned contents = 0, atomic_size = 0;
    *least_write = FP_MAX_ACCESS_BYTES;
    for (const struct fp_segment *segment = first; segment < end; segment++) {
        const struct fp_digest *digest = fp_digest_of(loaded, segment);
        contents |= digest->contents;
        if (atomic_size && digest->shared_atomic_size && atomic_size != digest->shared_atomic_size)
            contents |= FP_HAS_SHARED_DATA;
        atomic_size = FP_MAX(atomic_size, digest->shared_atomic_size);
        *least_write = FP_MIN(*least_write, digest->least_shared_write);
    }
    return contents & FP_HAS_SHARED_WRITE && contents & FP_HAS_SHARED_DATA;
}

/* Without `flights`, copies are left out. */
static void prefilter_steps(struct fp_owners *owners, const struct fp_loaded_launch *loaded,
                            const struct fp_segment *first, const struct fp_segment *end, struct fp_flights *flights,
                            fp_ranges *candidates)
{
    for (const struct fp_segment *segment = first; segment < end; segment++) {
        const struct fp_pattern *pattern = segment->pattern;
        for (const struct fp_step *step = pattern->steps; step < pattern->steps + pattern->step_count; step++) {
            const struct fp_site *site = &loaded->sites[step->site];
            if (site->op == FP_OP_WARP_SYNC)
                fp_owners_warp_sync(owners, segment, step, loaded->lanes[step->warp]);
            if (flights)
                fp_flights_follow(flights, loaded, segment, step);
            if (step->space == FP_SPACE_SHARED && fp_is_access(step, site) &&
                (!(site->traits & FP_ASYNC) || (flights && fp_is_flight(loaded, site))))
                fp_owners_access(owners, segment, step, site, step->mask, candidates);
        }
    }
    fp_ranges_normalize(candidates);
}

/* Finds the candidates among the accesses of one block in one phase, without copies. They depend on the patterns alone.
 */
static void prefilter_phase(struct fp_owners *owners, const struct fp_loaded_launch *loaded,
                            const struct fp_segment *first, const struct fp_segment *end, fp_ranges *candidates)
{
    uint32_t least_write;
    if (!may_conflict(loaded, first, end, &least_write))
        return;
    owners->shift = fp_word_shift(least_write);
    fp_owners_begin_phase(owners);
    prefilter_steps(owners, loaded, first, end, NULL, candidates);
}

static bool has_flights(const struct fp_loaded_launch *loaded, const struct fp_phase *phase,
                        const struct fp_flights *flights)
{
    if (!(loaded->contents & FP_HAS_SHARED_ASYNC) || loaded->contents & FP_HAS_ORDERED_BARRIER)
        return false;
    bool found = flights->count;
    for (const struct fp_segment *segment = phase->first; !found && segment < phase->end; segment++)
        found = fp_digest_of(loaded, segment)->contents & FP_HAS_SHARED_ASYNC;
    return found;
}

static void prefilter_phase_with_flights(struct fp_owners *owners, const struct fp_loaded_launch *loaded,
                                         const struct fp_phase *phase, struct fp_flights *flights,
                                         fp_ranges *candidates)
{
    enum { LEAST_COPY = 4 };
    uint32_t least_write;
    may_conflict(loaded, phase->first, phase->end, &least_write);
    owners->shift = fp_word_shift(FP_MIN(least_write, LEAST_COPY));
    fp_owners_begin_phase(owners);
    fp_flights_carry(flights, loaded, phase, owners, candidates);
    prefilter_steps(owners, loaded, phase->first, phase->end, flights, candidates);
}

static bool may_have_rounds(const struct fp_loaded_launch *loaded)
{
    return (loaded->contents & (FP_HAS_ORDERED_BARRIER | FP_HAS_SHARED_ASYNC)) == FP_HAS_ORDERED_BARRIER;
}

static void prefilter_patterns(void *context, size_t task, unsigned worker)
{
    struct fp_shared_prefilter *prefilter = context;
    const struct fp_run *run = &prefilter->loaded->run;
    size_t end = fp_task_start(task + 1, prefilter->tasks, run->pattern_count);
    for (size_t i = fp_task_start(task, prefilter->tasks, run->pattern_count); i < end; i++) {
        struct fp_segment alone = {.pattern = run->patterns[i]};
        prefilter_phase(owners_of(prefilter, worker), prefilter->loaded, &alone, &alone + 1, &prefilter->of_pattern[i]);
    }
}

void fp_shared_prefilter_init(struct fp_shared_prefilter *prefilter, const struct fp_loaded_launch *loaded,
                              const bool *harmless_sites)
{
    const struct fp_run *run = &loaded->run;
    *prefilter = (struct fp_shared_prefilter){.loaded = loaded, .harmless_sites = harmless_sites};
    if (!(loaded->contents & FP_HAS_SHARED_WRITE))
        return;
    FP_NEW(prefilter->of_pattern, run->pattern_count);
    if (may_have_rounds(loaded))
        return;
    uint64_t steps = 0;
    for (size_t i = 0; i < run->pattern_count; i++) {
        unsigned contents = loaded->digests[i].contents;
        steps += contents & FP_HAS_SHARED_WRITE && contents & FP_HAS_SHARED_DATA ? run->patterns[i]->step_count : 0;
    }
    prefilter->tasks = fp_task_count(steps * 8, run->pattern_count);
    fp_parallel(prefilter->tasks, prefilter_patterns, prefilter);
}

/* The accesses that the block's barriers do not vouch for: those of other copies, of lanes that are not settled, and to
 * another block's memory. */
static void add_uncleared(const struct fp_loaded_launch *loaded, const struct fp_phase *phase,
                          const struct fp_segment *segment, uint32_t rank, fp_ranges *candidates)
{
    const struct fp_digest *digest = fp_digest_of(loaded, segment);
    bool remote = digest->lowest_rank < rank || digest->highest_rank > rank;
    if (!(digest->contents & FP_HAS_SHARED_ACCESS) ||
        (phase->all_settled && !remote && !(digest->contents & FP_HAS_SHARED_ASYNC)))
        return;
    const struct fp_pattern *pattern = segment->pattern;
    for (const struct fp_step *step = pattern->steps; step < pattern->steps + pattern->step_count; step++) {
        const struct fp_site *site = &loaded->sites[step->site];
        bool followed = !(site->traits & FP_ASYNC) || fp_is_flight(loaded, site);
        uint32_t lanes = followed ? fp_unsettled_lanes(phase, step) : step->mask;
        if (step->space != FP_SPACE_SHARED || !fp_is_access(step, site))
            continue;
        struct fp_operand address = fp_step_address(segment, step);
        FP_EACH_LANE (lane, remote ? step->mask : 0)
            lanes |= (uint32_t)(fp_operand_at(&address, step->mask, lane) >> FP_RANK_SHIFT != rank) << lane;
        fp_append_lanes(candidates, segment, step, site, lanes);
    }
}

static void add_all(struct fp_wordset *set, const fp_ranges *ranges)
{
    FP_EACH (range, *ranges)
        fp_wordset_add(set, *range, NULL);
}

void fp_prefilter_cluster(struct fp_shared_prefilter *prefilter, size_t cluster, unsigned worker,
                          struct fp_wordset *candidates)
{
    const struct fp_loaded_launch *loaded = prefilter->loaded;
    *candidates = (struct fp_wordset){.shift = 2};
    if (may_have_rounds(loaded) && fp_prefilter_rounds(loaded, cluster, owners_of(prefilter, worker), candidates))
        return;
    fp_ranges found = {0};
    for (uint32_t i = loaded->cluster_starts[cluster]; prefilter->of_pattern && i < loaded->cluster_starts[cluster + 1];
         i++) {
        const struct fp_block *block = &loaded->run.blocks[loaded->by_cluster[i]];
        uint32_t rank;
        fp_cluster_of(loaded->run.launch, block->index, &rank);
        struct fp_flights flights = {0};
        struct fp_phase phase;
        for (fp_phases_begin(&phase, block); fp_phases_next(&phase, loaded); found.count = 0) {
            if (has_flights(loaded, &phase, &flights))
                prefilter_phase_with_flights(owners_of(prefilter, worker), loaded, &phase, &flights, &found);
            else if (phase.end - phase.first == 1 && !may_have_rounds(loaded))
                add_all(candidates, &prefilter->of_pattern[phase.first->pattern->index]);
            else
                prefilter_phase(owners_of(prefilter, worker), loaded, phase.first, phase.end, &found);
            for (const struct fp_segment *segment = phase.first; segment < phase.end; segment++)
                add_uncleared(loaded, &phase, segment, rank, &found);
            add_all(candidates, &found);
        }
        fp_flights_clear(&flights);
    }
    free(found.at);
}

void fp_shared_prefilter_free(struct fp_shared_prefilter *prefilter)
{
    for (size_t i = 0; prefilter->of_pattern && i < prefilter->loaded->run.pattern_count; i++)
        free(prefilter->of_pattern[i].at);
    free(prefilter->of_pattern);
    for (unsigned worker = 0; worker < FP_MAX_WORKERS; worker++)
        if (prefilter->owners[worker]) {
            fp_pages_free(&prefilter->owners[worker]->pages);
            free(prefilter->owners[worker]);
        }
}

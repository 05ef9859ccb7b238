#include "lib/analysis/screen/flights.h"
#include "lib/analysis/screen/screen.h"

static struct fp_owners *owners_of(struct fp_shared_screen *screen, unsigned worker)
{
    if (!screen->owners[worker])
        FP_NEW(screen->owners[worker], 1);
    return screen->owners[worker];
}

/* Returns whether threads could conflict within these segments, and if so the least write among them. */
static bool may_conflict(const struct fp_subject *subject, const struct fp_segment *first, const struct fp_segment *end,
                         uint32_t *least_write)
{
    unsigned contents = 0, atomic_size = 0;
    *least_write = FP_MAX_ACCESS_BYTES;
    for (const struct fp_segment *segment = first; segment < end; segment++) {
        const struct fp_digest *digest = fp_digest_of(subject, segment);
        contents |= digest->contents;
        if (atomic_size && digest->shared_atomic_size && atomic_size != digest->shared_atomic_size)
            contents |= FP_HAS_SHARED_DATA;
        atomic_size = FP_MAX(atomic_size, digest->shared_atomic_size);
        *least_write = FP_MIN(*least_write, digest->least_shared_write);
    }
    return contents & FP_HAS_SHARED_WRITE && contents & FP_HAS_SHARED_DATA;
}

/* Without `flights`, copies are left out. */
static void screen_steps(struct fp_owners *owners, const struct fp_subject *subject, const struct fp_segment *first,
                         const struct fp_segment *end, struct fp_flights *flights, fp_ranges *contested)
{
    for (const struct fp_segment *segment = first; segment < end; segment++) {
        const struct fp_pattern *pattern = segment->pattern;
        for (const struct fp_step *step = pattern->steps; step < pattern->steps + pattern->step_count; step++) {
            const struct fp_site *site = &subject->sites[step->site];
            if (site->op == FP_OP_WARP_SYNC)
                fp_owners_warp_sync(owners, segment, step, subject->lanes[step->warp]);
            if (flights)
                fp_flights_follow(flights, subject, segment, step);
            if (step->space == FP_SPACE_SHARED && fp_is_access(step, site) &&
                (!(site->traits & FP_ASYNC) || (flights && fp_is_flight(subject, site))))
                fp_owners_access(owners, segment, step, site, step->mask, contested);
        }
    }
    fp_ranges_normalize(contested);
}

/* What the threads of one block contest within a phase that has no copies. It depends on the patterns alone. */
static void screen_phase(struct fp_owners *owners, const struct fp_subject *subject, const struct fp_segment *first,
                         const struct fp_segment *end, fp_ranges *contested)
{
    uint32_t least_write;
    if (!may_conflict(subject, first, end, &least_write))
        return;
    owners->shift = fp_word_shift(least_write);
    fp_owners_begin_phase(owners);
    screen_steps(owners, subject, first, end, NULL, contested);
}

static bool has_flights(const struct fp_subject *subject, const struct fp_phase *phase,
                        const struct fp_flights *flights)
{
    if (!(subject->contents & FP_HAS_SHARED_ASYNC) || subject->contents & FP_HAS_ORDERED_BARRIER)
        return false;
    bool found = flights->count;
    for (const struct fp_segment *segment = phase->first; !found && segment < phase->end; segment++)
        found = fp_digest_of(subject, segment)->contents & FP_HAS_SHARED_ASYNC;
    return found;
}

static void screen_phase_with_flights(struct fp_owners *owners, const struct fp_subject *subject,
                                      const struct fp_phase *phase, struct fp_flights *flights, fp_ranges *contested)
{
    enum { LEAST_COPY = 4 };
    uint32_t least_write;
    may_conflict(subject, phase->first, phase->end, &least_write);
    owners->shift = fp_word_shift(FP_MIN(least_write, LEAST_COPY));
    fp_owners_begin_phase(owners);
    fp_flights_carry(flights, subject, phase, owners, contested);
    screen_steps(owners, subject, phase->first, phase->end, flights, contested);
}

static void screen_patterns(void *context, size_t task, unsigned worker)
{
    struct fp_shared_screen *screen = context;
    const struct fp_run *run = &screen->subject->run;
    size_t end = fp_task_start(task + 1, screen->tasks, run->pattern_count);
    for (size_t i = fp_task_start(task, screen->tasks, run->pattern_count); i < end; i++) {
        struct fp_segment alone = {.pattern = run->patterns[i]};
        screen_phase(owners_of(screen, worker), screen->subject, &alone, &alone + 1, &screen->of_pattern[i]);
    }
}

void fp_shared_screen_init(struct fp_shared_screen *screen, const struct fp_subject *subject)
{
    const struct fp_run *run = &subject->run;
    *screen = (struct fp_shared_screen){.subject = subject};
    if (!(subject->contents & FP_HAS_SHARED_WRITE))
        return;
    FP_NEW(screen->of_pattern, run->pattern_count);
    uint64_t steps = 0;
    for (size_t i = 0; i < run->pattern_count; i++) {
        unsigned contents = subject->digests[i].contents;
        steps += contents & FP_HAS_SHARED_WRITE && contents & FP_HAS_SHARED_DATA ? run->patterns[i]->step_count : 0;
    }
    screen->tasks = fp_task_count(steps * 8, run->pattern_count);
    fp_parallel(screen->tasks, screen_patterns, screen);
}

/* The accesses that the block's barriers do not vouch for: those of other copies, of lanes that are not settled, and to
 * another block's memory. */
static void contest_strays(const struct fp_subject *subject, const struct fp_phase *phase,
                           const struct fp_segment *segment, uint32_t rank, fp_ranges *contested)
{
    const struct fp_digest *digest = fp_digest_of(subject, segment);
    bool remote = digest->lowest_rank < rank || digest->highest_rank > rank;
    if (!(digest->contents & FP_HAS_SHARED_ACCESS) ||
        (phase->all_settled && !remote && !(digest->contents & FP_HAS_SHARED_ASYNC)))
        return;
    const struct fp_pattern *pattern = segment->pattern;
    for (const struct fp_step *step = pattern->steps; step < pattern->steps + pattern->step_count; step++) {
        const struct fp_site *site = &subject->sites[step->site];
        bool followed = !(site->traits & FP_ASYNC) || fp_is_flight(subject, site);
        uint32_t lanes = followed ? fp_unsettled_lanes(phase, step) : step->mask;
        if (step->space != FP_SPACE_SHARED || !fp_is_access(step, site))
            continue;
        struct fp_operand address = fp_step_address(segment, step);
        FP_EACH_LANE (lane, remote ? step->mask : 0)
            lanes |= (uint32_t)(fp_operand_at(&address, step->mask, lane) >> FP_RANK_SHIFT != rank) << lane;
        fp_append_lanes(contested, segment, step, site, lanes);
    }
}

static void add_all(struct fp_wordset *set, const fp_ranges *ranges)
{
    FP_EACH (range, *ranges)
        fp_wordset_add(set, *range, NULL);
}

void fp_screen_cluster(struct fp_shared_screen *screen, size_t cluster, unsigned worker, struct fp_wordset *contested)
{
    const struct fp_subject *subject = screen->subject;
    *contested = (struct fp_wordset){.shift = 2};
    fp_ranges found = {0};
    for (uint32_t i = subject->cluster_starts[cluster]; screen->of_pattern && i < subject->cluster_starts[cluster + 1];
         i++) {
        const struct fp_block *block = &subject->run.blocks[subject->by_cluster[i]];
        uint32_t rank;
        fp_cluster_of(subject->run.launch, block->index, &rank);
        struct fp_flights flights = {0};
        struct fp_phase phase;
        for (fp_phases_begin(&phase, block); fp_phases_next(&phase, subject); found.count = 0) {
            if (has_flights(subject, &phase, &flights))
                screen_phase_with_flights(owners_of(screen, worker), subject, &phase, &flights, &found);
            else if (phase.end - phase.first == 1)
                add_all(contested, &screen->of_pattern[phase.first->pattern->index]);
            else
                screen_phase(owners_of(screen, worker), subject, phase.first, phase.end, &found);
            for (const struct fp_segment *segment = phase.first; segment < phase.end; segment++)
                contest_strays(subject, &phase, segment, rank, &found);
            add_all(contested, &found);
        }
        fp_flights_clear(&flights);
    }
    free(found.at);
}

void fp_shared_screen_free(struct fp_shared_screen *screen)
{
    for (size_t i = 0; screen->of_pattern && i < screen->subject->run.pattern_count; i++)
        free(screen->of_pattern[i].at);
    free(screen->of_pattern);
    for (unsigned worker = 0; worker < FP_MAX_WORKERS; worker++)
        if (screen->owners[worker]) {
            fp_pages_free(&screen->owners[worker]->pages);
            free(screen->owners[worker]);
        }
}

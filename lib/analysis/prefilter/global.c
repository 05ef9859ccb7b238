/* Finds the candidates in global memory with three sieves, each finer and slower than the one before:
 * 1. A site is risky only if its hull, the range from its lowest to its highest byte, meets that of a writing site.
 * 2. A word of a risky site is suspect only if it is written and touched a second time.
 * 3. A suspect word is a candidate unless barriers stand between its different owners (owners.h). */
#include "lib/analysis/prefilter/owners.h"
#include "lib/analysis/prefilter/prefilter.h"

/* Each task has bitmaps of its own, which may each span the whole footprint. */
enum { MOST_TASKS = 8, MOST_SITES_TO_PAIR = 2048, LOOKAHEAD = 16, DENSE_WORDS_FOR_A_STEP = 16384 };

struct marks {
    struct fp_wordset read, written, rewritten;
};

struct sieving {
    const struct fp_loaded_launch *loaded;
    struct fp_global_prefilter *prefilter;
    struct fp_wordset empty;
    size_t tasks;
    struct marks marks[MOST_TASKS];
    struct fp_wordset suspects, candidates[MOST_TASKS];
};

static bool always_morally_strong(const struct fp_site *a, const struct fp_site *b)
{
    return fp_is_atomic(a) && fp_is_atomic(b) && FP_MIN(a->scope, b->scope) >= FP_SCOPE_GPU && a->size == b->size;
}

static void find_risky_sites(struct sieving *job)
{
    const struct fp_loaded_launch *loaded = job->loaded;
    const struct fp_global_site *all = loaded->global_sites.at;
    size_t count = loaded->global_sites.count;
    bool *risky = job->prefilter->risky_sites;
    uint32_t sizes = 0;
    for (size_t w = 0; w < count; w++) {
        const struct fp_site *writer = &loaded->sites[all[w].site];
        risky[w] |= count > MOST_SITES_TO_PAIR;
        for (size_t i = 0; writer->traits & FP_WRITES && count <= MOST_SITES_TO_PAIR && i < count; i++)
            if (fp_ranges_meet(all[w].hull, all[i].hull) && !always_morally_strong(writer, &loaded->sites[all[i].site]))
                risky[w] = risky[i] = true;
    }
    for (size_t w = 0; w < count; w++)
        if (risky[w] && loaded->sites[all[w].site].traits & FP_WRITES)
            sizes |= loaded->sites[all[w].site].size;
    job->empty.shift = fp_word_shift(sizes);
}

/* Returns about how many steps the later sieves have to read. */
static uint64_t find_risky_patterns(const struct sieving *job)
{
    const struct fp_run *run = &job->loaded->run;
    uint64_t steps = 0;
    for (size_t i = 0; i < run->pattern_count; i++) {
        const struct fp_digest *digest = &job->loaded->digests[i];
        for (uint32_t slot = 0; slot < run->patterns[i]->slot_count; slot++)
            job->prefilter->risky_patterns[i] |= job->prefilter->risky_sites[digest->extents[slot].site];
        steps += job->prefilter->risky_patterns[i] ? run->patterns[i]->uses * digest->global_step_count : 0;
    }
    return steps;
}

static uint64_t risky_bytes(const struct sieving *job)
{
    fp_ranges hulls = {0};
    FP_EACH (site, job->loaded->global_sites)
        if (job->prefilter->risky_sites[site - job->loaded->global_sites.at] && site->hull.first <= site->hull.last)
            FP_PUSH(hulls) = site->hull;
    fp_ranges_normalize(&hulls);
    uint64_t bytes = 0;
    FP_EACH (hull, hulls)
        bytes += hull->last - hull->first;
    free(hulls.at);
    return bytes;
}

/* Recent segments. A block that sweeps its data again and again runs the same ones. */
struct repeats {
    struct repeat {
        const struct fp_segment *segment;
        bool twice;
    } by_hash[256];
};

/* Whether its block has already run it twice, on the same memory: once more shows a sieve nothing new. */
static bool is_stale(struct repeats *repeats, const struct fp_segment *segment)
{
    size_t size = segment->pattern->slot_count * sizeof *segment->bases;
    uint64_t hash = (segment->bases[0] + segment->pattern->index) * 0x9e3779b97f4a7c15ULL;
    struct repeat *known = &repeats->by_hash[(hash >> 56) % FP_COUNT(repeats->by_hash)];
    bool again = known->segment && known->segment->block == segment->block &&
                 known->segment->pattern == segment->pattern && !memcmp(known->segment->bases, segment->bases, size);
    bool stale = again && known->twice;
    *known = (struct repeat){segment, again};
    return stale;
}

/* Whether the same lanes soon write just what they read here. The write's marks then stand for both. */
static bool is_overwritten(const struct fp_loaded_launch *loaded, const struct fp_segment *segment, uint32_t at)
{
    const struct fp_digest *digest = fp_digest_of(loaded, segment);
    const struct fp_step *steps = segment->pattern->steps, *read = &steps[digest->global_steps[at]];
    const struct fp_site *reader = &loaded->sites[read->site];
    uint64_t address = fp_step_address(segment, read).base;
    for (uint32_t i = at + 1; i < FP_MIN(at + LOOKAHEAD, digest->global_step_count) && !(reader->traits & FP_ASYNC);
         i++) {
        const struct fp_step *write = &steps[digest->global_steps[i]];
        const struct fp_site *writer = &loaded->sites[write->site];
        if (write->warp != read->warp)
            break;
        if (writer->op == FP_OP_STORE && fp_step_address(segment, write).base == address && write->mask == read->mask &&
            write->stride == read->stride && !write->list && !read->list && writer->size == reader->size)
            return true;
    }
    return false;
}

static void mark_segment(const struct sieving *job, const struct fp_segment *segment, struct marks *marks)
{
    const struct fp_digest *digest = fp_digest_of(job->loaded, segment);
    for (uint32_t i = 0; i < digest->global_step_count; i++) {
        const struct fp_step *step = &segment->pattern->steps[digest->global_steps[i]];
        if (step->space != FP_SPACE_GLOBAL || !job->prefilter->risky_sites[digest->extents[step->slot].site])
            continue;
        const struct fp_site *site = &job->loaded->sites[step->site];
        bool writes = site->traits & FP_WRITES;
        if (!writes && is_overwritten(job->loaded, segment, i))
            continue;
        struct fp_wordset *set = writes ? &marks->written : &marks->read, *again = writes ? &marks->rewritten : NULL;
        struct fp_range bytes[32];
        if (fp_step_is_dense(segment, step, site, bytes)) {
            fp_wordset_add(set, bytes[0], again);
        } else if (fp_step_is_broadcast(segment, step, site, bytes)) {
            fp_wordset_add(set, bytes[0], again);
            fp_wordset_add(set, bytes[0], again);
        } else {
            fp_lane_bytes(segment, step, site, bytes);
            fp_wordset_add_lanes(set, step->mask, bytes, again);
        }
    }
}

static void mark_some(void *context, size_t task, unsigned worker)
{
    (void)worker;
    struct sieving *job = context;
    const struct fp_run *run = &job->loaded->run;
    struct marks marks = {job->empty, job->empty, job->empty};
    struct repeats repeats = {0};
    size_t end = fp_task_start(task + 1, job->tasks, run->segment_count);
    for (size_t i = fp_task_start(task, job->tasks, run->segment_count); i < end; i++)
        if (job->prefilter->risky_patterns[run->segments[i].pattern->index] && !is_stale(&repeats, &run->segments[i]))
            mark_segment(job, &run->segments[i], &marks);
    job->marks[task] = marks;
}

/* The words that are written and touched a second time. */
static void find_suspects(struct sieving *job)
{
    fp_parallel(job->tasks, mark_some, job);
    job->suspects = job->empty;
    for (const struct marks *a = job->marks; a < job->marks + job->tasks; a++) {
        fp_wordset_unite(&job->suspects, &a->rewritten, NULL);
        for (const struct marks *b = job->marks; b < job->marks + job->tasks; b++) {
            fp_wordset_add_common(&job->suspects, &a->read, &b->written);
            if (a < b)
                fp_wordset_add_common(&job->suspects, &a->written, &b->written);
        }
    }
    for (struct marks *marks = job->marks; marks < job->marks + job->tasks; marks++) {
        fp_wordset_free(&marks->read);
        fp_wordset_free(&marks->written);
        fp_wordset_free(&marks->rewritten);
    }
}

/* Tasks own alternate stripes of memory, since a word's owner is found by reading its accesses in order. */
static bool in_stripe(const struct sieving *job, size_t task, struct fp_range bytes)
{
    enum { STRIPE_SHIFT = 13 };
    uint64_t first = bytes.first >> STRIPE_SHIFT, last = bytes.last >> STRIPE_SHIFT;
    return job->tasks == 1 || first != last || (uint32_t)first % (uint32_t)job->tasks == task;
}

/* The lanes that touch a suspect word of the task's stripes. */
static uint32_t suspect_lanes(const struct sieving *job, size_t task, const struct fp_segment *segment,
                              const struct fp_step *step)
{
    const struct fp_site *site = &job->loaded->sites[step->site];
    struct fp_range bytes[32];
    if (fp_step_is_dense(segment, step, site, bytes) || fp_step_is_broadcast(segment, step, site, bytes))
        return in_stripe(job, task, bytes[0]) ? fp_wordset_lanes(&job->suspects, segment, step, site) : 0;
    uint32_t lanes = job->tasks == 1 ? step->mask : 0;
    fp_lane_bytes(segment, step, site, bytes);
    FP_EACH_LANE (lane, step->mask & ~lanes)
        lanes |= (uint32_t)in_stripe(job, task, bytes[lane]) << lane;
    return fp_wordset_hits(&job->suspects, lanes, bytes);
}

static void own_segment(const struct sieving *job, size_t task, struct fp_owners *owners, const struct fp_phase *phase,
                        const struct fp_segment *segment, fp_ranges *candidates)
{
    const struct fp_digest *digest = fp_digest_of(job->loaded, segment);
    for (uint32_t i = 0; i < digest->global_step_count; i++) {
        const struct fp_step *step = &segment->pattern->steps[digest->global_steps[i]];
        const struct fp_site *site = &job->loaded->sites[step->site];
        if (site->op == FP_OP_WARP_SYNC) {
            fp_owners_warp_sync(owners, segment, step, job->loaded->lanes[step->warp]);
            continue;
        }
        if (!job->prefilter->risky_sites[digest->extents[step->slot].site])
            continue;
        uint32_t lanes = suspect_lanes(job, task, segment, step);
        if (!lanes)
            continue;
        /* A barrier does not clear a copy, nor a load through the read-only cache. */
        bool stray = site->traits & FP_ASYNC || site->order == FP_ORDER_READONLY;
        uint32_t strays = stray ? step->mask : fp_unsettled_lanes(phase, step);
        fp_append_lanes(candidates, segment, step, site, lanes & strays);
        fp_owners_access(owners, segment, step, site, lanes & ~strays, candidates);
    }
}

static void own_stripe(void *context, size_t task, unsigned worker)
{
    (void)worker;
    struct sieving *job = context;
    const struct fp_run *run = &job->loaded->run;
    struct fp_owners owners = {.shift = job->empty.shift, .across_blocks = true};
    struct fp_wordset candidates = job->empty;
    struct repeats repeats = {0};
    fp_ranges found = {0};
    for (const struct fp_block *block = run->blocks; block < run->blocks + run->block_count; block++) {
        struct fp_phase phase;
        fp_owners_begin_block(&owners);
        for (fp_phases_begin(&phase, block); fp_phases_next(&phase, job->loaded);) {
            fp_owners_begin_phase(&owners);
            bool stands_alone = phase.all_settled && phase.end - phase.first == 1;
            for (const struct fp_segment *segment = phase.first; segment < phase.end; segment++, found.count = 0) {
                if (job->prefilter->risky_patterns[segment->pattern->index] &&
                    !(stands_alone && is_stale(&repeats, segment)))
                    own_segment(job, task, &owners, &phase, segment, &found);
                FP_EACH (range, found)
                    fp_wordset_add(&candidates, *range, NULL);
            }
        }
    }
    job->candidates[task] = candidates;
    fp_pages_free(&owners.pages);
    free(found.at);
}

void fp_prefilter_global(const struct fp_loaded_launch *loaded, struct fp_global_prefilter *prefilter)
{
    struct sieving job = {.loaded = loaded, .prefilter = prefilter};
    *prefilter = (struct fp_global_prefilter){0};
    FP_NEW(prefilter->risky_sites, loaded->global_sites.count);
    FP_NEW(prefilter->risky_patterns, loaded->run.pattern_count);
    find_risky_sites(&job);
    uint64_t steps = find_risky_patterns(&job);
    job.empty.dense = risky_bytes(&job) >> job.empty.shift < steps * DENSE_WORDS_FOR_A_STEP;
    prefilter->candidates = job.empty;
    if (!steps)
        return;
    job.tasks = fp_task_count(steps / 2, FP_MIN(fp_workers(), MOST_TASKS));
    find_suspects(&job);
    if (!fp_wordset_empty(&job.suspects))
        fp_parallel(job.tasks, own_stripe, &job);
    for (size_t task = 0; task < job.tasks; task++) {
        fp_wordset_unite(&prefilter->candidates, &job.candidates[task], NULL);
        fp_wordset_free(&job.candidates[task]);
    }
    fp_wordset_free(&job.suspects);
}

void fp_global_prefilter_free(struct fp_global_prefilter *prefilter)
{
    fp_wordset_free(&prefilter->candidates);
    free(prefilter->risky_patterns);
    free(prefilter->risky_sites);
}

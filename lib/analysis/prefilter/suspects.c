#include "lib/analysis/prefilter/suspects.h"

#include "lib/support/parallel.h"

/* How far from a read its store is looked for, in steps and in slots. */
enum { LOOKAHEAD = 16 };

/* Sets are indexed by the risks FP_RISK_WRITES and FP_RISK_ATOMIC. */
enum { READ, WRITTEN, ATOMIC_READ, ATOMIC_WRITTEN, KINDS };

struct fp_worker_marks {
    struct fp_wordset sets[KINDS], rewritten;
};

static unsigned kind_of(unsigned risk)
{
    return (risk & FP_RISK_WRITES ? WRITTEN : READ) + (risk & FP_RISK_ATOMIC ? ATOMIC_READ : READ);
}

void fp_marks_init(struct fp_marks *marks, const struct fp_risks *risks)
{
    *marks = (struct fp_marks){.risks = risks, .workers = fp_workers()};
    marks->of_worker = fp_resize(NULL, marks->workers, sizeof *marks->of_worker);
    struct fp_wordset empty = {.shift = risks->shift, .dense = risks->dense};
    for (unsigned i = 0; i < marks->workers; i++)
        marks->of_worker[i] = (struct fp_worker_marks){{empty, empty, empty, empty}, empty};
}

bool fp_is_stale(struct fp_repeats *repeats, const struct fp_segment *segment)
{
    size_t size = segment->pattern->slot_count * sizeof *segment->bases;
    uint64_t hash = (segment->bases[0] + segment->pattern->index) * 0x9e3779b97f4a7c15ULL;
    struct fp_repeat *known = &repeats->by_hash[(hash >> 56) % FP_COUNT(repeats->by_hash)];
    bool again = known->segment && known->segment->block == segment->block &&
                 known->segment->pattern == segment->pattern && !memcmp(known->segment->bases, segment->bases, size);
    bool stale = again && known->twice;
    *known = (struct fp_repeat){segment, again};
    return stale;
}

static bool is_plain_read(unsigned risk)
{
    return (risk & ~FP_RISK_READONLY) == FP_RISKY;
}

static bool is_plain_write(unsigned risk)
{
    return risk == (FP_RISKY | FP_RISK_WRITES);
}

bool fp_slot_is_overwritten(const struct fp_loaded_launch *loaded, const struct fp_segment *segment, uint32_t slot,
                            const uint8_t *risks, const bool *among)
{
    const struct fp_extent *extents = fp_digest_of(loaded, segment)->extents, *read = &extents[slot];
    if (!is_plain_read(risks[read->site]) || !read->by_thread)
        return false;
    struct fp_range bytes = fp_slot_bytes(read, segment->bases[slot]);
    uint32_t size = loaded->sites[segment->pattern->slot_sites[slot]].size;
    for (uint32_t i = slot + 1; i < FP_MIN(slot + LOOKAHEAD, segment->pattern->slot_count); i++) {
        const struct fp_site *site = &loaded->sites[segment->pattern->slot_sites[i]];
        struct fp_range written = fp_slot_bytes(&extents[i], segment->bases[i]);
        if (written.first == bytes.first && written.last == bytes.last && is_plain_write(risks[extents[i].site]) &&
            extents[i].by_thread && extents[i].first_thread == read->first_thread && site->size == size &&
            site->op == FP_OP_STORE && (!among || among[i]))
            return true;
    }
    return false;
}

/* The same for one step, and a store that soon follows it. */
static bool step_is_overwritten(const struct fp_loaded_launch *loaded, const struct fp_segment *segment, uint32_t at,
                                const uint8_t *risks)
{
    const struct fp_digest *digest = fp_digest_of(loaded, segment);
    const struct fp_step *steps = segment->pattern->steps, *read = &steps[digest->global_steps[at]];
    uint64_t address = fp_step_address(segment, read).base;
    for (uint32_t i = at + 1; i < FP_MIN(at + LOOKAHEAD, digest->global_step_count) && !read->list; i++) {
        const struct fp_step *write = &steps[digest->global_steps[i]];
        const struct fp_site *writer = &loaded->sites[write->site];
        if (write->warp != read->warp)
            break;
        if (writer->op == FP_OP_STORE && fp_step_address(segment, write).base == address && write->mask == read->mask &&
            write->stride == read->stride && !write->list && writer->size == loaded->sites[read->site].size &&
            is_plain_write(risks[digest->extents[write->slot].site]))
            return true;
    }
    return false;
}

static void mark_step(struct fp_worker_marks *marks, const struct fp_segment *segment, const struct fp_step *step,
                      const struct fp_site *site, unsigned kind)
{
    struct fp_wordset *set = &marks->sets[kind], *again = kind == WRITTEN ? &marks->rewritten : NULL;
    struct fp_range bytes;
    if (fp_step_is_dense(segment, step, site, &bytes)) {
        fp_wordset_add(set, bytes, again);
    } else if (fp_step_is_broadcast(segment, step, site, &bytes)) {
        fp_wordset_add(set, bytes, NULL);
        if (again)
            fp_wordset_add(again, bytes, NULL);
    } else {
        fp_wordset_add_step(set, segment, step, site, again);
    }
}

static void mark_segment(struct fp_worker_marks *marks, const struct fp_loaded_launch *loaded,
                         const struct fp_segment *segment, const uint8_t *risks)
{
    const struct fp_digest *digest = fp_digest_of(loaded, segment);
    bool all_packed = true;
    for (uint32_t slot = 0; slot < segment->pattern->slot_count; slot++) {
        const struct fp_extent *extent = &digest->extents[slot];
        unsigned risk = risks[extent->site], kind = kind_of(risk);
        all_packed &= !risk || fp_slot_is_packed(extent, segment->bases[slot]);
        if (risk && fp_slot_is_packed(extent, segment->bases[slot]) &&
            !fp_slot_is_overwritten(loaded, segment, slot, risks, NULL))
            fp_wordset_add(&marks->sets[kind], fp_slot_bytes(extent, segment->bases[slot]),
                           kind == WRITTEN ? &marks->rewritten : NULL);
    }
    for (uint32_t i = 0; !all_packed && i < digest->global_step_count; i++) {
        const struct fp_step *step = &segment->pattern->steps[digest->global_steps[i]];
        const struct fp_extent *extent = &digest->extents[step->slot];
        unsigned risk = step->space == FP_SPACE_GLOBAL ? risks[extent->site] : 0;
        if (risk && !fp_slot_is_packed(extent, segment->bases[step->slot]) &&
            !(is_plain_read(risk) && step_is_overwritten(loaded, segment, i, risks)))
            mark_step(marks, segment, step, &loaded->sites[step->site], kind_of(risk));
    }
}

void fp_mark_blocks(void *marks, struct fp_block_span span, unsigned worker)
{
    const struct fp_marks *all = marks;
    /* A private copy, because neighbouring workers' sets share a cache line. */
    struct fp_worker_marks own = all->of_worker[worker];
    uint8_t *risks = fp_risks_in(all->risks, span.loaded);
    struct fp_repeats *repeats = NULL;
    for (const struct fp_block *block = span.first; block < span.end; block++) {
        bool may_repeat = block->segment_count > 2;
        if (may_repeat && !repeats)
            FP_NEW(repeats, 1);
        for (const struct fp_segment *segment = block->segments; segment < block->segments + block->segment_count;
             segment++)
            if (fp_has_risky_slot(span.loaded, segment->pattern, risks) &&
                !(may_repeat && fp_is_stale(repeats, segment)))
                mark_segment(&own, span.loaded, segment, risks);
    }
    free(repeats);
    free(risks);
    all->of_worker[worker] = own;
}

struct fp_wordset fp_marks_to_suspects(struct fp_marks *marks)
{
    static const unsigned conflicts[][2] = {
        {WRITTEN, READ}, {WRITTEN, ATOMIC_READ}, {WRITTEN, ATOMIC_WRITTEN}, {ATOMIC_WRITTEN, READ}};
    struct fp_worker_marks *sum = marks->of_worker;
    for (struct fp_worker_marks *other = sum + 1; other < sum + marks->workers; other++) {
        fp_wordset_take(&sum->rewritten, &other->rewritten, NULL);
        for (unsigned kind = 0; kind < KINDS; kind++)
            fp_wordset_take(&sum->sets[kind], &other->sets[kind], kind == WRITTEN ? &sum->rewritten : NULL);
    }
    struct fp_wordset suspects = sum->rewritten;
    sum->rewritten = (struct fp_wordset){0};
    for (size_t i = 0; i < FP_COUNT(conflicts); i++)
        fp_wordset_add_common(&suspects, &sum->sets[conflicts[i][0]], &sum->sets[conflicts[i][1]]);
    fp_marks_free(marks);
    return suspects;
}

void fp_marks_free(struct fp_marks *marks)
{
    for (unsigned i = 0; i < marks->workers; i++) {
        fp_wordset_free(&marks->of_worker[i].rewritten);
        for (unsigned kind = 0; kind < KINDS; kind++)
            fp_wordset_free(&marks->of_worker[i].sets[kind]);
    }
    free(marks->of_worker);
    *marks = (struct fp_marks){0};
}

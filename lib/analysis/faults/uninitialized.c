/* Reads of shared memory that nothing wrote.
 *
 * The trace does not keep the order of different warps' plain accesses within a phase. So a read counts only if no
 * other warp writes its bytes anywhere in that phase, and no other block writes them at all. Whether those writes come
 * in time is a matter for the check of races. */
#include "lib/analysis/faults/checks.h"

/* Who has written a byte: nobody, one warp in this phase (its number plus 1), or several or an earlier phase. */
enum { NOBODY = 0, EARLIER = 255 };

/* Bytes that are read before their own warp has written them. */
struct suspect {
    const struct fp_segment *segment;
    const struct fp_step *step;
    uint32_t lanes;
};

struct scan {
    const struct fp_fault_check *check;
    struct fp_range memory; /* of the block being read */
    uint8_t *writers;
    uint8_t *early_readers; /* of each byte: the last warp, plus 1, to read it while nobody had written it */
    size_t unwritten;
    struct fp_range written_now; /* the hull of this phase's first writes */
    FP_VEC(struct suspect) suspects;
    struct fp_map settled; /* the patterns that the block has run with no suspect, which can show nothing new */
};

static struct fp_range within(const struct scan *scan, struct fp_range bytes)
{
    return (struct fp_range){FP_MAX(bytes.first, scan->memory.first), FP_MIN(bytes.last, scan->memory.last)};
}

static void mark(struct scan *scan, struct fp_range bytes, uint8_t writer)
{
    bytes = within(scan, bytes);
    if (bytes.first > bytes.last)
        return;
    scan->written_now = fp_range_hull(scan->written_now, bytes);
    uint8_t *at = scan->writers + (bytes.first - scan->memory.first);
    size_t count = bytes.last - bytes.first + 1, fresh = 0;
    for (size_t i = 0; i < count; i++) {
        fresh += at[i] == NOBODY;
        at[i] = at[i] == NOBODY || at[i] == writer ? writer : EARLIER;
    }
    scan->unwritten -= fresh;
}

/* The first used byte that nobody has written, or only `ignored` after reading it; UINT64_MAX if there is none. */
static uint64_t first_unwritten(const struct scan *scan, struct fp_range bytes, uint32_t used_bytes, uint8_t ignored)
{
    struct fp_range inside = within(scan, bytes);
    for (uint64_t address = inside.first; inside.first <= inside.last && address <= inside.last; address++) {
        uint8_t writer = scan->writers[address - scan->memory.first];
        bool comes_late = writer == ignored && scan->early_readers[address - scan->memory.first] == ignored;
        if ((writer == NOBODY || comes_late) && (!used_bytes || used_bytes >> (address - bytes.first) & 1))
            return address;
    }
    return UINT64_MAX;
}

static void note_early_read(struct scan *scan, struct fp_range bytes, uint8_t reader)
{
    bytes = within(scan, bytes);
    for (uint64_t address = bytes.first; address <= bytes.last; address++)
        if (scan->writers[address - scan->memory.first] == NOBODY)
            scan->early_readers[address - scan->memory.first] = reader;
}

/* An atomic other than an exchange builds on what was there. */
static bool initializes(const struct fp_site *site)
{
    return site->traits & FP_WRITES && (site->rmw == FP_RMW_NONE || site->rmw == FP_RMW_EXCH);
}

static void scan_step(struct scan *scan, const struct fp_segment *segment, const struct fp_step *step)
{
    const struct fp_site *site = &scan->check->loaded->sites[step->site];
    struct fp_range bytes[32];
    uint32_t lanes = 1, unwritten = 0;
    bool together = !site->used_bytes &&
                    (fp_step_is_dense(segment, step, site, bytes) || fp_step_is_broadcast(segment, step, site, bytes));
    if (!together) {
        fp_lane_bytes(segment, step, site, bytes);
        lanes = step->mask;
    }
    FP_EACH_LANE (lane, lanes)
        if (initializes(site))
            mark(scan, bytes[lane], step->warp + 1);
        else
            unwritten |= (uint32_t)(first_unwritten(scan, bytes[lane], site->used_bytes, NOBODY) != UINT64_MAX) << lane;
    if (unwritten && together) {
        fp_lane_bytes(segment, step, site, bytes);
        unwritten = 0;
        FP_EACH_LANE (lane, step->mask)
            unwritten |= (uint32_t)(first_unwritten(scan, bytes[lane], 0, NOBODY) != UINT64_MAX) << lane;
    }
    FP_EACH_LANE (lane, unwritten)
        note_early_read(scan, bytes[lane], step->warp + 1);
    if (unwritten)
        FP_PUSH(scan->suspects) = (struct suspect){segment, step, unwritten};
}

static void judge_suspect(const struct scan *scan, const struct suspect *suspect)
{
    const struct fp_site *site = &scan->check->loaded->sites[suspect->step->site];
    struct fp_fault fault = {.kind = FP_FAULT_UNINITIALIZED_SHARED, .severity = FP_NOTE};
    struct fp_range bytes[32];
    uint32_t lanes = 0;
    fp_lane_bytes(suspect->segment, suspect->step, site, bytes);
    FP_EACH_LANE (lane, suspect->lanes) {
        uint64_t address = first_unwritten(scan, bytes[lane], site->used_bytes, suspect->step->warp + 1);
        if (address != UINT64_MAX && !lanes) {
            fault.address = address;
            fault.size = bytes[lane].last - address + 1;
        }
        lanes |= (uint32_t)(address != UINT64_MAX) << lane;
    }
    if (lanes)
        fp_add_fault(scan->check, suspect->segment, suspect->step, lanes, fault);
}

static void end_phase(struct scan *scan)
{
    FP_EACH (suspect, scan->suspects)
        judge_suspect(scan, suspect);
    scan->suspects.count = 0;
    for (uint64_t address = scan->written_now.first; address <= scan->written_now.last; address++) {
        uint8_t *writer = &scan->writers[address - scan->memory.first];
        *writer = *writer == NOBODY ? NOBODY : EARLIER;
    }
    scan->written_now = FP_NO_BYTES;
}

static void scan_block(struct scan *scan, const struct fp_block *block)
{
    const struct fp_loaded_launch *loaded = scan->check->loaded;
    FP_EACH_SEGMENT (segment, block) {
        const struct fp_pattern *pattern = segment->pattern;
        unsigned contents = fp_digest_of(loaded, segment)->contents;
        size_t suspects = scan->suspects.count;
        if (!scan->unwritten && !suspects)
            return;
        bool is_new = contents & FP_HAS_SHARED_ACCESS &&
                      (!fp_map_get(&scan->settled, pattern->index, 0) || contents & FP_HAS_RANGED);
        for (const struct fp_step *step = pattern->steps; is_new && step < pattern->steps + pattern->step_count; step++)
            if (step->space == FP_SPACE_SHARED && fp_is_access(step, &loaded->sites[step->site]))
                scan_step(scan, segment, step);
        if (scan->suspects.count == suspects)
            *fp_map_slot(&scan->settled, pattern->index, 0) = 1;
        if (segment->ends_phase)
            end_phase(scan);
    }
    end_phase(scan);
}

static void mark_writes_of(struct scan *scan, const struct fp_block *other, uint32_t rank)
{
    const struct fp_loaded_launch *loaded = scan->check->loaded;
    FP_EACH_SEGMENT (segment, other) {
        const struct fp_digest *digest = fp_digest_of(loaded, segment);
        const struct fp_pattern *pattern = segment->pattern;
        bool may_write =
            digest->contents & FP_HAS_SHARED_WRITE && digest->lowest_rank <= rank && rank <= digest->highest_rank;
        for (const struct fp_step *step = pattern->steps; may_write && step < pattern->steps + pattern->step_count;
             step++) {
            struct fp_range bytes[32];
            if (step->space != FP_SPACE_SHARED || !initializes(&loaded->sites[step->site]))
                continue;
            fp_lane_bytes(segment, step, &loaded->sites[step->site], bytes);
            FP_EACH_LANE (lane, step->mask)
                mark(scan, bytes[lane], EARLIER);
        }
    }
}

void fp_check_initialized(const struct fp_fault_check *check, size_t cluster)
{
    const struct fp_loaded_launch *loaded = check->loaded;
    const struct fp_launch *launch = loaded->run.launch;
    uint32_t size = FP_MIN(launch->shared_bytes, FP_TENSOR_WINDOW), first = loaded->cluster_starts[cluster],
             end = loaded->cluster_starts[cluster + 1];
    struct scan scan = {.check = check, .writers = fp_resize(NULL, size, 1), .early_readers = fp_resize(NULL, size, 1)};
    for (uint32_t i = first; i < end; i++) {
        const struct fp_block *block = &loaded->run.blocks[loaded->by_cluster[i]];
        uint32_t rank;
        fp_cluster_of(launch, block->index, &rank);
        scan.memory = fp_range_at(((uint64_t)rank << FP_RANK_SHIFT) + launch->shared_start, size);
        scan.unwritten = size;
        scan.written_now = FP_NO_BYTES;
        memset(scan.writers, NOBODY, size);
        memset(scan.early_readers, NOBODY, size);
        for (uint32_t other = first; other < end; other++)
            if (other != i)
                mark_writes_of(&scan, &loaded->run.blocks[loaded->by_cluster[other]], rank);
        scan_block(&scan, block);
        fp_map_free(&scan.settled);
    }
    free(scan.writers);
    free(scan.early_readers);
    free(scan.suspects.at);
}

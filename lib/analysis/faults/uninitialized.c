/* Reads of shared memory that nothing wrote.
 *
 * The trace does not keep the order of different warps' plain accesses within a phase. So a read counts only if no
 * other warp writes its bytes anywhere in that phase, and no other block writes them at all. Whether those writes come
 * in time is a matter for the check of races.
 *
 * Each phase is read twice: once to learn which warps write which bytes, and then in each warp's own order. */
#include "lib/analysis/faults/checks.h"
#include "lib/analysis/prefilter/phase.h"

/* The state of a byte. Between these two it is a warp's number plus 1: that warp alone writes it in this phase, and has
 * not yet done so. */
enum { UNWRITTEN = 0, WRITTEN = 255 };

struct scan {
    const struct fp_fault_check *check;
    struct fp_range memory; /* of the block being read */
    uint8_t *states;
    size_t unwritten, awaited[WRITTEN + 1]; /* how many bytes have the first state, and each warp's */
    struct fp_map settled; /* the patterns that the block has run with no fault, which can show nothing new */
};

/* The bytes of a step: those of each lane, or of all as if they were the first lane's. */
struct pieces {
    uint32_t lanes;
    struct fp_range bytes[32];
};

static void find_pieces(const struct fp_segment *segment, const struct fp_step *step, const struct fp_site *site,
                        struct pieces *pieces)
{
    pieces->lanes = 1;
    if (!site->used_bytes && (fp_step_is_dense(segment, step, site, pieces->bytes) ||
                              fp_step_is_broadcast(segment, step, site, pieces->bytes)))
        return;
    fp_lane_bytes(segment, step, site, pieces->bytes);
    pieces->lanes = step->mask;
}

/* The states of those of the bytes that are in the block's memory. */
static inline uint8_t *states_of(const struct scan *scan, struct fp_range bytes, size_t *count)
{
    uint64_t first = FP_MAX(bytes.first, scan->memory.first), last = FP_MIN(bytes.last, scan->memory.last);
    *count = first <= last ? last - first + 1 : 0;
    return scan->states + (*count ? first - scan->memory.first : 0);
}

/* How many of the bytes from the first on have its state: a word's, or a whole row's, mostly do. */
static inline size_t run_length(const uint8_t *states, size_t count)
{
    uint64_t same = states[0] * (UINT64_MAX / 255), eight;
    for (size_t length = 0; length < count; length += sizeof eight) {
        memcpy(&eight, states + length, sizeof eight);
        if (eight != same)
            return FP_MIN(count, length + (unsigned)__builtin_ctzll(eight ^ same) / 8);
    }
    return count;
}

/* In the first pass. `writer` is a warp's state, or WRITTEN for another block. */
static void expect_write(struct scan *scan, struct fp_range bytes, uint8_t writer)
{
    size_t count;
    for (uint8_t *states = states_of(scan, bytes, &count); count;) {
        size_t length = run_length(states, count);
        if (*states == UNWRITTEN) {
            scan->unwritten -= length;
            scan->awaited[writer] += length;
            memset(states, writer, length);
        } else if (*states != writer && *states != WRITTEN) {
            scan->awaited[*states] -= length;
            memset(states, WRITTEN, length);
        }
        states += length;
        count -= length;
    }
}

/* In the second pass. */
static void write_bytes(struct scan *scan, struct fp_range bytes, uint8_t writer)
{
    size_t count;
    for (uint8_t *states = states_of(scan, bytes, &count); count;) {
        size_t length = run_length(states, count);
        if (*states == writer) {
            scan->awaited[writer] -= length;
            memset(states, WRITTEN, length);
        }
        states += length;
        count -= length;
    }
}

/* The first used byte that nobody writes, or only the reader and later; UINT64_MAX if there is none. */
static inline uint64_t first_unwritten(const struct scan *scan, struct fp_range bytes, uint32_t used_bytes,
                                       uint8_t reader)
{
    size_t count;
    const uint8_t *states = states_of(scan, bytes, &count);
    for (size_t i = 0; i < count; i += used_bytes ? 1 : run_length(states + i, count - i)) {
        uint64_t address = scan->memory.first + (size_t)(states - scan->states) + i;
        if ((states[i] == UNWRITTEN || states[i] == reader) &&
            (!used_bytes || used_bytes >> (address - bytes.first) & 1))
            return address;
    }
    return UINT64_MAX;
}

/* Returns whether it found a fault. */
static bool check_read(const struct scan *scan, const struct fp_segment *segment, const struct fp_step *step)
{
    const struct fp_site *site = &scan->check->loaded->sites[step->site];
    struct fp_fault fault = {.kind = FP_FAULT_UNINITIALIZED_SHARED, .severity = FP_NOTE};
    size_t count;
    const uint8_t *hull = states_of(scan, fp_shared_hull(segment->pattern, step, site), &count);
    if (!memchr(hull, UNWRITTEN, count) && !(scan->awaited[step->warp + 1] && memchr(hull, step->warp + 1, count)))
        return false;
    struct fp_range bytes[32];
    uint32_t lanes = 0;
    fp_lane_bytes(segment, step, site, bytes);
    FP_EACH_LANE (lane, step->mask) {
        uint64_t address = first_unwritten(scan, bytes[lane], site->used_bytes, step->warp + 1);
        if (address != UINT64_MAX && !lanes) {
            fault.address = address;
            fault.size = bytes[lane].last - address + 1;
        }
        lanes |= (uint32_t)(address != UINT64_MAX) << lane;
    }
    if (lanes)
        fp_add_fault(scan->check, segment, step, lanes, fault);
    return lanes;
}

/* An atomic other than an exchange builds on what was there. */
static bool initializes(const struct fp_site *site)
{
    return site->traits & FP_WRITES && (site->rmw == FP_RMW_NONE || site->rmw == FP_RMW_EXCH);
}

/* The block's own warps write as themselves, and others' as if they had done so before it began. */
static void expect_writes(struct scan *scan, const struct fp_segment *segment, bool is_own)
{
    FP_EACH_STEP (step, segment->pattern) {
        const struct fp_site *site = &scan->check->loaded->sites[step->site];
        struct pieces pieces;
        if (step->space != FP_SPACE_SHARED || !initializes(site) || !fp_is_access(step, site))
            continue;
        find_pieces(segment, step, site, &pieces);
        FP_EACH_LANE (lane, pieces.lanes)
            expect_write(scan, pieces.bytes[lane], is_own ? step->warp + 1 : WRITTEN);
    }
}

static bool has_unwritten(const struct scan *scan, const struct fp_segment *segment)
{
    struct fp_range offsets = fp_digest_of(scan->check->loaded, segment)->shared_offsets;
    uint64_t base = scan->memory.first & ~(uint64_t)FP_SHARED_OFFSET_MASK;
    if (!scan->unwritten || offsets.first > offsets.last)
        return false;
    size_t count;
    const uint8_t *states =
        states_of(scan,
                  offsets.last > FP_SHARED_OFFSET_MASK ? FP_ALL_BYTES
                                                       : (struct fp_range){base + offsets.first, base + offsets.last},
                  &count);
    return memchr(states, UNWRITTEN, count);
}

static bool is_settled(const struct scan *scan, const struct fp_segment *segment)
{
    unsigned contents = fp_digest_of(scan->check->loaded, segment)->contents;
    return !(contents & FP_HAS_SHARED_ACCESS) ||
           (!(contents & FP_HAS_RANGED) && fp_map_get(&scan->settled, segment->pattern->index, 0));
}

/* Returns whether it found a fault. */
static bool follow_warps(struct scan *scan, const struct fp_segment *segment)
{
    bool has_gaps = has_unwritten(scan, segment), found = false;
    FP_EACH_STEP (step, segment->pattern) {
        const struct fp_site *site = &scan->check->loaded->sites[step->site];
        bool is_awaited = scan->awaited[step->warp + 1];
        if (step->space != FP_SPACE_SHARED || !(has_gaps || is_awaited) || !fp_is_access(step, site))
            continue;
        if (!initializes(site)) {
            found |= check_read(scan, segment, step);
        } else if (is_awaited) {
            struct pieces pieces;
            find_pieces(segment, step, site, &pieces);
            FP_EACH_LANE (lane, pieces.lanes)
                write_bytes(scan, pieces.bytes[lane], step->warp + 1);
        }
    }
    return found;
}

static void scan_phase(struct scan *scan, const struct fp_phase *phase)
{
    bool matters = false;
    for (const struct fp_segment *segment = phase->first; segment < phase->end && !matters; segment++)
        matters = !is_settled(scan, segment) && has_unwritten(scan, segment);
    if (!matters)
        return;
    for (const struct fp_segment *segment = phase->first; segment < phase->end; segment++)
        if (fp_digest_of(scan->check->loaded, segment)->contents & FP_HAS_SHARED_WRITE && !is_settled(scan, segment))
            expect_writes(scan, segment, true);
    for (const struct fp_segment *segment = phase->first; segment < phase->end; segment++)
        if (!is_settled(scan, segment) && !follow_warps(scan, segment))
            *fp_map_slot(&scan->settled, segment->pattern->index, 0) = 1;
}

static void expect_writes_of(struct scan *scan, const struct fp_block *other, uint32_t rank)
{
    FP_EACH_SEGMENT (segment, other) {
        const struct fp_digest *digest = fp_digest_of(scan->check->loaded, segment);
        if (digest->contents & FP_HAS_SHARED_WRITE && digest->lowest_rank <= rank && rank <= digest->highest_rank)
            expect_writes(scan, segment, false);
    }
}

void fp_check_initialized(const struct fp_fault_check *check, size_t cluster)
{
    const struct fp_loaded_launch *loaded = check->loaded;
    const struct fp_launch *launch = loaded->run.launch;
    uint32_t size = FP_MIN(launch->shared_bytes, FP_TENSOR_WINDOW), first = loaded->cluster_starts[cluster],
             end = loaded->cluster_starts[cluster + 1];
    size_t room = size + sizeof(uint64_t); /* for run_length */
    struct scan scan = {.check = check, .states = fp_resize(NULL, room, 1)};
    for (uint32_t i = first; i < end; i++) {
        const struct fp_block *block = &loaded->run.blocks[loaded->by_cluster[i]];
        uint32_t rank;
        fp_cluster_of(launch, block->index, &rank);
        scan.memory = fp_range_at(((uint64_t)rank << FP_RANK_SHIFT) + launch->shared_start, size);
        scan.unwritten = size;
        memset(scan.states, UNWRITTEN, room);
        for (uint32_t other = first; other < end; other++)
            if (other != i)
                expect_writes_of(&scan, &loaded->run.blocks[loaded->by_cluster[other]], rank);
        struct fp_phase phase;
        for (fp_phases_begin(&phase, block); scan.unwritten && fp_phases_next(&phase, loaded);)
            scan_phase(&scan, &phase);
        fp_map_clear(&scan.settled);
    }
    fp_map_free(&scan.settled);
    free(scan.states);
}

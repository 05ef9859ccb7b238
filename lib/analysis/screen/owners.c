#include "lib/analysis/screen/owners.h"

/* The first three describe the last warp's accesses since its barrier; the next three those of the whole phase; the
 * last two those of the launch. Each trio, when complete, is a possible race. */
enum {
    LANES_DIFFER = 1 << 0,
    EPOCH_WRITE = 1 << 1,
    EPOCH_DATA = 1 << 2,
    EPOCH = LANES_DIFFER | EPOCH_WRITE | EPOCH_DATA,
    WARPS_DIFFER = 1 << 3,
    PHASE_WRITE = 1 << 4,
    PHASE_DATA = 1 << 5,
    PHASE = WARPS_DIFFER | PHASE_WRITE | PHASE_DATA,
    BLOCKS_DIFFER = 1 << 6,
    LAUNCH_DATA = 1 << 7, /* not an atomic whose scope holds the device */
    LAUNCH = BLOCKS_DIFFER | LAUNCH_DATA,
    DATA = EPOCH_DATA | PHASE_DATA | LAUNCH_DATA,
};

struct owner {
    uint32_t time;
    uint16_t thread;
    uint8_t flags, size;
};

void fp_owners_begin_block(struct fp_owners *owners)
{
    owners->block_start = owners->now + 1;
}

void fp_owners_begin_phase(struct fp_owners *owners)
{
    /* No launch that fits in memory has this many phases and warp barriers for one thread to screen. */
    if (owners->now > UINT32_MAX / 2)
        fp_out_of_memory();
    owners->phase_start = ++owners->now;
    FP_EACH_LANE (warp, owners->active_warps)
        owners->accessing[warp] = owners->outsiders[warp] = 0;
    owners->active_warps = 0;
}

void fp_owners_warp_sync(struct fp_owners *owners, const struct fp_segment *segment, const struct fp_step *step,
                         uint32_t existing)
{
    uint32_t accessing = owners->accessing[step->warp];
    if (accessing && !(accessing & ~step->mask) && fp_is_whole_warp_sync(segment, step, existing)) {
        owners->warp_starts[step->warp] = ++owners->now;
        owners->outsiders[step->warp] = ~step->mask;
    }
}

static inline struct owner *owner_of(struct fp_owners *owners, uint64_t word)
{
    uint64_t number = word / FP_OWNER_PAGE_WORDS;
    struct fp_page *recent = &owners->recent[number % FP_OWNER_PAGE_CACHE];
    if (recent->number != number || !recent->bytes)
        *recent = (struct fp_page){number,
                                   fp_page_make(&owners->pages, number, 0, FP_OWNER_PAGE_WORDS * sizeof(struct owner))};
    return (struct owner *)recent->bytes + word % FP_OWNER_PAGE_WORDS;
}

/* What fp_owners_access holds fixed for its lanes. */
struct touching {
    uint32_t block_start, phase_start, warp_start, outsiders;
    unsigned kept_flags; /* of those from an earlier phase */
};

/* Returns whether the word is contested. */
static inline bool touch(const struct touching *touching, struct owner *owner, struct owner access)
{
    unsigned flags = owner->flags, differences = owner->thread ^ access.thread;
    if (owner->time < touching->phase_start) {
        flags |=
            (owner->time < touching->block_start ? BLOCKS_DIFFER : 0) | (owner->size != access.size ? LAUNCH_DATA : 0);
        flags &= owner->time ? touching->kept_flags : 0;
    } else {
        if (differences >= 32 || touching->outsiders >> access.thread % 32 & 1)
            flags |= WARPS_DIFFER;
        else if (owner->time < touching->warp_start)
            flags &= ~EPOCH;
        else if (differences)
            flags |= LANES_DIFFER;
        if (owner->size != access.size)
            flags |= DATA;
    }
    flags |= access.flags;
    access.flags = (uint8_t)flags;
    *owner = access;
    /* Each trio's flags are neighbours. */
    return (flags & flags >> 1 & flags >> 2 & (LANES_DIFFER | WARPS_DIFFER)) || (flags & LAUNCH) == LAUNCH;
}

void fp_owners_access(struct fp_owners *owners, const struct fp_step *step, const struct fp_site *site, uint32_t lanes,
                      const struct fp_range bytes[32], fp_ranges *contested)
{
    struct owner access = {.time = owners->now, .size = (uint8_t)site->size};
    access.flags = !fp_is_atomic(site) ? DATA : site->scope < FP_SCOPE_GPU ? LAUNCH_DATA : 0;
    if (site->traits & FP_WRITES)
        access.flags |= EPOCH_WRITE | PHASE_WRITE;
    owners->accessing[step->warp] |= lanes;
    owners->active_warps |= 1U << step->warp;
    unsigned shift = owners->shift;
    const struct touching touching = {owners->block_start, owners->phase_start, owners->warp_starts[step->warp],
                                      owners->outsiders[step->warp], owners->across_blocks ? LAUNCH : 0};
    FP_EACH_LANE (lane, lanes) {
        access.thread = (uint16_t)(step->warp * 32 + lane);
        bool found = false;
        uint64_t word = bytes[lane].first >> shift, last = bytes[lane].last >> shift;
        do
            found |= touch(&touching, owner_of(owners, word), access);
        while (word++ < last);
        if (found)
            fp_ranges_append(contested, (struct fp_range){bytes[lane].first >> shift << shift,
                                                          bytes[lane].last | ((1U << shift) - 1)});
    }
}

/* Ranges of bytes. */
#ifndef FP_LIB_ANALYSIS_BASE_RANGE_H
#define FP_LIB_ANALYSIS_BASE_RANGE_H
#include "tracefmt/run.h"

/* Both ends are in it, so that it can reach the top of the address space. Empty if first > last. */
struct fp_range {
    uint64_t first, last;
};

#define FP_NO_BYTES ((struct fp_range){UINT64_MAX, 0})
#define FP_ALL_BYTES ((struct fp_range){0, UINT64_MAX})

typedef FP_VEC(struct fp_range) fp_ranges;

static inline struct fp_range fp_range_at(uint64_t address, uint64_t size)
{
    if (!size)
        return FP_NO_BYTES;
    return (struct fp_range){address, address + size - 1 < address ? UINT64_MAX : address + size - 1};
}

static inline bool fp_ranges_meet(struct fp_range a, struct fp_range b)
{
    return FP_MAX(a.first, b.first) <= FP_MIN(a.last, b.last);
}

static inline struct fp_range fp_range_hull(struct fp_range a, struct fp_range b)
{
    return (struct fp_range){FP_MIN(a.first, b.first), FP_MAX(a.last, b.last)};
}

/* Adds a range that is not empty, as part of the last one if it continues that. */
static inline void fp_ranges_append(fp_ranges *ranges, struct fp_range range)
{
    struct fp_range *last = ranges->count ? &ranges->at[ranges->count - 1] : NULL;
    if (last && range.first >= last->first && (range.first <= last->last || range.first - 1 == last->last))
        last->last = FP_MAX(last->last, range.last);
    else
        FP_PUSH(*ranges) = range;
}

/* Sorts them, and unites those that touch. */
void fp_ranges_normalize(fp_ranges *ranges);
/* Whether one of the normalized ranges meets `range`. */
bool fp_ranges_hit(const fp_ranges *ranges, struct fp_range range);

/* Sets bytes[lane] to what each lane of an access touches. */
void fp_lane_bytes(const struct fp_segment *segment, const struct fp_step *step, const struct fp_site *site,
                   struct fp_range bytes[32]);

/* Appends the bytes of some of its lanes. */
void fp_append_lanes(fp_ranges *ranges, const struct fp_segment *segment, const struct fp_step *step,
                     const struct fp_site *site, uint32_t lanes);

/* Whether the lanes touch one run of bytes, each its own part. */
static inline bool fp_lanes_are_dense(const struct fp_step *step, const struct fp_site *site)
{
    uint32_t lanes = step->mask >> __builtin_ctz(step->mask);
    return !(step->list || site->traits & FP_RANGED || lanes & (lanes + 1) ||
             (lanes > 1 && step->stride != (int32_t)site->size));
}

/* The same, and if so sets *bytes to that run. */
static inline bool fp_step_is_dense(const struct fp_segment *segment, const struct fp_step *step,
                                    const struct fp_site *site, struct fp_range *bytes)
{
    if (!fp_lanes_are_dense(step, site))
        return false;
    uint64_t first = fp_step_address(segment, step).base;
    *bytes = (struct fp_range){first, first + (uint64_t)site->size * fp_lane_count(step->mask) - 1};
    return bytes->first <= bytes->last;
}

/* Whether each lane touches just one word of 2^shift bytes, whose number goes up with the lane's; if so, sets *word to
 * that of the first lane. */
static inline bool fp_step_is_row(const struct fp_segment *segment, const struct fp_step *step,
                                  const struct fp_site *site, unsigned shift, uint64_t *word)
{
    uint32_t size = 1U << shift;
    if (step->list || step->stride != (int32_t)size || site->size != size || site->traits & FP_RANGED)
        return false;
    uint64_t first = fp_step_address(segment, step).base;
    *word = first >> shift;
    return first % size == 0 && first < UINT64_MAX - 64ULL * size;
}

/* Whether several lanes all touch the same bytes; if so, sets *bytes to those. */
static inline bool fp_step_is_broadcast(const struct fp_segment *segment, const struct fp_step *step,
                                        const struct fp_site *site, struct fp_range *bytes)
{
    if (step->list || step->stride || site->traits & FP_RANGED || !(step->mask & (step->mask - 1)))
        return false;
    *bytes = fp_range_at(fp_step_address(segment, step).base, site->size);
    return true;
}

#endif

#include "lib/analysis/prefilter/owners.h"

/* The first three describe the last warp's accesses since its barrier, and the next three those of the whole phase.
 * Each trio, when complete, is a possible race. */
enum {
    LANES_DIFFER = 1 << 0,
    EPOCH_WRITE = 1 << 1,
    EPOCH_DATA = 1 << 2,
    EPOCH = LANES_DIFFER | EPOCH_WRITE | EPOCH_DATA,
    WARPS_DIFFER = 1 << 3,
    PHASE_WRITE = 1 << 4,
    PHASE_DATA = 1 << 5,
    PHASE = WARPS_DIFFER | PHASE_WRITE | PHASE_DATA,
    DATA = EPOCH_DATA | PHASE_DATA,
};

/* A word's last access is its time, and a number with the flags, the thread and the size. */
enum { THREAD_SHIFT = 8, SIZE_SHIFT = 19, FLAGS = 0xff, LANE = 31 << THREAD_SHIFT };
enum { BY_COPY = 1 << (SIZE_SHIFT - 1), WARP = LANE << 5 | BY_COPY }; /* each copy is a warp of its own */

/* Neighbouring words are laid out so that the compiler can touch them all at once. */
enum { GROUP = 8 };

#define INLINED static inline __attribute__((always_inline))

/* The choice is made as the program loads, before ThreadSanitizer is ready. */
#if defined __x86_64__ && !defined __SANITIZE_THREAD__
#define ALSO_FOR_AVX2 __attribute__((target_clones("avx2", "default")))
#else
#define ALSO_FOR_AVX2
#endif

struct group {
    int32_t times[GROUP], accesses[GROUP];
};

/* Nothing from an earlier phase matters, so the pages are dropped before they outgrow the cache. */
void fp_owners_begin_phase(struct fp_owners *owners)
{
    enum { MOST_PAGES = 1024 };
    if (owners->pages.pages.count > MOST_PAGES || owners->now > INT32_MAX / 2) {
        fp_pages_free(&owners->pages);
        *owners = (struct fp_owners){.shift = owners->shift, .harmless_sites = owners->harmless_sites};
    }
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

enum { PAGE_GROUPS = FP_OWNER_PAGE_WORDS / GROUP };

static __attribute__((noinline)) struct fp_shadow_page page_of(struct fp_owners *owners, uint64_t number)
{
    return (struct fp_shadow_page){number, fp_page_make(&owners->pages, number, 0, PAGE_GROUPS * sizeof(struct group))};
}

static inline struct group *group_of(struct fp_owners *owners, uint64_t word)
{
    uint64_t number = word / FP_OWNER_PAGE_WORDS;
    struct fp_shadow_page *recent = &owners->recent[number % FP_OWNER_PAGE_CACHE];
    if (recent->number != number || !recent->bytes)
        *recent = page_of(owners, number);
    return (struct group *)recent->bytes + word / GROUP % PAGE_GROUPS;
}

/* What fp_owners_access holds fixed for its lanes. */
struct touching {
    int32_t now, phase_start, warp_start;
    int32_t access; /* of lane 0 */
    uint32_t outsiders;
    unsigned shift;
};

static inline int32_t only_if(bool condition, int32_t bits)
{
    return -(int32_t)condition & bits;
}

/* The flags that the earlier accesses to a word add to one more, if the last was in this phase. This has no
 * branches, for the sake of touch_group. */
INLINED int32_t from_this_phase(const struct touching *t, int32_t time, int32_t last, int32_t access, bool outsider)
{
    int32_t differences = last ^ access;
    bool other_warp = (differences & WARP) | outsider, same_epoch = other_warp | (time >= t->warp_start);
    return (last & (FLAGS - only_if(!same_epoch, EPOCH))) | only_if(other_warp, WARPS_DIFFER) |
           only_if(same_epoch & !other_warp & !!(differences & LANE), LANES_DIFFER) |
           only_if(differences >> SIZE_SHIFT, DATA);
}

/* Not 0 if a trio is complete. The flags of each are neighbours. */
static inline int32_t may_race(int32_t access)
{
    return access & access >> 1 & access >> 2 & (LANES_DIFFER | WARPS_DIFFER);
}

static void add_candidate(const struct touching *t, uint64_t first_word, uint64_t last_word, fp_ranges *candidates)
{
    fp_ranges_append(candidates, (struct fp_range){first_word << t->shift, ((last_word + 1) << t->shift) - 1});
}

static inline void touch_bytes(struct fp_owners *owners, const struct touching *t, unsigned lane, struct fp_range bytes,
                               fp_ranges *candidates)
{
    int32_t access = t->access + (int32_t)(lane << THREAD_SHIFT), found = 0;
    uint64_t first = bytes.first >> t->shift, last = bytes.last >> t->shift, word = first;
    do {
        struct group *group = group_of(owners, word);
        int32_t *time = &group->times[word % GROUP], *kept = &group->accesses[word % GROUP];
        *kept =
            access | (*time >= t->phase_start ? from_this_phase(t, *time, *kept, access, t->outsiders >> lane & 1) : 0);
        *time = t->now;
        found |= may_race(*kept);
    } while (word++ < last);
    if (found)
        add_candidate(t, first, last, candidates);
}

/* For lanes that take 2^N words each: which lane of a group has each word, as a number and as a bit. */
static const struct layout {
    int32_t lanes[GROUP], bits[GROUP];
} layouts[] = {{{0, 1, 2, 3, 4, 5, 6, 7}, {1, 2, 4, 8, 16, 32, 64, 128}},
               {{0, 0, 1, 1, 2, 2, 3, 3}, {1, 1, 2, 2, 4, 4, 8, 8}},
               {{0, 0, 0, 0, 1, 1, 1, 1}, {1, 1, 1, 1, 2, 2, 2, 2}}};

/* The two masks start at `first_lane`. Returns whether any word is a candidate. */
INLINED bool touch_group(struct group *restrict group, const struct touching *restrict t,
                         const struct layout *restrict layout, int32_t first_lane, int32_t lanes, int32_t outsiders)
{
    int32_t found = 0;
    for (int32_t i = 0; i < GROUP; i++) {
        int32_t access = t->access + (first_lane + layout->lanes[i]) * (1 << THREAD_SHIFT);
        int32_t touched = only_if(lanes & layout->bits[i], -1);
        int32_t time = group->times[i], last = group->accesses[i];
        access |= only_if(time >= t->phase_start, from_this_phase(t, time, last, access, outsiders & layout->bits[i]));
        group->times[i] ^= (group->times[i] ^ t->now) & touched;
        group->accesses[i] ^= (group->accesses[i] ^ access) & touched;
        found |= may_race(access & touched);
    }
    return found;
}

/* Each lane touches 2^width words, which start at `first` for the first of them and go up with the lane's number. */
ALSO_FOR_AVX2 static void touch_row(struct fp_owners *owners, const struct touching *t, uint32_t mask, uint64_t first,
                                    unsigned width, fp_ranges *candidates)
{
    const struct layout *layout = &layouts[width];
    unsigned lowest = (unsigned)__builtin_ctz(mask), skipped = first % GROUP >> width, each = GROUP >> width;
    uint64_t lanes = (uint64_t)(mask >> lowest) << skipped, outsiders = (uint64_t)(t->outsiders >> lowest) << skipped;
    int32_t lane = (int32_t)lowest - (int32_t)skipped;
    for (uint64_t word = first - first % GROUP; lanes;
         lanes >>= each, outsiders >>= each, word += GROUP, lane += (int32_t)each) {
        int32_t here = (int32_t)(lanes & ((1U << each) - 1));
        struct group *group = here ? group_of(owners, word) : NULL;
        if (!group || !touch_group(group, t, layout, lane, here, (uint8_t)outsiders))
            continue;
        for (unsigned i = 0; i < GROUP; i++)
            if (here & layout->bits[i] && may_race(group->accesses[i]))
                add_candidate(t, word + i, word + i, candidates);
    }
}

void fp_owners_access(struct fp_owners *owners, const struct fp_segment *segment, const struct fp_step *step,
                      const struct fp_site *site, uint32_t lanes, fp_ranges *candidates)
{
    if (!lanes || (owners->harmless_sites && owners->harmless_sites[step->site]))
        return;
    uint32_t flags = fp_is_atomic(site) ? 0 : DATA;
    if (site->traits & FP_WRITES)
        flags |= EPOCH_WRITE | PHASE_WRITE;
    bool copies = site->traits & FP_ASYNC;
    flags |= copies ? BY_COPY : 0;
    owners->accessing[step->warp] |= lanes;
    owners->active_warps |= 1U << step->warp;
    const struct touching t = {.now = (int32_t)owners->now,
                               .phase_start = (int32_t)owners->phase_start,
                               .warp_start = (int32_t)owners->warp_starts[step->warp],
                               .access = (int32_t)(site->size << SIZE_SHIFT | step->warp * 32U << THREAD_SHIFT | flags),
                               .outsiders = copies ? UINT32_MAX : owners->outsiders[step->warp],
                               .shift = owners->shift};
    uint32_t lowest = lanes & -lanes;
    unsigned size_shift = (unsigned)__builtin_ctz(site->size | FP_MAX_ACCESS_BYTES), width = size_shift - t.shift;
    uint64_t item;
    if (lanes != lowest && width < FP_COUNT(layouts) && fp_step_is_row(segment, step, site, size_shift, &item)) {
        item += (unsigned)(__builtin_ctz(lanes) - __builtin_ctz(step->mask));
        touch_row(owners, &t, lanes, item << width, width, candidates);
        return;
    }
    struct fp_operand address = fp_step_address(segment, step);
    /* Of lanes with one address, the first, the last and an outsider show all that the rest would. */
    if (!address.list && !address.stride) {
        uint32_t outside = lanes & ~lowest & t.outsiders;
        lanes = lowest | (outside & -outside) | 1U << (31 - __builtin_clz(lanes));
    }
    FP_EACH_LANE (lane, lanes)
        touch_bytes(owners, &t, lane, fp_range_at(fp_operand_at(&address, step->mask, lane), site->size), candidates);
}

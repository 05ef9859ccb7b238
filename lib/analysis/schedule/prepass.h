/* The prepass over strong accesses. Before a block set is replayed, some facts must be known that depend on later
 * records: which compare-and-swaps fail, which addresses are flags or locks, and where the critical sections are. */
#ifndef FP_LIB_ANALYSIS_SCHEDULE_PREPASS_H
#define FP_LIB_ANALYSIS_SCHEDULE_PREPASS_H
#include "lib/analysis/schedule/block_set.h"

enum fp_orders_seen {
    FP_SEEN_RELEASE = 1 << 0,
    FP_SEEN_RELAXED_STORE = 1 << 1,
    FP_SEEN_ACQUIRE = 1 << 2,
    FP_SEEN_RELAXED_READ = 1 << 3,
};

/* A sync variable: an address with strong accesses. */
struct fp_sync_var {
    struct fp_place first, farthest; /* its first access, and one as far from that as any */
    uint64_t free_value;             /* what it was last taken from */
    uint16_t first_thread;
    uint8_t spread; /* enum fp_scope: the narrowest that holds all its threads; NONE for one thread */
    bool written, atomic, has_volatile;
    bool stored;          /* by a strong store */
    bool beyond_counting; /* some access to it is not fp_ignores_result */
    uint8_t orders;       /* enum fp_orders_seen */
    bool spun, lock, taken;
    bool meddled; /* a write other than taking it from `free_value` and putting that back changed it */
};

/* What the prepass found out about one record of a strong access. */
struct fp_access_facts {
    uint32_t *sync_vars; /* one for each lane: use fp_sync_var_at */
    uint32_t failed;     /* lanes whose compare-and-swap wrote nothing, on both of its records */
    uint32_t cut_off;    /* lanes whose compare-and-swap may not have written: the launch stopped before its result */
    uint32_t publishes;  /* lanes that write directly after a fence */
};

enum { FP_DEVICE_SCOPES = 3 }; /* cta, cluster and gpu: within one device, sys adds nothing */

/* Where some lanes of a warp hold a lock, between two positions. */
struct fp_section {
    uint64_t from, to;
    uint32_t warp, mask, sync_var;
    /* For each scope, how far after `from` the first acquire that wide stands, and the last release. */
    uint32_t acquired[FP_DEVICE_SCOPES], released[FP_DEVICE_SCOPES];
    bool shared; /* with other threads, which barriers placed in it */
};

/* The widest scope at which both ends of the section guard a position in it; NONE if they do not. */
enum fp_scope fp_section_cover(const struct fp_section *section, uint64_t position);

struct fp_prepass {
    const struct fp_block_set *block_set;
    FP_VEC(struct fp_sync_var) sync_vars;
    struct fp_map sync_var_numbers; /* from 1 */
    struct fp_block_prepass {
        struct fp_access_facts **facts;   /* for each segment, for each turn */
        const uint32_t *sync_var_numbers; /* NULL, or what the numbers in its facts stand for */
        bool ends_holding;                /* its last records leave a swap that may have taken a lock not undone */
    } * blocks;
    FP_VEC(struct fp_section) sections; /* by warp, then `from` */
    struct fp_map locking_sites;
    struct fp_arena arena;
};

void fp_prepass_run(struct fp_prepass *prepass, const struct fp_block_set *block_set);
/* Adds the prepass of some later clusters, from block `first` up to `end`, and takes over its memory. */
void fp_prepass_join(struct fp_prepass *prepass, struct fp_prepass *part, uint32_t first, uint32_t end);
void fp_prepass_free(struct fp_prepass *prepass);

/* For a step that fp_is_strong_in the block set. */
static inline struct fp_access_facts *fp_facts_of(const struct fp_prepass *prepass, uint32_t block,
                                                  const struct fp_segment *segment, const struct fp_step *step)
{
    const struct fp_segment *first = prepass->block_set->blocks.at[block].block->segments;
    return &prepass->blocks[block].facts[segment - first][step->values];
}

/* The lanes of a strong write that cannot be shown to have written. */
static inline uint32_t fp_only_reading(const struct fp_access_facts *facts)
{
    return facts->failed | facts->cut_off;
}

static inline uint32_t fp_sync_var_at(const struct fp_prepass *prepass, uint32_t block,
                                      const struct fp_access_facts *facts, uint32_t mask, unsigned lane)
{
    uint32_t sync_var = facts->sync_vars[fp_lane_rank(mask, lane)];
    return prepass->blocks[block].sync_var_numbers ? prepass->blocks[block].sync_var_numbers[sync_var] : sync_var;
}

/* NULL if the address has no strong access. */
const struct fp_sync_var *fp_sync_var_find(const struct fp_prepass *prepass, uint64_t address, uint32_t tag);

/* The scope at which advice must take a sync variable to be shared; NONE if it need not. An atomic on global memory
 * that no other thread met is no evidence of a narrow scope. */
static inline enum fp_scope fp_shared_at(const struct fp_sync_var *sync_var)
{
    if (sync_var->written && sync_var->spread != FP_SCOPE_NONE)
        return FP_MIN(sync_var->spread, FP_SCOPE_GPU);
    return sync_var->atomic && fp_place_step(sync_var->first)->space == FP_SPACE_GLOBAL ? FP_SCOPE_GPU : FP_SCOPE_NONE;
}

/* An arithmetic atomic whose result is unused. */
static inline bool fp_ignores_result(const struct fp_site *site)
{
    return site->rmw > FP_RMW_EXCH && (site->op == FP_OP_REDUCE || site->modifiers & FP_MOD_UNUSED);
}

/* Whether an atomic has an order of its own that serves nobody, since no thread of the launch looks at the address. */
static inline bool fp_only_counts(const struct fp_site *site, const struct fp_sync_var *sync_var)
{
    return site->order > FP_ORDER_RELAXED && !sync_var->beyond_counting;
}

/* Whether a strong write only takes a lock, adds zero or counts, and so is not meant to release. */
bool fp_write_is_idle(const struct fp_prepass *prepass, uint32_t site, uint32_t sync_var,
                      const struct fp_operand *value, uint32_t mask, unsigned lane);

#endif

/* Replays a schedule. It keeps a happens-before state for each variant of the rules that is asked for, and the shadow
 * history of each candidate word, and hands a visitor each access with each group of earlier ones that it conflicts
 * with. */
#ifndef FP_LIB_ANALYSIS_SHADOW_REPLAY_H
#define FP_LIB_ANALYSIS_SHADOW_REPLAY_H
#include "lib/analysis/order/variants.h"
#include "lib/analysis/shadow/locksets.h"

/* One lane's access, as the shadow history keeps it. */
struct fp_shadow_access {
    uint32_t time;
    fp_lockset locks;
    uint32_t older; /* in its group; 0 at the end */
    uint32_t lane;
};

/* The accesses to one word that have one site and one address, newest first. What they all have in common often
 * clears a new access against the whole group. */
struct fp_access_group {
    uint32_t site, next; /* the word's next group */
    uint32_t newest, count;
    uint32_t block;              /* of the first; in a block set of several launches, all are of its launch */
    uint32_t guard_sync_var;     /* a lock that guards them all at `guard_cover` */
    uint32_t covers;             /* see history.h */
    uint16_t bytes;              /* a mask of those in the word */
    int16_t offset;              /* of a strong access's address from the word's */
    uint16_t verdicts;           /* for the visitor to count */
    uint8_t spread, guard_cover; /* enum fp_scope; the first holds all their blocks */
    uint8_t sweep_at;            /* log2 of the count at which repeats are next dropped */
    bool writes : 1;             /* a failed compare-and-swap does not */
    bool publishes : 1;          /* strong writes that directly follow a fence */
    bool locked : 1;             /* some hold a lock */
    bool one_value : 1;          /* strong stores, all of the newest one's value */
};

/* The access being visited. */
struct fp_visit {
    struct fp_shadow_access access;
    const struct fp_action *action;
    const struct fp_site *site;
    uint64_t address, first_byte; /* the second is its first in the word being visited */
    uint16_t bytes;
    int16_t offset;
    bool writes, publishes;
};

enum { FP_STRIPE_SHIFT = 7 };

struct fp_replay {
    const struct fp_schedule *schedule;
    const struct fp_block_set *block_set;
    struct fp_hb *hbs[FP_VARIANTS]; /* NULL if not played; variants that cannot differ share a happens-before state */
    struct fp_hb *distinct[FP_VARIANTS];
    unsigned distinct_count;
    struct fp_held held;
    struct fp_visit visit;
    bool stopped; /* a visitor may set it */
    /* If `stripes` is set, only the accesses in one of that many stripes of memory are visited. One that lies across
     * two stops the replay. */
    unsigned stripe, stripes;
    bool met_straddler;
    struct fp_shard shard; /* likewise, of global memory alone */
    /* For the two lockless variants: from a section and a lane to its clock after its last action there. */
    struct fp_map section_ends[2];
    struct fp_history *history;
};

/* `variants` is a mask of those to replay. `edit` has the rules of FP_EDITED, if that is among them. */
void fp_replay_init(struct fp_replay *replay, const struct fp_schedule *schedule, unsigned variants,
                    const struct fp_variant_rules *edit);
void fp_replay_run(struct fp_replay *replay, void (*visitor)(void *context, struct fp_access_group *group),
                   void *context);
void fp_replay_free(struct fp_replay *replay);

/* Whether an earlier access precedes the visited one. The variant must be played. */
bool fp_precedes(struct fp_replay *replay, enum fp_variant variant, const struct fp_shadow_access *earlier);
/* Whether it is the visited access's own thread that made it, and not a copy. */
bool fp_is_own(const struct fp_replay *replay, const struct fp_shadow_access *earlier);

/* Calls `found` with the group's accesses that do not precede the visited one, newest first, until it returns true.
 * Long groups remember what was ordered, so that all later visits together cost one pass. */
void fp_each_unordered(struct fp_replay *replay, struct fp_access_group *group, enum fp_variant variant,
                       bool (*found)(void *context, const struct fp_shadow_access *earlier), void *context);
/* The newest that is not the visited thread's own, or NULL. */
const struct fp_shadow_access *fp_newest_foreign(const struct fp_replay *replay, const struct fp_access_group *group);
/* The same, of those that precede the visited access. */
const struct fp_shadow_access *fp_newest_ordered(struct fp_replay *replay, const struct fp_access_group *group);

/* The narrowest scope that holds the visited thread and all of the group's. */
static inline enum fp_scope fp_group_scope(const struct fp_replay *replay, const struct fp_access_group *group)
{
    return FP_MAX(group->spread, fp_scope_between(replay->block_set, group->block, replay->visit.action->block));
}

/* Of a strong store; false if the trace does not say. */
bool fp_stored_value(const struct fp_schedule *schedule, const struct fp_shadow_access *access, uint64_t *value);

#endif

/* Which locks a thread holds at each of its accesses. */
#ifndef FP_LIB_ANALYSIS_SHADOW_LOCKSETS_H
#define FP_LIB_ANALYSIS_SHADOW_LOCKSETS_H
#include "lib/analysis/schedule/schedule.h"

struct fp_held_lock {
    uint32_t sync_var, section;
    uint8_t cover; /* enum fp_scope: see fp_section_cover */
    bool last;     /* of its list */
};

/* Names a list of held locks; 0 is the empty one. */
typedef uint32_t fp_lockset;

struct fp_held {
    const struct fp_prepass *prepass;
    struct fp_warp_sections {
        uint32_t next; /* the first that has not begun */
        uint32_t open; /* a list through `next_open`, of indexes plus 1 */
    } * warps;
    uint32_t *next_open;
    FP_VEC(struct fp_held_lock) locks;
};

void fp_held_init(struct fp_held *held, const struct fp_prepass *prepass);
void fp_held_free(struct fp_held *held);

/* Each warp's actions come to these in order. This one returns the list of the warp's sections that the action is
 * inside or ends. */
uint32_t fp_open_sections(struct fp_held *held, const struct fp_action *action);
/* Sets sets[lane] for the action's checked lanes. */
void fp_held_at(struct fp_held *held, const struct fp_action *action, fp_lockset sets[32]);

#define FP_EACH_HELD(lock, held, set)                                                       \
    for (const struct fp_held_lock *lock = (set) ? &(held)->locks.at[(set)-1] : NULL; lock; \
         lock = lock->last ? NULL : lock + 1)

/* NULL if the set lacks it. */
static inline const struct fp_held_lock *fp_held_lock(const struct fp_held *held, fp_lockset set, uint32_t sync_var)
{
    FP_EACH_HELD (lock, held, set)
        if (lock->sync_var == sync_var)
            return lock;
    return NULL;
}

/* The widest scope at which a lock in both sets guards both accesses; -1 if they share no lock. */
int fp_common_cover(const struct fp_held *held, fp_lockset a, fp_lockset b);
bool fp_same_locks(const struct fp_held *held, fp_lockset a, fp_lockset b);

#endif

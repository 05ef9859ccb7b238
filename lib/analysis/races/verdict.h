/* The table of races in docs/model.md, for one conflict. */
#ifndef FP_LIB_ANALYSIS_RACES_VERDICT_H
#define FP_LIB_ANALYSIS_RACES_VERDICT_H
#include "lib/analysis/races/undecided.h"
#include "lib/analysis/shadow/replay.h"

struct fp_judge {
    struct fp_replay replay;
    struct fp_possible_order possible_order;
    bool check_lanes;
    unsigned missing_variants; /* that a verdict needed: the replay has stopped, and must be run again with them */
};

struct fp_verdict {
    enum fp_severity severity; /* FP_SEVERITIES: no finding */
    enum fp_kind kind;
    bool morally_strong;
};

/* Of the visited access and an earlier one of the group. */
struct fp_verdict fp_judge_conflict(struct fp_judge *judge, const struct fp_access_group *group,
                                    const struct fp_shadow_access *earlier);

/* Whether the visited access is morally strong with those of the group whose threads `scope` holds along with its own.
 */
bool fp_morally_strong(const struct fp_replay *replay, const struct fp_access_group *group, enum fp_scope scope);
/* For a morally strong group: whether its conflicts with the visited access are meant to be unordered. */
bool fp_is_synchronization(const struct fp_replay *replay, const struct fp_access_group *group);
/* Whether the one that writes does so directly after a fence, and the other reads. */
bool fp_is_publication(const struct fp_replay *replay, const struct fp_access_group *group);
/* Whether the variant is played. If not, this stops the replay. */
bool fp_judge_has(struct fp_judge *judge, enum fp_variant variant);

static inline enum fp_variant fp_proxy_variant(const struct fp_action *action)
{
    return action->step->space == FP_SPACE_GLOBAL ? FP_PROXY_GLOBAL : FP_PROXY_SHARED;
}

/* Whether the visited access is in the async proxy and the group's are ordinary writes. */
static inline bool fp_crosses_proxies(const struct fp_replay *replay, const struct fp_access_group *group)
{
    return replay->visit.site->traits & FP_RANGED && group->writes &&
           !(replay->block_set->sites[group->site].traits & FP_ASYNC);
}

#endif

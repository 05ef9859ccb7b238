/* The table of races in docs/model.md, for one conflict. */
#ifndef FP_LIB_ANALYSIS_RACES_VERDICT_H
#define FP_LIB_ANALYSIS_RACES_VERDICT_H
#include "lib/analysis/races/seqlocks.h"
#include "lib/analysis/races/undecided.h"
#include "lib/analysis/shadow/replay.h"

struct fp_judge {
    struct fp_replay replay;
    struct fp_possible_order possible_order;
    struct fp_seqlocks seqlocks;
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

/* Each kind of finding is a conflict that some variant leaves unordered, so no other conflict need be judged. */
struct fp_search {
    enum fp_variant variant;
    enum fp_severity worst; /* of the findings that this variant can show */
};

enum { FP_MAX_SEARCHES = 4 };

/* The variants in which to look for conflicts between the visited access and a group, worst first. Returns how many. */
unsigned fp_searches_for(struct fp_judge *judge, const struct fp_access_group *group,
                         struct fp_search searches[FP_MAX_SEARCHES]);
/* Whether the variant is being replayed. If not, this stops the replay, so that it can be run again with it. */
bool fp_judge_has(struct fp_judge *judge, enum fp_variant variant);

#endif

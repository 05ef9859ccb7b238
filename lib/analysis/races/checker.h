/* Judges the conflicts that a replay visits, and tallies the races among them. */
#ifndef FP_LIB_ANALYSIS_RACES_CHECKER_H
#define FP_LIB_ANALYSIS_RACES_CHECKER_H
#include "lib/analysis/base/collector.h"
#include "lib/analysis/races/verdict.h"

/* Beside each race of the findings. */
struct fp_race_times {
    uint32_t counted_time, counted_lane; /* the last access that was counted */
    uint32_t times[2], lanes[2];         /* of its example */
};

struct fp_checker {
    struct fp_judge judge;
    struct fp_collector findings;
    FP_VEC(struct fp_race_times) tallies;
    /* An access's conflicts with a group are all judged, to find every kind, until the group has had this many
     * verdicts. After that the first of the worst possible severity is enough. */
    unsigned share;
    /* Of equally bad conflicts the example is the earliest, or with this the first by fp_race_compare, which is how
     * shards choose among theirs. */
    bool by_place;
    /* Neighbouring accesses nearly always race at the same pairs of sites. */
    struct fp_recent_race {
        uint32_t sites[2], launches[2], space, race;
        bool is_known_error, is_known_volatile;
    } recent[256];
    /* Of the group being visited. */
    struct fp_access_group *group;
    uint32_t race; /* its index plus 1, once it has one */
    enum fp_severity worst, worst_possible;
};

/* The replay's visitor, given a checker. */
void fp_check_group(void *context, struct fp_access_group *group);

#endif

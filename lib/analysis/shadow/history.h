/* The groups of accesses to each candidate word. Internal to the replay. */
#ifndef FP_LIB_ANALYSIS_SHADOW_HISTORY_H
#define FP_LIB_ANALYSIS_SHADOW_HISTORY_H
#include "lib/analysis/base/pages.h"
#include "lib/analysis/shadow/replay.h"

/* All of a group's accesses before `time` reach `clock`. */
struct fp_cover {
    fp_node clock;
    uint32_t time;
};

struct fp_covers {
    struct fp_cover of_variant[FP_VARIANTS];
};

/* Index 0 of each array stands for none. */
struct fp_history {
    unsigned shift; /* a word is 2^shift bytes */
    struct fp_pages first_groups;
    FP_VEC(struct fp_access_group) groups;
    FP_VEC(struct fp_shadow_access) accesses;
    FP_VEC(struct fp_covers) covers;
    uint32_t spare_access;
};

struct fp_history *fp_history_new(const struct fp_schedule *schedule);
void fp_history_free(struct fp_history *history);

/* Where the index of a word's first group is kept. */
uint32_t *fp_history_word(struct fp_history *history, uint64_t word, uint32_t tag);
/* Adds the visited access to its group, or to a new group of the word if `group` is 0. */
void fp_history_add(struct fp_replay *replay, uint32_t *word, uint32_t group);

#endif

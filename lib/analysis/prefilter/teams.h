/* The order within one block, as handovers.c follows it. A team is some lanes of a warp that have run the same fences
 * and flag accesses; most often it is one thread. Internal to handovers.c. */
#ifndef FP_LIB_ANALYSIS_PREFILTER_TEAMS_H
#define FP_LIB_ANALYSIS_PREFILTER_TEAMS_H
#include "lib/analysis/prefilter/access_log.h"
#include "lib/analysis/prefilter/flag_values.h"
#include "tracefmt/site.h"

/* Epochs that have yet to be released, linked through `released`. Each is an index plus 1. */
struct fp_epoch_list {
    uint32_t first, last;
};

struct fp_team {
    uint32_t mask;
    uint32_t epoch; /* that its next access joins, plus 1 */
    fp_node clock;  /* what each lane has acquired */
    fp_node own;    /* the lanes' accesses together, but for those in `unreleased` */
    struct fp_epoch_list unreleased;
    struct fp_channels fenced;  /* what a strong write would hand on */
    struct fp_channels pending; /* what reads have seen that no fence has acquired */
};

/* Set `number` and zero the rest. */
struct fp_block_order {
    uint32_t number, phase;
    /* What all threads know, from the barriers so far. Their epochs are in the clock only once they are released. */
    fp_node clock, fenced_sc, pending_sc;
    struct fp_epoch_list unreleased;
    /* What they will learn at the next barrier. */
    struct {
        fp_node clock, fenced_sc, pending_sc;
        struct fp_epoch_list unreleased;
    } next;
    uint32_t epoch; /* for the accesses of no team, plus 1 */
    uint32_t warps_with_teams;
    struct fp_team teams[]; /* one for each warp */
};

/* The epoch for an access by some lanes, or with no lanes for one by any threads of the block. */
uint32_t fp_epoch_for(struct fp_access_log *log, struct fp_block_order *block, unsigned warp, uint32_t mask);
/* Makes just these lanes the warp's team. */
struct fp_team *fp_form_team(struct fp_access_log *log, struct fp_block_order *block, unsigned warp, uint32_t mask);

void fp_team_fence(struct fp_access_log *log, struct fp_block_order *block, struct fp_team *team,
                   const struct fp_site *site);
/* What the team's strong write hands on. */
struct fp_channels fp_team_write(struct fp_access_log *log, struct fp_block_order *block, struct fp_team *team,
                                 const struct fp_site *site);
void fp_team_read(struct fp_access_log *log, struct fp_team *team, const struct fp_site *site, struct fp_channels seen);

/* All threads of the block have met at a barrier. */
void fp_pass_barrier(struct fp_access_log *log, struct fp_block_order *block);
void fp_block_order_end(struct fp_access_log *log, struct fp_block_order *block);

#endif

/* A block's cp.async writes that their threads have not yet waited for. Each counts as another thread's access in every
 * phase from that of its issue to that of the wait. */
#ifndef FP_LIB_ANALYSIS_PREFILTER_IN_FLIGHT_H
#define FP_LIB_ANALYSIS_PREFILTER_IN_FLIGHT_H
#include "lib/analysis/prefilter/owners.h"

struct fp_flight {
    const struct fp_segment *segment;
    const struct fp_step *step;
    uint32_t commits, phases; /* since its issue */
};

/* All zeros is empty. */
struct fp_flights {
    FP_VEC(struct fp_flight) of_warp[FP_MAX_WARPS];
    size_t count;
};

/* Whether the prefilter follows a site's copies. Those that end on an mbarrier it cannot. */
static inline bool fp_is_flight(const struct fp_loaded_launch *loaded, const struct fp_site *site)
{
    return site->op == FP_OP_COPY_WRITE && !(loaded->contents & FP_HAS_ORDERED_BARRIER);
}

/* As a phase begins. Copies that the block's barriers do not vouch for are candidates. */
void fp_flights_carry(struct fp_flights *flights, const struct fp_loaded_launch *loaded, const struct fp_phase *phase,
                      struct fp_owners *owners, fp_ranges *candidates);
/* For each of the phase's steps. */
void fp_flights_follow(struct fp_flights *flights, const struct fp_loaded_launch *loaded,
                       const struct fp_segment *segment, const struct fp_step *step);
void fp_flights_clear(struct fp_flights *flights);

#endif

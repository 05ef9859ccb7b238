#include "lib/analysis/prefilter/in_flight.h"

/* Pipelines are not this deep, and following a copy that nobody waits for would take quadratic time. */
enum { MOST_PHASES = 32, MOST_IN_A_WARP = 1024 };

void fp_flights_carry(struct fp_flights *flights, const struct fp_loaded_launch *loaded, const struct fp_phase *phase,
                      struct fp_owners *owners, fp_ranges *candidates)
{
    for (unsigned warp = 0; flights->count && warp < loaded->warps; warp++) {
        size_t kept = 0;
        FP_EACH (flight, flights->of_warp[warp]) {
            const struct fp_step *step = flight->step;
            const struct fp_site *site = &loaded->sites[step->site];
            if (++flight->phases <= MOST_PHASES && (phase->all_present || !(step->mask & ~phase->settled[warp]))) {
                fp_owners_access(owners, flight->segment, step, site, step->mask, candidates);
                flights->of_warp[warp].at[kept++] = *flight;
            } else {
                fp_append_lanes(candidates, flight->segment, step, site, step->mask);
                flights->count--;
            }
        }
        flights->of_warp[warp].count = kept;
    }
}

/* A commit or a wait that leaves out some of a copy's lanes is not counted for it. */
void fp_flights_follow(struct fp_flights *flights, const struct fp_loaded_launch *loaded,
                       const struct fp_segment *segment, const struct fp_step *step)
{
    const struct fp_site *site = &loaded->sites[step->site];
    __typeof__(&flights->of_warp[0]) own = &flights->of_warp[step->warp];
    if (fp_is_flight(loaded, site) && step->space == FP_SPACE_SHARED) {
        FP_PUSH(*own) = (struct fp_flight){segment, step, 0, 0};
        flights->count++;
    }
    if ((site->op != FP_OP_COPY_COMMIT && site->op != FP_OP_COPY_WAIT) || own->count > MOST_IN_A_WARP)
        return;
    size_t kept = 0;
    FP_EACH (flight, *own) {
        bool all_lanes = !(flight->step->mask & ~step->mask);
        flight->commits += all_lanes && site->op == FP_OP_COPY_COMMIT;
        if (!all_lanes || site->op == FP_OP_COPY_COMMIT || flight->commits <= site->pending)
            own->at[kept++] = *flight;
    }
    flights->count -= own->count - kept;
    own->count = kept;
}

void fp_flights_clear(struct fp_flights *flights)
{
    for (unsigned warp = 0; warp < FP_MAX_WARPS; warp++)
        free(flights->of_warp[warp].at);
    *flights = (struct fp_flights){0};
}

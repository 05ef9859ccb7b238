/* What makes events and records valid, for the writer and the reader alike. Internal to tracefmt.
 * Each function returns NULL, or the cause. */
#ifndef FP_TRACEFMT_RULES_H
#define FP_TRACEFMT_RULES_H
#include "tracefmt/event.h"
#include "tracefmt/record.h"

/* What came before an event. */
struct fp_so_far {
    size_t events, sites, launches;
    bool ended;
};

/* Counts the event into *so_far if it is valid. */
const char *fp_check_event(const struct fp_event *event, struct fp_so_far *so_far);
const char *fp_check_space(unsigned traits, enum fp_space space);
/* For a site with FP_RANGED. */
const char *fp_check_range(const struct fp_values *values, uint32_t mask);

/* Whether the order between warps matters for such a record. */
static inline bool fp_is_turn(unsigned traits, bool has_value2)
{
    return traits & (FP_SEQUENCED | (has_value2 ? FP_SEQUENCED_WITH_VALUE2 : 0));
}

#endif

/* Direct recording: the emulator writes a kernel's records to the ring itself, so nothing is rewritten. Its driver
 * library exports FP_DIRECT_FUNCTION, which the tracer calls in place of loading a rewritten module. */
#ifndef FP_LIB_TRACER_DIRECT_H
#define FP_LIB_TRACER_DIRECT_H
#include "lib/tracer/ring.h"

enum fp_site_flag {
    FP_SITE_LEFT_OUT = 1,   /* a plain access outside the source files that the user chose */
    FP_SITE_IN_TOOLKIT = 2, /* none of its frames is the user's, so its records name the call that led there */
};

/* Both sides read the same PTX texts in the same order, so they agree on the indexes of symbols. */
struct fp_direct_plan {
    struct fp_ring *ring;
    _Atomic uint64_t *next_position; /* shared by all that write to this ring */
    uint64_t slot_mask, sample_limit;
    const struct fp_portion *sites_of; /* by symbol */
    const uint8_t *site_flags;         /* by site: enum fp_site_flag */
    uint32_t symbol_count, site_count;
};

/* Sets *traced to a CUfunction that records, with the parameters of a rewritten kernel. Returns a CUresult. */
typedef int fp_direct_function(void *original, const struct fp_direct_plan *plan, void **traced);
#define FP_DIRECT_FUNCTION "fencepostDirectFunction"

#endif

/* Where the driver cannot register the ring that `record` owns, the GPU writes to one that the driver has allocated.
 * A thread then copies whole records from there. */
#ifndef FP_LIB_TRACER_PRELOAD_RELAY_H
#define FP_LIB_TRACER_PRELOAD_RELAY_H
#include "lib/tracer/ring.h"

#include <stdbool.h>

struct fp_relay;

/* `from` need not be cleared. NULL without memory. A relay is never freed. */
struct fp_relay *fp_relay_start(struct fp_ring *from, struct fp_ring *to, uint64_t slots);
/* Copies all that the GPUs have written, in every relay. */
void fp_relays_flush(void);

/* These accept NULL. A paused relay leaves both rings alone, so that they can go away. */
void fp_relay_pause(struct fp_relay *relay);
void fp_relay_resume(struct fp_relay *relay);
/* Tells the GPU to record no more, and pauses. */
void fp_relay_stop(struct fp_relay *relay);

#endif

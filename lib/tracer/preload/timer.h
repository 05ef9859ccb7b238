/* Times a launch that cannot be recorded, by the records of an empty kernel before it and another after it. */
#ifndef FP_LIB_TRACER_PRELOAD_TIMER_H
#define FP_LIB_TRACER_PRELOAD_TIMER_H
#include "lib/tracer/preload/traced.h"

/* The empty kernel in the current context, or NULL if that cannot run there. */
const struct fp_traced *fp_timer(void);
CUresult fp_timer_tick(const struct fp_traced *timer, uint32_t ticket, CUstream stream);

#endif

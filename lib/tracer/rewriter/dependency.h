/* A dependent launch may start before the one before it has ended, and waits for that with griddepcontrol.wait. */
#ifndef FP_LIB_TRACER_REWRITER_DEPENDENCY_H
#define FP_LIB_TRACER_REWRITER_DEPENDENCY_H
#include "lib/ptx/plan.h"

/* Whether a kernel has such a wait, and no way round it to anything that may touch global memory. It is then ordered
 * just as its stream says. */
bool fp_waits_first(const struct fp_plan *plan);

#endif

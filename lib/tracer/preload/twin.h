/* Where options leave out some launches, an executable graph gets a twin with the program's own kernels, which runs in
 * its place whenever a replay has nothing to record. */
#ifndef FP_LIB_TRACER_PRELOAD_TWIN_H
#define FP_LIB_TRACER_PRELOAD_TWIN_H
#include "lib/tracer/preload/driver.h"

/* It makes none if the driver allows the graph only one instance, as when it allocates memory. */
void fp_twin_make(CUgraphExec exec, CUgraph graph);
/* NULL if it has none. Each change to `exec` must be made to this too, or else the twin dropped. */
CUgraphExec fp_twin_of(CUgraphExec exec);
void fp_twin_drop(CUgraphExec exec);
void fp_twin_forget(CUgraphExec exec);

/* Launches `exec`, or the twin that it has, after the last launch of either has ended. */
CUresult fp_twin_launch(__typeof__(fp_driver.cuGraphLaunch) real, CUgraphExec exec, bool use_twin, CUstream stream,
                        bool per_thread);

#endif

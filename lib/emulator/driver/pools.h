/* Memory that is allocated and freed in stream order, or by a graph. A pool never gives out an address twice. */
#ifndef FP_LIB_EMULATOR_DRIVER_POOLS_H
#define FP_LIB_EMULATOR_DRIVER_POOLS_H
#include "lib/emulator/driver/allocations.h"

static inline bool fp_is_pooled(const struct fp_allocation *allocation)
{
    return allocation->pool || allocation->graph_nodes || allocation->graph_holds;
}

/* It does not wait. The bytes stay within the reach of kernels until the device is idle. */
CUresult fp_free_pooled(struct fp_allocation *allocation);

#endif

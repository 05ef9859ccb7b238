/* The runtime's parameters of a graph's node, as the driver's. */
#ifndef FP_LIB_EMULATOR_RUNTIME_NODES_H
#define FP_LIB_EMULATOR_RUNTIME_NODES_H
#include "lib/emulator/runtime/runtime.h"

/* As cudaGraphAddNode. The runtime's structure has the size of the driver's, and differs for kernels and copies. */
CUresult fp_add_node(CUgraphNode *node, CUgraph graph, const CUgraphNode *earlier, const CUgraphEdgeData *data,
                     size_t count, CUgraphNodeParams *parameters);

#endif

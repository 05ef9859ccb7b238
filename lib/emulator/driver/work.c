#include "lib/emulator/driver/work.h"

static bool names_memory(const struct fp_work *work)
{
    return work->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC || work->type == CU_GRAPH_NODE_TYPE_MEM_FREE;
}

struct fp_work fp_memory_work(unsigned type, struct fp_allocation *allocation)
{
    allocation->graph_nodes++;
    return (struct fp_work){type, .allocation = allocation};
}

struct fp_work fp_work_copy(const struct fp_work *work)
{
    struct fp_work copy = names_memory(work) ? fp_memory_work(work->type, work->allocation) : *work;
    if (copy.type == CU_GRAPH_NODE_TYPE_KERNEL)
        fp_launch_unshare(&copy.kernel);
    return copy;
}

void fp_work_free(struct fp_work *work)
{
    if (work->type == CU_GRAPH_NODE_TYPE_KERNEL)
        free(work->kernel.parameters);
    if (names_memory(work) && !--work->allocation->graph_nodes && !work->allocation->graph_holds)
        fp_deallocate(work->allocation);
    free(work->staged);
    *work = FP_NO_WORK;
}

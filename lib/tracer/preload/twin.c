#include "lib/tracer/preload/twin.h"

#include "lib/tracer/preload/channel.h"
#include "lib/tracer/preload/streams.h"
#include "lib/tracer/preload/table.h"

#include <stdlib.h>

struct twin {
    CUgraphExec exec; /* NULL once dropped */
    CUevent ended;    /* follows the last launch of either */
    bool ran_last;
};

static struct twin *entry_of(CUgraphExec exec)
{
    return fp_table_get(FP_KEY_TWIN, exec, NULL);
}

void fp_twin_make(CUgraphExec exec, CUgraph graph)
{
    const struct fp_session_page *session = fp_session();
    bool leaves_some_out = session && (session->launch_skip || session->launch_count != UINT64_MAX);
    fp_twin_forget(exec);
    struct twin *twin = leaves_some_out ? calloc(1, sizeof *twin) : NULL;
    if (!twin)
        return;
    fp_table_set(FP_KEY_TWIN, exec, NULL, twin);
    if (FP_CU(cuEventCreate, &twin->ended, CU_EVENT_DISABLE_TIMING))
        twin->ended = NULL;
    else if (FP_CU(cuGraphInstantiateWithFlags, &twin->exec, graph, 0))
        twin->exec = NULL;
}

CUgraphExec fp_twin_of(CUgraphExec exec)
{
    const struct twin *twin = entry_of(exec);
    return twin ? twin->exec : NULL;
}

void fp_twin_drop(CUgraphExec exec)
{
    struct twin *twin = entry_of(exec);
    if (twin && twin->exec) {
        FP_CU(cuGraphExecDestroy, twin->exec);
        twin->exec = NULL;
    }
}

void fp_twin_forget(CUgraphExec exec)
{
    struct twin *twin = entry_of(exec);
    fp_twin_drop(exec);
    if (twin && twin->ended)
        FP_CU(cuEventDestroy_v2, twin->ended);
    fp_table_set(FP_KEY_TWIN, exec, NULL, NULL);
    free(twin);
}

CUresult fp_twin_launch(__typeof__(fp_driver.cuGraphLaunch) real, CUgraphExec exec, bool use_twin, CUstream stream,
                        bool per_thread)
{
    struct twin *twin = entry_of(exec);
    if (!twin)
        return real(exec, stream);
    CUstream named = fp_named_stream(stream, per_thread);
    if (use_twin != twin->ran_last)
        FP_CU(cuStreamWaitEvent, named, twin->ended, 0);
    CUresult result = real(use_twin ? twin->exec : exec, stream);
    if (result != CUDA_SUCCESS)
        return result;
    twin->ran_last = use_twin;
    if (twin->exec && FP_CU(cuEventRecord, twin->ended, named))
        fp_twin_drop(exec);
    return result;
}

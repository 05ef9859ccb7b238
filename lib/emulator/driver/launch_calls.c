/* Launching a kernel on a stream. */
#include "lib/emulator/driver/streams.h"

static CUresult launch(const CUlaunchConfig *config, CUstream stream, CUfunction handle, void **parameters,
                       void **extra)
{
    FP_ENTER_STREAM();
    CUfunction function;
    FP_TRY(fp_function_of(handle, stream->context, &function));
    FP_REQUIRE(function->module->context == stream->context, CUDA_ERROR_INVALID_HANDLE);
    struct fp_work work = {CU_GRAPH_NODE_TYPE_KERNEL, .kernel = fp_launch_of(function, config)};
    FP_TRY(fp_launch_check(&work.kernel));
    FP_TRY(fp_launch_take_parameters(&work.kernel, parameters, extra));
    FP_TRY(fp_stream_submit(stream, work));
    /* Such an event may fire before the kernel ends, and here it never does. */
    for (unsigned i = 0; config->attrs && i < config->numAttrs; i++)
        if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT ||
            config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT)
            FP_TRY(fp_event_record(config->attrs[i].value.programmaticEvent.event, stream));
    return CUDA_SUCCESS;
}

FP_CALL(cuLaunchKernelEx, (const CUlaunchConfig *config, CUfunction function, void **parameters, void **extra))
{
    FP_VALID(config);
    return launch(config, config->hStream, function, parameters, extra);
}

FP_CALL(cuLaunchKernelEx_ptsz, (const CUlaunchConfig *config, CUfunction function, void **parameters, void **extra))
{
    FP_VALID(config);
    return launch(config, config->hStream ? config->hStream : CU_STREAM_PER_THREAD, function, parameters, extra);
}

#define SHAPE \
    unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned shared, CUstream stream
#define SHAPE_NAMES gx, gy, gz, bx, by, bz, shared, stream

FP_STREAM_CALL(cuLaunchKernel, (CUfunction function, SHAPE, void **parameters, void **extra),
               (function, SHAPE_NAMES, parameters, extra))
{
    return launch(&(CUlaunchConfig){SHAPE_NAMES, NULL, 0}, stream, function, parameters, extra);
}

FP_STREAM_CALL(cuLaunchCooperativeKernel, (CUfunction function, SHAPE, void **parameters),
               (function, SHAPE_NAMES, parameters))
{
    CUlaunchAttribute cooperative = {CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.pad = {1}};
    return launch(&(CUlaunchConfig){SHAPE_NAMES, &cooperative, 1}, stream, function, parameters, NULL);
}

#include "lib/emulator/driver/context.h"

enum { MOST_PUSHED = 64 };

/* Deeper pushes overwrite the oldest. */
static _Thread_local CUcontext pushed[MOST_PUSHED];
static _Thread_local size_t depth;

void fp_context_push(CUcontext context)
{
    pushed[depth++ % MOST_PUSHED] = context;
}

CUcontext fp_context_top(void)
{
    return depth ? pushed[(depth - 1) % MOST_PUSHED] : NULL;
}

CUcontext fp_context_pop(void)
{
    CUcontext top = fp_context_top();
    depth -= depth > 0;
    return top;
}

void fp_context_activate(CUcontext context)
{
    static uint64_t last_id;
    *context = (struct CUctx_st){++last_id, .active = true, .flags = context->flags, .retained = context->retained,
                                 .limits = {1024, 1 << 20, 8 << 20, 2, 2048, 64, 0}};
}

CUresult fp_context_usable(CUcontext context, CUcontext *usable)
{
    *usable = context = context ? context : fp_context_top();
    FP_REQUIRE(context, CUDA_ERROR_INVALID_CONTEXT);
    FP_REQUIRE(fp_is_handle(context, FP_HANDLE_CONTEXT), CUDA_ERROR_CONTEXT_IS_DESTROYED);
    /* A primary context that was reset starts again when it is next used. */
    if (!context->active && context->retained)
        fp_context_activate(context);
    return context->active ? context->error : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

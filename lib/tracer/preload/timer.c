#include "lib/tracer/preload/timer.h"

static const char text[] = ".version 6.3 .target sm_70 .address_size 64 .entry " FP_TIMER_NAME "() { ret; }";
static struct fp_bytes image = {text, sizeof text - 1};
static struct fp_module module = {.images = &image, .image_count = 1};
static struct fp_kernel kernel = {.module = &module, .name = FP_TIMER_NAME};

const struct fp_traced *fp_timer(void)
{
    struct fp_traced *timer = fp_is_direct() ? NULL : fp_traced_of(&kernel, NULL);
    CUfunction function;
    bool works = timer && !timer->failure && !timer->context->faulted &&
                 !fp_traced_function(timer, FP_TIMER_NAME, FP_MAX_REGISTERS, &function);
    return works ? timer : NULL;
}

CUresult fp_timer_tick(const struct fp_traced *timer, uint32_t ticket, CUstream stream)
{
    return FP_CU(cuLaunchKernel, timer->compiled->function, 1, 1, 1, 1, 1, 1, 0, stream,
                 (void *[]){&(uint64_t){ticket}}, NULL);
}

/* Has the driver compile and load a rewritten kernel. */
#ifndef FP_LIB_TRACER_PRELOAD_LOADING_H
#define FP_LIB_TRACER_PRELOAD_LOADING_H
#include "lib/tracer/preload/context.h"

/* Loading a module may wait for all running kernels, and one that polls may be waiting for the host. So this first
 * waits for those to end. Returns NULL, or why nothing may be loaded now. */
const char *fp_await_safe_loading(void);

/* Each returns NULL, or the failure for fp_text_free. The first changes the text. */
char *fp_load_rewritten(char *text, const char *name, unsigned registers, CUmodule *module, CUfunction *function);
char *fp_set_control(const struct fp_gpu_context *context, CUmodule module, const struct fp_control *control,
                     size_t size);

#endif

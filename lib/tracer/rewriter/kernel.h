/* Rewrites the kernels of a program, one at a time, so that they record what they do.
 *
 * A rewritten kernel is a PTX module of its own, with the functions that it calls and one more parameter: the launch's
 * ticket. It has no variables of its own, but reaches those of the program's module through its control block. So the
 * program's module is never replaced, and can always run instead. */
#ifndef FP_LIB_TRACER_REWRITER_KERNEL_H
#define FP_LIB_TRACER_REWRITER_KERNEL_H
#include "lib/tracer/rewriter/prepared.h"

/* A failure is phrased to follow the kernel's name. The caller frees *out even then. */
bool fp_rewrite_kernel(const struct fp_ptx_module *module, const char *name, const struct fp_source_filter *sources,
                       struct fp_prepared *out, struct fp_error *err);

#endif

/* The text of the probe, for one target. */
#ifndef FP_LIB_TRACER_REWRITER_PROBE_H
#define FP_LIB_TRACER_REWRITER_PROBE_H
#include <stdbool.h>
#include <stdio.h>

enum { FP_PROBE_VERSION = 63, FP_PROBE_SM = 70 };

/* With `clusters`, a generic address may lie in another block's shared memory. */
void fp_put_probe(FILE *out, bool clusters);

#endif

/* Puts what a function's plan asks for around its instructions: their records, if the code records, and in any case
 * what strong accesses need (run/polls.h). It is the engine's counterpart of the rewriter's emit_probes.c. */
#ifndef FP_LIB_EMULATOR_ENGINE_COMPILE_PROBES_H
#define FP_LIB_EMULATOR_ENGINE_COMPILE_PROBES_H
#include "lib/emulator/engine/decode/decoder.h"

/* The probes that stand beside one statement. */
struct fp_probe_group {
    const struct fp_plan *plan;
    const struct fp_probe *first, *end;
    /* Of the last, which alone can be recorded after the instruction, as they were before it. */
    struct fp_value a, b, c;
    int32_t offset;
};

void fp_emit_probes_before(struct fp_decoder *decoder, struct fp_probe_group *group);
void fp_emit_probes_after(struct fp_decoder *decoder, struct fp_probe_group *group);
/* A kernel's first probe, in its first thread. */
void fp_emit_start_probe(struct fp_decoder *decoder, const struct fp_plan *plan);

#endif

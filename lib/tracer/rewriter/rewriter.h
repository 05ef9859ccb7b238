/* What the parts of the rewriter share: kernel.c gathers functions, emit_probes.c adds their probes, emit_polls.c works
 * out what those leave out and emit_operands.c what they record, emit_code.c copies text, and symbols.c names things.
 * Each calls only those after it. */
#ifndef FP_LIB_TRACER_REWRITER_REWRITER_H
#define FP_LIB_TRACER_REWRITER_REWRITER_H
#include "lib/support/sort.h"
#include "lib/tracer/probes.h"
#include "lib/tracer/rewriter/kernel.h"

#include <stdio.h>

struct fp_rewriter {
    const struct fp_ptx_module *module;
    struct fp_preparation preparation;
    FILE *out;
    FP_VEC(const struct fp_symbol *) used; /* in the order of discovery; the kernel first */
    struct fp_map numbers;                 /* by symbol: 1 + its place in the control block, or just 1 */
    uint32_t variable_count;
    FP_VEC(struct fp_keyed) calls; /* from a function to one that it names, by their symbols' indexes */
    bool refused;
    unsigned slots_taken; /* of the memo */

    /* Of the function at hand. */
    const struct fp_plan *plan;
    uint32_t first_site;
    bool has_memo;
    bool holds_back; /* see emit_probes.c */
    unsigned held;
};

/* The first refusal is kept. */
void fp_refuse(struct fp_rewriter *rewriter, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* The module's symbol that a token names, or NULL. */
const struct fp_symbol *fp_symbol_named(const struct fp_rewriter *rewriter, const struct fp_token *token);
/* Notes that the kernel needs it. Of one of the program's variables, returns its offset in the control block. */
uint32_t fp_use_symbol(struct fp_rewriter *rewriter, const struct fp_symbol *symbol);
void fp_put_symbol(struct fp_rewriter *rewriter, const struct fp_symbol *symbol);

/* Copies tokens, with the module's symbols renamed. */
void fp_put_tokens(struct fp_rewriter *rewriter, struct fp_span span);
/* `call` is the probe of a call to a function that is rewritten too, else NULL. */
void fp_put_statement(struct fp_rewriter *rewriter, const struct fp_statement *statement, const struct fp_probe *call);
void fp_put_header(struct fp_rewriter *rewriter);
/* With its probes and its braces. */
void fp_put_body(struct fp_rewriter *rewriter);

/* Each sets the 64-bit register `to`, and may change the scratch registers %fp_t16, %fp_t32, %fp_t64 and %fp_u64. */
void fp_put_origin(struct fp_rewriter *rewriter, const struct fp_origin *source, const char *to);

/* In a function's prologue. It sets `has_memo`. */
void fp_put_memo(struct fp_rewriter *rewriter);
/* The rest follow a probe's operands. This one is for any that neither may poll nor may repeat. */
enum fp_novelty { FP_NEW_RECORD, FP_NEW_ACCESS, FP_NEW_UNLESS_LOCAL };
void fp_put_forget(struct fp_rewriter *rewriter, enum fp_novelty novelty);
/* Leaves %fp_go true in the lanes that should record it. */
void fp_put_repeat(struct fp_rewriter *rewriter, const struct fp_probe *probe);
/* A poll starts with the first of these. The second returns whether it may jump to the label __fp_quietSTATEMENT. The
 * third follows the instruction, and leaves %fp_go true in the lanes that should record its result. */
void fp_put_recall(struct fp_rewriter *rewriter, const struct fp_probe *probe);
bool fp_put_stand_in(struct fp_rewriter *rewriter, const struct fp_probe *probe);
void fp_put_polled(struct fp_rewriter *rewriter, const struct fp_probe *probe, struct fp_origin result);

static inline size_t fp_symbol_index(const struct fp_rewriter *rewriter, const struct fp_symbol *symbol)
{
    return (size_t)(symbol - rewriter->module->program.symbols.at);
}

static inline uint32_t fp_site_number(const struct fp_rewriter *rewriter, const struct fp_probe *probe)
{
    return rewriter->first_site + (uint32_t)(probe - rewriter->plan->probes.at);
}

static inline unsigned fp_flags_of(const struct fp_rewriter *rewriter, const struct fp_probe *probe)
{
    return rewriter->preparation.site_flags[fp_site_number(rewriter, probe)];
}

#endif

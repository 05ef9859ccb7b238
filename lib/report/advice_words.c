#include "lib/report/advice_words.h"

#include "lib/text/safe.h"

/* As the source has it: C++ for an atomic, and PTX for a fence. */
static const char *order_word(enum fp_order order, bool of_fence)
{
    return order == FP_ORDER_SC && !of_fence ? "seq_cst" : fp_order_names[order];
}

static void put_message(FILE *out, const struct fp_advice *advice, bool fence)
{
    const char *noun = fence ? "fence" : "atomic", *from = fp_scope_names[advice->use.scope];
    if (advice->for_instantiations)
        fputs("in the instantiations that ran, ", out);
    if (advice->to_order)
        fprintf(out, "this %s is %s, and %s is enough", noun, order_word(advice->from_order, fence),
                fp_order_names[advice->to_order]);
    else if (advice->to)
        fprintf(out, "this %s has %s scope, and %s is enough", noun, from, fp_scope_names[advice->to]);
    else
        fprintf(out, "this %s-scope fence is not needed", from);
}

static void put_edit(FILE *out, const struct fp_advice *advice, bool fence, const char *place)
{
    static const char *const thread_scopes[FP_SCOPES] = {
        [FP_SCOPE_CTA] = "block", [FP_SCOPE_GPU] = "device", [FP_SCOPE_SYS] = "system"};
    const char *to = fp_scope_names[advice->to];
    if (advice->to_order && fence) {
        fprintf(out, "Make the fence at %s fence.acq_rel.%s", place, to);
        if (thread_scopes[advice->to])
            fprintf(out, ": cuda::atomic_thread_fence(cuda::memory_order_acq_rel, cuda::thread_scope_%s)",
                    thread_scopes[advice->to]);
    } else if (advice->to_order) {
        fprintf(out, "Give the atomic at %s cuda::memory_order_%s", place, fp_order_names[advice->to_order]);
    } else if (!advice->to) {
        fprintf(out, "Remove the fence at %s", place);
    } else if (fence) {
        fprintf(out, "Narrow the fence at %s to %s scope: %s", place, to, fp_fence_call(advice->to));
    } else {
        fprintf(out, "Narrow the atomic at %s to %s scope%s", place, to,
                advice->to == FP_SCOPE_CTA   ? ": the _block form, or cuda::thread_scope_block"
                : advice->to == FP_SCOPE_GPU ? ": the form without _system, or cuda::thread_scope_device"
                                             : "");
    }
}

static void put_fix(FILE *out, const struct fp_finding *finding, bool fence)
{
    const struct fp_advice *advice = finding->advice;
    char *place = fp_short_place_name(advice->use.instruction);
    put_edit(out, advice, fence, place);
    free(place);
    if (advice->for_instantiations) {
        FP_EACH (kernel, finding->kernels)
            fprintf(out, "%s%s", kernel == finding->kernels.at ? ", but only for " : "; ", *kernel);
        fputs(". The line has other instantiations, which never ran and may need it as it is", out);
    }
    fputc('.', out);
}

static const char *why_weaker(const struct fp_advice *advice)
{
    if (advice->from_order != FP_ORDER_SC)
        return "no thread reads the address while the launch runs, so it hands nothing over";
    if (advice->to_order == FP_ORDER_RELAXED)
        return "it hands no data over, and no thread needs its order against an access to another flag";
    return "no thread needs its order against an access to another flag, which is all that sequential consistency adds";
}

static void put_why(FILE *out, const struct fp_advice *advice, const struct fp_instruction *stand_in)
{
    static const char *const teams[FP_SCOPES] = {"", "one block", "one cluster", "the device"};
    if (advice->basis) {
        fputs("the conflicts of the runs traced do without it", out);
    } else if (stand_in) {
        char *place = fp_short_place_name(stand_in);
        fprintf(out, "what it %s, the line at %s does too, and that stays",
                advice->to ? "would no longer order" : "orders", place);
        free(place);
    } else if (advice->to_order) {
        fputs(why_weaker(advice), out);
    } else if (advice->to) {
        fprintf(out, "the flags and atomics that it serves are shared only within %s", teams[advice->to]);
    } else {
        fputs("no flag that threads share is written after it or read before it, with data on its other side; barriers "
              "and the launch's end order the rest",
              out);
    }
    if (advice->beside_race)
        fputs("; the kernel's race lies within the new scope, so its cure cannot need more", out);
}

void fp_word_advice(struct fp_store *store, struct fp_finding *finding, const struct fp_line_evidence *line,
                    const struct fp_instruction *stand_in)
{
    struct fp_builder words;
    FILE *out = fp_builder_open(&words);
    put_message(out, finding->advice, line->only_fences);
    fputc(0, out);
    put_fix(out, finding, line->only_fences);
    fputc(0, out);
    put_why(out, finding->advice, stand_in);
    const char *message = fp_builder_close(&words), *fix = strchr(message, 0) + 1;
    finding->message = fp_store_text(store, message);
    finding->fix = fp_store_text(store, fix);
    finding->advice->why = fp_store_text(store, strchr(fix, 0) + 1);
    free(words.text);
}

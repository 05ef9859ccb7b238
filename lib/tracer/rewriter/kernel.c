/* Gathers a kernel, the functions that it reaches and the probe into one PTX module. */
#include "lib/text/safe.h"
#include "lib/tracer/rewriter/probe.h"
#include "lib/tracer/rewriter/rewriter.h"
#include "lib/tracer/ring.h"

/* The bytes that a kernel's parameters may have: before PTX 8.1, and since. */
enum { OLD_PARAMETER_BYTES = 4352, MOST_PARAMETER_BYTES = 32764, LARGE_PARAMETERS_VERSION = 81 };

/* Constant memory belongs to one module, so the rewritten kernel reads it as global memory. */
static void put_declaration(struct fp_rewriter *rewriter, const struct fp_symbol *symbol)
{
    const char *start = symbol->start, *after = symbol->name.at + symbol->name.size;
    fputs(symbol->defined ? "" : ".extern ", rewriter->out);
    if (symbol->kind == FP_SYMBOL_CONSTANT) {
        fputs(".global", rewriter->out);
        start += strlen(".const");
    }
    fwrite(start, 1, (size_t)(symbol->name.at - start), rewriter->out);
    fp_put_symbol(rewriter, symbol);
    fwrite(after, 1, (size_t)(symbol->end - after), rewriter->out);
    fputs(";\n", rewriter->out);
}

/* The pieces of the text, which are made in another order than they stand in. */
struct pieces {
    struct fp_builder declarations, functions, kernel_header, kernel_body;
};

static void put_function(struct fp_rewriter *rewriter, const struct fp_plan *plan, struct pieces *pieces)
{
    const struct fp_body *body = &plan->body;
    bool is_kernel = body->function->kind == FP_SYMBOL_KERNEL;
    rewriter->plan = plan;
    rewriter->first_site = rewriter->module->sites_of[fp_symbol_index(rewriter, body->function)].first;
    rewriter->out = is_kernel ? pieces->kernel_header.file : pieces->declarations.file;
    fp_put_header(rewriter);
    if (is_kernel) {
        rewriter->out = pieces->kernel_body.file;
    } else {
        fputs(";\n", rewriter->out);
        rewriter->out = pieces->functions.file;
        fp_put_header(rewriter);
    }
    fp_put_body(rewriter);
}

static void put_used(struct fp_rewriter *rewriter, const struct fp_symbol *symbol, struct pieces *pieces)
{
    if (fp_is_program_variable(symbol)) {
        fp_preparation_add_variable(&rewriter->preparation, symbol);
    } else if (symbol->kind > FP_SYMBOL_FUNCTION || !symbol->defined) {
        rewriter->out = pieces->declarations.file;
        put_declaration(rewriter, symbol);
    } else {
        struct fp_plan plan;
        if (fp_plan_function(&rewriter->module->program, symbol, &plan, rewriter->preparation.err) &&
            fp_preparation_add(&rewriter->preparation, &plan))
            put_function(rewriter, &plan, pieces);
        else
            rewriter->refused = true;
        fp_plan_free(&plan);
        rewriter->plan = NULL;
    }
}

/* A function can be taken off the call graph once all its callers have been. Those in a cycle never can. */
static bool is_recursive(struct fp_rewriter *rewriter, size_t kernel)
{
    struct fp_map callers = {0}, passed = {0}, first_call = {0};
    FP_VEC(uint64_t) ready = {0};
    size_t left = rewriter->calls.count;
    for (uint32_t i = (uint32_t)left; i--;) {
        ++*fp_map_slot(&callers, rewriter->calls.at[i].value, 0);
        *fp_map_slot(&first_call, rewriter->calls.at[i].key, 0) = i + 1;
    }
    for (FP_PUSH(ready) = kernel; ready.count;) {
        uint64_t caller = ready.at[--ready.count];
        for (size_t i = (size_t)fp_map_get(&first_call, caller, 0) - 1;
             i < rewriter->calls.count && rewriter->calls.at[i].key == caller; i++, left--) {
            uint64_t callee = rewriter->calls.at[i].value;
            if (++*fp_map_slot(&passed, callee, 0) == fp_map_get(&callers, callee, 0))
                FP_PUSH(ready) = callee;
        }
    }
    fp_map_free(&callers);
    fp_map_free(&first_call);
    fp_map_free(&passed);
    free(ready.at);
    return left;
}

static void put_piece(FILE *out, struct fp_builder *piece)
{
    char *text = fp_builder_close(piece);
    fputs(text, out);
    free(text);
}

/* With the ticket. */
static uint32_t parameter_bytes(const struct fp_prepared *prepared)
{
    const struct fp_portion *last =
        prepared->parameters.count ? &prepared->parameters.at[prepared->parameters.count - 1] : NULL;
    return (last ? (last->first + last->count + 7) / 8 * 8 : 0) + (uint32_t)sizeof(uint64_t);
}

static void assemble(struct fp_rewriter *rewriter, struct pieces *pieces)
{
    const struct fp_program *program = &rewriter->module->program;
    unsigned version = FP_MAX(program->version, FP_PROBE_VERSION), sm = FP_MAX(program->sm, FP_PROBE_SM);
    if (parameter_bytes(rewriter->preparation.result) > OLD_PARAMETER_BYTES)
        version = FP_MAX(version, LARGE_PARAMETERS_VERSION);
    struct fp_builder whole;
    FILE *out = fp_builder_open(&whole);
    fprintf(out, ".version %u.%u\n.target sm_%u%.1s\n.address_size 64\n", version / 10, version % 10, sm,
            &program->sm_suffix);
    fprintf(out, ".visible .const .align 8 .b8 " FP_CONTROL_NAME "[%zu];\n",
            sizeof(struct fp_control) + rewriter->variable_count * sizeof(uint64_t));
    fp_put_probe(out, sm >= 90);
    put_piece(out, &pieces->declarations);
    put_piece(out, &pieces->functions);
    put_piece(out, &pieces->kernel_header);
    fprintf(out, FP_REGISTER_LIMIT "%d\n", FP_MAX_REGISTERS);
    put_piece(out, &pieces->kernel_body);
    struct fp_prepared *result = rewriter->preparation.result;
    result->code.at = fp_builder_close(&whole);
    result->code.count = result->code.capacity = strlen(result->code.at) + 1;
}

bool fp_rewrite_kernel(const struct fp_ptx_module *module, const char *name, const struct fp_source_filter *sources,
                       struct fp_prepared *out, struct fp_error *err)
{
    struct fp_rewriter rewriter = {.module = module, .preparation = {module, sources, out, .err = err}};
    const struct fp_symbol *kernel = fp_preparation_start(&rewriter.preparation, name);
    if (!kernel)
        return false;
    FP_NEW(rewriter.preparation.site_flags, module->table.sites.count);
    struct pieces pieces = {0};
    fp_builder_open(&pieces.declarations);
    fp_builder_open(&pieces.functions);
    fp_builder_open(&pieces.kernel_header);
    fp_builder_open(&pieces.kernel_body);
    fp_use_symbol(&rewriter, kernel);
    for (size_t i = 0; i < rewriter.used.count && !rewriter.refused; i++)
        put_used(&rewriter, rewriter.used.at[i], &pieces);
    if (!rewriter.refused && is_recursive(&rewriter, fp_symbol_index(&rewriter, kernel)))
        fp_refuse(&rewriter, "it is recursive, and rewritten it might overflow its stack");
    if (parameter_bytes(out) > MOST_PARAMETER_BYTES)
        fp_refuse(&rewriter, "its parameters leave no room for the 8 bytes that recording adds");
    assemble(&rewriter, &pieces);
    free(rewriter.preparation.site_flags);
    free(rewriter.used.at);
    free(rewriter.calls.at);
    fp_map_free(&rewriter.numbers);
    return !rewriter.refused;
}

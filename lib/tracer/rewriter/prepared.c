#include "lib/tracer/rewriter/prepared.h"

#include "lib/ptx/reach.h"
#include "lib/tracer/probes.h"

#include <fnmatch.h>

/* A glob may match the whole path, or its end from any slash. */
static bool matches_source(const struct fp_source_filter *sources, const char *path)
{
    for (const char *tail = path; tail; tail = strchr(tail, '/') ? strchr(tail, '/') + 1 : NULL)
        for (size_t i = 0; i < sources->count; i++)
            if (fnmatch(sources->globs[i], tail, 0) == 0)
                return true;
    return false;
}

static bool is_in_sources(const struct fp_preparation *preparation, const struct fp_ptx_site *site)
{
    const struct fp_site_table *table = &preparation->module->table;
    bool matches = !preparation->sources->count;
    for (uint32_t frame = site->frame; frame && !matches; frame = table->frames.at[frame - 1].caller)
        matches = matches_source(preparation->sources, table->strings.at + table->frames.at[frame - 1].file);
    return matches;
}

static void add_site(struct fp_preparation *preparation, const struct fp_probe *probe, uint32_t number)
{
    const struct fp_site_table *table = &preparation->module->table;
    const struct fp_ptx_site *site = &table->sites.at[number];
    uint32_t *traits = &preparation->result->traits;
    uint8_t flags = fp_site_in_user_code(table, site) ? 0 : FP_SITE_IN_TOOLKIT;
    if (is_in_sources(preparation, site)) {
        *traits &= ~(uint32_t)FP_KERNEL_UNWANTED;
    } else if (fp_probe_is_plain(probe)) {
        *traits |= FP_KERNEL_FILTERED;
        flags |= FP_SITE_LEFT_OUT;
    }
    *traits |= site->polls ? FP_KERNEL_POLLS : 0;
    preparation->site_flags[number] = flags;
}

static uint32_t trait_of(const struct fp_token *token)
{
    if (fp_token_starts(token, "%reserved_smem") || fp_token_starts(token, FP_RESERVED_SHARED_PREFIX))
        return FP_KERNEL_USES_RESERVED;
    return fp_token_is(token, ".blocksareclusters") ? FP_KERNEL_COUNTS_CLUSTERS : 0;
}

static bool add_parameters(struct fp_preparation *preparation, const struct fp_body *body)
{
    uint32_t offset = 0;
    FP_EACH (number, body->parameter_locals) {
        const struct fp_local *parameter = &body->locals.at[*number - 1];
        if (!parameter->bytes)
            return fp_fail(preparation->err, "it has a parameter of unknown size");
        offset = (offset + parameter->alignment - 1) / parameter->alignment * parameter->alignment;
        FP_PUSH(preparation->result->parameters) = (struct fp_portion){offset, parameter->bytes};
        offset += parameter->bytes;
    }
    return true;
}

const struct fp_symbol *fp_preparation_start(struct fp_preparation *preparation, const char *name)
{
    /* It is unwanted until one of its sites proves to be in the chosen files. */
    bool is_chosen = !preparation->sources->count || strcmp(name, FP_TIMER_NAME) == 0;
    *preparation->result = (struct fp_prepared){.traits = is_chosen ? 0 : FP_KERNEL_UNWANTED};
    const struct fp_symbol *kernel = fp_program_kernel(&preparation->module->program, name);
    if (!kernel)
        fp_fail(preparation->err, "its module's PTX does not have it");
    return kernel;
}

bool fp_preparation_add(struct fp_preparation *preparation, const struct fp_plan *plan)
{
    const struct fp_symbol *function = plan->body.function;
    struct fp_portion sites = preparation->module->sites_of[function - preparation->module->program.symbols.at];
    if (sites.count != plan->probes.count)
        return fp_fail(preparation->err, "%.*s is defined twice", FP_TOKEN_TEXT(&function->name));
    FP_PUSH(preparation->result->sites) = sites;
    for (uint32_t i = 0; i < sites.count; i++)
        add_site(preparation, &plan->probes.at[i], sites.first + i);
    FP_EACH (token, plan->body.tokens)
        preparation->result->traits |= trait_of(token);
    return function->kind != FP_SYMBOL_KERNEL || add_parameters(preparation, &plan->body);
}

bool fp_is_program_variable(const struct fp_symbol *symbol)
{
    return (symbol->kind == FP_SYMBOL_GLOBAL || symbol->kind == FP_SYMBOL_CONSTANT) && !symbol->literal;
}

void fp_preparation_add_variable(struct fp_preparation *preparation, const struct fp_symbol *variable)
{
    for (uint32_t i = 0; i < variable->name.size; i++)
        FP_PUSH(preparation->result->variables) = variable->name.at[i];
    FP_PUSH(preparation->result->variables) = 0;
}

static bool add_reached(struct fp_preparation *preparation, const struct fp_symbol *symbol)
{
    if (fp_is_program_variable(symbol))
        fp_preparation_add_variable(preparation, symbol);
    if (symbol->kind > FP_SYMBOL_FUNCTION || !symbol->defined)
        return true;
    struct fp_plan plan;
    bool ok = fp_plan_function(&preparation->module->program, symbol, &plan, preparation->err) &&
              fp_preparation_add(preparation, &plan);
    fp_plan_free(&plan);
    return ok;
}

bool fp_describe_kernel(const struct fp_ptx_module *module, const char *name, const struct fp_source_filter *sources,
                        struct fp_prepared *out, struct fp_error *err)
{
    struct fp_preparation preparation = {module, sources, out, .err = err};
    const struct fp_symbol *kernel = fp_preparation_start(&preparation, name);
    if (!kernel)
        return false;
    size_t table_bytes = module->program.symbols.count * sizeof *module->sites_of;
    out->code.count = out->code.capacity = table_bytes + module->table.sites.count;
    memcpy(FP_NEW(out->code.at, out->code.count), module->sites_of, table_bytes);
    preparation.site_flags = (uint8_t *)out->code.at + table_bytes;
    struct fp_reach reach;
    fp_find_reach(&module->program, kernel, &reach);
    bool ok = true;
    FP_EACH (symbol, reach.symbols)
        ok = ok && add_reached(&preparation, *symbol);
    free(reach.symbols.at);
    return ok;
}

void fp_prepared_free(struct fp_prepared *prepared)
{
    free(prepared->code.at);
    free(prepared->variables.at);
    free(prepared->parameters.at);
    free(prepared->sites.at);
    *prepared = (struct fp_prepared){0};
}

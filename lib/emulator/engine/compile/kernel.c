#include "lib/emulator/engine/compile/kernel.h"

#include "lib/emulator/engine/compile/function.h"
#include "lib/emulator/engine/decode/variables.h"
#include "lib/emulator/engine/run/fault.h"
#include "lib/ptx/reach.h"

enum {

    FIRST_SM_THAT_RESERVES = 90,
    DYNAMIC_SHARED_ALIGNMENT = 16,
    MOST_SHARED_BYTES = 1 << 20,
    MOST_LOCAL_BYTES = 512 << 10,
};

struct linked_function {
    struct fp_function function;
    FP_VEC(const struct fp_symbol *) callees;
    enum { UNMEASURED, MEASURING, MEASURED } state;
    uint64_t stack_bytes; /* with its deepest callee's */
};

struct linker {
    const struct fp_kernel_source *source;
    struct fp_decoder decoder;
    struct fp_reach reach;
    uint64_t *addresses;
    FP_VEC(struct linked_function) functions; /* the kernel first */
    struct fp_map function_numbers;
};

static uint64_t aligned(uint64_t offset, uint32_t alignment)
{
    return (offset + alignment - 1) / alignment * alignment;
}

static size_t index_of(const struct linker *linker, const struct fp_symbol *symbol)
{
    return (size_t)(symbol - linker->source->program->symbols.at);
}

static void refuse(struct linker *linker, const char *why)
{
    if (!linker->decoder.refusal)
        linker->decoder.refusal = fp_copy_string(why);
}

static void plan_functions(struct linker *linker)
{
    const struct fp_kernel_source *source = linker->source;
    FP_EACH (symbol, linker->reach.symbols) {
        if ((*symbol)->kind > FP_SYMBOL_FUNCTION || !(*symbol)->defined)
            continue;
        struct fp_function *function =
            &FP_ITEM_FOR(linker->functions, &linker->function_numbers, (uintptr_t)*symbol, 0, {0})->function;
        struct fp_error err;
        function->text = source->texts[(*symbol)->unit];
        if (!fp_plan_function(source->program, *symbol, &function->plan, &err))
            refuse(linker, err.message);
        else if (source->plan &&
                 (index_of(linker, *symbol) >= source->plan->symbol_count ||
                  source->plan->sites_of[index_of(linker, *symbol)].count != function->plan.probes.count))
            refuse(linker, "the tracer and the emulator read different PTX for it");
        FP_EACH (token, function->plan.body.tokens)
            linker->decoder.code->uses_reserved_shared |= fp_token_starts(token, "%reserved_smem_");
        FP_NEW(function->homes, function->plan.body.locals.count);
    }
}

/* All that is declared without a size is the dynamic shared memory, which follows the rest. */
static void place_shared_variables(struct linker *linker)
{
    struct fp_code *code = linker->decoder.code;
    uint32_t start = linker->source->sm >= FIRST_SM_THAT_RESERVES ? FP_RESERVED_SHARED_BYTES : 0, dynamic_alignment = 1;
    /* On earlier GPUs it counts as part of the static shared memory of the kernels that use it. */
    uint64_t end = code->uses_reserved_shared ? FP_RESERVED_SHARED_BYTES : start;
    FP_VEC(size_t) dynamic = {0};
    FP_EACH (symbol, linker->reach.symbols) {
        struct fp_variable variable;
        struct fp_error err;
        if ((*symbol)->kind != FP_SYMBOL_SHARED) {
            continue;
        } else if (!fp_read_variable(*symbol, &variable, &err)) {
            refuse(linker, err.message);
        } else if (!variable.size) {
            dynamic_alignment = FP_MAX(FP_MAX(dynamic_alignment, DYNAMIC_SHARED_ALIGNMENT), variable.alignment);
            FP_PUSH(dynamic) = index_of(linker, *symbol);
        } else {
            linker->addresses[index_of(linker, *symbol)] = end = aligned(end, variable.alignment);
            end += variable.size;
        }
    }
    FP_EACH (linked, linker->functions)
        FP_EACH (local, linked->function.plan.body.locals)
            if (local->kind == FP_LOCAL_SHARED) {
                end = aligned(end, local->alignment);
                linked->function.homes[local - linked->function.plan.body.locals.at] =
                    (struct fp_home){(uint32_t)end, FP_IN_SHARED, false};
                end += local->bytes;
            }
    end = aligned(end, dynamic_alignment);
    if (end > MOST_SHARED_BYTES)
        refuse(linker, "it declares more shared memory than any GPU has");
    FP_EACH (index, dynamic)
        linker->addresses[*index] = end;
    free(dynamic.at);
    code->dynamic_shared_offset = (uint32_t)end;
    code->attributes.shared_bytes = (uint32_t)end - start;
}

static void place_parameters(struct linker *linker, struct fp_function *kernel)
{
    struct fp_code *code = linker->decoder.code;
    const struct fp_body *body = &kernel->plan.body;
    struct fp_portion *parameters = fp_arena_zeroed(&code->arena, body->parameter_locals.count + 1, sizeof *parameters);
    uint32_t count = 0, end = 0;
    FP_EACH (number, body->parameter_locals) {
        const struct fp_local *local = &body->locals.at[*number - 1];
        parameters[count] = (struct fp_portion){(uint32_t)aligned(end, local->alignment), local->bytes};
        kernel->homes[*number - 1] = (struct fp_home){parameters[count].first, FP_IN_PARAMETER, false};
        end = parameters[count++].first + local->bytes;
    }
    if (linker->source->plan) {
        parameters[count] = (struct fp_portion){(uint32_t)aligned(end, sizeof(uint64_t)), sizeof(uint64_t)};
        end = parameters[count++].first + sizeof(uint64_t);
    }
    code->attributes.parameters = parameters;
    code->attributes.parameter_count = count;
    code->attributes.parameter_bytes = end;
}

static void read_directives(const struct fp_body *body, struct fp_kernel_attributes *attributes)
{
    const struct fp_token *end = body->tokens.at + body->attributes.end;
    for (const struct fp_token *name = body->tokens.at + body->attributes.first; name < end; name++) {
        uint32_t numbers[3] = {1, 1, 1};
        for (unsigned i = 0; i < 3 && name + 1 + 2 * i < end && (!i || fp_token_is(name + 2 * i, ",")); i++)
            numbers[i] = (uint32_t)fp_token_number(name + 1 + 2 * i);
        if (fp_token_among(name, ".maxntid .reqntid"))
            attributes->max_threads = (uint32_t)fp_volume(numbers);
        if (fp_token_is(name, ".reqntid"))
            memcpy(attributes->required_block, numbers, sizeof numbers);
        else if (fp_token_is(name, ".reqnctapercluster"))
            memcpy(attributes->required_cluster, numbers, sizeof numbers);
        else if (fp_token_is(name, ".minnctapersm"))
            attributes->min_blocks = numbers[0];
        else if (fp_token_is(name, ".maxnreg"))
            attributes->max_registers = numbers[0];
        else if (fp_token_is(name, ".blocksareclusters"))
            attributes->refusal = "the emulator does not know .blocksareclusters";
    }
}

static const struct fp_uop *refuse_call(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    (void)mask;
    fp_end_grid(exec->grid, FP_GRID_REFUSED, fp_copy_string(uop->detail));
    exec->stopped = true;
    return NULL;
}

static const char *keep_refusal(struct fp_decoder *decoder)
{
    const char *kept = fp_keep(decoder, decoder->refusal, strlen(decoder->refusal) + 1);
    free(decoder->refusal);
    decoder->refusal = NULL;
    return kept;
}

/* A call through a pointer brings in every function of the module. Those are refused only if they are called. */
static void link_function(struct linker *linker, struct linked_function *linked)
{
    struct fp_decoder *decoder = &linker->decoder;
    struct fp_code *code = decoder->code;
    bool is_kernel = linked == linker->functions.at;
    fp_compile_function(decoder, &linked->function);
    if (decoder->refusal && !is_kernel && linker->reach.calls_indirectly) {
        decoder->uops.count = 0;
        fp_emit(decoder, refuse_call)->detail = keep_refusal(decoder);
    }
    code->entries[index_of(linker, linked->function.plan.body.function)] = (uint32_t)code->uops.count;
    code->frame_rows = FP_MAX(code->frame_rows, linked->function.frame.rows);
    FP_RESERVE(code->uops, code->uops.count + decoder->uops.count);
    FP_EACH (uop, decoder->uops) {
        FP_PUSH(code->uops) = *uop;
        if (uop->kind == FP_UOP_CALL && uop->detail)
            FP_PUSH(linked->callees) = uop->detail;
    }
}

static uint64_t measure_stack(struct linker *linker, struct linked_function *linked)
{
    linker->decoder.code->needs_stack |= linked->state == MEASURING;
    if (linked->state != UNMEASURED)
        return linked->stack_bytes;
    linked->state = MEASURING;
    uint64_t deepest = 0;
    FP_EACH (callee, linked->callees) {
        uint32_t number = fp_map_get(&linker->function_numbers, (uintptr_t)*callee, 0);
        uint64_t bytes = number ? measure_stack(linker, &linker->functions.at[number - 1]) : 0;
        deepest = FP_MAX(deepest, bytes);
    }
    linked->state = MEASURED;
    return linked->stack_bytes = linked->function.local_bytes + deepest;
}

static void finish_code(struct linker *linker)
{
    const struct fp_decoder *decoder = &linker->decoder;
    struct fp_code *code = decoder->code;
    uint64_t stack_bytes = measure_stack(linker, linker->functions.at);
    if (stack_bytes > MOST_LOCAL_BYTES)
        refuse(linker, "it needs more local memory than a GPU gives a thread");
    code->local_bytes = (uint32_t)stack_bytes;
    code->first_counter_row = linker->functions.at->function.frame.first_counter_row;
    code->kernel_frame_rows = linker->functions.at->function.frame.rows;
    code->constants = fp_alloc_aligned(decoder->constants.count, sizeof *code->constants);
    for (size_t i = 0; i < decoder->constants.count; i++)
        if (decoder->constant_rows.at[i])
            code->constants[i] = *decoder->constant_rows.at[i];
        else
            fp_fill_lanes(code->constants[i].lane, decoder->constants.at[i], FP_ALL_LANES);
}

static void free_linker(struct linker *linker)
{
    FP_EACH (linked, linker->functions) {
        fp_plan_free(&linked->function.plan);
        free(linked->function.homes);
        free(linked->callees.at);
    }
    free(linker->functions.at);
    free(linker->reach.symbols.at);
    free(linker->addresses);
    free(linker->decoder.uops.at);
    free(linker->decoder.constants.at);
    free(linker->decoder.constant_rows.at);
    fp_map_free(&linker->function_numbers);
    fp_map_free(&linker->decoder.constant_numbers);
}

struct fp_code *fp_compile_kernel(const struct fp_kernel_source *source)
{
    struct fp_code *code = FP_NEW(code, 1);
    struct linker linker = {.source = source};
    code->symbol_count = source->program->symbols.count;
    FP_NEW(code->entries, code->symbol_count);
    if (source->plan)
        code->plan = *source->plan;
    memcpy(FP_NEW(linker.addresses, code->symbol_count), source->addresses,
           code->symbol_count * sizeof *linker.addresses);
    struct fp_decoder *decoder = &linker.decoder;
    *decoder = (struct fp_decoder){.code = code,
                                   .vector = source->vector,
                                   .program = source->program,
                                   .addresses = linker.addresses,
                                   .constant_start = source->constant_start,
                                   .constant_bytes = source->constant_bytes};
    fp_constant(decoder, 0);
    fp_constant(decoder, UINT32_MAX);
    fp_find_reach(source->program, source->kernel, &linker.reach);
    plan_functions(&linker);
    place_shared_variables(&linker);
    place_parameters(&linker, &linker.functions.at->function);
    read_directives(&linker.functions.at->function.plan.body, &code->attributes);
    for (size_t i = 0; i < linker.functions.count && !decoder->refusal; i++)
        link_function(&linker, &linker.functions.at[i]);
    finish_code(&linker);
    if (decoder->refusal)
        code->attributes.refusal = keep_refusal(decoder);
    free_linker(&linker);
    return code;
}

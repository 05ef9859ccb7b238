/* Modules, their variables and their kernels. */
#include "lib/emulator/engine/compile/kernel.h"
#include "lib/emulator/engine/decode/variables.h"
#include "lib/emulator/engine/run/grid.h"

/* Some room after each variable keeps a small overrun from reaching the next, where it would pass for a valid access.
 */
enum { VARIABLE_ALIGNMENT = 256, VARIABLE_GAP = 64 };

/* Each has one allocation. Constants are apart so that a kernel can tell their addresses. */
enum area { DEVICE_AREA, MANAGED_AREA, CONSTANT_AREA, AREAS };

struct fp_engine_kernel {
    struct fp_engine_module *module;
    const struct fp_symbol *symbol;
    struct fp_direct_plan plan; /* its tables are in the module's arena */
    struct fp_code *code;       /* NULL until it is needed */
};

struct fp_engine_module {
    struct fp_engine *engine;
    struct fp_program program;
    char **texts;
    uint64_t *addresses; /* by symbol; 0 for one without */
    char *storage[AREAS];
    uint64_t sizes[AREAS];
    FP_VEC(struct fp_engine_kernel *) kernels;
    struct fp_map kernel_numbers; /* by symbol, of those that do not record */
    struct fp_arena arena;
};

static bool has_storage(const struct fp_engine_module *module, const struct fp_symbol *symbol)
{
    return (symbol->kind == FP_SYMBOL_GLOBAL || symbol->kind == FP_SYMBOL_CONSTANT) && symbol->defined &&
           fp_program_find(&module->program, symbol->unit, &symbol->name) == symbol;
}

static enum fp_variable_kind kind_of(enum area area)
{
    return area == MANAGED_AREA ? FP_VARIABLE_MANAGED : FP_VARIABLE_DEVICE;
}

/* Without storage yet, this only adds up what each area needs. */
static bool place_variables(struct fp_engine_module *module, struct fp_error *err)
{
    memset(module->sizes, 0, sizeof module->sizes);
    FP_EACH (symbol, module->program.symbols) {
        struct fp_variable variable;
        if (!has_storage(module, symbol))
            continue;
        if (!fp_read_variable(symbol, &variable, err))
            return false;
        enum area area = symbol->kind == FP_SYMBOL_CONSTANT ? CONSTANT_AREA
                         : variable.managed                 ? MANAGED_AREA
                                                            : DEVICE_AREA;
        uint64_t *size = &module->sizes[area], alignment = FP_MAX(variable.alignment, VARIABLE_ALIGNMENT);
        uint64_t start = (uintptr_t)module->storage[area] + *size;
        module->addresses[symbol - module->program.symbols.at] = (start + alignment - 1) / alignment * alignment;
        *size += (variable.size + VARIABLE_GAP + alignment - 1) / VARIABLE_ALIGNMENT * VARIABLE_ALIGNMENT;
    }
    return true;
}

static bool set_up_variables(struct fp_engine_module *module, struct fp_error *err)
{
    const struct fp_engine_options *options = &module->engine->options;
    if (!place_variables(module, err))
        return false;
    for (enum area area = 0; area < AREAS; area++)
        if (module->sizes[area] &&
            !(module->storage[area] = options->allocate(options->context, module->sizes[area], kind_of(area))))
            return fp_fail(err, "there is no memory for the module's variables");
    place_variables(module, err);
    for (size_t i = 0; i < module->program.symbols.count; i++)
        if (module->program.symbols.at[i].kind <= FP_SYMBOL_FUNCTION)
            module->addresses[i] = (uint64_t)FP_FUNCTION_WINDOW << 32 | i * FP_FUNCTION_SPACING;
    FP_EACH (symbol, module->program.symbols) {
        char *memory = (char *)module->addresses[symbol - module->program.symbols.at];
        if (has_storage(module, symbol) &&
            !fp_initialize_variable(&module->program, symbol, module->addresses, memory, err))
            return false;
    }
    return true;
}

struct fp_engine_module *fp_engine_load(struct fp_engine *engine, char *const *texts, size_t count,
                                        struct fp_error *err)
{
    struct fp_engine_module *module = FP_NEW(module, 1);
    module->engine = engine;
    FP_NEW(module->texts, count);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = fp_program_add(&module->program, module->texts[i] = texts[i], err);
    FP_NEW(module->addresses, module->program.symbols.count);
    if (ok && set_up_variables(module, err))
        return module;
    fp_engine_unload(module);
    return NULL;
}

void fp_engine_unload(struct fp_engine_module *module)
{
    const struct fp_engine_options *options = &module->engine->options;
    for (enum area area = 0; area < AREAS; area++)
        if (module->storage[area])
            options->release(options->context, module->storage[area], kind_of(area));
    FP_EACH (kernel, module->kernels)
        fp_code_free((*kernel)->code);
    fp_program_free(&module->program);
    fp_map_free(&module->kernel_numbers);
    fp_arena_free(&module->arena);
    free(module->kernels.at);
    free(module->addresses);
    free(module->texts);
    free(module);
}

const struct fp_program *fp_engine_program(const struct fp_engine_module *module)
{
    return &module->program;
}

void *fp_engine_variable(const struct fp_engine_module *module, const char *name, size_t *size)
{
    struct fp_token token = {.at = name, .size = (uint32_t)strlen(name)};
    for (uint32_t unit = 0; unit < module->program.unit_count; unit++) {
        const struct fp_symbol *symbol = fp_program_find(&module->program, unit, &token);
        struct fp_variable variable;
        struct fp_error err;
        if (symbol && has_storage(module, symbol) && fp_read_variable(symbol, &variable, &err)) {
            *size = variable.size;
            return (void *)module->addresses[symbol - module->program.symbols.at];
        }
    }
    return NULL;
}

static struct fp_engine_kernel *new_kernel(struct fp_engine_module *module, const struct fp_symbol *symbol)
{
    struct fp_engine_kernel kernel = {.module = module, .symbol = symbol};
    return fp_arena_copy(&module->arena, &kernel, sizeof kernel);
}

struct fp_engine_kernel *fp_engine_kernel(struct fp_engine_module *module, const char *name)
{
    const struct fp_symbol *symbol = fp_program_kernel(&module->program, name);
    if (!symbol)
        return NULL;
    return *FP_ITEM_FOR(module->kernels, &module->kernel_numbers, (uintptr_t)symbol, 0, new_kernel(module, symbol));
}

struct fp_engine_kernel *fp_engine_recording_kernel(struct fp_engine_kernel *kernel, const struct fp_direct_plan *plan)
{
    struct fp_engine_module *module = kernel->module;
    struct fp_engine_kernel *recording = FP_PUSH(module->kernels) = new_kernel(module, kernel->symbol);
    recording->plan = *plan;
    recording->plan.sites_of =
        fp_arena_copy(&module->arena, plan->sites_of, plan->symbol_count * sizeof *plan->sites_of);
    recording->plan.site_flags = fp_arena_copy(&module->arena, plan->site_flags, plan->site_count);
    return recording;
}

static const struct fp_code *code_of(struct fp_engine_kernel *kernel)
{
    if (kernel->code)
        return kernel->code;
    const struct fp_engine_module *module = kernel->module;
    const struct fp_engine_options *options = &module->engine->options;
    unsigned levels = fp_vector_levels(), level = levels - 1 - FP_MIN(options->vector_levels_to_skip, levels - 1);
    struct fp_kernel_source source = {.program = &module->program,
                                      .texts = module->texts,
                                      .addresses = module->addresses,
                                      .constant_start = (uintptr_t)module->storage[CONSTANT_AREA],
                                      .constant_bytes = module->sizes[CONSTANT_AREA],
                                      .kernel = kernel->symbol,
                                      .plan = kernel->plan.ring ? &kernel->plan : NULL,
                                      .vector = fp_vector_handlers(level),
                                      .sm = options->sm};
    kernel->code = fp_compile_kernel(&source);
    return kernel->code;
}

const struct fp_kernel_attributes *fp_engine_attributes(struct fp_engine_kernel *kernel)
{
    return &code_of(kernel)->attributes;
}

struct fp_grid *fp_engine_start(struct fp_engine *engine, const struct fp_grid_config *config)
{
    const struct fp_code *code = code_of(config->kernel);
    if (code->needs_heap)
        engine->options.reserve_heap(engine->options.context);
    return fp_new_grid(engine, code, config);
}

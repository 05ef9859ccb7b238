/* Builds a module's table of sites. */
#include "lib/ptx/module.h"
#include "lib/ptx/plan.h"

struct surveyor {
    struct fp_ptx_module *module;
    struct fp_map string_offsets;
    uint32_t *frame_of; /* by place, in the function at hand */
};

static uint32_t add_string(struct surveyor *surveyor, const char *text, size_t size)
{
    __typeof__(surveyor->module->table.strings) *strings = &surveyor->module->table.strings;
    uint32_t *known = fp_map_slot(&surveyor->string_offsets, fp_hash(text, size), (uint32_t)size);
    if (!*known) {
        *known = (uint32_t)strings->count + 1;
        FP_RESERVE(*strings, strings->count + size + 1);
        memcpy(strings->at + strings->count, text, size);
        strings->count += size;
        FP_PUSH(*strings) = 0;
    }
    return *known - 1;
}

/* Line 0 marks code that the compiler made up or merged: it gets the frames around it only. */
static uint32_t add_frames(struct surveyor *surveyor, const struct fp_body *body, uint32_t number)
{
    if (!number || surveyor->frame_of[number])
        return surveyor->frame_of[number];
    struct fp_ptx_module *module = surveyor->module;
    const struct fp_loc *place = fp_loc_at(&body->places, number);
    const char *file = fp_program_file(&module->program, body->function->unit, place->position.file);
    uint32_t frame = add_frames(surveyor, body, place->caller);
    if (file && place->position.line) {
        struct fp_ptx_frame added = {add_string(surveyor, file, strlen(file)), place->position.line, frame};
        FP_PUSH(module->table.frames) = added;
        frame = (uint32_t)module->table.frames.count;
    }
    return surveyor->frame_of[number] = frame;
}

/* As people are shown it. The caller frees it. */
static char *name_instruction(const struct fp_body *body, const struct fp_statement *statement,
                              const struct fp_ptx_site *site)
{
    const struct fp_token *callee = fp_callee(body, statement);
    if (site->op == FP_OP_HEAP_ALLOC || site->op == FP_OP_HEAP_FREE)
        return fp_copy_string(site->op == FP_OP_HEAP_ALLOC ? "call malloc" : "call free");
    return callee && site->form != FP_FORM_CALL
               ? fp_format("call %.*s", FP_TOKEN_TEXT(callee))
               : fp_format("%.*s", FP_TOKEN_TEXT(fp_first_token(body, statement->tokens)));
}

static void add_sites(struct surveyor *surveyor, const struct fp_plan *plan)
{
    const struct fp_body *body = &plan->body;
    uint32_t function = add_string(surveyor, body->function->name.at, body->function->name.size);
    FP_NEW(surveyor->frame_of, body->places.all.count + 1);
    FP_EACH (probe, plan->probes) {
        struct fp_ptx_site site = probe->site;
        site.function = function;
        if (probe->statement == FP_NO_STATEMENT) {
            site.opcode = add_string(surveyor, "ret", strlen("ret"));
        } else {
            const struct fp_statement *statement = &body->statements.at[probe->statement];
            char *text = name_instruction(body, statement, &site);
            site.opcode = add_string(surveyor, text, strlen(text));
            site.frame = add_frames(surveyor, body, statement->place);
            free(text);
        }
        FP_PUSH(surveyor->module->table.sites) = site;
    }
    free(surveyor->frame_of);
}

bool fp_module_survey(struct fp_ptx_module *module, struct fp_error *err)
{
    const struct fp_program *program = &module->program;
    struct surveyor surveyor = {.module = module};
    bool ok = true;
    FP_NEW(module->sites_of, program->symbols.count);
    for (size_t i = 0; ok && i < program->symbols.count; i++) {
        const struct fp_symbol *symbol = &program->symbols.at[i];
        if (symbol->kind > FP_SYMBOL_FUNCTION || !symbol->defined ||
            fp_program_find(program, symbol->unit, &symbol->name) != symbol)
            continue;
        struct fp_plan plan;
        ok = fp_plan_function(program, symbol, &plan, err);
        if (ok) {
            module->sites_of[i] = (struct fp_portion){(uint32_t)module->table.sites.count, (uint32_t)plan.probes.count};
            add_sites(&surveyor, &plan);
        }
        fp_plan_free(&plan);
    }
    fp_map_free(&surveyor.string_offsets);
    if (ok && module->table.sites.count >= FP_MAX_MODULE_SITES)
        return fp_fail(err, "the module is over the limit of 2 million sites");
    return ok;
}

bool fp_site_in_user_code(const struct fp_site_table *table, const struct fp_ptx_site *site)
{
    for (uint32_t frame = site->frame; frame; frame = table->frames.at[frame - 1].caller)
        if (!fp_frame_in_toolkit(&(struct fp_frame){.file = table->strings.at + table->frames.at[frame - 1].file}))
            return true;
    return false;
}

void fp_site_table_free(struct fp_site_table *table)
{
    free(table->sites.at);
    free(table->frames.at);
    free(table->strings.at);
    *table = (struct fp_site_table){0};
}

void fp_module_free(struct fp_ptx_module *module)
{
    fp_program_free(&module->program);
    fp_site_table_free(&module->table);
    free(module->sites_of);
    module->sites_of = NULL;
}

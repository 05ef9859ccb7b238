#include "lib/emulator/engine/compile/function.h"

#include "lib/emulator/engine/code/layout.h"
#include "lib/emulator/engine/compile/probes.h"
#include "lib/emulator/engine/instructions/calls.h"
#include "lib/emulator/engine/run/paths.h"

enum { MOST_REGISTERS = 1 << 24 };

static void number_registers(struct fp_decoder *decoder)
{
    decoder->register_count = FP_LINKAGE_ROWS;
    decoder->carry = fp_new_row(decoder);
    decoder->locals = fp_new_row(decoder);
    decoder->stack_top = fp_new_row(decoder);
    FP_EACH (local, decoder->body->locals) {
        if (local->kind != FP_LOCAL_REGISTER)
            continue;
        decoder->homes[local - decoder->body->locals.at].first = decoder->register_count;
        uint32_t rows = local->bits < 8 ? 1 : local->bytes * 8 / FP_MIN(local->bits, 32);
        decoder->register_count = (uint32_t)FP_MIN((uint64_t)decoder->register_count + rows, MOST_REGISTERS);
    }
    decoder->first_temporary = decoder->register_count;
}

/* The source line is the innermost one outside the toolkit's headers. */
static void begin_statement(struct fp_decoder *decoder, const struct fp_function *function,
                            const struct fp_statement *statement)
{
    const struct fp_body *body = decoder->body;
    struct fp_code_place place = {statement ? fp_first_token(body, statement->tokens)->at : body->function->name.at,
                                  function->text, NULL, 0};
    for (uint32_t number = statement ? statement->place : 0; number;
         number = fp_loc_at(&body->places, number)->caller) {
        const struct fp_position *position = &fp_loc_at(&body->places, number)->position;
        const char *file = fp_program_file(decoder->program, body->function->unit, position->file);
        if (file && position->line && (!place.file || fp_frame_in_toolkit(&(struct fp_frame){.file = place.file})))
            place.file = file, place.line = position->line;
    }
    FP_PUSH(decoder->code->places) = place;
    decoder->statement = statement;
    decoder->guard = FP_ZEROS;
    decoder->inversion = FP_ALL_LANES;
}

/* What was emitted before this is left as it is when results are assigned. */
static void begin_own_uops(struct fp_decoder *decoder)
{
    decoder->first_uop = (uint32_t)decoder->uops.count;
    decoder->first_own_temporary = decoder->register_count;
}

/* An instruction may change its own guard, so then its uops go by a copy. */
static void set_guard(struct fp_decoder *decoder, const struct fp_statement *statement)
{
    const struct fp_token *tokens = decoder->body->tokens.at;
    if (!statement->guard.end)
        return;
    fp_ref guard = fp_read_span(decoder, (struct fp_span){statement->guard.end - 1, statement->guard.end}, FP_PRED).low;
    bool is_operand = false;
    for (uint32_t i = statement->tokens.first; i < statement->tokens.end; i++)
        is_operand |= tokens[i].local == tokens[statement->guard.end - 1].local;
    decoder->guard = is_operand ? fp_snapshot(decoder, guard) : guard;
    decoder->inversion = statement->guard.end - statement->guard.first > 1 ? FP_ALL_LANES : 0;
}

static void decode_statements(struct fp_decoder *decoder, const struct fp_function *function, uint32_t *labels)
{
    const struct fp_plan *plan = &function->plan;
    const struct fp_probe *next = plan->probes.at, *end = next + plan->probes.count;
    next += plan->body.function->kind == FP_SYMBOL_KERNEL;
    for (uint32_t i = 0; i < plan->body.statements.count && !decoder->refusal; i++) {
        const struct fp_statement *statement = &plan->body.statements.at[i];
        labels[i] = (uint32_t)decoder->uops.count;
        struct fp_probe_group probes = {.plan = plan, .first = next};
        while (next < end && next->beside == i)
            next++;
        probes.end = next;
        if (statement->kind != FP_INSTRUCTION && probes.first == probes.end)
            continue;
        begin_statement(decoder, function, statement);
        set_guard(decoder, statement);
        fp_emit_probes_before(decoder, &probes);
        begin_own_uops(decoder);
        if (statement->kind == FP_INSTRUCTION)
            fp_decode_instruction(decoder);
        fp_emit_probes_after(decoder, &probes);
    }
    begin_statement(decoder, function, NULL);
    if (!decoder->refusal)
        fp_emit_probes_before(decoder, &(struct fp_probe_group){.plan = plan, .first = next, .end = end});
    fp_emit_return(decoder);
}

void fp_compile_function(struct fp_decoder *decoder, struct fp_function *function)
{
    const struct fp_body *body = decoder->body = &function->plan.body;
    decoder->homes = function->homes;
    decoder->uops.count = decoder->argument_bytes = 0;
    number_registers(decoder);
    begin_statement(decoder, function, NULL);
    begin_own_uops(decoder);
    function->local_bytes = fp_emit_prologue(decoder);
    if (body->function->kind == FP_SYMBOL_KERNEL) {
        decoder->code->attributes.local_bytes = function->local_bytes;
        fp_emit_start_probe(decoder, &function->plan);
    }
    uint32_t *labels = FP_NEW(labels, body->statements.count + 1);
    decode_statements(decoder, function, labels);
    function->local_bytes += decoder->argument_bytes;
    if (decoder->register_count >= MOST_REGISTERS)
        fp_refuse_instruction(decoder, "a function has too many registers");
    if (!decoder->refusal) {
        fp_lay_out(&decoder->uops, labels, fp_jump, fp_latch);
        function->frame = fp_allocate_registers(&decoder->uops, decoder->register_count, decoder->first_temporary);
        FP_EACH (uop, decoder->uops)
            if (uop->kind == FP_UOP_CALL)
                uop->mode = function->frame.rows;
    }
    free(labels);
}

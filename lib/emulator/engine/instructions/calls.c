#include "lib/emulator/engine/instructions/calls.h"

#include "lib/emulator/engine/instructions/memory.h"
#include "lib/emulator/engine/instructions/packing.h"
#include "lib/emulator/engine/instructions/system_calls.h"
#include "lib/emulator/engine/run/fault.h"
#include "lib/emulator/engine/run/grid.h"
#include "lib/emulator/engine/run/memory.h"
#include "lib/emulator/engine/run/paths.h"

/* Slots are so coarse that caller and callee agree on them, however each declares a parameter. */
enum { SLOT_ALIGNMENT = 16, MOST_ARGUMENTS = 512 };

static uint32_t aligned(uint32_t offset, uint32_t alignment)
{
    return (offset + alignment - 1) / alignment * alignment;
}

static uint32_t slot_bytes(const struct fp_local *local)
{
    return aligned(local && local->bytes ? local->bytes : 1, SLOT_ALIGNMENT);
}

static const struct fp_local *local_at(const struct fp_decoder *decoder, struct fp_span span)
{
    return fp_local_of(decoder->body, fp_first_token(decoder->body, span));
}

static struct fp_address in_local(fp_ref base, uint32_t offset)
{
    return (struct fp_address){fp_word(base), offset, FP_IN_LOCAL};
}

/* An access to the destination, with the source's address after it. `target` is the number of bytes. */
static const struct fp_uop *copy_local(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    struct fp_access access = {FP_IN_LOCAL, FP_WRITING, (uint32_t)uop->target, 1};
    FP_EACH_LANE (lane, mask) {
        void *to = fp_locate(exec, uop, lane, access, fp_row_at(exec, uop->refs[0])[lane] + uop->number);
        const void *from = to ? fp_locate(exec, uop, lane, access, fp_row_at(exec, uop->refs[2])[lane]) : NULL;
        if (!from)
            return NULL;
        memmove(to, from, access.size);
    }
    return uop + 1;
}

static void emit_copy(struct fp_decoder *decoder, struct fp_address to, struct fp_address from, uint32_t bytes)
{
    fp_ref source = fp_address_value(decoder, from).low;
    struct fp_uop *uop = fp_emit_access(decoder, copy_local, to, 1);
    uop->refs[2] = source;
    uop->target = (int32_t)bytes;
}

/* How a register or a constant lies in its slot. A predicate takes a word. */
static struct fp_data_shape shape_in_slot(const struct fp_local *local)
{
    if (!local || !local->bits || local->bytes > FP_MOST_DATA_WORDS * sizeof(uint32_t) ||
        local->bytes & (local->bytes - 1))
        return (struct fp_data_shape){FP_B64, 1};
    unsigned bits = local->bits == 1 ? 32 : FP_MIN(local->bits, 64);
    return (struct fp_data_shape){fp_integer_type(FP_BITS, bits),
                                  FP_MIN(FP_MAX(local->bytes * 8 / bits, 1), FP_MOST_DATA_WORDS)};
}

static void put_in_slot(struct fp_decoder *decoder, struct fp_span span, struct fp_address slot)
{
    const struct fp_local *local = local_at(decoder, span);
    struct fp_address variable;
    fp_ref words[FP_MOST_DATA_WORDS];
    if (local && fp_read_name(decoder, span, &variable)) {
        emit_copy(decoder, slot, variable, local->bytes);
        return;
    }
    if (local && local->bits == 1)
        words[0] = fp_select(decoder, fp_read_span(decoder, span, FP_PRED).low, 32, fp_word(FP_ONES), FP_NOTHING).low;
    else if (fp_token_starts(fp_first_token(decoder->body, span), "0f"))
        words[0] = fp_read_span(decoder, span, FP_B32).low, words[1] = FP_ZEROS;
    else
        fp_read_words(decoder, span, shape_in_slot(local), words);
    fp_emit_store(decoder, slot, fp_data_bytes(shape_in_slot(local)), words);
}

static void take_from_slot(struct fp_decoder *decoder, struct fp_span span, struct fp_address slot)
{
    const struct fp_local *local = local_at(decoder, span);
    struct fp_address variable;
    fp_ref words[FP_MOST_DATA_WORDS];
    if (local && fp_read_name(decoder, span, &variable)) {
        emit_copy(decoder, variable, slot, local->bytes);
        return;
    }
    fp_emit_load(decoder, slot, fp_data_bytes(shape_in_slot(local)), words);
    if (local && local->bits == 1)
        fp_write_span(decoder, span, FP_PRED,
                      fp_word(fp_test(decoder, decoder->vector->below_word, FP_NOTHING, fp_word(words[0]))));
    else
        fp_write_words(decoder, span, shape_in_slot(local), words);
}

/* refs[0] is the new top of the stack. */
static const struct fp_uop *check_stack(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    FP_EACH_LANE (lane, mask) {
        uint32_t top = fp_row_at(exec, uop->refs[0])[lane];
        if ((uint64_t)top + uop->number > exec->grid->local_bytes)
            return fp_fault(exec, uop, lane, FP_GRID_STACK_OVERFLOW, "overflows its stack");
        exec->warp->stack_top = FP_MAX(exec->warp->stack_top, top);
    }
    return uop + 1;
}

static void emit_stack_check(struct fp_decoder *decoder, fp_ref top, uint32_t more)
{
    struct fp_uop *uop = fp_emit(decoder, check_stack);
    uop->refs[0] = top;
    uop->number = more;
}

static void set_stack_top(struct fp_decoder *decoder, fp_ref top)
{
    emit_stack_check(decoder, top, 0);
    fp_assign(decoder, &decoder->stack_top, &top, 1);
}

static fp_ref align_row(struct fp_decoder *decoder, fp_ref row, uint32_t more, uint32_t alignment)
{
    return fp_with(decoder, decoder->vector->bit_and, fp_with(decoder, decoder->vector->add, row, more + alignment - 1),
                   -alignment);
}

/* Calls `visit` for each result or parameter that the header declares in the span. Returns the offset after them. */
static uint32_t each_slot(struct fp_decoder *decoder, struct fp_span span, uint32_t offset,
                          void (*visit)(struct fp_decoder *, struct fp_span, struct fp_address))
{
    for (uint32_t i = span.first; i < span.end; i++) {
        const struct fp_token *name = &decoder->body->tokens.at[i];
        const struct fp_local *local = fp_local_of(decoder->body, name);
        if (local && local->kind != FP_LOCAL_REGISTER)
            decoder->homes[name->local - 1] = (struct fp_home){offset, FP_IN_LOCAL, true};
        else if (local && visit)
            visit(decoder, (struct fp_span){i, i + 1}, in_local(fp_linkage(FP_ARGUMENTS_ROW), offset));
        offset += local ? slot_bytes(local) : 0;
    }
    return offset;
}

uint32_t fp_emit_prologue(struct fp_decoder *decoder)
{
    const struct fp_body *body = decoder->body;
    bool is_kernel = body->function->kind == FP_SYMBOL_KERNEL;
    uint32_t slots =
        is_kernel ? 0 : each_slot(decoder, body->parameters, each_slot(decoder, body->result, 0, NULL), take_from_slot);
    uint32_t bytes = 0, alignment = SLOT_ALIGNMENT;
    FP_EACH (local, body->locals) {
        struct fp_home *home = &decoder->homes[local - body->locals.at];
        if ((local->kind != FP_LOCAL_PARAMETER && local->kind != FP_LOCAL_PRIVATE) || home->space)
            continue;
        *home = (struct fp_home){aligned(bytes, local->alignment), FP_IN_LOCAL, false};
        bytes = home->first + local->bytes;
        alignment = FP_MAX(alignment, local->alignment);
    }
    bytes = aligned(bytes, SLOT_ALIGNMENT);
    fp_ref rows[] = {FP_ZEROS, fp_constant(decoder, bytes)};
    if (!is_kernel) {
        /* Even a function without variables takes a slot, so that endless recursion overflows. */
        rows[0] = align_row(decoder, fp_linkage(FP_ARGUMENTS_ROW), FP_MAX(slots, 1), alignment);
        rows[1] = fp_with(decoder, decoder->vector->add, rows[0], bytes);
        emit_stack_check(decoder, rows[1], 0);
    }
    fp_assign(decoder, (fp_ref[]){decoder->locals, decoder->stack_top}, rows, FP_COUNT(rows));
    return is_kernel ? bytes : slots + alignment + bytes;
}

/* The lanes of `mask` whose row has what that of the first has. */
static uint32_t lanes_like_first(const uint32_t *row, uint32_t mask)
{
    uint32_t alike = 0;
    FP_EACH_LANE (lane, mask)
        alike |= (uint32_t)(row[lane] == row[fp_first_lane(mask)]) << lane;
    return alike;
}

/* A call's `mode` is the size of its caller's frame. */
static const struct fp_uop *leave_function(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    const uint32_t *calls = fp_row_at(exec, uop->refs[0]);
    for (uint32_t alike; mask; mask &= ~alike) {
        const struct fp_uop *call = &exec->grid->code->uops.at[calls[fp_first_lane(mask)]];
        alike = lanes_like_first(calls, mask);
        struct fp_path *path = fp_split_path(exec, uop, alike);
        path->at = call + 1;
        path->frame -= call->mode;
    }
    return NULL;
}

void fp_emit_return(struct fp_decoder *decoder)
{
    bool is_kernel = decoder->body->function->kind == FP_SYMBOL_KERNEL;
    if (!is_kernel)
        each_slot(decoder, decoder->body->result, 0, put_in_slot);
    struct fp_uop *uop = fp_emit(decoder, is_kernel ? fp_exit : leave_function);
    uop->kind = FP_UOP_END;
    uop->refs[0] = fp_linkage(FP_RETURN_ROW);
}

static void decode_return(struct fp_decoder *decoder)
{
    fp_take(decoder, "uni");
    fp_emit_return(decoder);
}

/* The refs are the callee's address, its arguments' address, and its context. */
static const struct fp_uop *enter_function(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    const struct fp_code *code = exec->grid->code;
    struct fp_warp *warp = exec->warp;
    uint32_t frame = exec->path->frame + uop->mode;
    fp_grow_frames(warp, frame + code->frame_rows);
    fp_use_frame(exec, warp, exec->path);
    FP_EACH_LANE (lane, mask) {
        uint64_t address = fp_wide_at(exec, uop->refs, lane), symbol = (uint32_t)address / FP_FUNCTION_SPACING;
        if (address >> 32 != FP_FUNCTION_WINDOW || symbol >= code->symbol_count || !code->entries[symbol])
            return fp_fault(exec, uop, lane, FP_GRID_ILLEGAL_INSTRUCTION,
                            "calls something that is no function of its module");
        warp->rows[frame + FP_RETURN_ROW].lane[lane] = (uint32_t)(uop - code->uops.at);
        warp->rows[frame + FP_ARGUMENTS_ROW].lane[lane] = fp_row_at(exec, uop->refs[2])[lane];
        warp->rows[frame + FP_CONTEXT_ROW].lane[lane] = fp_row_at(exec, uop->refs[3])[lane];
    }
    const uint32_t *callees = fp_row_at(exec, uop->refs[0]);
    for (uint32_t alike; mask; mask &= ~alike) {
        alike = lanes_like_first(callees, mask);
        struct fp_path *path = fp_split_path(exec, uop, alike);
        path->at = &code->uops.at[code->entries[callees[fp_first_lane(mask)] / FP_FUNCTION_SPACING]];
        path->frame = frame;
    }
    /* Recursion can go on for as long as a loop. */
    if (--exec->turns_left <= 0)
        exec->stopped = exec->exhausted = true;
    return NULL;
}

struct call {
    struct fp_span callee, results[MOST_ARGUMENTS], arguments[MOST_ARGUMENTS];
    unsigned result_count, argument_count;
};

static void read_call(struct fp_decoder *decoder, struct call *call)
{
    unsigned next = 0;
    call->result_count = call->argument_count = 0;
    if (fp_span_starts(decoder, fp_take_operand(decoder, 0), "("))
        call->result_count = fp_split_list(decoder, fp_take_operand(decoder, next++), call->results, MOST_ARGUMENTS);
    call->callee = fp_take_operand(decoder, next++);
    if (fp_span_starts(decoder, fp_operand_of(decoder->body, decoder->statement, next), "("))
        call->argument_count =
            fp_split_list(decoder, fp_take_operand(decoder, next++), call->arguments, MOST_ARGUMENTS);
    if (next < fp_operand_count(decoder))
        fp_take_operand(decoder, next); /* a prototype, or the possible targets */
}

static void emit_entry(struct fp_decoder *decoder, const struct call *call, const struct fp_symbol *symbol)
{
    struct fp_value callee = fp_read_span(decoder, call->callee, FP_B64);
    struct fp_uop *uop = fp_emit(decoder, enter_function);
    memcpy(uop->refs, (fp_ref[]){callee.low, callee.high, decoder->stack_top, decoder->callee_context},
           4 * sizeof(fp_ref));
    uop->kind = FP_UOP_CALL;
    uop->detail = symbol;
    decoder->code->needs_stack |= !symbol;
}

static void decode_call(struct fp_decoder *decoder)
{
    struct call call;
    fp_take(decoder, "uni");
    read_call(decoder, &call);
    const struct fp_token *name = fp_first_token(decoder->body, call.callee);
    const struct fp_symbol *symbol =
        name->local ? NULL : fp_program_find(decoder->program, decoder->body->function->unit, name);
    uint32_t first_argument = 0, end;
    for (unsigned i = 0; i < call.result_count; i++)
        first_argument += slot_bytes(local_at(decoder, call.results[i]));
    end = first_argument;
    for (unsigned i = 0; i < call.argument_count; i++)
        end += slot_bytes(local_at(decoder, call.arguments[i]));
    decoder->argument_bytes = FP_MAX(decoder->argument_bytes, end);
    emit_stack_check(decoder, decoder->stack_top, end);
    for (uint32_t i = 0, offset = first_argument; i < call.argument_count;
         offset += slot_bytes(local_at(decoder, call.arguments[i++])))
        put_in_slot(decoder, call.arguments[i], in_local(decoder->stack_top, offset));
    if (symbol && !symbol->defined)
        fp_emit_system_call(decoder, name, (struct fp_system_slots){first_argument, end, SLOT_ALIGNMENT});
    else
        emit_entry(decoder, &call, symbol);
    for (uint32_t i = 0, offset = 0; i < call.result_count; offset += slot_bytes(local_at(decoder, call.results[i++])))
        take_from_slot(decoder, call.results[i], in_local(decoder->stack_top, offset));
}

static void decode_alloca(struct fp_decoder *decoder)
{
    struct fp_type type = fp_take_type(decoder, "u64 u32");
    uint64_t alignment =
        fp_operand_count(decoder) > 2 ? fp_read_number(decoder, fp_take_operand(decoder, 2), FP_B32) : 0;
    fp_ref start = align_row(decoder, decoder->stack_top, 0, (uint32_t)FP_MAX(alignment, SLOT_ALIGNMENT));
    fp_ref end = fp_compute(decoder, decoder->vector->add, start, fp_read(decoder, 1, type).low, FP_ZEROS);
    set_stack_top(decoder, align_row(decoder, end, 0, SLOT_ALIGNMENT));
    decoder->code->needs_stack = true;
    fp_write(decoder, type, fp_word(start));
}

static void decode_stack_save(struct fp_decoder *decoder)
{
    fp_write(decoder, fp_take_type(decoder, "u64 u32"), fp_word(decoder->stack_top));
}

static void decode_stack_restore(struct fp_decoder *decoder)
{
    set_stack_top(decoder, fp_read(decoder, 0, fp_take_type(decoder, "u64 u32")).low);
}

const struct fp_instruction fp_call_instructions[] = {
    {"ret", decode_return, 0, NULL},
    {"call", decode_call, 0, NULL},
    {"alloca", decode_alloca, 0, NULL},
    {"stacksave", decode_stack_save, 0, NULL},
    {"stackrestore", decode_stack_restore, 0, NULL},
    {0},
};

/* Branches, barriers, and the ways in which a thread pauses or ends. */
#include "lib/emulator/engine/instructions/memory.h"
#include "lib/emulator/engine/run/fault.h"
#include "lib/emulator/engine/run/paths.h"

/* Sleeps of many warps overlap on a GPU. Here they add up, so each counts for little. */
enum { LONGEST_SLEEP_NS = 256 };

static const struct fp_local *label_named(struct fp_decoder *decoder, const struct fp_token *name)
{
    const struct fp_local *label = fp_local_of(decoder->body, name);
    if (label && label->kind == FP_LOCAL_LABEL)
        return label;
    fp_refuse_instruction(decoder, "there is no label %.*s", FP_TOKEN_TEXT(name));
    return NULL;
}

/* Until layout, a label is the index of its statement. */
static struct fp_uop *emit_jump(struct fp_decoder *decoder, const struct fp_token *name)
{
    const struct fp_local *label = label_named(decoder, name);
    struct fp_uop *uop = fp_emit(decoder, fp_jump);
    uop->kind = FP_UOP_JUMP;
    uop->target = label ? (int32_t)label->statement : 0;
    return uop;
}

static void decode_branch(struct fp_decoder *decoder)
{
    fp_take(decoder, "uni");
    emit_jump(decoder, fp_first_token(decoder->body, fp_take_operand(decoder, 0)));
}

static const struct fp_uop *trap(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    return fp_fault(exec, uop, fp_first_lane(mask), FP_GRID_TRAPPED, "traps");
}

static void emit_trap(struct fp_decoder *decoder)
{
    fp_emit(decoder, trap)->kind = FP_UOP_END;
}

/* The table is a .branchtargets directive after a label. */
static void decode_indexed_branch(struct fp_decoder *decoder)
{
    const struct fp_body *body = decoder->body;
    fp_take_one(decoder, "idx");
    fp_take(decoder, "uni");
    struct fp_value index = fp_read(decoder, 0, FP_B32);
    const struct fp_local *table = label_named(decoder, fp_first_token(body, fp_take_operand(decoder, 1)));
    if (!table || table->statement + 1 >= body->statements.count)
        return;
    struct fp_span names = body->statements.at[table->statement + 1].tokens;
    for (uint32_t i = names.first + 1, number = 0; i < names.end; i += 2, number++) {
        fp_ref chosen = fp_test(decoder, decoder->vector->equal_word, index, fp_wide_constant(decoder, number));
        chosen = fp_within_guard(decoder, chosen);
        struct fp_uop *jump = emit_jump(decoder, &body->tokens.at[i]);
        jump->guard = chosen;
        jump->inversion = 0;
    }
    emit_trap(decoder);
}

static void decode_exit(struct fp_decoder *decoder)
{
    fp_emit(decoder, fp_exit)->kind = FP_UOP_END;
}

static void decode_cluster_barrier(struct fp_decoder *decoder)
{
    fp_take_one(decoder, "cluster");
    fp_take(decoder, "aligned");
    fp_take(decoder, "release acquire relaxed");
    fp_emit(decoder, fp_take_one(decoder, "arrive wait") ? fp_cluster_wait : fp_cluster_arrive);
}

static void decode_barrier(struct fp_decoder *decoder)
{
    fp_take(decoder, "cta");
    fp_take(decoder, "aligned");
    enum fp_barrier_mode mode = fp_take_one(decoder, "sync arrive red");
    unsigned reduces = mode == FP_BARRIER_POPC, count = fp_operand_count(decoder);
    if (reduces)
        mode += fp_take_one(decoder, "popc and or");
    fp_ref refs[] = {fp_read(decoder, reduces, FP_B32).low,
                     count > 1 + 2 * reduces ? fp_read(decoder, 1 + reduces, FP_B32).low : FP_ZEROS,
                     reduces ? fp_read(decoder, count - 1, FP_PRED).low : FP_ZEROS,
                     reduces ? fp_new_row(decoder) | FP_WRITTEN : FP_ZEROS};
    struct fp_uop *uop = fp_emit(decoder, fp_block_barrier);
    uop->mode = mode;
    memcpy(uop->refs, refs, sizeof refs);
    struct fp_value result = fp_word(refs[3] & ~(fp_ref)FP_WRITTEN);
    if (mode > FP_BARRIER_POPC)
        result.low = fp_test(decoder, decoder->vector->below_word, FP_NOTHING, result);
    if (reduces)
        fp_write(decoder, fp_take_type(decoder, mode == FP_BARRIER_POPC ? "u32" : "pred"), result);
}

static const struct fp_uop *sleep_briefly(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    exec->clock_ahead += FP_MIN(fp_row_at(exec, uop->refs[0])[fp_first_lane(mask)], LONGEST_SLEEP_NS);
    return fp_yield(exec, uop);
}

static void decode_sleep(struct fp_decoder *decoder)
{
    fp_ref nanoseconds = fp_read(decoder, 0, fp_take_type(decoder, "u32")).low;
    fp_emit(decoder, sleep_briefly)->refs[0] = nanoseconds;
}

static void decode_grid_dependency(struct fp_decoder *decoder)
{
    fp_emit(decoder, fp_take_one(decoder, "launch_dependents wait") ? fp_wait_for_grids : fp_trigger_dependents);
}

/* For setmaxnreg and pmevent: registers are not scarce here, and nothing counts events. */
static void decode_nothing(struct fp_decoder *decoder)
{
    while (fp_take(decoder, "inc dec sync aligned u32 mask"))
        continue;
    fp_ignore_operands(decoder);
}

const struct fp_instruction fp_control_instructions[] = {
    {"bra", decode_branch, 0, NULL},
    {"brx", decode_indexed_branch, 0, NULL},
    {"exit", decode_exit, 0, NULL},
    {"trap", emit_trap, 0, NULL},
    {"brkpt", emit_trap, 0, NULL},
    {"barrier", decode_cluster_barrier, 0, "cluster"},
    {"barrier", decode_barrier, 0, NULL},
    {"bar", decode_barrier, 0, NULL},
    {"nanosleep", decode_sleep, 0, NULL},
    {"griddepcontrol", decode_grid_dependency, 0, NULL},
    {"setmaxnreg", decode_nothing, 0, NULL},
    {"pmevent", decode_nothing, 0, NULL},
    {0},
};

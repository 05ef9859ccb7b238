#include "lib/emulator/engine/instructions/mbarrier.h"

#include "lib/emulator/engine/instructions/instructions.h"
#include "lib/emulator/engine/run/memory.h"

/* Three counts, which wrap, and the parity of the current phase. An arrival's token is the state before it. */
enum { PENDING = 0, EXPECTED = 21, BYTES = 42, PARITY = 63, COUNT_MASK = (1 << 21) - 1 };

enum operation { INIT, INVAL, EXPECT, COMPLETE, ARRIVE, ARRIVE_DROP, TEST, TRY, PENDING_COUNT };

static uint64_t count_at(uint64_t state, unsigned field)
{
    return state >> field & COUNT_MASK;
}

static uint64_t reduced(uint64_t state, unsigned field, int32_t amount)
{
    return (state & ~((uint64_t)COUNT_MASK << field)) | ((count_at(state, field) - (uint64_t)amount) & COUNT_MASK)
                                                            << field;
}

uint64_t *fp_locate_mbarrier(struct fp_exec *exec, const struct fp_uop *uop, unsigned lane, enum fp_state_space space,
                             uint64_t address)
{
    return fp_locate(exec, uop, lane, (struct fp_access){space, FP_WRITING, sizeof(uint64_t), sizeof(uint64_t)},
                     address);
}

void fp_advance_mbarrier(struct fp_exec *exec, uint64_t *mbarrier, int32_t arrivals, int32_t bytes)
{
    uint64_t state = reduced(reduced(*mbarrier, PENDING, arrivals), BYTES, bytes);
    if (!count_at(state, PENDING) && !count_at(state, BYTES))
        state = (state ^ 1ULL << PARITY) | count_at(state, EXPECTED) << PENDING;
    *mbarrier = state;
    exec->changed = true;
}

static void finish_arrival(struct fp_exec *exec, const void *data)
{
    fp_advance_mbarrier(exec, *(uint64_t *const *)data, 1, 0);
}

void fp_arrive_after(struct fp_exec *exec, unsigned lane, uint64_t *mbarrier, enum fp_async_group group)
{
    fp_issue_async(exec, 1U << lane, &(struct fp_async_work){finish_arrival, &mbarrier, sizeof mbarrier, group, true});
}

/* After the address come a count, a number of bytes, and two rows for the token. `target` is the operation. */
static const struct fp_uop *change(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    FP_EACH_LANE (lane, mask) {
        uint64_t *mbarrier = fp_locate_operand(exec, uop, lane, FP_WRITING);
        if (!mbarrier)
            return NULL;
        int32_t count = (int32_t)(fp_row_at(exec, uop->refs[2])[lane] & COUNT_MASK);
        int32_t bytes = (int32_t)(fp_row_at(exec, uop->refs[3])[lane] & COUNT_MASK);
        fp_set_wide(exec, uop->refs + 4, lane, *mbarrier);
        if (uop->target == ARRIVE_DROP)
            *mbarrier = reduced(*mbarrier, EXPECTED, count);
        if (uop->target == INIT)
            *mbarrier = (uint64_t)count << PENDING | (uint64_t)count << EXPECTED;
        else if (uop->target != INVAL)
            fp_advance_mbarrier(exec, mbarrier, count, uop->target == COMPLETE ? bytes : -bytes);
    }
    exec->changed = true;
    return uop + 1;
}

/* After the address come the parity of the phase to wait for, and the resulting predicate. */
static const struct fp_uop *test_phase(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    uint32_t complete = 0;
    const uint64_t *mbarrier = NULL;
    uint64_t last_address = 0;
    FP_EACH_LANE (lane, mask) {
        uint64_t address = fp_wide_at(exec, uop->refs, lane);
        if ((!mbarrier || address != last_address) && !(mbarrier = fp_locate_operand(exec, uop, lane, FP_READING)))
            return NULL;
        last_address = address;
        complete |= (((uint32_t)(*mbarrier >> PARITY) ^ fp_row_at(exec, uop->refs[2])[lane]) & 1) << lane;
    }
    exec->warp->idle |= complete != mask;
    fp_set_predicate(exec, uop->refs[3], complete, mask);
    return uop + 1;
}

static void decode_wait(struct fp_decoder *decoder, enum fp_state_space space)
{
    struct fp_address address = fp_read_address(decoder, fp_take_operand(decoder, 1), space);
    fp_ref parity = fp_take(decoder, "parity")
                        ? fp_read(decoder, 2, FP_B32).low
                        : fp_with(decoder, decoder->vector->shift_right, fp_read(decoder, 2, FP_B64).high, PARITY - 32);
    fp_ref complete = fp_new_predicate(decoder);
    struct fp_uop *uop = fp_emit_access(decoder, test_phase, address, sizeof(uint64_t));
    uop->refs[2] = parity;
    uop->refs[3] = complete | FP_WRITTEN;
    if (fp_operand_count(decoder) > 3)
        fp_take_operand(decoder, 3); /* how long to try */
    fp_write(decoder, FP_PRED, fp_word(complete));
}

static void decode_change(struct fp_decoder *decoder, enum operation operation, enum fp_state_space space)
{
    bool arrives = operation >= ARRIVE, expects = arrives && fp_take(decoder, "expect_tx");
    struct fp_address address = fp_read_address(decoder, fp_take_operand(decoder, arrives), space);
    fp_ref one = fp_constant(decoder, 1);
    fp_ref given = fp_operand_count(decoder) > 1U + arrives ? fp_read(decoder, 1U + arrives, FP_B32).low : one;
    bool counts_bytes = expects || operation == EXPECT || operation == COMPLETE;
    struct fp_value token = {fp_new_row(decoder), fp_new_row(decoder)};
    struct fp_uop *uop = fp_emit_access(decoder, change, address, sizeof(uint64_t));
    uop->target = (int32_t)operation;
    uop->refs[2] = expects ? one : counts_bytes ? FP_ZEROS : given;
    uop->refs[3] = counts_bytes ? given : FP_ZEROS;
    uop->refs[4] = token.low | FP_WRITTEN;
    uop->refs[5] = token.high | FP_WRITTEN;
    if (arrives) {
        fp_take(decoder, "noComplete");
        fp_write(decoder, FP_B64, token);
    }
}

static void decode_mbarrier(struct fp_decoder *decoder)
{
    enum operation operation =
        fp_take_one(decoder, "init inval expect_tx complete_tx arrive arrive_drop test_wait try_wait pending_count");
    fp_take_semantics(decoder);
    fp_take_type(decoder, "b64");
    if (operation == PENDING_COUNT)
        fp_write(decoder, FP_B32,
                 fp_word(fp_with(decoder, decoder->vector->bit_and, fp_read(decoder, 1, FP_B64).low, COUNT_MASK)));
    else if (operation >= TEST)
        decode_wait(decoder, fp_take_space(decoder));
    else
        decode_change(decoder, operation, fp_take_space(decoder));
}

const struct fp_instruction fp_mbarrier_instructions[] = {
    {"mbarrier", decode_mbarrier, 0, NULL},
    {0},
};

/* Asynchronous copies and stores, other than those of tensors. See run/async.h for when they finish. */
#include "lib/emulator/engine/instructions/atomics.h"
#include "lib/emulator/engine/instructions/mbarrier.h"
#include "lib/emulator/engine/instructions/memory.h"
#include "lib/emulator/engine/instructions/packing.h"
#include "lib/emulator/engine/run/async.h"
#include "lib/emulator/engine/run/fault.h"
#include "lib/emulator/engine/run/memory.h"
#include "lib/emulator/engine/run/polls.h"

enum { BULK_ALIGNMENT = 16 };

/* One cp.async of a warp. What a lane does not read becomes zeros. */
struct small_copies {
    uint32_t size, count;
    struct small_copy {
        char *to;
        const char *from;
        size_t read;
    } lanes[FP_LANES];
};

static void finish_small_copies(struct fp_exec *exec, const void *data)
{
    (void)exec;
    const struct small_copies *copies = data;
    for (const struct small_copy *copy = copies->lanes; copy < copies->lanes + copies->count; copy++) {
        if (copy->read)
            memcpy(copy->to, copy->from, copy->read);
        if (copy->read < copies->size)
            memset(copy->to + copy->read, 0, copies->size - copy->read);
    }
}

/* An access to the destination, followed by the source's address and how many bytes to read. */
static const struct fp_uop *copy_small(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    struct small_copies copies;
    copies.size = (uint32_t)fp_access_of(uop, FP_WRITING).size;
    copies.count = 0;
    FP_EACH_LANE (lane, mask) {
        struct small_copy *copy = &copies.lanes[copies.count++];
        copy->read = FP_MIN(fp_row_at(exec, uop->refs[4])[lane], copies.size);
        struct fp_access source = {FP_IN_GLOBAL, FP_READING, copy->read, copies.size};
        if (!(copy->to = fp_locate_operand(exec, uop, lane, FP_WRITING)) ||
            (copy->read && !(copy->from = fp_locate(exec, uop, lane, source, fp_wide_at(exec, uop->refs + 2, lane)))))
            return NULL;
    }
    fp_issue_async(exec, mask,
                   &(struct fp_async_work){finish_small_copies, &copies, sizeof copies, FP_COPY_GROUP, false});
    return uop + 1;
}

static void decode_small_copy(struct fp_decoder *decoder)
{
    bool has_read_size = fp_operand_count(decoder) > 3U + fp_has(decoder, "L2::cache_hint");
    fp_take_one(decoder, "async");
    fp_take_cache_hints(decoder);
    struct fp_address to = fp_read_address(decoder, fp_take_operand(decoder, 0), fp_take_space(decoder));
    struct fp_value from =
        fp_address_value(decoder, fp_read_address(decoder, fp_take_operand(decoder, 1), fp_take_space(decoder)));
    uint64_t size = fp_read_number(decoder, fp_take_operand(decoder, 2), FP_B32);
    if (size != 4 && size != 8 && size != 16)
        fp_refuse_instruction(decoder, "a copy is not of 4, 8 or 16 bytes");
    struct fp_value read = fp_wide_constant(decoder, size);
    if (has_read_size) {
        struct fp_span operand = fp_take_operand(decoder, 3);
        const struct fp_local *local = fp_local_of(decoder->body, &decoder->body->tokens.at[operand.end - 1]);
        read = local && local->bits == 1
                   ? fp_select(decoder, fp_read_span(decoder, operand, FP_PRED).low, 32, FP_NOTHING, read)
                   : fp_read_span(decoder, operand, FP_B32);
    }
    struct fp_uop *uop = fp_emit_access(decoder, copy_small, to, (uint8_t)size);
    uop->refs[2] = from.low;
    uop->refs[3] = from.high;
    uop->refs[4] = read.low;
}

/* Unless `target` is set, the arrival is first added to those that the phase waits for. */
static const struct fp_uop *arrive_after_copies(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    FP_EACH_LANE (lane, mask) {
        uint64_t *mbarrier = fp_locate_operand(exec, uop, lane, FP_WRITING);
        if (!mbarrier)
            return NULL;
        if (!uop->target)
            fp_advance_mbarrier(exec, mbarrier, -1, 0);
        fp_arrive_after(exec, lane, mbarrier, FP_COPY_GROUP);
    }
    return uop + 1;
}

static void decode_copy_arrival(struct fp_decoder *decoder)
{
    fp_take_one(decoder, "async");
    fp_take_one(decoder, "mbarrier");
    fp_take_one(decoder, "arrive");
    fp_take_type(decoder, "b64");
    struct fp_address address = fp_read_address(decoder, fp_take_operand(decoder, 0), fp_take_space(decoder));
    fp_emit_access(decoder, arrive_after_copies, address, sizeof(uint64_t))->target = fp_take(decoder, "noinc");
}

static void decode_group(struct fp_decoder *decoder)
{
    enum { COMMIT, WAIT, COMMIT_AND_WAIT };
    fp_take_one(decoder, "async");
    enum fp_async_group group = fp_take(decoder, "bulk") ? FP_BULK_GROUP : FP_COPY_GROUP;
    unsigned action = fp_take_one(decoder, "commit_group wait_group wait_all");
    if (action != WAIT)
        fp_emit(decoder, fp_async_commit)->mode = group;
    if (action == COMMIT)
        return;
    fp_take(decoder, "read");
    uint64_t pending = action == WAIT ? fp_read_number(decoder, fp_take_operand(decoder, 0), FP_B32) : 0;
    fp_emit(decoder, fp_async_wait)->mode = group;
    fp_last_uop(decoder)->number = pending;
}

/* What a bulk copy or an asynchronous store does. Its uop has the addresses of the destination, the source and the
 * mbarrier, then the bytes, and then the blocks of a multicast. A store has the words of its data in the list. */
struct transfer_kind {
    struct fp_reduction reduction;
    enum fp_state_space to, from;
    bool has_mbarrier, multicasts;
};

struct transfer {
    const struct transfer_kind *kind;
    char *to;
    const char *from; /* NULL for `data` */
    uint64_t *mbarrier;
    uint32_t size, data[FP_MOST_DATA_WORDS];
};

static void finish_transfer(struct fp_exec *exec, const void *data)
{
    const struct transfer *transfer = data;
    const void *from = transfer->from ? (const void *)transfer->from : transfer->data;
    if (transfer->kind->reduction.rmw) {
        fp_lock_device(exec);
        fp_reduce_bytes(&transfer->kind->reduction, transfer->to, from, transfer->size);
        fp_unlock_device(exec);
    } else {
        memmove(transfer->to, from, transfer->size);
    }
    if (transfer->mbarrier)
        fp_advance_mbarrier(exec, transfer->mbarrier, 0, (int32_t)transfer->size);
}

static bool issue_transfer(struct fp_exec *exec, const struct fp_uop *uop, unsigned lane, uint64_t to,
                           uint64_t mbarrier)
{
    const struct transfer_kind *kind = uop->detail;
    struct transfer transfer = {.kind = kind, .size = fp_row_at(exec, uop->refs[6])[lane]};
    uint32_t alignment = uop->list_count ? transfer.size : BULK_ALIGNMENT;
    if (transfer.size % alignment)
        return fp_fault(exec, uop, lane, FP_GRID_ILLEGAL_INSTRUCTION, "copies %u bytes, which is no multiple of 16",
                        transfer.size);
    for (unsigned i = 0; i < uop->list_count; i++)
        transfer.data[i] = fp_row_at(exec, uop->list[i])[lane];
    struct fp_access source = {kind->from, FP_READING, transfer.size, alignment}, destination = source;
    destination.space = kind->to;
    destination.direction = FP_WRITING;
    if (!transfer.size)
        return true;
    if (!(transfer.to = fp_locate(exec, uop, lane, destination, to)) ||
        (!uop->list_count &&
         !(transfer.from = fp_locate(exec, uop, lane, source, fp_wide_at(exec, uop->refs + 2, lane)))) ||
        (kind->has_mbarrier && !(transfer.mbarrier = fp_locate_mbarrier(exec, uop, lane, kind->to, mbarrier))))
        return false;
    enum fp_async_group group = kind->has_mbarrier ? FP_NO_GROUP : FP_BULK_GROUP;
    fp_issue_async(exec, 1U << lane,
                   &(struct fp_async_work){finish_transfer, &transfer, sizeof transfer, group, false});
    return true;
}

static const struct fp_uop *transfer_lanes(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    const struct transfer_kind *kind = uop->detail;
    FP_EACH_LANE (lane, mask) {
        uint64_t to = fp_wide_at(exec, uop->refs, lane), mbarrier = fp_wide_at(exec, uop->refs + 4, lane);
        if (!kind->multicasts && !issue_transfer(exec, uop, lane, to, mbarrier))
            return NULL;
        FP_EACH_LANE (rank, (uint16_t)fp_row_at(exec, uop->refs[7])[lane])
            if (!issue_transfer(exec, uop, lane, fp_address_in_block(to, rank), fp_address_in_block(mbarrier, rank)))
                return NULL;
    }
    return uop + 1;
}

static struct fp_uop *emit_transfer(struct fp_decoder *decoder, const struct transfer_kind *kind, struct fp_value from,
                                    fp_ref size, unsigned mbarrier_operand)
{
    struct fp_value to = fp_read_whole_address(decoder, 0, kind->to);
    struct fp_value mbarrier =
        kind->has_mbarrier ? fp_read_whole_address(decoder, mbarrier_operand, kind->to) : FP_NOTHING;
    fp_ref blocks = kind->multicasts ? fp_read(decoder, mbarrier_operand + 1, FP_B16).low : FP_ZEROS;
    fp_ref refs[] = {to.low, to.high, from.low, from.high, mbarrier.low, mbarrier.high, size, blocks};
    struct fp_uop *uop = fp_emit(decoder, transfer_lanes);
    memcpy(uop->refs, refs, sizeof refs);
    uop->detail = fp_keep(decoder, kind, sizeof *kind);
    return uop;
}

static void decode_bulk_copy(struct fp_decoder *decoder)
{
    struct transfer_kind kind = {0};
    fp_take_one(decoder, "async");
    fp_take_one(decoder, "bulk");
    fp_take_cache_hints(decoder);
    kind.to = fp_take_space(decoder);
    if (fp_take(decoder, "prefetch")) {
        fp_take_one(decoder, "L2");
        fp_ignore_operands(decoder);
        return;
    }
    kind.from = fp_take_space(decoder);
    kind.has_mbarrier = fp_take_one(decoder, "bulk_group mbarrier::complete_tx::bytes");
    kind.multicasts = kind.has_mbarrier && fp_take(decoder, "multicast::cluster");
    if (fp_take(decoder, "reduce"))
        kind.reduction = (struct fp_reduction){fp_take_rmw(decoder),
                                               fp_take_type(decoder, "u32 s32 b32 u64 s64 b64 f32 f64 f16 bf16"), true};
    struct fp_value from = fp_read_whole_address(decoder, 1, kind.from);
    emit_transfer(decoder, &kind, from, fp_read(decoder, 2, FP_B32).low, 3);
}

/* The variant says whether it reduces. */
static void decode_async_store(struct fp_decoder *decoder)
{
    struct transfer_kind kind = {.to = fp_take_space(decoder), .has_mbarrier = true};
    fp_take_one(decoder, "async");
    fp_take_one(decoder, "mbarrier::complete_tx::bytes");
    fp_take(decoder, "weak");
    fp_take_semantics(decoder);
    struct fp_data_shape shape = fp_take_data_shape(decoder, "b32 b64 u32 u64 s32 s64 f32 f64");
    if (decoder->variant)
        kind.reduction = (struct fp_reduction){fp_take_rmw(decoder), shape.type, false};
    fp_ref words[FP_MOST_DATA_WORDS];
    fp_read_words(decoder, fp_take_operand(decoder, 1), shape, words);
    struct fp_uop *uop = emit_transfer(decoder, &kind, FP_NOTHING, fp_constant(decoder, fp_data_bytes(shape)), 2);
    memcpy(fp_add_list(decoder, uop, fp_data_words(shape)), words, fp_data_words(shape) * sizeof *words);
}

const struct fp_instruction fp_copy_instructions[] = {
    {"cp", decode_group, 0, "commit_group wait_group wait_all"},
    {"cp", decode_bulk_copy, 0, "bulk"},
    {"cp", decode_copy_arrival, 0, "mbarrier"},
    {"cp", decode_small_copy, 0, NULL},
    {"st", decode_async_store, false, "async"},
    {"red", decode_async_store, true, "async"},
    {0},
};

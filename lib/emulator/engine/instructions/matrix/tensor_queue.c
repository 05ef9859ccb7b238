/* tcgen05.cp and tcgen05.commit. They and tcgen05.mma finish in the order in which they were issued. */
#include "lib/emulator/engine/instructions/matrix/tensor_memory.h"
#include "lib/emulator/engine/instructions/mbarrier.h"
#include "lib/emulator/engine/run/async.h"
#include "lib/emulator/engine/run/memory.h"

struct copy_shape {
    unsigned rows, words, packed_bits;
    unsigned quarters_alike; /* how many neighbouring quarters get the same rows */
    bool paired;
};

struct copy_to_tensor {
    const struct copy_shape *shape;
    struct fp_shared_rows source;
    union fp_tensor_column *columns;
};

static void finish_copy(struct fp_exec *exec, const void *data)
{
    (void)exec;
    const struct copy_to_tensor *copy = data;
    const struct copy_shape *shape = copy->shape;
    uint32_t words[FP_TENSOR_LANES * FP_ROW_WORDS];
    fp_read_shared_rows(&copy->source, words);
    for (unsigned lane = 0; lane < FP_TENSOR_LANES; lane++) {
        unsigned row = (lane / FP_LANES / shape->quarters_alike * FP_LANES + lane % FP_LANES) % shape->rows;
        for (unsigned i = 0; i < shape->words; i++)
            copy->columns[i].lane[lane] = words[row * shape->words + i];
    }
}

/* The refs are the descriptor, and the address in tensor memory. Each block of a pair copies from its own memory. */
static const struct fp_uop *copy_to_tensor(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    const struct copy_shape *shape = uop->detail;
    FP_EACH_LANE (lane, mask) {
        uint32_t address = fp_row_at(exec, uop->refs[2])[lane];
        struct copy_to_tensor copy = {
            shape, {.rows = {0, shape->rows}, .words = shape->words, .packed_bits = shape->packed_bits}, NULL};
        struct fp_resident_block *block = fp_first_of_group(exec, uop, lane, shape->paired);
        if (!block || !fp_place_shared_rows(exec, uop, lane, fp_wide_at(exec, uop->refs, lane), 0, &copy.source) ||
            !fp_check_tensor_columns(exec, uop, lane, address, shape->words))
            return NULL;
        for (unsigned i = 0; i <= shape->paired; i++) {
            copy.source.memory = block[i].shared;
            copy.columns = fp_tensor_columns(&block[i], address);
            fp_issue_async(exec, 1U << lane,
                           &(struct fp_async_work){finish_copy, &copy, sizeof copy, FP_TENSOR_CORE_GROUP, true});
        }
    }
    return uop + 1;
}

static void decode_copy(struct fp_decoder *decoder)
{
    enum { WIDE, NARROW, HALF_THE_ROWS, QUARTER_OF_THE_ROWS };
    fp_take_one(decoder, "cp");
    unsigned size = fp_take_one(decoder, "128x256b 128x128b 64x128b 32x128b");
    struct copy_shape shape = {FP_TENSOR_LANES >> (size > NARROW ? size - NARROW : 0),
                               size == WIDE ? FP_ROW_WORDS : FP_ROW_WORDS / 2, 0, 1, fp_take_pair(decoder)};
    if (size == HALF_THE_ROWS)
        shape.quarters_alike += fp_take_one(decoder, "warpx2::02_13 warpx2::01_23");
    if (size == QUARTER_OF_THE_ROWS)
        fp_take_one(decoder, "warpx4");
    if (fp_take(decoder, "b8x16"))
        shape.packed_bits = fp_take_packed_bits(decoder);
    struct fp_value descriptor = fp_read(decoder, 1, FP_B64);
    fp_ref refs[] = {descriptor.low, descriptor.high, fp_read_tensor_address(decoder, 0)};
    struct fp_uop *uop = fp_emit(decoder, copy_to_tensor);
    memcpy(uop->refs, refs, sizeof refs);
    uop->detail = fp_keep(decoder, &shape, sizeof shape);
}

/* The refs are the mbarrier's address and, if `target` is set, the blocks of a multicast. */
static const struct fp_uop *arrive_when_done(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    FP_EACH_LANE (lane, mask) {
        uint32_t address = fp_row_at(exec, uop->refs[0])[lane];
        FP_EACH_LANE (rank, uop->target ? (uint16_t)fp_row_at(exec, uop->refs[1])[lane] : 1U) {
            uint64_t *mbarrier = fp_locate_mbarrier(exec, uop, lane, FP_IN_CLUSTER,
                                                    uop->target ? fp_address_in_block(address, rank) : address);
            if (!mbarrier)
                return NULL;
            fp_arrive_after(exec, lane, mbarrier, FP_TENSOR_CORE_GROUP);
        }
    }
    return uop + 1;
}

static void decode_commit(struct fp_decoder *decoder)
{
    fp_take_one(decoder, "commit");
    fp_take_pair(decoder);
    fp_take_one(decoder, "mbarrier::arrive::one");
    fp_take_type(decoder, "b64");
    bool multicasts = fp_take(decoder, "multicast::cluster");
    fp_ref refs[] = {fp_read_whole_address(decoder, 0, fp_take_space(decoder)).low,
                     multicasts ? fp_read(decoder, 1, FP_B16).low : FP_ZEROS};
    struct fp_uop *uop = fp_emit(decoder, arrive_when_done);
    memcpy(uop->refs, refs, sizeof refs);
    uop->target = multicasts;
}

const struct fp_instruction fp_tensor_queue_instructions[] = {
    {"tcgen05", decode_copy, 0, "cp"},
    {"tcgen05", decode_commit, 0, "commit"},
    {0},
};

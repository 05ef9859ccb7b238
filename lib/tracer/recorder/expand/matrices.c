/* Expands the records of matrix instructions, and of tensor memory. */
#include "lib/ptx/matrix.h"
#include "lib/tracer/recorder/expand/expansion.h"

enum { WARPS_IN_GROUP = 4, COLUMN_BYTES = 4, HALF_LANES = 16, ALL_HALVES = 0xff, SCALES_IN_COLUMN = 32 };

static unsigned first_lane(const struct fp_expansion *expansion)
{
    return (unsigned)__builtin_ctz(expansion->record.mask);
}

void fp_expand_rows(struct fp_expansion *expansion)
{
    const struct fp_ptx_site *site = expansion->site;
    struct fp_lane_operands operands = fp_operands_of(expansion, first_lane(expansion));
    int64_t stride = (int64_t)(int32_t)operands.b * site->shape.element_bits / 8;
    struct fp_lanes lanes;
    fp_lanes_start(&lanes, expansion, 0, expansion->record.space, 0);
    for (int64_t row = 0; row < site->shape.rows; row++)
        for (uint32_t at = 0; at < site->shape.row_bytes; at += site->size)
            fp_lanes_deal(&lanes, operands.a + (uint64_t)(row * stride) + at, 0);
    fp_lanes_end(&lanes);
}

/* The ranges that one instruction touches, in its own block or in both of a pair. */
struct ranges {
    struct fp_lanes lanes;
    struct fp_lane_operands operands;
    uint32_t rank;
    int lane; /* that issued it, or -1 if the warp did together */
};

static void add_range(struct ranges *ranges, uint64_t offset, uint64_t bytes)
{
    for (uint32_t peer = 0; peer <= ranges->lanes.expansion->site->shape.paired; peer++)
        if (ranges->lane < 0)
            fp_lanes_deal(&ranges->lanes, fp_in_block(offset, ranges->rank ^ peer), bytes);
        else
            fp_lanes_add(&ranges->lanes, (unsigned)ranges->lane, fp_in_block(offset, ranges->rank ^ peer), bytes, 0);
}

static void for_each_issuer(struct fp_expansion *expansion, void (*add)(struct ranges *, const struct fp_site_shape *))
{
    bool by_thread = expansion->site->op == FP_OP_MMA_READ || expansion->site->op == FP_OP_MMA_WRITE;
    struct ranges ranges;
    ranges.rank = fp_own_rank(expansion);
    fp_lanes_start(&ranges.lanes, expansion, 0, FP_SPACE_SHARED, 1);
    FP_EACH_LANE (lane, by_thread ? expansion->record.mask : 1U << first_lane(expansion)) {
        ranges.lane = by_thread ? (int)lane : -1;
        ranges.operands = fp_operands_of(expansion, lane);
        add(&ranges, &expansion->site->shape);
    }
    fp_lanes_end(&ranges.lanes);
}

static void add_shared_operand(struct ranges *ranges, struct fp_portion rows, uint32_t row_bytes, bool transposed)
{
    uint32_t element_bytes = ranges->lanes.expansion->site->shape.element_bits / 8;
    struct fp_matrix_layout layout = fp_matrix_layout(ranges->operands.a, transposed ? element_bytes : 0);
    struct fp_portion found[FP_MAX_MATRIX_RANGES];
    unsigned count = fp_matrix_ranges(&layout, rows, row_bytes, found);
    for (unsigned i = 0; i < count; i++)
        add_range(ranges, found[i].first, found[i].count);
}

static void add_matrix(struct ranges *ranges, const struct fp_site_shape *shape)
{
    struct fp_portion rows = {0, shape->rows};
    if (shape->by_quarters) {
        rows.count /= WARPS_IN_GROUP;
        rows.first = ranges->lanes.expansion->record.warp % WARPS_IN_GROUP * rows.count;
    }
    add_shared_operand(ranges, rows, shape->row_bytes, shape->transposed);
}

void fp_expand_matrix(struct fp_expansion *expansion)
{
    for_each_issuer(expansion, add_matrix);
}

static void add_tile(struct ranges *ranges, struct fp_tensor_tile tile)
{
    if (!tile.columns || tile.column >= FP_TENSOR_COLUMNS || tile.columns > FP_TENSOR_COLUMNS - tile.column) {
        ranges->lanes.expansion->expander->loss = "an instruction names columns that tensor memory does not have";
    } else if (tile.halves == ALL_HALVES) {
        add_range(ranges, fp_tensor_address(0, 0, tile.column), (uint64_t)tile.columns * FP_TENSOR_COLUMN_BYTES);
    } else {
        /* The two halves of a quarter are adjacent. */
        for (uint32_t left = tile.halves, half, count; left; left &= ~0U << (half + count)) {
            half = (uint32_t)__builtin_ctz(left);
            count = (uint32_t)__builtin_ctz(~left >> half);
            for (uint32_t column = tile.column; column < tile.column + tile.columns; column++)
                add_range(ranges, fp_tensor_address(0, half * HALF_LANES, column), (uint64_t)count * COLUMN_BYTES);
        }
    }
}

static void add_mma_operand(struct ranges *ranges, const struct fp_site_shape *shape)
{
    struct fp_mma_shape mma;
    if (!fp_mma_shape((uint32_t)ranges->operands.b, shape->paired, shape->stationary, &mma)) {
        ranges->lanes.expansion->expander->loss = "a tcgen05.mma has a shape that the manual does not list";
        return;
    }
    const uint32_t columns[] = {[FP_MMA_D] = mma.d_columns,
                                [FP_MMA_TENSOR_A] = FP_MATRIX_ROW_BYTES / COLUMN_BYTES,
                                [FP_MMA_METADATA] = 1,
                                [FP_MMA_SCALE_A] = mma.a_rows / SCALES_IN_COLUMN,
                                [FP_MMA_SCALE_B] = (mma.n + SCALES_IN_COLUMN - 1) / SCALES_IN_COLUMN};
    if (shape->mode == FP_MMA_SHARED_A)
        add_shared_operand(ranges, (struct fp_portion){0, mma.a_rows}, FP_MATRIX_ROW_BYTES, mma.a_transposed);
    else if (shape->mode == FP_MMA_B)
        add_shared_operand(ranges, (struct fp_portion){0, mma.b_rows}, mma.b_row_bytes, mma.b_transposed);
    else
        add_tile(ranges, fp_block_tile((uint32_t)ranges->operands.a, columns[shape->mode], mma.half_lanes));
}

void fp_expand_mma(struct fp_expansion *expansion)
{
    for_each_issuer(expansion, add_mma_operand);
}

static void add_tmem(struct ranges *ranges, const struct fp_site_shape *shape)
{
    uint32_t address = (uint32_t)ranges->operands.a + shape->first, warp = ranges->lanes.expansion->record.warp;
    uint32_t columns = shape->row_bytes ? shape->row_bytes / COLUMN_BYTES : (uint32_t)ranges->operands.b;
    add_tile(ranges, shape->rows > 32 ? fp_block_tile(address, columns, shape->rows < FP_TENSOR_LANES)
                                      : fp_warp_tile(address, columns, shape->rows, warp));
}

void fp_expand_tmem(struct fp_expansion *expansion)
{
    for_each_issuer(expansion, add_tmem);
}

/* The rules for matrix instructions, and for tensor memory. */
#include "lib/ptx/matrix.h"
#include "lib/ptx/rules/planner.h"

enum { WGMMA_ROWS = 64, COLUMN_BYTES = 4 };

/* Each of the first lanes names one row of 16 bytes. */
bool fp_plan_matrix_rows(struct fp_planner *planner)
{
    const struct fp_ptx_opcode *opcode = planner->opcode;
    bool loads = opcode->row->op == FP_OP_LOAD;
    unsigned rows = (loads ? opcode->m : opcode->n) * opcode->repeats;
    if (!rows || rows > 32)
        return false;
    struct fp_probe *probe = fp_planner_add_addressed(planner, opcode->row->op, loads, 0);
    probe->lanes = rows % 32;
    probe->site.size = FP_CELL_BYTES;
    probe->site.order = FP_ORDER_WEAK;
    return true;
}

/* In memory, the rows of a column-major matrix are its columns. */
bool fp_plan_wmma(struct fp_planner *planner)
{
    const struct fp_ptx_opcode *opcode = planner->opcode;
    unsigned height = fp_planner_has(planner, FP_HAS_B) ? opcode->k : opcode->m;
    unsigned width = fp_planner_has(planner, FP_HAS_A) ? opcode->k : opcode->n;
    bool by_column = fp_planner_has(planner, FP_HAS_COLUMN_MAJOR);
    unsigned elements = by_column ? height : width, row_bytes = elements * opcode->bits / 8;
    if (!height || !row_bytes)
        return false;
    struct fp_probe *probe = fp_planner_add_addressed(planner, opcode->row->op, opcode->row->op == FP_OP_LOAD, 0);
    probe->b = planner->statement->operand_count > 2 ? fp_planner_value(planner, 2, 32) : fp_number_origin(elements);
    probe->site.form = FP_FORM_ROWS;
    probe->site.size = (uint16_t)FP_MIN(row_bytes, FP_CELL_BYTES);
    probe->site.order = FP_ORDER_WEAK;
    probe->site.modifiers |= FP_MOD_COLLECTIVE;
    probe->site.shape = (struct fp_site_shape){
        .rows = (uint16_t)(by_column ? width : height), .row_bytes = (uint16_t)row_bytes, .element_bits = opcode->bits};
    return true;
}

static void add_matrix(struct fp_planner *planner, enum fp_op op, uint32_t operand, struct fp_site_shape shape)
{
    struct fp_probe *probe = fp_planner_add(planner, op, FP_FORM_MATRIX);
    probe->a = fp_planner_value(planner, operand, 64);
    probe->site.shape = shape;
}

/* The operands are D, A, B, two for a sparse A, three scales, and whether each matrix in shared memory is transposed.
 * Only one of 16-bit elements can be. */
bool fp_plan_wgmma(struct fp_planner *planner)
{
    uint16_t columns = planner->opcode->n;
    if (!columns || columns > FP_MAX_MATRIX_ROWS)
        return false;
    bool sparse = fp_planner_has(planner, FP_HAS_SPARSE), a_is_shared = !fp_token_is(fp_planner_token(planner, 1), "{");
    uint32_t transpositions = 6U + 2U * sparse;
    struct fp_site_shape a = {WGMMA_ROWS, FP_MATRIX_ROW_BYTES, .element_bits = 16, .by_quarters = true},
                         b = {columns, (uint16_t)(FP_MATRIX_ROW_BYTES << sparse), .element_bits = 16};
    a.transposed = fp_token_number(fp_planner_token(planner, transpositions));
    b.transposed = fp_token_number(fp_planner_token(planner, transpositions + a_is_shared));
    if (a_is_shared)
        add_matrix(planner, FP_OP_WGMMA_READ, 1, a);
    add_matrix(planner, FP_OP_WGMMA_READ, 2, b);
    return true;
}

/* An address in tensor memory stands in brackets, and has no state space. */
static struct fp_origin tmem_address(const struct fp_planner *planner, uint32_t operand)
{
    if (!fp_token_is(fp_planner_token(planner, operand), "["))
        return fp_planner_value(planner, operand, 32);
    return (struct fp_origin){.kind = FP_FROM_ADDRESS, .operand = fp_planner_operand(planner, operand)};
}

static void add_mma_operand(struct fp_planner *planner, enum fp_op op, enum fp_mma_operand which, uint32_t operand)
{
    struct fp_probe *probe = fp_planner_add(planner, op, FP_FORM_MMA);
    bool is_shared = which == FP_MMA_SHARED_A || which == FP_MMA_B;
    probe->a = is_shared ? fp_planner_value(planner, operand, 64) : tmem_address(planner, operand);
    probe->b = fp_planner_value(planner, 3U + fp_planner_has(planner, FP_HAS_SPARSE), 32);
    probe->site.shape = (struct fp_site_shape){.element_bits = planner->opcode->bits,
                                               .mode = which,
                                               .paired = fp_planner_has(planner, FP_HAS_PAIR),
                                               .stationary = fp_planner_has(planner, FP_HAS_STATIONARY)};
}

/* The operands are D, A, B, the metadata of a sparse A, the instruction descriptor, and any scales of A and of B. */
bool fp_plan_mma(struct fp_planner *planner)
{
    bool sparse = fp_planner_has(planner, FP_HAS_SPARSE), a_is_shared = !fp_token_is(fp_planner_token(planner, 1), "[");
    if (planner->statement->operand_count < 5U + sparse || !planner->opcode->bits)
        return false;
    add_mma_operand(planner, fp_planner_has(planner, FP_HAS_SHIFT) ? FP_OP_MMA_WRITE : FP_OP_MMA_READ,
                    a_is_shared ? FP_MMA_SHARED_A : FP_MMA_TENSOR_A, 1);
    add_mma_operand(planner, FP_OP_MMA_READ, FP_MMA_B, 2);
    if (sparse)
        add_mma_operand(planner, FP_OP_MMA_READ, FP_MMA_METADATA, 3);
    if (fp_planner_has(planner, FP_HAS_BLOCK_SCALE)) {
        add_mma_operand(planner, FP_OP_MMA_READ, FP_MMA_SCALE_A, 4U + sparse);
        add_mma_operand(planner, FP_OP_MMA_READ, FP_MMA_SCALE_B, 5U + sparse);
    }
    add_mma_operand(planner, FP_OP_MMA_WRITE, FP_MMA_D, 0);
    return true;
}

static struct fp_probe *add_tile(struct fp_planner *planner, enum fp_op op, uint32_t operand, unsigned lanes,
                                 unsigned row_bytes)
{
    struct fp_probe *probe = fp_planner_add(planner, op, FP_FORM_TMEM);
    probe->a = tmem_address(planner, operand);
    probe->site.shape = (struct fp_site_shape){(uint16_t)lanes, (uint16_t)row_bytes,
                                               .paired = op == FP_OP_MMA_WRITE && fp_planner_has(planner, FP_HAS_PAIR)};
    return probe;
}

/* Fewer rows than lanes are repeated in each quarter, but 4 rows go to one lane of each. */
bool fp_plan_mma_copy(struct fp_planner *planner)
{
    uint16_t rows = planner->opcode->m, row_bytes = planner->opcode->n / 8;
    if (!rows || rows > FP_TENSOR_LANES || (row_bytes != FP_CELL_BYTES && row_bytes != FP_MATRIX_ROW_BYTES))
        return false;
    add_matrix(planner, FP_OP_MMA_READ, 1,
               (struct fp_site_shape){rows, row_bytes, .paired = fp_planner_has(planner, FP_HAS_PAIR)});
    add_tile(planner, FP_OP_MMA_WRITE, 0, rows < 32 ? FP_TENSOR_LANES / 2 : FP_TENSOR_LANES, row_bytes);
    return true;
}

bool fp_plan_mma_shift(struct fp_planner *planner)
{
    add_tile(planner, FP_OP_MMA_WRITE, 0, FP_TENSOR_LANES, FP_MATRIX_ROW_BYTES);
    return true;
}

/* Only the lower half of a generic address counts, and Triton gives no more than that. */
bool fp_plan_mma_commit(struct fp_planner *planner)
{
    struct fp_probe *probe = fp_planner_add_addressed(planner, FP_OP_MMA_COMMIT, 0, 0);
    probe->a.space = FP_SPACE_SHARED;
    if (fp_planner_has(planner, FP_HAS_MULTICAST)) {
        probe->site.form = FP_FORM_ARRIVAL;
        probe->b = fp_planner_value(planner, 1, 16);
    }
    return true;
}

/* A load has its registers first, and with .red another result. The offset of a second half follows the address. */
bool fp_plan_tmem_access(struct fp_planner *planner)
{
    const struct fp_ptx_opcode *opcode = planner->opcode;
    uint32_t operand = (opcode->row->op == FP_OP_TMEM_READ) + fp_planner_has(planner, FP_HAS_RED);
    unsigned row_bytes = opcode->n / 8U * opcode->repeats << fp_planner_has(planner, FP_HAS_PACKING);
    if ((opcode->m != 16 && opcode->m != 32) || row_bytes - 1 >= FP_TENSOR_COLUMNS * COLUMN_BYTES)
        return false;
    add_tile(planner, opcode->row->op, operand, opcode->m, row_bytes);
    if (fp_planner_has(planner, FP_HAS_TWO_HALVES))
        add_tile(planner, opcode->row->op, operand, opcode->m, row_bytes)->site.shape.first =
            (uint16_t)fp_token_number(fp_planner_token(planner, operand + 1));
    return true;
}

/* The warp writes the address of the columns to shared memory. */
bool fp_plan_tmem_alloc(struct fp_planner *planner)
{
    struct fp_probe *probe = fp_planner_add_addressed(planner, FP_OP_STORE, 0, 0);
    probe->lanes = 1;
    probe->site.size = sizeof(uint32_t);
    probe->site.order = FP_ORDER_WEAK;
    probe->site.modifiers |= FP_MOD_COLLECTIVE | FP_MOD_COLUMNS;
    return true;
}

/* Another block may get the columns at once, so this counts as a write of them. */
bool fp_plan_tmem_free(struct fp_planner *planner)
{
    add_tile(planner, FP_OP_TMEM_WRITE, 0, FP_TENSOR_LANES, 0)->b = fp_planner_value(planner, 1, 32);
    fp_planner_add(planner, FP_OP_TMEM_WAIT, FP_FORM_BARE)->timing = FP_AFTER;
    return true;
}

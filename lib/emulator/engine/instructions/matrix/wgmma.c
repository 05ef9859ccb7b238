/* wgmma. Each warp computes its 16 rows as it issues the instruction. A wait then holds it until the other warps of its
 * warpgroup have done theirs, since a program may let one thread give up the operands for all of them. */
#include "lib/emulator/engine/instructions/matrix/operands.h"
#include "lib/emulator/engine/run/paths.h"

enum { WARPS_IN_GROUP = 4 };

/* A uop's refs. Its list has D, then C, then any registers of A. */
enum { A_DESCRIPTOR = 0, B_DESCRIPTOR = 2, METADATA = 4, SELECTOR, KEEPS_C };

struct group_product {
    struct fp_product product;
    unsigned n, results;
    bool a_is_shared, a_transposed, b_transposed;
};

static const struct fp_uop *multiply_quarter(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    const struct group_product *form = uop->detail;
    const struct fp_product *product = &form->product;
    unsigned lane = fp_first_lane(mask);
    struct fp_portion quarter = {exec->warp->index % WARPS_IN_GROUP * FP_TILE_ROWS, FP_TILE_ROWS};
    struct fp_shared_rows a = {.rows = quarter, .words = FP_ROW_WORDS},
                          b = {.rows = {0, form->n}, .words = product->words};
    if ((form->a_is_shared && !fp_place_shared_rows(exec, uop, lane, fp_wide_at(exec, uop->refs + A_DESCRIPTOR, lane),
                                                    form->a_transposed * sizeof(uint16_t), &a)) ||
        !fp_place_shared_rows(exec, uop, lane, fp_wide_at(exec, uop->refs + B_DESCRIPTOR, lane),
                              form->b_transposed * sizeof(uint16_t), &b))
        return NULL;
    struct fp_tile tile;
    struct fp_column columns[FP_MAX_MATRIX_ROWS];
    _Alignas(64) uint32_t words[FP_MAX_MATRIX_ROWS * FP_MOST_K_WORDS];
    if (form->a_is_shared)
        fp_read_shared_tiles(&a, &tile);
    else
        fp_gather_a(exec, product, uop->list + 2 * (size_t)form->results, 2, &tile);
    if (product->sparse)
        fp_spread_sparse(product, fp_row_at(exec, uop->refs[METADATA]), fp_row_at(exec, uop->refs[SELECTOR])[lane],
                         &tile);
    fp_read_shared_rows(&b, words);
    fp_gather_c(exec, product, uop->list + form->results, 2, form->n, columns);
    bool keeps_c = *fp_predicate_at(exec, uop->refs[KEEPS_C]) >> lane & 1;
    product->functions->multiply(product, &tile, 1, &(struct fp_b_matrix){words, form->b_transposed, form->n, NULL},
                                 &(struct fp_accumulators){columns, 0, 1, keeps_c});
    fp_scatter_d(exec, product, uop->list, 2, form->n, columns);
    return uop + 1;
}

/* An operand that must be one of two numbers. Returns whether it is the second. */
static bool read_choice(struct fp_decoder *decoder, unsigned operand, int32_t first, int32_t second)
{
    int32_t number = (int32_t)fp_read_number(decoder, fp_take_operand(decoder, operand), FP_B32);
    if (number != first && number != second)
        fp_refuse_instruction(decoder, "operand %u is neither %d nor %d", operand + 1, first, second);
    return number == second;
}

/* The signs of floats, and then whether each matrix of 16-bit elements in shared memory is transposed. */
static void read_choices(struct fp_decoder *decoder, unsigned operand, struct group_product *form)
{
    if (form->product.d == FP_ELEMENT_S32)
        return;
    form->product.negates = read_choice(decoder, operand, 1, -1) != read_choice(decoder, operand + 1, 1, -1);
    if (fp_element_bits(form->product.a) != 16)
        return;
    form->a_transposed = form->a_is_shared && read_choice(decoder, operand + 2, 0, 1);
    form->b_transposed = read_choice(decoder, operand + 2 + form->a_is_shared, 0, 1);
}

static void decode_product(struct fp_decoder *decoder)
{
    struct fp_extents extents = fp_take_extents(decoder);
    struct group_product form = {.n = extents.n,
                                 .a_is_shared = !fp_span_starts(decoder, fp_take_operand(decoder, 1), "{")};
    struct fp_product *product = &form.product;
    product->sparse = fp_take(decoder, "sp");
    product->c = product->d = fp_take_element(decoder);
    product->a = fp_take_element(decoder);
    product->b = fp_take_element(decoder);
    fp_complete_product(decoder, product, extents.k);
    if (extents.m != WARPS_IN_GROUP * FP_TILE_ROWS || form.n % FP_GROUP_ROWS || form.n > FP_MAX_MATRIX_ROWS ||
        product->words >> product->sparse != FP_ROW_WORDS)
        fp_refuse_instruction(decoder, "the emulator knows no matrix product of this shape");
    if (decoder->refusal)
        return;
    form.results = form.n * fp_element_bits(product->d) / 64;
    fp_ref inputs[FP_MOST_FRAGMENT_ROWS + FP_QUAD],
        *end = fp_read_fragment(decoder, 0, product->c, form.results, inputs);
    if (!form.a_is_shared)
        end = fp_read_fragment(decoder, 1, product->a, FP_QUAD, end);
    struct fp_value a = form.a_is_shared ? fp_read(decoder, 1, FP_B64) : FP_NOTHING, b = fp_read(decoder, 2, FP_B64);
    fp_ref refs[KEEPS_C + 1] = {a.low, a.high, b.low, b.high};
    unsigned operand = 3;
    for (unsigned i = METADATA; product->sparse && i <= SELECTOR; i++)
        refs[i] = fp_read(decoder, operand++, FP_B32).low;
    refs[KEEPS_C] = fp_read(decoder, operand, FP_PRED).low;
    read_choices(decoder, operand + 1, &form);
    struct fp_uop *uop = fp_emit(decoder, multiply_quarter);
    memcpy(uop->refs, refs, sizeof refs);
    uop->detail = fp_keep(decoder, &form, sizeof form);
    fp_list_fragments(decoder, uop, form.results, inputs, (size_t)(end - inputs));
    fp_write_fragment(decoder, product->d, form.results);
}

static const struct fp_uop *commit_group(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    (void)mask;
    exec->warp->product_groups++;
    exec->changed = true;
    return uop + 1;
}

/* `number` is how many of the newest groups may stay in flight. */
static const struct fp_uop *wait_for_group(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    (void)mask;
    uint32_t first = exec->warp->index / WARPS_IN_GROUP * WARPS_IN_GROUP;
    for (uint32_t i = first; i < FP_MIN(first + WARPS_IN_GROUP, exec->grid->warp_count); i++) {
        const struct fp_warp *other = &exec->block->warps[i];
        if (other->live && (int32_t)(exec->warp->product_groups - other->product_groups) > (int32_t)uop->number)
            return fp_try_again(exec, uop);
    }
    return uop + 1;
}

static void decode_wgmma(struct fp_decoder *decoder)
{
    enum { PRODUCT, COMMIT, WAIT };
    unsigned action = fp_take_one(decoder, "mma_async commit_group wait_group fence");
    fp_take_aligned(decoder);
    if (action == PRODUCT) {
        decode_product(decoder);
    } else if (action == COMMIT) {
        fp_emit(decoder, commit_group);
    } else if (action == WAIT) {
        uint64_t pending = fp_read_number(decoder, fp_take_operand(decoder, 0), FP_B32);
        fp_emit(decoder, wait_for_group)->number = pending;
    }
}

const struct fp_instruction fp_wgmma_instructions[] = {
    {"wgmma", decode_wgmma, 0, NULL},
    {0},
};

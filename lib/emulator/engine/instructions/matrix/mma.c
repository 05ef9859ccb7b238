/* mma and wmma.mma. A fragment of wmma is made of those of mma, with the tiles along M outermost. */
#include "lib/emulator/engine/instructions/matrix/mma.h"

enum { MOST_TILES = FP_MOST_WARP_EXTENT / FP_TILE_ROWS, MOST_ROWS = 16, QUAD_PAIRS = 4 };

/* A uop's refs. Scales are a register, the first of its bytes that counts, and the lane of each quad that has it. */
enum { METADATA, SELECTOR, A_SCALES, B_SCALES = A_SCALES + 3 };

static uint32_t scales_at(const struct fp_exec *exec, const fp_ref *refs, unsigned quad, unsigned lanes, unsigned lane)
{
    unsigned chosen = fp_row_at(exec, refs[2])[0] * lanes % FP_QUAD;
    return fp_row_at(exec, refs[0])[quad * FP_QUAD + chosen + lane] >> fp_row_at(exec, refs[1])[0] % 4 * 8;
}

static const struct fp_uop *multiply_fragments(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    (void)mask;
    const struct fp_warp_product *form = uop->detail;
    const struct fp_product *product = &form->product;
    unsigned m = form->extents.m, n = form->extents.n, halves = m > FP_GROUP_ROWS ? 2 : 1;
    unsigned tile_count = (m + FP_GROUP_ROWS) / FP_TILE_ROWS;
    struct fp_tile tiles[MOST_TILES];
    struct fp_column columns[FP_MOST_WARP_EXTENT];
    _Alignas(64) uint32_t words[FP_MOST_WARP_EXTENT * FP_MOST_K_WORDS];
    uint32_t b_scales[FP_GROUP_ROWS];
    for (size_t i = 0; i < tile_count; i++) {
        fp_gather_a(exec, product, uop->list + form->starts[FP_FRAGMENT_A] + i * product->words / 2, halves, &tiles[i]);
        fp_gather_c(exec, product,
                    uop->list + form->starts[FP_FRAGMENT_C] + i * fp_fragment_rows(FP_TILE_ROWS, n, product->c), halves,
                    n, columns + i * n);
    }
    const fp_ref *b_rows = uop->list + form->starts[FP_FRAGMENT_B];
    for (size_t first = 0, length = product->words; first < n; first += FP_GROUP_ROWS)
        for (size_t word = 0; word < length; word += FP_QUAD) {
            const uint32_t *quads = fp_row_at(exec, *b_rows++);
            for (size_t row = 0; row < FP_GROUP_ROWS; row++)
                memcpy(&words[(first + row) * length + word], quads + row * FP_QUAD, FP_QUAD * sizeof *words);
        }
    if (product->sparse)
        fp_spread_sparse(product, fp_row_at(exec, uop->refs[METADATA]), fp_row_at(exec, uop->refs[SELECTOR])[0], tiles);
    for (unsigned row = 0; product->scale_blocks && row < FP_TILE_ROWS; row++) {
        tiles->scales[row] = scales_at(exec, uop->refs + A_SCALES, row % FP_GROUP_ROWS, 2, row / FP_GROUP_ROWS);
        b_scales[row / 2] = scales_at(exec, uop->refs + B_SCALES, row / 2, 1, 0);
    }
    product->functions->multiply(product, tiles, tile_count, &(struct fp_b_matrix){words, false, n, b_scales},
                                 &(struct fp_accumulators){columns, n, 1, 1});
    for (size_t i = 0; i < tile_count; i++)
        fp_scatter_d(exec, product, uop->list + i * fp_fragment_rows(FP_TILE_ROWS, n, product->d), halves, n,
                     columns + i * n);
    return uop + 1;
}

static void read_scales(struct fp_decoder *decoder, unsigned operand, fp_ref *refs)
{
    struct fp_value selectors[2];
    fp_read_fragment(decoder, operand, FP_ELEMENT_S32, 1, refs);
    fp_read_vector(decoder, fp_take_operand(decoder, operand + 1), FP_B16, 2, selectors);
    refs[1] = selectors[0].low;
    refs[2] = selectors[1].low;
}

/* Checks the form, and returns the handler for it. */
static fp_handler *choose_handler(struct fp_decoder *decoder, struct fp_warp_product *form, bool is_wmma)
{
    struct fp_product *product = &form->product;
    struct fp_extents extents = form->extents;
    bool is_small = extents.n == FP_GROUP_ROWS && (extents.m == FP_GROUP_ROWS || extents.m == FP_TILE_ROWS);
    bool is_large = is_wmma && extents.m * extents.n == 256 && extents.m >= FP_GROUP_ROWS && extents.n >= FP_GROUP_ROWS;
    bool is_plain = !product->sparse && !product->scale_blocks;
    if (!(is_small || is_large) || (!is_plain && extents.m != FP_TILE_ROWS))
        fp_refuse_instruction(decoder, "the emulator knows no matrix product of this shape");
    if (!is_wmma && is_plain && product->a == FP_ELEMENT_F16 && extents.m == FP_GROUP_ROWS && extents.k == FP_QUAD) {
        fp_complete_product(decoder, product, 2 * extents.k);
        return fp_multiply_in_quad_pairs;
    }
    if (!is_wmma && (form->a_by_column || form->b_by_row))
        fp_refuse_instruction(decoder, "the emulator knows this shape only with .row.col");
    if (is_plain && is_small && extents.k % FP_QUAD == 0 && extents.k <= MOST_ROWS && product->a == FP_ELEMENT_F64 &&
        product->b == product->a && product->c == product->a && product->d == product->a)
        return fp_multiply_doubles;
    fp_complete_product(decoder, product, extents.k);
    return multiply_fragments;
}

static void emit_product(struct fp_decoder *decoder, struct fp_warp_product *form, bool is_wmma)
{
    const struct fp_product *product = &form->product;
    struct fp_extents extents = form->extents;
    fp_handler *run = choose_handler(decoder, form, is_wmma);
    if (decoder->refusal)
        return;
    const enum fp_element elements[] = {product->d, product->a, product->b, product->c};
    unsigned products = run == fp_multiply_in_quad_pairs ? QUAD_PAIRS : 1;
    unsigned counts[] = {fp_fragment_rows(products * extents.m, extents.n, product->d),
                         fp_fragment_rows(products * extents.m, extents.k >> product->sparse, product->a),
                         fp_fragment_rows(products * extents.n, extents.k, product->b),
                         fp_fragment_rows(products * extents.m, extents.n, product->c)};
    fp_ref inputs[3 * 2 * MOST_ROWS], *end = inputs, refs[FP_UOP_REFS] = {0};
    for (unsigned i = FP_FRAGMENT_A; i < FP_FRAGMENTS; i++) {
        form->starts[i] = counts[FP_FRAGMENT_D] + (unsigned)(end - inputs);
        bool repeats = is_wmma && i != FP_FRAGMENT_C;
        end = fp_read_fragment(decoder, i, elements[i],
                               repeats ? fp_wmma_factor_rows(counts[i], elements[i]) : counts[i], end);
    }
    for (unsigned i = METADATA; product->sparse && i <= SELECTOR; i++)
        fp_read_fragment(decoder, FP_FRAGMENTS + i, FP_ELEMENT_S32, 1, refs + i);
    if (product->scale_blocks) {
        read_scales(decoder, FP_FRAGMENTS + 2 * product->sparse, refs + A_SCALES);
        read_scales(decoder, FP_FRAGMENTS + 2 * product->sparse + 2, refs + B_SCALES);
    }
    struct fp_uop *uop = fp_emit(decoder, run);
    memcpy(uop->refs, refs, sizeof refs);
    uop->detail = fp_keep(decoder, form, sizeof *form);
    if (run == fp_multiply_doubles)
        uop->mode = fp_take_or_first(decoder, "rn rz rm rp");
    fp_list_fragments(decoder, uop, counts[FP_FRAGMENT_D], inputs, (size_t)(end - inputs));
    fp_write_fragment(decoder, product->d, counts[FP_FRAGMENT_D]);
}

/* Up to the type of A. */
static struct fp_warp_product begin_product(struct fp_decoder *decoder)
{
    struct fp_warp_product form = {.extents = fp_take_extents(decoder)};
    fp_take_aligned(decoder);
    form.a_by_column = fp_take_one(decoder, "row col");
    form.b_by_row = fp_take_one(decoder, "col row");
    form.product.d = fp_take_element(decoder);
    form.product.a = fp_take_element(decoder);
    return form;
}

static void take_kind(struct fp_decoder *decoder, struct fp_product *product)
{
    enum { MXF8F6F4 = 1, MXF4 };
    int kind = fp_take_any(decoder, "kind::f8f6f4 kind::mxf8f6f4 kind::mxf4 kind::mxf4nvf4");
    if (kind >= MXF4 && product->a == FP_ELEMENT_E2M1 && product->b == FP_ELEMENT_E2M1)
        product->a = product->b = FP_ELEMENT_PACKED_E2M1;
    if (kind < MXF8F6F4)
        return;
    product->scale_blocks = fp_take_scale_blocks(decoder, kind >= MXF4);
    product->scale_format = fp_take_one(decoder, "ue8m0 ue4m3") ? FP_E4M3 : FP_UE8M0;
}

static void decode_mma(struct fp_decoder *decoder)
{
    struct fp_warp_product form = begin_product(decoder);
    form.product.b = fp_take_element(decoder);
    form.product.c = fp_take_element(decoder);
    form.product.sparse = fp_take(decoder, "sp sp::ordered_metadata");
    take_kind(decoder, &form.product);
    emit_product(decoder, &form, false);
}

/* With factors of f16, it names only the types of D and C. */
static void decode_wmma(struct fp_decoder *decoder)
{
    fp_take_one(decoder, "mma");
    struct fp_warp_product form = begin_product(decoder);
    if (fp_has(decoder, FP_ELEMENT_NAMES)) {
        form.product.b = fp_take_element(decoder);
        form.product.c = fp_take_element(decoder);
    } else {
        form.product.c = form.product.a;
        form.product.a = form.product.b = FP_ELEMENT_F16;
    }
    emit_product(decoder, &form, true);
}

const struct fp_instruction fp_mma_instructions[] = {
    {"mma", decode_mma, 0, NULL},
    {"wmma", decode_wmma, 0, "mma"},
    {0},
};

/* tcgen05.mma. One thread issues the whole product, for its block or for a pair. Each block of a pair has half of the
 * rows of A and D, and lends half of B to both. A D with fewer rows than tensor memory has lanes is either folded, so
 * that its later columns lie in further lanes, or has only one half of each quarter. */
#include "lib/emulator/engine/instructions/matrix/tensor_memory.h"
#include "lib/emulator/engine/run/async.h"
#include "lib/emulator/engine/run/fault.h"

/* A uop's refs. Its list has the words of the mask of lanes that stay as they are. */
enum { A_OPERAND = 0, B_DESCRIPTOR = 2, D_ADDRESS = 4, DESCRIPTOR, METADATA, A_SCALES, B_SCALES, KEEPS_C };

enum { MASK_WORDS = FP_TENSOR_LANES / 32, MOST_WEIGHT_SHIFT = 15 };

enum kind { KIND_F16, KIND_TF32, KIND_I8, KIND_F8F6F4, KIND_MXF8F6F4, KIND_MXF4, KIND_MXF4NVF4 };

/* What the opcode says. */
struct mma_form {
    const struct fp_matrix_functions *functions;
    enum kind kind;
    unsigned scale_blocks;
    bool paired, stationary, sparse, a_is_shared;
    float weight;
};

struct tensor_mma {
    const struct mma_form *form;
    struct fp_product product;
    struct fp_mma_shape shape;
    struct fp_resident_block *blocks;
    struct fp_shared_rows a, b;
    uint32_t descriptor;
    uint32_t a_address, d_address, metadata, a_scales, b_scales;
    uint32_t frozen_lanes[2 * MASK_WORDS];
    float weight;
};

static uint32_t field(const struct tensor_mma *mma, unsigned shift, unsigned width)
{
    return mma->descriptor >> shift & ((1U << width) - 1);
}

static unsigned folds_of(const struct tensor_mma *mma)
{
    return mma->shape.n / mma->shape.d_columns;
}

/* The 16 lanes, counted in sixteens, that have a tile of the matrix at this address. */
static unsigned half_for(const struct tensor_mma *mma, uint32_t address, unsigned fold, unsigned tile)
{
    return mma->shape.half_lanes ? 2 * tile + fp_tensor_half(address) : fold * mma->shape.a_rows / FP_TILE_ROWS + tile;
}

/* With wide elements the selector picks a column. Otherwise a row has two. */
static void spread_tile(const struct tensor_mma *mma, struct fp_resident_block *block, unsigned half,
                        struct fp_tile *tile)
{
    const union fp_tensor_column *columns = fp_tensor_columns(block, mma->metadata);
    uint32_t quads[FP_LANES];
    for (unsigned lane = 0; lane < FP_LANES; lane++)
        quads[lane] = columns[lane / 2 % 2].halves[half].row[lane / FP_QUAD + lane % 2 * FP_GROUP_ROWS];
    fp_spread_sparse(&mma->product, quads, field(mma, 0, 2), tile);
}

/* Each quarter has all the scales that it needs, 32 to a column. */
static uint32_t scales_of(struct fp_resident_block *block, uint32_t address, unsigned first_lane, unsigned row,
                          unsigned byte)
{
    return fp_tensor_columns(block, address)[row / FP_LANES].lane[first_lane / FP_LANES * FP_LANES + row % FP_LANES] >>
           8 * byte;
}

static void read_tiles(const struct tensor_mma *mma, unsigned rank, unsigned fold, struct fp_tile *tiles)
{
    struct fp_resident_block *block = &mma->blocks[rank];
    struct fp_shared_rows a = mma->a;
    a.memory = block->shared;
    if (mma->form->a_is_shared)
        fp_read_shared_tiles(&a, tiles);
    for (unsigned i = 0; i < mma->shape.a_rows / FP_TILE_ROWS; i++) {
        unsigned half = half_for(mma, mma->d_address, fold, i);
        for (unsigned word = 0; !mma->form->a_is_shared && word < FP_ROW_WORDS; word++)
            tiles[i].words[word] =
                fp_tensor_columns(block, mma->a_address)[word].halves[half_for(mma, mma->a_address, fold, i)];
        if (mma->product.sparse)
            spread_tile(mma, block, half_for(mma, mma->metadata, fold, i), &tiles[i]);
        for (unsigned row = 0; mma->product.scale_blocks && row < FP_TILE_ROWS; row++)
            tiles[i].scales[row] =
                scales_of(block, mma->a_scales, half * FP_TILE_ROWS, i * FP_TILE_ROWS + row, field(mma, 29, 2));
        tiles[i].frozen_rows = (uint16_t)(mma->frozen_lanes[rank * MASK_WORDS + half / 2] >> half % 2 * FP_TILE_ROWS);
    }
}

static void finish_product(struct fp_exec *exec, const void *data)
{
    (void)exec;
    const struct tensor_mma *mma = data;
    const struct fp_mma_shape *shape = &mma->shape;
    struct fp_tile tiles[FP_MOST_TILES];
    _Alignas(64) uint32_t words[FP_MAX_MATRIX_ROWS * FP_MOST_K_WORDS];
    uint32_t scales[FP_MAX_MATRIX_ROWS];
    struct fp_shared_rows b = mma->b;
    for (size_t rank = 0; rank <= mma->form->paired; rank++) {
        b.memory = mma->blocks[rank].shared;
        fp_read_shared_rows(&b, words + rank * shape->b_rows * b.words);
    }
    for (unsigned rank = 0; rank <= mma->form->paired; rank++)
        for (unsigned fold = 0; fold < folds_of(mma); fold++) {
            struct fp_resident_block *block = &mma->blocks[rank];
            read_tiles(mma, rank, fold, tiles);
            for (unsigned n = 0; mma->product.scale_blocks && n < shape->d_columns; n++)
                scales[n] = scales_of(block, mma->b_scales, fold * shape->a_rows, n, field(mma, 4, 2));
            struct fp_b_matrix part = {words + (size_t)fold * shape->d_columns * b.words, shape->b_transposed,
                                       shape->d_columns, scales};
            struct fp_accumulators d = {
                &fp_tensor_columns(block, mma->d_address)->halves[half_for(mma, mma->d_address, fold, 0)],
                1U + shape->half_lanes, FP_TENSOR_LANES / FP_TILE_ROWS, mma->weight};
            mma->product.functions->multiply(&mma->product, tiles, shape->a_rows / FP_TILE_ROWS, &part, &d);
        }
}

/* The type of a factor, or FP_ELEMENT_F64 if the kind has none with this number. */
static enum fp_element element_numbered(enum kind kind, uint32_t number)
{
    switch (kind) {
    case KIND_F16:
        return number < 2 ? FP_ELEMENT_F16 + number : FP_ELEMENT_F64;
    case KIND_TF32:
        return number == 2 ? FP_ELEMENT_TF32 : FP_ELEMENT_F64;
    case KIND_I8:
        return number < 2 ? FP_ELEMENT_U8 + number : FP_ELEMENT_F64;
    case KIND_F8F6F4:
    case KIND_MXF8F6F4:
        return number == 2 || number > 5 ? FP_ELEMENT_F64 : FP_ELEMENT_E4M3 + number - (number > 2);
    default:
        return number == 1 ? FP_ELEMENT_PACKED_E2M1 : FP_ELEMENT_F64;
    }
}

/* Returns whether the emulator knows what the instruction descriptor asks for. */
static bool read_descriptor(struct tensor_mma *mma)
{
    static const enum fp_element sums[] = {FP_ELEMENT_F16, FP_ELEMENT_F32, FP_ELEMENT_S32, FP_ELEMENT_F64};
    const struct mma_form *form = mma->form;
    const struct fp_mma_shape *shape = &mma->shape;
    enum fp_element sum = form->scale_blocks ? FP_ELEMENT_F32 : sums[field(mma, 4, 2)];
    mma->product = (struct fp_product){.functions = form->functions,
                                       .a = element_numbered(form->kind, field(mma, 7, 3)),
                                       .b = element_numbered(form->kind, field(mma, 10, 3)),
                                       .c = sum,
                                       .d = sum,
                                       .words = FP_ROW_WORDS << form->sparse,
                                       .sparse = form->sparse,
                                       .negates = field(mma, 13, 1) != field(mma, 14, 1),
                                       .saturates = field(mma, 3, 1),
                                       .scale_blocks = form->scale_blocks,
                                       .scale_format = field(mma, 23, 1) ? FP_UE8M0 : FP_E4M3};
    /* The low bits of M, and the top one, mean something else with scales: that one lengthens K. */
    if (!fp_mma_shape(mma->descriptor, form->paired, form->stationary, &mma->shape) || !fp_types_suit(&mma->product) ||
        field(mma, 2, 1) != form->sparse || shape->d_columns % FP_GROUP_ROWS)
        return false;
    if (form->scale_blocks && (field(mma, 31, 1) || shape->half_lanes))
        return false;
    return (form->kind < KIND_MXF4 || !(shape->a_transposed || shape->b_transposed)) &&
           (form->a_is_shared || (!shape->a_transposed && (!form->stationary || folds_of(mma) == 1)));
}

static bool place_factor(struct fp_exec *exec, const struct fp_uop *uop, unsigned lane, struct tensor_mma *mma,
                         bool is_b)
{
    enum fp_element element = is_b ? mma->product.b : mma->product.a;
    struct fp_shared_rows *matrix = is_b ? &mma->b : &mma->a;
    matrix->rows = (struct fp_portion){0, is_b ? mma->shape.b_rows : mma->shape.a_rows};
    matrix->words = is_b ? mma->product.words : FP_ROW_WORDS;
    matrix->packed_bits = element == FP_ELEMENT_E2M1                                 ? 4
                          : element == FP_ELEMENT_E2M3 || element == FP_ELEMENT_E3M2 ? 6
                                                                                     : 0;
    bool transposed = is_b ? mma->shape.b_transposed : mma->shape.a_transposed;
    return fp_place_shared_rows(exec, uop, lane, fp_wide_at(exec, uop->refs + (is_b ? B_DESCRIPTOR : A_OPERAND), lane),
                                transposed ? fp_element_bits(element) / 8 : 0, matrix);
}

static bool place_operands(struct fp_exec *exec, const struct fp_uop *uop, unsigned lane, struct tensor_mma *mma)
{
    const struct fp_mma_shape *shape = &mma->shape;
    bool scales = mma->product.scale_blocks;
    const uint32_t spans[][2] = {{mma->d_address, shape->d_columns},
                                 {mma->a_address, FP_ROW_WORDS},
                                 {mma->metadata, 2},
                                 {mma->a_scales, shape->a_rows / FP_LANES},
                                 {mma->b_scales, scales ? (shape->d_columns + FP_LANES - 1) / FP_LANES : 0}};
    for (size_t i = 0; i < FP_COUNT(spans); i++)
        if (!fp_check_tensor_columns(exec, uop, lane, spans[i][0], spans[i][1]))
            return false;
    return (mma->blocks = fp_first_of_group(exec, uop, lane, mma->form->paired)) &&
           (!mma->form->a_is_shared || place_factor(exec, uop, lane, mma, false)) &&
           place_factor(exec, uop, lane, mma, true);
}

static const struct fp_uop *issue_products(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    /* Programs put the number of a scale's byte in the top bits of its address too, where it has no effect. */
    const uint32_t address_bits = 0x00ffffff;
    const struct mma_form *form = uop->detail;
    FP_EACH_LANE (lane, mask) {
        struct tensor_mma mma = {.form = form,
                                 .descriptor = fp_row_at(exec, uop->refs[DESCRIPTOR])[lane],
                                 .a_address = form->a_is_shared ? 0 : fp_row_at(exec, uop->refs[A_OPERAND])[lane],
                                 .d_address = fp_row_at(exec, uop->refs[D_ADDRESS])[lane],
                                 .metadata = fp_row_at(exec, uop->refs[METADATA])[lane] & address_bits,
                                 .a_scales = fp_row_at(exec, uop->refs[A_SCALES])[lane] & address_bits,
                                 .b_scales = fp_row_at(exec, uop->refs[B_SCALES])[lane] & address_bits,
                                 .weight = *fp_predicate_at(exec, uop->refs[KEEPS_C]) >> lane & 1 ? form->weight : 0};
        for (unsigned i = 0; i < uop->list_count; i++)
            mma.frozen_lanes[i] = fp_row_at(exec, uop->list[i])[lane];
        if (!read_descriptor(&mma))
            return fp_fault(exec, uop, lane, FP_GRID_REFUSED,
                            "gives the instruction descriptor 0x%08x, whose product the emulator does not know",
                            mma.descriptor);
        if (!place_operands(exec, uop, lane, &mma))
            return NULL;
        fp_issue_async(exec, 1U << lane,
                       &(struct fp_async_work){finish_product, &mma, sizeof mma, FP_TENSOR_CORE_GROUP, true});
    }
    return uop + 1;
}

/* A collector only lets the hardware skip a read. */
static void take_collector(struct fp_decoder *decoder)
{
#define USES(buffer)                                                                                           \
    "collector::" buffer "::fill collector::" buffer "::use collector::" buffer "::lastuse collector::" buffer \
    "::discard"
    fp_take(decoder, USES("a") " " USES("b0") " " USES("b1") " " USES("b2") " " USES("b3"));
#undef USES
}

static struct mma_form take_form(struct fp_decoder *decoder)
{
    struct mma_form form = {.functions = decoder->vector->matrices, .paired = fp_take_pair(decoder), .weight = 1};
    fp_take_one(decoder, "mma");
    take_collector(decoder);
    form.kind =
        fp_take_one(decoder, "kind::f16 kind::tf32 kind::i8 kind::f8f6f4 kind::mxf8f6f4 kind::mxf4 kind::mxf4nvf4");
    form.stationary = fp_take(decoder, "ws");
    form.sparse = fp_take(decoder, "sp");
    form.a_is_shared = !fp_span_starts(decoder, fp_take_operand(decoder, 1), "[");
    if (form.kind >= KIND_MXF8F6F4)
        form.scale_blocks = fp_take_scale_blocks(decoder, form.kind >= KIND_MXF4);
    return form;
}

/* After D, A and B come any metadata, the instruction descriptor, either the scales or a mask of lanes, whether C
 * counts, and perhaps a power of two to divide it by. */
static void decode_product(struct fp_decoder *decoder)
{
    struct mma_form form = take_form(decoder);
    struct fp_value a = form.a_is_shared ? fp_read(decoder, 1, FP_B64) : fp_word(fp_read_tensor_address(decoder, 1));
    struct fp_value b = fp_read(decoder, 2, FP_B64);
    fp_ref refs[FP_UOP_REFS] = {a.low, a.high, b.low, b.high, fp_read_tensor_address(decoder, 0)};
    fp_ref frozen[2 * MASK_WORDS], *end = frozen;
    unsigned operand = 3;
    if (form.sparse)
        refs[METADATA] = fp_read_tensor_address(decoder, operand++);
    refs[DESCRIPTOR] = fp_read(decoder, operand++, FP_B32).low;
    for (unsigned i = A_SCALES; form.scale_blocks && i <= B_SCALES; i++)
        refs[i] = fp_read_tensor_address(decoder, operand++);
    if (fp_span_starts(decoder, fp_take_operand(decoder, operand), "{"))
        end = fp_read_fragment(decoder, operand++, FP_ELEMENT_S32, MASK_WORDS << form.paired, frozen);
    refs[KEEPS_C] = fp_read(decoder, operand++, FP_PRED).low;
    if (operand < fp_operand_count(decoder)) {
        uint64_t number = fp_read_number(decoder, fp_take_operand(decoder, operand), FP_B64);
        if (number > (form.stationary ? 0 : MOST_WEIGHT_SHIFT))
            fp_refuse_instruction(decoder, "the emulator cannot mask the columns of B, or scale C so far");
        else
            form.weight /= (float)(1U << number);
    }
    struct fp_uop *uop = fp_emit(decoder, issue_products);
    memcpy(uop->refs, refs, sizeof refs);
    uop->detail = fp_keep(decoder, &form, sizeof form);
    fp_list_fragments(decoder, uop, 0, frozen, (size_t)(end - frozen));
}

const struct fp_instruction fp_tensor_mma_instructions[] = {
    {"tcgen05", decode_product, 0, "mma"},
    {0},
};

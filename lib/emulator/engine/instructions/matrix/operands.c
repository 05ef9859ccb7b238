/* Operands in registers. */
#include "lib/emulator/engine/instructions/matrix/operands.h"

/* Reads the letter and up to three digits. Returns 0 if they are not there. */
static unsigned read_extent(const char **next, const char *end, char letter)
{
    unsigned extent = 0;
    if (*next == end || *(*next)++ != letter)
        return 0;
    for (; *next < end && **next >= '0' && **next <= '9' && extent < 100; ++*next)
        extent = extent * 10 + (unsigned)(**next - '0');
    return extent;
}

struct fp_extents fp_take_extents(struct fp_decoder *decoder)
{
    for (unsigned i = 0; i < decoder->modifier_count; i++) {
        const char *next = decoder->modifiers[i].at, *end = next + decoder->modifiers[i].size;
        struct fp_extents extents;
        if ((extents.m = read_extent(&next, end, 'm')) && (extents.n = read_extent(&next, end, 'n')) &&
            (extents.k = read_extent(&next, end, 'k')) && next == end) {
            decoder->taken_modifiers |= 1U << i;
            return extents;
        }
    }
    fp_refuse_instruction(decoder, "a matrix instruction has no shape");
    return (struct fp_extents){0};
}

static bool is_integer(enum fp_element element)
{
    return element >= FP_ELEMENT_U8 && element <= FP_ELEMENT_S32;
}

static bool is_factor(enum fp_element element)
{
    return element < FP_ELEMENT_S32 || element == FP_ELEMENT_PACKED_E2M1;
}

static bool can_accumulate(enum fp_element sum, enum fp_element factor)
{
    return is_integer(factor) ? sum == FP_ELEMENT_S32 : sum == FP_ELEMENT_F32 || sum == FP_ELEMENT_F16;
}

bool fp_types_suit(const struct fp_product *product)
{
    return is_factor(product->a) && is_factor(product->b) &&
           fp_element_bits(product->a) == fp_element_bits(product->b) &&
           is_integer(product->a) == is_integer(product->b) && can_accumulate(product->c, product->a) &&
           can_accumulate(product->d, product->a);
}

unsigned fp_take_scale_blocks(struct fp_decoder *decoder, bool packed)
{
    fp_take_one(decoder, "block_scale");
    int size = fp_take_any(decoder, "scale_vec::1X scale_vec::2X scale_vec::4X");
    return 1U << (size >= 0 ? (unsigned)size : packed + fp_take_or_first(decoder, "block32 block16"));
}

void fp_complete_product(struct fp_decoder *decoder, struct fp_product *product, unsigned k)
{
    unsigned bits = fp_element_bits(product->a), stored_bits = k * bits >> product->sparse;
    product->functions = decoder->vector->matrices;
    product->words = k * bits / 32;
    if (!fp_types_suit(product) || (product->sparse && bits == 1) ||
        (stored_bits != FP_QUAD * 32 && stored_bits != FP_ROW_WORDS * 32))
        fp_refuse_instruction(decoder, "the emulator knows no matrix product of this shape and these types");
    product->saturates = is_integer(product->a) && fp_take(decoder, "satfinite");
    if (bits > 1)
        return;
    fp_take_one(decoder, "popc");
    if (fp_take_one(decoder, "and xor"))
        product->a = product->b = FP_ELEMENT_SIGN_BIT;
}

static struct fp_type register_type(enum fp_element element)
{
    return element == FP_ELEMENT_F64   ? (struct fp_type){FP_FLOAT, 64, 1, FP_F64}
           : element == FP_ELEMENT_F32 ? (struct fp_type){FP_FLOAT, 32, 1, FP_F32}
                                       : FP_B32;
}

fp_ref *fp_read_fragment(struct fp_decoder *decoder, unsigned operand, enum fp_element element, unsigned count,
                         fp_ref *rows)
{
    struct fp_value values[FP_MOST_FRAGMENT_ROWS];
    bool wide = element == FP_ELEMENT_F64;
    fp_read_vector(decoder, fp_take_operand(decoder, operand), register_type(element), count >> wide, values);
    for (unsigned i = 0; i < count; i++)
        rows[i] = wide && i % 2 ? values[i >> wide].high : values[i >> wide].low;
    return rows + count;
}

void fp_list_fragments(struct fp_decoder *decoder, struct fp_uop *uop, unsigned results, const fp_ref *inputs,
                       size_t input_count)
{
    fp_ref *list = fp_add_list(decoder, uop, results + (unsigned)input_count);
    for (unsigned i = 0; i < uop->list_count; i++)
        list[i] = i < results ? fp_new_row(decoder) | FP_WRITTEN : inputs[i - results];
}

void fp_write_fragment(struct fp_decoder *decoder, enum fp_element element, unsigned count)
{
    struct fp_value values[FP_MOST_FRAGMENT_ROWS] = {0};
    bool wide = element == FP_ELEMENT_F64;
    for (unsigned i = 0; i < count; i++)
        *(wide && i % 2 ? &values[i >> wide].high : &values[i >> wide].low) =
            fp_last_uop(decoder)->list[i] & ~(fp_ref)FP_WRITTEN;
    fp_write_vector(decoder, fp_take_operand(decoder, 0), register_type(element), count >> wide, values);
}

void fp_gather_a(const struct fp_exec *exec, const struct fp_product *product, const fp_ref *rows, unsigned halves,
                 struct fp_tile *tile)
{
    for (unsigned word = 0; word < product->words >> product->sparse; word += FP_QUAD, rows += halves)
        product->functions->gather_quads(fp_row_at(exec, rows[0]), fp_row_at(exec, rows[halves - 1]),
                                         &tile->words[word], 1);
    tile->frozen_rows = 0;
}

/* A lane has two neighbouring columns: in two registers, or for f16 in one. */
void fp_gather_c(const struct fp_exec *exec, const struct fp_product *product, const fp_ref *rows, unsigned halves,
                 unsigned count, struct fp_column *columns)
{
    size_t registers = product->c == FP_ELEMENT_F16 ? 1 : 2, lower = (halves - 1) * registers;
    for (unsigned first = 0; first < count; first += FP_GROUP_ROWS, rows += halves * registers)
        for (size_t i = 0; i < registers; i++)
            product->functions->gather_quads(fp_row_at(exec, rows[i]), fp_row_at(exec, rows[lower + i]),
                                             &columns[first + i], 2);
    for (unsigned n = 0; registers == 1 && n < count; n += 2)
        for (unsigned i = 0; i < FP_TILE_ROWS; i++)
            columns[n + 1].row[i] = columns[n].row[i] >> 16;
}

void fp_scatter_d(const struct fp_exec *exec, const struct fp_product *product, const fp_ref *rows, unsigned halves,
                  unsigned count, struct fp_column *columns)
{
    struct fp_row unused;
    size_t registers = product->d == FP_ELEMENT_F16 ? 1 : 2;
    for (unsigned n = 0; registers == 1 && n < count; n += 2)
        for (unsigned i = 0; i < FP_TILE_ROWS; i++)
            columns[n].row[i] |= columns[n + 1].row[i] << 16;
    for (unsigned first = 0; first < count; first += FP_GROUP_ROWS, rows += halves * registers)
        for (size_t i = 0; i < registers; i++)
            product->functions->scatter_quads(fp_row_at(exec, rows[i]),
                                              halves == 2 ? fp_row_at(exec, rows[registers + i]) : unused.lane,
                                              &columns[first + i], 2);
}

/* A row's indexes, for one half of the longest K. With wide elements, two rows share the word that has them. */
static uint32_t indexes_of(const uint32_t *metadata, unsigned row, unsigned half, bool wide)
{
    const uint32_t *quad = metadata + (size_t)row % FP_GROUP_ROWS * FP_QUAD;
    unsigned lower = row / FP_GROUP_ROWS;
    return wide ? quad[half] >> 16 * lower : quad[2 * half + lower];
}

/* Whatever the type, each index of two bits puts one unit, a byte or for wide elements two, among four. */
void fp_spread_sparse(const struct fp_product *product, const uint32_t metadata[FP_LANES], unsigned selector,
                      struct fp_tile *tile)
{
    bool wide = fp_element_bits(product->a) >= 16;
    unsigned halves = product->words / FP_ROW_WORDS, unit_bits = 8U << wide, units = FP_QUAD * 32 / unit_bits;
    uint32_t ones = (1U << unit_bits) - 1;
    struct fp_column stored[FP_ROW_WORDS];
    memcpy(stored, tile->words, product->words / 2 * sizeof *stored);
    memset(tile->words, 0, product->words * sizeof *stored);
    memset(tile->present, 0, product->words * sizeof *stored);
    for (unsigned row = 0; row < FP_TILE_ROWS; row++)
        for (unsigned half = 0; half < halves; half++) {
            uint32_t indexes = indexes_of(metadata, row, (selector * halves + half) % (2U << wide), wide);
            for (unsigned unit = half * units; unit < (half + 1) * units; unit++, indexes >>= 2) {
                unsigned from = unit * unit_bits, to = (unit / 2 * 4 + indexes % 4) * unit_bits;
                tile->words[to / 32].row[row] |= (stored[from / 32].row[row] >> from % 32 & ones) << to % 32;
                tile->present[to / 32].row[row] |= ones << to % 32;
            }
        }
}

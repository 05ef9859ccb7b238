/* The products that do not fit vector/matrices.h. */
#include "lib/emulator/engine/instructions/matrix/mma.h"

#include <fenv.h>
#include <math.h>

enum { MOST_RESULTS = 8, MOST_K = 16 };

/* Each row of A, or of B as vector/matrices.h has it, gets all its elements along K. */
static void read_doubles(const struct fp_exec *exec, const fp_ref *fragment, unsigned halves, unsigned k,
                         double rows[][MOST_K])
{
    for (size_t i = 0; i < halves * k / FP_QUAD; i++) {
        const uint32_t *low = fp_row_at(exec, fragment[2 * i]), *high = fp_row_at(exec, fragment[2 * i + 1]);
        for (size_t lane = 0, top = i % halves * FP_GROUP_ROWS, left = i / halves * FP_QUAD; lane < FP_LANES; lane++)
            rows[top + lane / FP_QUAD][left + lane % FP_QUAD] = fp_as_double(low[lane] | (uint64_t)high[lane] << 32);
    }
}

/* `mode` is the rounding. */
const struct fp_uop *fp_multiply_doubles(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    static const int roundings[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    const struct fp_warp_product *form = uop->detail;
    unsigned halves = form->extents.m / FP_GROUP_ROWS;
    double a[FP_TILE_ROWS][MOST_K], b[FP_GROUP_ROWS][MOST_K], sums[MOST_RESULTS][FP_LANES];
    read_doubles(exec, uop->list + form->starts[FP_FRAGMENT_A], halves, form->extents.k, a);
    read_doubles(exec, uop->list + form->starts[FP_FRAGMENT_B], 1, form->extents.k, b);
    if (uop->mode)
        fesetround(roundings[uop->mode]);
    for (size_t i = 0; i < 2 * (size_t)halves; i++)
        FP_EACH_LANE (lane, mask) {
            const double *row = a[i / 2 * FP_GROUP_ROWS + lane / FP_QUAD], *column = b[lane % FP_QUAD * 2 + i % 2];
            double sum = fp_as_double(fp_wide_at(exec, uop->list + form->starts[FP_FRAGMENT_C] + 2 * i, lane));
            for (unsigned k = 0; k < form->extents.k; k++)
                sum = fma(row[k], column[k], sum);
            sums[i][lane] = sum;
        }
    if (uop->mode)
        fesetround(FE_TONEAREST);
    for (size_t i = 0; i < 2 * (size_t)halves; i++)
        FP_EACH_LANE (lane, mask)
            fp_set_wide(exec, uop->list + 2 * i, lane, fp_double_bits(sums[i][lane]));
    return uop + 1;
}

/* In m8n8k4, each quad makes a product together with the quad 16 lanes on, which has rows 4 to 7. */
enum { QUAD_PAIRS = 4, LOWER_QUAD = 16 };

typedef float small_matrices[QUAD_PAIRS][FP_GROUP_ROWS][FP_GROUP_ROWS];

/* The place of a lane's element. `across` says that the lane has a column of its quad's rows, and not a row. */
static float *place_of(small_matrices matrices, enum fp_element element, bool across, unsigned lane, unsigned i)
{
    unsigned row = across ? i : lane % FP_QUAD, column = across ? lane % FP_QUAD : i;
    if (element == FP_ELEMENT_F32) {
        row = (lane & 1) + (i & 2);
        column = (i & 5) + (lane & 2);
    }
    return &matrices[lane / FP_QUAD % QUAD_PAIRS][lane / LOWER_QUAD * FP_QUAD + row][column];
}

static void read_small(const struct fp_exec *exec, const fp_ref *rows, enum fp_element element, unsigned count,
                       bool across, small_matrices matrices)
{
    for (unsigned i = 0; i < count; i++)
        for (unsigned lane = 0; lane < FP_LANES; lane++)
            *place_of(matrices, element, across, lane, i) =
                element == FP_ELEMENT_F32
                    ? fp_as_float(fp_row_at(exec, rows[i])[lane])
                    : (float)fp_float_value(FP_F16, fp_row_at(exec, rows[i / 2])[lane] >> i % 2 * 16);
}

const struct fp_uop *fp_multiply_in_quad_pairs(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    const struct fp_warp_product *form = uop->detail;
    small_matrices a, b, sums;
    read_small(exec, uop->list + form->starts[FP_FRAGMENT_A], FP_ELEMENT_F16, FP_QUAD, form->a_by_column, a);
    read_small(exec, uop->list + form->starts[FP_FRAGMENT_B], FP_ELEMENT_F16, FP_QUAD, form->b_by_row, b);
    read_small(exec, uop->list + form->starts[FP_FRAGMENT_C], form->product.c, MOST_RESULTS, false, sums);
    for (unsigned pair = 0; pair < QUAD_PAIRS; pair++)
        for (unsigned row = 0; row < FP_GROUP_ROWS; row++)
            for (unsigned k = 0; k < FP_QUAD; k++)
                for (unsigned column = 0; column < FP_GROUP_ROWS; column++)
                    sums[pair][row][column] += a[pair][row][k] * b[pair][column][k];
    for (unsigned i = 0; i < MOST_RESULTS; i++)
        FP_EACH_LANE (lane, mask) {
            float sum = *place_of(sums, form->product.d, false, lane, i);
            if (form->product.d == FP_ELEMENT_F32) {
                fp_row_at(exec, uop->list[i])[lane] = fp_canonical_bits(sum);
                continue;
            }
            uint32_t *word = &fp_row_at(exec, uop->list[i / 2])[lane];
            *word = *word >> 16 | fp_round_float(FP_F16, sum, FP_TO_NEAREST, FP_TO_INFINITY) << 16;
        }
    return uop + 1;
}

/* The cells that a wgmma reads, for each swizzle and both orientations. */
#include "lib/ptx/matrix.h"
#include "tests/helpers/check.h"

enum { START = 0x1000, CELLS = 1024 };

static uint64_t descriptor(uint64_t start, uint64_t leading, uint64_t stride, uint64_t swizzle)
{
    return start >> 4 | leading >> 4 << 16 | stride >> 4 << 32 | swizzle << 62;
}

static void mark(unsigned *reads, uint64_t described, unsigned rows, bool transposed)
{
    struct fp_portion ranges[FP_MAX_MATRIX_RANGES];
    struct fp_matrix_layout layout = fp_matrix_layout(described, transposed ? 2 : 0);
    for (unsigned i = fp_matrix_ranges(&layout, (struct fp_portion){0, rows}, FP_MATRIX_ROW_BYTES, ranges); i--;)
        for (uint32_t at = ranges[i].first; at < ranges[i].first + ranges[i].count; at += 16) {
            CHECK(at >= START && at < START + 16 * CELLS);
            reads[(at - START) / 16]++;
        }
}

static void check_tile(const unsigned *reads, unsigned bytes)
{
    for (unsigned cell = 0; cell < CELLS; cell++)
        CHECK(reads[cell] == (cell < bytes / 16));
}

int main(void)
{
    for (unsigned swizzle = 0; swizzle < 4; swizzle++) {
        /* The steps along K that cross one line of the layout read a dense tile once. */
        unsigned line = swizzle ? 256 >> swizzle : 32, along_k[CELLS] = {0}, transposed[CELLS] = {0};
        for (unsigned k = 0; k < line; k += 32)
            mark(along_k, descriptor(START + k, 128, 8 * line, swizzle), 64, false);
        check_tile(along_k, 64 * line);
        mark(transposed, swizzle ? descriptor(START, 16 * line, 8 * line, swizzle) : descriptor(START, 128, 256, 0),
             256, true);
        check_tile(transposed, 256 * 32);
    }
    /* With 128-byte lines, cell c of line r is stored at c ^ r. */
    unsigned reads[CELLS] = {0};
    mark(reads, descriptor(START + 32, 0, 1024, 1), 8, false);
    for (unsigned cell = 0; cell < 64; cell++)
        CHECK(reads[cell] == (((cell % 8) ^ (cell / 8)) / 2 == 1));
    return 0;
}

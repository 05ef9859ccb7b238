/* How the matrix instructions decode their operands, and bring them into the form that vector/matrices.h takes. */
#ifndef FP_LIB_EMULATOR_ENGINE_INSTRUCTIONS_MATRIX_OPERANDS_H
#define FP_LIB_EMULATOR_ENGINE_INSTRUCTIONS_MATRIX_OPERANDS_H
#include "lib/emulator/engine/instructions/instructions.h"
#include "lib/emulator/engine/vector/matrices.h"
#include "lib/ptx/matrix.h"

enum {
    FP_ROW_WORDS = FP_MATRIX_ROW_BYTES / sizeof(uint32_t), /* of an A, or a dense B, that a descriptor names */
    FP_MOST_FRAGMENT_ROWS = 128,
};

struct fp_extents {
    unsigned m, n, k;
};

/* Takes a modifier such as .m16n8k16. */
struct fp_extents fp_take_extents(struct fp_decoder *decoder);
/* Takes the next type. */
static inline enum fp_element fp_take_element(struct fp_decoder *decoder)
{
    return fp_take_one(decoder, FP_ELEMENT_NAMES);
}
/* Takes the format that follows .b8x16, and returns the bits of an element. */
static inline unsigned fp_take_packed_bits(struct fp_decoder *decoder)
{
    return 4 + 2 * fp_take_one(decoder, "b4x16_p64 b6x16_p32");
}
/* Takes .block_scale and its size, and returns how many scales a row has. `packed` is for the kinds of 4 bits. */
unsigned fp_take_scale_blocks(struct fp_decoder *decoder, bool packed);
/* Whether these four types can make a product. */
bool fp_types_suit(const struct fp_product *product);
/* For a product whose types and `sparse` are known. Takes the modifiers of integers, and fills in the rest. */
void fp_complete_product(struct fp_decoder *decoder, struct fp_product *product, unsigned k);

/* A fragment is `count` rows; an f64 takes two. Reading returns the end of `rows`. */
fp_ref *fp_read_fragment(struct fp_decoder *decoder, unsigned operand, enum fp_element element, unsigned count,
                         fp_ref *rows);
/* Gives the uop a list of `results` new rows, and then the inputs. */
void fp_list_fragments(struct fp_decoder *decoder, struct fp_uop *uop, unsigned results, const fp_ref *inputs,
                       size_t input_count);
/* Assigns those results of the last uop to the first operand. */
void fp_write_fragment(struct fp_decoder *decoder, enum fp_element element, unsigned count);

/* These take the registers of 16 rows in the order that mma has them; with `halves` at 1, of only 8 rows. */
void fp_gather_a(const struct fp_exec *exec, const struct fp_product *product, const fp_ref *rows, unsigned halves,
                 struct fp_tile *tile);
void fp_gather_c(const struct fp_exec *exec, const struct fp_product *product, const fp_ref *rows, unsigned halves,
                 unsigned count, struct fp_column *columns);
void fp_scatter_d(const struct fp_exec *exec, const struct fp_product *product, const fp_ref *rows, unsigned halves,
                  unsigned count, struct fp_column *columns);

/* Moves the elements of a sparse A to their places. The metadata has, for each of the tile's upper 8 rows, the words
 * that a quad would hold; the selector chooses among those. */
void fp_spread_sparse(const struct fp_product *product, const uint32_t metadata[FP_LANES], unsigned selector,
                      struct fp_tile *tile);

/* Gives each of the 16 elements of `bits` at the start of a cell a byte of its own, in which it lies `shift` up. */
void fp_unpack_cell(uint8_t cell[FP_CELL_BYTES], unsigned bits, unsigned shift);

/* Rows of a matrix that a descriptor names. */
struct fp_shared_rows {
    const char *memory;
    uint32_t memory_bytes;
    struct fp_matrix_layout layout;
    struct fp_portion rows; /* in whole groups */
    unsigned words;         /* of a row */
    unsigned packed_bits;   /* 4 or 6 if its cells must be unpacked, or 0 */
};

/* For a matrix whose size is known, fills in where it lies in the running block. Fails the grid and returns false if
 * that is not within shared memory. */
bool fp_place_shared_rows(struct fp_exec *exec, const struct fp_uop *uop, unsigned lane, uint64_t descriptor,
                          uint32_t transposed_bytes, struct fp_shared_rows *matrix);
/* As the words of a struct fp_b_matrix, which are by word if the matrix is transposed. */
void fp_read_shared_rows(const struct fp_shared_rows *matrix, uint32_t *words);
/* Each 16 rows make a tile. */
void fp_read_shared_tiles(const struct fp_shared_rows *matrix, struct fp_tile *tiles);

#endif

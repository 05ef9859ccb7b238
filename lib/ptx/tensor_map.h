/* Tensor maps, and the bytes that a tensor copy moves.
 *
 * NVIDIA does not document a map's bits. Those of a tiled map are laid out here as the code that ptxas makes for
 * tensormap.replace has them. The fields that only an im2col map has are in places of our own. */
#ifndef FP_LIB_PTX_TENSOR_MAP_H
#define FP_LIB_PTX_TENSOR_MAP_H
#include "lib/ptx/swizzle.h"

#include <stdbool.h>

enum {
    FP_TENSOR_MAP_BYTES = 128,
    FP_TENSOR_MAP_WORDS = 8, /* of 64 bits, that describe the tensor. The rest are hints. */
    FP_MAX_TENSOR_RANK = 5,
    FP_MAX_PIXEL_RANK = FP_MAX_TENSOR_RANK - 2,
};

/* Numbered as the driver's CUtensorMapDataType. */
enum fp_tensor_type {
    FP_TENSOR_U8,
    FP_TENSOR_U16,
    FP_TENSOR_U32,
    FP_TENSOR_S32,
    FP_TENSOR_U64,
    FP_TENSOR_S64,
    FP_TENSOR_F16,
    FP_TENSOR_F32,
    FP_TENSOR_F64,
    FP_TENSOR_BF16,
    FP_TENSOR_F32_FTZ,
    FP_TENSOR_TF32,
    FP_TENSOR_TF32_FTZ,
    FP_TENSOR_U4,
    FP_TENSOR_U4_PADDED, /* in shared memory, 16 elements take the start of a cell */
    FP_TENSOR_U6_PADDED,
    FP_TENSOR_TYPES
};

/* The arguments of cuTensorMapEncodeTiled or cuTensorMapEncodeIm2col. Items past the rank mean nothing. */
struct fp_tensor_map {
    uint64_t address, dims[FP_MAX_TENSOR_RANK];
    uint64_t strides[FP_MAX_TENSOR_RANK - 1]; /* in bytes, from the second dimension on */
    uint32_t box[FP_MAX_TENSOR_RANK];         /* for im2col: the channels of a pixel, and the pixels of a column */
    uint32_t steps[FP_MAX_TENSOR_RANK];       /* the element strides */
    int32_t lower[FP_MAX_PIXEL_RANK], upper[FP_MAX_PIXEL_RANK]; /* im2col's corners, innermost dimension first */
    uint32_t rank, type, interleave, swizzle;                   /* an enum fp_tensor_type; an enum fp_swizzle */
    bool im2col, fills_nan;
};

/* Writes FP_TENSOR_MAP_BYTES. The map's fields must be within the driver's limits. */
void fp_tensor_map_encode(const struct fp_tensor_map *map, void *bytes);
/* Reads FP_TENSOR_MAP_WORDS. Returns false if they cannot be a map. */
bool fp_tensor_map_decode(const void *bytes, struct fp_tensor_map *map);

enum fp_tensor_field {
    FP_FIELD_GLOBAL_ADDRESS,
    FP_FIELD_RANK,
    FP_FIELD_BOX_DIM,
    FP_FIELD_GLOBAL_DIM,
    FP_FIELD_GLOBAL_STRIDE,
    FP_FIELD_ELEMENT_STRIDE,
    FP_FIELD_ELEMTYPE,
    FP_FIELD_INTERLEAVE_LAYOUT,
    FP_FIELD_SWIZZLE_MODE,
    FP_FIELD_SWIZZLE_ATOMICITY,
    FP_FIELD_FILL_MODE,
};

/* Does what tensormap.replace does with these operands. Returns false if one is out of range. */
bool fp_tensor_map_replace(void *bytes, enum fp_tensor_field field, uint32_t ordinal, uint64_t value);

enum fp_tensor_mode { FP_TENSOR_TILE, FP_TENSOR_IM2COL, FP_TENSOR_FOUR_ROWS /* gather4 and scatter4 */ };

/* The operands of one copy. Those that it lacks are 0. */
struct fp_tensor_copy {
    enum fp_tensor_mode mode;
    int32_t coordinates[FP_MAX_TENSOR_RANK];
    uint16_t offsets[FP_MAX_PIXEL_RANK];
};

/* In shared memory a box is its rows one after the other, and then swizzled. */
struct fp_tensor_box {
    uint32_t rows, row_bytes;
    uint32_t element_bits;
    uint32_t cell_bytes; /* how many bytes of each cell hold data, and count on the mbarrier */
};

/* Returns false if the map does not suit the mode, or if the manual leaves the layout open: for an interleaved tensor,
 * and for rows that are shorter than their swizzle. */
bool fp_tensor_box(const struct fp_tensor_map *map, enum fp_tensor_mode mode, struct fp_tensor_box *box);

/* The part of a box's row that lies inside the tensor. */
struct fp_tensor_row {
    uint32_t offset; /* in the box, before the swizzle */
    uint32_t bytes;  /* in global memory; not 0 */
    uint64_t address;
};

/* For a copy whose box is known. A load fills the rest of the box, and a store passes over it. */
void fp_tensor_each_row(const struct fp_tensor_map *map, const struct fp_tensor_copy *copy,
                        void (*visit)(void *context, struct fp_tensor_row row), void *context);

#endif

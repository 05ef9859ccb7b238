/* The constants and fixed headers of docs/format.md, which the writer and the reader share. Internal to tracefmt. */
#ifndef FP_TRACEFMT_LAYOUT_H
#define FP_TRACEFMT_LAYOUT_H
#include "lib/support/map.h"
#include "tracefmt/trace.h"

/* Each header ends with the low half of the hash of the rest of it. */
struct fp_file_header {
    uint8_t magic[FP_MAGIC_SIZE];
    uint32_t version, check;
};

struct fp_chunk_header {
    uint64_t parts_size, index_checksum;
    uint32_t index_size, index_raw_size, number, check;
};

#define FP_HEADER_CHECK(header) ((uint32_t)fp_hash(&(header), sizeof(header) - sizeof(header).check))

enum {
    FP_MAX_FRAME_BYTES = 16 << 20, /* of an index or a part, decompressed */
    FP_MAX_CHUNK_EVENTS = 1 << 17,
    FP_MAX_STRING_BYTES = 1 << 20,
    FP_MAX_SITES = 1 << 24,
    FP_MAX_PATTERN_STEPS = 1 << 16,
    FP_MAX_PART_STEPS = 1 << 20, /* in its patterns */
    FP_MAX_PART_SEGMENTS = 1 << 18,
    FP_MAX_PART_RECORDS = 1 << 24,
};

/* The byte that says what all steps of a column carry. */
enum fp_shape {
    FP_SHAPE_SPACE = 3, /* enum fp_space */
    FP_SHAPE_AGREE_SHIFT = 2,
    FP_SHAPE_LISTED = 1 << 4,
    FP_SHAPE_TURN = 1 << 5,
    FP_SHAPE_VALUES = 1 << 6,
    FP_SHAPE_RESULT = 1 << 7,
};

/* A step's second byte is its warp, and above that how its mask is given. */
enum { FP_WARP_BITS = 5 };
enum fp_mask_form { FP_MASK_ALL_LANES, FP_MASK_REPEATED, FP_MASK_ONE_LANE, FP_MASK_EXPLICIT };

#endif

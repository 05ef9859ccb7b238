/* Which 4-byte words of global memory were touched, written, and touched by several blocks. All zeros is empty. */
#ifndef FP_LIB_STATS_FOOTPRINT_H
#define FP_LIB_STATS_FOOTPRINT_H
#include "lib/support/map.h"

enum { FP_WORD_BYTES = 4, FP_SECTOR_BYTES = 32, FP_LINE_BYTES = 128, FP_PAGE_LINES = 16 };

/* Bit 8 * N is set if sector N of a line has one of these words. */
static inline uint32_t fp_sectors_of(uint32_t words)
{
    return ((((words & 0x7f7f7f7f) + 0x7f7f7f7f) | words) & 0x80808080) >> 7;
}

struct fp_line_words {
    uint32_t touched, written, again; /* the last by more than one block */
};

struct fp_footprint_page {
    uint64_t number;
    struct fp_line_words lines[FP_PAGE_LINES];
};

struct fp_footprint {
    FP_VEC(struct fp_footprint_page) pages;
    struct fp_map positions;
    uint64_t recent_number; /* of the page last looked up */
    uint32_t recent_position;
};

/* In words, but for `sectors`. The last three divide `words` among them. */
struct fp_footprint_size {
    uint64_t sectors, words, written;
    uint64_t private, read_only, shared;
};

/* All that one block did to one line, so that a word given twice is known to be shared. */
struct fp_line_use {
    uint64_t number;
    uint32_t touched, written;
};

void fp_footprint_mark(struct fp_footprint *footprint, const struct fp_line_use *uses, size_t count);
/* The two are of different blocks. */
void fp_footprint_add(struct fp_footprint *to, const struct fp_footprint *from);
/* The same, and leaves `from` empty, but not freed. It is the smaller of the two that is copied. */
void fp_footprint_take(struct fp_footprint *to, struct fp_footprint *from);
struct fp_footprint_size fp_footprint_size(const struct fp_footprint *footprint);
void fp_footprint_free(struct fp_footprint *footprint);

#endif

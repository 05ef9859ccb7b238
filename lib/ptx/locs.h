/* Follows the .loc directives of one function, and keeps its inlining chains as a tree. */
#ifndef FP_LIB_PTX_LOCS_H
#define FP_LIB_PTX_LOCS_H
#include "lib/support/map.h"

#include <stdbool.h>

struct fp_position {
    uint32_t file, line, column;
};

/* Places are numbered from 1; 0 is none. */
struct fp_loc {
    struct fp_position position;
    uint32_t caller, depth;
    uint32_t earlier; /* the last place before it with the same position */
};

struct fp_locs {
    FP_VEC(struct fp_loc) all;
    struct fp_map newest, children;
    uint32_t current;
};

static inline const struct fp_loc *fp_loc_at(const struct fp_locs *places, uint32_t place)
{
    return &places->all.at[place - 1];
}

/* `inlined_at` is NULL outside inlined code. */
void fp_locs_move(struct fp_locs *places, const struct fp_position *position, const struct fp_position *inlined_at);
/* A branch belongs to the same call as the comparison just before it: goes to that place if it may be this one. */
void fp_locs_rejoin(struct fp_locs *places, uint32_t comparison);
void fp_locs_free(struct fp_locs *places);

#endif

/* Hands one block's steps to the writer, in an order in which no warp passes a barrier early. A raw file has such an
 * order. A grouped one lists warp after warp, so its steps are kept until the block ends. */
#ifndef FP_LIB_INPUT_ACCELSIM_BLOCK_H
#define FP_LIB_INPUT_ACCELSIM_BLOCK_H
#include "lib/input/accelsim/import.h"

/* A record, less its place. */
struct fp_sass_step {
    uint64_t base;
    int32_t stride;
    uint32_t site, mask;
    uint32_t value;   /* a barrier's number, or the members of a warp_sync */
    uint32_t threads; /* of a barrier; 0 for the whole block */
    uint8_t op, space;
    bool listed;
    /* A barrier whose operands the trace lacks. If its op is not `unsupported`, it is taken for __syncthreads for as
     * long as the block's warps behave so. */
    bool unidentified;
    uint64_t addresses[32]; /* if `listed`: one for each lane of the mask */
};

/* What the blocks of one launch share. */
struct fp_sass_launch {
    struct fp_sass_import *import;
    struct fp_launch launch;
    uint32_t index, kernel;          /* the latter in the import's `names` */
    struct fp_sass_backlog *backlog; /* NULL if the file is raw */
};

struct fp_sass_block {
    uint64_t index;
    uint32_t live[FP_MAX_WARPS], waiting[FP_MAX_WARPS]; /* lanes, as of the last step written */
    uint32_t waiting_site;
    bool waits_apart;                /* the waiting warps are at different instructions */
    uint64_t barriers[FP_MAX_WARPS]; /* in a grouped file: how many unidentified ones each warp has */
    bool doubtful;                   /* unidentified barriers are no longer taken for __syncthreads */
};

void fp_sass_block_start(const struct fp_sass_launch *launch, struct fp_sass_block *block, uint64_t index);
/* In a grouped file, each warp's steps must come together. */
bool fp_sass_block_add(struct fp_sass_launch *launch, struct fp_sass_block *block, unsigned warp,
                       const struct fp_sass_step *step, struct fp_error *err);
bool fp_sass_block_end(struct fp_sass_launch *launch, struct fp_sass_block *block, struct fp_error *err);

#endif

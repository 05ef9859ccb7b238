/* Turns one record of the ring into those of the trace. */
#ifndef FP_LIB_TRACER_RECORDER_EXPAND_EXPAND_H
#define FP_LIB_TRACER_RECORDER_EXPAND_EXPAND_H
#include "lib/tracer/recorder/recording.h"

enum { FP_TENSOR_OPERANDS = FP_TENSOR_MAP_WORDS + FP_MAX_TENSOR_RANK + FP_MAX_PIXEL_RANK };

/* A warp in which some lanes have begun to record a tensor copy. */
struct fp_begun_copy {
    uint32_t launch, block, warp, lanes;
    uint64_t operands[32][FP_TENSOR_OPERANDS];
};

/* What one thread needs for that. All records of a block must go to the same one. */
struct fp_expander {
    const struct fp_recording *recording;
    unsigned packer;
    uint64_t records;
    const char *loss; /* why something was left out */
    FP_VEC(struct fp_begun_copy) begun;
    char apart[64]; /* from the next thread's, in the cache */
};

void fp_expand(struct fp_expander *expander, const struct fp_open_launch *launch, const struct fp_ring_head *head,
               uint64_t sequence);

/* A shortcut for the commonest record: a plain access with a stride, in the user's code. If it returns false it has
 * done nothing. The caller counts the record. */
static inline bool fp_expand_plain(struct fp_writer *writer, unsigned packer, const struct fp_open_launch *launch,
                                   const struct fp_ring_head *head)
{
    const uint64_t looked_at =
        1ULL << FP_HEAD_PLAIN | 7ULL << FP_HEAD_LISTED | 3ULL << FP_HEAD_EXTRAS | FP_HEAD_CALLER_MASK;
    uint64_t fields = head->fields;
    uint32_t site = fp_head_field(fields, 0, FP_SITE_BITS);
    return (fields & looked_at) == 1ULL << FP_HEAD_PLAIN && site < launch->site_count &&
           fp_writer_try_access(writer, packer,
                                &(struct fp_strided_access){
                                    head->base, head->stride, launch->index, head->block,
                                    launch->site_indexes[site] - 1, head->mask, fp_head_field(fields, FP_HEAD_WARP, 5),
                                    fp_head_field(fields, FP_HEAD_SPACE, 2), fp_head_field(fields, FP_HEAD_AGREE, 2)});
}

#endif

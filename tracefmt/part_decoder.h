/* Decodes and checks one part of a launch. Internal to tracefmt. */
#ifndef FP_TRACEFMT_PART_DECODER_H
#define FP_TRACEFMT_PART_DECODER_H
#include "tracefmt/run.h"

struct fp_decoded_part {
    const struct fp_part *part;
    struct fp_segment *segments; /* the caller's room for them; each gets its block's linear index as `position` */
    struct fp_pattern *patterns;
    size_t pattern_count;
};

/* `run` needs only its trace and launch. All that is decoded lives in the arena. */
bool fp_part_decode(const struct fp_run *run, struct fp_decoded_part *decoded, struct fp_arena *arena,
                    struct fp_error *err);

#endif

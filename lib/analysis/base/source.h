/* A launch as the passes over its records see it. A small one is loaded whole. A large one is loaded anew for each
 * pass, in pieces (tracefmt/pieces.h), so that its length does not decide how much memory it takes. */
#ifndef FP_LIB_ANALYSIS_BASE_SOURCE_H
#define FP_LIB_ANALYSIS_BASE_SOURCE_H
#include "lib/analysis/base/loaded_launch.h"
#include "tracefmt/pieces.h"

struct fp_launch_source {
    /* The whole launch; or with `parts`, one that has no records, but the `contents` and `global_sites` of all. */
    const struct fp_loaded_launch *launch;
    const struct fp_part_table *parts;
    fp_block_ranges pieces;
    /* Once a piece has failed to load, passes do nothing. */
    bool failed;
    struct fp_error *err;
};

/* Some consecutive blocks of a loaded launch or piece. */
struct fp_block_span {
    const struct fp_loaded_launch *loaded;
    const struct fp_block *first, *end;
};

/* Visits each block once, on the worker threads. `work` is about how many steps that means reading. */
void fp_each_block_span(struct fp_launch_source *source, uint64_t work,
                        void (*visit)(void *context, struct fp_block_span span, unsigned worker), void *context);
/* Visits stretches of the launch in the order of time, on this thread. */
void fp_each_stretch(struct fp_launch_source *source,
                     void (*visit)(void *context, const struct fp_loaded_launch *stretch), void *context);

/* Visits any launch on this thread, whole or a stretch at a time. Fails only if the trace is damaged. */
bool fp_read_launch(const struct fp_trace *trace, uint32_t launch,
                    void (*visit)(void *context, const struct fp_loaded_launch *stretch), void *context,
                    struct fp_error *err);

/* Loads the blocks in ranges that ascend. On success the caller ends *loaded with fp_launch_unload. */
bool fp_source_load(struct fp_launch_source *source, const struct fp_block_range *ranges, size_t count,
                    struct fp_loaded_launch *loaded);
/* The same for the records in one part, whose blocks need not be whole. */
bool fp_source_load_part(struct fp_launch_source *source, size_t part, struct fp_loaded_launch *loaded);
/* Sorts ranges, and unites those that overlap. */
void fp_block_ranges_normalize(fp_block_ranges *ranges);

#endif

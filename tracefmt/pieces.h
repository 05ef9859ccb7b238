/* Loads a launch a piece at a time, so that memory does not grow with its length. A piece is an ordinary fp_run that
 * has only some of the launch's records: either whole clusters, or a stretch of time. */
#ifndef FP_TRACEFMT_PIECES_H
#define FP_TRACEFMT_PIECES_H
#include "tracefmt/run.h"

/* A launch's parts, in the order of the file. Read-only once made, so threads may share it. */
struct fp_part_table {
    const struct fp_trace *trace;
    uint32_t launch;
    struct fp_part *parts;
    /* For each part: what the parts up to it, or from it on, reach. These ascend, and so can be searched. */
    struct fp_part_reach {
        uint64_t last_block_so_far, first_block_from_here, first_turn_from_here;
    } * reach;
    size_t count;
};

/* Whether the launch is small enough to be best loaded whole: for one pass over it, and for several. */
bool fp_fits_whole(const struct fp_launch_entry *launch);
bool fp_is_worth_holding(const struct fp_launch_entry *launch);

/* For a file of version 1 this decodes the launch, to learn which blocks each part has. */
void fp_part_table_init(struct fp_part_table *table, const struct fp_trace *trace, uint32_t launch);
void fp_part_table_free(struct fp_part_table *table);

/* The greatest block up to `block` at which the grid can be cut without cutting a cluster. */
uint64_t fp_cluster_boundary(const struct fp_launch *launch, uint64_t block);
/* Divides the launch into ranges of whole clusters that fit in the cache when loaded. Where many parts would be decoded
 * for several ranges, as with a persistent kernel, it lets them grow as far as the memory limit allows. */
fp_block_ranges fp_cut_by_clusters(const struct fp_part_table *table);
/* The ranges ascend and do not overlap. Otherwise as fp_run_load. */
bool fp_load_blocks(const struct fp_part_table *table, const struct fp_block_range *ranges, size_t count,
                    struct fp_run *run, struct fp_error *err);

/* The same for a caller that loads just once, and so has no table. */
bool fp_run_load_blocks(const struct fp_trace *trace, uint32_t launch, const struct fp_block_range *ranges,
                        size_t count, struct fp_run *run, struct fp_error *err);

/* Loads each range in turn, on the worker threads, and hands it to `visit`, which must end it with fp_run_free. */
bool fp_each_piece(const struct fp_part_table *table, const fp_block_ranges *ranges,
                   void (*visit)(void *context, struct fp_run *run, size_t index, unsigned worker), void *context,
                   struct fp_error *err);
/* The same for a caller that makes just one pass over a launch. */
bool fp_each_piece_of(const struct fp_trace *trace, uint32_t launch,
                      void (*visit)(void *context, struct fp_run *run, size_t index, unsigned worker), void *context,
                      struct fp_error *err);

/* Loads the parts from *next on, at least one, and moves *next past them. All of their turns
 * precede those of the later parts. Positions count from each block's first record in the piece. */
bool fp_load_stretch(const struct fp_part_table *table, size_t *next, struct fp_run *run, struct fp_error *err);

#endif

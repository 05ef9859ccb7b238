/* Follows one block's requests to global memory at a time: sectors, reuse distances, footprint and DRAM rows. */
#ifndef FP_LIB_STATS_TRAFFIC_H
#define FP_LIB_STATS_TRAFFIC_H
#include "lib/stats/dram.h"
#include "lib/stats/totals.h"

struct fp_line_history {
    uint64_t time;      /* of its last use: the block's uses of lines are numbered from 0 */
    uint32_t requested; /* the words of that use */
    uint32_t slot;
};

/* Set `dram` and `totals`, and zero the rest. */
struct fp_traffic {
    const struct fp_dram_model *dram;
    struct fp_totals *totals;

    FP_VEC(struct fp_line_use) lines;
    FP_VEC(struct fp_line_history) histories; /* one for each of those */
    uint32_t *slots;                          /* a hash table of positions in `lines`, plus 1 */
    uint32_t slot_mask;
    uint64_t now, request_start, block;
    /* A bit for each time whose line has been used again since, and a Fenwick tree of their counts by word. */
    FP_VEC(uint64_t) stale;
    FP_VEC(uint64_t) stale_counts;
    uint64_t stale_total;
    struct fp_open_row {
        uint64_t block, row;
    } * open_rows;
};

/* One warp's access. Each lane's size is `size`, or if that is 0 its entry in `sizes`. */
struct fp_global_request {
    struct fp_operand address, sizes;
    uint32_t mask, size;
    bool writes;
};

void fp_traffic_request(struct fp_traffic *traffic, const struct fp_global_request *request, struct fp_tally *tally);
void fp_traffic_end_block(struct fp_traffic *traffic);
void fp_traffic_free(struct fp_traffic *traffic);

#endif

/* How long streams were busy, alone and together. */
#ifndef FP_LIB_STATS_OVERLAP_H
#define FP_LIB_STATS_OVERLAP_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct fp_interval {
    uint64_t start, end;
    uint32_t stream; /* numbered from 0 */
};

/* All zeros if no launch had times. */
struct fp_busy {
    bool known;
    uint64_t start, end;
    uint64_t busy;       /* some launch was running */
    uint64_t overlapped; /* and so was one of another stream */
};

/* `streams` has one zeroed entry for each stream. Returns the same for all of them together. */
struct fp_busy fp_measure_overlap(const struct fp_interval *intervals, size_t count, struct fp_busy *streams,
                                  size_t stream_count);

#endif

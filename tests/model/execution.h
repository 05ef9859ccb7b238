/* A small run of a program, in memory: the lines of its JSON Lines trace, in order. */
#ifndef FP_TESTS_MODEL_EXECUTION_H
#define FP_TESTS_MODEL_EXECUTION_H
#include "lib/support/memory.h"
#include "tracefmt/event.h"
#include "tracefmt/record.h"

#define GLOBAL_BASE 0x7f0000000000ULL

enum { MAX_STREAMS = 4, MAX_EVENTS = 2, MAX_BLOCKS = 4, MAX_WARPS = 3, MEMORY_BYTES = 8192 };

struct lanes {
    bool present;
    uint64_t at[32]; /* by lane */
};

struct line {
    uint32_t mask; /* 0 for an event */
    struct fp_event event;
    uint32_t launch, site, block, warp;
    enum fp_space space;
    enum fp_agree agree;
    struct lanes address, value, value2, result;
};

/* What no trace records: a strong read really got its value from that write, directly or through atomics. */
struct sighting {
    size_t write_line, read_line;
    unsigned write_lane, read_lane;
};

/* Grids have one dimension. A launch or a copy stands after the end of each launch that it must follow. */
struct execution {
    FP_VEC(struct fp_site) sites;
    FP_VEC(struct fp_launch) launches;
    FP_VEC(struct line) lines; /* all but the header, the sites and the end */
    FP_VEC(struct sighting) sightings;
};

static inline void execution_free(struct execution *execution)
{
    free(execution->sites.at);
    free(execution->launches.at);
    free(execution->lines.at);
    free(execution->sightings.at);
}

#endif

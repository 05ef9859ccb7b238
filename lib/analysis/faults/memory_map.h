/* The allocations of global memory over the whole run, to tell what a launch may touch. */
#ifndef FP_LIB_ANALYSIS_FAULTS_MEMORY_MAP_H
#define FP_LIB_ANALYSIS_FAULTS_MEMORY_MAP_H
#include "lib/analysis/base/host_order.h"
#include "lib/analysis/base/range.h"
#include "lib/support/map.h"

#define FP_NEVER_FREED SIZE_MAX

/* One allocation, from its alloc to its free. */
struct fp_mapping {
    struct fp_range bytes;
    /* With the bytes after its end that can be no other allocation's: cudaMalloc aligns each to 256. */
    uint64_t last_reserved;
    size_t allocated, freed; /* events */
    uint64_t reach;          /* the greatest `last_reserved` of this one and all before it in the list */
    size_t first_at_address; /* in the list */
};

/* Read-only once made, so threads may share it. */
struct fp_memory_map {
    const struct fp_trace *trace;
    FP_VEC(struct fp_mapping) all; /* by address, then in the order of time */
    struct fp_map unordered_frees; /* by index in `all` and launch: nothing puts the launch before the free */
};

void fp_memory_map_init(struct fp_memory_map *memory, const struct fp_trace *trace, struct fp_host_order *order);
void fp_memory_map_free(struct fp_memory_map *memory);

/* Best first. */
enum fp_standing {
    FP_ALLOCATED,
    FP_FREE_UNORDERED, /* allocated, but a stream-ordered free may come while the launch runs */
    FP_FREED,
    FP_UNALLOCATED,
    FP_UNKNOWN_MEMORY, /* the trace does not list every allocation, and lists none here */
};

struct fp_location {
    enum fp_standing standing;
    const struct fp_mapping *mapping; /* NULL for the last two */
};

/* What a byte is to a launch. */
struct fp_location fp_locate(const struct fp_memory_map *memory, uint32_t launch, uint64_t address);
/* Whether any allocation ever reserved one of the bytes. */
bool fp_ever_reserved(const struct fp_memory_map *memory, struct fp_range bytes);
/* The launch's allocation that is nearest to an address, or NULL if none is near. It reads them all. */
const struct fp_mapping *fp_nearest_allocation(const struct fp_memory_map *memory, uint32_t launch, uint64_t address);

#endif

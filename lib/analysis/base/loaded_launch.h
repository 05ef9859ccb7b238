/* A launch whose records are in memory, with a digest (a summary) of each of its patterns. Most passes read only the
 * digests, so a pattern that a million blocks share costs them one look. */
#ifndef FP_LIB_ANALYSIS_BASE_LOADED_LAUNCH_H
#define FP_LIB_ANALYSIS_BASE_LOADED_LAUNCH_H
#include "lib/analysis/base/range.h"

/* What a pattern, a block or a launch holds. */
enum fp_content {
    FP_HAS_SHARED_ACCESS = 1 << 0,
    FP_HAS_SHARED_WRITE = 1 << 1,
    FP_HAS_SHARED_DATA = 1 << 2, /* an access that is not atomic */
    FP_HAS_SHARED_ASYNC = 1 << 3,
    FP_HAS_SHARED_STRONG_READ = 1 << 4,
    FP_HAS_SHARED_STRONG_WRITE = 1 << 5,
    FP_HAS_GLOBAL_STRONG_READ = 1 << 6,
    FP_HAS_GLOBAL_STRONG_WRITE = 1 << 7,
    FP_HAS_FENCE = 1 << 8,
    FP_HAS_BARRIER = 1 << 9,          /* of a block or a warp */
    FP_HAS_ORDERED_BARRIER = 1 << 10, /* a turn on a named barrier, a cluster barrier, an mbarrier or a wgmma */
    FP_HAS_ASYNC_CONTROL = 1 << 11,   /* a commit, a wait or a proxy fence */
    FP_HAS_RANGED = 1 << 12,
    FP_HAS_COLLECTIVE = 1 << 13,
    FP_HAS_SWAP = 1 << 14, /* a compare-and-swap or an exchange with a result, which may take a lock */
    FP_HAS_UNSUPPORTED = 1 << 15,
    FP_HAS_SHARED_FLAG = 1 << 16, /* a strong write of a given value, not of a computed one */
    FP_HAS_OPAQUE_SYNC = 1 << 17,
    FP_HAS_TRIGGER = 1 << 18,     /* of dependent launches */
    FP_HAS_GLOBAL_SWAP = 1 << 19, /* the space of an FP_HAS_SWAP */
    FP_HAS_SHARED_SWAP = 1 << 20,
    FP_HAS_SHARED_REDUCTION = 1 << 21, /* an asynchronous one */
    FP_HAS_RELEASE = 1 << 22,          /* a fence, or a write to global memory, that releases at the device's scope */
    FP_HAS_MAP_READ = 1 << 23,         /* a tensor copy reads its map */
    FP_HAS_SHARED_STRONG = FP_HAS_SHARED_STRONG_READ | FP_HAS_SHARED_STRONG_WRITE,
    FP_HAS_GLOBAL_STRONG = FP_HAS_GLOBAL_STRONG_READ | FP_HAS_GLOBAL_STRONG_WRITE,
    FP_HAS_STRONG = FP_HAS_SHARED_STRONG | FP_HAS_GLOBAL_STRONG,
};

/* The bytes that a slot's steps touch, relative to its base. */
struct fp_extent {
    int64_t first, last;
    uint32_t site; /* index in the launch's `global_sites` */
    bool wild;     /* too far apart to say */
    bool packed;   /* the steps touch each of the bytes once, as with a tile that is one row */
    /* It is packed, and the threads touch the bytes in the order of their numbers, from this one on. */
    bool by_thread;
    uint16_t first_thread;
    uint32_t ranges; /* how many runs of bytes the steps make, if they are not packed */
};

struct fp_digest {
    unsigned contents;
    bool all_arrive;                    /* every thread of the block arrives at a barrier of the whole block */
    uint16_t least_shared_write;        /* in bytes, as is the next */
    uint16_t shared_atomic_size;        /* of all its shared atomics; if they differ they count as data */
    uint32_t lowest_rank, highest_rank; /* of its shared accesses, in a launch with clusters */
    /* The hull of those within their blocks, if the launch knows its shared memory or has clusters. */
    struct fp_range shared_offsets;
    uint32_t *accessing, *arriving; /* lanes of each warp */
    struct fp_extent *extents;      /* one for each slot */
    /* The steps that access global memory, less the results of atomics, and the warp barriers among them. */
    uint32_t *global_steps, global_step_count;
};

struct fp_global_site {
    uint32_t site;
    struct fp_range hull;
    uint64_t ranges; /* of bytes in all its segments: how much work it is to mark them */
};

struct fp_loaded_launch {
    struct fp_run run;
    const struct fp_site *sites;
    struct fp_digest *digests; /* one for each pattern */
    uint64_t records;
    unsigned contents, warps;
    uint32_t lanes[FP_MAX_WARPS];
    FP_VEC(struct fp_global_site) global_sites;
    /* The run's blocks, as indexes, cluster by cluster; cluster c has those from cluster_starts[c] up to the next. */
    uint32_t *by_cluster, *cluster_starts;
    size_t cluster_count;
};

bool fp_launch_load(const struct fp_trace *trace, uint32_t launch, struct fp_loaded_launch *loaded,
                    struct fp_error *err);
/* The same for records that have been loaded already. Takes over the run. */
void fp_launch_digest(struct fp_loaded_launch *loaded, const struct fp_run *run);
/* One with no records, whose `contents`, `global_sites` and `cluster_count` are for the caller to set. */
void fp_launch_outline(struct fp_loaded_launch *outline, const struct fp_trace *trace, uint32_t launch);
/* The blocks below `end`, which is a boundary of clusters. It borrows their records, and is unloaded like any other. */
struct fp_loaded_launch fp_first_blocks(const struct fp_loaded_launch *loaded, uint64_t end);
void fp_launch_unload(struct fp_loaded_launch *loaded);

/* It holds all the bytes of an access to shared memory, in whatever blocks they are. */
struct fp_range fp_shared_hull(const struct fp_pattern *pattern, const struct fp_step *step,
                               const struct fp_site *site);

#define FP_EACH_SEGMENT(segment, block)                                                                              \
    for (const struct fp_segment *segment = (block)->segments; segment < (block)->segments + (block)->segment_count; \
         segment++)
#define FP_EACH_STEP(step, pattern) \
    for (const struct fp_step *step = (pattern)->steps; step < (pattern)->steps + (pattern)->step_count; step++)

/* Whether the trace has all that it did: it ran to its end, and the trace was not cut before that. */
static inline bool fp_launch_finished(const struct fp_loaded_launch *loaded)
{
    const struct fp_launch_end *end = loaded->run.trace->launches.at[loaded->run.index].end;
    return end && !end->error;
}

static inline const struct fp_digest *fp_digest_of(const struct fp_loaded_launch *loaded,
                                                   const struct fp_segment *segment)
{
    return &loaded->digests[segment->pattern->index];
}

/* The next of a segment's global accesses from *at on, or NULL. */
static inline const struct fp_step *fp_next_global_access(const struct fp_loaded_launch *loaded,
                                                          const struct fp_segment *segment, uint32_t *at)
{
    const struct fp_digest *digest = fp_digest_of(loaded, segment);
    while (*at < digest->global_step_count) {
        const struct fp_step *step = &segment->pattern->steps[digest->global_steps[(*at)++]];
        if (step->space == FP_SPACE_GLOBAL)
            return step;
    }
    return NULL;
}

#define FP_EACH_GLOBAL_ACCESS(step, loaded, segment)                            \
    for (uint32_t step##_at = 0, step##_once = 1; step##_once; step##_once = 0) \
        for (const struct fp_step *step; (step = fp_next_global_access(loaded, segment, &step##_at));)

static inline struct fp_range fp_slot_bytes(const struct fp_extent *extent, uint64_t base)
{
    struct fp_range bytes = {base + (uint64_t)extent->first, base + (uint64_t)extent->last};
    if (extent->first > extent->last && !extent->wild)
        return FP_NO_BYTES;
    return extent->wild || bytes.first > bytes.last ? FP_ALL_BYTES : bytes;
}

static inline bool fp_slot_is_packed(const struct fp_extent *extent, uint64_t base)
{
    return extent->packed && base + (uint64_t)extent->first <= base + (uint64_t)extent->last;
}

/* Whether one of the pattern's slots is of a site that has a mark, given one for each of the `global_sites`. */
static inline bool fp_has_risky_slot(const struct fp_loaded_launch *loaded, const struct fp_pattern *pattern,
                                     const uint8_t *risks)
{
    for (uint32_t slot = 0; slot < pattern->slot_count; slot++)
        if (risks[loaded->digests[pattern->index].extents[slot].site])
            return true;
    return false;
}

/* An atomic has two records and is one access, which stands at the first. */
static inline bool fp_is_access(const struct fp_step *step, const struct fp_site *site)
{
    return site->traits & FP_ACCESS && step->space != FP_SPACE_LOCAL && !(step->has_result && site->op == FP_OP_ATOMIC);
}

static inline bool fp_is_atomic(const struct fp_site *site)
{
    return site->traits & FP_STRONG && site->order != FP_ORDER_VOLATILE;
}

/* A bulk reduction, or red.async: it is atomic for each of its elements. */
static inline bool fp_is_async_reduction(const struct fp_site *site)
{
    return site->traits & FP_ASYNC && site->rmw != FP_RMW_NONE;
}

/* A producer gives a scope to an unsupported instruction that synchronizes in a way that it cannot record. */
static inline bool fp_is_opaque_sync(const struct fp_site *site)
{
    return site->op == FP_OP_UNSUPPORTED && site->scope != FP_SCOPE_NONE;
}

static inline bool fp_is_block_barrier(const struct fp_step *step, const struct fp_site *site)
{
    return site->op == FP_OP_BARRIER && !step->turn;
}

/* Whether the members of a warp barrier are just the lanes of its record. */
bool fp_is_whole_warp_sync(const struct fp_segment *segment, const struct fp_step *step, uint32_t existing);

/* How many tasks to divide `work` steps into: few enough that each is worth a thread. */
size_t fp_task_count(uint64_t work, size_t most);

static inline size_t fp_task_start(size_t task, size_t tasks, size_t items)
{
    return items * task / tasks;
}

#endif

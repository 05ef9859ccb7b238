/* The state of running kernels, from the engine down to the lanes of a warp. */
#ifndef FP_LIB_EMULATOR_ENGINE_RUN_STATE_H
#define FP_LIB_EMULATOR_ENGINE_RUN_STATE_H
#include "lib/emulator/engine/code/code.h"
#include "lib/support/parallel.h"
#include "tracefmt/event.h"
#include "tracefmt/record.h"

enum fp_wait {
    FP_RUNNABLE,
    FP_WAITS_FOR_MEMBERS, /* of a shuffle, a vote or the like */
    FP_WAITS_FOR_WARP,    /* at an .aligned instruction */
    FP_WAITS_AT_BARRIER,
    FP_WAITS_FOR_CLUSTER,
    FP_WAITS_FOR_GRIDS, /* that its own depends on */
};

/* Lanes of a warp that are at one place in the code, and so run together. */
struct fp_path {
    const struct fp_uop *at; /* the next to run, or the one that it waits at */
    uint32_t mask;
    uint32_t frame; /* its function's first row, and first predicate */
    uint8_t wait;
    uint8_t barrier;
    bool stands_aside; /* it has spun for so long that the warp's other paths go first */
};

/* A poll that a warp has made, or a fence or vote that followed one. See run/polls.h. */
struct fp_poll {
    uint64_t key, value;
    uint32_t mask;
    bool quiet;
};

enum { FP_REMEMBERED_POLLS = 16 };

struct fp_warp {
    struct fp_row *rows;
    uint32_t *predicates;
    uint32_t capacity; /* of both */
    uint32_t live;     /* the lanes that have not exited */
    uint32_t index, path_count, poll_count;
    uint32_t impatience;
    bool runnable;
    bool idle;                /* in this turn of its loop, a poll saw nothing new */
    uint32_t cluster_arrived; /* at the cluster's barrier, in its current phase */
    uint32_t triggered;       /* have let dependent grids start */
    uint32_t stack_top;       /* the most local memory that a lane has taken */
    uint32_t product_groups;  /* that wgmma has committed */
    uint32_t at_barrier[FP_BARRIER_IDS];
    char *local;
    struct fp_resident_block *block;
    struct fp_path paths[FP_LANES + 1]; /* the running one may have lost all its lanes */
    struct fp_poll polls[FP_REMEMBERED_POLLS];
    /* What the lanes that wait for their members have brought. */
    struct fp_row members, offered[2];
};

struct fp_barrier {
    uint32_t warps, expected; /* 0 expects all that have not exited */
    uint32_t votes, voters;   /* threads, for bar.red */
};

/* The special registers that all threads of a block share. Those with three parts have three words. */
enum fp_block_word {
    FP_NTID = 0,
    FP_CTAID = 3,
    FP_NCTAID = 6,
    FP_CLUSTERID = 9,
    FP_NCLUSTERID = 12,
    FP_CLUSTER_CTAID = 15,
    FP_CLUSTER_NCTAID = 18,
    FP_CLUSTER_CTARANK = 21,
    FP_CLUSTER_NCTARANK,
    FP_SHARED_BASE, /* the rank, as it stands in a shared address */
    FP_EXPLICIT_CLUSTER,
    FP_SMID,
    FP_NSMID,
    FP_GRIDID,
    FP_DYNAMIC_SMEM_SIZE,
    FP_TOTAL_SMEM_SIZE,
    FP_WORKSPACE_HIGH,
    FP_WORKSPACE_LOW,
    FP_BLOCK_WORDS
};

struct fp_resident_block {
    uint32_t words[FP_BLOCK_WORDS];
    uint64_t index; /* linear, x fastest */
    uint32_t live_warps;
    bool triggered;
    char *shared;
    union fp_tensor_column *tensor_memory; /* NULL until it is first used */
    uint32_t tensor_units;                 /* a bit for each 32 of its columns that are allocated */
    struct fp_warp *warps;
    struct fp_cluster *cluster;
    struct fp_barrier barriers[FP_BARRIER_IDS];
};

struct fp_cluster {
    struct fp_resident_block *blocks; /* by rank */
    uint32_t live_blocks;
    uint32_t live_threads, missing_threads;        /* those that its barrier still waits for */
    uint32_t waited_rounds;                        /* since it last got anywhere */
    bool may_cancel;                               /* no attempt to cancel another cluster has failed yet */
    uint32_t lagging_rounds;                       /* 0 until some of its warps are to fall behind */
    FP_VEC(struct fp_async_operation *) in_flight; /* oldest first */
};

/* The clusters of a grid that one worker runs. */
struct fp_share {
    FP_VEC(struct fp_cluster *) resident, spare;
    uint32_t wanted; /* how many to keep resident */
    uint32_t rounds_since_change;
};

struct fp_grid {
    struct fp_engine *engine;
    const struct fp_code *code;
    struct fp_grid_config config;
    char *parameters;
    uint32_t number, ticket;
    uint32_t warp_count, cluster_size;
    uint32_t shared_bytes, local_bytes; /* of a block, and of a thread */
    struct fp_row *thread_indexes;      /* x, y and z for each warp */
    uint64_t cluster_count, most_resident;
    _Atomic uint64_t next_cluster, resident_count, finished_clusters, triggered_blocks;
    _Atomic(enum fp_grid_state) state;
    char *failure;
    struct fp_share shares[FP_MAX_WORKERS];
};

/* A range of addresses in one state space, and the memory behind it. */
struct fp_window {
    uint64_t start, size;
    char *memory;
    uint32_t lane_stride; /* of local memory: from one lane's bytes to the next one's */
    uint8_t writers;      /* enum fp_writers */
    bool writable;
};

enum { FP_RECORD_BUFFER_WORDS = 4096 };

/* What one of the host's threads needs to run warps. */
struct fp_exec {
    char *banks[FP_BANKS];
    uint32_t mask; /* of the running path */
    struct fp_path *path;
    const struct fp_uop *meeting; /* the nearest place ahead where another path could join it */
    struct fp_warp *warp;
    struct fp_resident_block *block;
    struct fp_grid *grid;
    struct fp_engine *engine;
    unsigned worker;
    int32_t turns_left; /* of loops, before the warp must let others run */
    bool stopped;       /* the warp's time is up */

    /* What has happened since the scheduler last looked. */
    bool changed;   /* memory outside its block, or an mbarrier, or which threads live */
    bool exhausted; /* a warp was still busy when its time was up */
    bool idled;
    bool read_clock, found_ring_full;
    uint8_t polled_writers; /* the widest enum fp_writers of a strong read */
    uint64_t executed, strong_accesses, clock_ahead;

    struct fp_window global; /* the last one used */
    bool shares_device;      /* other threads run at the same time */
    bool holds_lock;
    bool access_changed; /* the last strong access changed memory */

    const struct fp_direct_plan *plan; /* that the buffered records are for */
    uint64_t warp_fields;              /* what the running warp adds to the head of a record */
    uint64_t *next_word, *before_access;
    uint64_t records[FP_RECORD_BUFFER_WORDS];
};

struct fp_engine {
    struct fp_engine_options options;
    FP_VEC(struct fp_window) mappings;         /* ascending */
    FP_VEC(struct fp_grid *) grids;            /* not yet freed */
    FP_VEC(struct fp_engine_texture) textures; /* and surfaces, by handle */
    struct fp_exec *execs[FP_MAX_WORKERS];
    unsigned worker_count; /* that have ever run */
    bool worth_threads;    /* going by the last step */
    bool seeks_deadlock;   /* so the schedule must not be random */
    bool clock_is_held;    /* while it seeks one */
    atomic_bool step_ends; /* a grid has ended or triggered */
    atomic_flag lock;      /* orders strong accesses to global memory, and their records */
    uint64_t random, nanoseconds;
    uint32_t grids_started, steps_without_change;
};

static inline uint32_t *fp_row_at(const struct fp_exec *exec, fp_ref ref)
{
    return __builtin_assume_aligned(exec->banks[ref & FP_BANK_MASK] + (ref & ~(fp_ref)FP_BANK_MASK), 64);
}

static inline uint32_t *fp_predicate_at(const struct fp_exec *exec, fp_ref ref)
{
    return (uint32_t *)(exec->banks[ref & FP_BANK_MASK] + (ref & ~(fp_ref)FP_BANK_MASK));
}

static inline void fp_set_predicate(const struct fp_exec *exec, fp_ref ref, uint32_t bits, uint32_t mask)
{
    uint32_t *predicate = fp_predicate_at(exec, ref);
    *predicate = (*predicate & ~mask) | (bits & mask);
}

/* One lane's 64 bits, from the two rows that `refs` names. */
static inline uint64_t fp_wide_at(const struct fp_exec *exec, const fp_ref *refs, unsigned lane)
{
    return fp_row_at(exec, refs[0])[lane] | (uint64_t)fp_row_at(exec, refs[1])[lane] << 32;
}

static inline void fp_set_wide(const struct fp_exec *exec, const fp_ref *refs, unsigned lane, uint64_t value)
{
    fp_row_at(exec, refs[0])[lane] = (uint32_t)value;
    fp_row_at(exec, refs[1])[lane] = (uint32_t)(value >> 32);
}

static inline void fp_fill_lanes(uint32_t *row, uint32_t word, uint32_t mask)
{
    if (mask == FP_ALL_LANES)
        for (unsigned lane = 0; lane < FP_LANES; lane++)
            row[lane] = word;
    else
        FP_EACH_LANE (lane, mask)
            row[lane] = word;
}

static inline unsigned fp_first_lane(uint32_t mask)
{
    return (unsigned)__builtin_ctz(mask);
}

static inline bool fp_is_random(const struct fp_engine *engine)
{
    return engine->options.seeded && !engine->seeks_deadlock;
}

/* The next of the seed's numbers, from 0 up to `bound`. */
static inline uint32_t fp_random_below(struct fp_engine *engine, uint32_t bound)
{
    engine->random = engine->random * 6364136223846793005ULL + 1442695040888963407ULL;
    return (uint32_t)((engine->random >> 32) * bound >> 32);
}

/* The engine's time as this worker sees it. A warp runs some uops in each nanosecond. */
static inline uint64_t fp_exec_nanoseconds(const struct fp_exec *exec)
{
    enum { UOPS_PER_NANOSECOND = 16 };
    return exec->engine->nanoseconds + exec->executed / UOPS_PER_NANOSECOND + exec->clock_ahead;
}

#endif

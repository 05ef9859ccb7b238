/* What the analysis of one trace found, as plain data in terms of the trace's own sites and launches. It is the same
 * for any number of threads. Folding it by source line, and printing it, are the report's jobs. */
#ifndef FP_LIB_ANALYSIS_RESULT_H
#define FP_LIB_ANALYSIS_RESULT_H
#include "lib/support/memory.h"
#include "tracefmt/record.h"
#include "tracefmt/site.h"

/* Worst first. */
enum fp_severity { FP_ERROR, FP_WARNING, FP_NOTE, FP_SEVERITIES };

/* Where conflicts between two places differ in kind at one severity, the first in this order names the finding. */
enum fp_kind {
    FP_KIND_MISSING_PROXY_FENCE,
    FP_KIND_ASYNC_WAIT,
    FP_KIND_ATOMIC_SCOPE,
    FP_KIND_CROSS_STREAM,
    FP_KIND_FENCE_SCOPE,
    FP_KIND_LOCK_DISCIPLINE,
    FP_KIND_MISSING_FENCE,
    FP_KIND_MIXED_ATOMIC,
    FP_KIND_STALE_READONLY,
    FP_KIND_UNSYNCHRONIZED,
    FP_KIND_MISSING_BARRIER,
    FP_KIND_MISSING_SYNCWARP,
    /* Always a note: the trace lacks what could order or excuse the pair. It went unchecked. */
    FP_KIND_UNDECIDED,
    FP_KINDS
};

#define FP_HOST_COPY UINT32_MAX

/* One lane's part of one record, or a host copy. */
struct fp_access {
    uint32_t site;     /* FP_HOST_COPY: only `position` and `writes` apply */
    uint32_t launch;   /* index */
    uint64_t block;    /* linear */
    uint64_t position; /* of the record in its block (see tracefmt/run.h), or of the copy in the trace's events */
    uint16_t thread;   /* linear */
    bool writes;
};

/* A fence or an atomic whose scope is too narrow, and the scope that it needs. */
struct fp_blame {
    uint32_t site;
    enum fp_scope needs;
};

enum { FP_MAX_BLAMED = 8 };

/* The races between two sites in one space, as run by one pair of kernels. */
struct fp_race {
    enum fp_severity severity; /* the worst */
    enum fp_kind kind;
    uint32_t kinds;      /* bit K: some conflict here is of kind K */
    uint64_t count;      /* accesses of one site that raced with an access of the other */
    bool partly_counted; /* those of a sample only: see base/known_errors.h */
    /* An example with that severity and kind: the first by fp_race_compare. */
    struct fp_access accesses[2];
    enum fp_space space;
    uint64_t address;
    bool same_instruction; /* lanes of one store, or the asynchronous copies that they start */
    bool volatile_data;    /* morally strong, so PTX allows it */
    struct fp_blame blamed[FP_MAX_BLAMED];
    uint32_t blamed_count;
};

/* Negative if `a` is the better example: by severity, kind, its accesses' launches, then their threads. */
int fp_race_compare(const struct fp_race *a, const struct fp_race *b);

/* A fault is something that one execution must not do, whatever other threads access. */
enum fp_fault_kind {
    /* The region is the nearest allocation, or the block's shared memory; it has size 0 if there is none. */
    FP_FAULT_OUT_OF_BOUNDS,
    /* The access follows the region's free; or, with `unordered`, nothing orders it before a stream-ordered one.
     * accesses[1] is the free. */
    FP_FAULT_USE_AFTER_FREE,
    FP_FAULT_MISALIGNED,          /* `address` is no multiple of `alignment` */
    FP_FAULT_BLOCK_NOT_STARTED,   /* it touches the shared memory of `other_block`, which may not have started */
    FP_FAULT_BLOCK_EXITED,        /* the same, where that block may have exited */
    FP_FAULT_COPY_OUTLIVES_BLOCK, /* an asynchronous access to shared memory that no wait ends before its block exits */
    FP_FAULT_MASK_OMITS_CALLER,   /* a warp barrier or shuffle whose `mask` leaves out the lane that runs it */
    /* Threads meet at a block barrier by two different instructions, the two accesses. A warning if they are of one
     * warp, else a note. */
    FP_FAULT_DIVERGENT_BARRIER,
    FP_FAULT_UNINITIALIZED_SHARED, /* a note: it reads shared memory that nothing had written */
    FP_FAULT_KINDS
};

/* The faults of one kind at one site, or one pair of sites, as run by one kernel. */
struct fp_fault {
    enum fp_fault_kind kind;
    enum fp_severity severity;
    uint64_t count; /* of lanes */
    /* The rest is one example, the first by fp_fault_compare. A host's free has the site FP_HOST_COPY. */
    struct fp_access accesses[2];
    uint32_t access_count;
    enum fp_space space; /* NONE for a fault of a barrier */
    uint64_t address, size;
    uint64_t region_address, region_size;
    uint64_t other_block; /* linear */
    uint32_t alignment, mask;
    bool unordered;
};

/* Negative if `a` is the better example: by severity, kind, launch, then thread. */
int fp_fault_compare(const struct fp_fault *a, const struct fp_fault *b);

/* Why something must keep a scope. */
enum fp_reason {
    FP_REASON_RELEASE,         /* it releases earlier accesses to the strong write pair[0] */
    FP_REASON_ACQUIRE,         /* it acquires for later accesses what the strong read pair[0] observes */
    FP_REASON_STORE_BUFFERING, /* it separates pair[0] from an earlier strong access to another address */
    FP_REASON_ATOMIC,          /* it is the atomic pair[0], whose address is shared at this scope */
    FP_REASON_HOST_MEMORY,     /* the launch touches host, managed or peer memory */
    FP_REASON_OTHER_STREAM,    /* the launch shares a strong address with one that may run beside it */
    FP_REASONS
};

/* A condition on advice: at least one of these sites must keep `scope` or a wider one, and `order` or a stronger one.
 * Each has them now. */
struct fp_need {
    uint32_t *sites; /* ascending */
    uint32_t site_count;
    enum fp_scope scope;
    /* From the weakest. NONE: any. ACQUIRE: the site is an access, and keeps its acquire. RELEASE: the write on its
     * line releases as well, by a fence or by itself. ACQ_REL: the site stays a fence. SC: it keeps the order that it
     * has. */
    enum fp_order order;
    enum fp_reason reason;
    /* pair[1] is a strong access by another thread to pair[0]'s address, if there was one. */
    struct fp_access pair[2];
    uint32_t pair_count;
    enum fp_space space;
    uint64_t address;
};

/* How one kernel used a site that advice could name: a fence, or a strong access to global memory that is not
 * volatile. */
struct fp_use {
    uint32_t site, kernel;
    uint64_t executions; /* by warps */
    /* Launches in which this site was the first of its source line to be counted: the sum over a line is exact. */
    uint64_t launches;
    /* With `speculative`, the widest scope that some launch needs (NONE: no fence at all)... */
    enum fp_scope this_run;     /* ...for the conflicts of this run alone to keep their order */
    enum fp_scope plain_reader; /* ...if volatile and atomic accesses by other blocks are also taken to need none */
};

struct fp_launch_result {
    bool analyzed;    /* false: left to another shard, filtered out, untraced, or after the stop at the first race */
    bool other_shard; /* why not, if that */
    /* There was no room to check it, or to check it against the launches that may run beside it. */
    bool out_of_memory;
};

typedef FP_VEC(struct fp_race) fp_races;
typedef FP_VEC(struct fp_fault) fp_faults;
typedef FP_VEC(struct fp_use) fp_uses;

struct fp_result {
    fp_races races;               /* sorted by fp_race_compare */
    fp_faults faults;             /* sorted by fp_fault_compare */
    FP_VEC(struct fp_need) needs; /* no two have the same sites, scope and order */
    fp_uses uses;                 /* by site, then kernel */
    /* `unsupported` sites that ran; `executions` says how often. */
    fp_uses unsupported;
    struct fp_launch_result *launches; /* one for each launch of the trace */
    uint64_t records;                  /* in the analyzed launches */
};

void fp_result_free(struct fp_result *result);

#endif

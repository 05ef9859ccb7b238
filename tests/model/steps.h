/* An execution as the reference checker sees it: one step for each lane of each record and for each host call, and a
 * link for each pair of steps that some rule of docs/model.md relates directly. */
#ifndef FP_TESTS_MODEL_STEPS_H
#define FP_TESTS_MODEL_STEPS_H
#include "tests/model/execution.h"

enum { NO_STEP = -1, MAX_LAUNCHES = 6, ALL_LAUNCHES = (1 << MAX_LAUNCHES) - 1 };

struct thread {
    uint32_t launch, cluster, block, id;
};

struct step {
    const struct line *line;
    const struct fp_site *site; /* NULL for a host call */
    struct thread thread;
    int previous; /* the thread's step before this one */
    bool reads, writes;
    bool strong, async;
    bool clustered;  /* its launch has clusters of several blocks */
    bool returns;    /* it carries the result of a strong read */
    unsigned memory; /* differs between memories: global, and the shared memory of each cluster of each launch */
    uint64_t address, size, value, value2, result;
    int phase; /* of its barrier or mbarrier */
};

enum link_kind {
    PROGRAM_OR_BARRIER,
    COLLECTIVE,             /* what a shuffle or vote would order, if it were a barrier */
    OBSERVED,               /* `from` writes or arrives, and `to` reads that or waits for it */
    WRITTEN_BEFORE,         /* the rule of observation */
    COMPLETED,              /* an asynchronous access and a wait for it */
    COMPLETED_ON_MBARRIER,  /* a copy or a cp.async's arrival, and a wait for its phase */
    COMPLETED_WITH_RELEASE, /* the same for those that also release what their thread did before */
    STREAM,
};

struct link {
    enum link_kind kind;
    int from, to;
};

struct steps {
    unsigned sharing; /* a bit for each launch that sees the others' global memory; each of the rest has its own */
    FP_VEC(struct step) steps;
    FP_VEC(struct link) links; /* ascending by `to`, and `from` is before it */
};

struct steps steps_of(const struct execution *execution, unsigned sharing);
void steps_free(struct steps *steps);

static inline bool is_op(const struct step *step, enum fp_op op)
{
    return step->site && step->site->op == op;
}

static inline bool is_mma(const struct step *step)
{
    return is_op(step, FP_OP_MMA_READ) || is_op(step, FP_OP_MMA_WRITE);
}

static inline bool is_access(const struct step *step)
{
    return step->reads || step->writes;
}

static inline bool same_place(const struct step *a, const struct step *b)
{
    return a->memory == b->memory && a->address == b->address;
}

static inline bool uses_byte(const struct step *step, uint64_t address)
{
    return !step->site || !step->site->used_bytes || step->site->used_bytes >> (address - step->address) & 1;
}

static inline bool overlap(const struct step *a, const struct step *b)
{
    for (uint64_t byte = FP_MAX(a->address, b->address);
         a->memory == b->memory && byte < FP_MIN(a->address + a->size, b->address + b->size); byte++)
        if (uses_byte(a, byte) && uses_byte(b, byte))
            return true;
    return false;
}

/* The narrowest scope that holds both threads. */
static inline enum fp_scope distance(const struct step *a, const struct step *b)
{
    if (a->thread.launch != b->thread.launch || a->thread.cluster != b->thread.cluster)
        return FP_SCOPE_GPU;
    return a->thread.block == b->thread.block ? FP_SCOPE_CTA : FP_SCOPE_CLUSTER;
}

static inline bool same_warp(const struct step *a, const struct step *b)
{
    return a->site && b->site && distance(a, b) == FP_SCOPE_CTA && a->thread.id / 32 == b->thread.id / 32;
}

static inline bool same_thread(const struct step *a, const struct step *b)
{
    return same_warp(a, b) && a->thread.id == b->thread.id;
}

/* Whether `b` arrives at the barrier that `a` does, in any phase. */
bool same_barrier(const struct step *a, const struct step *b);
/* Whether a step is an operation on the mbarrier of `wait`, or a copy that completes on it. */
bool uses_mbarrier(const struct step *step, const struct step *wait);
/* Adds the links that end at the newest step, which is a thread's. */
void link_thread_step(struct steps *steps);

static inline void add_link(struct steps *steps, enum link_kind kind, int from)
{
    if (from != NO_STEP)
        FP_PUSH(steps->links) = (struct link){kind, from, (int)steps->steps.count - 1};
}

#endif

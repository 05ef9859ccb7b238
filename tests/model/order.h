/* Which steps precede which. Each step has a full clock: a bit for every other step. */
#ifndef FP_TESTS_MODEL_ORDER_H
#define FP_TESTS_MODEL_ORDER_H
#include "lib/support/map.h"
#include "tests/model/steps.h"

/* The model's own order has none of these. The others tell what is missing between two accesses. */
enum what_if {
    ONLY_BARRIERS = 1 << 0,
    READS_ACQUIRE = 1 << 1,
    WRITES_RELEASE = 1 << 2,
    ALL_SCOPES_WIDE = 1 << 3,
    COLLECTIVES_SYNC = 1 << 4,
    NO_LOCK_HANDOVERS = 1 << 5,
    /* With the one before: a read may have got any of the writes that race with it, and learns of all that the
     * writer's section did, not only of its accesses up to the last that some other thread shares. */
    MOST_FROM_SECTIONS = 1 << 6,
    NO_CLUSTER_BARRIERS = 1 << 7,
    COPIES_RELEASE = 1 << 8,
    DONE_AT_ISSUE = 1 << 9,   /* an asynchronous access takes its place in program order */
    NO_OBSERVATION = 1 << 10, /* a read learns only of the writes that it may have read from */
    WHAT_IFS = 1 << 11,
    /* The order in which instructions must execute, whatever memory shows. */
    EXECUTION = READS_ACQUIRE | WRITES_RELEASE | ALL_SCOPES_WIDE | COLLECTIVES_SYNC | COPIES_RELEASE
};

enum { OUTSIDE = -1 };

struct section {
    int take, give; /* the result of the lock, and the unlock */
};

struct orders {
    struct steps run;
    FP_VEC(struct section) sections;
    uint64_t *clocks[WHAT_IFS]; /* each made at its first use */
    struct fp_map spun_on;      /* for the reference: by place, 1 plus whether a thread spins on it */
};

/* It borrows the execution. */
struct orders orders_of(const struct execution *execution, unsigned sharing);
void orders_free(struct orders *orders);

bool precedes(struct orders *orders, unsigned what_if, int a, int b);
bool conflict(const struct step *a, const struct step *b);
bool morally_strong(const struct step *a, const struct step *b);
bool is_lock(const struct orders *orders, const struct step *step);
/* The scope at which a section guards a step, which may be NONE; or OUTSIDE. */
int guard(const struct orders *orders, const struct section *section, int step);
/* The widest at which sections of one lock guard both steps. */
int common_lock(const struct orders *orders, int a, int b);

static inline bool acquires(const struct step *step)
{
    enum fp_order order = step->site->order;
    return order == FP_ORDER_ACQUIRE || order >= FP_ORDER_ACQ_REL || is_op(step, FP_OP_CLUSTER_WAIT);
}

static inline bool releases(const struct step *step)
{
    return step->site->order >= FP_ORDER_RELEASE;
}

/* For orders_of. */
void find_sections(struct orders *orders);

#endif

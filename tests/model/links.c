/* Finds the earlier steps to which a thread's step is directly related, by looking at every one of them. */
#include "tests/model/steps.h"

#define EACH_EARLIER(other, than) for (struct step *other = steps->steps.at; other < (than); other++)
#define INDEX(step) ((int)((step)-steps->steps.at))

static bool is_block_barrier(const struct step *step)
{
    return is_op(step, FP_OP_BARRIER) || is_op(step, FP_OP_BARRIER_ARRIVE);
}

static bool is_warp_barrier(const struct step *step)
{
    return is_op(step, FP_OP_WARP_SYNC) || is_op(step, FP_OP_WARP_COLLECTIVE);
}

bool same_barrier(const struct step *a, const struct step *b)
{
    if (is_block_barrier(a))
        return is_block_barrier(b) && distance(a, b) == FP_SCOPE_CTA && a->value == b->value;
    if (is_warp_barrier(a))
        return is_op(b, a->site->op) && same_warp(a, b) && a->value == b->value;
    return is_op(b, FP_OP_CLUSTER_ARRIVE) && distance(a, b) <= FP_SCOPE_CLUSTER;
}

/* A phase counts from 0. With a thread count, it takes one record from each of so many warps. Without, every live
 * member takes part in every phase. */
static int barrier_phase(const struct steps *steps, const struct step *step)
{
    int own_arrivals = 0, warps = 0;
    EACH_EARLIER (other, step) {
        if (other->line == step->line || !same_barrier(step, other))
            continue;
        own_arrivals += same_thread(step, other);
        warps += other->line != other[1].line;
    }
    return step->value2 ? warps / (int)(step->value2 / 32) : own_arrivals;
}

static void leave_barrier(struct steps *steps, const struct step *step, const struct step *arrival)
{
    EACH_EARLIER (other, step) {
        if (!same_barrier(arrival, other) || other->phase != arrival->phase)
            continue;
        if (is_op(other, FP_OP_WARP_COLLECTIVE))
            add_link(steps, COLLECTIVE, INDEX(other));
        else
            add_link(steps, other->site->order == FP_ORDER_RELAXED ? OBSERVED : PROGRAM_OR_BARRIER, INDEX(other));
    }
}

static const struct step *own_latest(const struct steps *steps, const struct step *step, enum fp_op op)
{
    while (!is_op(step, op))
        step = &steps->steps.at[step->previous];
    return step;
}

static bool strongly_writes_at(const struct step *write, const struct step *read)
{
    return write->strong && write->writes && same_place(write, read);
}

static bool writes_its_operand(const struct step *write)
{
    return write->site->rmw <= FP_RMW_EXCH;
}

/* Whether an atomic has written to the read's address, and has not yet shown what it replaced. */
static bool swap_is_open(const struct steps *steps, const struct step *read)
{
    int open = 0;
    for (const struct step *step = steps->steps.at; step <= read; step++)
        if (is_op(step, FP_OP_ATOMIC) && same_place(step, read))
            open += step->returns ? -steps->steps.at[step->previous].writes : step->writes;
    return open;
}

/* Whether the value that `read` returned shows, or leaves open, that `write` took effect before it. */
static bool value_admits(const struct steps *steps, const struct step *read, const struct step *write)
{
    EACH_EARLIER (other, read) {
        if (!strongly_writes_at(other, read))
            continue;
        if (!writes_its_operand(other))
            return true;
        if (other->value != read->result)
            continue;
        if (other == write || is_op(other, FP_OP_REDUCE))
            return true;
        if (is_op(other, FP_OP_ATOMIC) && (write < other || swap_is_open(steps, read)))
            return true;
    }
    return false;
}

/* The store whose value the read returned, if nothing else could have produced that value. */
static const struct step *sole_store(const struct steps *steps, const struct step *read)
{
    const struct step *store = NULL;
    EACH_EARLIER (other, read) {
        if (!strongly_writes_at(other, read) || (writes_its_operand(other) && other->value != read->result))
            continue;
        if (store || other->site->rmw)
            return NULL;
        store = other;
    }
    return store;
}

/* Whether any recorded write could have produced the value. If none could, the read got the initial one. */
static bool may_be_written(const struct steps *steps, const struct step *read)
{
    EACH_EARLIER (write, read)
        if (strongly_writes_at(write, read) && (!writes_its_operand(write) || write->value == read->result))
            return true;
    return false;
}

static void observe(struct steps *steps, const struct step *read)
{
    const struct step *store = sole_store(steps, read);
    bool is_written = may_be_written(steps, read);
    EACH_EARLIER (write, read) {
        if (!strongly_writes_at(write, read))
            continue;
        bool known = false;
        for (const struct step *any = write; any <= read && !known; any++)
            known = any->returns && same_place(any, read) && value_admits(steps, any, write);
        if (known)
            add_link(steps, WRITTEN_BEFORE, INDEX(write));
        if (known && is_written && (!store || write == store))
            add_link(steps, OBSERVED, INDEX(write));
    }
}

static uint32_t commits_before(const struct steps *steps, const struct step *step, enum fp_op commit)
{
    uint32_t commits = 0;
    for (const struct step *earlier = steps->steps.at; earlier < step; earlier++)
        commits += is_op(earlier, commit) && same_thread(earlier, step);
    return commits;
}

/* A thread waits for its own copies, and for the wgmma reads of its four warps, whose n-th groups are one. */
static void wait_for_groups(struct steps *steps, const struct step *wait, enum fp_op commit, enum fp_op read)
{
    bool reads_only = wait->site->modifiers & FP_MOD_READS;
    uint32_t commits = commits_before(steps, wait, commit);
    for (const struct step *copy = wait; copy-- > steps->steps.at;) {
        bool of_kind = is_op(copy, read) || (copy->async && is_op(copy, read + 1) && !reads_only);
        bool warpgroup = distance(copy, wait) == FP_SCOPE_CTA && copy->line->warp / 4 == wait->line->warp / 4;
        bool own = read == FP_OP_WGMMA_READ ? warpgroup : same_thread(copy, wait);
        if (of_kind && own && !copy->line->value2.present &&
            commits_before(steps, copy, commit) + wait->site->pending < commits)
            add_link(steps, COMPLETED, INDEX(copy));
    }
}

static bool arrives(const struct step *step)
{
    return is_op(step, FP_OP_MBARRIER_ARRIVE) || is_op(step, FP_OP_MBARRIER_ARRIVE_EXPECT);
}

bool uses_mbarrier(const struct step *step, const struct step *wait)
{
    if (step->async)
        return distance(step, wait) <= FP_SCOPE_CLUSTER && step->value2 == wait->address;
    return same_place(step, wait);
}

/* Sets the phase of each earlier use of the wait's mbarrier, and returns the phase that has yet to end. */
static int count_phases(const struct steps *steps, const struct step *wait)
{
    int64_t count = 0, pending = 0, bytes = 0;
    int phase = 0;
    EACH_EARLIER (use, wait) {
        if (!uses_mbarrier(use, wait))
            continue;
        use->phase = phase;
        if (is_op(use, FP_OP_MBARRIER_INIT))
            count = pending = (int64_t)use->value;
        if (is_op(use, FP_OP_MBARRIER_ARRIVE))
            pending -= (int64_t)use->value;
        if (is_op(use, FP_OP_MBARRIER_ARRIVE_EXPECT) || is_op(use, FP_OP_MMA_COMMIT) || use->site->counts)
            pending--;
        if (is_op(use, FP_OP_MBARRIER_ARRIVE_EXPECT) || is_op(use, FP_OP_MBARRIER_EXPECT))
            bytes += (int64_t)use->value;
        if (is_op(use, FP_OP_BULK_WRITE))
            bytes -= (int64_t)use->value;
        if (!pending && !bytes) {
            pending = count;
            phase++;
        }
    }
    return phase;
}

static void wait_on_mbarrier(struct steps *steps, const struct step *wait)
{
    int awaited = count_phases(steps, wait) - 1;
    if (wait->line->result.present)
        awaited -= (awaited & 1) != (int)wait->result;
    EACH_EARLIER (use, wait)
        if (!wait->line->result.present && arrives(use) && same_thread(use, wait) && same_place(use, wait))
            awaited = use->phase;

    EACH_EARLIER (use, wait) {
        if (!uses_mbarrier(use, wait) || use->phase > awaited)
            continue;
        if (arrives(use))
            add_link(steps, OBSERVED, INDEX(use));
        else if (is_op(use, FP_OP_MMA_COMMIT) || use->site->modifiers & FP_MOD_GENERIC)
            add_link(steps, COMPLETED_WITH_RELEASE, INDEX(use));
        else if (use->async || is_op(use, FP_OP_COPY_ARRIVE))
            add_link(steps, COMPLETED_ON_MBARRIER, INDEX(use));
        for (int i = use->previous; is_op(use, FP_OP_COPY_ARRIVE) && i != NO_STEP; i = steps->steps.at[i].previous)
            if (is_op(&steps->steps.at[i], FP_OP_COPY_READ) || is_op(&steps->steps.at[i], FP_OP_COPY_WRITE))
                add_link(steps, COMPLETED, i);
        for (int i = use->previous; is_op(use, FP_OP_MMA_COMMIT) && i != NO_STEP; i = steps->steps.at[i].previous)
            if (is_mma(&steps->steps.at[i]))
                add_link(steps, COMPLETED, i);
    }
}

static void wait_for_tensor_memory(struct steps *steps, const struct step *wait)
{
    EACH_EARLIER (use, wait)
        if (same_warp(use, wait) &&
            is_op(use, wait->site->modifiers & FP_MOD_READS ? FP_OP_TMEM_READ : FP_OP_TMEM_WRITE))
            add_link(steps, COMPLETED, INDEX(use));
}

void link_thread_step(struct steps *steps)
{
    struct step *step = &steps->steps.at[steps->steps.count - 1];
    if (step->previous != NO_STEP) {
        const struct step *previous = &steps->steps.at[step->previous];
        add_link(steps, PROGRAM_OR_BARRIER, step->previous);
        if (is_op(previous, FP_OP_BARRIER) || is_warp_barrier(previous))
            leave_barrier(steps, step, previous);
    }
    if (is_block_barrier(step) || is_warp_barrier(step) || is_op(step, FP_OP_CLUSTER_ARRIVE))
        step->phase = barrier_phase(steps, step);
    else if (is_op(step, FP_OP_CLUSTER_WAIT))
        leave_barrier(steps, step, own_latest(steps, step, FP_OP_CLUSTER_ARRIVE));
    else if (is_op(step, FP_OP_MBARRIER_WAIT))
        wait_on_mbarrier(steps, step);
    else if (is_op(step, FP_OP_COPY_WAIT))
        wait_for_groups(steps, step, FP_OP_COPY_COMMIT, FP_OP_COPY_READ);
    else if (is_op(step, FP_OP_BULK_WAIT))
        wait_for_groups(steps, step, FP_OP_BULK_COMMIT, FP_OP_BULK_READ);
    else if (is_op(step, FP_OP_WGMMA_WAIT))
        wait_for_groups(steps, step, FP_OP_WGMMA_COMMIT, FP_OP_WGMMA_READ);
    else if (is_op(step, FP_OP_TMEM_WAIT))
        wait_for_tensor_memory(steps, step);
    else if (step->returns)
        observe(steps, step);
}

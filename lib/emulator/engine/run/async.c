#include "lib/emulator/engine/run/async.h"

enum { MEAN_ROUNDS_IN_FLIGHT = 6, MOST_IN_FLIGHT = 1024 };

struct fp_async_operation {
    struct fp_async_work work;
    const struct fp_warp *warp;
    uint32_t mask;
    uint32_t commits; /* by any of its lanes, since its issue */
    bool due;
    _Alignas(16) char data[];
};

/* One thread may hand the tensor cores on to another with no more than a fence, so those have one queue for all. */
static bool share_queue(const struct fp_async_operation *a, const struct fp_async_operation *b)
{
    return a->work.group == b->work.group && (a->warp == b->warp || a->work.group == FP_TENSOR_CORE_GROUP);
}

static void finish_due(struct fp_exec *exec, struct fp_cluster *cluster)
{
    struct fp_async_operation **operations = cluster->in_flight.at;
    for (size_t i = cluster->in_flight.count; i--;)
        for (size_t earlier = 0; operations[i]->due && operations[i]->work.in_order && earlier < i; earlier++)
            operations[earlier]->due |= share_queue(operations[earlier], operations[i]);
    size_t kept = 0;
    for (size_t i = 0; i < cluster->in_flight.count; i++) {
        if (!operations[i]->due) {
            operations[kept++] = operations[i];
            continue;
        }
        operations[i]->work.finish(exec, operations[i]->data);
        free(operations[i]);
    }
    cluster->in_flight.count = kept;
}

void fp_finish_some_async(struct fp_exec *exec, struct fp_cluster *cluster)
{
    FP_EACH (operation, cluster->in_flight)
        (*operation)->due = !fp_is_random(exec->engine) || !fp_random_below(exec->engine, MEAN_ROUNDS_IN_FLIGHT);
    finish_due(exec, cluster);
}

void fp_finish_all_async(struct fp_exec *exec, struct fp_cluster *cluster)
{
    FP_EACH (operation, cluster->in_flight)
        (*operation)->due = true;
    finish_due(exec, cluster);
}

void fp_issue_async(struct fp_exec *exec, uint32_t mask, const struct fp_async_work *work)
{
    struct fp_cluster *cluster = exec->block->cluster;
    exec->changed = true;
    if (!fp_is_random(exec->engine)) {
        fp_finish_all_async(exec, cluster);
        work->finish(exec, work->data);
        return;
    }
    if (cluster->in_flight.count >= MOST_IN_FLIGHT)
        fp_finish_some_async(exec, cluster);
    struct fp_async_operation *operation = fp_alloc(1, sizeof *operation + work->size);
    *operation = (struct fp_async_operation){.work = *work, .warp = exec->warp, .mask = mask};
    memcpy(operation->data, work->data, work->size);
    FP_PUSH(cluster->in_flight) = operation;
}

static bool concerns(const struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask,
                     const struct fp_async_operation *operation)
{
    return operation->warp == exec->warp && operation->mask & mask && operation->work.group == uop->mode;
}

/* Lanes that commit apart make an operation seem older than it is. It then finishes early, which is always allowed. */
const struct fp_uop *fp_async_commit(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    FP_EACH (operation, exec->block->cluster->in_flight)
        (*operation)->commits += concerns(exec, uop, mask, *operation);
    return uop + 1;
}

const struct fp_uop *fp_async_wait(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    struct fp_cluster *cluster = exec->block->cluster;
    FP_EACH (operation, cluster->in_flight)
        (*operation)->due = concerns(exec, uop, mask, *operation) && (*operation)->commits > uop->number;
    finish_due(exec, cluster);
    return uop + 1;
}

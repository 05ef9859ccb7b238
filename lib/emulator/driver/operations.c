#include "lib/emulator/driver/operations.h"

#include "lib/emulator/driver/copies.h"
#include "lib/emulator/driver/variables.h"

#include <stdio.h>

enum {
    /* What work outside kernels adds to the GPU's clock. */
    OPERATION_NS = 1000,
    BYTES_PER_NS = 50,
};

struct queue {
    struct fp_operation *first, **end;
};

static struct queue ready = {NULL, &ready.first}, ready_kernels = {NULL, &ready_kernels.first},
                    ready_host_calls = {NULL, &ready_host_calls.first};
static FP_VEC(struct fp_operation *) running;
static FP_VEC(struct fp_block) retired;
static size_t unfinished, host_calls, retired_bytes;
static uint64_t outside_ns;

static void enqueue(struct queue *queue, struct fp_operation *operation)
{
    *queue->end = operation;
    queue->end = &operation->next_ready;
}

static struct fp_operation *dequeue(struct queue *queue)
{
    struct fp_operation *first = queue->first;
    if (first && !(queue->first = first->next_ready))
        queue->end = &queue->first;
    return first;
}

size_t fp_unfinished_operations(void)
{
    return unfinished;
}

bool fp_has_host_calls(void)
{
    return host_calls;
}

void fp_free_when_idle(struct fp_allocation *allocation)
{
    retired_bytes += unfinished ? allocation->size : 0;
    if (unfinished)
        FP_PUSH(retired) = fp_disown(allocation);
    else
        fp_deallocate(allocation);
}

size_t fp_retired_bytes(void)
{
    return retired_bytes;
}

struct fp_operation *fp_operation_new(CUcontext context, struct fp_work work)
{
    struct fp_operation *operation = FP_NEW(operation, 1);
    *operation = (struct fp_operation){work, context, .references = 1, .blockers = 1};
    unfinished++;
    context->unfinished++;
    host_calls += work.type == CU_GRAPH_NODE_TYPE_HOST;
    return operation;
}

void fp_operation_refer(struct fp_operation **reference, struct fp_operation *operation)
{
    if (operation)
        operation->references++;
    if (*reference && !--(*reference)->references)
        free(*reference);
    *reference = operation;
}

void fp_operation_follow(struct fp_operation *later, struct fp_operation *earlier, bool overlaps)
{
    if (!earlier || earlier->done)
        return;
    overlaps &= earlier->work.type == CU_GRAPH_NODE_TYPE_KERNEL && later->work.type == CU_GRAPH_NODE_TYPE_KERNEL;
    later->blockers += !(overlaps && earlier->triggered);
    later->unreleased += overlaps;
    FP_PUSH(earlier->followers) = (struct fp_follower){later, overlaps};
}

static void unblock(struct fp_operation *operation)
{
    unsigned type = operation->work.type;
    if (!--operation->blockers)
        enqueue(type == CU_GRAPH_NODE_TYPE_KERNEL ? &ready_kernels
                : type == CU_GRAPH_NODE_TYPE_HOST ? &ready_host_calls
                                                  : &ready,
                operation);
}

void fp_operation_submit(struct fp_operation *operation)
{
    unblock(operation);
}

static void trigger(struct fp_operation *operation)
{
    FP_EACH (follower, operation->followers)
        if (follower->overlaps && !operation->triggered)
            unblock(follower->operation);
    operation->triggered = true;
}

void fp_operation_finish(struct fp_operation *operation)
{
    trigger(operation);
    FP_EACH (follower, operation->followers) {
        if (!follower->overlaps)
            unblock(follower->operation);
        else if (!--follower->operation->unreleased && follower->operation->grid)
            fp_grid_release(follower->operation->grid);
    }
    free(operation->followers.at);
    outside_ns += OPERATION_NS;
    operation->end_ns = fp_engine_nanoseconds(fp_device.engine) + outside_ns;
    operation->done = true;
    operation->context->unfinished--;
    host_calls -= operation->work.type == CU_GRAPH_NODE_TYPE_HOST;
    fp_return_workspace(operation->workspace);
    fp_work_free(&operation->work);
    fp_operation_refer(&operation, NULL);
    for (unfinished--; !unfinished && retired.count; retired_bytes = 0)
        fp_block_free(retired.at[--retired.count]);
}

struct fp_operation *fp_next_host_call(void)
{
    return dequeue(&ready_host_calls);
}

static void perform(const struct fp_work *work)
{
    if (work->type == CU_GRAPH_NODE_TYPE_MEMCPY) {
        fp_copy_run(&work->copy);
        outside_ns += work->copy.WidthInBytes * work->copy.Height * work->copy.Depth / BYTES_PER_NS;
    } else if (work->type == CU_GRAPH_NODE_TYPE_MEMSET) {
        fp_fill_run(&work->fill);
    }
}

static void start_grid(struct fp_operation *operation)
{
    FP_PUSH(running) = operation;
    if (operation->context->error)
        return;
    if (operation->work.kernel.cooperative)
        operation->workspace = fp_take_workspace();
    operation->grid = fp_launch_start(&operation->work.kernel, operation->workspace, operation->unreleased);
}

static void fail(struct fp_operation *operation)
{
    static const CUresult errors[] = {[FP_GRID_ILLEGAL_ADDRESS] = CUDA_ERROR_ILLEGAL_ADDRESS,
                                      [FP_GRID_MISALIGNED_ADDRESS] = CUDA_ERROR_MISALIGNED_ADDRESS,
                                      [FP_GRID_ILLEGAL_INSTRUCTION] = CUDA_ERROR_ILLEGAL_INSTRUCTION,
                                      [FP_GRID_STACK_OVERFLOW] = CUDA_ERROR_HARDWARE_STACK_ERROR,
                                      [FP_GRID_ASSERTED] = CUDA_ERROR_ASSERT,
                                      [FP_GRID_DEADLOCKED] = CUDA_ERROR_LAUNCH_TIMEOUT};
    enum fp_grid_state state = fp_grid_state(operation->grid);
    CUcontext context = operation->context;
    context->error = state < FP_COUNT(errors) && errors[state] ? errors[state] : CUDA_ERROR_LAUNCH_FAILED;
    context->failure = fp_copy_string(fp_grid_failure(operation->grid));
    fprintf(stderr, "fencepost: kernel %s failed: %s\n", operation->work.kernel.function->name, context->failure);
}

/* A kernel that overlaps earlier ones is finished after them, as the stream's later work waits for it alone. */
static bool collect_grids(void)
{
    FP_EACH (each, running) {
        struct fp_operation *operation = *each;
        if (operation->grid && fp_grid_state(operation->grid) > FP_GRID_DONE && !operation->context->error)
            fail(operation);
    }
    size_t kept = 0;
    bool changed = false;
    FP_EACH (each, running) {
        struct fp_operation *operation = *each;
        if (operation->grid && (operation->context->error || fp_grid_state(operation->grid) == FP_GRID_DONE)) {
            fp_grid_free(operation->grid);
            operation->grid = NULL;
        }
        if (!operation->triggered && (!operation->grid || fp_grid_triggered(operation->grid))) {
            trigger(operation);
            changed = true;
        }
        if (operation->grid || operation->unreleased) {
            running.at[kept++] = operation;
        } else {
            fp_operation_finish(operation);
            changed = true;
        }
    }
    running.count = kept;
    return changed;
}

bool fp_run_copies(void)
{
    bool started = false;
    for (struct fp_operation *operation; (operation = dequeue(&ready)); started = true) {
        if (!operation->context->error)
            perform(&operation->work);
        fp_operation_finish(operation);
    }
    return started;
}

bool fp_step_kernels(void)
{
    bool moved = false;
    for (struct fp_operation *operation; running.count < FP_MOST_GRIDS && (operation = dequeue(&ready_kernels));) {
        start_grid(operation);
        moved = true;
    }
    moved |= running.count && fp_engine_step(fp_device.engine);
    return collect_grids() || moved;
}

void fp_end_deadlock(enum fp_writers stopped)
{
    if (running.count)
        fp_engine_end_deadlock(fp_device.engine, stopped);
    collect_grids();
}

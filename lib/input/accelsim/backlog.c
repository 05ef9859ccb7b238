#include "lib/input/accelsim/backlog.h"

#include "lib/io/scratch.h"
#include "lib/support/assert.h"

#include <errno.h>
#include <unistd.h>

enum { MEMORY_BYTES = 16 << 20, WINDOW_BYTES = 64 << 10 };

/* The steps form one sequence of bytes: the first `spilled` are in the file, and the rest in `recent`. */
struct fp_sass_backlog {
    FP_VEC(char) recent;
    uint64_t spilled;
    struct fp_scratch file;
    struct queue {
        uint64_t next, end;
        uint64_t window_start, window_end; /* the part of the file that is in `window` */
        char *window;
    } queues[FP_MAX_WARPS];
};

struct fp_sass_backlog *fp_sass_backlog_new(void)
{
    return fp_alloc(1, sizeof(struct fp_sass_backlog));
}

void fp_sass_backlog_free(struct fp_sass_backlog *backlog)
{
    if (!backlog)
        return;
    for (unsigned warp = 0; warp < FP_MAX_WARPS; warp++)
        free(backlog->queues[warp].window);
    fp_scratch_close(&backlog->file);
    free(backlog->recent.at);
    free(backlog);
}

static size_t stored_size(const struct fp_sass_step *step)
{
    return offsetof(struct fp_sass_step, addresses) + (step->listed ? fp_lane_count(step->mask) : 0) * sizeof(uint64_t);
}

bool fp_sass_backlog_add(struct fp_sass_backlog *backlog, unsigned warp, const struct fp_sass_step *step,
                         struct fp_error *err)
{
    if (backlog->recent.count >= MEMORY_BYTES) {
        if ((!backlog->file.name && !fp_scratch_open(&backlog->file, err)) ||
            !fp_scratch_write(&backlog->file, backlog->recent.at, backlog->recent.count, backlog->spilled, err))
            return false;
        backlog->spilled += backlog->recent.count;
        backlog->recent.count = 0;
    }
    struct queue *queue = &backlog->queues[warp];
    FP_ASSERT(!queue->end || queue->end == backlog->spilled + backlog->recent.count); /* warps come one after another */
    if (!queue->end)
        queue->next = backlog->spilled + backlog->recent.count;
    FP_RESERVE(backlog->recent, backlog->recent.count + sizeof *step);
    memcpy(backlog->recent.at + backlog->recent.count, step, stored_size(step));
    backlog->recent.count += stored_size(step);
    queue->end = backlog->spilled + backlog->recent.count;
    return true;
}

bool fp_sass_backlog_peek(struct fp_sass_backlog *backlog, unsigned warp, const struct fp_sass_step **step,
                          struct fp_error *err)
{
    struct queue *queue = &backlog->queues[warp];
    *step = NULL;
    if (queue->next == queue->end)
        return true;
    if (queue->next >= backlog->spilled) {
        *step = (const void *)(backlog->recent.at + (queue->next - backlog->spilled));
        return true;
    }
    if (FP_MIN(queue->next + sizeof **step, backlog->spilled) > queue->window_end) {
        size_t size = FP_MIN(backlog->spilled - queue->next, WINDOW_BYTES);
        queue->window = queue->window ? queue->window : fp_alloc(WINDOW_BYTES + sizeof **step, 1);
        if (pread(backlog->file.fd, queue->window, size, (off_t)queue->next) != (ssize_t)size)
            return fp_fail(err, "cannot read %s: %s", backlog->file.name, strerror(errno));
        queue->window_start = queue->next;
        queue->window_end = queue->next + size;
    }
    *step = (const void *)(queue->window + (queue->next - queue->window_start));
    return true;
}

void fp_sass_backlog_pop(struct fp_sass_backlog *backlog, unsigned warp, const struct fp_sass_step *step)
{
    backlog->queues[warp].next += stored_size(step);
    FP_ASSERT(backlog->queues[warp].next <= backlog->queues[warp].end);
}

void fp_sass_backlog_clear(struct fp_sass_backlog *backlog)
{
    backlog->recent.count = backlog->spilled = 0;
    for (struct queue *queue = backlog->queues; queue < backlog->queues + FP_MAX_WARPS; queue++)
        queue->next = queue->end = queue->window_end = 0;
}

#include "lib/input/accelsim/block.h"

#include "lib/input/accelsim/backlog.h"

enum { BARRIERS = 16, WARP_SIZE = 32 };

void fp_sass_block_start(const struct fp_sass_launch *launch, struct fp_sass_block *block, uint64_t index)
{
    *block = (struct fp_sass_block){.index = index};
    for (unsigned warp = 0; warp * WARP_SIZE < fp_volume(launch->launch.block); warp++)
        block->live[warp] = fp_warp_lanes(&launch->launch, warp);
}

static bool write_record(const struct fp_sass_launch *launch, const struct fp_sass_block *block, unsigned warp,
                         const struct fp_sass_step *step, struct fp_error *err)
{
    struct fp_record record = {.launch = launch->index,
                               .site = step->site,
                               .block = block->index,
                               .mask = step->mask,
                               .warp = (uint8_t)warp,
                               .space = step->space};
    if (step->space)
        record.address = step->listed ? fp_listed(step->addresses) : fp_strided(step->base, step->stride);
    if (step->op == FP_OP_BARRIER || step->op == FP_OP_BARRIER_ARRIVE || step->op == FP_OP_WARP_SYNC)
        record.values.value = fp_strided(step->value, 0);
    if (step->threads)
        record.values.value2 = fp_strided(step->threads, 0);
    return fp_writer_record(launch->import->writer, &record, err);
}

static bool write_unknown_barrier(const struct fp_sass_launch *launch, const struct fp_sass_block *block, unsigned warp,
                                  uint32_t mask, struct fp_error *err)
{
    static const char name[] = "BAR (a named barrier, which this trace does not identify)";
    struct fp_sass_site site = {.kernel = launch->kernel,
                                .opcode = fp_intern(&launch->import->names, name, strlen(name)),
                                .pc = FP_SASS_NO_PC,
                                .op = FP_OP_UNSUPPORTED,
                                .order = FP_ORDER_ACQ_REL,
                                .scope = FP_SCOPE_CTA};
    struct fp_sass_step step = {.mask = mask, .op = FP_OP_UNSUPPORTED};
    return fp_sass_site(launch->import, &site, &step.site, err) && write_record(launch, block, warp, &step, err);
}

/* The barriers that warps now wait at are already written as __syncthreads: this takes back the certainty. */
static bool start_doubting(const struct fp_sass_launch *launch, struct fp_sass_block *block, struct fp_error *err)
{
    block->doubtful = true;
    for (unsigned warp = 0; warp < FP_MAX_WARPS; warp++) {
        if (block->waiting[warp] && !write_unknown_barrier(launch, block, warp, block->waiting[warp], err))
            return false;
        block->waiting[warp] = 0;
    }
    return true;
}

/* A raw file shows a named barrier by a warp that goes on before another has come. A grouped one can only show it by
 * warps that wait at different instructions and do so a different number of times. */
static bool behaves_like_syncthreads(const struct fp_sass_launch *launch, const struct fp_sass_block *block)
{
    uint64_t barriers = 0;
    for (unsigned warp = 0; warp < FP_MAX_WARPS; warp++) {
        if (!launch->backlog && block->live[warp] && !block->waiting[warp])
            return false;
        if (block->waiting[warp] && block->waits_apart && barriers && barriers != block->barriers[warp])
            return false;
        barriers = block->waiting[warp] ? block->barriers[warp] : barriers;
    }
    return true;
}

static bool write_step(const struct fp_sass_launch *launch, struct fp_sass_block *block, unsigned warp,
                       const struct fp_sass_step *step, struct fp_error *err)
{
    bool passes = block->waiting[warp] & step->mask, named = step->unidentified && step->op == FP_OP_UNSUPPORTED;
    if ((named || (passes && !behaves_like_syncthreads(launch, block))) && !start_doubting(launch, block, err))
        return false;
    if (passes) {
        memset(block->waiting, 0, sizeof block->waiting);
        block->waiting_site = 0;
        block->waits_apart = false;
    }
    if (step->op == FP_OP_EXIT)
        block->live[warp] &= ~step->mask;
    if (step->unidentified && !named) {
        if (block->doubtful)
            return write_unknown_barrier(launch, block, warp, step->mask, err);
        block->waiting[warp] |= step->mask;
        block->waits_apart |= block->waiting_site && block->waiting_site != step->site + 1;
        block->waiting_site = step->site + 1;
    }
    return write_record(launch, block, warp, step, err);
}

bool fp_sass_block_add(struct fp_sass_launch *launch, struct fp_sass_block *block, unsigned warp,
                       const struct fp_sass_step *step, struct fp_error *err)
{
    if (!launch->backlog)
        return write_step(launch, block, warp, step, err);
    block->barriers[warp] += step->unidentified;
    block->doubtful |= step->unidentified && step->op == FP_OP_UNSUPPORTED;
    return fp_sass_backlog_add(launch->backlog, warp, step, err);
}

/* Runs a grouped block's barriers again, to find an order for its warps. */
struct replay {
    uint32_t held[FP_MAX_WARPS]; /* lanes that wait at any barrier */
    struct named_barrier {
        uint32_t threads;
        uint32_t arrived[FP_MAX_WARPS], held[FP_MAX_WARPS];
    } named[BARRIERS];
    uint32_t used; /* bit N: named[N] is set up */
    bool moved, unfinished;
};

/* A warp counts as 32 threads, once all of its live lanes have come. */
static void arrive(struct replay *replay, const struct fp_sass_block *block, unsigned warp,
                   const struct fp_sass_step *step)
{
    uint32_t holds = step->op == FP_OP_BARRIER ? step->mask : 0, bit = 1U << step->value % BARRIERS;
    replay->held[warp] |= holds;
    if (!step->threads)
        return;
    struct named_barrier *barrier = &replay->named[step->value % BARRIERS];
    if (!(replay->used & bit))
        *barrier = (struct named_barrier){0};
    replay->used |= bit;
    barrier->held[warp] |= holds;
    barrier->arrived[warp] |= step->mask;
    if (!(block->live[warp] & ~barrier->arrived[warp])) {
        barrier->threads += WARP_SIZE;
        barrier->arrived[warp] = 0;
    }
    if (barrier->threads < step->threads)
        return;
    for (unsigned other = 0; other < FP_MAX_WARPS; other++)
        replay->held[other] &= ~barrier->held[other];
    replay->used &= ~bit;
}

static bool run_warp(const struct fp_sass_launch *launch, struct fp_sass_block *block, struct replay *replay,
                     unsigned warp, struct fp_error *err)
{
    for (const struct fp_sass_step *step; fp_sass_backlog_peek(launch->backlog, warp, &step, err);) {
        if (!step || step->mask & replay->held[warp]) {
            replay->unfinished |= step != NULL;
            return true;
        }
        if (!write_step(launch, block, warp, step, err))
            return false;
        if (step->op == FP_OP_BARRIER || step->op == FP_OP_BARRIER_ARRIVE)
            arrive(replay, block, warp, step);
        fp_sass_backlog_pop(launch->backlog, warp, step);
        replay->moved = true;
    }
    return false;
}

bool fp_sass_block_end(struct fp_sass_launch *launch, struct fp_sass_block *block, struct fp_error *err)
{
    if (!launch->backlog)
        return true;
    struct replay replay;
    replay.moved = false;
    do {
        /* No warp can go on: all that are left have reached the block's barrier. */
        if (!replay.moved) {
            memset(replay.held, 0, sizeof replay.held);
            replay.used = 0;
        }
        replay.moved = replay.unfinished = false;
        for (unsigned warp = 0; warp * WARP_SIZE < fp_volume(launch->launch.block); warp++)
            if (!run_warp(launch, block, &replay, warp, err))
                return false;
    } while (replay.unfinished);
    fp_sass_backlog_clear(launch->backlog);
    return true;
}

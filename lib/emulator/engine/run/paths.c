#include "lib/emulator/engine/run/paths.h"

/* Lanes that have left a loop wait for those still in it, as on a GPU. But the loop may be waiting for them, so in the
 * end it stands aside: after a few turns that saw nothing new, or after very many of any kind. */
enum { PATIENCE = 64, IDLE_TURN_COST = 16, BUSY_SLICE_COST = 1 };

void fp_use_frame(struct fp_exec *exec, const struct fp_warp *warp, const struct fp_path *path)
{
    exec->banks[FP_BANK_REGISTERS] = (char *)(warp->rows + path->frame);
    exec->banks[FP_BANK_PREDICATES] = (char *)(warp->predicates + path->frame);
}

void fp_leave_path(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    exec->path->at = uop + 1;
    exec->path->mask &= ~mask;
}

struct fp_path *fp_split_path(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    fp_leave_path(exec, uop, mask);
    struct fp_path *path = exec->path->mask ? &exec->warp->paths[exec->warp->path_count++] : exec->path;
    *path = (struct fp_path){.at = uop, .mask = mask, .frame = exec->path->frame};
    return path;
}

void fp_wake_path(struct fp_warp *warp, struct fp_path *path)
{
    path->wait = FP_RUNNABLE;
    path->at++;
    warp->runnable = true;
}

void fp_wake_paths(struct fp_warp *warp, enum fp_wait wait)
{
    for (struct fp_path *path = warp->paths; path < warp->paths + warp->path_count; path++)
        if (path->wait == wait)
            fp_wake_path(warp, path);
}

static bool can_merge(const struct fp_path *a, const struct fp_path *b)
{
    return a->at == b->at && a->frame == b->frame && a->wait == b->wait && a->barrier == b->barrier;
}

/* Also drops paths that have lost all their lanes. */
static void merge_paths(struct fp_warp *warp)
{
    struct fp_path *paths = warp->paths;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < warp->path_count; i++) {
        uint32_t same = 0;
        while (same < kept && !can_merge(&paths[same], &paths[i]))
            same++;
        if (same < kept)
            paths[same].mask |= paths[i].mask;
        else if (paths[i].mask)
            paths[kept++] = paths[i];
    }
    warp->path_count = kept;
    if (kept == 1 && paths->wait == FP_WAITS_FOR_WARP)
        fp_wake_path(warp, paths);
}

static bool goes_before(const struct fp_path *a, const struct fp_path *b)
{
    if (a->stands_aside != b->stands_aside)
        return b->stands_aside;
    return a->frame != b->frame ? a->frame > b->frame : a->at < b->at;
}

static struct fp_path *choose_path(struct fp_exec *exec)
{
    struct fp_warp *warp = exec->warp;
    exec->meeting = exec->grid->code->uops.at + exec->grid->code->uops.count;
    if (warp->path_count == 1 && warp->paths->wait != FP_WAITS_FOR_WARP && warp->live && !warp->paths->stands_aside)
        return warp->paths->wait == FP_RUNNABLE ? warp->paths : NULL;
    merge_paths(warp);
    struct fp_path *best = NULL, *end = warp->paths + warp->path_count;
    for (struct fp_path *path = warp->paths; path < end; path++)
        if (path->wait == FP_RUNNABLE && (!best || goes_before(path, best)))
            best = path;
    if (!best)
        return NULL;
    bool all_stood_aside = best->stands_aside;
    for (struct fp_path *path = warp->paths; path < end; path++) {
        path->stands_aside &= !all_stood_aside;
        if (path->wait == FP_RUNNABLE && path->frame == best->frame && path->at > best->at)
            exec->meeting = FP_MIN(exec->meeting, path->at);
    }
    return best;
}

static void run_path(struct fp_exec *exec, struct fp_path *path)
{
    uint32_t active = exec->mask = path->mask;
    uint64_t executed = 0;
    exec->path = path;
    fp_use_frame(exec, exec->warp, path);
    for (const struct fp_uop *uop = path->at; uop; executed++) {
        uint32_t mask = active & (*fp_predicate_at(exec, uop->guard) ^ uop->inversion);
        uop = mask ? uop->run(exec, uop, mask) : uop + 1;
    }
    exec->executed += executed;
}

void fp_run_warp(struct fp_exec *exec, struct fp_warp *warp, int32_t turns)
{
    exec->warp = warp;
    exec->block = warp->block;
    exec->banks[FP_BANK_THREAD_INDEX] = (char *)&exec->grid->thread_indexes[3 * warp->index];
    exec->turns_left = turns;
    exec->warp_fields = (uint64_t)warp->index << FP_HEAD_WARP | (uint64_t)FP_MARK << FP_HEAD_MARK;
    for (exec->stopped = false; !exec->stopped;) {
        struct fp_path *path = choose_path(exec);
        if (!path) {
            warp->runnable = false;
            warp->impatience = 0;
            return;
        }
        run_path(exec, path);
    }
}

const struct fp_uop *fp_yield(struct fp_exec *exec, const struct fp_uop *uop)
{
    exec->path->at = uop + 1;
    exec->stopped = true;
    return NULL;
}

const struct fp_uop *fp_try_again(struct fp_exec *exec, const struct fp_uop *uop)
{
    exec->idled = true;
    return fp_yield(exec, uop - 1);
}

const struct fp_uop *fp_jump(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    const struct fp_uop *target = uop + uop->target;
    if (mask == exec->mask && target < exec->meeting)
        return target;
    fp_split_path(exec, uop, mask)->at = target;
    return NULL;
}

const struct fp_uop *fp_latch(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    struct fp_warp *warp = exec->warp;
    if (!warp->idle && --exec->turns_left > 0)
        return uop + uop->target;
    *(warp->idle ? &exec->idled : &exec->exhausted) = true;
    if (mask != warp->live)
        warp->impatience += warp->idle ? IDLE_TURN_COST : BUSY_SLICE_COST;
    if (warp->impatience >= PATIENCE) {
        exec->path->stands_aside = true;
        warp->impatience = 0;
    }
    warp->idle = false;
    return fp_yield(exec, uop + uop->target - 1);
}

const struct fp_uop *fp_converge(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    if (mask == exec->warp->live)
        return uop + 1;
    fp_split_path(exec, uop, mask)->wait = FP_WAITS_FOR_WARP;
    return NULL;
}

#include "lib/emulator/engine/run/polls.h"

#include "lib/emulator/engine/run/paths.h"
#include "lib/emulator/engine/run/records.h"

#include <sched.h>

/* An access has a record before and after it. If its lanes are split over several, those take less room than this. */
enum { MOST_RECORDS_OF_AN_ACCESS = 8 };
/* A loop that looks for work may change memory at each turn, and so never seem idle. It must not get far more time than
 * the block that has the work. */
enum { TURNS_FOR_A_STRONG_READ = 128 };
enum { SPINS_BEFORE_YIELDING = 256, ACCESSES_BETWEEN_SWITCHES = 3 };

void fp_lock_device(struct fp_exec *exec)
{
    if (!exec->shares_device || exec->holds_lock)
        return;
    for (unsigned spins = 0; atomic_flag_test_and_set_explicit(&exec->engine->lock, memory_order_acquire); spins++)
        if (spins > SPINS_BEFORE_YIELDING)
            sched_yield();
    exec->holds_lock = true;
}

void fp_unlock_device(struct fp_exec *exec)
{
    if (exec->holds_lock)
        fp_flush_records(exec);
}

void fp_forget_polls(struct fp_warp *warp, uint32_t mask, enum fp_novelty novelty)
{
    for (uint32_t i = warp->poll_count; i--;) {
        if (!(warp->polls[i].mask & mask))
            continue;
        warp->polls[i].quiet = false;
        if (novelty == FP_NEW_ACCESS)
            warp->polls[i] = warp->polls[--warp->poll_count];
    }
}

static struct fp_poll *find_poll(struct fp_warp *warp, uint64_t key, uint32_t mask)
{
    for (struct fp_poll *poll = warp->polls; poll < warp->polls + warp->poll_count; poll++)
        if (poll->key == key && poll->mask == mask)
            return poll;
    return NULL;
}

static void remember(struct fp_warp *warp, struct fp_poll *known, struct fp_poll poll)
{
    if (!known && warp->poll_count == FP_REMEMBERED_POLLS)
        memmove(warp->polls, warp->polls + 1, --warp->poll_count * sizeof poll);
    *(known ? known : &warp->polls[warp->poll_count++]) = poll;
}

bool fp_repeats_quietly(struct fp_warp *warp, const struct fp_uop *uop, uint32_t mask)
{
    struct fp_poll *known = find_poll(warp, (uintptr_t)uop, mask);
    bool quiet = known && known->quiet, follows_poll = false;
    for (uint32_t i = 0; i < warp->poll_count; i++)
        follows_poll |= (warp->polls[i].mask & mask) != 0;
    if (follows_poll)
        remember(warp, known, (struct fp_poll){(uintptr_t)uop, 0, mask, true});
    return quiet;
}

const struct fp_uop *fp_begin_strong(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    (void)mask;
    fp_make_room(exec, MOST_RECORDS_OF_AN_ACCESS);
    if (!(uop->mode & FP_STRONG_SHARED)) {
        exec->strong_accesses++;
        fp_lock_device(exec);
    }

    exec->before_access = exec->next_word;
    exec->access_changed = false;
    return uop + 1;
}

static uint64_t fold_rows(const struct fp_exec *exec, const fp_ref *refs, unsigned count, uint32_t mask, uint64_t hash)
{
    for (unsigned i = 0; i < count; i++)
        FP_EACH_LANE (lane, mask)
            hash = (hash ^ hash >> 29) * FP_FOLD_FACTOR + fp_row_at(exec, refs[i])[lane];
    return hash;
}

static void note_poll(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    struct fp_warp *warp = exec->warp;
    struct fp_poll poll = {fold_rows(exec, uop->refs, 3, mask, (uintptr_t)uop),
                           fold_rows(exec, uop->list, uop->list_count, mask, 1), mask, true};
    struct fp_poll *known = find_poll(warp, poll.key, mask);
    if (known && known->value == poll.value && !exec->access_changed) {
        warp->idle = true;
        if (known->quiet && exec->before_access)
            exec->next_word = exec->before_access;
    } else {
        fp_forget_polls(warp, mask, FP_NEW_RECORD);
    }
    remember(warp, known, poll);
}

const struct fp_uop *fp_end_strong(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    bool for_caller =
        uop->mode & FP_STRONG_POLLS_FOR_CALLER && fp_row_at(exec, uop->refs[2])[fp_first_lane(mask)] & FP_CALLER_POLLS;
    if (uop->mode & FP_STRONG_POLLS || for_caller)
        note_poll(exec, uop, mask);
    else
        fp_forget_polls(exec->warp, mask, FP_NEW_ACCESS);
    if (uop->list_count && !(uop->mode & FP_STRONG_SHARED)) {
        exec->polled_writers = FP_MAX(exec->polled_writers, exec->global.writers);
        exec->turns_left -= TURNS_FOR_A_STRONG_READ;
    }
    fp_unlock_device(exec);
    bool switches = fp_is_random(exec->engine) && !fp_random_below(exec->engine, ACCESSES_BETWEEN_SWITCHES);
    return switches ? fp_yield(exec, uop) : uop + 1;
}

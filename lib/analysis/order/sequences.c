/* Release and acquire through a thread's further accesses to one address. A strong store releases what an earlier
 * release write of its thread to that address did, and an acquire read acquires what its thread's earlier strong reads
 * of that address observed.
 *
 * Read-modify-writes need nothing here: whoever observes one is taken to observe the writes before it too. */
#include "lib/analysis/order/effects.h"
#include "lib/analysis/order/rules.h"

/* Of one thread at one address, by level. */
struct sequence {
    fp_node released[FP_LEVELS], observed[FP_LEVELS];
};

struct fp_sequences {
    FP_VEC(struct sequence) all;
    struct fp_map numbers;
};

void fp_sequences_free(struct fp_sequences *sequences)
{
    if (!sequences)
        return;
    free(sequences->all.at);
    fp_map_free(&sequences->numbers);
    free(sequences);
}

/* NULL unless the address is stored to, and sees both of these orders. */
static struct sequence *sequence_of(struct fp_hb *hb, unsigned lane, uint32_t sync_var, unsigned orders)
{
    const struct fp_sync_var *seen = &hb->schedule->prepass->sync_vars.at[sync_var];
    if ((seen->orders & orders) != orders || !seen->stored)
        return NULL;
    if (!hb->sequences)
        FP_NEW(hb->sequences, 1);
    uint64_t thread = fp_action_warp(hb->schedule, hb->action) * 32ULL + lane;
    return FP_ITEM_FOR(hb->sequences->all, &hb->sequences->numbers, thread, sync_var, {0});
}

void fp_continue_release(struct fp_hb *hb, unsigned lane, uint32_t sync_var, fp_node released[FP_LEVELS][FP_CHANNELS])
{
    struct sequence *sequence = sequence_of(hb, lane, sync_var, FP_SEEN_RELEASE | FP_SEEN_RELAXED_STORE);
    FP_EACH_LEVEL (level, hb, sequence ? fp_scope_here(hb) : FP_SCOPE_NONE)
        if (fp_releases_here(hb))
            sequence->released[level] = fp_join(hb, sequence->released[level], released[level][FP_PLAIN]);
        else
            released[level][FP_PLAIN] = fp_join(hb, released[level][FP_PLAIN], sequence->released[level]);
}

fp_node fp_continue_acquire(struct fp_hb *hb, unsigned lane, uint32_t sync_var, unsigned level, fp_node observed)
{
    struct sequence *sequence = sequence_of(hb, lane, sync_var, FP_SEEN_ACQUIRE | FP_SEEN_RELAXED_READ);
    if (!sequence)
        return observed;
    if (fp_acquires_here(hb, FP_PLAIN))
        return fp_join(hb, observed, sequence->observed[level]);
    sequence->observed[level] = fp_join(hb, sequence->observed[level], observed);
    return observed;
}

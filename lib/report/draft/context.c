#include "lib/report/draft/context.h"

#include "lib/report/draft/warp.h"

enum { SYNCS_SHOWN = 4, SYNCS_SEARCHED = 256 };

/* A synchronizing instruction, with its direct repeats by the same lanes. */
struct sync {
    uint32_t site, mask;
    uint64_t times;
};

typedef FP_VEC(struct sync) syncs;

/* The syncs before an access end at one index, and those after it start at another. */
struct cut {
    size_t before, after;
};

int fp_context_compare(const void *left, const void *right)
{
    const struct fp_access *a = &(*(struct fp_context *const *)left)->access;
    const struct fp_access *b = &(*(struct fp_context *const *)right)->access;
    if (a->launch != b->launch)
        return FP_COMPARE(a->launch, b->launch);
    if (a->block != b->block)
        return FP_COMPARE(a->block, b->block);
    if (a->thread / 32 != b->thread / 32)
        return FP_COMPARE(a->thread, b->thread);
    return FP_COMPARE(a->position, b->position);
}

/* Returns whether the step belongs to the last sync. `may_repeat`: the step before it did. */
static bool note_sync(syncs *history, const struct fp_warp_cursor *cursor, bool may_repeat)
{
    if (!fp_site_synchronizes(cursor->site))
        return false;
    struct sync *last = may_repeat ? &history->at[history->count - 1] : NULL;
    bool same_site = last && last->site == cursor->step->site;
    if (fp_warp_at_second_half(cursor))
        return same_site;
    if (same_site && last->mask == cursor->step->mask)
        last->times++;
    else
        FP_PUSH(*history) = (struct sync){cursor->step->site, cursor->step->mask, 1};
    return true;
}

static void read_history(struct fp_drafting *drafting, struct fp_warp_cursor *cursor, struct fp_context **contexts,
                         size_t count, syncs *history, struct cut *cuts)
{
    size_t reached = 0, bounded = 0;
    uint64_t last_sequence = 0;
    bool in_sync = false;
    struct fp_map last_phase = {0}; /* in which each line ran */
    uint32_t phase = 1;
    while (fp_warp_next(cursor)) {
        in_sync = note_sync(history, cursor, in_sync);
        if (cursor->step->turn)
            last_sequence = cursor->segment->turns[cursor->step->values].sequence;
        for (; reached < count && contexts[reached]->access.position <= cursor->position; reached++) {
            struct fp_context *context = contexts[reached];
            context->execution->has_context = true;
            context->execution->epoch = cursor->epochs[context->access.thread % 32];
            context->after_sequence = last_sequence;
            context->follows_other = fp_map_get(&last_phase, context->other_line, 0) == phase;
            cuts[reached] = (struct cut){history->count - in_sync, history->count};
        }
        if (reached < count)
            *fp_map_slot(&last_phase, fp_names_line(&drafting->names, cursor->step->site), 0) = phase;
        phase += cursor->site->op == FP_OP_BARRIER && phase < UINT32_MAX;
        while (cursor->step->turn && bounded < reached)
            contexts[bounded++]->before_sequence = last_sequence;
        if (bounded == count && history->count > cuts[count - 1].after + SYNCS_SEARCHED)
            break;
    }
    fp_map_free(&last_phase);
}

/* A sync as one lane sees it. */
struct shown {
    uint32_t site;
    uint64_t own, others;
};

/* A compiler often peels a loop's first iteration off as a site of its own. */
static bool look_alike(const struct fp_site *a, const struct fp_site *b)
{
    return fp_sites_share_line(a, b) && strcmp(a->opcode, b->opcode) == 0;
}

/* Picks from `available` syncs, going from `nearest` in `direction`. Returns how many. What other lanes
 * do matters where they act for the warp, and not where they merely reach a barrier at another time. */
static size_t pick_syncs(const struct fp_trace *trace, unsigned lane, const struct sync *nearest, ptrdiff_t direction,
                         size_t available, struct shown shown[SYNCS_SHOWN])
{
    size_t count = 0;
    for (ptrdiff_t i = 0; i < (ptrdiff_t)FP_MIN(available, SYNCS_SEARCHED); i++) {
        const struct sync *sync = nearest + i * direction;
        const struct fp_site *site = &trace->sites.at[sync->site];
        bool own = sync->mask >> lane & 1;
        if (!own && (site->op == FP_OP_BARRIER || site->op == FP_OP_WARP_SYNC || site->op == FP_OP_WARP_COLLECTIVE))
            continue;
        if (!count || !look_alike(&trace->sites.at[shown[count - 1].site], site)) {
            if (count == SYNCS_SHOWN)
                break;
            shown[count++] = (struct shown){.site = sync->site};
        }
        *(own ? &shown[count - 1].own : &shown[count - 1].others) += sync->times;
    }
    return count;
}

/* The syncs on one side of a cut, in the order in which they ran. */
static fp_nearby_syncs list_syncs(struct fp_drafting *drafting, unsigned lane, const struct sync *nearest,
                                  ptrdiff_t direction, size_t available)
{
    struct shown shown[SYNCS_SHOWN];
    size_t count = pick_syncs(drafting->trace, lane, nearest, direction, available, shown);
    /* Many findings have the same, and share them by their bytes, so those between members must be zero too. */
    struct fp_nearby_sync list[SYNCS_SHOWN];
    memset(list, 0, sizeof list);
    for (size_t i = 0; i < count; i++) {
        struct fp_nearby_sync *sync = &list[direction > 0 ? i : count - 1 - i];
        sync->instruction = fp_draft_instruction(drafting, shown[i].site);
        sync->times = shown[i].own ? shown[i].own : shown[i].others;
        sync->other_lanes = !shown[i].own;
    }
    return (fp_nearby_syncs){fp_store_shared(drafting->store, list, count * sizeof *list), count};
}

static void add_syncs(struct fp_drafting *drafting, const struct fp_context *context, const syncs *history,
                      struct cut cut)
{
    unsigned lane = context->access.thread % 32U;
    if (cut.before)
        context->execution->before = list_syncs(drafting, lane, &history->at[cut.before - 1], -1, cut.before);
    context->execution->after = list_syncs(drafting, lane, history->at + cut.after, 1, history->count - cut.after);
}

static void add_warp_contexts(struct fp_drafting *drafting, const struct fp_run *run, struct fp_context **contexts,
                              size_t count)
{
    const struct fp_access *access = &contexts[0]->access;
    struct fp_warp_cursor cursor = fp_warp_start(run, fp_run_block(run, access->block), access->thread / 32U);
    struct cut *cuts = fp_alloc(count, sizeof *cuts);
    syncs history = {0};
    FP_RESERVE(history, 1);
    read_history(drafting, &cursor, contexts, count, &history, cuts);
    for (size_t i = 0; i < count; i++)
        add_syncs(drafting, contexts[i], &history, cuts[i]);
    free(history.at);
    free(cuts);
}

void fp_add_contexts(struct fp_drafting *drafting, const struct fp_run *run, struct fp_context **contexts, size_t count)
{
    for (size_t first = 0, end; first < count; first = end) {
        const struct fp_access *access = &contexts[first]->access;
        for (end = first + 1; end < count && contexts[end]->access.block == access->block &&
                              contexts[end]->access.thread / 32 == access->thread / 32;)
            end++;
        add_warp_contexts(drafting, run, contexts + first, end - first);
    }
}

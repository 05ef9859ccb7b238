#include "lib/describe/context.h"

#include "lib/describe/sites.h"
#include "lib/describe/warp.h"

enum { MOMENTS_SHOWN = 4, MOMENTS_SEARCHED = 256 };

/* A synchronizing instruction, with its direct repeats by the same lanes. */
struct moment {
    uint32_t site, mask;
    uint64_t times;
};

typedef FP_VEC(struct moment) moments;

/* The moments before an access end at one index, and those after it start at another. */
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

/* Returns whether the step belongs to the last moment. `may_repeat`: the step before it did. */
static bool note_moment(moments *history, const struct fp_warp_cursor *cursor, bool may_repeat)
{
    if (!fp_site_synchronizes(cursor->site))
        return false;
    struct moment *last = may_repeat ? &history->at[history->count - 1] : NULL;
    bool same_site = last && last->site == cursor->step->site;
    if (fp_warp_at_second_half(cursor))
        return same_site;
    if (same_site && last->mask == cursor->step->mask)
        last->times++;
    else
        FP_PUSH(*history) = (struct moment){cursor->step->site, cursor->step->mask, 1};
    return true;
}

static void read_history(struct fp_places *places, struct fp_warp_cursor *cursor, struct fp_context **contexts,
                         size_t count, moments *history, struct cut *cuts)
{
    size_t reached = 0, bounded = 0;
    uint64_t last_turn = 0;
    bool in_moment = false;
    struct fp_map last_phase = {0}; /* in which each line ran */
    uint32_t phase = 1;
    while (fp_warp_next(cursor)) {
        in_moment = note_moment(history, cursor, in_moment);
        if (cursor->step->turn)
            last_turn = cursor->segment->turns[cursor->step->values].sequence;
        for (; reached < count && contexts[reached]->access.position <= cursor->position; reached++) {
            struct fp_context *context = contexts[reached];
            fp_json_add_count(context->description, "epoch", cursor->epochs[context->access.thread % 32]);
            context->after_turn = last_turn;
            context->follows_other = fp_map_get(&last_phase, context->other_place, 0) == phase;
            cuts[reached] = (struct cut){history->count - in_moment, history->count};
        }
        if (reached < count)
            *fp_map_slot(&last_phase, fp_placed(places, cursor->step->site)->place, 0) = phase;
        phase += cursor->site->op == FP_OP_BARRIER && phase < UINT32_MAX;
        while (cursor->step->turn && bounded < reached)
            contexts[bounded++]->before_turn = last_turn;
        if (bounded == count && history->count > cuts[count - 1].after + MOMENTS_SEARCHED)
            break;
    }
    fp_map_free(&last_phase);
}

/* A moment as one lane sees it. */
struct shown {
    uint32_t site;
    uint64_t own, others;
};

/* A compiler often peels a loop's first turn off as a site of its own. */
static bool look_alike(const struct fp_site *a, const struct fp_site *b)
{
    return fp_sites_share_line(a, b) && strcmp(a->opcode, b->opcode) == 0;
}

/* Picks from `available` moments, going from `nearest` in `direction`. Returns how many. What other lanes
 * do matters where they act for the warp, and not where they merely reach a barrier at another time. */
static size_t pick_moments(const struct fp_trace *trace, unsigned lane, const struct moment *nearest,
                           ptrdiff_t direction, size_t available, struct shown shown[MOMENTS_SHOWN])
{
    size_t count = 0;
    for (ptrdiff_t i = 0; i < (ptrdiff_t)FP_MIN(available, MOMENTS_SEARCHED); i++) {
        const struct moment *moment = nearest + i * direction;
        const struct fp_site *site = &trace->sites.at[moment->site];
        bool own = moment->mask >> lane & 1;
        if (!own && (site->op == FP_OP_BARRIER || site->op == FP_OP_WARP_SYNC || site->op == FP_OP_WARP_COLLECTIVE))
            continue;
        if (!count || !look_alike(&trace->sites.at[shown[count - 1].site], site)) {
            if (count == MOMENTS_SHOWN)
                break;
            shown[count++] = (struct shown){.site = moment->site};
        }
        *(own ? &shown[count - 1].own : &shown[count - 1].others) += moment->times;
    }
    return count;
}

static cJSON *describe_moment(struct fp_places *places, const struct shown *shown)
{
    cJSON *item = fp_describe_site(places, shown->site);
    uint64_t times = shown->own ? shown->own : shown->others;
    if (times > 1)
        fp_json_add_count(item, "times", times);
    if (!shown->own)
        fp_json_add(item, "other_lanes", cJSON_CreateTrue());
    return item;
}

static void add_moments(struct fp_places *places, const struct fp_context *context, const moments *history,
                        struct cut cut)
{
    unsigned lane = context->access.thread % 32U;
    struct shown shown[MOMENTS_SHOWN];
    cJSON *before = fp_json_add(context->description, "before", cJSON_CreateArray());
    size_t count =
        cut.before ? pick_moments(places->trace, lane, &history->at[cut.before - 1], -1, cut.before, shown) : 0;
    while (count)
        fp_json_append(before, describe_moment(places, &shown[--count]));
    cJSON *after = fp_json_add(context->description, "after", cJSON_CreateArray());
    count = pick_moments(places->trace, lane, history->at + cut.after, 1, history->count - cut.after, shown);
    for (size_t i = 0; i < count; i++)
        fp_json_append(after, describe_moment(places, &shown[i]));
}

static void add_warp_contexts(struct fp_places *places, const struct fp_run *run, struct fp_context **contexts,
                              size_t count)
{
    const struct fp_access *access = &contexts[0]->access;
    struct fp_warp_cursor cursor = fp_warp_start(run, fp_run_block(run, access->block), access->thread / 32U);
    struct cut *cuts = fp_alloc(count, sizeof *cuts);
    moments history = {0};
    FP_RESERVE(history, 1);
    read_history(places, &cursor, contexts, count, &history, cuts);
    for (size_t i = 0; i < count; i++)
        add_moments(places, contexts[i], &history, cuts[i]);
    free(history.at);
    free(cuts);
}

void fp_add_contexts(struct fp_places *places, const struct fp_run *run, struct fp_context **contexts, size_t count)
{
    for (size_t first = 0, end; first < count; first = end) {
        const struct fp_access *access = &contexts[first]->access;
        for (end = first + 1; end < count && contexts[end]->access.block == access->block &&
                              contexts[end]->access.thread / 32 == access->thread / 32;)
            end++;
        add_warp_contexts(places, run, contexts + first, end - first);
    }
}

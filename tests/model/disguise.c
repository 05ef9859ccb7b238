#include "tests/model/disguise.h"

static void move_addresses(struct execution *execution, uint64_t by)
{
    FP_EACH (line, execution->lines) {
        struct fp_event *event = &line->event;
        FP_EACH_LANE (lane, line->space == FP_SPACE_GLOBAL ? line->mask : 0)
            line->address.at[lane] += by;
        if (event->type == FP_EVENT_ALLOC)
            event->alloc.address += by;
        if (event->type == FP_EVENT_COPY)
            *(event->copy.dst ? &event->copy.dst : &event->copy.src) += by;
    }
}

/* Reverses the clusters, and makes each a row of its grid. */
static void renumber_blocks(struct execution *execution)
{
    FP_EACH (line, execution->lines) {
        struct fp_launch *launch = &line->event.launch;
        if (line->mask) {
            launch = &execution->launches.at[line->launch];
            uint32_t size = launch->cluster[0];
            line->block = launch->grid[0] - size - line->block / size * size + line->block % size;
        } else if (line->event.type == FP_EVENT_LAUNCH) {
            launch->grid[1] = launch->grid[0] / launch->cluster[0];
            launch->grid[0] = launch->cluster[0];
        }
    }
}

static bool lets_others_go(enum fp_op op)
{
    return op == FP_OP_BARRIER || op == FP_OP_BARRIER_ARRIVE || op == FP_OP_WARP_SYNC || op == FP_OP_WARP_COLLECTIVE ||
           op == FP_OP_EXIT;
}

static bool is_unnoticed(const struct fp_site *site)
{
    bool plain = site->op <= FP_OP_STORE && site->scope == FP_SCOPE_NONE;
    return plain || site->op == FP_OP_FENCE || site->op == FP_OP_PROXY_FENCE;
}

static bool commute(const struct execution *execution, const struct line *a, const struct line *b)
{
    if (!a->mask || !b->mask)
        return false;
    const struct fp_site *first = &execution->sites.at[a->site], *second = &execution->sites.at[b->site];
    if (a->launch != b->launch || a->block != b->block)
        return is_unnoticed(first) || is_unnoticed(second);
    bool share_lanes = a->warp == b->warp && a->mask & b->mask;
    return !share_lanes && (is_unnoticed(first) || (is_unnoticed(second) && !lets_others_go(first->op)));
}

static void interleave(struct execution *execution, struct random *random)
{
    struct line *lines = execution->lines.at;
    for (size_t tries = 2 * execution->lines.count; tries; tries--) {
        size_t i = below(random, execution->lines.count);
        for (; i && commute(execution, &lines[i - 1], &lines[i]) && chance(random, 80); i--) {
            struct line earlier = lines[i - 1];
            lines[i - 1] = lines[i];
            lines[i] = earlier;
        }
    }
}

void disguise(struct execution *execution, struct random *random)
{
    if (chance(random, 30))
        move_addresses(execution, (1ULL << ONE_OF(random, 12, 16, 21, 32)) - 16ULL * below(random, 64));
    if (chance(random, 30))
        renumber_blocks(execution);
    if (chance(random, 30))
        interleave(execution, random);
}

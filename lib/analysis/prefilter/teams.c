#include "lib/analysis/prefilter/teams.h"

static fp_node join(struct fp_access_log *log, fp_node a, fp_node b)
{
    return fp_graph_join(&log->graph, a, b);
}

static void move_epochs(struct fp_access_log *log, struct fp_epoch_list *to, struct fp_epoch_list *from)
{
    if (!from->first)
        return;
    *(to->first ? &log->epochs.at[to->last - 1].released : &to->first) = from->first;
    to->last = from->last;
    *from = (struct fp_epoch_list){0};
}

static void release_epochs(struct fp_access_log *log, struct fp_epoch_list *list, fp_node node)
{
    for (uint32_t number = list->first; number;) {
        struct fp_logged_epoch *epoch = &log->epochs.at[number - 1];
        number = epoch->released;
        epoch->released = node;
    }
    *list = (struct fp_epoch_list){0};
}

uint32_t fp_epoch_for(struct fp_access_log *log, struct fp_block_order *block, unsigned warp, uint32_t mask)
{
    struct fp_team *team = mask && !(mask & ~block->teams[warp].mask) ? &block->teams[warp] : NULL;
    uint32_t *number = team ? &team->epoch : &block->epoch;
    if (!*number) {
        if (log->epochs.count == UINT32_MAX)
            fp_out_of_memory();
        fp_node clock = team ? team->clock : block->clock;
        FP_PUSH(log->epochs) = (struct fp_logged_epoch){block->number, block->phase, clock, 0};
        *number = (uint32_t)log->epochs.count;
        move_epochs(log, team ? &team->unreleased : &block->next.unreleased, &(struct fp_epoch_list){*number, *number});
    }
    return *number - 1;
}

/* Leaves what the team has done and learnt for the next barrier to hand to all. */
static void bring_to_barrier(struct fp_access_log *log, struct fp_block_order *block, struct fp_team *team)
{
    block->next.clock = join(log, block->next.clock, join(log, team->clock, team->own));
    block->next.fenced_sc = join(log, block->next.fenced_sc, team->fenced.sc);
    block->next.pending_sc = join(log, block->next.pending_sc, team->pending.sc);
    move_epochs(log, &block->next.unreleased, &team->unreleased);
    team->epoch = team->own = team->fenced.sc = team->pending.sc = 0;
}

struct fp_team *fp_form_team(struct fp_access_log *log, struct fp_block_order *block, unsigned warp, uint32_t mask)
{
    struct fp_team *team = &block->teams[warp];
    if (team->mask == mask)
        return team;
    struct fp_team formed = {.mask = mask, .clock = block->clock};
    /* A lane knows what its old team acquired, but not what the other lanes of it did. */
    if (!(mask & ~team->mask))
        formed = (struct fp_team){.mask = mask, .clock = team->clock, .pending = team->pending};
    bring_to_barrier(log, block, team);
    block->warps_with_teams |= 1U << warp;
    *team = formed;
    return team;
}

/* A node for all that precedes the team's lanes, their own accesses included. */
static fp_node release(struct fp_access_log *log, struct fp_block_order *block, struct fp_team *team)
{
    if (block->unreleased.first) {
        block->clock = fp_graph_add(&log->graph, block->clock, 0);
        release_epochs(log, &block->unreleased, block->clock);
    }
    team->clock = join(log, team->clock, block->clock);
    if (team->unreleased.first) {
        team->own = fp_graph_add(&log->graph, team->own, team->clock);
        release_epochs(log, &team->unreleased, team->own);
    }
    team->epoch = 0;
    return join(log, team->own, team->clock);
}

static void acquire(struct fp_access_log *log, struct fp_team *team, fp_node node)
{
    fp_node clock = join(log, team->clock, node);
    team->epoch = clock == team->clock ? team->epoch : 0;
    team->clock = clock;
}

void fp_team_fence(struct fp_access_log *log, struct fp_block_order *block, struct fp_team *team,
                   const struct fp_site *site)
{
    bool is_sc = site->order == FP_ORDER_SC;
    if (site->traits & FP_ACQUIRES) {
        acquire(log, team, team->pending.plain);
        team->pending.plain = 0;
    }
    if (site->traits & FP_ACQUIRES && is_sc) {
        acquire(log, team, join(log, team->pending.sc, block->pending_sc));
        team->pending.sc = 0;
    }
    if (site->traits & FP_RELEASES) {
        team->fenced.plain = release(log, block, team);
        team->fenced.sc = is_sc ? team->fenced.plain : team->fenced.sc;
    }
}

struct fp_channels fp_team_write(struct fp_access_log *log, struct fp_block_order *block, struct fp_team *team,
                                 const struct fp_site *site)
{
    return (struct fp_channels){site->traits & FP_RELEASES ? release(log, block, team) : team->fenced.plain,
                                join(log, team->fenced.sc, block->fenced_sc)};
}

void fp_team_read(struct fp_access_log *log, struct fp_team *team, const struct fp_site *site, struct fp_channels seen)
{
    if (site->traits & FP_ACQUIRES)
        acquire(log, team, seen.plain);
    else
        team->pending.plain = join(log, team->pending.plain, seen.plain);
    team->pending.sc = join(log, team->pending.sc, seen.sc);
}

void fp_pass_barrier(struct fp_access_log *log, struct fp_block_order *block)
{
    FP_EACH_LANE (warp, block->warps_with_teams)
        bring_to_barrier(log, block, &block->teams[warp]);
    block->clock = join(log, block->clock, block->next.clock);
    block->fenced_sc = join(log, block->fenced_sc, block->next.fenced_sc);
    block->pending_sc = join(log, block->pending_sc, block->next.pending_sc);
    move_epochs(log, &block->unreleased, &block->next.unreleased);
    block->next.clock = block->next.fenced_sc = block->next.pending_sc = block->epoch = 0;
    block->phase++;
    FP_EACH_LANE (warp, block->warps_with_teams)
        block->teams[warp].clock = block->clock;
}

void fp_block_order_end(struct fp_access_log *log, struct fp_block_order *block)
{
    FP_EACH_LANE (warp, block->warps_with_teams)
        release_epochs(log, &block->teams[warp].unreleased, 0);
    release_epochs(log, &block->unreleased, 0);
    release_epochs(log, &block->next.unreleased, 0);
}

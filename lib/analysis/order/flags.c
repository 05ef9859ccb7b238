/* Fences, and the strong writes and reads that pass their order from thread to thread. */
#include "lib/analysis/order/state.h"

void fp_fence(struct fp_hb *hb)
{
    enum fp_scope scope = fp_scope_here(hb);
    struct fp_warp *warp = hb->warp;
    struct fp_fence_clocks *fences = fp_fences_of(hb, warp);
    uint32_t mask = hb->action->step->mask;
    unsigned traits = hb->site->traits, channels = hb->site->order == FP_ORDER_SC ? hb->channels : 1;
    for (unsigned channel = 0; traits & FP_ACQUIRES && channel < channels; channel++)
        FP_EACH_LEVEL (level, hb, scope) {
            struct fp_lanes *pending = &fences->pending[channel][level];
            FP_EACH_ALIKE (group, pending, mask)
                fp_join_lanes(hb, &warp->threads.clock, group, fp_lanes_first(pending, group));
            fp_lanes_fill(pending, mask, warp->existing, 0, &hb->arena);
        }
    if (!(traits & FP_RELEASES) || scope == FP_SCOPE_NONE)
        return;
    fp_end_epochs(hb, &warp->threads, mask, hb->time);
    for (unsigned channel = 0; channel < channels; channel++)
        FP_EACH_LEVEL (level, hb, scope)
            FP_EACH_LANE (lane, mask)
                fp_lanes_set(&fences->released[channel][level], lane, fp_hb_clock(hb, lane), &hb->arena);
}

bool fp_releases_here(const struct fp_hb *hb)
{
    return hb->site->traits & FP_RELEASES || hb->rules.free_release;
}

void fp_release_here(struct fp_hb *hb, uint32_t mask)
{
    if (fp_releases_here(hb))
        fp_end_epochs(hb, &hb->warp->threads, mask, hb->time);
}

fp_node fp_released_by(struct fp_hb *hb, unsigned lane, unsigned channel, unsigned level)
{
    if (channel == FP_PLAIN && fp_releases_here(hb))
        return fp_hb_clock(hb, lane);
    return hb->warp->fences ? fp_lanes_get(&hb->warp->fences->released[channel][level], lane) : 0;
}

void fp_receive(struct fp_hb *hb, uint32_t mask, unsigned channel, unsigned level, fp_node released)
{
    if (!released)
        return;
    if (hb->rules.free_acquire || (channel == FP_PLAIN && hb->site->traits & FP_ACQUIRES))
        fp_join_lanes(hb, &hb->warp->threads.clock, mask, released);
    else
        fp_join_lanes(hb, &fp_fences_of(hb, hb->warp)->pending[channel][level], mask, released);
}

/* What has been handed on through an address to the threads of one block, one cluster or the device. */
struct released {
    fp_node channels[FP_CHANNELS];
    fp_node observed; /* the writes themselves */
};

/* A write's offers count once some read shows that it has happened. Lists are of indexes, with 0 for the end. */
struct write {
    fp_node released[FP_LEVELS][FP_CHANNELS];
    uint32_t time; /* 0 if nothing will ask who observed it */
    uint32_t sync_var, block;
    uint32_t next, next_of_value;
    uint8_t scope, lane;
    bool seen;
};

/* The writes of one value to one sync variable. */
struct source {
    uint32_t unseen;
    uint32_t only_store; /* the write, if there is one and it is a store */
    uint32_t last_swap;  /* the writes below this index stand before the newest exchange of this value */
    bool written;
    bool swapped_blindly; /* by an exchange with no result, which may have replaced any write */
};

struct sync_var {
    struct released device;
    uint32_t first_unseen, last_unseen; /* oldest first */
    uint32_t open_swaps;                /* atomics that write, and whose results are yet to come */
    bool computed;                      /* it has values that no record shows */
};

struct fp_reads_from {
    struct sync_var *sync_vars;
    FP_VEC(struct write) writes;
    FP_VEC(struct source) sources;
    FP_VEC(struct released) narrow;
    struct fp_map source_numbers, narrow_numbers;
};

void fp_reads_from_free(struct fp_reads_from *sync_vars)
{
    if (!sync_vars)
        return;
    free(sync_vars->sync_vars);
    free(sync_vars->writes.at);
    free(sync_vars->sources.at);
    free(sync_vars->narrow.at);
    fp_map_free(&sync_vars->source_numbers);
    fp_map_free(&sync_vars->narrow_numbers);
    free(sync_vars);
}

/* Names the block or the cluster that holds a block at a level. */
static uint64_t instance(const struct fp_hb *hb, unsigned level, uint32_t block)
{
    return (uint64_t)level << 32 | (level == FP_CTA_LEVEL ? block : hb->block_set->blocks.at[block].cluster);
}

static struct released *released_to(struct fp_hb *hb, uint32_t sync_var, unsigned level, uint32_t block)
{
    struct fp_reads_from *sync_vars = hb->sync_vars;
    if (level == FP_GPU_LEVEL)
        return &sync_vars->sync_vars[sync_var].device;
    return FP_ITEM_FOR(sync_vars->narrow, &sync_vars->narrow_numbers, instance(hb, level, block), sync_var, {0});
}

static void see(struct fp_hb *hb, struct write *write)
{
    if (write->seen)
        return;
    write->seen = true;
    FP_EACH_LEVEL (level, hb, write->scope) {
        struct released *released = released_to(hb, write->sync_var, level, write->block);
        for (unsigned channel = 0; channel < hb->channels; channel++)
            released->channels[channel] = fp_join(hb, released->channels[channel], write->released[level][channel]);
        if (write->time)
            released->observed = fp_make_token(hb, write->time, write->lane, level, released->observed);
    }
}

static void see_writes_below(struct fp_hb *hb, struct sync_var *sync_var, uint32_t end)
{
    while (sync_var->first_unseen && sync_var->first_unseen < end) {
        struct write *write = &hb->sync_vars->writes.at[sync_var->first_unseen];
        see(hb, write);
        sync_var->first_unseen = write->next;
    }
}

/* One lane's part of the current action. */
struct lane_access {
    unsigned lane;
    uint32_t sync_var;
    enum fp_scope scope;
    const struct fp_operand *operand;
    bool bare, mute; /* the second: it is bare, and releases or acquires nothing */
};

/* For a bare access, all levels pass only what the level at which the address is shared does. */
static unsigned level_used(const struct fp_hb *hb, const struct lane_access *access, unsigned level)
{
    if (!access->bare)
        return level;
    enum fp_scope shared = fp_shared_at(&hb->schedule->prepass->sync_vars.at[access->sync_var]);
    return FP_MAX(level + 1, FP_MIN(access->scope, shared)) - 1;
}

/* Returns its index, or 0 if no read could gain from it. */
static uint32_t log_write(struct fp_hb *hb, const struct lane_access *access)
{
    struct write write = {.time = fp_needs_token(hb, access->lane) ? hb->time : 0,
                          .lane = (uint8_t)access->lane,
                          .sync_var = access->sync_var,
                          .block = hb->action->block,
                          .scope = (uint8_t)access->scope};
    uint32_t any = write.time;
    FP_EACH_LEVEL (level, hb, access->mute ? 0 : access->scope)
        for (unsigned channel = 0; channel < hb->channels; channel++)
            any |= write.released[level][channel] =
                fp_released_by(hb, access->lane, channel, level_used(hb, access, level));
    if (!any)
        return 0;
    struct fp_reads_from *sync_vars = hb->sync_vars;
    struct sync_var *sync_var = &sync_vars->sync_vars[access->sync_var];
    uint32_t index = (uint32_t)sync_vars->writes.count;
    FP_PUSH(sync_vars->writes) = write;
    *(sync_var->first_unseen ? &sync_vars->writes.at[sync_var->last_unseen].next : &sync_var->first_unseen) = index;
    return sync_var->last_unseen = index;
}

enum { SILENT_STORE = 1 }; /* writes[1] stands for any store that offers nothing */

static void write_lane(struct fp_hb *hb, const struct lane_access *access)
{
    struct fp_reads_from *sync_vars = hb->sync_vars;
    struct sync_var *sync_var = &sync_vars->sync_vars[access->sync_var];
    bool stores = hb->site->op == FP_OP_STORE;
    uint32_t index = log_write(hb, access);
    sync_var->open_swaps += hb->site->op == FP_OP_ATOMIC;
    sync_var->computed |=
        !access->operand->present || (!stores && hb->site->rmw != FP_RMW_CAS && hb->site->rmw != FP_RMW_EXCH);
    if (sync_var->computed)
        return;
    uint64_t value = fp_operand_at(access->operand, hb->action->step->mask, access->lane);
    struct source *source = FP_ITEM_FOR(sync_vars->sources, &sync_vars->source_numbers, value, access->sync_var, {0});
    source->only_store = stores && !source->written ? FP_MAX(index, SILENT_STORE) : 0;
    source->written = true;
    if (!stores) {
        source->last_swap = (uint32_t)sync_vars->writes.count;
        source->swapped_blindly |= hb->site->op == FP_OP_REDUCE;
    } else if (index) {
        sync_vars->writes.at[index].next_of_value = source->unseen;
        source->unseen = index;
    }
}

/* Counts the writes that a read's result shows. Returns the store that it must have read from, if there is one. */
static const struct write *see_result(struct fp_hb *hb, const struct lane_access *access)
{
    struct fp_reads_from *sync_vars = hb->sync_vars;
    struct sync_var *sync_var = &sync_vars->sync_vars[access->sync_var];
    if (sync_var->computed || !access->operand->present) {
        see_writes_below(hb, sync_var, UINT32_MAX);
        return NULL;
    }
    if (!sync_var->first_unseen && !hb->schedule->prepass->sync_vars.at[access->sync_var].stored)
        return NULL;
    uint64_t value = fp_operand_at(access->operand, hb->action->step->mask, access->lane);
    uint32_t number = fp_map_get(&sync_vars->source_numbers, value, access->sync_var);
    if (!number)
        return NULL;
    struct source *source = &sync_vars->sources.at[number - 1];
    for (; source->unseen; source->unseen = sync_vars->writes.at[source->unseen].next_of_value)
        see(hb, &sync_vars->writes.at[source->unseen]);
    /* An exchange continues the chain of whatever it replaced: until its result shows that, even a later write. */
    bool unknown = source->swapped_blindly || (source->last_swap && sync_var->open_swaps);
    see_writes_below(hb, sync_var, unknown ? UINT32_MAX : source->last_swap);
    return source->only_store ? &sync_vars->writes.at[source->only_store] : NULL;
}

static void read_lane(struct fp_hb *hb, const struct lane_access *access)
{
    const struct write *store = see_result(hb, access);
    uint32_t block = hb->action->block;
    FP_EACH_LEVEL (level, hb, access->scope) {
        const struct released *released = released_to(hb, access->sync_var, level, block);
        const fp_node *channels = store ? store->released[level] : released->channels;
        bool in_reach =
            !store || level == FP_GPU_LEVEL || instance(hb, level, store->block) == instance(hb, level, block);
        if (released->observed)
            fp_hb_acquire(hb, access->lane, released->observed);
        for (unsigned channel = 0; in_reach && !access->mute && channel < hb->channels; channel++)
            fp_receive(hb, 1U << access->lane, channel, level_used(hb, access, level), channels[channel]);
    }
}

void fp_strong_access(struct fp_hb *hb)
{
    const struct fp_prepass *prepass = hb->schedule->prepass;
    const struct fp_action *action = hb->action;
    const struct fp_step *step = action->step;
    if (!hb->sync_vars) {
        FP_NEW(hb->sync_vars, 1);
        FP_NEW(hb->sync_vars->sync_vars, prepass->sync_vars.count);
        while (hb->sync_vars->writes.count <= SILENT_STORE)
            FP_PUSH(hb->sync_vars->writes) = (struct write){.seen = true};
    }
    const struct fp_access_facts *facts = fp_facts_of(prepass, action->block, action->segment, step);
    bool reads = hb->site->op == FP_OP_LOAD || (hb->site->op == FP_OP_ATOMIC && step->has_result);
    uint32_t mask = reads ? step->mask : step->mask & ~facts->failed;
    if (!mask)
        return;
    struct fp_values values;
    fp_step_values(action->segment, step, &values);
    struct lane_access access = {.scope = fp_scope_here(hb), .operand = reads ? &values.result : &values.value};
    access.bare =
        reads ? hb->rules.bare_reads : hb->rules.bare_writes && fp_map_get(hb->rules.bare_writes, step->site, 0);
    if (!reads)
        fp_release_here(hb, mask);
    FP_EACH_LANE (lane, mask) {
        access.lane = lane;
        access.sync_var = fp_sync_var_at(prepass, action->block, facts, step->mask, lane);
        if (hb->rules.skip_locks && prepass->sync_vars.at[access.sync_var].lock)
            continue;
        struct sync_var *sync_var = &hb->sync_vars->sync_vars[access.sync_var];
        sync_var->open_swaps -=
            reads && hb->site->op == FP_OP_ATOMIC && !(facts->failed >> lane & 1) && sync_var->open_swaps;
        if (access.bare)
            access.mute = reads
                              ? facts->failed >> lane & 1
                              : fp_write_is_idle(prepass, step->site, access.sync_var, &values.value, step->mask, lane);
        (reads ? read_lane : write_lane)(hb, &access);
    }
}

/* Strong accesses: which writes a read observed, and so whose released clocks it receives.
 *
 * A write is recorded before it runs, so its record does not show that it has taken effect. It stays unseen until some
 * read returns a value that only it, or a write after it, could have produced. */
#include "lib/analysis/order/effects.h"
#include "lib/analysis/order/rules.h"

/* What the writes that have been seen at an address released to the threads of one block, one cluster or the device. */
struct released {
    fp_node channels[FP_CHANNELS];
    fp_node observed; /* the writes themselves */
};

/* A strong write. Lists of them are of indexes, with 0 for the end. */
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

void fp_reads_from_free(struct fp_reads_from *reads_from)
{
    if (!reads_from)
        return;
    free(reads_from->sync_vars);
    free(reads_from->writes.at);
    free(reads_from->sources.at);
    free(reads_from->narrow.at);
    fp_map_free(&reads_from->source_numbers);
    fp_map_free(&reads_from->narrow_numbers);
    free(reads_from);
}

/* Names the block or the cluster that holds a block at a level. */
static uint64_t instance(const struct fp_hb *hb, unsigned level, uint32_t block)
{
    return (uint64_t)level << 32 | (level == FP_CTA_LEVEL ? block : hb->block_set->blocks.at[block].cluster);
}

static struct released *released_to(struct fp_hb *hb, uint32_t sync_var, unsigned level, uint32_t block)
{
    struct fp_reads_from *reads_from = hb->reads_from;
    if (level == FP_GPU_LEVEL)
        return &reads_from->sync_vars[sync_var].device;
    return FP_ITEM_FOR(reads_from->narrow, &reads_from->narrow_numbers, instance(hb, level, block), sync_var, {0});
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
        struct write *write = &hb->reads_from->writes.at[sync_var->first_unseen];
        see(hb, write);
        sync_var->first_unseen = write->next;
    }
}

/* Returns its index, or 0 if no read could gain from it. */
static uint32_t log_write(struct fp_hb *hb, const struct fp_lane_access *access)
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
                fp_released_by(hb, access->lane, channel, fp_level_used(hb, access, level));
    if (fp_may_continue(hb, access->sync_var) && !access->mute) {
        fp_continue_release(hb, access->lane, access->sync_var, write.released);
        for (unsigned level = 0; level < FP_LEVELS; level++)
            any |= write.released[level][FP_PLAIN];
    }
    if (!any)
        return 0;
    struct fp_reads_from *reads_from = hb->reads_from;
    struct sync_var *sync_var = &reads_from->sync_vars[access->sync_var];
    uint32_t index = (uint32_t)reads_from->writes.count;
    FP_PUSH(reads_from->writes) = write;
    *(sync_var->first_unseen ? &reads_from->writes.at[sync_var->last_unseen].next : &sync_var->first_unseen) = index;
    return sync_var->last_unseen = index;
}

enum { SILENT_STORE = 1 }; /* writes[1] stands for any store that releases nothing */

static void write_lane(struct fp_hb *hb, const struct fp_lane_access *access)
{
    struct fp_reads_from *reads_from = hb->reads_from;
    struct sync_var *sync_var = &reads_from->sync_vars[access->sync_var];
    bool stores = hb->site->op == FP_OP_STORE;
    uint32_t index = log_write(hb, access);
    sync_var->open_swaps += hb->site->op == FP_OP_ATOMIC;
    sync_var->computed |=
        !access->operand->present || (!stores && hb->site->rmw != FP_RMW_CAS && hb->site->rmw != FP_RMW_EXCH);
    if (sync_var->computed)
        return;
    uint64_t value = fp_operand_at(access->operand, hb->action->step->mask, access->lane);
    struct source *source = FP_ITEM_FOR(reads_from->sources, &reads_from->source_numbers, value, access->sync_var, {0});
    source->only_store = stores && !source->written ? FP_MAX(index, SILENT_STORE) : 0;
    source->written = true;
    if (!stores) {
        source->last_swap = (uint32_t)reads_from->writes.count;
        source->swapped_blindly |= hb->site->op == FP_OP_REDUCE;
    } else if (index) {
        reads_from->writes.at[index].next_of_value = source->unseen;
        source->unseen = index;
    }
}

/* Marks as seen the writes that a read's result shows. Returns the store that it must have read from, if there is one.
 */
static const struct write *see_result(struct fp_hb *hb, const struct fp_lane_access *access)
{
    struct fp_reads_from *reads_from = hb->reads_from;
    struct sync_var *sync_var = &reads_from->sync_vars[access->sync_var];
    if (sync_var->computed || !access->operand->present) {
        see_writes_below(hb, sync_var, UINT32_MAX);
        return NULL;
    }
    uint64_t value = fp_operand_at(access->operand, hb->action->step->mask, access->lane);
    uint32_t number = fp_map_get(&reads_from->source_numbers, value, access->sync_var);
    /* Something outside these blocks wrote it. If that continued a release of theirs, they are checked again with it.
     */
    if (!number)
        return &reads_from->writes.at[SILENT_STORE];
    struct source *source = &reads_from->sources.at[number - 1];
    for (; source->unseen; source->unseen = reads_from->writes.at[source->unseen].next_of_value)
        see(hb, &reads_from->writes.at[source->unseen]);
    /* An exchange continues the release sequence of the write that it replaced. Until its result shows which write that
     * was, it may have been any, even one recorded later. */
    bool unknown = source->swapped_blindly || (source->last_swap && sync_var->open_swaps);
    see_writes_below(hb, sync_var, unknown ? UINT32_MAX : source->last_swap);
    return source->only_store ? &reads_from->writes.at[source->only_store] : NULL;
}

static void read_lane(struct fp_hb *hb, const struct fp_lane_access *access)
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
        for (unsigned channel = 0; !access->mute && channel < hb->channels; channel++) {
            fp_node observed = in_reach ? channels[channel] : 0;
            if (channel == FP_PLAIN && fp_may_continue(hb, access->sync_var))
                observed = fp_continue_acquire(hb, access->lane, access->sync_var, level, observed);
            fp_receive(hb, 1U << access->lane, channel, fp_level_used(hb, access, level), observed);
        }
    }
}

void fp_strong_access(struct fp_hb *hb)
{
    const struct fp_prepass *prepass = hb->schedule->prepass;
    const struct fp_action *action = hb->action;
    const struct fp_step *step = action->step;
    if (!hb->reads_from) {
        FP_NEW(hb->reads_from, 1);
        FP_NEW(hb->reads_from->sync_vars, prepass->sync_vars.count);
        while (hb->reads_from->writes.count <= SILENT_STORE)
            FP_PUSH(hb->reads_from->writes) = (struct write){.seen = true};
    }
    const struct fp_access_facts *facts = fp_facts_of(prepass, action->block, action->segment, step);
    bool reads = hb->site->op == FP_OP_LOAD || (hb->site->op == FP_OP_ATOMIC && step->has_result);
    uint32_t mask = reads ? step->mask : step->mask & ~facts->failed;
    if (!mask)
        return;
    struct fp_values values;
    fp_step_values(action->segment, step, &values);
    struct fp_lane_access access = {.scope = fp_scope_here(hb),
                                    .operand = reads ? &values.result : &values.value,
                                    .reads = reads,
                                    .bare = fp_is_bare_here(hb, reads)};
    if (!reads)
        fp_release_here(hb, mask);
    FP_EACH_LANE (lane, mask) {
        access.lane = lane;
        access.sync_var = fp_sync_var_at(prepass, action->block, facts, step->mask, lane);
        FP_ASSERT(access.sync_var < prepass->sync_vars.count);
        if (!fp_apply_variant(hb, facts, &access))
            continue;
        struct sync_var *sync_var = &hb->reads_from->sync_vars[access.sync_var];
        sync_var->open_swaps -=
            reads && hb->site->op == FP_OP_ATOMIC && !(facts->failed >> lane & 1) && sync_var->open_swaps;
        (reads ? read_lane : write_lane)(hb, &access);
    }
}

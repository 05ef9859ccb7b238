/* Fences, and the strong writes and reads that pass their order from thread to thread. */
#include "lib/analysis/order/state.h"

void fp_fence(struct fp_world *world)
{
    enum fp_scope scope = fp_scope_here(world);
    struct fp_warp *warp = world->warp;
    struct fp_fence_state *fences = fp_fences_of(world, warp);
    uint32_t mask = world->move->step->mask;
    unsigned traits = world->site->traits, channels = world->site->order == FP_ORDER_SC ? world->channels : 1;
    for (unsigned channel = 0; traits & FP_ACQUIRES && channel < channels; channel++)
        FP_EACH_LEVEL (level, world, scope) {
            struct fp_lanes *pending = &fences->pending[channel][level];
            FP_EACH_ALIKE (group, pending, mask)
                fp_join_lanes(world, &warp->threads.clock, group, fp_lanes_first(pending, group));
            fp_lanes_fill(pending, mask, warp->existing, 0, &world->arena);
        }
    if (!(traits & FP_RELEASES) || scope == FP_SCOPE_NONE)
        return;
    fp_end_epochs(world, &warp->threads, mask, world->time);
    for (unsigned channel = 0; channel < channels; channel++)
        FP_EACH_LEVEL (level, world, scope)
            FP_EACH_LANE (lane, mask)
                fp_lanes_set(&fences->released[channel][level], lane, fp_world_clock(world, lane), &world->arena);
}

bool fp_releases_here(const struct fp_world *world)
{
    return world->site->traits & FP_RELEASES || world->rules.free_release;
}

void fp_release_here(struct fp_world *world, uint32_t mask)
{
    if (fp_releases_here(world))
        fp_end_epochs(world, &world->warp->threads, mask, world->time);
}

fp_node fp_offer(struct fp_world *world, unsigned lane, unsigned channel, unsigned level)
{
    if (channel == FP_PLAIN && fp_releases_here(world))
        return fp_world_clock(world, lane);
    return world->warp->fences ? fp_lanes_get(&world->warp->fences->released[channel][level], lane) : 0;
}

void fp_receive(struct fp_world *world, uint32_t mask, unsigned channel, unsigned level, fp_node offer)
{
    if (!offer)
        return;
    if (world->rules.free_acquire || (channel == FP_PLAIN && world->site->traits & FP_ACQUIRES))
        fp_join_lanes(world, &world->warp->threads.clock, mask, offer);
    else
        fp_join_lanes(world, &fp_fences_of(world, world->warp)->pending[channel][level], mask, offer);
}

/* What has been handed on through an address to the threads of one block, one cluster or the device. */
struct offers {
    fp_node channels[FP_CHANNELS];
    fp_node observed; /* the writes themselves */
};

/* A write's offers count once some read shows that it has happened. Lists are of indexes, with 0 for the end. */
struct write {
    fp_node offers[FP_LEVELS][FP_CHANNELS];
    uint32_t time; /* 0 if nothing will ask who observed it */
    uint32_t cell, block;
    uint32_t next, next_of_value;
    uint8_t scope, lane;
    bool seen;
};

/* The writes of one value to one cell. */
struct source {
    uint32_t unseen;
    uint32_t only_store; /* the write, if there is one and it is a store */
    uint32_t last_swap;  /* the writes below this index stand before the newest exchange of this value */
    bool written;
    bool swapped_blindly; /* by an exchange with no result, which may have replaced any write */
};

struct cell {
    struct offers device;
    uint32_t first_unseen, last_unseen; /* oldest first */
    uint32_t open_swaps;                /* atomics that write, and whose results are yet to come */
    bool computed;                      /* it has values that no record shows */
};

struct fp_cells {
    struct cell *cells;
    FP_VEC(struct write) writes;
    FP_VEC(struct source) sources;
    FP_VEC(struct offers) narrow;
    struct fp_map source_numbers, narrow_numbers;
};

void fp_cells_free(struct fp_cells *cells)
{
    if (!cells)
        return;
    free(cells->cells);
    free(cells->writes.at);
    free(cells->sources.at);
    free(cells->narrow.at);
    fp_map_free(&cells->source_numbers);
    fp_map_free(&cells->narrow_numbers);
    free(cells);
}

/* Names the block or the cluster that holds a block at a level. */
static uint64_t instance(const struct fp_world *world, unsigned level, uint32_t block)
{
    return (uint64_t)level << 32 | (level == FP_CTA_LEVEL ? block : world->scene->blocks.at[block].cluster);
}

static struct offers *offers_to(struct fp_world *world, uint32_t cell, unsigned level, uint32_t block)
{
    struct fp_cells *cells = world->cells;
    if (level == FP_GPU_LEVEL)
        return &cells->cells[cell].device;
    return FP_ITEM_FOR(cells->narrow, &cells->narrow_numbers, instance(world, level, block), cell, {0});
}

static void see(struct fp_world *world, struct write *write)
{
    if (write->seen)
        return;
    write->seen = true;
    FP_EACH_LEVEL (level, world, write->scope) {
        struct offers *offers = offers_to(world, write->cell, level, write->block);
        for (unsigned channel = 0; channel < world->channels; channel++)
            offers->channels[channel] = fp_join(world, offers->channels[channel], write->offers[level][channel]);
        if (write->time)
            offers->observed = fp_make_token(world, write->time, write->lane, level, offers->observed);
    }
}

static void see_writes_below(struct fp_world *world, struct cell *cell, uint32_t end)
{
    while (cell->first_unseen && cell->first_unseen < end) {
        struct write *write = &world->cells->writes.at[cell->first_unseen];
        see(world, write);
        cell->first_unseen = write->next;
    }
}

/* One lane's part of the current move. */
struct lane_access {
    unsigned lane;
    uint32_t cell;
    enum fp_scope scope;
    const struct fp_operand *operand;
    bool bare, mute; /* the second: it is bare, and releases or acquires nothing */
};

/* For a bare access, all levels pass only what the level at which the address is shared does. */
static unsigned level_used(const struct fp_world *world, const struct lane_access *access, unsigned level)
{
    if (!access->bare)
        return level;
    enum fp_scope shared = fp_shared_at(&world->script->survey->cells.at[access->cell]);
    return FP_MAX(level + 1, FP_MIN(access->scope, shared)) - 1;
}

/* Returns its index, or 0 if no read could gain from it. */
static uint32_t log_write(struct fp_world *world, const struct lane_access *access)
{
    struct write write = {.time = fp_needs_token(world, access->lane) ? world->time : 0,
                          .lane = (uint8_t)access->lane,
                          .cell = access->cell,
                          .block = world->move->block,
                          .scope = (uint8_t)access->scope};
    uint32_t any = write.time;
    FP_EACH_LEVEL (level, world, access->mute ? 0 : access->scope)
        for (unsigned channel = 0; channel < world->channels; channel++)
            any |= write.offers[level][channel] =
                fp_offer(world, access->lane, channel, level_used(world, access, level));
    if (!any)
        return 0;
    struct fp_cells *cells = world->cells;
    struct cell *cell = &cells->cells[access->cell];
    uint32_t index = (uint32_t)cells->writes.count;
    FP_PUSH(cells->writes) = write;
    *(cell->first_unseen ? &cells->writes.at[cell->last_unseen].next : &cell->first_unseen) = index;
    return cell->last_unseen = index;
}

enum { SILENT_STORE = 1 }; /* writes[1] stands for any store that offers nothing */

static void write_lane(struct fp_world *world, const struct lane_access *access)
{
    struct fp_cells *cells = world->cells;
    struct cell *cell = &cells->cells[access->cell];
    bool stores = world->site->op == FP_OP_STORE;
    uint32_t index = log_write(world, access);
    cell->open_swaps += world->site->op == FP_OP_ATOMIC;
    cell->computed |=
        !access->operand->present || (!stores && world->site->rmw != FP_RMW_CAS && world->site->rmw != FP_RMW_EXCH);
    if (cell->computed)
        return;
    uint64_t value = fp_operand_at(access->operand, world->move->step->mask, access->lane);
    struct source *source = FP_ITEM_FOR(cells->sources, &cells->source_numbers, value, access->cell, {0});
    source->only_store = stores && !source->written ? FP_MAX(index, SILENT_STORE) : 0;
    source->written = true;
    if (!stores) {
        source->last_swap = (uint32_t)cells->writes.count;
        source->swapped_blindly |= world->site->op == FP_OP_REDUCE;
    } else if (index) {
        cells->writes.at[index].next_of_value = source->unseen;
        source->unseen = index;
    }
}

/* Counts the writes that a read's result shows. Returns the store that it must have read from, if there is one. */
static const struct write *see_result(struct fp_world *world, const struct lane_access *access)
{
    struct fp_cells *cells = world->cells;
    struct cell *cell = &cells->cells[access->cell];
    if (cell->computed || !access->operand->present) {
        see_writes_below(world, cell, UINT32_MAX);
        return NULL;
    }
    if (!cell->first_unseen && !world->script->survey->cells.at[access->cell].stored)
        return NULL;
    uint64_t value = fp_operand_at(access->operand, world->move->step->mask, access->lane);
    uint32_t number = fp_map_get(&cells->source_numbers, value, access->cell);
    if (!number)
        return NULL;
    struct source *source = &cells->sources.at[number - 1];
    for (; source->unseen; source->unseen = cells->writes.at[source->unseen].next_of_value)
        see(world, &cells->writes.at[source->unseen]);
    /* An exchange continues the chain of whatever it replaced: until its result shows that, even a later write. */
    bool unknown = source->swapped_blindly || (source->last_swap && cell->open_swaps);
    see_writes_below(world, cell, unknown ? UINT32_MAX : source->last_swap);
    return source->only_store ? &cells->writes.at[source->only_store] : NULL;
}

static void read_lane(struct fp_world *world, const struct lane_access *access)
{
    const struct write *store = see_result(world, access);
    uint32_t block = world->move->block;
    FP_EACH_LEVEL (level, world, access->scope) {
        const struct offers *offers = offers_to(world, access->cell, level, block);
        const fp_node *channels = store ? store->offers[level] : offers->channels;
        bool in_reach =
            !store || level == FP_GPU_LEVEL || instance(world, level, store->block) == instance(world, level, block);
        if (offers->observed)
            fp_world_teach(world, access->lane, offers->observed);
        for (unsigned channel = 0; in_reach && !access->mute && channel < world->channels; channel++)
            fp_receive(world, 1U << access->lane, channel, level_used(world, access, level), channels[channel]);
    }
}

void fp_strong_access(struct fp_world *world)
{
    const struct fp_survey *survey = world->script->survey;
    const struct fp_move *move = world->move;
    const struct fp_step *step = move->step;
    if (!world->cells) {
        FP_NEW(world->cells, 1);
        FP_NEW(world->cells->cells, survey->cells.count);
        while (world->cells->writes.count <= SILENT_STORE)
            FP_PUSH(world->cells->writes) = (struct write){.seen = true};
    }
    const struct fp_note *note = fp_note_of(survey, move->block, move->segment, step);
    bool reads = world->site->op == FP_OP_LOAD || (world->site->op == FP_OP_ATOMIC && step->has_result);
    uint32_t mask = reads ? step->mask : step->mask & ~note->failed;
    if (!mask)
        return;
    struct fp_values values;
    fp_step_values(move->segment, step, &values);
    struct lane_access access = {.scope = fp_scope_here(world), .operand = reads ? &values.result : &values.value};
    access.bare = reads ? world->rules.bare_reads
                        : world->rules.bare_writes && fp_map_get(world->rules.bare_writes, step->site, 0);
    if (!reads)
        fp_release_here(world, mask);
    FP_EACH_LANE (lane, mask) {
        access.lane = lane;
        access.cell = fp_cell_at(survey, move->block, note, step->mask, lane);
        if (world->rules.skip_locks && survey->cells.at[access.cell].lock)
            continue;
        struct cell *cell = &world->cells->cells[access.cell];
        cell->open_swaps -= reads && world->site->op == FP_OP_ATOMIC && !(note->failed >> lane & 1) && cell->open_swaps;
        if (access.bare)
            access.mute = reads ? note->failed >> lane & 1
                                : fp_write_is_idle(survey, step->site, access.cell, &values.value, step->mask, lane);
        (reads ? read_lane : write_lane)(world, &access);
    }
}

/* The simulated GPU's memory: accesses and the values that they return, and mbarriers. */
#include "tests/model/machine.h"

struct lanes same_in_all_lanes(uint64_t value)
{
    struct lanes lanes = {.present = true};
    for (unsigned lane = 0; lane < 32; lane++)
        lanes.at[lane] = value;
    return lanes;
}

static bool same_site(const struct fp_site *a, const struct fp_site *b)
{
    return a->stack == b->stack && a->op == b->op && a->order == b->order && a->scope == b->scope && a->rmw == b->rmw &&
           a->size == b->size && a->pending == b->pending && a->counts == b->counts && a->polls == b->polls &&
           a->modifiers == b->modifiers;
}

static uint32_t site_index(struct execution *execution, struct fp_site site)
{
    static struct fp_frame frames[MAX_LINES];
    frames[site.id] = (struct fp_frame){.file = "kernel.cu", .line = (uint32_t)site.id};
    site.stack = &frames[site.id];
    site.depth = 1;
    site.function = "kernel";
    site.opcode = fp_op_names[site.op];
    FP_EACH (known, execution->sites)
        if (same_site(known, &site))
            return (uint32_t)known->id;
    site.id = execution->sites.count;
    FP_PUSH(execution->sites) = site;
    return (uint32_t)site.id;
}

static unsigned cluster_size(const struct machine *machine, const struct move *move)
{
    return machine->kernels[move->team.kernel].launch.cluster[0];
}

static struct block *owner_of(struct machine *machine, const struct move *move)
{
    struct team owner = move->team;
    unsigned size = cluster_size(machine, move);
    owner.block = owner.block / size * size + move->place.owner % size;
    return block_of(machine, owner);
}

static uint64_t base_of(const struct machine *machine, const struct move *move)
{
    uint64_t rank = move->place.owner % cluster_size(machine, move);
    return move->place.space == FP_SPACE_GLOBAL ? GLOBAL_BASE : rank << FP_RANK_SHIFT;
}

static unsigned offset_of(const struct place *place, unsigned lane)
{
    unsigned slot = place->scatter ? lane * lane * place->scatter % 5 : lane;
    return place->offset + (place->stride < 0 ? 31 - slot : slot) * (unsigned)abs(place->stride);
}

struct line line_for(struct machine *machine, const struct move *move)
{
    struct line line = {.mask = move->team.mask,
                        .launch = machine->kernels[move->team.kernel].index,
                        .site = site_index(&machine->execution, move->site),
                        .block = move->team.block,
                        .warp = move->team.warp,
                        .space = move->place.space,
                        .address.present = move->place.space != FP_SPACE_NONE};
    FP_EACH_LANE (lane, line.address.present ? line.mask : 0)
        line.address.at[lane] = base_of(machine, move) + offset_of(&move->place, lane);
    return line;
}

static uint64_t value_of(const struct move *move, unsigned lane)
{
    return move->value + (move->values_differ ? lane : 0);
}

static uint64_t value_after(const struct move *move, unsigned lane, uint64_t old)
{
    uint64_t value = value_of(move, lane);
    switch (move->site.rmw) {
    case FP_RMW_CAS:
        return old == move->value2 ? value : old;
    case FP_RMW_ADD:
        return old + value;
    case FP_RMW_OR:
        return old | value;
    default:
        return value;
    }
}

static void trace_descent(struct machine *machine, struct flight *flight, const uint8_t *bytes, unsigned lane,
                          bool writes)
{
    const struct fp_site *site = &flight->move.site;
    size_t kept = 0;
    FP_EACH (write, machine->ancestors) {
        bool same = write->bytes == bytes && write->size == site->size;
        if (same)
            FP_PUSH(flight->sightings) = (struct sighting){write->line, 0, write->lane, lane};
        if (!writes || (same && site->rmw) || write->bytes >= bytes + site->size || bytes >= write->bytes + write->size)
            machine->ancestors.at[kept++] = *write;
    }
    machine->ancestors.count = kept;
    if (writes && site->scope)
        FP_PUSH(machine->ancestors) = (struct ancestor){bytes, site->size, flight->issue, lane};
}

static void take_effect(struct machine *machine, struct flight *flight)
{
    const struct move *move = &flight->move;
    uint8_t *memory = move->place.space == FP_SPACE_GLOBAL ? machine->global : owner_of(machine, move)->shared;
    size_t size = FP_MIN(move->site.size, sizeof(uint64_t));
    FP_EACH_LANE (lane, move->team.mask) {
        uint8_t *bytes = memory + offset_of(&move->place, lane);
        uint64_t old = 0;
        memcpy(&old, bytes, size);
        flight->line.result.at[lane] = old;
        uint64_t value = move->site.op == FP_OP_LOAD ? old : value_after(move, lane, old);
        memcpy(bytes, &value, size);
        bool fails = move->site.rmw == FP_RMW_CAS && old != move->value2;
        trace_descent(machine, flight, bytes, lane, move->site.op != FP_OP_LOAD && !fails);
    }
    flight->took_effect = true;
}

static void land(struct machine *machine, struct flight *flight)
{
    if (!flight->took_effect)
        take_effect(machine, flight);
    flight->line.result.present = true;
    enum fp_op op = flight->move.site.op;
    if (flight->move.site.scope && (op == FP_OP_LOAD || op == FP_OP_ATOMIC)) {
        FP_EACH (sighting, flight->sightings) {
            sighting->read_line = machine->execution.lines.count;
            FP_PUSH(machine->execution.sightings) = *sighting;
        }
        emit(machine, flight->line);
    }
    free(flight->sightings.at);
}

void settle(struct machine *machine, struct team team)
{
    for (size_t i = machine->flights.count; i-- > 0;) {
        struct flight *flight = &machine->flights.at[i];
        struct team by = flight->move.team;
        if (by.kernel == team.kernel && by.block == team.block && by.warp == team.warp && by.mask & team.mask) {
            land(machine, flight);
            *flight = machine->flights.at[--machine->flights.count];
        }
    }
}

void run_access(struct machine *machine, const struct move *move)
{
    struct flight flight = {.move = *move, .line = line_for(machine, move), .issue = machine->execution.lines.count};
    struct line issue = flight.line;
    bool strong = move->site.scope != FP_SCOPE_NONE;
    if (!strong && move->site.op == FP_OP_STORE)
        issue.agree = move->agree;
    issue.value.present = strong;
    FP_EACH_LANE (lane, issue.mask)
        issue.value.at[lane] = value_of(move, lane);
    if (move->site.rmw == FP_RMW_CAS)
        issue.value2 = same_in_all_lanes(move->value2);
    if (!strong || move->site.op != FP_OP_LOAD)
        emit(machine, issue);

    if (!strong || move->delay == AT_ONCE) {
        land(machine, &flight);
        return;
    }
    if (move->delay == RETURNS_LATE)
        take_effect(machine, &flight);
    FP_PUSH(machine->flights) = flight;
}

static struct mbarrier *mbarrier_at(struct machine *machine, const struct move *move, unsigned offset)
{
    return &owner_of(machine, move)->mbarriers[(offset - MBARRIERS_AT) / 8];
}

static void advance(struct mbarrier *mbarrier, int arrivals, int bytes)
{
    mbarrier->pending -= arrivals;
    mbarrier->bytes += bytes;
    if (!mbarrier->pending && !mbarrier->bytes) {
        mbarrier->phase++;
        mbarrier->pending = mbarrier->count;
    }
}

/* Whether the lane can do the move to the mbarrier now. If so, it has. */
static bool try_mbarrier(struct mbarrier *mbarrier, const struct move *move, unsigned lane, bool local)
{
    enum fp_op op = move->site.op;
    int value = (int)move->value, *last_arrival = &mbarrier->last_arrival[move->team.warp][lane];
    if (op == FP_OP_MBARRIER_INIT && local && !mbarrier->count) {
        mbarrier->count = mbarrier->pending = value;
        return true;
    }
    if (op == FP_OP_MBARRIER_INIT || !mbarrier->count)
        return false;
    if (op == FP_OP_MBARRIER_WAIT)
        return local && (move->value || (mbarrier->phase && *last_arrival == mbarrier->phase));

    int arrivals = op == FP_OP_MBARRIER_ARRIVE
                       ? value
                       : op == FP_OP_MBARRIER_ARRIVE_EXPECT || op == FP_OP_MMA_COMMIT || move->site.counts;
    if (FP_MAX(arrivals, 1) > mbarrier->pending || (op == FP_OP_COPY_ARRIVE && !local))
        return false;
    if (local && (op == FP_OP_MBARRIER_ARRIVE || op == FP_OP_MBARRIER_ARRIVE_EXPECT))
        *last_arrival = mbarrier->phase + 1;
    advance(mbarrier, arrivals, op == FP_OP_MBARRIER_EXPECT || op == FP_OP_MBARRIER_ARRIVE_EXPECT ? value : 0);
    return true;
}

/* A wait with a value waits by parity, for the latest phase to have ended. */
void run_mbarrier(struct machine *machine, const struct move *move)
{
    struct mbarrier *mbarrier = mbarrier_at(machine, move, move->place.offset);
    bool local = owner_of(machine, move) == block_of(machine, move->team);
    struct move done = *move;
    FP_EACH_LANE (lane, move->team.mask)
        if (!try_mbarrier(mbarrier, move, lane, local))
            done.team.mask &= ~(1U << lane);
    if (!done.team.mask)
        return;
    struct line line = line_for(machine, &done);
    if (move->site.op == FP_OP_MBARRIER_WAIT && move->value)
        line.result = same_in_all_lanes((mbarrier->phase + 1) % 2);
    else if (move->site.op != FP_OP_MBARRIER_WAIT && move->site.op != FP_OP_COPY_ARRIVE)
        line.value = same_in_all_lanes(move->value);
    emit(machine, line);
}

void run_ranged_copy(struct machine *machine, const struct move *move)
{
    struct line line = line_for(machine, move);
    line.value = same_in_all_lanes(move->value);
    if (move->mbarrier) {
        struct mbarrier *mbarrier = mbarrier_at(machine, move, (unsigned)move->mbarrier);
        if (!mbarrier->count)
            return;
        uint64_t rank = move->place.owner % cluster_size(machine, move);
        line.value2 = same_in_all_lanes(rank << FP_RANK_SHIFT | (uint64_t)move->mbarrier);
        if (move->site.op == FP_OP_BULK_WRITE)
            advance(mbarrier, 0, -(int)move->value);
    }
    emit(machine, line);
}

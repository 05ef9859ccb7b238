/* Runs a plan: launches, threads and their barriers. */
#include "tests/model/machine.h"

static struct team warp_of(struct team team, unsigned warp, uint32_t mask)
{
    return (struct team){team.kernel, team.block, warp, mask};
}

static void reach_barrier(struct machine *machine, struct team team, enum fp_op op)
{
    struct block *block = block_of(machine, team);
    struct move move = block->barrier;
    move.team = warp_of(team, team.warp, team.mask & block->owed[team.warp]);
    move.site.op = op;
    if (!move.team.mask)
        return;
    settle(machine, move.team);
    struct line line = line_for(machine, &move);
    line.value = same_in_all_lanes(move.value);
    if (move.value2)
        line.value2 = same_in_all_lanes(move.value2);
    emit(machine, line);
    block->owed[team.warp] &= ~line.mask;
    block->blocked[team.warp] |= op == FP_OP_BARRIER ? line.mask : 0;
}

static void finish_barrier(struct machine *machine, struct team team)
{
    for (unsigned warp = 0; warp < MAX_WARPS; warp++)
        reach_barrier(machine, warp_of(team, warp, UINT32_MAX), FP_OP_BARRIER);
    memset(block_of(machine, team)->blocked, 0, sizeof(uint32_t[MAX_WARPS]));
}

/* Leaves the team's lanes free to run an instruction. */
static void unblock(struct machine *machine, struct team team)
{
    if (block_of(machine, team)->blocked[team.warp] & team.mask)
        finish_barrier(machine, team);
    settle(machine, team);
}

/* A barrier with a thread count joins two whole warps. */
static void run_barrier(struct machine *machine, const struct move *move)
{
    struct team team = move->team;
    struct block *block = block_of(machine, team);
    if (!move->value2 && block->barrier.site.id == move->site.id && block->owed[team.warp] & team.mask) {
        reach_barrier(machine, team, FP_OP_BARRIER);
        return;
    }
    finish_barrier(machine, team);
    if (move->value2 && (move->partner == team.warp || !block->live[move->partner]))
        return;
    block->barrier = *move;
    for (unsigned warp = 0; warp < MAX_WARPS; warp++)
        block->owed[warp] = !move->value2 || warp == team.warp || warp == move->partner ? block->live[warp] : 0;
    reach_barrier(machine, move->value2 ? warp_of(team, team.warp, UINT32_MAX) : team, move->site.op);
}

static void run_warp_barrier(struct machine *machine, const struct move *move, uint32_t members)
{
    uint32_t parts[2] = {move->team.mask & move->split, move->team.mask & ~move->split};
    for (unsigned i = 0; i < 2; i++) {
        struct line line = line_for(machine, move);
        line.mask = parts[i];
        line.value = same_in_all_lanes(members);
        if (line.mask)
            emit(machine, line);
    }
}

/* Those of the team's live lanes arrive that have arrived fewer than `times` times. */
static void arrive_in_cluster(struct machine *machine, struct move move, unsigned times)
{
    struct block *block = block_of(machine, move.team);
    unsigned warp = move.team.warp;
    move.team.mask &= block->live[warp];
    FP_EACH_LANE (lane, move.team.mask)
        if (block->cluster_arrivals[warp][lane] >= times)
            move.team.mask &= ~(1U << lane);
    if (!move.team.mask)
        return;
    unblock(machine, move.team);
    struct move wait = {.team = move.team, .site = {.id = move.site.id, .op = FP_OP_CLUSTER_WAIT}};
    FP_EACH_LANE (lane, move.team.mask) {
        if (block->cluster_waits[warp][lane] == times - 1)
            wait.team.mask &= ~(1U << lane);
        block->cluster_waits[warp][lane] = times - 1;
        block->cluster_arrivals[warp][lane] = times;
    }
    if (wait.team.mask)
        emit(machine, line_for(machine, &wait));
    move.site.op = FP_OP_CLUSTER_ARRIVE;
    emit(machine, line_for(machine, &move));
}

/* The lanes that are in step with the team's first take part. A wait makes the whole cluster arrive. */
static void run_cluster_barrier(struct machine *machine, struct move move)
{
    struct block *block = block_of(machine, move.team);
    unsigned *waits = block->cluster_waits[move.team.warp], times = waits[__builtin_ctz(move.team.mask)] + 1;
    FP_EACH_LANE (lane, move.team.mask)
        if (waits[lane] != times - 1)
            move.team.mask &= ~(1U << lane);
    if (move.site.op == FP_OP_CLUSTER_ARRIVE) {
        arrive_in_cluster(machine, move, times);
        return;
    }
    unsigned size = machine->kernels[move.team.kernel].launch.cluster[0];
    for (unsigned i = 0; i < size * MAX_WARPS; i++) {
        struct move arrive = move;
        arrive.team = warp_of(move.team, i % MAX_WARPS, UINT32_MAX);
        arrive.team.block = move.team.block / size * size + i / MAX_WARPS;
        arrive_in_cluster(machine, arrive, times);
    }
    FP_EACH_LANE (lane, move.team.mask)
        waits[lane] = times;
    move.site.order = FP_ORDER_NONE;
    emit(machine, line_for(machine, &move));
}

static void run_exit(struct machine *machine, struct team team)
{
    struct block *block = block_of(machine, team);
    struct move move = {.team = team, .site = {.id = 1, .op = FP_OP_EXIT}};
    if (block->barrier.value2)
        finish_barrier(machine, team);
    unblock(machine, team);
    if (team.mask)
        emit(machine, line_for(machine, &move));
    block->live[team.warp] &= ~team.mask;
    block->owed[team.warp] &= ~team.mask;
}

static void run_instruction(struct machine *machine, struct move move)
{
    if (move.team.kernel >= machine->running || move.team.block >= machine->kernels[move.team.kernel].launch.grid[0])
        return;
    bool aligned =
        move.site.op == FP_OP_WGMMA_COMMIT || move.site.op == FP_OP_WGMMA_WAIT || move.site.op == FP_OP_TMEM_WAIT;
    uint32_t members = move.team.mask |= aligned ? UINT32_MAX : 0;
    move.team.mask &= block_of(machine, move.team)->live[move.team.warp];
    if (!move.team.mask)
        return;
    unblock(machine, move.team);

    enum fp_op op = move.site.op;
    if (op <= FP_OP_REDUCE)
        run_access(machine, &move);
    else if (op == FP_OP_EXIT)
        run_exit(machine, move.team);
    else if (op == FP_OP_BARRIER || op == FP_OP_BARRIER_ARRIVE)
        run_barrier(machine, &move);
    else if (op == FP_OP_WARP_SYNC || op == FP_OP_WARP_COLLECTIVE)
        run_warp_barrier(machine, &move, members);
    else if (op == FP_OP_CLUSTER_ARRIVE || op == FP_OP_CLUSTER_WAIT)
        run_cluster_barrier(machine, move);
    else if (fp_op_traits[op] & FP_ON_MBARRIER)
        run_mbarrier(machine, &move);
    else if (fp_op_traits[op] & FP_RANGED)
        run_ranged_copy(machine, &move);
    else
        emit(machine, line_for(machine, &move));
}

static void emit_event(struct machine *machine, struct fp_event event)
{
    emit(machine, (struct line){.event = event});
}

static void end_launches(struct machine *machine)
{
    for (unsigned k = 0; k < machine->running; k++) {
        struct kernel *kernel = &machine->kernels[k];
        for (unsigned block = 0; block < kernel->launch.grid[0]; block++) {
            finish_barrier(machine, (struct team){.kernel = k, .block = block});
            for (unsigned warp = 0; warp < MAX_WARPS; warp++)
                run_exit(machine, (struct team){k, block, warp, kernel->blocks[block].live[warp]});
        }
        emit_event(machine, (struct fp_event){.type = FP_EVENT_LAUNCH_END, .launch_end.launch = kernel->index});
    }
    machine->running = 0;
}

static void start_launch(struct machine *machine, const struct move *move)
{
    unsigned k = machine->running++;
    struct kernel *kernel = &machine->kernels[k];
    memset(kernel, 0, sizeof *kernel);
    size_t kept = 0;
    FP_EACH (write, machine->ancestors)
        if ((uintptr_t)write->bytes - (uintptr_t)kernel >= sizeof *kernel)
            machine->ancestors.at[kept++] = *write;
    machine->ancestors.count = kept;
    kernel->launch = move->event.launch;
    kernel->launch.id = kernel->index = (uint32_t)machine->execution.launches.count;
    FP_PUSH(machine->execution.launches) = kernel->launch;
    emit_event(machine, (struct fp_event){.type = FP_EVENT_LAUNCH, .launch = kernel->launch});
    for (unsigned block = 0; block < kernel->launch.grid[0]; block++) {
        for (unsigned warp = 0; warp * 32 < kernel->launch.block[0]; warp++) {
            uint32_t lanes = kernel->blocks[block].live[warp] = fp_warp_lanes(&kernel->launch, warp);
            run_exit(machine, (struct team){k, block, warp, lanes & ~move->live[warp]});
        }
    }
}

static void run_host_call(struct machine *machine, const struct move *move)
{
    bool launch = move->event.type == FP_EVENT_LAUNCH;
    if (!launch || move->event.launch.stream != 2 || machine->running != 1 || machine->kernels[0].launch.stream != 1)
        end_launches(machine);
    if (launch)
        start_launch(machine, move);
    else
        emit_event(machine, move->event);
}

struct execution simulate(const struct plan *plan)
{
    static struct machine machine;
    machine.execution = (struct execution){0};
    machine.ancestors.count = 0;
    memset(machine.global, 0, sizeof machine.global);
    emit_event(&machine,
               (struct fp_event){.type = FP_EVENT_ALLOC, .alloc = {.address = GLOBAL_BASE, .size = MEMORY_BYTES}});
    for (uint64_t id = 1; id < MAX_STREAMS; id++)
        emit_event(&machine, (struct fp_event){.type = FP_EVENT_STREAM, .stream = {.id = id, .blocking = id > 1}});
    FP_EACH (move, plan->moves) {
        if (move->host)
            run_host_call(&machine, move);
        else
            run_instruction(&machine, *move);
    }
    end_launches(&machine);
    return machine.execution;
}

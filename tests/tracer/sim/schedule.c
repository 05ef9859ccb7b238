/* Runs a grid. Lanes that stand at one instruction run it together, even if they were called from different places. */
#include "tests/helpers/check.h"
#include "tests/tracer/sim/machine.h"
#include "tracefmt/event.h"
#include "tracefmt/record.h"

#include <sched.h>

enum {
    RESIDENT_THREADS = 8192,
    STACK_BYTES = 120 << 10,
    SHORTEST_TURN = 50,
    LONGEST_TURN = 1000,
    LOOPS_BEFORE_YIELD = 64
};

struct run {
    const struct launch *launch;
    uint64_t random, steps, fault_after;
    bool scatters; /* lanes are picked at random, not so as to converge */
    unsigned loops;
    enum fault fault;
};

static uint64_t next_random(struct run *run)
{
    run->random = run->random * 6364136223846793005ULL + 1442695040888963407ULL;
    return run->random >> 33;
}

static struct frame *top(struct thread *thread)
{
    return &thread->frames[thread->depth];
}

static void release_barrier(struct block *block, unsigned barrier)
{
    uint64_t count = 0;
    const struct instruction *last = NULL;
    for (struct thread *thread = block->threads; thread < block->threads + block->size; thread++)
        if (thread->state == AT_BARRIER && thread->waits_for == barrier && HAS(last = top(thread)->next - 1, red))
            count += sim_read(thread, &last->operands[last->operand_count - 1], 0) & 1;
    for (struct thread *thread = block->threads; thread < block->threads + block->size; thread++)
        if (thread->state == AT_BARRIER && thread->waits_for == barrier) {
            thread->state = RUNS;
            if (HAS(last = top(thread)->next - 1, red))
                sim_write(thread, last->operands, 0,
                          HAS(last, popc) ? count
                          : HAS(last, or) ? count > 0
                                          : count == block->arrived[barrier]);
        }
    block->arrived[barrier] = 0;
}

static void check_cluster_barrier(struct cluster *cluster)
{
    if (!cluster->arrived || cluster->arrived < cluster->alive)
        return;
    cluster->arrived = 0;
    cluster->phase++;
    for (struct block *block = cluster->blocks; block < cluster->blocks + cluster->size; block++)
        for (unsigned i = 0; i < block->size; i++)
            if (block->threads[i].state == AT_CLUSTER_BARRIER)
                block->threads[i].state = RUNS;
}

static void meet(struct thread *thread, const struct instruction *instruction)
{
    struct block *block = thread->block;
    if (HAS(instruction, cluster) && HAS(instruction, arrive)) {
        thread->cluster_phase = block->cluster->phase;
        block->cluster->arrived++;
        check_cluster_barrier(block->cluster);
    } else if (HAS(instruction, cluster)) {
        thread->state = thread->cluster_phase == block->cluster->phase ? AT_CLUSTER_BARRIER : RUNS;
    } else {
        unsigned reduces = HAS(instruction, red), barrier = sim_read(thread, &instruction->operands[reduces], 0) & 15;
        bool counted = instruction->operand_count > 1 + 2 * reduces;
        thread->state = HAS(instruction, arrive) ? RUNS : AT_BARRIER;
        thread->waits_for = barrier;
        if (++block->arrived[barrier] >=
            (counted ? sim_read(thread, &instruction->operands[reduces + 1], 0) : block->alive))
            release_barrier(block, barrier);
    }
}

static void exit_thread(struct thread *thread)
{
    struct block *block = thread->block;
    thread->state = EXITED;
    block->cluster->alive--;
    if (--block->alive && block->arrived[0] >= block->alive)
        release_barrier(block, 0);
    check_cluster_barrier(block->cluster);
}

static void call(struct thread *thread, const struct instruction *instruction)
{
    const struct operand *callee = instruction->operands + (instruction->operands->terms->kind == IN_FRAME);
    const struct frame *caller = top(thread);
    const struct function *function = &caller->function->module->functions[sim_read(thread, callee, 0)];
    uint8_t *memory = caller->memory + caller->function->frame_bytes;
    if (!function->code)
        return;
    CHECK(thread->depth + 1 < FP_COUNT(thread->frames) &&
          memory + function->frame_bytes <= thread->stack + STACK_BYTES);
    CHECK(callee[1].count == function->parameters.count);
    for (unsigned i = 0; i < callee[1].count; i++)
        memcpy(memory + function->parameters.at[i].value, (void *)sim_read(thread, callee + 1, i),
               function->parameters.at[i].axis);
    thread->frames[++thread->depth] = (struct frame){function, function->code, memory};
}

static void return_from(struct thread *thread)
{
    const struct frame *callee = &thread->frames[thread->depth--];
    if (callee->function->result.axis)
        memcpy((void *)sim_read(thread, top(thread)->next[-1].operands, 0),
               callee->memory + callee->function->result.value, callee->function->result.axis);
}

static unsigned shuffle_source(const struct thread *thread, const struct instruction *instruction, bool *valid)
{
    int lane = (int)(thread->index % LANES), b = (int)(sim_read(thread, &instruction->operands[2], 0) & 31);
    int c = (int)(sim_read(thread, &instruction->operands[3], 0) & 0xffff), segment = c >> 8 & 31;
    int bound = (lane & segment) | (c & 31 & ~segment);
    int source = HAS(instruction, up)     ? lane - b
                 : HAS(instruction, down) ? lane + b
                 : HAS(instruction, bfly) ? lane ^ b
                                          : (lane & segment) | (b & ~segment);
    *valid = HAS(instruction, up) ? source >= bound : source <= bound;
    return (unsigned)(*valid ? source : lane);
}

static uint64_t collective_result(struct thread *thread, uint32_t mask, const uint64_t *values, bool *predicate)
{
    const struct instruction *instruction = top(thread)->next - 1;
    unsigned own = thread->index % LANES, first = (unsigned)__builtin_ctz(mask);
    uint64_t truths = 0, equals = 0, combined = values[first];
    FP_EACH_LANE (lane, mask) {
        truths |= (values[lane] & 1) << lane;
        equals |= (uint64_t)(values[lane] == values[own]) << lane;
        combined = lane == first ? combined : sim_combine(instruction, combined, values[lane]);
    }
    *predicate = own == first;
    if (instruction->opcode == OP_shfl)
        return values[shuffle_source(thread, instruction, predicate)];
    if (instruction->opcode == OP_vote)
        return HAS(instruction, ballot) ? truths : HAS(instruction, any) ? truths != 0 : truths == mask;
    return instruction->opcode == OP_match ? equals : instruction->opcode == OP_redux ? (uint32_t)combined : first;
}

/* Lanes wait until all those in their mask have come to the same kind of instruction with the same mask. */
static void try_collective(struct thread *warp, unsigned lanes, struct thread *thread)
{
    uint32_t mask = 0;
    uint64_t values[LANES] = {0};
    FP_EACH_LANE (lane, thread->waits_for & (uint32_t)((1ULL << lanes) - 1)) {
        const struct instruction *own = top(&warp[lane])->next - 1;
        if (warp[lane].state == EXITED)
            continue;
        if (warp[lane].state != AT_COLLECTIVE || warp[lane].waits_for != thread->waits_for ||
            own->opcode != top(thread)->next[-1].opcode)
            return;
        mask |= 1U << lane;
        values[lane] = sim_fit(sim_read(&warp[lane], &own->operands[1], 0), own->type);
    }
    CHECK(mask >> thread->index % LANES & 1);
    FP_EACH_LANE (lane, mask) {
        const struct instruction *own = top(&warp[lane])->next - 1;
        bool predicate;
        warp[lane].state = RUNS;
        if (own->opcode == OP_bar)
            continue;
        sim_write(&warp[lane], own->operands, 0, collective_result(&warp[lane], mask, values, &predicate));
        sim_write(&warp[lane], own->operands, 1, predicate);
    }
}

static void control(struct run *run, struct thread *thread, const struct instruction *instruction, uint32_t group)
{
    const struct instruction *target =
        top(thread)->function->code + sim_read(thread, instruction->operands, 0) % (1 << 30);
    switch (instruction->opcode) {
    case OP_bra:
        thread->yielded |= target < instruction && run->loops % LOOPS_BEFORE_YIELD == 0;
        top(thread)->next = target;
        break;
    case OP_call:
        call(thread, instruction);
        break;
    case OP_ret:
    case OP_exit:
        (instruction->opcode == OP_ret && thread->depth ? return_from : exit_thread)(thread);
        break;
    case OP_trap:
        run->fault = TRAPPED;
        break;
    case OP_nanosleep:
        thread->yielded = true;
        break;
    default:
        sim_write(thread, instruction->operands, 0, group);
    }
}

static void execute(struct run *run, struct thread *thread, const struct instruction *instruction, uint32_t group)
{
    enum opcode opcode = instruction->opcode;
    for (top(thread)->next++; top(thread)->next->opcode == OP_nothing && opcode < OP_call;)
        top(thread)->next++;
    if (opcode == OP_nothing || (instruction->guard.count && !(sim_read(thread, &instruction->guard, 0) & 1)))
        return;
    if (opcode < OP_ld) {
        sim_compute(thread, instruction);
    } else if (opcode < OP_bra) {
        run->fault = run->fault ? run->fault : sim_access(thread, instruction);
    } else if (opcode < OP_shfl) {
        control(run, thread, instruction, group);
    } else if (opcode >= OP_bar && !HAS(instruction, warp)) {
        meet(thread, instruction);
    } else {
        thread->state = AT_COLLECTIVE;
        thread->waits_for = (uint32_t)sim_read(thread, &instruction->operands[instruction->operand_count - 1], 0);
    }
}

/* Lanes that are behind go first, which is how those that diverged come together again. */
static bool is_behind(const struct thread *a, const struct thread *b)
{
    unsigned depth = 0;
    while (depth < FP_MIN(a->depth, b->depth) && a->frames[depth].next == b->frames[depth].next)
        depth++;
    return a->frames[depth].next == b->frames[depth].next ? a->depth > b->depth
                                                          : a->frames[depth].next < b->frames[depth].next;
}

static uint32_t pick_group(struct run *run, struct thread *warp, unsigned lanes)
{
    struct thread *leader = NULL;
    unsigned start = run->scatters ? next_random(run) % lanes : 0;
    for (unsigned i = 0; i < lanes; i++) {
        struct thread *thread = &warp[start ? (start + i) % lanes : i];
        if (thread->state == RUNS && !thread->yielded && (!leader || (!run->scatters && is_behind(thread, leader))))
            leader = thread;
    }
    uint32_t group = 0;
    for (unsigned lane = 0; leader && lane < lanes; lane++)
        group |= (uint32_t)(warp[lane].state == RUNS && top(&warp[lane])->next == top(leader)->next) << lane;
    return group;
}

static bool take_turn(struct run *run, struct thread *warp, unsigned lanes)
{
    uint64_t before = run->steps, length = SHORTEST_TURN + next_random(run) % LONGEST_TURN;
    uint32_t group = 0;
    while (run->steps - before < length && !run->fault && (group = pick_group(run, warp, lanes))) {
        const struct instruction *instruction = top(&warp[__builtin_ctz(group)])->next;
        run->loops += instruction->opcode == OP_bra && next_random(run) % 2;
        FP_EACH_LANE (lane, group)
            execute(run, &warp[lane], instruction, group);
        for (unsigned lane = 0; lane < lanes && instruction->opcode >= OP_ret && instruction->opcode < OP_nothing;
             lane++)
            if (warp[lane].state == AT_COLLECTIVE && (group >> lane & 1 || instruction->opcode <= OP_exit))
                try_collective(warp, lanes, &warp[lane]);
        if (++run->steps == run->fault_after)
            run->fault = ILLEGAL_ADDRESS;
    }
    bool yielded = false;
    for (unsigned lane = 0; lane < lanes && (!group || next_random(run) % 1024 == 0); lane++) {
        yielded |= warp[lane].yielded;
        warp[lane].yielded = false;
    }
    return run->steps > before || yielded;
}

static void start_block(struct block *block, const uint32_t cluster_at[3], uint8_t *stacks)
{
    const struct launch *launch = block->launch;
    fp_coordinates(launch->cluster, block->rank, block->at);
    for (unsigned axis = 0; axis < 3; axis++)
        block->at[axis] += cluster_at[axis] * launch->cluster[axis];
    block->alive = block->size;
    memset(block->arrived, 0, sizeof block->arrived);
    for (unsigned i = 0; i < block->size; i++) {
        uint8_t *stack = stacks + (size_t)i * STACK_BYTES;
        memcpy(stack, launch->frame, launch->kernel->frame_bytes);
        block->threads[i] =
            (struct thread){block, i, .frames = {{launch->kernel, launch->kernel->code, stack}}, .stack = stack};
    }
}

/* Clusters that have ended give their places to later ones. */
struct residents {
    struct cluster *clusters;
    struct block *blocks;
    struct thread *threads;
    uint8_t *stacks, *shared;
    size_t count;
};

static struct residents make_residents(const struct launch *launch, uint64_t clusters)
{
    unsigned per_cluster = (unsigned)fp_volume(launch->cluster), per_block = (unsigned)fp_volume(launch->block);
    size_t shared_bytes =
        (launch->kernel->module->shared_bytes + 1023) / 1024 * 1024 + (launch->dynamic_shared + 7) / 8 * 8;
    struct residents r = {.count = FP_MIN(clusters, FP_MAX(RESIDENT_THREADS / per_cluster / per_block, 1))};
    FP_NEW(r.clusters, r.count);
    FP_NEW(r.blocks, r.count * per_cluster);
    FP_NEW(r.threads, r.count * per_cluster * per_block);
    r.stacks = fp_alloc(r.count * per_cluster * per_block, STACK_BYTES);
    r.shared = fp_alloc(r.count * per_cluster, shared_bytes);
    for (size_t i = 0; i < r.count * per_cluster; i++) {
        struct cluster *cluster = &r.clusters[i / per_cluster];
        *cluster = (struct cluster){.blocks = &r.blocks[i - i % per_cluster], .size = per_cluster};
        r.blocks[i] = (struct block){launch,
                                     cluster,
                                     .rank = i % per_cluster,
                                     .size = per_block,
                                     .shared = r.shared + i * shared_bytes,
                                     .shared_bytes = shared_bytes,
                                     .threads = r.threads + i * per_block};
    }
    return r;
}

static void start_cluster(struct residents *r, struct cluster *cluster, const uint32_t shape[3], uint64_t index)
{
    uint32_t at[3];
    fp_coordinates(shape, index, at);
    cluster->alive = cluster->size * cluster->blocks->size;
    for (struct block *block = cluster->blocks; block < cluster->blocks + cluster->size; block++)
        start_block(block, at, r->stacks + (size_t)(block->threads - r->threads) * STACK_BYTES);
}

enum fault sim_run(const struct launch *launch, const atomic_bool *stop)
{
    struct run run = {launch, sim_setting("SIM_SEED"), .scatters = sim_setting("SIM_SCATTER"),
                      .fault_after = sim_setting("SIM_FAULT_AFTER")};
    uint32_t shape[3];
    for (unsigned axis = 0; axis < 3; axis++)
        shape[axis] = launch->grid[axis] / launch->cluster[axis];
    struct residents r = make_residents(launch, fp_volume(shape));
    for (uint64_t started = 0, alive = 1; alive && !run.fault; sched_yield()) {
        bool moved = false;
        alive = 0;
        for (struct cluster *cluster = r.clusters; cluster < r.clusters + r.count; cluster++) {
            if (!cluster->alive && started < fp_volume(shape))
                start_cluster(&r, cluster, shape, started++);
            for (struct block *block = cluster->blocks; block < cluster->blocks + cluster->size; block++)
                for (unsigned first = 0; first < block->size && block->alive; first += LANES)
                    moved |= take_turn(&run, block->threads + first, FP_MIN(block->size - first, LANES));
            alive += cluster->alive || started < fp_volume(shape);
        }
        run.fault = run.fault ? run.fault : *stop ? STOPPED : alive && !moved ? DEADLOCK : NO_FAULT;
    }
    void *owned[] = {r.clusters, r.blocks, r.threads, r.stacks, r.shared};
    for (size_t i = 0; i < FP_COUNT(owned); i++)
        free(owned[i]);
    return run.fault;
}

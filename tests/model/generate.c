/* Composes a random plan: host calls and launches, in which a few idioms run interleaved. */
#include "tests/model/idioms.h"

enum { MAX_STRANDS = 4, LONG_LOOP = 150 };

static idiom *const idioms[] = {stray_accesses, barrier_exchange, message_passing,      message_passing,
                                locking,        async_copy,       mbarrier_exchange,    warp_pipeline,
                                staged_copies,  early_exit,       tensor_core_pipeline, tensor_map_update};

/* Most cases have a few lanes a warp, because the reference visits every pair. The rest have whole warps. */
static void choose_shape(struct author *author)
{
    struct random *random = &author->random;
    bool wide = below(random, 100) == 0;
    author->blocks = wide ? ONE_OF(random, 1, 2) : ONE_OF(random, 1, 2, 2, 3, 4);
    author->cluster = author->blocks % 2 == 0 && chance(random, 40) ? 2 : 1;
    author->warps = 1 + below(random, wide ? 2 : MAX_WARPS);
    for (unsigned warp = 0; warp < author->warps; warp++)
        author->live[warp] = wide ? UINT32_MAX : (uint32_t)ONE_OF(random, 1, 3, 3, 3, 7, 15, 5, 0x20002, 0x40000003);
}

static void add_launch(struct author *author, struct plan *plan, uint64_t stream)
{
    uint32_t threads = author->warps * 32;
    if (chance(&author->random, 50))
        threads -= (uint32_t)__builtin_clz(author->live[author->warps - 1]);
    struct move move = {.host = true, .event.type = FP_EVENT_LAUNCH};
    move.event.launch = (struct fp_launch){.kernel = "kernel",
                                           .stream = stream,
                                           .grid = {author->blocks, 1, 1},
                                           .block = {threads, 1, 1},
                                           .cluster = {author->cluster, 1, 1}};
    memcpy(move.live, author->live, sizeof move.live);
    FP_PUSH(plan->moves) = move;
}

static void add_host_call(struct random *random, struct plan *plan)
{
    struct fp_event event = {.type = ONE_OF(random, FP_EVENT_COPY, FP_EVENT_COPY, FP_EVENT_RECORD, FP_EVENT_RECORD,
                                            FP_EVENT_WAIT, FP_EVENT_WAIT, FP_EVENT_SYNC, FP_EVENT_STREAM_SYNC,
                                            FP_EVENT_DEVICE_SYNC)};
    uint64_t stream = below(random, MAX_STREAMS);
    if (event.type == FP_EVENT_COPY) {
        uint64_t address = GLOBAL_BASE + DATA_AT + below(random, 24);
        event.copy = (struct fp_copy){.stream = stream, .size = (uint64_t)ONE_OF(random, 1, 4, 16, 2048)};
        *(chance(random, 50) ? &event.copy.dst : &event.copy.src) = address;
    } else {
        event.sync = (struct fp_sync){.event = below(random, MAX_EVENTS), .stream = stream};
    }
    FP_PUSH(plan->moves) = (struct move){.host = true, .event = event};
}

/* Real kernels run the same code again, in a loop or in the next block, and the trace format and the analyzer both make
 * use of that. */
static void repeat_strand(struct author *author, struct plan *strand, unsigned times, unsigned block_step)
{
    unsigned shift = (unsigned)ONE_OF(&author->random, 0, 0, 16, 256);
    for (size_t i = 0, count = strand->moves.count * times; i < count; i++) {
        struct move move = strand->moves.at[i];
        move.team.block = (move.team.block + block_step) % author->blocks;
        move.place.owner += block_step;
        if (move.place.space == FP_SPACE_GLOBAL && move.place.offset >= DATA_AT &&
            move.place.offset < MEMORY_BYTES * 3 / 4)
            move.place.offset += shift;
        FP_PUSH(strand->moves) = move;
    }
}

static void add_idioms(struct author *author, struct plan *plan)
{
    struct random *random = &author->random;
    struct plan strands[MAX_STRANDS] = {0};
    size_t count = ONE_OF(random, 1, 1, 2, 2, 3, MAX_STRANDS), taken[MAX_STRANDS] = {0}, left = 0;
    for (size_t i = 0; i < count; i++) {
        author->plan = &strands[i];
        idioms[below(random, FP_COUNT(idioms))](author);
        if (chance(random, 10))
            repeat_strand(author, &strands[i], 1 + below(random, 3), 0);
        else if (chance(random, 15))
            repeat_strand(author, &strands[i], author->blocks - 1, 1);
        else if (strands[i].moves.count < 6 && author->live[0] < 8 && below(random, 300) == 0)
            repeat_strand(author, &strands[i], LONG_LOOP, 0);
        left += strands[i].moves.count;
    }
    author->plan = NULL;
    for (size_t i = 0, switches = ONE_OF(random, 0, 20, 60); left;) {
        if (taken[i] == strands[i].moves.count || chance(random, switches)) {
            i = below(random, count);
            continue;
        }
        FP_PUSH(plan->moves) = strands[i].moves.at[taken[i]++];
        left--;
    }
    for (size_t i = 0; i < count; i++)
        free(strands[i].moves.at);
}

/* Whole warps wait for the launch before, or one thread does and tells the others by a barrier. */
static void add_dependent_waits(struct author *author, struct team block)
{
    bool by_one = CHANCE(30);
    for (unsigned warp = 0; warp < (by_one ? 1 : author->warps); warp++)
        if (!FLAWED && CHANCE(90))
            add(author, by_one ? thread_in(author, block) : (struct team){0, block.block, warp, UINT32_MAX},
                FP_OP_DEPENDENT_WAIT);
    if (by_one && !FLAWED)
        block_barrier(author, thread_in(author, block));
}

/* A chain of programmatic dependent launches in one stream. A block triggers before its first access, or never. */
static void add_dependents(struct author *author, struct plan *plan)
{
    for (unsigned launches = 2 + BELOW(2); launches; launches--) {
        choose_shape(author);
        author->kernels = 1;
        author->places = 0;
        add_launch(author, plan, 0);
        plan->moves.at[plan->moves.count - 1].event.launch.dependent = CHANCE(90);
        author->plan = plan;
        unsigned triggers = ANY(0, 50, 100), before_wait = ANY(0, 100, 100);
        for (struct team block = {0}; block.block < author->blocks; block.block++) {
            bool triggers_here = CHANCE(triggers), first = CHANCE(before_wait);
            if (triggers_here && first)
                add(author, thread_in(author, block), FP_OP_DEPENDENT_TRIGGER);
            add_dependent_waits(author, block);
            if (triggers_here && !first)
                add(author, thread_in(author, block), FP_OP_DEPENDENT_TRIGGER);
        }
        add_idioms(author, plan);
    }
}

struct plan generate(uint64_t seed)
{
    struct plan plan = {0};
    struct author author = {.random = {seed << 20}, .lines = 1};
    struct random *random = &author.random;
    author.flaws = ONE_OF(random, 0, 0, 5, 15, 30);
    author.crowding = ONE_OF(random, 0, 0, 30, 100);
    author.delays = ONE_OF(random, 0, 0, 40);
    if (chance(random, 6)) {
        add_dependents(&author, &plan);
        return plan;
    }
    bool streams = chance(random, 20);
    for (unsigned rounds = streams ? 1 + below(random, 3) : 1; rounds; rounds--) {
        choose_shape(&author);
        author.kernels = streams && chance(random, 40) ? 2 : 1;
        author.places = 0;
        for (unsigned k = 0; k < author.kernels; k++)
            add_launch(&author, &plan, author.kernels == 2 ? k + 1 : streams ? below(random, MAX_STREAMS) : 0);
        add_idioms(&author, &plan);
        for (unsigned calls = streams ? below(random, 5) : 0; calls; calls--)
            add_host_call(random, &plan);
    }
    return plan;
}

#include "lib/emulator/engine/run/scheduler.h"

#include "lib/emulator/engine/run/async.h"
#include "lib/emulator/engine/run/grid.h"
#include "lib/emulator/engine/run/paths.h"
#include "lib/emulator/engine/run/polls.h"
#include "lib/emulator/engine/run/records.h"

#include <fenv.h>

enum {
    STEP_UOPS = 1 << 18,
    /* Each parallel step wakes threads and waits for them, so it is longer. */
    PARALLEL_STEP_UOPS = 1 << 20,
    /* With strong accesses more frequent than this, workers would mostly wait for the lock. */
    UOPS_PER_STRONG_ACCESS = 128,
    TURNS = 256,
    LAG_ROUNDS = 3,
    /* Blocks that may talk to one another get the chance to. */
    OBSERVING_CLUSTERS = 4,
    MOST_RANDOM_CLUSTERS = 24,
    /* Enough for a spinning path to stand aside and for those behind it to run. */
    ROUNDS_TO_WAIT = 8,
    /* A loop can wait in ways that do not show, so in the end more clusters start anyway. */
    ROUNDS_TO_SUSPECT = 256,
    /* Likewise, grids that change nothing for this long are said to wait, and again each time that has doubled. */
    STEPS_TO_SUSPECT = 16,
    /* A round takes time even if no warp runs in it. */
    ROUND_UOPS = 16,
};

struct fp_engine *fp_engine_new(const struct fp_engine_options *options)
{
    struct fp_engine *engine = FP_NEW(engine, 1);
    engine->options = *options;
    engine->random = fp_hash(&options->seed, sizeof options->seed);
    atomic_flag_clear(&engine->lock);
    return engine;
}

void fp_engine_free(struct fp_engine *engine)
{
    for (unsigned i = 0; i < engine->worker_count; i++)
        free(engine->execs[i]);
    free(engine->mappings.at);
    free(engine->grids.at);
    free(engine->textures.at);
    free(engine);
}

uint64_t fp_engine_nanoseconds(const struct fp_engine *engine)
{
    return engine->nanoseconds;
}

static bool is_running(const struct fp_grid *grid)
{
    return atomic_load_explicit(&grid->state, memory_order_relaxed) == FP_GRID_RUNNING;
}

/* Warps that take strict turns at a flag can order each other by luck, which hides races. So where warps read flags, or
 * have begun to spin, the later half of each block falls behind. */
static uint32_t warps_to_run(const struct fp_engine *engine, const struct fp_grid *grid, struct fp_cluster *cluster)
{
    bool lags = cluster->lagging_rounds && cluster->lagging_rounds++ % LAG_ROUNDS && !engine->seeks_deadlock;
    return lags ? (grid->warp_count + 1) / 2 : grid->warp_count;
}

/* To use up a short time is no sign that a warp is getting anywhere. */
static void run_for_random_time(struct fp_exec *exec, struct fp_warp *warp)
{
    int32_t turns = TURNS >> fp_random_below(exec->engine, 9);
    bool exhausted = exec->exhausted;
    fp_run_warp(exec, warp, turns);
    if (turns < TURNS / 4)
        exec->exhausted = exhausted;
}

/* With a seed, the warps start at a random one, about half of them sit the round out, and their times vary widely. */
static bool run_warps(struct fp_exec *exec, struct fp_cluster *cluster)
{
    struct fp_engine *engine = exec->engine;
    const struct fp_grid *grid = exec->grid;
    bool random = fp_is_random(engine), any_runnable = false;
    uint32_t running_warps = warps_to_run(engine, grid, cluster);
    uint32_t rank = random ? fp_random_below(engine, grid->cluster_size) : 0;
    for (uint32_t blocks = grid->cluster_size; blocks--; rank = rank + 1 < grid->cluster_size ? rank + 1 : 0) {
        uint32_t index = random ? fp_random_below(engine, grid->warp_count) : 0;
        for (uint32_t warps = grid->warp_count; warps--; index = index + 1 < grid->warp_count ? index + 1 : 0) {
            struct fp_warp *warp = &cluster->blocks[rank].warps[index];
            if (!warp->runnable || !is_running(grid))
                continue;
            any_runnable = true;
            if (random && fp_random_below(engine, 2))
                run_for_random_time(exec, warp);
            else if (!random && index < running_warps)
                fp_run_warp(exec, warp, TURNS);
        }
    }
    fp_unlock_device(exec);
    return any_runnable;
}

/* Returns whether the cluster has changed anything. */
static bool run_cluster(struct fp_exec *exec, struct fp_cluster *cluster)
{
    exec->changed = exec->exhausted = exec->idled = false;
    bool ran = run_warps(exec, cluster);
    cluster->lagging_rounds += exec->idled && !cluster->lagging_rounds;
    if (cluster->in_flight.count) {
        exec->changed = true;
        (cluster->live_blocks ? fp_finish_some_async : fp_finish_all_async)(exec, cluster);
    }
    if (exec->changed || exec->exhausted)
        cluster->waited_rounds = 0;
    else if (!ran)
        cluster->waited_rounds = ROUNDS_TO_WAIT;
    else if (exec->idled && cluster->waited_rounds < ROUNDS_TO_WAIT)
        cluster->waited_rounds++;
    return exec->changed;
}

static void enter_grid(struct fp_exec *exec, struct fp_grid *grid)
{
    const struct fp_direct_plan *plan = &grid->code->plan;
    if (plan->ring && exec->plan != plan) {
        fp_flush_records(exec);
        exec->plan = plan;
    }
    exec->grid = grid;
    exec->banks[FP_BANK_CONSTANTS] = (char *)grid->code->constants;
}

struct outcome {
    bool changed, waits;
};

static bool admit_clusters(struct fp_exec *exec, struct fp_share *share)
{
    struct fp_grid *grid = exec->grid;
    if (!share->wanted)
        share->wanted = fp_is_random(exec->engine) ? 2 + fp_random_below(exec->engine, MOST_RANDOM_CLUSTERS)
                        : grid->code->observes     ? OBSERVING_CLUSTERS
                                                   : 1;
    bool admitted = false;
    while (share->resident.count < share->wanted && fp_admit_cluster(grid, share))
        admitted = true;
    return admitted;
}

static struct outcome run_share(struct fp_exec *exec, struct fp_grid *grid)
{
    struct fp_share *share = &grid->shares[exec->worker];
    enter_grid(exec, grid);
    struct outcome outcome = {.changed = admit_clusters(exec, share), .waits = true};
    for (size_t i = 0; i < share->resident.count && is_running(grid);) {
        struct fp_cluster *cluster = share->resident.at[i];
        outcome.changed |= run_cluster(exec, cluster);
        outcome.waits &= cluster->waited_rounds == ROUNDS_TO_WAIT;
        if (cluster->live_blocks) {
            i++;
        } else {
            fp_retire_cluster(grid, share, i);
            share->rounds_since_change = 0;
        }
    }
    bool has_room = grid->next_cluster < grid->cluster_count && grid->resident_count < grid->most_resident;
    bool suspects = grid->code->observes && ++share->rounds_since_change >= ROUNDS_TO_SUSPECT;
    /* More blocks would only wait for the same grids, unless their own must trigger a later one. */
    if (has_room && (suspects || (outcome.waits && (!grid->config.depends || grid->code->observes)))) {
        share->wanted = (uint32_t)FP_MAX(share->wanted, 2 * share->resident.count);
        share->rounds_since_change = 0;
        outcome = (struct outcome){.changed = true};
    }
    return outcome;
}

static struct outcome run_grids(struct fp_exec *exec)
{
    struct outcome all = {.waits = true};
    FP_EACH (grid, exec->engine->grids) {
        struct outcome outcome = is_running(*grid) ? run_share(exec, *grid) : all;
        all = (struct outcome){all.changed || outcome.changed, all.waits && outcome.waits};
    }
    exec->executed += ROUND_UOPS;
    return all;
}

struct step {
    struct fp_engine *engine;
    uint64_t uops; /* for each worker, which runs one round at least */
    bool in_parallel;
    struct outcome outcomes[FP_MAX_WORKERS];
};

static void run_worker(void *context, size_t worker, unsigned thread)
{
    (void)thread;
    struct step *step = context;
    struct fp_exec *exec = step->engine->execs[worker];
    struct outcome outcome;
    /* The program may have chosen another rounding mode, or to flush subnormal numbers. */
    fenv_t programs;
    fegetenv(&programs);
    fesetenv(FE_DFL_ENV);
    exec->shares_device = step->in_parallel;
    bool changed = false;
    do {
        outcome = run_grids(exec);
        changed |= outcome.changed;
    } while (!outcome.waits && exec->executed < step->uops &&
             !atomic_load_explicit(&step->engine->step_ends, memory_order_relaxed));
    fp_flush_records(exec);
    exec->plan = NULL;
    fesetenv(&programs);
    step->outcomes[worker] = (struct outcome){changed, outcome.waits};
}

static void add_workers(struct fp_engine *engine, unsigned count)
{
    for (; engine->worker_count < count; engine->worker_count++) {
        struct fp_exec *exec = engine->execs[engine->worker_count] = fp_alloc_aligned(1, sizeof *exec);
        exec->engine = engine;
        exec->worker = engine->worker_count;
        exec->next_word = exec->records;
    }
}

static bool has_work(const struct fp_engine *engine, unsigned worker)
{
    FP_EACH (grid, engine->grids)
        if (is_running(*grid) && (*grid)->shares[worker].resident.count)
            return true;
    return false;
}

static void run_step(struct step *step)
{
    struct fp_engine *engine = step->engine;
    add_workers(engine, step->in_parallel ? fp_workers() : 1);
    engine->step_ends = false;
    for (unsigned i = 0; i < engine->worker_count; i++) {
        struct fp_exec *exec = engine->execs[i];
        exec->executed = exec->strong_accesses = exec->clock_ahead = exec->polled_writers = 0;
        exec->read_clock = exec->found_ring_full = false;
        exec->global = (struct fp_window){0};
        step->outcomes[i] = (struct outcome){.waits = true};
    }
    if (step->in_parallel)
        fp_parallel(engine->worker_count, run_worker, step);
    for (unsigned i = 0; i < engine->worker_count && !step->in_parallel; i++)
        if (!i || has_work(engine, i))
            run_worker(step, i, 0);
    uint64_t latest = 0;
    for (unsigned i = 0; i < engine->worker_count; i++)
        latest = FP_MAX(latest, fp_exec_nanoseconds(engine->execs[i]));
    engine->nanoseconds = latest;
}

bool fp_engine_step(struct fp_engine *engine)
{
    struct step step = {engine, engine->worth_threads ? PARALLEL_STEP_UOPS : STEP_UOPS, engine->worth_threads, {{0}}};
    run_step(&step);
    uint64_t executed = 0, strong_accesses = 0;
    bool changed = false, waits = true, can_share = false, recorder_lags = false;
    for (unsigned i = 0; i < engine->worker_count; i++) {
        executed += engine->execs[i]->executed;
        strong_accesses += engine->execs[i]->strong_accesses;
        waits &= step.outcomes[i].waits;
        changed |= step.outcomes[i].changed;
        recorder_lags |= engine->execs[i]->found_ring_full;
        can_share |= i && has_work(engine, i);
    }
    FP_EACH (grid, engine->grids)
        can_share |= is_running(*grid) && (*grid)->next_cluster < (*grid)->cluster_count;
    engine->worth_threads = !engine->options.seeded && can_share && !recorder_lags && executed >= STEP_UOPS &&
                            executed > strong_accesses * UOPS_PER_STRONG_ACCESS && fp_workers() > 1;
    uint32_t steps = engine->steps_without_change = changed ? 0 : engine->steps_without_change + 1;
    bool suspects = steps >= STEPS_TO_SUSPECT && !(steps & (steps - 1));
    return !(waits || suspects) || engine->step_ends;
}

struct fp_round fp_run_round(struct fp_engine *engine)
{
    struct step step = {.engine = engine};
    run_step(&step);
    struct fp_round round = {.changed = engine->step_ends};
    for (unsigned i = 0; i < engine->worker_count; i++) {
        round.changed |= step.outcomes[i].changed;
        round.read_clock |= engine->execs[i]->read_clock;
        round.polled_writers = FP_MAX(round.polled_writers, (enum fp_writers)engine->execs[i]->polled_writers);
    }
    return round;
}

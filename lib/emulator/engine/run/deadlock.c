/* Proves that no thread can ever move again. With a fixed schedule, and memory that does not change, the grids are a
 * machine whose next state follows from its last. If a state comes round again, it will for ever. */
#include "lib/emulator/engine/run/fault.h"
#include "lib/emulator/engine/run/grid.h"
#include "lib/emulator/engine/run/scheduler.h"

enum {
    MOST_ROUNDS = 4096,
    /* A loop may give up after some time. So the clock jumps ahead, further and further, and stops after a day. */
    ROUNDS_PER_JUMP = 4,
    JUMPS = 46,
};

struct digest {
    const struct fp_grid *grid;
    uint64_t hash;
};

static void add_bytes(struct digest *digest, const void *bytes, size_t size)
{
    digest->hash = digest->hash * FP_FOLD_FACTOR + fp_hash(bytes, size);
}

static void add_warp(void *context, struct fp_warp *warp)
{
    struct digest *digest = context;
    const struct fp_grid *grid = digest->grid;
    const struct fp_code *code = grid->code;
    for (const struct fp_path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        uint64_t fields[] = {(uintptr_t)path->at, path->mask, path->frame, path->wait, path->stands_aside};
        add_bytes(digest, fields, sizeof fields);
    }
    uint32_t fields[] = {warp->impatience, warp->idle, warp->cluster_arrived};
    add_bytes(digest, fields, sizeof fields);
    add_bytes(digest, warp->rows, code->first_counter_row * sizeof *warp->rows);
    add_bytes(digest, warp->rows + code->kernel_frame_rows,
              (warp->capacity - code->kernel_frame_rows) * sizeof *warp->rows);
    add_bytes(digest, warp->predicates, warp->capacity * sizeof *warp->predicates);
    for (unsigned lane = 0; lane < FP_LANES && warp->stack_top; lane++)
        add_bytes(digest, warp->local + (size_t)lane * grid->local_bytes, warp->stack_top);
    if (!warp->index) {
        add_bytes(digest, warp->block->shared, grid->shared_bytes);
        add_bytes(digest, warp->block->barriers, sizeof warp->block->barriers);
    }
}

static uint64_t digest_of(const struct fp_engine *engine)
{
    struct digest digest = {0};
    FP_EACH (grid, engine->grids) {
        digest.grid = *grid;
        if ((*grid)->state == FP_GRID_RUNNING)
            fp_each_warp(*grid, add_warp, &digest);
    }
    return digest.hash;
}

/* Brent's method: each state is compared with the one that was saved at the last power of two. */
static bool repeats_for_ever(struct fp_engine *engine, enum fp_writers stopped)
{
    uint64_t saved = 0;
    unsigned jumps = 0, clock_rounds = 0, compared = 0;
    for (unsigned i = 0; i < MOST_ROUNDS; i++) {
        uint64_t before = engine->nanoseconds;
        engine->clock_is_held = jumps == JUMPS;
        struct fp_round round = fp_run_round(engine);
        if (round.changed || round.polled_writers > stopped)
            return false;
        if (round.read_clock && jumps < JUMPS) {
            if (++clock_rounds % ROUNDS_PER_JUMP == 0)
                engine->nanoseconds += 1ULL << ++jumps;
            compared = 0;
            continue;
        }
        engine->nanoseconds = before;
        uint64_t digest = digest_of(engine);
        if (compared && digest == saved)
            return true;
        compared++;
        saved = compared & (compared - 1) ? saved : digest;
    }
    return false;
}

/* The thread that says most about the cause: one that spins, before one that merely waits for it. */
struct witness {
    const struct fp_warp *warp;
    const struct fp_path *path;
};

static void consider(void *context, struct fp_warp *warp)
{
    struct witness *witness = context;
    for (const struct fp_path *path = warp->paths; path < warp->paths + warp->path_count; path++)
        if (path->mask && (!witness->path || path->wait < witness->path->wait))
            *witness = (struct witness){warp, path};
}

static char *describe_deadlock(const struct fp_grid *grid)
{
    static const char *const waits[] = {
        [FP_RUNNABLE] = "spins in a loop that nothing will end",
        [FP_WAITS_FOR_MEMBERS] = "waits for lanes of its mask that will never come",
        [FP_WAITS_FOR_WARP] = "waits for lanes of its warp that will never come",
        [FP_WAITS_AT_BARRIER] = "waits at a barrier that will never be complete",
        [FP_WAITS_FOR_CLUSTER] = "waits at a cluster barrier that will never be complete",
        [FP_WAITS_FOR_GRIDS] = "waits for an earlier launch that will never end",
    };
    struct witness witness = {0};
    fp_each_warp(grid, consider, &witness);
    if (!witness.path)
        return fp_copy_string("no thread can move");
    char *thread = fp_describe_thread(grid, witness.warp, fp_first_lane(witness.path->mask));
    char *place = fp_describe_place(&grid->code->places.at[witness.path->at->place]);
    char *text = fp_format("no thread can move%s: %s %s: %s",
                           grid->next_cluster < grid->cluster_count ? ", and no further block has room to start" : "",
                           thread, waits[witness.path->wait], place);
    free(thread);
    free(place);
    return text;
}

bool fp_engine_end_deadlock(struct fp_engine *engine, enum fp_writers stopped)
{
    bool any_running = false;
    FP_EACH (grid, engine->grids)
        any_running |= (*grid)->state == FP_GRID_RUNNING;
    engine->seeks_deadlock = true;
    bool stuck = any_running && repeats_for_ever(engine, stopped);
    engine->seeks_deadlock = engine->clock_is_held = false;
    FP_EACH (grid, engine->grids)
        if (stuck && (*grid)->state == FP_GRID_RUNNING)
            fp_end_grid(*grid, FP_GRID_DEADLOCKED, describe_deadlock(*grid));
    return stuck;
}

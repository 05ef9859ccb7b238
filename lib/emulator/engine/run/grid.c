#include "lib/emulator/engine/run/grid.h"

#include "lib/emulator/engine/run/fault.h"
#include "lib/emulator/engine/run/paths.h"

#include <sys/mman.h>

enum {
    /* A GPU hands out shared memory in pieces, so it does not notice a small overrun either. */
    SHARED_GRANULE = 256,
    /* Frames here are larger than those of compiled code. */
    STACK_FACTOR = 8,
    LEAST_STACK_BYTES = 32 << 10,
    MOST_LOCAL_BYTES = 1 << 20,
    CACHE_LINE = 64,
    /* One attempt in so many to cancel a cluster fails, so that work is both taken over and spread over clusters. */
    CANCELLATION_ODDS = 3,
};

static uint32_t round_up(uint64_t value, uint32_t unit)
{
    return (uint32_t)((value + unit - 1) / unit * unit);
}

static uint32_t local_bytes(const struct fp_code *code, const struct fp_grid_config *config)
{
    uint64_t stack = code->needs_stack ? FP_MAX((uint64_t)STACK_FACTOR * config->stack_bytes, LEAST_STACK_BYTES) : 0;
    uint64_t bytes = FP_MIN(code->local_bytes + stack, MOST_LOCAL_BYTES);
    /* An odd number of lines spreads the lanes over the cache. */
    return bytes ? round_up(bytes, CACHE_LINE) | CACHE_LINE : 0;
}

static void index_threads(struct fp_grid *grid)
{
    grid->thread_indexes = fp_alloc_aligned(3 * (size_t)grid->warp_count, sizeof(struct fp_row));
    uint32_t xyz[3] = {0};
    for (uint32_t thread = 0; thread < grid->warp_count * FP_LANES; thread++) {
        for (unsigned i = 0; i < 3; i++)
            grid->thread_indexes[3 * (thread / FP_LANES) + i].lane[thread % FP_LANES] = xyz[i];
        for (unsigned i = 0; i < 3 && ++xyz[i] == grid->config.block[i]; i++)
            xyz[i] = 0;
    }
}

struct fp_grid *fp_new_grid(struct fp_engine *engine, const struct fp_code *code, const struct fp_grid_config *config)
{
    struct fp_grid *grid = FP_NEW(grid, 1);
    const struct fp_kernel_attributes *attributes = &code->attributes;
    grid->engine = engine;
    grid->code = code;
    grid->config = *config;
    grid->number = ++engine->grids_started;
    grid->parameters = fp_alloc_aligned(attributes->parameter_bytes + sizeof(uint32_t), 1);
    if (attributes->parameter_bytes)
        memcpy(grid->parameters, config->parameters, attributes->parameter_bytes);
    if (code->plan.ring)
        memcpy(&grid->ticket, grid->parameters + attributes->parameters[attributes->parameter_count - 1].first,
               sizeof grid->ticket);
    grid->warp_count = round_up(fp_volume(config->block), FP_LANES) / FP_LANES;
    grid->cluster_size = (uint32_t)fp_volume(config->cluster);
    grid->cluster_count = fp_volume(config->grid) / grid->cluster_size;
    grid->most_resident = FP_MAX(config->resident_blocks / grid->cluster_size, 1);
    grid->shared_bytes = round_up((uint64_t)code->dynamic_shared_offset + config->dynamic_shared_bytes, SHARED_GRANULE);
    grid->local_bytes = local_bytes(code, config);
    index_threads(grid);
    FP_PUSH(engine->grids) = grid;
    return grid;
}

void fp_grow_frames(struct fp_warp *warp, uint32_t rows)
{
    if (rows <= warp->capacity)
        return;
    uint32_t capacity = FP_MAX(rows, 2 * warp->capacity);
    struct fp_row *grown = fp_alloc_aligned(capacity, sizeof *grown + sizeof *warp->predicates);
    if (warp->rows) {
        memcpy(grown, warp->rows, warp->capacity * sizeof *grown);
        memcpy(grown + capacity, warp->predicates, warp->capacity * sizeof *warp->predicates);
    }
    free(warp->rows);
    warp->rows = grown;
    warp->predicates = (uint32_t *)(grown + capacity);
    warp->capacity = capacity;
}

static size_t block_local_bytes(const struct fp_grid *grid)
{
    return (size_t)grid->warp_count * FP_LANES * grid->local_bytes;
}

/* Most of a stack is never touched, and then costs nothing. */
static char *map_local_memory(const struct fp_grid *grid)
{
    if (!grid->local_bytes)
        return NULL;
    void *memory =
        mmap(NULL, block_local_bytes(grid), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        fp_out_of_memory();
    return memory;
}

static struct fp_cluster *new_cluster(const struct fp_grid *grid)
{
    struct fp_cluster *cluster = FP_NEW(cluster, 1);
    FP_NEW(cluster->blocks, grid->cluster_size);
    for (struct fp_resident_block *block = cluster->blocks; block < cluster->blocks + grid->cluster_size; block++) {
        block->cluster = cluster;
        block->shared = fp_alloc_aligned(grid->shared_bytes + 1, 1);
        block->warps = fp_alloc_aligned(grid->warp_count, sizeof *block->warps);
        char *local = map_local_memory(grid);
        for (uint32_t i = 0; i < grid->warp_count; i++) {
            struct fp_warp *warp = &block->warps[i];
            warp->block = block;
            warp->index = i;
            warp->local = local ? local + (size_t)i * FP_LANES * grid->local_bytes : NULL;
            fp_grow_frames(warp, grid->code->kernel_frame_rows);
        }
    }
    return cluster;
}

static void free_cluster(const struct fp_grid *grid, struct fp_cluster *cluster)
{
    for (struct fp_resident_block *block = cluster->blocks; block < cluster->blocks + grid->cluster_size; block++) {
        for (uint32_t i = 0; i < grid->warp_count; i++)
            free(block->warps[i].rows);
        if (grid->local_bytes)
            munmap(block->warps->local, block_local_bytes(grid));
        free(block->warps);
        free(block->shared);
        free(block->tensor_memory);
    }
    FP_EACH (operation, cluster->in_flight)
        free(*operation);
    free(cluster->in_flight.at);
    free(cluster->blocks);
    free(cluster);
}

static void set_words(const struct fp_grid *grid, struct fp_resident_block *block, uint64_t cluster, uint32_t rank)
{
    const struct fp_grid_config *config = &grid->config;
    uint32_t *words = block->words;
    for (unsigned i = 0; i < 3; i++) {
        words[FP_NTID + i] = config->block[i];
        words[FP_NCTAID + i] = config->grid[i];
        words[FP_CLUSTER_NCTAID + i] = config->cluster[i];
        words[FP_NCLUSTERID + i] = config->grid[i] / config->cluster[i];
    }
    fp_coordinates(&words[FP_NCLUSTERID], cluster, &words[FP_CLUSTERID]);
    fp_coordinates(config->cluster, rank, &words[FP_CLUSTER_CTAID]);
    block->index = 0;
    for (unsigned i = 3; i--;) {
        words[FP_CTAID + i] = words[FP_CLUSTERID + i] * config->cluster[i] + words[FP_CLUSTER_CTAID + i];
        block->index = block->index * config->grid[i] + words[FP_CTAID + i];
    }
    words[FP_CLUSTER_CTARANK] = rank;
    words[FP_CLUSTER_NCTARANK] = grid->cluster_size;
    words[FP_SHARED_BASE] = rank << FP_RANK_SHIFT;
    words[FP_EXPLICIT_CLUSTER] = config->explicit_cluster;
    words[FP_NSMID] = grid->engine->options.multiprocessors;
    words[FP_SMID] = (uint32_t)((cluster * grid->cluster_size + rank) % words[FP_NSMID]);
    words[FP_GRIDID] = grid->number;
    words[FP_DYNAMIC_SMEM_SIZE] = config->dynamic_shared_bytes;
    words[FP_TOTAL_SMEM_SIZE] = grid->code->attributes.shared_bytes + config->dynamic_shared_bytes;
    words[FP_WORKSPACE_HIGH] = (uint32_t)(config->workspace >> 32);
    words[FP_WORKSPACE_LOW] = (uint32_t)config->workspace;
}

/* Registers and memory keep what the block before left in them, as on a GPU. */
static void start_block(const struct fp_grid *grid, struct fp_resident_block *block, uint32_t threads)
{
    block->live_warps = grid->warp_count;
    block->triggered = false;
    if (grid->code->uses_reserved_shared)
        memset(block->shared, 0, FP_RESERVED_SHARED_BYTES);
    block->tensor_units = 0;
    memset(block->barriers, 0, sizeof block->barriers);
    for (struct fp_warp *warp = block->warps; warp < block->warps + grid->warp_count; warp++, threads -= FP_LANES) {
        warp->live = threads >= FP_LANES ? FP_ALL_LANES : (1U << threads) - 1;
        warp->paths[0] = (struct fp_path){.at = grid->code->uops.at, .mask = warp->live};
        warp->path_count = 1;
        warp->poll_count = warp->impatience = warp->cluster_arrived = warp->triggered = warp->product_groups = 0;
        warp->stack_top = grid->code->attributes.local_bytes;
        warp->runnable = true;
        warp->idle = false;
    }
}

bool fp_admit_cluster(struct fp_grid *grid, struct fp_share *share)
{
    if (grid->next_cluster >= grid->cluster_count)
        return false;
    uint64_t index = grid->resident_count++ < grid->most_resident ? grid->next_cluster++ : UINT64_MAX;
    if (index >= grid->cluster_count) {
        grid->resident_count--;
        return false;
    }
    struct fp_cluster *cluster = share->spare.count ? share->spare.at[--share->spare.count] : new_cluster(grid);
    uint32_t threads = (uint32_t)fp_volume(grid->config.block);
    cluster->live_blocks = grid->cluster_size;
    cluster->live_threads = cluster->missing_threads = threads * grid->cluster_size;
    cluster->waited_rounds = 0;
    cluster->lagging_rounds = grid->code->observes;
    cluster->may_cancel = true;
    for (uint32_t rank = 0; rank < grid->cluster_size; rank++) {
        set_words(grid, &cluster->blocks[rank], index, rank);
        start_block(grid, &cluster->blocks[rank], threads);
    }
    FP_PUSH(share->resident) = cluster;
    return true;
}

void fp_retire_cluster(struct fp_grid *grid, struct fp_share *share, size_t index)
{
    struct fp_cluster **at = &share->resident.at[index];
    FP_PUSH(share->spare) = *at;
    memmove(at, at + 1, (--share->resident.count - index) * sizeof(struct fp_cluster *));
    grid->resident_count--;
    if (++grid->finished_clusters == grid->cluster_count)
        fp_end_grid(grid, FP_GRID_DONE, NULL);
}

bool fp_cancel_cluster(struct fp_grid *grid, struct fp_cluster *asking, uint32_t first_block[3])
{
    uint64_t draw = fp_is_random(grid->engine) ? fp_random_below(grid->engine, CANCELLATION_ODDS) : grid->next_cluster;
    uint64_t index = asking->may_cancel && draw % CANCELLATION_ODDS ? grid->next_cluster++ : UINT64_MAX;
    asking->may_cancel = index < grid->cluster_count;
    if (!asking->may_cancel)
        return false;
    fp_coordinates(&asking->blocks->words[FP_NCLUSTERID], index, first_block);
    for (unsigned i = 0; i < 3; i++)
        first_block[i] *= grid->config.cluster[i];
    grid->triggered_blocks += grid->cluster_size;
    grid->finished_clusters++;
    return true;
}

void fp_each_warp(const struct fp_grid *grid, void (*visit)(void *context, struct fp_warp *warp), void *context)
{
    for (unsigned worker = 0; worker < grid->engine->worker_count; worker++)
        FP_EACH (cluster, grid->shares[worker].resident)
            for (uint32_t rank = 0; rank < grid->cluster_size; rank++)
                for (uint32_t i = 0; i < grid->warp_count; i++)
                    visit(context, &(*cluster)->blocks[rank].warps[i]);
}

enum fp_grid_state fp_grid_state(const struct fp_grid *grid)
{
    return grid->state;
}

const char *fp_grid_failure(const struct fp_grid *grid)
{
    return grid->failure;
}

bool fp_grid_triggered(const struct fp_grid *grid)
{
    return grid->triggered_blocks == grid->cluster_count * grid->cluster_size;
}

static void release_warp(void *context, struct fp_warp *warp)
{
    (void)context;
    fp_wake_paths(warp, FP_WAITS_FOR_GRIDS);
    warp->block->cluster->waited_rounds = 0;
}

void fp_grid_release(struct fp_grid *grid)
{
    grid->config.depends = false;
    fp_each_warp(grid, release_warp, NULL);
}

void fp_grid_free(struct fp_grid *grid)
{
    struct fp_engine *engine = grid->engine;
    size_t kept = 0;
    FP_EACH (other, engine->grids)
        if (*other != grid)
            engine->grids.at[kept++] = *other;
    engine->grids.count = kept;
    for (struct fp_share *share = grid->shares; share < grid->shares + engine->worker_count; share++) {
        FP_EACH (cluster, share->resident)
            free_cluster(grid, *cluster);
        FP_EACH (cluster, share->spare)
            free_cluster(grid, *cluster);
        free(share->resident.at);
        free(share->spare.at);
    }
    free(grid->thread_indexes);
    free(grid->parameters);
    free(grid->failure);
    free(grid);
}

/* Correct kernels that were written after the analysis was tuned, to show how it does on shapes that it has not met. */
#include "lib/support/memory.h"
#include "tests/bench/emit.h"

enum { WARPS = 8, THREADS = WARPS * 32, ROW = 128 };

static uint64_t array(unsigned number)
{
    return MEMORY + ((uint64_t)number << 36);
}

static void emit_scattered(struct emitter *out, uint32_t site, uint32_t mask, const uint64_t *addresses,
                           struct fp_values values)
{
    emit(out, site, mask, FP_SPACE_GLOBAL, fp_listed(addresses), values);
}

/* A launch for each level of a breadth-first search: threads lower their neighbours' levels with atomicMin. */
void shape_levels(struct emitter *out, uint64_t records)
{
    enum { LEVELS = 12, WARP_RECORDS = 12 };
    uint32_t vertex = plain_site(out, FP_OP_LOAD), edge = plain_site(out, FP_OP_LOAD);
    uint32_t lower = strong_site(out, FP_OP_REDUCE, FP_RMW_MIN), mark = plain_site(out, FP_OP_STORE);
    uint32_t exit = plain_site(out, FP_OP_EXIT);
    uint64_t blocks = records / (LEVELS * WARPS * WARP_RECORDS) + 1, vertices = LEVELS * blocks * THREADS,
             addresses[32];
    for (uint64_t level = 0; level < LEVELS; level++) {
        begin_launch(out, blocks, THREADS, 0);
        for (; out->block < blocks; out->block++) {
            for (out->warp = 0; out->warp < WARPS; out->warp++) {
                uint64_t row = (out->block * WARPS + out->warp) * ROW;
                emit_global(out, vertex, ALL, array(0) + row);
                for (uint32_t mask = ALL; mask; mask &= (uint32_t)next_random(out)) {
                    for (unsigned n = 0; n < fp_lane_count(mask); n++)
                        addresses[n] = array(1) + 4 * (next_random(out) % (8 * vertices));
                    emit_scattered(out, edge, mask, addresses, (struct fp_values){0});
                    for (unsigned n = 0; n < fp_lane_count(mask); n++)
                        addresses[n] = array(2) + 4 * (next_random(out) % vertices);
                    emit_scattered(out, lower, mask, addresses, (struct fp_values){.value = fp_strided(level, 0)});
                }
                emit_global(out, mark, ALL, array(3) + row);
            }
            emit_all(out, exit, WARPS);
        }
        end_launch(out);
    }
}

/* Sweeps of a stencil over a square, in tiles with a halo that go through shared memory. */
void shape_halo(struct emitter *out, uint64_t records)
{
    enum { SWEEPS = 8, BLOCK_RECORDS = 2 * (WARPS + 2) + 6 * WARPS, TILE_ROW = 136 };
    uint32_t load = plain_site(out, FP_OP_LOAD), stage = plain_site(out, FP_OP_STORE),
             barrier = plain_site(out, FP_OP_BARRIER);
    uint32_t use = plain_site(out, FP_OP_LOAD), store = plain_site(out, FP_OP_STORE),
             exit = plain_site(out, FP_OP_EXIT);
    uint64_t side = 1;
    while (side * side * SWEEPS * BLOCK_RECORDS < records)
        side++;
    for (unsigned sweep = 0; sweep < SWEEPS; sweep++) {
        begin_launch(out, side * side, THREADS, 0);
        for (; out->block < side * side; out->block++) {
            uint64_t pitch = side * ROW, corner = out->block / side * WARPS * pitch + out->block % side * ROW;
            for (unsigned row = 0; row < WARPS + 2; row++) {
                out->warp = row % WARPS;
                emit_global(out, load, ALL, array(sweep % 2) + corner + row * pitch);
                emit_shared(out, stage, row * TILE_ROW, 4);
            }
            emit_all(out, barrier, WARPS);
            for (out->warp = 0; out->warp < WARPS; out->warp++) {
                for (unsigned row = 0; row < 3; row++)
                    emit_shared(out, use, (out->warp + row) * TILE_ROW, 4);
                emit_global(out, store, ALL, array(~sweep % 2) + corner + (out->warp + 1) * pitch);
            }
            emit_all(out, exit, WARPS);
        }
        end_launch(out);
    }
}

/* A matrix product split along its depth: the blocks of one output tile add to it in turn, by a semaphore. */
void shape_split_k(struct emitter *out, uint64_t records)
{
    enum {
        SPLITS = 4,
        TILE_ROWS = 32,
        DEPTH = 6,
        TILES_ACROSS = 64,
        BLOCK_RECORDS = 2 * TILE_ROWS + (DEPTH + 3) * WARPS + 3
    };
    uint32_t operand = plain_site(out, FP_OP_LOAD), barrier = plain_site(out, FP_OP_BARRIER);
    uint32_t wait = define_site(
        out, (struct fp_site){.op = FP_OP_LOAD, .order = FP_ORDER_ACQUIRE, .scope = FP_SCOPE_GPU, .polls = true});
    uint32_t load = plain_site(out, FP_OP_LOAD), store = plain_site(out, FP_OP_STORE);
    uint32_t pass =
        define_site(out, (struct fp_site){.op = FP_OP_STORE, .order = FP_ORDER_RELEASE, .scope = FP_SCOPE_GPU});
    uint32_t exit = plain_site(out, FP_OP_EXIT);
    uint64_t tiles = records / (SPLITS * BLOCK_RECORDS) + 1;
    begin_launch(out, SPLITS * tiles, THREADS, 0);
    for (; out->block < SPLITS * tiles; out->block++) {
        uint64_t tile = out->block % tiles, split = out->block / tiles, semaphore = array(0) + 4 * tile;
        uint64_t corner = array(1) + (tile / TILES_ACROSS * TILE_ROWS * TILES_ACROSS + tile % TILES_ACROSS) * ROW;
        for (unsigned row = 0; row < DEPTH * WARPS; row++) {
            out->warp = row % WARPS;
            emit_global(out, operand, ALL, array(2) + (out->block * DEPTH * WARPS + row) * ROW);
        }
        out->warp = 0;
        emit_result(out, wait, semaphore, split);
        emit_all(out, barrier, WARPS);
        for (unsigned row = 0; row < TILE_ROWS; row++) {
            out->warp = row % WARPS;
            emit_global(out, load, ALL, corner + row * TILES_ACROSS * ROW);
            emit_global(out, store, ALL, corner + row * TILES_ACROSS * ROW);
        }
        emit_all(out, barrier, WARPS);
        emit_write(out, pass, semaphore, split + 1);
        emit_all(out, exit, WARPS);
    }
    end_launch(out);
}

/* A pass of a radix sort: each key goes to the next place in the bucket of its digit. */
void shape_radix(struct emitter *out, uint64_t records)
{
    enum { DIGITS = 16, ROUNDS = 4 };
    uint32_t load = plain_site(out, FP_OP_LOAD), store = plain_site(out, FP_OP_STORE),
             exit = plain_site(out, FP_OP_EXIT);
    uint64_t blocks = records / (WARPS * (2 * ROUNDS + 1)) + 1, filled[DIGITS] = {0}, addresses[32];
    begin_launch(out, blocks, THREADS, 0);
    for (; out->block < blocks; out->block++) {
        for (unsigned row = 0; row < ROUNDS * WARPS; row++) {
            out->warp = row % WARPS;
            emit_global(out, load, ALL, array(0) + (out->block * ROUNDS * WARPS + row) * ROW);
            for (unsigned lane = 0; lane < 32; lane++) {
                uint64_t digit = next_random(out) % DIGITS;
                addresses[lane] = array(1) + 4 * (digit * blocks * ROUNDS * THREADS / (DIGITS / 4) + filled[digit]++);
            }
            emit_scattered(out, store, ALL, addresses, (struct fp_values){0});
        }
        emit_all(out, exit, WARPS);
    }
    end_launch(out);
}

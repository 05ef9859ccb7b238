/* Kernels that synchronize with barriers alone, or not at all. */
#include "lib/support/memory.h"
#include "tests/bench/emit.h"

enum { TILE = 32, ROW = TILE * 4, TILE_BYTES = TILE * ROW, RECORDS_OF_A_TILE = TILE * (2 * TILE + 6) };

struct product {
    uint32_t load_a, load_b, stage_a, stage_b, read_a, read_b, barrier, store, exit;
};

static struct product define_product(struct emitter *out)
{
    struct product sites;
    sites.load_a = plain_site(out, FP_OP_LOAD);
    sites.load_b = plain_site(out, FP_OP_LOAD);
    sites.stage_a = plain_site(out, FP_OP_STORE);
    sites.stage_b = plain_site(out, FP_OP_STORE);
    sites.read_a = plain_site(out, FP_OP_LOAD);
    sites.read_b = plain_site(out, FP_OP_LOAD);
    sites.barrier = plain_site(out, FP_OP_BARRIER);
    sites.store = plain_site(out, FP_OP_STORE);
    sites.exit = plain_site(out, FP_OP_EXIT);
    return sites;
}

static void multiply_tiles(struct emitter *out, const struct product *sites, uint64_t a, uint64_t b, uint64_t pitch)
{
    for (out->warp = 0; out->warp < TILE; out->warp++) {
        emit_global(out, sites->load_a, ALL, a + out->warp * pitch);
        emit_shared(out, sites->stage_a, out->warp * ROW, 4);
        emit_global(out, sites->load_b, ALL, b + out->warp * pitch);
        emit_shared(out, sites->stage_b, TILE_BYTES + out->warp * ROW, 4);
    }
    emit_all(out, sites->barrier, TILE);
    for (out->warp = 0; out->warp < TILE; out->warp++)
        for (unsigned k = 0; k < TILE; k++) {
            emit_shared(out, sites->read_a, out->warp * ROW + k * 4, 0);
            emit_shared(out, sites->read_b, TILE_BYTES + k * ROW, 4);
        }
    emit_all(out, sites->barrier, TILE);
}

static void tiled_product(struct emitter *out, const struct product *sites, uint64_t blocks, uint64_t tiles)
{
    enum { BLOCKS_ACROSS = 16 };
    const uint64_t a = MEMORY, b = a + (1ULL << 36), c = b + (1ULL << 36), pitch = FP_MAX(tiles, BLOCKS_ACROSS) * ROW;
    begin_launch(out, blocks, TILE * TILE, 0);
    for (; out->block < blocks; out->block++) {
        uint64_t row = out->block / BLOCKS_ACROSS * TILE * pitch, column = out->block % BLOCKS_ACROSS * ROW;
        for (uint64_t k = 0; k < tiles; k++)
            multiply_tiles(out, sites, a + row + k * ROW, b + k * TILE * pitch + column, pitch);
        for (out->warp = 0; out->warp < TILE; out->warp++)
            emit_global(out, sites->store, ALL, c + row + out->warp * pitch + column);
        emit_all(out, sites->exit, TILE);
    }
    end_launch(out);
}

void shape_tiled_blocks(struct emitter *out, uint64_t records)
{
    struct product sites = define_product(out);
    tiled_product(out, &sites, records / RECORDS_OF_A_TILE / 8 + 1, 8);
}

void shape_tiled_loops(struct emitter *out, uint64_t records)
{
    struct product sites = define_product(out);
    tiled_product(out, &sites, 16, records / RECORDS_OF_A_TILE / 16 + 1);
}

void shape_tiled_launches(struct emitter *out, uint64_t records)
{
    struct product sites = define_product(out);
    for (uint64_t left = records / RECORDS_OF_A_TILE / 128 + 1; left; left--)
        tiled_product(out, &sites, 16, 8);
}

/* Each block permutes its own stretch of global memory, with a barrier between reading and writing. */
void shape_in_place(struct emitter *out, uint64_t records)
{
    enum { WARPS = 8, ROUNDS = 4 };
    uint32_t load = plain_site(out, FP_OP_LOAD), store = plain_site(out, FP_OP_STORE);
    uint32_t barrier = plain_site(out, FP_OP_BARRIER), exit = plain_site(out, FP_OP_EXIT);
    uint64_t blocks = records / (WARPS * ROUNDS * 4) + 1;
    begin_launch(out, blocks, WARPS * 32, 0);
    for (; out->block < blocks; out->block++) {
        for (unsigned step = 0; step < 2 * ROUNDS; step++) {
            for (out->warp = 0; out->warp < WARPS; out->warp++)
                emit_global(out, step % 2 ? store : load, ALL,
                            MEMORY + (out->block * WARPS + (out->warp + step) % WARPS) * ROW);
            emit_all(out, barrier, WARPS);
        }
        emit_all(out, exit, WARPS);
    }
    end_launch(out);
}

/* One warp fetches tiles with bulk copies, and three read them; two mbarriers pass each of two buffers to and fro. */
void shape_pipeline(struct emitter *out, uint64_t records)
{
    enum { READERS = 3, STAGES = 64, READS = 8, BYTES = READS * 32 * 16, FULL = 2 * BYTES, EMPTY = FULL + 16 };
    uint32_t init = plain_site(out, FP_OP_MBARRIER_INIT), barrier = plain_site(out, FP_OP_BARRIER);
    uint32_t expect = plain_site(out, FP_OP_MBARRIER_ARRIVE_EXPECT), copy = plain_site(out, FP_OP_BULK_WRITE);
    uint32_t wait = plain_site(out, FP_OP_MBARRIER_WAIT), arrive = plain_site(out, FP_OP_MBARRIER_ARRIVE);
    uint32_t load = define_site(out, (struct fp_site){.op = FP_OP_LOAD, .order = FP_ORDER_WEAK, .size = 16});
    uint32_t exit = plain_site(out, FP_OP_EXIT), proxy_fence = plain_site(out, FP_OP_PROXY_FENCE);
    uint64_t blocks = records / (STAGES * (4 + READERS * (READS + 2))) + 1;
    begin_launch(out, blocks, (READERS + 1) * 32, 0);
    for (; out->block < blocks; out->block++) {
        emit(out, init, 3, FP_SPACE_SHARED, fp_strided(FULL, 8), (struct fp_values){.value = fp_strided(1, 0)});
        emit(out, init, 3, FP_SPACE_SHARED, fp_strided(EMPTY, 8),
             (struct fp_values){.value = fp_strided(READERS * 32, 0)});
        emit_all(out, barrier, READERS + 1);
        for (unsigned stage = 0; stage < STAGES; stage++) {
            struct fp_operand full = fp_strided(FULL + stage % 2 * 8, 0), empty = fp_strided(EMPTY + stage % 2 * 8, 0);
            struct fp_operand bytes = fp_strided(BYTES, 0);
            out->warp = 0;
            emit(out, wait, 1, FP_SPACE_SHARED, empty, (struct fp_values){.result = fp_strided(~stage / 2 % 2, 0)});
            emit_bare(out, proxy_fence, 1);
            emit(out, expect, 1, FP_SPACE_SHARED, full, (struct fp_values){.value = bytes});
            emit(out, copy, 1, FP_SPACE_SHARED, fp_strided(stage % 2 * BYTES, 0),
                 (struct fp_values){.value = bytes, .value2 = full});
            for (unsigned turn = 0, first = (unsigned)next_random(out); turn < READERS; turn++) {
                out->warp = 1 + (first % READERS + turn) % READERS;
                emit(out, wait, ALL, FP_SPACE_SHARED, full, (struct fp_values){.result = fp_strided(stage / 2 % 2, 0)});
                for (unsigned i = 0; i < READS; i++)
                    emit_shared(out, load, stage % 2 * BYTES + i * 32 * 16, 16);
                emit(out, arrive, ALL, FP_SPACE_SHARED, empty, (struct fp_values){.value = fp_strided(1, 0)});
            }
        }
        emit_all(out, exit, READERS + 1);
    }
    end_launch(out);
}

/* Every thread stores to a word of its own, anywhere in 4 GB. */
void shape_scatter(struct emitter *out, uint64_t records)
{
    enum { WARPS = 8, STORES = 16, WORD_BITS = 30 };
    const uint32_t word_mask = (1U << WORD_BITS) - 1;
    uint32_t store = plain_site(out, FP_OP_STORE), exit = plain_site(out, FP_OP_EXIT),
             next = (uint32_t)next_random(out);
    uint64_t blocks = records / (WARPS * (STORES + 1)) + 1, addresses[32];
    begin_launch(out, blocks, WARPS * 32, 0);
    for (; out->block < blocks; out->block++) {
        for (unsigned i = 0; i < WARPS * STORES; i++) {
            /* Each step is a bijection of the words, so none is hit twice. */
            for (unsigned lane = 0; lane < 32; lane++) {
                uint32_t word = next++ * 0x9e3779b1U & word_mask;
                addresses[lane] = MEMORY + 4ULL * ((word ^ word >> 15) * 0x85ebca6bU & word_mask);
            }
            out->warp = i % WARPS;
            emit(out, store, ALL, FP_SPACE_GLOBAL, fp_listed(addresses), (struct fp_values){0});
        }
        emit_all(out, exit, WARPS);
    }
    end_launch(out);
}

/* Every warp updates the same few words with no synchronization. */
void shape_racing(struct emitter *out, uint64_t records)
{
    uint32_t load = plain_site(out, FP_OP_LOAD), store = plain_site(out, FP_OP_STORE),
             exit = plain_site(out, FP_OP_EXIT);
    begin_launch(out, records / 3 + 2, 32, 0);
    for (; out->block < records / 3 + 2; out->block++) {
        uint64_t address = MEMORY + next_random(out) % 8 * ROW;
        emit_global(out, load, ALL, address);
        emit_global(out, store, ALL, address);
        emit_bare(out, exit, ALL);
    }
    end_launch(out);
}

static void tiny_launches(struct emitter *out, uint64_t records, unsigned rows)
{
    enum { STREAMS = 32 };
    uint32_t input = plain_site(out, FP_OP_LOAD), load = plain_site(out, FP_OP_LOAD);
    uint32_t store = plain_site(out, FP_OP_STORE), exit = plain_site(out, FP_OP_EXIT);
    for (uint64_t id = 1; id <= STREAMS; id++)
        emit_event(out, (struct fp_event){.type = FP_EVENT_STREAM, .stream = {.id = id, .blocking = true}});
    emit_event(out, (struct fp_event){.type = FP_EVENT_COPY, .copy = {.dst = MEMORY, .size = (STREAMS + 1) * ROW}});
    for (uint64_t i = 0; i <= records / 4; i++) {
        uint64_t stream = next_random(out) % STREAMS + 1, own = MEMORY + (1 + stream % rows) * ROW;
        begin_launch(out, 1, 32, stream);
        emit_global(out, input, ALL, MEMORY);
        emit_global(out, load, ALL, own);
        emit_global(out, store, ALL, own);
        emit_bare(out, exit, ALL);
        end_launch(out);
    }
}

/* Launches of one warp on 32 streams, each stream with data of its own. */
void shape_streams(struct emitter *out, uint64_t records)
{
    tiny_launches(out, records, 32);
}

/* The same, but pairs of streams share their data. */
void shape_racing_streams(struct emitter *out, uint64_t records)
{
    tiny_launches(out, records, 16);
}

/* Each source line races with itself, for a large report. */
void shape_many_findings(struct emitter *out, uint64_t records)
{
    begin_launch(out, 2, 32, 0);
    for (uint64_t i = 0; i < records / 2; i++) {
        uint32_t store = plain_site(out, FP_OP_STORE);
        for (out->block = 0; out->block < 2; out->block++)
            emit_global(out, store, 1, MEMORY + 4 * i);
    }
    end_launch(out);
}

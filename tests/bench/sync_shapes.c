/* Correct kernels whose flags and locks give each thread knowledge of very many others. */
#include "lib/support/memory.h"
#include "tests/bench/emit.h"

static const uint64_t flags = MEMORY, data = MEMORY + (1ULL << 32);

/* Every thread writes a word, fences and draws a ticket; the last block then reads all the words. */
void shape_ticket(struct emitter *out, uint64_t records)
{
    enum { WARPS = 8 };
    uint32_t store = plain_site(out, FP_OP_STORE), release = fence_site(out);
    uint32_t draw = strong_site(out, FP_OP_ATOMIC, FP_RMW_ADD), acquire = fence_site(out);
    uint32_t barrier = plain_site(out, FP_OP_BARRIER), load = plain_site(out, FP_OP_LOAD),
             exit = plain_site(out, FP_OP_EXIT);
    uint64_t blocks = records / (8 * WARPS) + 2;
    begin_launch(out, blocks, WARPS * 32, 0);
    for (; out->block < blocks; out->block++) {
        for (out->warp = 0; out->warp < WARPS; out->warp++) {
            uint64_t first = (out->block * WARPS + out->warp) * 32;
            emit_global(out, store, ALL, data + 4 * first);
            emit_bare(out, release, ALL);
            emit(out, draw, ALL, FP_SPACE_GLOBAL, fp_strided(flags, 0), (struct fp_values){.value = fp_strided(1, 0)});
            emit(out, draw, ALL, FP_SPACE_GLOBAL, fp_strided(flags, 0),
                 (struct fp_values){.result = fp_strided(first, 1)});
            emit_bare(out, acquire, ALL);
        }
        emit_all(out, barrier, WARPS);
        for (uint64_t row = 0; out->block == blocks - 1 && row < blocks * WARPS; row++) {
            out->warp = row % WARPS;
            emit_global(out, load, ALL, data + row * 128);
        }
        emit_all(out, exit, WARPS);
    }
    end_launch(out);
}

/* Each block waits for the one before, then reads that one's data, the first block's and a random earlier one's. */
void shape_look_back(struct emitter *out, uint64_t records)
{
    uint32_t poll = strong_site(out, FP_OP_LOAD, FP_RMW_NONE), acquire = fence_site(out),
             load = plain_site(out, FP_OP_LOAD);
    uint32_t store = plain_site(out, FP_OP_STORE), release = fence_site(out);
    uint32_t publish = strong_site(out, FP_OP_STORE, FP_RMW_NONE), exit = plain_site(out, FP_OP_EXIT);
    uint64_t blocks = records / 10 + 2;
    begin_launch(out, blocks, 32, 0);
    for (; out->block < blocks; out->block++) {
        if (out->block) {
            emit_result(out, poll, flags + 4 * (out->block - 1), 0);
            emit_result(out, poll, flags + 4 * (out->block - 1), 1);
            emit_bare(out, acquire, 1);
            emit_global(out, load, 1, data + 4 * (out->block - 1));
            emit_global(out, load, 1, data);
            emit_global(out, load, 1, data + 4 * (next_random(out) % out->block));
        }
        emit_global(out, store, 1, data + 4 * out->block);
        emit_bare(out, release, 1);
        emit_write(out, publish, flags + 4 * out->block, 1);
        emit_bare(out, exit, ALL);
    }
    end_launch(out);
}

struct lock_sites {
    uint32_t take, acquire, load, store, release, give;
};

static struct lock_sites define_lock(struct emitter *out)
{
    struct lock_sites sites;
    sites.take = strong_site(out, FP_OP_ATOMIC, FP_RMW_CAS);
    sites.acquire = fence_site(out);
    sites.load = plain_site(out, FP_OP_LOAD);
    sites.store = plain_site(out, FP_OP_STORE);
    sites.release = fence_site(out);
    sites.give = strong_site(out, FP_OP_REDUCE, FP_RMW_EXCH);
    return sites;
}

static void try_lock(struct emitter *out, const struct lock_sites *sites, uint64_t lock, uint64_t found)
{
    emit(out, sites->take, 1, FP_SPACE_GLOBAL, fp_strided(flags + 4 * lock, 0),
         (struct fp_values){.value = fp_strided(1, 0), .value2 = fp_strided(0, 0)});
    emit_result(out, sites->take, flags + 4 * lock, found);
}

static void pick_warp(struct emitter *out, uint64_t warp)
{
    out->block = warp / 8;
    out->warp = warp % 8;
}

/* Random warps update the data of random locks, each while another warp fails to take the lock. With `hand_over`,
 * each also prepares an item before its section and reads the last holder's after it, which only clocks can clear. */
static void contend(struct emitter *out, uint64_t records, uint64_t locks, bool hand_over)
{
    struct lock_sites sites = define_lock(out);
    uint32_t own = plain_site(out, FP_OP_LOAD), prepare = plain_site(out, FP_OP_STORE);
    uint64_t sections = records / (hand_over ? 11 : 9) + 1, warps = (sections / 64 + 2) * 8;
    uint64_t *last_item = FP_NEW(last_item, locks);
    begin_launch(out, warps / 8, 256, 0);
    for (uint64_t i = 1; i <= sections; i++) {
        uint64_t lock = next_random(out) % locks, holder = next_random(out) % warps;
        pick_warp(out, holder);
        if (hand_over)
            emit_global(out, prepare, 1, data + 4 * (locks + i));
        try_lock(out, &sites, lock, 0);
        pick_warp(out, (holder + 1 + next_random(out) % (warps - 1)) % warps);
        try_lock(out, &sites, lock, 1);
        pick_warp(out, holder);
        emit_bare(out, sites.acquire, 1);
        emit_global(out, sites.load, 1, data + 4 * lock);
        emit_global(out, sites.store, 1, data + 4 * lock);
        emit_bare(out, sites.release, 1);
        emit_write(out, sites.give, flags + 4 * lock, 0);
        if (hand_over && last_item[lock])
            emit_global(out, own, 1, data + 4 * (locks + last_item[lock]));
        last_item[lock] = i;
    }
    end_launch(out);
    free(last_item);
}

void shape_locks(struct emitter *out, uint64_t records)
{
    contend(out, records, 1024, false);
}

void shape_one_lock(struct emitter *out, uint64_t records)
{
    contend(out, records, 1, false);
}

void shape_lock_queues(struct emitter *out, uint64_t records)
{
    contend(out, records, 1024, true);
}

/* In each round every block reads its neighbour's row of the last round and the round's total, writes its own row,
 * adds to the next total, and meets the others at a counter. */
void shape_grid_barrier(struct emitter *out, uint64_t records)
{
    enum { WARPS = 2, ROUNDS = 32, ROW = WARPS * 128 };
    uint32_t load = plain_site(out, FP_OP_LOAD), total = plain_site(out, FP_OP_LOAD),
             store = plain_site(out, FP_OP_STORE);
    uint32_t add = strong_site(out, FP_OP_REDUCE, FP_RMW_ADD), barrier = plain_site(out, FP_OP_BARRIER);
    uint32_t release = fence_site(out), arrive = strong_site(out, FP_OP_REDUCE, FP_RMW_ADD);
    uint32_t poll = strong_site(out, FP_OP_LOAD, FP_RMW_NONE), acquire = fence_site(out);
    uint64_t blocks = records / (ROUNDS * (4 * WARPS + 6)) + 2, totals = flags + 256;
    begin_launch(out, blocks, WARPS * 32, 0);
    for (uint64_t round = 0; round < ROUNDS; round++)
        for (uint64_t i = 0, first = next_random(out); i < blocks; i++) {
            out->block = (first + i) % blocks;
            if (round) {
                emit_result(out, poll, flags, round * blocks + i);
                emit_bare(out, acquire, 1);
                emit_all(out, barrier, WARPS);
            }
            emit_global(out, total, 1, totals + 4 * round);
            emit_write(out, add, totals + 4 * (round + 1), 1);
            for (out->warp = 0; out->warp < WARPS; out->warp++) {
                emit_global(out, load, ALL,
                            data + (round % 2 * blocks + (out->block + 1) % blocks) * ROW + out->warp * 128);
                emit_global(out, store, ALL, data + (~round % 2 * blocks + out->block) * ROW + out->warp * 128);
            }
            emit_all(out, barrier, WARPS);
            emit_bare(out, release, 1);
            emit_write(out, arrive, flags, 1);
        }
    end_launch(out);
}

#include "lib/stats/contention.h"

static inline struct fp_contended *target_of(struct fp_contention *contention, uint64_t address, uint8_t space)
{
    return FP_ITEM_FOR(contention->targets, &contention->positions, address, space,
                       {.address = address, .space = space, .site = UINT32_MAX});
}

void fp_contention_count(struct fp_contention *contention, const struct fp_record *record)
{
    FP_EACH_LANE (lane, record->mask) {
        struct fp_contended *target =
            target_of(contention, fp_operand_at(&record->address, record->mask, lane), record->space);
        uint16_t thread = (uint16_t)(record->warp * 32 + lane);
        bool new_block = !target->blocks || target->last_block != record->block;
        /* Each block has its own shared memory. */
        target->several_threads |=
            new_block ? target->blocks && record->space == FP_SPACE_GLOBAL : target->last_thread != thread;
        target->blocks += new_block;
        target->accesses++;
        target->last_block = record->block;
        target->last_thread = thread;
        target->site = FP_MIN(target->site, record->site);
    }
}

static void add_target(struct fp_contention *to, const struct fp_contended *from)
{
    struct fp_contended *sum = target_of(to, from->address, from->space);
    sum->several_threads |= from->several_threads || (sum->blocks && from->space == FP_SPACE_GLOBAL);
    sum->accesses += from->accesses;
    sum->blocks += from->blocks;
    sum->site = FP_MIN(sum->site, from->site);
}

void fp_contention_join(struct fp_contention *to, const struct fp_contention *from)
{
    FP_EACH (target, from->targets)
        add_target(to, target);
}

void fp_contention_add(struct fp_contention *to, const struct fp_contention *from)
{
    FP_EACH (target, from->targets)
        if (target->several_threads)
            add_target(to, target);
}

static bool is_busier(const struct fp_contended *a, const struct fp_contended *b)
{
    if (a->accesses != b->accesses)
        return a->accesses > b->accesses;
    return a->space != b->space ? a->space < b->space : a->address < b->address;
}

size_t fp_contention_top(const struct fp_contention *contention, const struct fp_contended **top, size_t most)
{
    size_t count = 0;
    FP_EACH (target, contention->targets) {
        if (!target->several_threads || (count == most && !is_busier(target, top[most - 1])))
            continue;
        size_t place = count < most ? count++ : most - 1;
        for (; place && is_busier(target, top[place - 1]); place--)
            top[place] = top[place - 1];
        top[place] = target;
    }
    return count;
}

void fp_contention_free(struct fp_contention *contention)
{
    free(contention->targets.at);
    fp_map_free(&contention->positions);
    *contention = (struct fp_contention){0};
}

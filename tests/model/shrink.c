#include "tests/model/trial.h"

static bool fails(const struct plan *plan, uint64_t seed)
{
    struct coverage ignored = {0};
    return !try_plan(plan, &(struct trial){.seed = seed, .coverage = &ignored});
}

static bool drop_moves(struct plan *plan, size_t first, size_t count, uint64_t seed)
{
    struct plan shorter = {0};
    for (size_t i = 0; i < plan->moves.count; i++)
        if (i < first || i >= first + count)
            FP_PUSH(shorter.moves) = plan->moves.at[i];
    bool still = fails(&shorter, seed);
    free(still ? plan->moves.at : shorter.moves.at);
    if (still)
        *plan = shorter;
    return still;
}

static bool drop_lanes(struct plan *plan, uint32_t *mask, uint64_t seed)
{
    uint32_t before = *mask;
    FP_EACH_LANE (lane, before) {
        *mask ^= 1U << lane;
        if (!*mask || !fails(plan, seed))
            *mask ^= 1U << lane;
    }
    return *mask != before;
}

void shrink(struct plan *plan, uint64_t seed)
{
    for (bool smaller = true; smaller;) {
        smaller = false;
        for (size_t count = 16; count; count /= 2)
            for (size_t first = 0; first < plan->moves.count; first += count)
                while (first < plan->moves.count && drop_moves(plan, first, count, seed))
                    smaller = true;
        for (size_t i = 0; i < plan->moves.count; i++) {
            struct move *move = &plan->moves.at[i];
            for (unsigned warp = 0; warp < MAX_WARPS; warp++)
                smaller |= drop_lanes(plan, &move->live[warp], seed);
            smaller |= drop_lanes(plan, &move->team.mask, seed);
        }
    }
}

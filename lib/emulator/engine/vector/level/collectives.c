/* Shuffles and ballots. See struct fp_collective for their uops' first three refs. */
#include "lib/emulator/engine/vector/level/simd.h"

FP_HANDLER(meet_members)
{
    const uint32_t *members = fp_row_at(exec, uop->refs[0]);
    uint32_t absent = exec->warp->live & ~mask;
    if (absent && (!fp_is_uniform(members, mask) || members[fp_first_lane(mask)] & absent))
        return fp_wait_for_members(exec, uop, mask);
    const struct fp_collective *collective = uop->detail;
    if (collective)
        collective->finish(exec, uop, mask, fp_row_at(exec, uop->refs[1]), fp_row_at(exec, uop->refs[2]));
    return uop + 1;
}

FP_INLINE void permute(uint32_t *to, const uint32_t *from, const uint32_t *sources)
{
#ifdef __AVX512F__
    __m512i first = _mm512_load_si512(from), second = _mm512_load_si512(from + 16);
    for (unsigned i = 0; i < FP_LANES; i += 16)
        _mm512_store_si512(to + i, _mm512_permutex2var_epi32(first, _mm512_load_si512(sources + i), second));
#else
    FP_ALL (lane)
        to[lane] = from[sources[lane]];
#endif
}

/* Then come the lane or distance, the clamp, the result, and a predicate for whether the source was in range. */
static void shuffle(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask, const uint32_t *low,
                    const uint32_t *high)
{
    (void)high;
    const uint32_t *amounts = fp_row_at(exec, uop->refs[3]), *clamps = fp_row_at(exec, uop->refs[4]);
    uint32_t mode = uop->mode;
    struct fp_row sources, in_range, result;
    FP_ALL (lane) {
        int32_t own = (int32_t)lane, amount = (int32_t)(amounts[lane] & 31),
                segment = (int32_t)(clamps[lane] >> 8 & 31);
        int32_t limit = (own & segment) | ((int32_t)clamps[lane] & 31 & ~segment);
        int32_t source = mode == FP_SHUFFLE_UP          ? own - amount
                         : mode == FP_SHUFFLE_DOWN      ? own + amount
                         : mode == FP_SHUFFLE_BUTTERFLY ? own ^ amount
                                                        : (own & segment) | (amount & ~segment);
        in_range.lane[lane] = (mode == FP_SHUFFLE_UP ? limit - source : source - limit) <= 0;
        sources.lane[lane] = in_range.lane[lane] ? (uint32_t)source : lane;
    }
    permute(result.lane, low, sources.lane);
    fp_store_row(fp_row_at(exec, uop->refs[5]), result.lane, mask);
    fp_set_predicate(exec, uop->refs[6], fp_nonzero(in_range.lane), mask);
}

/* The result, in refs[3], has a bit for each live member that offered something other than 0. */
static void ballot(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask, const uint32_t *low,
                   const uint32_t *high)
{
    (void)high;
    const uint32_t *members = fp_row_at(exec, uop->refs[0]);
    uint32_t votes = fp_nonzero(low) & exec->warp->live;
    struct fp_row result;
    FP_ALL (lane)
        result.lane[lane] = votes & members[lane];
    fp_store_row(fp_row_at(exec, uop->refs[3]), result.lane, mask);
}

const struct fp_collective FP_AT_LEVEL(shuffle) = {shuffle}, FP_AT_LEVEL(ballot) = {ballot};

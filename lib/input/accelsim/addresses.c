#include "lib/input/accelsim/addresses.h"

#include "lib/support/assert.h"

uint64_t fp_sass_address_of(const struct fp_sass_step *step, unsigned lane)
{
    FP_ASSERT(step->mask >> lane & 1);
    struct fp_operand address = step->listed ? fp_listed(step->addresses) : fp_strided(step->base, step->stride);
    return fp_operand_at(&address, step->mask, lane);
}

void fp_sass_select(const struct fp_sass_step *step, uint32_t lanes, uint64_t base, uint64_t keep,
                    struct fp_sass_step *part)
{
    uint64_t addresses[32], *next = addresses;
    FP_EACH_LANE (lane, lanes)
        *next++ = (fp_sass_address_of(step, lane) - base) & keep;
    memmove(part, step, offsetof(struct fp_sass_step, addresses));
    memcpy(part->addresses, addresses, (size_t)(next - addresses) * sizeof *next);
    part->mask = lanes;
    part->listed = true;
}

static bool is_one_run(uint32_t mask)
{
    uint32_t run = mask >> __builtin_ctz(mask);
    return run > 1 && !(run & (run + 1));
}

/* The base belongs to lane `first`. */
static void decode_strided(const struct fp_sass_instruction *instruction, unsigned first, struct fp_sass_step *step)
{
    uint64_t base = instruction->numbers[0], stride = instruction->numbers[1], *next = step->addresses;
    step->base = base + stride * ((unsigned)__builtin_ctz(step->mask) - first);
    step->stride = (int32_t)stride;
    step->listed = step->stride != (int64_t)stride;
    FP_EACH_LANE (lane, step->listed ? step->mask : 0)
        *next++ = base + stride * (lane - first);
}

/* There is one number for each lane of `given`. */
static void decode_list(const struct fp_sass_instruction *instruction, uint32_t given, struct fp_sass_step *step)
{
    const uint64_t *number = instruction->numbers;
    FP_ASSERT(!(step->mask & ~given));
    uint64_t address = 0, *next = step->addresses;
    step->listed = true;
    FP_EACH_LANE (lane, given) {
        address = *number++ + (instruction->mode == FP_SASS_DELTAS ? address : 0);
        if (step->mask >> lane & 1)
            *next++ = address;
    }
}

enum fp_sass_certainty fp_sass_addresses(struct fp_sass_header *header, const struct fp_sass_instruction *instruction,
                                         uint32_t live, uint32_t executing, struct fp_sass_step *step)
{
    uint32_t mask = step->mask = instruction->mask, given = mask;
    bool may_be_early = !header->has_immediates;
    if (instruction->mode == FP_SASS_NO_ADDRESS)
        return FP_SASS_LOST;
    if (instruction->mode == FP_SASS_STRIDED) {
        header->early_nvbit |= may_be_early && !is_one_run(mask);
        unsigned own = (unsigned)__builtin_ctz(mask);
        unsigned first = may_be_early && header->early_nvbit ? (unsigned)__builtin_ctz(executing | mask) : own;
        decode_strided(instruction, first, step);
        return first == own || !instruction->numbers[1] ? FP_SASS_CERTAIN : FP_SASS_INFERRED;
    }
    unsigned count = instruction->number_count;
    enum fp_sass_certainty certainty = FP_SASS_CERTAIN;
    if (may_be_early && count > fp_lane_count(mask)) {
        header->early_nvbit = true;
        given = count == 32 ? UINT32_MAX : live | mask;
        if (fp_lane_count(given) != count) {
            given = executing | mask;
            certainty = fp_lane_count(given) == count ? FP_SASS_INFERRED : FP_SASS_LOST;
        }
    }
    if (certainty != FP_SASS_LOST)
        decode_list(instruction, given, step);
    return certainty;
}

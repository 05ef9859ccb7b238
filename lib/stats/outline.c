#include "lib/stats/outline.h"

#include "lib/stats/footprint.h"

enum { BANKS = 32 };

/* The passes that these lanes need beyond the first: the most distinct words in one bank, less 1. */
static unsigned conflicts_among(const struct fp_operand *address, uint32_t mask, uint32_t lanes)
{
    uint64_t words[BANKS][BANKS];
    uint8_t counts[BANKS] = {0}, most = 1;
    FP_EACH_LANE (lane, lanes) {
        /* Aligned accesses of one size share either all their banks or none, so the first word stands for all. */
        uint64_t word = fp_operand_at(address, mask, lane) / FP_WORD_BYTES;
        unsigned bank = word % BANKS, seen = 0;
        while (seen < counts[bank] && words[bank][seen] != word)
            seen++;
        words[bank][seen] = word;
        counts[bank] += seen == counts[bank];
        most = FP_MAX(most, counts[bank]);
    }
    return most - 1U;
}

/* The banks serve 128 bytes a pass, so accesses of 8 bytes go by half warps and those of 16 by quarters. */
static unsigned bank_conflicts(const struct fp_operand *address, uint32_t mask, uint32_t size)
{
    if (!address->list && (uint32_t)address->stride <= FP_MAX(size, FP_WORD_BYTES) && address->base % size == 0)
        return 0;
    unsigned conflicts = 0, group = size <= 4 ? 32 : size <= 8 ? 16 : 8;
    for (unsigned first = 0; first < 32; first += group)
        conflicts += conflicts_among(address, mask, mask & UINT32_MAX >> (32 - group) << first);
    return conflicts;
}

static uint64_t address_sum(const struct fp_operand *address, uint32_t mask)
{
    if (!address->list && mask == UINT32_MAX)
        return 32 * address->base + 496 * (uint64_t)(int64_t)address->stride;
    uint64_t sum = 0;
    FP_EACH_LANE (lane, mask)
        sum += fp_operand_at(address, mask, lane);
    return sum;
}

static void count_step(const struct fp_site *site, const struct fp_step *step, uint64_t uses, struct fp_tally *tally)
{
    struct fp_op_count *row = fp_tally_operation(tally, site->op, step->space, site->scope);
    uint64_t lanes = uses * fp_lane_count(step->mask);
    bool has_size = site->traits & FP_ACCESS && !(site->traits & FP_RANGED);
    row->instructions += uses;
    row->lanes += lanes;
    row->bytes += has_size ? lanes * site->size : 0;
    if (!step->space)
        return;
    struct fp_operand address = {step->address, step->list, step->stride, step->width, step->shift, true};
    tally->address_sum += uses * address_sum(&address, step->mask);
    tally->global_requests += step->space == FP_SPACE_GLOBAL ? uses : 0;
    if (has_size && step->space == FP_SPACE_SHARED) {
        tally->shared_requests += uses;
        tally->bank_conflicts += uses * bank_conflicts(&address, step->mask, site->size);
    }
}

static void follow_epochs(struct fp_stretch *stretch, const struct fp_site *site, uint32_t index, uint64_t uses,
                          struct fp_tally *tally)
{
    stretch->last_site = index;
    stretch->trailing += (site->traits & FP_ACCESS) != 0;
    if (!(site->traits & FP_ENDS_EPOCH))
        return;
    if (stretch->epoch_ends++) {
        fp_histogram_count(&tally->epoch_length, stretch->trailing, uses);
    } else {
        stretch->leading = stretch->trailing;
        stretch->first_end_site = index;
    }
    stretch->trailing = 0;
}

static bool depends_on_segment(const struct fp_site *site, const struct fp_step *step)
{
    return step->space == FP_SPACE_GLOBAL || (step->space == FP_SPACE_SHARED && site->traits & FP_STRONG) ||
           site->traits & FP_RANGED;
}

struct fp_outline fp_outline(const struct fp_trace *trace, const struct fp_pattern *pattern,
                             struct fp_site_tallies *tallies, struct fp_arena *arena)
{
    struct fp_stretch stretches[FP_MAX_WARPS];
    uint32_t *steps = fp_arena_take(arena, pattern->step_count, sizeof *steps), step_count = 0, warps = 0;
    for (uint32_t i = 0; pattern->uses && i < pattern->step_count; i++) {
        const struct fp_step *step = &pattern->steps[i];
        const struct fp_site *site = &trace->sites.at[step->site];
        if (depends_on_segment(site, step))
            steps[step_count++] = i;
        if (fp_is_second_record(site, step))
            continue;
        if (!warps || stretches[warps - 1].warp != step->warp)
            stretches[warps++] = (struct fp_stretch){.warp = step->warp};
        struct fp_tally *tally = fp_tally_of(tallies, step->site);
        count_step(site, step, pattern->uses, tally);
        follow_epochs(&stretches[warps - 1], site, step->site, pattern->uses, tally);
    }
    return (struct fp_outline){steps, fp_arena_copy(arena, stretches, warps * sizeof *stretches), step_count, warps};
}

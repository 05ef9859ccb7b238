/* Accesses whose address is no multiple of their size. */
#include "lib/analysis/faults/checks.h"

enum { WIDEST_VECTOR = 32 };

/* 1 for those that stand for a tile or a row, which has rules of its own. */
static uint32_t alignment_of(const struct fp_site *site)
{
    if (site->traits & FP_ON_MBARRIER)
        return FP_MBARRIER_BYTES;
    bool is_vector = site->size && site->size <= WIDEST_VECTOR && !(site->size & (site->size - 1));
    return is_vector && !(site->traits & FP_RANGED) && !(site->modifiers & FP_MOD_COLLECTIVE) ? site->size : 1;
}

/* False only if all lanes are aligned, given an aligned base. */
static bool may_be_ragged(const struct fp_step *step, uint32_t alignment)
{
    uint64_t steps = step->list ? 1ULL << step->shift : (uint64_t)step->stride;
    return (step->address | steps) & (alignment - 1);
}

static void check_step(const struct fp_fault_check *check, const struct fp_segment *segment, const struct fp_step *step)
{
    const struct fp_site *site = &check->loaded->sites[step->site];
    struct fp_operand addresses = fp_step_address(segment, step);
    uint32_t alignment = alignment_of(site), lanes = 0;
    FP_EACH_LANE (lane, alignment > 1 && (site->traits & FP_ON_MBARRIER || fp_is_access(step, site)) ? step->mask : 0)
        lanes |= (uint32_t)(fp_operand_at(&addresses, step->mask, lane) % alignment != 0) << lane;
    if (lanes)
        fp_add_fault(check, segment, step, lanes,
                     (struct fp_fault){.kind = FP_FAULT_MISALIGNED,
                                       .severity = FP_ERROR,
                                       .address = fp_operand_at(&addresses, step->mask, (unsigned)__builtin_ctz(lanes)),
                                       .size = alignment,
                                       .alignment = alignment});
}

static bool has_ragged_step(const struct fp_site *sites, const struct fp_pattern *pattern)
{
    FP_EACH_STEP (step, pattern)
        if (step->space != FP_SPACE_NONE && may_be_ragged(step, WIDEST_VECTOR) &&
            may_be_ragged(step, alignment_of(&sites[step->site])))
            return true;
    return false;
}

void fp_check_alignment(const struct fp_fault_check *check)
{
    const struct fp_loaded_launch *loaded = check->loaded;
    const struct fp_run *run = &loaded->run;
    bool *ragged = FP_NEW(ragged, run->pattern_count);
    uint32_t *low_bits = FP_NEW(low_bits, loaded->global_sites.count);
    for (size_t i = 0; i < run->pattern_count; i++)
        ragged[i] = has_ragged_step(loaded->sites, run->patterns[i]);
    for (size_t i = 0; i < loaded->global_sites.count; i++)
        low_bits[i] = alignment_of(&loaded->sites[loaded->global_sites.at[i].site]) - 1;
    for (const struct fp_segment *segment = run->segments; segment < run->segments + run->segment_count; segment++) {
        const struct fp_pattern *pattern = segment->pattern;
        const struct fp_extent *extents = fp_digest_of(loaded, segment)->extents;
        uint64_t suspect = ragged[pattern->index];
        for (uint32_t slot = 0; slot < pattern->slot_count; slot++)
            suspect |= segment->bases[slot] & low_bits[extents[slot].site];
        for (uint32_t i = 0; suspect && i < pattern->step_count; i++)
            check_step(check, segment, &pattern->steps[i]);
    }
    free(low_bits);
    free(ragged);
}

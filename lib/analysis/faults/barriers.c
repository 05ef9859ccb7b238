/* Barriers that are used wrongly: a mask without its caller, and one barrier reached from two instructions. */
#include "lib/analysis/faults/checks.h"
#include "tracefmt/barrier.h"

void fp_check_mask(const struct fp_fault_check *check, const struct fp_segment *segment, const struct fp_step *step)
{
    enum fp_op op = check->loaded->sites[step->site].op;
    struct fp_values values;
    fp_step_values(segment, step, &values);
    uint32_t omitted = 0;
    for (uint32_t left = step->mask, lanes; left; left &= ~lanes) {
        lanes = fp_lanes_at_one_barrier(&values, step->mask, left);
        omitted |= lanes & ~fp_barrier_of(op, &values, step->mask, (unsigned)__builtin_ctz(left)).members;
    }
    if (omitted)
        fp_add_fault(check, segment, step, omitted,
                     (struct fp_fault){
                         .kind = FP_FAULT_MASK_OMITS_CALLER,
                         .severity = FP_ERROR,
                         .mask = fp_barrier_of(op, &values, step->mask, (unsigned)__builtin_ctz(omitted)).members});
}

/* The compiler may copy an instruction, and the programmer is not to blame for that. */
static bool same_statement(const struct fp_site *a, const struct fp_site *b)
{
    bool same = a == b || (a->depth && a->depth == b->depth);
    for (uint32_t i = 0; same && a != b && i < a->depth; i++)
        same = a->stack[i].line == b->stack[i].line && strcmp(a->stack[i].file, b->stack[i].file) == 0;
    return same;
}

/* If the arrival is at another statement than `first`, an earlier one, this adds the fault. */
static bool diverges(const struct fp_fault_check *check, struct fp_place first, const struct fp_segment *segment,
                     const struct fp_step *step, enum fp_severity severity)
{
    const struct fp_site *sites = check->loaded->sites;
    if (!first.segment || same_statement(&sites[fp_place_step(first)->site], &sites[step->site]))
        return false;
    fp_add_fault(check, segment, step, step->mask,
                 (struct fp_fault){.kind = FP_FAULT_DIVERGENT_BARRIER,
                                   .severity = severity,
                                   .accesses[1] = fp_access_at(check->loaded, first),
                                   .access_count = 2});
    return true;
}

bool fp_check_barrier_sites(const struct fp_fault_check *check, const struct fp_segment *first,
                            const struct fp_segment *end)
{
    struct fp_place of_block = {0}, of_warps[FP_MAX_WARPS];
    uint32_t arrived = 0; /* warps */
    bool found = false;
    for (const struct fp_segment *segment = first; segment < end; segment++) {
        const struct fp_pattern *pattern = segment->pattern;
        uint32_t count = fp_digest_of(check->loaded, segment)->contents & FP_HAS_BARRIER ? pattern->step_count : 0;
        for (const struct fp_step *step = pattern->steps; step < pattern->steps + count; step++) {
            const struct fp_site *site = step->space == FP_SPACE_NONE ? &check->loaded->sites[step->site] : NULL;
            if (!site || !fp_is_block_barrier(step, site) || !(site->modifiers & FP_MOD_ALIGNED))
                continue;
            struct fp_place place = fp_place_of(0, segment, step, (unsigned)__builtin_ctz(step->mask));
            if (arrived >> step->warp & 1) {
                found |= diverges(check, of_warps[step->warp], segment, step, FP_WARNING);
                continue;
            }
            found |= diverges(check, of_block, segment, step, FP_NOTE);
            arrived |= 1U << step->warp;
            of_warps[step->warp] = place;
            of_block = of_block.segment ? of_block : place;
        }
    }
    return found;
}

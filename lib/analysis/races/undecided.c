#include "lib/analysis/races/undecided.h"

/* Positions, plus 1 for the releases. */
struct reach {
    uint64_t last_release[FP_DEVICE_SCOPES], first_read;
};

struct fp_block_flags {
    bool writes_flags;
    bool has_named_barriers; /* which order warps within a phase */
    struct reach block, warps[];
};

static bool is_one_shared_word(const struct fp_step *step)
{
    return step->space == FP_SPACE_SHARED && !step->list && !step->stride;
}

/* SASS shows a volatile access to shared memory as a plain one. A flag there is told by its shape: a store to one
 * address, directly after a fence. */
static bool is_shared_flag_write(const struct fp_site *sites, const struct fp_segment *segment,
                                 const struct fp_step *step)
{
    return is_one_shared_word(step) && sites[step->site].op == FP_OP_STORE && step > segment->pattern->steps &&
           step[-1].warp == step->warp && sites[step[-1].site].op == FP_OP_FENCE;
}

static bool is_shared_flag(const struct fp_possible_order *possible_order, uint32_t block, const struct fp_step *step)
{
    return is_one_shared_word(step) && fp_map_get(&possible_order->shared_flags, step->address, block);
}

static void note_step(struct reach *reach, const struct fp_site *site, bool reads_flag, uint64_t position)
{
    if (reads_flag || fp_is_opaque_sync(site))
        reach->first_read = FP_MIN(reach->first_read, position);
    for (unsigned i = 0; site->traits & FP_RELEASES && i < FP_MIN(site->scope, FP_SCOPE_GPU); i++)
        reach->last_release[i] = FP_MAX(reach->last_release[i], position + 1);
}

static void find_flags(struct fp_possible_order *possible_order, uint32_t block, const struct fp_segment *segment,
                       struct fp_block_flags *found)
{
    const struct fp_site *sites = possible_order->block_set->sites;
    for (const struct fp_step *step = segment->pattern->steps;
         step < segment->pattern->steps + segment->pattern->step_count; step++) {
        bool shared_flag = is_shared_flag_write(sites, segment, step);
        if (shared_flag)
            *fp_map_slot(&possible_order->shared_flags, step->address, block) = 1;
        found->writes_flags |= shared_flag || fp_is_opaque_sync(&sites[step->site]);
        found->has_named_barriers |= fp_is_opaque_sync(&sites[step->site]);
    }
}

static const struct fp_block_flags *flags_of(struct fp_possible_order *possible_order, uint32_t index)
{
    if (!possible_order->blocks)
        possible_order->blocks =
            fp_arena_zeroed(&possible_order->arena, possible_order->block_set->blocks.count, sizeof(void *));
    if (possible_order->blocks[index])
        return possible_order->blocks[index];
    const struct fp_block_member *block = &possible_order->block_set->blocks.at[index];
    unsigned warps = block->loaded->warps;
    struct fp_block_flags *found =
        fp_arena_zeroed(&possible_order->arena, 1, sizeof *found + warps * sizeof(struct reach));
    found->block.first_read = UINT64_MAX;
    for (unsigned warp = 0; warp < warps; warp++)
        found->warps[warp].first_read = UINT64_MAX;
    for (size_t i = 0; i < block->block->segment_count; i++) {
        const struct fp_segment *segment = &block->block->segments[i];
        unsigned contents = fp_digest_of(block->loaded, segment)->contents;
        found->writes_flags |= (contents & (FP_HAS_SHARED_STRONG_WRITE | FP_HAS_GLOBAL_STRONG_WRITE)) != 0;
        found->has_named_barriers |= (contents & FP_HAS_ORDERED_BARRIER) != 0;
        find_flags(possible_order, index, segment, found);
    }
    for (size_t i = 0; i < block->block->segment_count; i++) {
        const struct fp_segment *segment = &block->block->segments[i];
        for (uint32_t n = 0; n < segment->pattern->step_count; n++) {
            const struct fp_step *step = &segment->pattern->steps[n];
            const struct fp_site *site = &possible_order->block_set->sites[step->site];
            bool reads_flag =
                site->traits & FP_READS && (site->traits & FP_STRONG || is_shared_flag(possible_order, index, step));
            note_step(&found->block, site, reads_flag, segment->position + n);
            note_step(&found->warps[step->warp], site, reads_flag, segment->position + n);
        }
    }
    return possible_order->blocks[index] = found;
}

static bool might_precede(struct fp_possible_order *possible_order, const struct fp_action *a,
                          const struct fp_action *b, enum fp_scope scope)
{
    const struct fp_block_flags *of_a = flags_of(possible_order, a->block), *of_b = flags_of(possible_order, b->block);
    const struct fp_site *site = &possible_order->block_set->sites[a->step->site];
    unsigned level = FP_MIN(scope, FP_SCOPE_GPU) - 1;
    uint64_t a_end = a->segment->position + (of_a->has_named_barriers ? 0 : a->segment->pattern->step_count);
    uint64_t b_start = b->segment->position + (of_b->has_named_barriers ? b->segment->pattern->step_count : 0);
    const uint64_t *own_release = of_a->warps[a->step->warp].last_release, position = fp_position(a->segment, a->step);
    /* A block-scope release may reach another warp's flag read, and that warp may release more widely. */
    bool handed_on = own_release[0] > position && of_a->block.last_release[level] > a->segment->position &&
                     of_a->block.first_read != UINT64_MAX;
    bool fenced = of_a->block.last_release[level] > a_end || own_release[level] > position || handed_on;
    /* A strong write needs no fence to precede what follows a read of it. */
    bool released = (fenced && of_a->writes_flags) ||
                    (site->traits & FP_STRONG && site->traits & FP_WRITES && site->scope >= scope);
    return released && (of_b->block.first_read < b_start ||
                        of_b->warps[b->step->warp].first_read < fp_position(b->segment, b->step));
}

bool fp_might_be_ordered(struct fp_possible_order *possible_order, const struct fp_action *a, const struct fp_action *b,
                         enum fp_scope scope)
{
    return might_precede(possible_order, a, b, scope) || might_precede(possible_order, b, a, scope) ||
           (is_shared_flag(possible_order, a->block, a->step) && is_shared_flag(possible_order, b->block, b->step));
}

void fp_possible_order_free(struct fp_possible_order *possible_order)
{
    fp_map_free(&possible_order->shared_flags);
    fp_arena_free(&possible_order->arena);
}

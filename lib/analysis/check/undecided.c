#include "lib/analysis/check/undecided.h"

/* Positions, plus 1 for the releases. */
struct reach {
    uint64_t last_release[FP_DEVICE_SCOPES], first_read;
};

struct fp_block_prospects {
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

static bool is_shared_flag(const struct fp_prospects *prospects, uint32_t block, const struct fp_step *step)
{
    return is_one_shared_word(step) && fp_map_get(&prospects->shared_flags, step->address, block);
}

static void note_step(struct reach *reach, const struct fp_site *site, bool reads_flag, uint64_t position)
{
    if (reads_flag || fp_is_opaque_sync(site))
        reach->first_read = FP_MIN(reach->first_read, position);
    for (unsigned i = 0; site->traits & FP_RELEASES && i < FP_MIN(site->scope, FP_SCOPE_GPU); i++)
        reach->last_release[i] = FP_MAX(reach->last_release[i], position + 1);
}

static void find_flags(struct fp_prospects *prospects, uint32_t block, const struct fp_segment *segment,
                       struct fp_block_prospects *found)
{
    const struct fp_site *sites = prospects->scene->sites;
    for (const struct fp_step *step = segment->pattern->steps;
         step < segment->pattern->steps + segment->pattern->step_count; step++) {
        bool shared_flag = is_shared_flag_write(sites, segment, step);
        if (shared_flag)
            *fp_map_slot(&prospects->shared_flags, step->address, block) = 1;
        found->writes_flags |= shared_flag || fp_is_opaque_sync(&sites[step->site]);
        found->has_named_barriers |= fp_is_opaque_sync(&sites[step->site]);
    }
}

static const struct fp_block_prospects *prospects_of(struct fp_prospects *prospects, uint32_t index)
{
    if (!prospects->blocks)
        prospects->blocks = fp_arena_zeroed(&prospects->arena, prospects->scene->blocks.count, sizeof(void *));
    if (prospects->blocks[index])
        return prospects->blocks[index];
    const struct fp_scene_block *block = &prospects->scene->blocks.at[index];
    unsigned warps = block->subject->warps;
    struct fp_block_prospects *found =
        fp_arena_zeroed(&prospects->arena, 1, sizeof *found + warps * sizeof(struct reach));
    found->block.first_read = UINT64_MAX;
    for (unsigned warp = 0; warp < warps; warp++)
        found->warps[warp].first_read = UINT64_MAX;
    for (size_t i = 0; i < block->block->segment_count; i++) {
        const struct fp_segment *segment = &block->block->segments[i];
        unsigned contents = fp_digest_of(block->subject, segment)->contents;
        found->writes_flags |= (contents & (FP_HAS_SHARED_STRONG_WRITE | FP_HAS_GLOBAL_STRONG_WRITE)) != 0;
        found->has_named_barriers |= (contents & FP_HAS_ORDERED_BARRIER) != 0;
        find_flags(prospects, index, segment, found);
    }
    for (size_t i = 0; i < block->block->segment_count; i++) {
        const struct fp_segment *segment = &block->block->segments[i];
        for (uint32_t n = 0; n < segment->pattern->step_count; n++) {
            const struct fp_step *step = &segment->pattern->steps[n];
            const struct fp_site *site = &prospects->scene->sites[step->site];
            bool reads_flag =
                site->traits & FP_READS && (site->traits & FP_STRONG || is_shared_flag(prospects, index, step));
            note_step(&found->block, site, reads_flag, segment->position + n);
            note_step(&found->warps[step->warp], site, reads_flag, segment->position + n);
        }
    }
    return prospects->blocks[index] = found;
}

static bool might_precede(struct fp_prospects *prospects, const struct fp_move *a, const struct fp_move *b,
                          enum fp_scope scope)
{
    const struct fp_block_prospects *of_a = prospects_of(prospects, a->block),
                                    *of_b = prospects_of(prospects, b->block);
    const struct fp_site *site = &prospects->scene->sites[a->step->site];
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

bool fp_might_be_ordered(struct fp_prospects *prospects, const struct fp_move *a, const struct fp_move *b,
                         enum fp_scope scope)
{
    return might_precede(prospects, a, b, scope) || might_precede(prospects, b, a, scope) ||
           (is_shared_flag(prospects, a->block, a->step) && is_shared_flag(prospects, b->block, b->step));
}

void fp_prospects_free(struct fp_prospects *prospects)
{
    fp_map_free(&prospects->shared_flags);
    fp_arena_free(&prospects->arena);
}

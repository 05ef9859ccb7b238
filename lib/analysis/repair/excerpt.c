#include "lib/analysis/repair/excerpt.h"

bool fp_is_on_line(const struct fp_site *site, const struct fp_site *other, uint32_t frame)
{
    for (uint32_t i = 0; other->depth && i < site->depth; i++)
        if (fp_same_frame(&site->stack[i], &other->stack[frame]))
            return true;
    return site == other;
}

static uint32_t site_number(struct fp_excerpt *excerpt, uint32_t site)
{
    const struct fp_excerpt_site *found = FP_ITEM_FOR(excerpt->sites, &excerpt->site_numbers, site, 0,
                                                      {.site = &excerpt->trace->sites.at[site], .index = site});
    return (uint32_t)(found - excerpt->sites.at);
}

struct phases {
    uint32_t first, last;
};

/* Whole phases, since barriers can be counted only in those. */
static struct phases phases_around(const struct fp_block *block, uint64_t position, size_t most)
{
    const struct fp_segment *last = &block->segments[block->segment_count - 1];
    if (last->position + last->pattern->step_count <= most)
        return (struct phases){0, UINT32_MAX};
    struct phases phases = {0, 1};
    for (const struct fp_segment *segment = block->segments; segment < last && segment[1].position <= position;
         segment++) {
        phases.last += segment->ends_phase;
        phases.first += segment->ends_phase && segment[1].position + most / 2 <= position;
    }
    return phases;
}

static void add_block(struct fp_excerpt *excerpt, const struct fp_block *block, struct phases phases)
{
    struct fp_excerpt_block added = {(uint32_t)excerpt->runs.count - 1, block->index, excerpt->records.count, 0};
    uint64_t sequences[FP_MAX_WARPS] = {0};
    uint32_t phase = 0;
    for (const struct fp_segment *segment = block->segments;
         segment < block->segments + block->segment_count && phase <= phases.last; phase += segment++->ends_phase) {
        for (uint32_t i = 0; phase >= phases.first && excerpt->records.count <= FP_MOST_EXCERPT_RECORDS &&
                             i < segment->pattern->step_count;
             i++) {
            const struct fp_step *step = &segment->pattern->steps[i];
            if (step->space == FP_SPACE_LOCAL)
                continue;
            if (step->turn)
                sequences[step->warp] = segment->turns[step->values].sequence * FP_SEQUENCE_STEP;
            uint32_t site = site_number(excerpt, step->site);
            excerpt->sites.at[site].global |= step->space == FP_SPACE_GLOBAL;
            FP_PUSH(excerpt->records) = (struct fp_excerpt_record){.segment = segment,
                                                                   .step = step,
                                                                   .sequence = sequences[step->warp],
                                                                   .site = site,
                                                                   .line_site = site,
                                                                   .mask = step->mask,
                                                                   .phase = phase,
                                                                   .warp = step->warp};
        }
    }
    added.end = excerpt->records.count;
    FP_PUSH(excerpt->blocks) = added;
}

void fp_excerpt_add(struct fp_excerpt *excerpt, const struct fp_run *run, const struct fp_access *around, size_t most)
{
    FP_PUSH(excerpt->runs) = *run;
    const struct fp_block *centre = around ? fp_run_block(run, around->block) : NULL;
    struct phases phases = centre ? phases_around(centre, around->position, most) : (struct phases){0, UINT32_MAX};
    for (size_t i = 0; i < run->block_count; i++)
        add_block(excerpt, &run->blocks[i], phases);
}

/* By function, and then by the lines of the calls from the outermost in. */
static int compare_positions(const void *left, const void *right)
{
    const struct fp_site *a = (*(struct fp_excerpt_site *const *)left)->site;
    const struct fp_site *b = (*(struct fp_excerpt_site *const *)right)->site;
    int order = strcmp(a->function, b->function);
    for (uint32_t i = 1; !order && i <= FP_MIN(a->depth, b->depth); i++) {
        const struct fp_frame *in_a = &a->stack[a->depth - i], *in_b = &b->stack[b->depth - i];
        order = strcmp(in_a->file, in_b->file);
        order = order ? order : FP_COMPARE(in_a->line, in_b->line);
    }
    return order ? order : FP_COMPARE(a->depth, b->depth);
}

void fp_excerpt_finish(struct fp_excerpt *excerpt)
{
    FP_VEC(struct fp_excerpt_site *) sorted = {0};
    FP_EACH (site, excerpt->sites)
        FP_PUSH(sorted) = site;
    FP_SORT(sorted, compare_positions);
    for (size_t i = 0; i < sorted.count; i++) {
        excerpt->ranks += !i || compare_positions(&sorted.at[i - 1], &sorted.at[i]) != 0;
        sorted.at[i]->rank = excerpt->ranks - 1;
    }
    free(sorted.at);
}

void fp_excerpt_free(struct fp_excerpt *excerpt)
{
    FP_EACH (run, excerpt->runs)
        fp_run_free(run);
    fp_map_free(&excerpt->site_numbers);
    free(excerpt->runs.at);
    free(excerpt->blocks.at);
    free(excerpt->records.at);
    free(excerpt->sites.at);
}

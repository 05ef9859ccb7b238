#include "lib/analysis/advice/advice.h"
#include "lib/support/sort.h"

static int compare_sites(const void *a, const void *b)
{
    return FP_COMPARE(((const struct fp_use *)a)->site, ((const struct fp_use *)b)->site);
}

/* Executions by site, behind a cache, so that counting a step takes no branch that can be mispredicted. */
struct counts {
    struct fp_keyed recent[128];
    struct fp_map numbers;
    fp_uses uses;
};

static void flush_count(struct counts *counts, const struct fp_loaded_launch *loaded, struct fp_keyed count)
{
    const struct fp_site *site = count.value ? &loaded->sites[count.key] : NULL;
    if (!site || !(site->op == FP_OP_FENCE || site->op == FP_OP_UNSUPPORTED || fp_is_atomic(site)))
        return;
    FP_ITEM_FOR(counts->uses, &counts->numbers, count.key, 0,
                {.site = (uint32_t)count.key,
                 .kernel = loaded->run.trace->launches.at[loaded->run.index].kernel,
                 .launches = 1,
                 .this_run = site->scope,
                 .plain_reader = site->scope})
        ->executions += count.value;
}

static fp_uses count_uses(const struct fp_loaded_launch *loaded)
{
    const struct fp_run *run = &loaded->run;
    struct counts counts = {0};
    for (size_t i = 0; i < run->pattern_count; i++) {
        const struct fp_pattern *pattern = run->patterns[i];
        for (uint32_t n = fp_has_uses(loaded->digests[i].contents) ? pattern->step_count : 0; n--;) {
            const struct fp_step *step = &pattern->steps[n];
            struct fp_keyed *count = &counts.recent[step->site % FP_COUNT(counts.recent)];
            if (count->key != step->site) {
                flush_count(&counts, loaded, *count);
                *count = (struct fp_keyed){step->site, 0};
            }
            bool second_record = step->has_result & (loaded->sites[step->site].op == FP_OP_ATOMIC);
            count->value += pattern->uses * ((step->space <= FP_SPACE_GLOBAL) & !second_record);
        }
    }
    for (size_t i = 0; i < FP_COUNT(counts.recent); i++)
        flush_count(&counts, loaded, counts.recent[i]);
    fp_map_free(&counts.numbers);
    return counts.uses;
}

void fp_order_uses(fp_uses *uses, const struct fp_site *sites)
{
    FP_SORT(*uses, compare_sites);
    struct fp_interner files = {0};
    struct fp_map lines = {0};
    FP_EACH (use, *uses) {
        const struct fp_frame *frame = fp_site_frame(&sites[use->site]);
        uint32_t unseen = 0,
                 *seen = frame ? fp_map_slot(&lines, fp_intern(&files, frame->file, strlen(frame->file)), frame->line)
                               : &unseen;
        use->launches = !*seen;
        *seen = 1;
    }
    fp_interner_free(&files);
    fp_map_free(&lines);
}

fp_uses fp_find_uses(const struct fp_loaded_launch *loaded)
{
    fp_uses uses = fp_has_uses(loaded->contents) ? count_uses(loaded) : (fp_uses){0};
    fp_order_uses(&uses, loaded->sites);
    return uses;
}

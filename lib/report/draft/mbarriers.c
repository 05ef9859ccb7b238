#include "lib/report/draft/mbarriers.h"

#include "lib/text/safe.h"
#include "tracefmt/mbarrier.h"
#include "tracefmt/walk.h"

#include <inttypes.h>

struct mbarrier {
    struct fp_mbarrier_count count;
    uint64_t block, address;
    uint32_t init_site;
    bool live, suspect;
};

struct census {
    const struct fp_run *run;
    FP_VEC(const struct fp_segment *) segments;
    FP_VEC(struct mbarrier) mbarriers;
    uint64_t suspect;
    struct fp_map numbers; /* by cluster and address */
};

static uint64_t cluster_of(const struct fp_run *run, const struct fp_segment *segment)
{
    uint32_t rank;
    return fp_cluster_of(run->launch, run->blocks[segment->block].index, &rank);
}

static void count_step(struct census *census, const struct fp_segment *segment, const struct fp_step *step,
                       const struct fp_site *site)
{
    struct fp_values values;
    fp_step_values(segment, step, &values);
    struct fp_operand addresses = fp_mbarrier_addresses(segment, step, site, &values);
    FP_EACH_LANE (lane, step->mask) {
        uint64_t address = fp_operand_at(&addresses, step->mask, lane);
        struct mbarrier *mbarrier =
            FP_ITEM_FOR(census->mbarriers, &census->numbers, cluster_of(census->run, segment), (uint32_t)address, {0});
        if (site->op == FP_OP_MBARRIER_INIT)
            *mbarrier = (struct mbarrier){{0},          census->run->blocks[segment->block].index, address, step->site,
                                          .live = true, .suspect = address == census->suspect};
        mbarrier->live &= site->op != FP_OP_MBARRIER_INVAL;
        if (site->op != FP_OP_MBARRIER_WAIT)
            fp_mbarrier_count(&mbarrier->count, site, &values.value, step->mask, lane);
        else if (values.result.present)
            fp_mbarrier_count_wait(&mbarrier->count, fp_operand_at(&values.result, step->mask, lane) % 2);
    }
}

static void count_steps(void *context, size_t index, uint32_t first, uint32_t end)
{
    struct census *census = context;
    const struct fp_segment *segment = census->segments.at[index];
    for (const struct fp_step *step = segment->pattern->steps + first; step < segment->pattern->steps + end; step++) {
        const struct fp_site *site = &census->run->trace->sites.at[step->site];
        if (step->turn && site->traits & FP_ADDRESSED && !(site->traits & FP_STRONG) && site->op != FP_OP_WGMMA_READ)
            count_step(census, segment, step, site);
    }
}

static bool is_begun(const struct mbarrier *mbarrier)
{
    return mbarrier->count.arrivals_left != mbarrier->count.expected || mbarrier->count.bytes_left;
}

/* A phase that has begun comes first: it is the likelier cause of a hang. */
static int compare_states(const struct mbarrier *a, const struct mbarrier *b)
{
    const int64_t keys[][2] = {{!a->live, !b->live},
                               {!is_begun(a), !is_begun(b)},
                               {!a->suspect, !b->suspect},
                               {a->init_site, b->init_site},
                               {a->count.expected, b->count.expected},
                               {a->count.arrivals_left, b->count.arrivals_left},
                               {a->count.bytes_left, b->count.bytes_left}};
    for (size_t i = 0; i < FP_COUNT(keys); i++)
        if (keys[i][0] != keys[i][1])
            return FP_COMPARE(keys[i][0], keys[i][1]);
    return 0;
}

static int compare_mbarriers(const void *left, const void *right)
{
    const struct mbarrier *a = left, *b = right;
    int order = compare_states(a, b);
    return order ? order : a->block != b->block ? FP_COMPARE(a->block, b->block) : FP_COMPARE(a->address, b->address);
}

void fp_draft_mbarriers(struct fp_drafting *drafting, const struct fp_run *run, const struct fp_map *unfinished,
                        uint64_t suspect, struct fp_postmortem *postmortem)
{
    struct census census = {.run = run, .suspect = suspect};
    for (const struct fp_segment *segment = run->segments; segment < run->segments + run->segment_count; segment++)
        if (segment->pattern->turn_count && fp_map_get(unfinished, cluster_of(run, segment), 0))
            FP_PUSH(census.segments) = segment;
    fp_walk(census.segments.at, census.segments.count, count_steps, &census);
    FP_SORT(census.mbarriers, compare_mbarriers);
    const struct mbarrier *all = census.mbarriers.at;
    FP_LIST_NEW(drafting->store, postmortem->mbarriers, census.mbarriers.count);
    postmortem->mbarriers.count = 0;
    for (size_t first = 0, end = 0; first < census.mbarriers.count && all[first].live; first = end) {
        while (end < census.mbarriers.count && compare_states(&all[first], &all[end]) == 0)
            end++;
        struct fp_open_mbarriers *group = &postmortem->mbarriers.at[postmortem->mbarriers.count++];
        *group = (struct fp_open_mbarriers){.init = fp_draft_instruction(drafting, all[first].init_site),
                                            .count = end - first,
                                            .phases = all[first].count.phase,
                                            .arrivals = (double)all[first].count.expected,
                                            .arrivals_due = (double)all[first].count.arrivals_left,
                                            .bytes_due = (double)all[first].count.bytes_left,
                                            .address = all[first].address};
        fp_coordinates(run->launch->grid, all[first].block, group->block);
    }
    free(census.segments.at);
    free(census.mbarriers.at);
    fp_map_free(&census.numbers);
}

static void put_lack(FILE *out, const struct fp_open_mbarriers *open)
{
    if (open->arrivals_due > 0)
        fprintf(out, "%.0f of its %.0f arrivals%s", open->arrivals_due, open->arrivals,
                open->bytes_due > 0 ? " and " : "");
    if (open->bytes_due > 0)
        fprintf(out, "%.0f of the bytes that it expects", open->bytes_due);
}

void fp_explain_mbarrier_wait(struct fp_store *store, const struct fp_postmortem *postmortem,
                              struct fp_stopped_threads *group)
{
    if (!postmortem->mbarriers.count)
        return;
    const struct fp_open_mbarriers *open = postmortem->mbarriers.at;
    char *wait = fp_short_place_and_caller(group->instruction), *init = fp_short_place_and_caller(open->init);
    struct fp_builder cause;
    FILE *out = fp_builder_open(&cause);
    fprintf(out,
            "The wait at %s does not end: the mbarrier initialized at %s has completed %" PRIu64
            " phase%s, and the next ",
            wait, init, open->phases, open->phases == 1 ? "" : "s");
    if (open->bytes_due < 0) {
        fprintf(out, "has had %.0f bytes more than it expects.", -open->bytes_due);
    } else {
        fputs("lacks ", out);
        put_lack(out, open);
        fputc('.', out);
    }
    if (open->phases && open->arrivals_due == open->arrivals && !open->bytes_due)
        fprintf(out, " If the wait is meant for the last phase that completed, its parity must be %" PRIu64 ".",
                (open->phases - 1) % 2);
    group->cause = fp_store_unique_text(store, fp_builder_close(&cause));
    free(cause.text);
    free(init);
    free(wait);
}

#include "lib/stats/measure.h"

#include "lib/stats/outline.h"
#include "lib/stats/polls.h"
#include "lib/stats/traffic.h"
#include "lib/support/parallel.h"

enum { TASKS_PER_WORKER = 8 };

/* One thread's share. Blocks are measured apart and every sum commutes, so who takes which changes nothing. */
struct meter {
    struct fp_totals totals;
    struct fp_site_tallies sites;
    struct fp_traffic traffic;
    struct fp_polls polls;
    struct fp_arena outlines;
    char apart[128]; /* keeps the next meter off this one's cache lines */
};

struct job {
    struct fp_run run;
    const bool *chosen_sites;    /* NULL for all */
    struct fp_outline *outlines; /* for each pattern */
    struct meter *meters;
    size_t tasks;
};

struct warp_epochs {
    uint64_t ends, accesses;
    uint32_t last_site;
};

static bool is_chosen(const struct job *job, uint32_t site)
{
    return !job->chosen_sites || job->chosen_sites[site];
}

static void outline_patterns(void *context, size_t task, unsigned worker)
{
    struct job *job = context;
    struct meter *meter = &job->meters[worker];
    size_t count = job->run.pattern_count;
    for (size_t i = count * task / job->tasks; i < count * (task + 1) / job->tasks; i++)
        job->outlines[i] = fp_outline(job->run.trace, job->run.patterns[i], &meter->sites, &meter->outlines);
}

static void measure_step(const struct job *job, const struct fp_segment *segment, const struct fp_step *step,
                         struct meter *meter)
{
    const struct fp_run *run = &job->run;
    const struct fp_site *site = &run->trace->sites.at[step->site];
    struct fp_record record;
    if (site->traits & (FP_STRONG | FP_RANGED))
        fp_step_record(run, segment, step, &record);
    if (site->traits & FP_STRONG)
        fp_polls_see(&meter->polls, run->trace, &record, &meter->sites);
    if (fp_is_second_record(site, step) || !is_chosen(job, step->site))
        return;
    if (site->traits & FP_STRONG)
        fp_contention_count(&meter->totals.contention, &record);

    struct fp_tally *tally = fp_tally_of(&meter->sites, step->site);
    struct fp_global_request request = {.address = fp_step_address(segment, step),
                                        .mask = step->mask,
                                        .size = site->size,
                                        .writes = site->traits & FP_WRITES};
    if (site->traits & FP_RANGED) {
        request.size = 0;
        request.sizes = record.values.value;
        FP_EACH_LANE (lane, step->mask)
            fp_tally_operation(tally, site->op, step->space, site->scope)->bytes +=
                fp_operand_at(&request.sizes, step->mask, lane);
    }
    if (step->space == FP_SPACE_GLOBAL) {
        tally->address_sum += segment->bases[step->slot] * fp_lane_count(step->mask);
        fp_traffic_request(&meter->traffic, &request, tally);
    }
}

static void end_epoch(struct meter *meter, uint32_t site, uint64_t accesses)
{
    fp_histogram_count(&fp_tally_of(&meter->sites, site)->epoch_length, accesses, 1);
}

static void add_stretch(struct meter *meter, struct warp_epochs *warp, const struct fp_stretch *stretch)
{
    if (stretch->epoch_ends) {
        end_epoch(meter, stretch->first_end_site, warp->accesses + stretch->leading);
        warp->ends += stretch->epoch_ends;
        warp->accesses = 0;
    }
    warp->accesses += stretch->trailing;
    warp->last_site = stretch->last_site;
}

static void measure_block(const struct job *job, const struct fp_block *block, struct meter *meter)
{
    struct warp_epochs warps[FP_MAX_WARPS] = {0};
    uint32_t seen = 0;
    for (const struct fp_segment *segment = block->segments; segment < block->segments + block->segment_count;
         segment++) {
        const struct fp_outline *outline = &job->outlines[segment->pattern->index];
        for (uint32_t i = 0; i < outline->step_count; i++)
            measure_step(job, segment, &segment->pattern->steps[outline->steps[i]], meter);
        for (const struct fp_stretch *stretch = outline->stretches;
             stretch < outline->stretches + outline->stretch_count; stretch++) {
            add_stretch(meter, &warps[stretch->warp], stretch);
            seen |= 1U << stretch->warp;
        }
        if (segment->ends_phase)
            fp_polls_end(&meter->polls, &meter->sites);
    }
    FP_EACH_LANE (warp, seen) {
        end_epoch(meter, warps[warp].last_site, warps[warp].accesses);
        fp_totals_count_warp(&meter->totals, warps[warp].ends + 1);
    }
    fp_polls_end(&meter->polls, &meter->sites);
    fp_traffic_end_block(&meter->traffic);
    meter->totals.blocks++;
}

static void measure_blocks(void *context, size_t task, unsigned worker)
{
    struct job *job = context;
    size_t count = job->run.block_count;
    for (size_t i = count * task / job->tasks; i < count * (task + 1) / job->tasks; i++)
        measure_block(job, &job->run.blocks[i], &job->meters[worker]);
}

static void collect(const struct job *job, struct meter *meter, struct fp_totals *totals, struct fp_site_tallies *sites)
{
    fp_totals_join(totals, &meter->totals);
    FP_EACH (item, meter->sites.items)
        if (is_chosen(job, item->site))
            fp_tally_add(fp_tally_of(sites, item->site), &item->tally);
    fp_site_tallies_free(&meter->sites);
    fp_traffic_free(&meter->traffic);
    free(meter->polls.waits);
    fp_arena_free(&meter->outlines);
}

static void sum_up(const struct fp_trace *trace, uint32_t launch, struct fp_totals *totals,
                   struct fp_site_tallies *sites)
{
    FP_EACH (item, sites->items) {
        fp_polls_confirm(&trace->sites.at[item->site], &item->tally);
        fp_tally_add(&totals->tally, &item->tally);
    }
    struct fp_footprint_size size = totals->size = fp_footprint_size(&totals->footprint);
    totals->launches = 1;
    totals->private_words = size.private;
    totals->read_only_words = size.read_only;
    totals->shared_words = size.shared;
    const struct fp_launch_end *end = trace->launches.at[launch].end;
    for (uint32_t i = 0; end && i < end->counter_count; i++)
        fp_totals_count(totals, end->counters[i].name, end->counters[i].value);
}

bool fp_measure_launch(const struct fp_trace *trace, uint32_t launch, const struct fp_stats_options *options,
                       struct fp_totals *totals, struct fp_site_tallies *sites, struct fp_error *err)
{
    unsigned workers = trace->launches.at[launch].records < FP_SMALL_LAUNCH ? 1 : fp_workers();
    struct job job = {.chosen_sites = options->sites, .tasks = workers > 1 ? workers * TASKS_PER_WORKER : 1};
    if (!fp_run_load(trace, launch, &job.run, err))
        return false;
    FP_NEW(job.outlines, job.run.pattern_count);
    FP_NEW(job.meters, workers);
    for (unsigned i = 0; i < workers; i++)
        job.meters[i].traffic = (struct fp_traffic){.dram = options->dram, .totals = &job.meters[i].totals};
    fp_parallel(job.tasks, outline_patterns, &job);
    fp_parallel(job.tasks, measure_blocks, &job);
    for (unsigned i = 0; i < workers; i++)
        collect(&job, &job.meters[i], totals, sites);
    sum_up(trace, launch, totals, sites);
    free(job.meters);
    free(job.outlines);
    fp_run_free(&job.run);
    return true;
}

#include "lib/stats/measure.h"

#include "lib/stats/outline.h"
#include "lib/support/assert.h"
#include "lib/support/parallel.h"
#include "tracefmt/pieces.h"

enum { TASKS_PER_WORKER = 8 };

/* The measuring of a launch, or of some of its blocks. */
struct job {
    const struct fp_run *run;
    struct fp_outline *outlines; /* for each pattern */
    struct fp_meter *meters;     /* for each worker, as are the next */
    struct fp_arena *arenas;
    size_t tasks;
};

struct warp_epochs {
    uint64_t ends, accesses;
    uint32_t last_site;
};

static bool is_chosen(const struct fp_meter *meter, uint32_t site)
{
    return !meter->options->sites || meter->options->sites[site];
}

static void outline_patterns(void *context, size_t task, unsigned worker)
{
    struct job *job = context;
    struct fp_arena arena = job->arenas[worker];
    size_t count = job->run->pattern_count;
    for (size_t i = count * task / job->tasks; i < count * (task + 1) / job->tasks; i++)
        job->outlines[i] = fp_outline(job->run->trace, job->run->patterns[i], &job->meters[worker].sites, &arena);
    job->arenas[worker] = arena;
}

static void measure_step(const struct job *job, const struct fp_segment *segment, const struct fp_step *step,
                         struct fp_meter *meter)
{
    const struct fp_run *run = job->run;
    const struct fp_site *site = &run->trace->sites.at[step->site];
    struct fp_record record;
    if (site->traits & (FP_STRONG | FP_RANGED))
        fp_step_record(run, segment, step, &record);
    if (site->traits & FP_STRONG)
        fp_polls_see(&meter->polls, run->trace, &record, &meter->sites);
    if (fp_is_second_record(site, step) || !is_chosen(meter, step->site))
        return;
    if (site->traits & FP_STRONG)
        fp_contention_count(&meter->contention, &record);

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

static void end_epoch(struct fp_meter *meter, uint32_t site, uint64_t accesses)
{
    fp_histogram_count(&fp_tally_of(&meter->sites, site)->epoch_length, accesses, 1);
}

static void add_stretch(struct fp_meter *meter, struct warp_epochs *warp, const struct fp_stretch *stretch)
{
    if (stretch->epoch_ends) {
        end_epoch(meter, stretch->first_end_site, warp->accesses + stretch->leading);
        warp->ends += stretch->epoch_ends;
        warp->accesses = 0;
    }
    warp->accesses += stretch->trailing;
    warp->last_site = stretch->last_site;
}

static void measure_block(const struct job *job, const struct fp_block *block, struct fp_meter *meter)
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
            FP_ASSERT(stretch->warp < FP_MAX_WARPS);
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
    fp_contention_end_block(&meter->totals.contention, &meter->contention);
    meter->totals.blocks++;
}

static void measure_blocks(void *context, size_t task, unsigned worker)
{
    struct job *job = context;
    size_t count = job->run->block_count;
    for (size_t i = count * task / job->tasks; i < count * (task + 1) / job->tasks; i++)
        measure_block(job, &job->run->blocks[i], &job->meters[worker]);
}

/* With one worker, this may run inside a task. Ends the run. */
static void measure_run(struct fp_run *run, struct fp_meter *meters, unsigned workers)
{
    struct job job = {.run = run, .meters = meters, .arenas = run->arenas};
    job.tasks = workers > 1 ? workers * TASKS_PER_WORKER : 1;
    job.outlines = fp_arena_take(run->arenas, run->pattern_count, sizeof *job.outlines);
    fp_parallel(job.tasks, outline_patterns, &job);
    fp_parallel(job.tasks, measure_blocks, &job);
    fp_run_free(run);
}

static void measure_piece(void *meters, struct fp_run *run, size_t index, unsigned worker)
{
    (void)index;
    measure_run(run, (struct fp_meter *)meters + worker, 1);
}

static bool measure_whole(struct fp_meter *meters, unsigned workers, const struct fp_trace *trace, uint32_t launch,
                          struct fp_error *err)
{
    struct fp_run run;
    if (!fp_run_load(trace, launch, &run, err))
        return false;
    measure_run(&run, meters, workers);
    return true;
}

static bool measure_on_all_threads(struct fp_meter *sum, const struct fp_trace *trace, uint32_t launch,
                                   struct fp_error *err)
{
    unsigned workers = fp_workers();
    struct fp_meter *meters = FP_NEW(meters, workers);
    for (unsigned i = 0; i < workers; i++)
        fp_meter_init(&meters[i], sum->options);
    bool ok = fp_fits_whole(&trace->launches.at[launch]) ? measure_whole(meters, workers, trace, launch, err)
                                                         : fp_each_piece_of(trace, launch, measure_piece, meters, err);
    for (unsigned i = 0; i < workers; i++) {
        fp_totals_take(&sum->totals, &meters[i].totals);
        fp_site_tallies_take(&sum->sites, &meters[i].sites);
        fp_meter_free(&meters[i]);
    }
    free(meters);
    return ok;
}

static void drop_unchosen_sites(struct fp_meter *meter)
{
    struct fp_site_tallies all = meter->sites;
    meter->sites = (struct fp_site_tallies){0};
    FP_EACH (item, all.items)
        if (is_chosen(meter, item->site))
            fp_tally_add(fp_tally_of(&meter->sites, item->site), &item->tally);
    fp_site_tallies_free(&all);
}

bool fp_measure_launch(struct fp_meter *meter, const struct fp_trace *trace, uint32_t launch, struct fp_error *err)
{
    const struct fp_launch_entry *entry = &trace->launches.at[launch];
    if (!(entry->records < FP_SMALL_LAUNCH ? measure_whole(meter, 1, trace, launch, err)
                                           : measure_on_all_threads(meter, trace, launch, err)))
        return false;
    if (meter->options->sites)
        drop_unchosen_sites(meter);
    struct fp_totals *totals = &meter->totals;
    FP_EACH (item, meter->sites.items) {
        fp_polls_confirm(&trace->sites.at[item->site], &item->tally);
        fp_tally_add(&totals->tally, &item->tally);
    }
    struct fp_footprint_size size = fp_footprint_size(&totals->footprint);
    totals->launches = 1;
    totals->private_words = size.private;
    totals->read_only_words = size.read_only;
    totals->shared_words = size.shared;
    fp_contention_end_launch(&totals->contention);
    for (uint32_t i = 0; entry->end && i < entry->end->counter_count; i++)
        fp_totals_count(totals, entry->end->counters[i].name, entry->end->counters[i].value);
    return true;
}

void fp_meter_init(struct fp_meter *meter, const struct fp_stats_options *options)
{
    *meter = (struct fp_meter){.options = options, .traffic = {.dram = options->dram, .totals = &meter->totals}};
}

void fp_meter_free(struct fp_meter *meter)
{
    fp_totals_free(&meter->totals);
    fp_site_tallies_free(&meter->sites);
    fp_traffic_free(&meter->traffic);
    fp_block_contention_free(&meter->contention);
    free(meter->polls.waits);
}

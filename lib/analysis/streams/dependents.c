/* Nearly all dependents wait first, or read only what nothing in flight writes. The summaries of early.h show that
 * from address ranges. Only a pair whose ranges meet gets the exact check. */
#include "lib/analysis/streams/dependents.h"

#include "lib/analysis/races/races.h"
#include "lib/analysis/streams/early.h"
#include "lib/analysis/streams/footprints.h"
#include "lib/analysis/streams/region.h"
#include "lib/support/search.h"

/* No GPU holds more launches at once. */
enum { MOST_IN_FLIGHT = 128 };

struct dependents {
    const struct fp_trace *trace;
    struct fp_host_order *order;
    struct fp_overlap_summary *summaries; /* for each launch; `sites.at` is NULL until it is made */
    struct fp_collector *findings;
    struct fp_error *err;
};

/* NULL if the trace is damaged. */
static const struct fp_overlap_summary *summary_of(struct dependents *job, uint32_t launch)
{
    struct fp_overlap_summary *summary = &job->summaries[launch];
    struct fp_loaded_launch loaded;
    if (summary->sites.at)
        return summary;
    if (!fp_launch_load(job->trace, launch, &loaded, job->err))
        return NULL;
    *summary = fp_summarize_overlap(&loaded);
    /* What an untraced launch waits for is unknown. */
    summary->triggers_before_wait &= loaded.run.block_count > 0;
    fp_launch_unload(&loaded);
    return summary;
}

static fp_ranges common_ranges(const struct fp_overlap_summary *prerequisite,
                               const struct fp_overlap_summary *dependent)
{
    fp_ranges common = {0};
    FP_EACH (b, dependent->sites) {
        if (b->early.first > b->early.last)
            continue;
        FP_EACH (a, prerequisite->sites)
            if ((a->writes || b->writes) && fp_ranges_meet(a->late, b->early))
                fp_ranges_append(&common, (struct fp_range){FP_MAX(a->late.first, b->early.first),
                                                            FP_MIN(a->late.last, b->early.last)});
    }
    fp_ranges_normalize(&common);
    return common;
}

struct words {
    struct fp_wordset touched, written;
};

/* The words in `common` that the launch's early or late sites really touch. */
static struct words words_of(const struct fp_loaded_launch *loaded, const struct fp_overlap_summary *summary,
                             bool early, const fp_ranges *common)
{
    struct words words = {.touched.shift = 2, .written.shift = 2};
    fp_footprints footprints = {0};
    struct fp_map by_site = {0};
    FP_EACH (site, summary->sites)
        *fp_map_slot(&by_site, site->site, 0) = (uint32_t)(site - summary->sites.at) + 1;
    fp_add_exact_footprints(&footprints, loaded, 0, common);
    FP_EACH (footprint, footprints) {
        const struct fp_site_overlap *site = &summary->sites.at[fp_map_get(&by_site, footprint->site, 0) - 1];
        if (!fp_ranges_meet(footprint->bytes, early ? site->early : site->late))
            continue;
        fp_wordset_add(&words.touched, footprint->bytes, NULL);
        if (footprint->writes)
            fp_wordset_add(&words.written, footprint->bytes, NULL);
    }
    fp_map_free(&by_site);
    free(footprints.at);
    return words;
}

/* `pair` is the prerequisite and then the dependent. */
static void check_exactly(struct dependents *job, const struct fp_loaded_launch pair[2], const fp_ranges *common)
{
    struct words words[2];
    struct fp_wordset candidates = {.shift = 2};
    for (int i = 0; i < 2; i++)
        words[i] = words_of(&pair[i], &job->summaries[pair[i].run.index], i, common);
    for (int i = 0; i < 2; i++)
        fp_wordset_add_common(&candidates, &words[i].written, &words[!i].touched);
    struct fp_block_set block_set;
    fp_block_set_init(&block_set, job->trace, &candidates);
    block_set.host = job->order;
    block_set.between = block_set.dependent = true;
    for (uint32_t i = 0; i < 2; i++) {
        fp_wordset_free(&words[i].touched);
        fp_wordset_free(&words[i].written);
        fp_block_set_add_launch(&block_set, (struct fp_launch_member){.loaded = &pair[i], .stream = i});
        for (size_t cluster = 0; cluster < pair[i].cluster_count; cluster++)
            fp_block_set_add_cluster(&block_set, cluster, NULL);
    }
    uint64_t *late_reads = FP_NEW(late_reads, pair[0].run.block_count);
    for (size_t i = 0; i < pair[0].run.block_count; i++)
        late_reads[i] = fp_late_reads_from(&pair[0], block_set.blocks.at[i].block);
    block_set.late_reads = late_reads;
    if (!fp_wordset_empty(&candidates)) {
        fp_check_block_set(&block_set, false, job->findings);
        fp_pin_for_other_launches(&pair[0], job->findings);
        fp_pin_for_other_launches(&pair[1], job->findings);
    }
    free(late_reads);
    fp_block_set_free(&block_set);
    fp_wordset_free(&candidates);
}

/* Both have summaries. */
static bool check_pair(struct dependents *job, uint32_t prerequisite, uint32_t dependent)
{
    fp_ranges common = common_ranges(&job->summaries[prerequisite], &job->summaries[dependent]);
    struct fp_loaded_launch pair[2];
    bool ok = true;
    if (common.count && (ok = fp_launch_load(job->trace, prerequisite, &pair[0], job->err))) {
        if ((ok = fp_launch_load(job->trace, dependent, &pair[1], job->err))) {
            check_exactly(job, pair, &common);
            fp_launch_unload(&pair[1]);
        }
        fp_launch_unload(&pair[0]);
    }
    free(common.at);
    return ok;
}

/* The launches that may still run when a dependent starts. */
struct in_flight {
    uint32_t launches[MOST_IN_FLIGHT];
    size_t count;
};

/* Adds those of a launch's prerequisites that have not ended by `start`. */
static void add_prerequisites(struct dependents *job, uint32_t launch, fp_node start, struct in_flight *in_flight)
{
    struct fp_host_order *order = job->order;
    size_t i;
    FP_LOWER_BOUND(i, order->dependencies.count, order->dependencies.at[i].launch < launch);
    for (; i < order->dependencies.count && order->dependencies.at[i].launch == launch; i++) {
        uint32_t prerequisite = order->dependencies.at[i].prerequisite;
        bool known = fp_graph_reaches(&order->graph, order->nodes[job->trace->launches.at[prerequisite].event], start);
        for (size_t n = 0; n < in_flight->count; n++)
            known |= in_flight->launches[n] == prerequisite;
        if (!known && in_flight->count < MOST_IN_FLIGHT)
            in_flight->launches[in_flight->count++] = prerequisite;
    }
}

static bool has_early_access(const struct fp_overlap_summary *summary)
{
    FP_EACH (site, summary->sites)
        if (site->early.first <= site->early.last)
            return true;
    return false;
}

static bool check_dependent(struct dependents *job, const struct fp_dependency *dependency)
{
    const struct fp_overlap_summary *summary = summary_of(job, dependency->launch);
    if (!summary || !has_early_access(summary))
        return summary;
    struct in_flight in_flight = {.count = 0};
    add_prerequisites(job, dependency->launch, dependency->start, &in_flight);
    for (size_t i = 0; i < in_flight.count; i++) {
        summary = summary_of(job, in_flight.launches[i]);
        if (!summary || !check_pair(job, in_flight.launches[i], dependency->launch))
            return false;
        if (summary->triggers_before_wait)
            add_prerequisites(job, in_flight.launches[i], dependency->start, &in_flight);
    }
    return true;
}

bool fp_check_dependents(struct fp_host_order *order, const struct fp_launch_result *launches,
                         struct fp_collector *findings, struct fp_error *err)
{
    if (!order->dependencies.count)
        return true;
    struct dependents job = {.trace = findings->trace, .order = order, .findings = findings, .err = err};
    FP_NEW(job.summaries, job.trace->launches.count);
    bool ok = true;
    FP_EACH (dependency, order->dependencies) {
        bool first_of_launch = dependency == order->dependencies.at || dependency[-1].launch != dependency->launch;
        if (ok && first_of_launch && launches[dependency->launch].analyzed)
            ok = check_dependent(&job, dependency);
    }
    for (size_t i = 0; i < job.trace->launches.count; i++)
        free(job.summaries[i].sites.at);
    free(job.summaries);
    return ok;
}

#include "cmd/checking.h"

#include "lib/text/kernel.h"

#include <fnmatch.h>
#include <inttypes.h>

enum { KERNEL = CLI_KERNEL, LAUNCH, SPACE, CATEGORY, FIRST, SPECULATIVE, CHECK_LANES, SHARD, THREADS, MEMORY_LIMIT };
enum { MOST_SHARDS = 1000000 };

const struct cli_option cli_checking_options[] = {
    {"kernel", KERNEL, "GLOB", "check only kernels of that name; may be repeated"},
    {"launch", LAUNCH, "RANGES", "check only these launches, from 0: 3 or 0-9,20-"},
    {"space", SPACE, "global|shared|tensor", "report only races and faults in that memory"},
    {"category", CATEGORY, "race|fault|advice", "report only findings of that category"},
    {"first", FIRST, NULL, "stop after the first launch with a race"},
    {"speculative", SPECULATIVE, NULL, "add advice that may not be safe, marked as such"},
    {"check-lanes", CHECK_LANES, NULL, "in Accel-Sim traces, report races within a warp too"},
    {"shard", SHARD, "I/N", "do share I of N, for merge; I runs 0..N-1 or 1..N"},
    {"threads", THREADS, "N", "use N threads (default: one for each processor)"},
    {"memory-limit", MEMORY_LIMIT, "SIZE", CLI_MEMORY_LIMIT_HELP},
    {0}};

static void add_launch_ranges(struct cli_checking *checking, const char *value)
{
    char *copy = fp_copy_string(value);
    for (char *rest = copy, *last; (last = strsep(&rest, ","));) {
        const char *first = strsep(&last, "-");
        struct cli_launch_range range = {cli_number("--launch", first, 0, UINT32_MAX), UINT32_MAX};
        if (!last || *last)
            range.last = last ? cli_number("--launch", last, range.first, UINT32_MAX) : range.first;
        FP_PUSH(checking->launches) = range;
    }
    free(copy);
}

/* Shard N is shard 0, so that a job array may count from 0 or from 1. */
static void set_shard(struct fp_analysis_options *options, const char *value)
{
    const char *slash = strchr(value, '/');
    if (!slash)
        cli_usage_error("--shard takes I/N, such as 0/8, not '%s'", value);
    char *index = fp_format("%.*s", (int)(slash - value), value);
    options->shards = (uint32_t)cli_number("--shard's N", slash + 1, 1, MOST_SHARDS);
    options->shard = (uint32_t)cli_number("--shard's I", index, 0, options->shards) % options->shards;
    free(index);
}

/* Local memory is never checked. */
static enum fp_space choose_space(const char *value)
{
    const char *names[FP_SPACES];
    memcpy(names, fp_space_names, sizeof names);
    names[FP_SPACE_LOCAL] = NULL;
    return cli_choice("--space", value, names, FP_SPACES);
}

bool cli_checking_option(struct cli_checking *checking, int key, const char *value)
{
    if (key == KERNEL)
        FP_PUSH(checking->kernels) = value;
    else if (key == LAUNCH)
        add_launch_ranges(checking, value);
    else if (key == SPACE)
        checking->filters.space = choose_space(value);
    else if (key == CATEGORY)
        checking->filters.category = cli_choice("--category", value, fp_category_names, FP_CATEGORIES);
    else if (key == FIRST)
        checking->options.first = true;
    else if (key == SPECULATIVE)
        checking->options.speculative = true;
    else if (key == CHECK_LANES)
        checking->options.check_lanes = true;
    else if (key == SHARD)
        set_shard(&checking->options, value);
    else if (key == THREADS)
        cli_threads(value);
    else if (key == MEMORY_LIMIT)
        cli_memory_limit(value);
    else
        return false;
    return true;
}

static bool names_kernel(const char *glob, const char *symbol)
{
    char *name = fp_kernel_name(symbol);
    bool matches = fnmatch(glob, symbol, 0) == 0 || fp_kernel_matches(glob, name);
    free(name);
    return matches;
}

static bool kernel_chosen(const struct cli_checking *checking, const char *symbol)
{
    FP_EACH (glob, checking->kernels)
        if (names_kernel(*glob, symbol))
            return true;
    return !checking->kernels.count;
}

static bool launch_chosen(const struct cli_checking *checking, size_t launch)
{
    FP_EACH (range, checking->launches)
        if (range->first <= launch && launch <= range->last)
            return true;
    return !checking->launches.count;
}

bool *cli_launches_to_skip(const struct cli_checking *checking, const struct fp_trace *trace)
{
    bool *kernels = fp_alloc(trace->kernels.count, sizeof(bool)), *skip = fp_alloc(trace->launches.count, sizeof(bool));
    for (size_t i = 0; i < trace->kernels.count; i++)
        kernels[i] =
            (!checking->only_kernels || checking->only_kernels[i]) && kernel_chosen(checking, trace->kernels.at[i]);
    for (size_t i = 0; i < trace->launches.count; i++)
        skip[i] = !kernels[trace->launches.at[i].kernel] || !launch_chosen(checking, i);
    free(kernels);
    return skip;
}

void cli_note_launches(struct cli_filter_uses *uses, const struct fp_trace *trace)
{
    uses->most_launches = FP_MAX(uses->most_launches, trace->launches.count);
    FP_EACH (symbol, trace->kernels)
        fp_intern(&uses->symbols, *symbol, strlen(*symbol));
}

/* A filter that stands alone needs no entry: the report then says that no launch was checked. */
void cli_note_idle_filters(const struct cli_checking *checking, const struct cli_filter_uses *uses,
                           struct fp_report *pool)
{
    FP_EACH (glob, checking->kernels) {
        bool used = checking->kernels.count == 1;
        FP_EACH (symbol, uses->symbols.items)
            used = used || names_kernel(*glob, symbol->bytes);
        if (!used)
            FP_PUSH(pool->unchecked) = (struct fp_unchecked){
                FP_DOUBT_NO_MATCH,
                .detail =
                    fp_store_format(&pool->store, "--kernel %s matches no kernel; 'fencepost info' lists them", *glob)};
    }
    FP_EACH (range, checking->launches)
        if (checking->launches.count > 1 && range->first >= uses->most_launches)
            FP_PUSH(pool->unchecked) = (struct fp_unchecked){
                FP_DOUBT_NO_MATCH,
                .detail = fp_store_format(&pool->store, "--launch %" PRIu64 " is past the last launch", range->first)};
}

static void show_progress(uint64_t done, uint64_t total)
{
    cli_progress("analyzing", done, total, "records");
}

bool cli_check_trace(const struct cli_checking *checking, const struct fp_trace *trace, struct fp_report *pool,
                     struct fp_error *err)
{
    bool *skip = cli_launches_to_skip(checking, trace);
    struct fp_analysis_options options = checking->options;
    options.skip = skip;
    options.no_advice |= checking->filters.category && checking->filters.category != FP_CATEGORY_ADVICE;
    options.progress = show_progress;
    struct fp_result result;
    bool ok = fp_analyze(trace, &options, &result, err);
    if (ok) {
        struct fp_report draft;
        ok = fp_draft_report(trace, &options, &result, &checking->filters, &draft, err);
        fp_result_free(&result);
        ok = ok && fp_report_add(pool, &draft, trace->name, err);
        fp_report_free(&draft);
    }
    free(skip);
    cli_progress_end();
    return ok;
}

void cli_checking_free(struct cli_checking *checking)
{
    free(checking->kernels.at);
    free(checking->launches.at);
}

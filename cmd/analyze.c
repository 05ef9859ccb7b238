#include "cmd/analyze.h"

#include "lib/input/open.h"
#include "lib/stats/stats.h"

static void show_progress(uint64_t done, uint64_t total)
{
    cli_progress("gathering statistics", done, total, "records");
}

struct analysis {
    const struct cli_checking *checking;
    struct fp_report pool;
    struct cli_filter_uses uses;
    bool temporary_traces;
    struct fp_html_statistics *statistics; /* NULL if the format has none */
};

/* The report stands without them, so a failure is only noted. */
static void add_statistics(struct analysis *analysis, const struct fp_trace *trace)
{
    bool *skip = cli_launches_to_skip(analysis->checking, trace);
    cJSON *statistics = NULL;
    struct fp_error err;
    bool ok = fp_stats(trace, &(struct fp_stats_options){.skip = skip, .progress = show_progress}, &statistics, &err);
    fp_html_add_statistics(analysis->statistics, trace->name, ok ? statistics : NULL, ok ? NULL : err.message);
    if (ok)
        cJSON_Delete(statistics);
    cli_progress_end();
    free(skip);
}

/* Such as that of a parent process, which only asked how many devices there are. */
static bool shows_no_work(const struct fp_trace *trace)
{
    bool no_work = !trace->cut_short;
    FP_EACH (event, trace->events)
        no_work &= event->type != FP_EVENT_LAUNCH && event->type != FP_EVENT_GAP && event->type != FP_EVENT_COPY &&
                   (event->type != FP_EVENT_END || !event->end.abnormal);
    return no_work;
}

/* `optional`: other traces speak for the same run. */
static bool add_trace(struct analysis *analysis, const char *path, bool optional, struct fp_error *err)
{
    struct fp_trace *trace;
    if (!fp_input_open(path, &trace, err))
        return false;
    if (analysis->temporary_traces) {
        const char *base = fp_base_name(trace->name);
        memmove(trace->name, base, strlen(base) + 1);
    }
    cli_note_launches(&analysis->uses, trace);
    bool wanted = !optional || !shows_no_work(trace);
    bool ok = !wanted || cli_check_trace(analysis->checking, trace, &analysis->pool, err);
    if (ok && wanted && analysis->statistics)
        add_statistics(analysis, trace);
    fp_trace_close(trace);
    return ok;
}

bool cli_report_on_traces(const struct cli_checking *checking, struct cli_reporting *reporting, char *const *paths,
                          int *status, struct fp_error *err)
{
    reporting->one_shard = checking->options.shards > 1;
    struct fp_html_statistics statistics = {0};
    struct analysis analysis = {checking, .temporary_traces = reporting->temporary_traces,
                                .statistics = reporting->format == CLI_HTML ? &statistics : NULL};
    bool ok = true;
    for (; ok && *paths; paths++)
        ok = add_trace(&analysis, *paths, reporting->one_program && (paths[1] || analysis.pool.inputs), err);
    cli_note_idle_filters(checking, &analysis.uses, &analysis.pool);
    ok = ok && cli_write_report(reporting, &analysis.pool, analysis.statistics, status, err);
    fp_html_statistics_free(&statistics);
    fp_interner_free(&analysis.uses.symbols);
    fp_report_free(&analysis.pool);
    return ok;
}

static int run(int argc, char **argv)
{
    struct cli_checking checking = {0};
    struct cli_reporting reporting = cli_reporting_defaults(CLI_JSON, CLI_FORMATS);
    const char *value;
    for (int key; (key = cli_next_option(argc, argv, &value));)
        if (!cli_checking_option(&checking, key, value))
            cli_reporting_option(&reporting, key, value);
    char *const *paths = cli_trace_operands(&reporting, argc, argv, argc);

    struct fp_error err;
    int status = CLI_FAILED;
    bool ok =
        cli_reporting_start(&reporting, &err) && cli_report_on_traces(&checking, &reporting, paths, &status, &err);
    cli_checking_free(&checking);
    return cli_reporting_end(&reporting, ok, status, &err);
}

const struct cli_verb cli_analyze = {
    .name = "analyze",
    .summary = "Report data races, faults, and fences that are wider than needed",
    .operands = "[TRACE]...",
    .examples = "  fencepost analyze --format text app.fpt\n"
                "  fencepost analyze --baseline main.json -o new.json small.fpt large.fpt\n",
    .details = "TRACE is a .fpt file, JSON Lines, an Accel-Sim list, kernel file or folder, or -.\n"
               "Several traces give one report. The default is all that record writes without -o.\n" CLI_EXIT_STATUSES,
    .options = cli_reporting_options,
    .shared_options = cli_checking_options,
    .run = run,
};

#include "cmd/analyze.h"

#include "lib/input/open.h"
#include "lib/stats/stats.h"

static void show_progress(uint64_t done, uint64_t total)
{
    cli_progress("gathering statistics", done, total, "records");
}

static bool add_statistics(const struct cli_checking *checking, const struct fp_trace *trace, cJSON *list,
                           struct fp_error *err)
{
    bool *skip = cli_launches_to_skip(checking, trace);
    cJSON *statistics;
    bool ok = fp_stats(trace, &(struct fp_stats_options){.skip = skip, .progress = show_progress}, &statistics, err);
    if (ok) {
        cJSON *entry = fp_json_append(list, cJSON_CreateObject());
        fp_json_add_text(entry, "trace", trace->name);
        fp_json_add(entry, "statistics", statistics);
    }
    cli_progress_end();
    free(skip);
    return ok;
}

/* `statistics` is NULL if the format has none. */
static bool add_trace(const struct cli_checking *checking, const char *path, struct fp_report *pool, cJSON *statistics,
                      struct fp_error *err)
{
    struct fp_trace *trace;
    if (!fp_input_open(path, &trace, err))
        return false;
    bool ok = cli_check_trace(checking, trace, pool, err) &&
              (!statistics || add_statistics(checking, trace, statistics, err));
    fp_trace_close(trace);
    return ok;
}

bool cli_report_on_traces(const struct cli_checking *checking, struct cli_reporting *reporting, char *const *paths,
                          int *status, struct fp_error *err)
{
    reporting->one_shard = checking->options.shards > 1;
    struct fp_report pool = {0};
    cJSON *statistics = reporting->format == CLI_HTML ? cJSON_CreateArray() : NULL;
    bool ok = true;
    for (; ok && *paths; paths++)
        ok = add_trace(checking, *paths, &pool, statistics, err);
    ok = ok && cli_write_report(reporting, &pool, statistics, status, err);
    cJSON_Delete(statistics);
    fp_report_free(&pool);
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
    .summary = "Report data races, and fences that are wider than needed",
    .operands = "[TRACE]...",
    .examples = "  fencepost analyze --format text app.fpt\n"
                "  fencepost analyze --baseline main.json -o new.json small.fpt large.fpt\n",
    .details =
        "TRACE is a .fpt file, JSON Lines, an Accel-Sim list, kernel file or folder, or -.\n"
        "Several traces give one report. The default is the one that record writes without -o.\n" CLI_EXIT_STATUSES,
    .options = cli_reporting_options,
    .shared_options = cli_checking_options,
    .run = run,
};

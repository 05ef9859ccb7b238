#include "lib/stats/stats.h"
#include "cmd/checking.h"
#include "cmd/reporting.h"
#include "lib/input/open.h"
#include "lib/io/digits.h"
#include "lib/render/phrases.h"
#include "lib/render/stats/launches.h"
#include "lib/render/stats/stats.h"
#include "lib/report/draft/draft.h"
#include "lib/report/json/json.h"

enum { BY = CLI_OWN_KEYS, STREAM, LINE, DRAM, THREADS, MEMORY_LIMIT };

struct request {
    enum fp_stats_format format;
    bool has_stream;
    enum fp_stats_group by;
    uint64_t stream;
    char *file; /* of --line */
    uint32_t line;
    struct fp_dram_model dram;
    struct cli_checking chosen;
    struct cli_reporting reporting;
    struct fp_report inventory;
};

static void take_line(struct request *request, const char *value)
{
    const char *colon = strrchr(value, ':');
    if (!colon)
        cli_usage_error("--line takes FILE:LINE, not '%s'", value);
    request->line = (uint32_t)cli_number("--line's LINE", colon + 1, 0, UINT32_MAX);
    free(request->file);
    request->file = fp_format("%.*s", (int)(colon - value), value);
}

static bool *sites_on_line(const struct request *request, const struct fp_trace *trace)
{
    bool *chosen = fp_alloc(trace->sites.count, sizeof *chosen);
    for (size_t i = 0; i < trace->sites.count; i++) {
        const struct fp_frame *frame = fp_site_frame(&trace->sites.at[i]);
        const char *file = frame && frame->line == request->line ? frame->file : NULL;
        while (file && strcmp(file, request->file) != 0)
            file = (file = strchr(file, '/')) ? file + 1 : NULL;
        chosen[i] = file;
    }
    return chosen;
}

static void take_option(struct request *request, int key, const char *value)
{
    static const char *const formats[] = {"json", "table", "perfetto", "text"};
    static const char *const groups[FP_STATS_GROUPS] = {"stream", "kernel", "launch", "line"};
    struct fp_error err;
    if (key == CLI_FORMAT) {
        unsigned format = cli_choice("--format", value, formats, FP_COUNT(formats));
        request->format = format > FP_STATS_PERFETTO ? FP_STATS_TABLE : format;
    } else if (key == BY) {
        request->by = cli_choice("--by", value, groups, FP_COUNT(groups));
    } else if (key == STREAM) {
        if (fp_scan_integer(value, &request->stream) != value + strlen(value))
            cli_usage_error("--stream takes a stream's number, not '%s'", value);
        request->has_stream = true;
    } else if (key == LINE) {
        take_line(request, value);
    } else if (key == DRAM) {
        if (!fp_dram_configure(&request->dram, value, &err))
            cli_usage_error("--dram: %s", err.message);
    } else if (key == THREADS) {
        cli_threads(value);
    } else if (key == MEMORY_LIMIT) {
        cli_memory_limit(value);
    } else if (!cli_checking_option(&request->chosen, key, value)) {
        cli_reporting_option(&request->reporting, key, value);
    }
}

static void show_progress(uint64_t done, uint64_t total)
{
    cli_progress("measuring", done, total, "records");
}

static bool measure(struct request *request, const struct fp_trace *trace, struct fp_launch_printer *printer,
                    cJSON **stats, struct fp_error *err)
{
    bool chooses = request->chosen.kernels.count || request->chosen.launches.count;
    bool *skip = chooses ? cli_launches_to_skip(&request->chosen, trace) : NULL;
    bool *sites = request->file ? sites_on_line(request, trace) : NULL;
    struct fp_stats_options options = {.skip = skip,
                                       .stream = request->has_stream ? &request->stream : NULL,
                                       .sites = sites,
                                       .dram = &request->dram,
                                       .take_launch = printer ? fp_print_launch : NULL,
                                       .context = printer,
                                       .progress = show_progress};
    bool ok = fp_stats(trace, &options, stats, err) && fp_draft_inventory(trace, &request->inventory, err);
    cli_progress_end();
    if (ok)
        fp_json_add(*stats, "unrecorded", fp_unchecked_tree(&request->inventory.unchecked));
    if (ok && (chooses || request->has_stream) && !fp_json_first(fp_json_get(*stats, "streams")))
        ok = fp_fail(err, "%s: no launch matches the options; 'fencepost info' lists the launches and their streams",
                     trace->name);
    if (ok && sites && !fp_json_first(fp_json_get(*stats, "lines")))
        ok = fp_fail(err, "%s: nothing ran at %s:%u; --by line lists the lines", trace->name, request->file,
                     request->line);
    free(sites);
    free(skip);
    return ok;
}

/* JSON shows one grouping by leaving the others out. */
static void keep_grouping(cJSON *stats, enum fp_stats_group by)
{
    static const char *const keys[FP_STATS_GROUPS] = {"streams", "kernels", "launches", "lines"};
    for (enum fp_stats_group group = 0; by != FP_STATS_GROUPS && group < FP_STATS_GROUPS; group++)
        if (group != by)
            fp_json_remove(stats, keys[group]);
}

static bool write_stats(struct request *request, const struct fp_trace *trace, cJSON **stats, struct fp_error *err)
{
    FILE *out = request->reporting.page.out;
    struct fp_launch_printer printer = {.out = out, .format = request->format, .trace_name = trace->name};
    bool every_launch = request->format == FP_STATS_PERFETTO || request->by == FP_BY_LAUNCH;
    bool ok = measure(request, trace, every_launch ? &printer : NULL, stats, err);
    if (ok && request->format == FP_STATS_JSON)
        keep_grouping(*stats, request->by);
    if (every_launch)
        fp_launch_printer_end(&printer, ok ? *stats : NULL);
    else if (ok && request->format == FP_STATS_JSON)
        fp_json_print(out, *stats);
    else if (ok)
        fp_render_stats_table(out, *stats, request->by);
    fflush(out);
    return ok;
}

static int tell_unrecorded(const fp_unchecked_list *unrecorded)
{
    if (!unrecorded->count)
        return CLI_CLEAN;
    char *phrase = fp_phrase_unchecked(unrecorded->at);
    cli_message("the statistics are incomplete: %s%s", phrase,
                unrecorded->count > 1 ? "; 'fencepost info' lists more" : "");
    free(phrase);
    return CLI_UNCHECKED;
}

static int run(int argc, char **argv)
{
    struct request request = {
        .by = FP_STATS_GROUPS, .dram = fp_default_dram, .reporting = cli_reporting_defaults(CLI_JSON, 0)};
    const char *value;
    for (int key; (key = cli_next_option(argc, argv, &value));)
        take_option(&request, key, value);
    const char *path = *cli_trace_operands(&request.reporting, argc, argv, 1);

    struct fp_error err;
    struct fp_trace *trace = NULL;
    cJSON *stats = NULL;
    bool ok = cli_reporting_start(&request.reporting, &err) && fp_input_open(path, &trace, &err) &&
              write_stats(&request, trace, &stats, &err);
    int status = ok ? tell_unrecorded(&request.inventory.unchecked) : CLI_FAILED;
    cJSON_Delete(stats);
    fp_report_free(&request.inventory);
    fp_trace_close(trace);
    free(request.file);
    cli_checking_free(&request.chosen);
    return cli_reporting_end(&request.reporting, ok, status, &err);
}

static const struct cli_option options[] = {
    {"format", CLI_FORMAT, "FORMAT", "json (the default), table or perfetto"},
    CLI_OUTPUT_OPTION,
    {"by", BY, "GROUP", "show only this grouping, in full: stream, kernel, launch or line"},
    {"stream", STREAM, "ID", "cover only that stream"},
    {"kernel", CLI_KERNEL, "GLOB", "cover only kernels of that name; may be repeated"},
    {"launch", CLI_LAUNCH, "RANGES", "cover only these launches, from 0: 3 or 0-9,20-"},
    {"line", LINE, "FILE:LINE", "cover only that source line; FILE may be the end of a path"},
    {"dram", DRAM, "MAPPING", "the DRAM model (default: channels=32,banks=16,interleave=256,row=1024)"},
    {"threads", THREADS, "N", "use N threads (default: one for each processor)"},
    {"memory-limit", MEMORY_LIMIT, "SIZE", CLI_MEMORY_LIMIT_HELP},
    {0},
};

const struct cli_verb cli_stats = {
    .name = "stats",
    .summary = "Give memory statistics by launch, kernel, stream and source line",
    .operands = "[TRACE]",
    .examples = "  fencepost stats --format table app.fpt\n"
                "  fencepost stats app.fpt | jq '.lines | max_by(.bank_conflicts)'\n"
                "  fencepost stats --format perfetto -o timeline.json app.fpt\n",
    .details = "Exit status: 0; 2 for bad usage or unreadable input; 3 if something went unrecorded.\n",
    .options = options,
    .run = run,
};

#include "cmd/reporting.h"

#include "lib/input/open.h"
#include "lib/render/phrases.h"
#include "lib/report/json/json.h"
#include "lib/report/suppress.h"
#include "lib/tracer/recorder/recorder.h"

#include <getopt.h>
#include <unistd.h>

const struct cli_option cli_reporting_options[] = {
    {"format", CLI_FORMAT, "json|text|sarif|html", "the default is json"},
    CLI_OUTPUT_OPTION,
    CLI_FAIL_ON_OPTION,
    {"baseline", CLI_BASELINE, "FILE", "fail only on findings that this report lacks"},
    {"suppressions", CLI_SUPPRESSIONS, "FILE", "hide findings that its rules match; may be repeated"},
    CLI_SOURCE_ROOT_OPTION,
    {0}};

struct cli_reporting cli_reporting_defaults(enum cli_format format, enum cli_format format_count)
{
    return (struct cli_reporting){.format = format, .format_count = format_count, .fail_on = FP_WARNING, .path = "-"};
}

void cli_reporting_option(struct cli_reporting *reporting, int key, const char *value)
{
    static const char *const formats[CLI_FORMATS] = {"json", "text", "sarif", "html"};
    static const char *const levels[FP_SEVERITIES + 1] = {"error", "warning", "note", "never"};
    if (key == CLI_FORMAT)
        reporting->format = cli_choice("--format", value, formats, reporting->format_count);
    else if (key == CLI_FAIL_ON)
        reporting->fail_on = cli_choice("--fail-on", value, levels, FP_COUNT(levels));
    else if (key == CLI_SOURCE_ROOT)
        reporting->source_root = value;
    else if (key == CLI_BASELINE)
        reporting->baseline_path = value;
    else if (key == CLI_SUPPRESSIONS)
        FP_PUSH(reporting->suppression_paths) = value;
    else if (key == 'o')
        reporting->path = value;
}

void cli_protect_input(const struct cli_reporting *reporting, const char *path)
{
    if (fp_output_replaces(reporting->path, path))
        cli_usage_error("%s is an input, and -o would replace it", reporting->path);
}

char *const *cli_trace_operands(const struct cli_reporting *reporting, int argc, char **argv, int most)
{
    static char *const fallback[] = {FP_DEFAULT_TRACE, NULL};
    if (optind == argc && access(FP_DEFAULT_TRACE, F_OK) != 0)
        cli_usage_error("name a trace: there is no " FP_DEFAULT_TRACE " here");
    if (argc - optind > most)
        cli_usage_error("name one trace");
    char *const *paths = optind == argc ? fallback : argv + optind;
    for (char *const *path = paths; *path; path++)
        cli_protect_input(reporting, *path);
    return paths;
}

static bool wants_color(FILE *out)
{
    const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return !(no_color && *no_color) && !(terminal && strcmp(terminal, "dumb") == 0) && isatty(fileno(out));
}

bool cli_reporting_start(struct cli_reporting *reporting, struct fp_error *err)
{
    FP_EACH (path, reporting->suppression_paths) {
        cli_protect_input(reporting, *path);
        if (!fp_suppressions_load(*path, &reporting->rules, err))
            return false;
    }
    if (reporting->baseline_path)
        cli_protect_input(reporting, reporting->baseline_path);
    if ((reporting->baseline_path && !fp_report_load(reporting->baseline_path, &reporting->baseline, err)) ||
        !fp_sources_open(reporting->source_root, &reporting->sources, err) || !fp_spare_traces(reporting->path, err) ||
        !fp_output_open(reporting->path, &reporting->output, err))
        return false;
    FILE *out = reporting->output.file;
    reporting->page = (struct fp_page){.out = out, .sources = &reporting->sources, .color = wants_color(out)};
    return true;
}

int cli_verdict(const struct cli_reporting *reporting, const fp_finding_list *findings,
                const fp_unchecked_list *unchecked)
{
    if (unchecked->count && !reporting->one_shard &&
        (reporting->format != CLI_TEXT || reporting->output.file != stdout)) {
        char *phrase = fp_phrase_unchecked(unchecked->at);
        cli_message("the check is incomplete: %s%s", phrase, unchecked->count > 1 ? "; the report lists more" : "");
        free(phrase);
    }
    if (fp_findings_reach(findings, reporting->fail_on))
        return CLI_FINDINGS;
    return unchecked->count ? CLI_UNCHECKED : CLI_CLEAN;
}

/* A shard sees only some findings, so it cannot tell. Text shows them itself. */
static void warn_of_unused_suppressions(const struct cli_reporting *reporting, const struct fp_report *report)
{
    if (reporting->format == CLI_TEXT || fp_report_is_sharded(report))
        return;
    FP_EACH (entry, report->suppressions)
        if (!entry->matched)
            cli_message("%s:%" PRIu64 ": unused suppression: %s", entry->file, entry->line, entry->rule);
}

static void render(struct cli_reporting *reporting, const struct fp_report *report, const cJSON *statistics)
{
    if (reporting->format == CLI_TEXT)
        fp_render_text(&reporting->page, report);
    else if (reporting->format == CLI_SARIF)
        fp_render_sarif(&reporting->page, report);
    else if (reporting->format == CLI_HTML)
        fp_render_html(&reporting->page, report, statistics);
    else
        fp_report_save(reporting->page.out, report);
    fflush(reporting->page.out);
}

bool cli_write_report(struct cli_reporting *reporting, struct fp_report *report, const cJSON *statistics, int *status,
                      struct fp_error *err)
{
    fp_report_finish(report);
    if (reporting->suppression_paths.count)
        fp_replace_suppressions(report, &reporting->rules);
    if (!fp_report_suppress(report, err))
        return false;
    if (reporting->baseline_path)
        fp_mark_baseline(report, &reporting->baseline, reporting->fail_on);
    render(reporting, report, statistics);
    warn_of_unused_suppressions(reporting, report);
    *status = cli_verdict(reporting, &report->findings, &report->unchecked);
    return true;
}

int cli_reporting_end(struct cli_reporting *reporting, bool ok, int status, struct fp_error *err)
{
    ok = ok && fp_output_commit(&reporting->output, err);
    fp_output_abandon(&reporting->output);
    fp_sources_close(&reporting->sources);
    fp_report_free(&reporting->baseline);
    fp_report_free(&reporting->rules);
    free(reporting->suppression_paths.at);
    return ok ? status : cli_fail(err);
}

#include "cmd/reporting.h"

#include "lib/input/open.h"
#include "lib/io/path.h"
#include "lib/render/phrases.h"
#include "lib/report/json/json.h"
#include "lib/report/suppress.h"
#include "lib/tracer/recorder/recorder.h"

#include <getopt.h>
#include <glob.h>
#include <unistd.h>

enum { DEFAULT_PRINT_LIMIT = 20 };

static const char *const formats[CLI_FORMATS] = {"json", "text", "sarif", "html"};

const struct cli_option cli_reporting_options[] = {
    {"format", CLI_FORMAT, "json|text|sarif|html", "the default is json"},
    CLI_OUTPUT_OPTION,
    CLI_FAIL_ON_OPTION,
    {"baseline", CLI_BASELINE, "FILE", "fail only on findings that this report lacks"},
    {"suppressions", CLI_SUPPRESSIONS, "FILE", "hide findings that its rules match; may be repeated"},
    CLI_SOURCE_ROOT_OPTION,
    CLI_PRINT_LIMIT_OPTION,
    {0}};

struct cli_reporting cli_reporting_defaults(enum cli_format format, enum cli_format format_count)
{
    return (struct cli_reporting){.format = format,
                                  .format_count = format_count,
                                  .fail_on = FP_WARNING,
                                  .path = "-",
                                  .print_limit = DEFAULT_PRINT_LIMIT};
}

/* The format that a file's ending tells, or CLI_FORMATS. */
static enum cli_format format_told_by(const char *path)
{
    static const char *const endings[CLI_FORMATS] = {"*.json", "*.@(txt|text)", "*.sarif?(.json)", "*.@(html|htm)"};
    enum cli_format told = CLI_FORMATS;
    for (enum cli_format format = 0; format < CLI_FORMATS; format++)
        told = fp_name_matches(endings[format], path) ? format : told;
    return told;
}

void cli_reporting_option(struct cli_reporting *reporting, int key, const char *value)
{
    static const char *const levels[FP_SEVERITIES + 1] = {"error", "warning", "note", "never"};
    reporting->format_given |= key == CLI_FORMAT;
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
    else if (key == CLI_PRINT_LIMIT)
        reporting->print_limit = cli_number("--print-limit", value, 0, UINT32_MAX);
    else if (key == 'o')
        reporting->path = value;
    if (key == 'o' && !reporting->format_given && format_told_by(value) < reporting->format_count)
        reporting->format = format_told_by(value);
}

/* Every verb has text, and all but explain have JSON. */
static void refuse_misleading_ending(const struct cli_reporting *reporting)
{
    enum cli_format told = format_told_by(reporting->path);
    if (reporting->format_given)
        return;
    if (told < CLI_FORMATS && told > CLI_TEXT && told != reporting->format)
        cli_usage_error("%s is named as %s, which this command does not write", reporting->path, formats[told]);
    if (fp_name_matches("*.@(fpt|jsonl|gz|zst|xz|pdf|xml|csv)", reporting->path))
        cli_usage_error("%s is not named as this command's output is; choose another ending", reporting->path);
}

void cli_protect_input(const struct cli_reporting *reporting, const char *path)
{
    if (fp_output_replaces(reporting->path, path))
        cli_usage_error("%s is an input, and -o would replace it", reporting->path);
}

/* Each further process of a program has a trace of its own. */
static void find_default_traces(struct cli_reporting *reporting)
{
    if (access(FP_DEFAULT_TRACE, F_OK) != 0)
        cli_usage_error("name a trace: there is no " FP_DEFAULT_TRACE " here");
    FP_PUSH(reporting->default_traces) = fp_copy_string(FP_DEFAULT_TRACE);
    glob_t found = {0};
    glob("fencepost.[0-9]*.fpt", 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        FP_PUSH(reporting->default_traces) = fp_copy_string(found.gl_pathv[i]);
    globfree(&found);
}

char *const *cli_trace_operands(struct cli_reporting *reporting, int argc, char **argv, int most)
{
    if (argc - optind > most)
        cli_usage_error("name one trace");
    if (optind == argc) {
        find_default_traces(reporting);
        size_t count = reporting->default_traces.count;
        if (count > 1)
            cli_message("reading " FP_DEFAULT_TRACE " %s the traces of other processes, such as %s",
                        most == 1 ? "but not" : "and", reporting->default_traces.at[1]);
        FP_PUSH(reporting->default_traces) = NULL;
        reporting->one_program = true;
    }
    char *const *paths = optind == argc ? reporting->default_traces.at : argv + optind;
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
        !fp_sources_open(reporting->source_root, &reporting->sources, err) || !fp_spare_traces(reporting->path, err))
        return false;
    refuse_misleading_ending(reporting);
    if (!fp_output_open(reporting->path, &reporting->output, err))
        return false;
    FILE *out = reporting->output.file;
    reporting->page = (struct fp_page){.out = out,
                                       .sources = &reporting->sources,
                                       .color = wants_color(out),
                                       .print_limit = reporting->print_limit,
                                       .temporary_traces = reporting->temporary_traces};
    return true;
}

int cli_verdict(const struct cli_reporting *reporting, const fp_finding_list *findings,
                const fp_unchecked_list *unchecked)
{
    if (unchecked->count && !reporting->one_shard &&
        (reporting->format != CLI_TEXT || reporting->output.file != stdout)) {
        /* That no launch was checked follows from the others. */
        char *phrase =
            fp_phrase_unchecked(unchecked->at + (unchecked->count > 1 && unchecked->at->reason == FP_DOUBT_NO_KERNEL));
        cli_message("the check is incomplete: %s%s", phrase, unchecked->count > 1 ? "; the report lists more" : "");
        free(phrase);
    }
    if (fp_findings_reach(findings, reporting->fail_on))
        return CLI_FINDINGS;
    return unchecked->count ? CLI_UNCHECKED : CLI_CLEAN;
}

/* A shard sees only some findings, so it cannot tell. Text shows them itself. */
static void warn_of_suppressions(const struct cli_reporting *reporting, const struct fp_report *report)
{
    if (reporting->format == CLI_TEXT || fp_report_is_sharded(report))
        return;
    FP_EACH (entry, report->suppressions) {
        const char *level;
        char *phrase = fp_phrase_suppression(entry, &level);
        if (phrase)
            cli_message("%s:%" PRIu64 ": %s: %s", entry->file, entry->line, level, phrase);
        free(phrase);
    }
}

static void render(struct cli_reporting *reporting, const struct fp_report *report,
                   const struct fp_html_statistics *statistics)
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

bool cli_write_report(struct cli_reporting *reporting, struct fp_report *report,
                      const struct fp_html_statistics *statistics, int *status, struct fp_error *err)
{
    if (reporting->program_failure)
        FP_PUSH(report->unchecked) =
            (struct fp_unchecked){FP_DOUBT_PROGRAM_FAILED, .detail = reporting->program_failure};
    report->notes_fail = reporting->fail_on == FP_NOTE;
    fp_report_finish(report);
    if (reporting->suppression_paths.count)
        fp_replace_suppressions(report, &reporting->rules);
    if (!fp_report_suppress(report, err))
        return false;
    if (reporting->baseline_path)
        fp_mark_baseline(report, &reporting->baseline, reporting->fail_on);
    render(reporting, report, statistics);
    warn_of_suppressions(reporting, report);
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
    FP_EACH (path, reporting->default_traces)
        free(*path);
    free(reporting->default_traces.at);
    free(reporting->suppression_paths.at);
    return ok ? status : cli_fail(err);
}

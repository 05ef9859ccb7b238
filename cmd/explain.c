#include "cmd/checking.h"
#include "cmd/reporting.h"
#include "lib/input/open.h"
#include "lib/render/phrases.h"
#include "lib/report/json/json.h"

#include <getopt.h>

enum { EPOCHS = CLI_OWN_KEYS, REPORT };
enum { DEFAULT_EPOCHS = 2 };

struct request {
    struct cli_checking checking;
    struct cli_reporting reporting;
    struct fp_query query;
    const char *report_path; /* or NULL */
    uint64_t reach;
};

struct answer {
    struct fp_report report;
    fp_report_items items;
};

static void answer_free(struct answer *answer)
{
    free(answer->items.at);
    fp_report_free(&answer->report);
    *answer = (struct answer){0};
}

static bool analyze(const struct request *request, const struct cli_checking *checking, const struct fp_trace *trace,
                    struct answer *answer, struct fp_error *err)
{
    if (!cli_check_trace(checking, trace, &answer->report, err))
        return false;
    fp_report_finish(&answer->report);
    answer->items = fp_query_report(&request->query, &answer->report);
    return true;
}

/* First only the kernels that could have such a race or fault, and without the work for advice. */
static bool analyze_what_is_needed(const struct request *request, const struct fp_trace *trace, struct answer *answer,
                                   struct fp_error *err)
{
    struct cli_checking narrow = request->checking;
    bool *kernels = fp_kernels_for_query(&request->query, trace);
    narrow.only_kernels = kernels;
    narrow.options.no_advice = true;
    bool ok = !kernels || analyze(request, &narrow, trace, answer, err);
    bool settled = answer->items.count || (kernels && request->query.file_length);
    free(kernels);
    if (!ok || settled)
        return ok;
    answer_free(answer);
    return analyze(request, &request->checking, trace, answer, err);
}

static bool read_report(const struct request *request, const struct fp_trace *trace, struct answer *answer,
                        struct fp_error *err)
{
    if (!fp_report_load(request->report_path, &answer->report, err))
        return false;
    bool *skip = cli_launches_to_skip(&request->checking, trace);
    char *id = fp_trace_id(trace, skip);
    bool same = answer->report.traces.count == 1 && strcmp(answer->report.traces.at[0].id, id) == 0;
    free(id);
    free(skip);
    answer->items = fp_query_report(&request->query, &answer->report);
    return same || fp_fail(err, "%s: not the report of %s alone, or made with another --kernel or --launch",
                           request->report_path, trace->name);
}

static bool check_answer(const struct fp_query *query, const struct answer *answer, const char *path,
                         struct fp_error *err)
{
    const fp_report_items *items = &answer->items;
    if (!items->count)
        return fp_fail(err,
                       "%s: no finding and no kept fence %s '%s'; 'fencepost analyze' lists them under "
                       "\"findings\" and \"kept\"",
                       path, query->file_length ? "is at" : "has the fingerprint", query->text);
    FP_EACH (item, *items)
        if (!query->file_length && strlen(query->text) < strlen(item->identity->fingerprint) &&
            strcmp(item->identity->fingerprint, items->at[0].identity->fingerprint) != 0)
            return fp_fail(err, "%s: %zu fingerprints start with '%s'; give more of it", path, items->count,
                           query->text);
    return true;
}

static bool show_answer(struct request *request, const struct fp_trace *trace, const struct answer *answer,
                        struct fp_error *err)
{
    struct fp_page *page = &request->reporting.page;
    size_t count = answer->items.count, shown = page->print_limit ? FP_MIN(count, page->print_limit) : count;
    for (size_t i = 0; i < shown; i++) {
        fputs(i ? "\n" : "", page->out);
        if (!fp_render_explanation(page, trace, answer->items.at[i], request->reach, err))
            return false;
    }
    if (shown < count)
        fprintf(page->out, "\n%zu more are at that line; --print-limit 0 shows all.\n", count - shown);
    char *emulation = fp_phrase_emulation(&answer->report);
    if (emulation)
        fprintf(page->out, "\n%s\n", emulation);
    free(emulation);
    return true;
}

static bool explain(struct request *request, const char *path, struct fp_error *err)
{
    struct fp_trace *trace;
    if (!fp_input_open(path, &trace, err))
        return false;
    struct answer answer = {0};
    bool ok = (request->report_path ? read_report : analyze_what_is_needed)(request, trace, &answer, err) &&
              check_answer(&request->query, &answer, path, err) && show_answer(request, trace, &answer, err);
    answer_free(&answer);
    fp_trace_close(trace);
    return ok;
}

static int run(int argc, char **argv)
{
    struct request request = {.reporting = cli_reporting_defaults(CLI_TEXT, CLI_TEXT + 1), .reach = DEFAULT_EPOCHS};
    const char *value;
    for (int key; (key = cli_next_option(argc, argv, &value));) {
        if (key == EPOCHS)
            request.reach = cli_number("--epochs", value, 0, UINT32_MAX);
        else if (key == REPORT)
            request.report_path = value;
        else if (!cli_checking_option(&request.checking, key, value))
            cli_reporting_option(&request.reporting, key, value);
    }
    if (argc - optind != 2 || !*argv[optind + 1])
        cli_usage_error("name a trace, then FILE:LINE or a fingerprint from its report");
    if (request.reporting.format != CLI_TEXT)
        cli_usage_error("%s is named as json, which this command does not write", request.reporting.path);
    cli_protect_input(&request.reporting, argv[optind]);
    request.query = fp_parse_query(argv[optind + 1]);
    request.checking.options.speculative |= !request.query.file_length && strchr(request.query.text, '-');

    struct fp_error err;
    bool ok = cli_reporting_start(&request.reporting, &err) && explain(&request, argv[optind], &err);
    cli_checking_free(&request.checking);
    return cli_reporting_end(&request.reporting, ok, CLI_CLEAN, &err);
}

const struct cli_verb cli_explain = {
    .name = "explain",
    .summary = "Show the warps around a race or fault, or why a fence keeps its scope",
    .operands = "TRACE FILE:LINE|FINGERPRINT",
    .examples = "  fencepost explain app.fpt queue.cu:41\n"
                "  fencepost explain --report app.json app.fpt 3fa81c07\n",
    .details = "FINGERPRINT, or its start, is from a report's \"findings\" or \"kept\".\n"
               "Without --report the kernels concerned are analyzed again, so give the options that analyze had.\n",
    .options =
        (const struct cli_option[]){{"report", REPORT, "FILE", "the trace's JSON report; nothing is then analyzed"},
                                    {"epochs", EPOCHS, "N", "go N fences and barriers each way (default: 2)"},
                                    CLI_OUTPUT_OPTION,
                                    CLI_SOURCE_ROOT_OPTION,
                                    CLI_PRINT_LIMIT_OPTION,
                                    {0}},
    .shared_options = cli_checking_options,
    .run = run,
};

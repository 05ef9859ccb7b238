#include "cmd/checking.h"
#include "cmd/reporting.h"
#include "lib/input/open.h"

#include <getopt.h>
#include <strings.h>

enum { EPOCHS = CLI_OWN_KEYS, DEFAULT_EPOCHS = 2 };

struct search {
    const char *wanted;
    const cJSON *exact, *by_prefix, *by_alias;
    size_t prefixed;
};

static void search_list(struct search *search, const cJSON *items)
{
    FP_JSON_EACH (item, items) {
        const char *fingerprint = fp_json_text(item, "fingerprint");
        if (strcasecmp(fingerprint, search->wanted) == 0)
            search->exact = item;
        if (strncasecmp(fingerprint, search->wanted, strlen(search->wanted)) == 0 &&
            !fp_json_flag(item, "speculative")) {
            search->by_prefix = item;
            search->prefixed++;
        }
        FP_JSON_EACH (alias, fp_json_get(item, "aliases"))
            if (strcasecmp(fp_json_as_text(alias), search->wanted) == 0)
                search->by_alias = item;
    }
}

static bool find_item(const cJSON *report, const char *path, const char *fingerprint, const cJSON **item,
                      struct fp_error *err)
{
    struct search search = {.wanted = fingerprint};
    search_list(&search, fp_json_get(report, "findings"));
    search_list(&search, fp_json_get(report, "kept"));
    if (!search.exact && search.prefixed > 1)
        return fp_fail(err, "%s: %zu fingerprints start with '%s'; give more of it", path, search.prefixed,
                       fingerprint);
    *item = search.exact ? search.exact : search.by_prefix ? search.by_prefix : search.by_alias;
    return *item || fp_fail(err,
                            "%s: no finding and no kept fence has the fingerprint '%s'; 'fencepost analyze' lists "
                            "them under \"findings\" and \"kept\"",
                            path, fingerprint);
}

static bool explain(const struct cli_checking *checking, struct fp_page *page, char *const operands[2], uint64_t reach,
                    struct fp_error *err)
{
    struct fp_trace *trace;
    if (!fp_input_open(operands[0], &trace, err))
        return false;
    struct fp_merger merger = {0};
    cJSON *draft, *report = NULL;
    const cJSON *item = NULL;
    if (cli_check_trace(checking, trace, &draft, err) && fp_merger_add(&merger, draft, operands[0], err))
        report = fp_merger_finish(&merger);
    bool ok = report && find_item(report, operands[0], operands[1], &item, err) &&
              fp_render_explanation(page, trace, item, reach, err);
    cJSON_Delete(report);
    fp_merger_free(&merger);
    fp_trace_close(trace);
    return ok;
}

static int run(int argc, char **argv)
{
    struct cli_checking checking = {0};
    struct cli_reporting reporting = cli_reporting_defaults(CLI_TEXT, CLI_TEXT + 1);
    uint64_t reach = DEFAULT_EPOCHS;
    const char *value;
    for (int key; (key = cli_next_option(argc, argv, &value));) {
        if (key == EPOCHS)
            reach = cli_number("--epochs", value, 0, UINT32_MAX);
        else if (!cli_checking_option(&checking, key, value))
            cli_reporting_option(&reporting, key, value);
    }
    if (argc - optind != 2 || !*argv[optind + 1])
        cli_usage_error("name a trace, then a fingerprint from its report");
    cli_protect_input(&reporting, argv[optind]);
    checking.options.speculative |= strchr(argv[optind + 1], '-') != NULL;

    struct fp_error err;
    bool ok = cli_reporting_start(&reporting, &err) && explain(&checking, &reporting.page, argv + optind, reach, &err);
    cli_checking_free(&checking);
    return cli_reporting_end(&reporting, ok, CLI_CLEAN, &err);
}

const struct cli_verb cli_explain = {
    .name = "explain",
    .summary = "Show the two warps around a race, or why a fence keeps its scope",
    .operands = "TRACE FINGERPRINT",
    .examples = "  fencepost explain app.fpt 3fa81c07\n",
    .details = "FINGERPRINT, or its start, is from a report's \"findings\" or \"kept\".\n"
               "The trace is analyzed again, so give the options that analyze had.\n",
    .options = (const struct cli_option[]){{"epochs", EPOCHS, "N", "show N epochs on each side (default: 2)"},
                                           CLI_OUTPUT_OPTION,
                                           CLI_SOURCE_ROOT_OPTION,
                                           {0}},
    .shared_options = cli_checking_options,
    .run = run,
};

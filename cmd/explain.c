#include "cmd/checking.h"
#include "cmd/reporting.h"
#include "lib/input/open.h"

#include <getopt.h>
#include <strings.h>

enum { EPOCHS = CLI_OWN_KEYS, DEFAULT_EPOCHS = 2 };

struct search {
    const char *wanted;
    struct fp_explained exact, by_prefix, by_alias;
    size_t prefixed;
};

static bool is_set(struct fp_explained item)
{
    return item.finding || item.kept;
}

static void consider(struct search *search, struct fp_explained item)
{
    const struct fp_identity *identity = item.finding ? &item.finding->identity : &item.kept->identity;
    if (strcasecmp(identity->fingerprint, search->wanted) == 0)
        search->exact = item;
    if (strncasecmp(identity->fingerprint, search->wanted, strlen(search->wanted)) == 0 &&
        !(item.finding && fp_is_speculative(item.finding))) {
        search->by_prefix = item;
        search->prefixed++;
    }
    FP_EACH (alias, identity->aliases)
        if (strcasecmp(*alias, search->wanted) == 0)
            search->by_alias = item;
}

static bool find_item(const struct fp_report *report, const char *path, const char *fingerprint,
                      struct fp_explained *item, struct fp_error *err)
{
    struct search search = {.wanted = fingerprint};
    FP_EACH (finding, report->findings)
        consider(&search, (struct fp_explained){.finding = *finding});
    FP_EACH (kept, report->kept)
        consider(&search, (struct fp_explained){.kept = kept});
    if (!is_set(search.exact) && search.prefixed > 1)
        return fp_fail(err, "%s: %zu fingerprints start with '%s'; give more of it", path, search.prefixed,
                       fingerprint);
    *item = is_set(search.exact) ? search.exact : is_set(search.by_prefix) ? search.by_prefix : search.by_alias;
    return is_set(*item) ||
           fp_fail(err,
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
    struct fp_report report = {0};
    struct fp_explained item = {0};
    bool ok = cli_check_trace(checking, trace, &report, err);
    if (ok)
        fp_report_finish(&report);
    ok = ok && find_item(&report, operands[0], operands[1], &item, err) &&
         fp_render_explanation(page, trace, item, reach, err);
    fp_report_free(&report);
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

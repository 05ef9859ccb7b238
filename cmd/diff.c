#include "cmd/reporting.h"
#include "lib/report/json/json.h"

#include <getopt.h>

static int run(int argc, char **argv)
{
    struct cli_reporting reporting = cli_reporting_defaults(CLI_JSON, CLI_TEXT + 1);
    const char *value;
    for (int key; (key = cli_next_option(argc, argv, &value));)
        cli_reporting_option(&reporting, key, value);
    if (argc - optind != 2)
        cli_usage_error("name two reports: the old one, then the new one");
    cli_protect_input(&reporting, argv[optind]);
    cli_protect_input(&reporting, argv[optind + 1]);

    struct fp_error err;
    struct fp_report old = {0}, new = {0};
    int status = CLI_FAILED;
    bool ok = cli_reporting_start(&reporting, &err) && fp_report_load(argv[optind], &old, &err) &&
              fp_report_load(argv[optind + 1], &new, &err);
    if (ok) {
        struct fp_diff diff = fp_report_diff(&old, &new, reporting.fail_on);
        if (reporting.format == CLI_TEXT)
            fp_render_diff(&reporting.page, &diff);
        else
            fp_diff_save(reporting.page.out, &diff);
        status = cli_verdict(&reporting, &diff.findings[FP_NEW_FINDINGS], &new.unchecked);
        fp_diff_free(&diff);
    }
    fp_report_free(&old);
    fp_report_free(&new);
    return cli_reporting_end(&reporting, ok, status, &err);
}

const struct cli_verb cli_diff = {
    .name = "diff",
    .summary = "List the findings that are new, fixed and unchanged between two reports",
    .operands = "OLD.json NEW.json",
    .examples = "  fencepost diff --format text main.json branch.json\n"
                "  fencepost diff main.json branch.json | jq '.new[].fix'\n",
    .details = "A finding that NEW could not have seen is listed as unverified, not as fixed.\n"
               "Only new findings count for --fail-on.\n" CLI_EXIT_STATUSES,
    .options = (const struct cli_option[]){{"format", CLI_FORMAT, "json|text", "the default is json"},
                                           CLI_OUTPUT_OPTION,
                                           CLI_FAIL_ON_OPTION,
                                           CLI_SOURCE_ROOT_OPTION,
                                           CLI_PRINT_LIMIT_OPTION,
                                           {0}},
    .run = run,
};

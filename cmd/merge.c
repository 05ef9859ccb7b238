#include "cmd/reporting.h"
#include "lib/report/json/json.h"

#include <getopt.h>

static int run(int argc, char **argv)
{
    struct cli_reporting reporting = cli_reporting_defaults(CLI_JSON, CLI_FORMATS);
    const char *value;
    for (int key; (key = cli_next_option(argc, argv, &value));)
        cli_reporting_option(&reporting, key, value);
    if (optind == argc)
        cli_usage_error("name the reports to merge");
    /* JSON holds all that its inputs did, so it may replace one. */
    for (int i = optind; i < argc && reporting.format != CLI_JSON; i++)
        cli_protect_input(&reporting, argv[i]);

    struct fp_error err;
    struct fp_report pool = {0};
    int status = CLI_FAILED;
    bool ok = cli_reporting_start(&reporting, &err);
    for (int i = optind; ok && i < argc; i++) {
        struct fp_report report;
        cli_progress("reading", (uint64_t)(i - optind), (uint64_t)(argc - optind), "reports");
        ok = fp_report_load(argv[i], &report, &err) && fp_report_add(&pool, &report, argv[i], &err);
        fp_report_free(&report);
    }
    cli_progress_end();
    ok = ok && cli_write_report(&reporting, &pool, NULL, &status, &err);
    fp_report_free(&pool);
    return cli_reporting_end(&reporting, ok, status, &err);
}

const struct cli_verb cli_merge = {
    .name = "merge",
    .summary = "Make one report from those of several runs or shards",
    .operands = "REPORT.json...",
    .examples = "  fencepost merge -o all.json shard-*.json\n"
                "  fencepost merge --format text all.json\n",
    .details = "Races are united. Advice is chosen again, so that it is safe for every run.\n" CLI_EXIT_STATUSES,
    .options = cli_reporting_options,
    .run = run,
};

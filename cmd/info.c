#include "cmd/reporting.h"
#include "lib/input/open.h"
#include "lib/report/draft/draft.h"

static int run(int argc, char **argv)
{
    struct cli_reporting reporting = cli_reporting_defaults(CLI_TEXT, CLI_TEXT + 1);
    const char *value;
    for (int key; (key = cli_next_option(argc, argv, &value));)
        cli_reporting_option(&reporting, key, value);
    const char *path = *cli_trace_operands(&reporting, argc, argv, 1);

    struct fp_error err;
    struct fp_trace *trace = NULL;
    struct fp_report inventory = {0};
    bool ok = cli_reporting_start(&reporting, &err) && fp_input_open(path, &trace, &err) &&
              fp_draft_inventory(trace, &inventory, &err);
    cli_progress_end();
    if (ok && reporting.format == CLI_TEXT)
        fp_render_inventory(&reporting.page, trace, &inventory.unchecked);
    else if (ok)
        fp_render_inventory_json(reporting.page.out, trace, &inventory.unchecked);
    int status = inventory.unchecked.count ? CLI_UNCHECKED : CLI_CLEAN;
    fp_report_free(&inventory);
    fp_trace_close(trace);
    return cli_reporting_end(&reporting, ok, status, &err);
}

const struct cli_verb cli_info = {
    .name = "info",
    .summary = "List a trace's launches, their sizes, and what went unrecorded",
    .operands = "[TRACE]",
    .examples = "  fencepost info app.fpt\n"
                "  fencepost info --format json app.fpt | jq '.launches | max_by(.records)'\n",
    .details = "Exit status: 0; 2 for bad usage or unreadable input; 3 if something went unrecorded.\n",
    .options =
        (const struct cli_option[]){{"format", CLI_FORMAT, "text|json", "the default is text"}, CLI_OUTPUT_OPTION, {0}},
    .run = run,
};

/* What the verbs that write findings share: their options, the output, and the exit status. */
#ifndef FP_CMD_REPORTING_H
#define FP_CMD_REPORTING_H
#include "cmd/cli.h"
#include "lib/io/output.h"
#include "lib/render/render.h"
#include "lib/report/report.h"

/* Verbs with fewer formats have the first two. */
enum cli_format { CLI_JSON, CLI_TEXT, CLI_SARIF, CLI_HTML, CLI_FORMATS };

enum {
    CLI_FORMAT = CLI_LONG_ONLY,
    CLI_FAIL_ON,
    CLI_SOURCE_ROOT,
    CLI_BASELINE,
    CLI_SUPPRESSIONS,
    CLI_PRINT_LIMIT,
    CLI_OWN_KEYS
};

// clang-format off
#define CLI_OUTPUT_OPTION {"output", 'o', "FILE", "write there, in the format that its ending tells"}
#define CLI_FAIL_ON_OPTION {"fail-on", CLI_FAIL_ON, "error|warning|note|never", "the default is warning"}
#define CLI_PRINT_LIMIT_OPTION {"print-limit", CLI_PRINT_LIMIT, "N", "in text, show N findings in full (default: 20; 0: all)"}
#define CLI_SOURCE_ROOT_OPTION {"source-root", CLI_SOURCE_ROOT, "DIR", "quote source files from there (default: .)"}
// clang-format on

#define CLI_EXIT_STATUSES                                                                 \
    "Exit status: 0 checked, and no finding reaches --fail-on; 1 a finding reaches it;\n" \
    "2 bad usage or unreadable input; 3 no such finding, but something went unchecked.\n"

struct cli_reporting {
    enum cli_format format, format_count;
    enum fp_severity fail_on; /* FP_SEVERITIES: never */
    const char *path, *source_root, *baseline_path;
    FP_VEC(const char *) suppression_paths;
    bool format_given;
    uint64_t print_limit;
    /* For check: how the program failed, or NULL; and whether its traces are removed afterwards. */
    const char *program_failure;
    bool temporary_traces;
    bool one_program; /* the traces are those of one program's processes, not all of which need launch a kernel */
    bool one_shard;   /* the user knows that the other shards are missing */

    FP_VEC(char *) default_traces;
    struct fp_report baseline, rules;
    struct fp_sources sources;
    struct fp_output output;
    struct fp_page page;
};

/* All of them. A verb that wants only some lists those itself. */
extern const struct cli_option cli_reporting_options[];

struct cli_reporting cli_reporting_defaults(enum cli_format format, enum cli_format format_count);
void cli_reporting_option(struct cli_reporting *reporting, int key, const char *value);
/* Ends with a usage error if the output would replace this input. */
void cli_protect_input(const struct cli_reporting *reporting, const char *path);

/* The operands, as a list that ends in NULL; with none, the traces that `record` writes by default. Ends with a usage
 * error if there are more than `most`, or if the output would replace one. */
char *const *cli_trace_operands(struct cli_reporting *reporting, int argc, char **argv, int most);

/* Reads the files that the options name and opens the output, so that a mistake there shows before any long work. */
bool cli_reporting_start(struct cli_reporting *reporting, struct fp_error *err);
/* Finishes a pool of reports and writes it. `statistics` is for fp_render_html. */
bool cli_write_report(struct cli_reporting *reporting, struct fp_report *report,
                      const struct fp_html_statistics *statistics, int *status, struct fp_error *err);
/* If `ok`, puts the output in place and returns `status`. Otherwise prints the error and returns CLI_FAILED. */
int cli_reporting_end(struct cli_reporting *reporting, bool ok, int status, struct fp_error *err);

/* The exit status, for the findings that may fail a build. */
int cli_verdict(const struct cli_reporting *reporting, const fp_finding_list *findings,
                const fp_unchecked_list *unchecked);

#endif

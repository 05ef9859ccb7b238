#include "cmd/cli.h"
#include "lib/input/jsonl/jsonl.h"
#include "lib/input/open.h"
#include "lib/io/output.h"
#include "lib/io/path.h"
#include "tracefmt/pieces.h"

#include <errno.h>
#include <getopt.h>
#include <unistd.h>

enum format { FPT, JSONL, BY_NAME };
enum { FORMAT = CLI_LONG_ONLY, THREADS };

static enum format format_of(const char *path)
{
    if (fp_name_matches("*.@(json|jsonl|ndjson|fpt).@(zst|xz|gz)", path))
        cli_usage_error("traces are written uncompressed; use '-o -' and pipe JSON Lines to the compressor");
    if (fp_name_matches("*.@(json|txt|html|sarif|csv)", path))
        cli_usage_error("%s is not named as a trace is; end it in .jsonl or .fpt, or give --format", path);
    return fp_name_matches("@(-|*.jsonl|*.ndjson)", path) ? JSONL : FPT;
}

/* A script may convert to the same file again. But a file of the input's own kind is more likely the first match of
 * `-o *.fpt`, and nothing here could write an Accel-Sim file anew. */
static void protect_traces(const char *input, const char *output)
{
    if (fp_output_replaces(output, input))
        cli_usage_error("%s is the input too; choose another name for the output", output);
    enum fp_input_kind earlier = strcmp(output, "-") == 0 ? FP_INPUT_NONE : fp_trace_kind(output);
    const char *endings[] = {strrchr(input, '.'), strrchr(output, '.')};
    bool named_alike = endings[0] && endings[1] && strcmp(endings[0], endings[1]) == 0;
    if (earlier == FP_INPUT_ACCELSIM || (earlier != FP_INPUT_NONE && named_alike && earlier == fp_trace_kind(input)))
        cli_usage_error(
            "%s is another trace, and the output would replace it; remove it first, or give -o another name", output);
}

static void drop_piece(void *context, struct fp_run *run, size_t index, unsigned worker)
{
    (void)context, (void)index, (void)worker;
    fp_run_free(run);
}

static bool check_launches(const struct fp_trace *trace, struct fp_error *err)
{
    bool ok = true;
    for (uint32_t i = 0; ok && i < trace->launches.count; i++)
        ok = fp_each_piece_of(trace, i, drop_piece, NULL, err);
    return ok;
}

static bool copy_binary(const struct fp_trace *trace, FILE *out, struct fp_error *err)
{
    char buffer[64 << 10];
    ssize_t got = 0;
    for (off_t at = 0; !ferror(out) && (got = pread(trace->fd, buffer, sizeof buffer, at)) > 0; at += got)
        fwrite(buffer, 1, (size_t)got, out);
    return got >= 0 || fp_fail(err, "%s: %s", trace->name, strerror(errno));
}

/* Only an Accel-Sim import makes gaps of its own. Other traces' gaps are copied like any event. */
static int tell_losses(const struct fp_trace *trace, enum fp_input_kind kind)
{
    int status = trace->cut_short ? CLI_UNCHECKED : CLI_CLEAN;
    if (trace->cut_short)
        cli_message("%s is cut short, and so is its copy: %s", trace->name, trace->cut_short);
    FP_EACH (event, trace->events) {
        if (event->type == FP_EVENT_GAP && kind == FP_INPUT_ACCELSIM) {
            cli_message("%s", event->gap.reason);
            status = CLI_UNCHECKED;
        }
    }
    return status;
}

static int convert(const char *input, const char *path, enum format format)
{
    struct fp_error err;
    struct fp_output output;
    struct fp_trace *trace = NULL;
    enum fp_input_kind kind;
    bool ok = fp_output_open(path, &output, &err) && fp_input_open_any(input, &trace, &kind, &err);
    if (ok && format == JSONL) {
        static char buffer[256 << 10];
        setvbuf(output.file, buffer, _IOFBF, sizeof buffer);
        ok = fp_jsonl_write(trace, output.file, &err);
    } else if (ok) {
        ok = (kind != FP_INPUT_BINARY || check_launches(trace, &err)) && copy_binary(trace, output.file, &err);
    }
    int status = ok && fp_output_commit(&output, &err) ? tell_losses(trace, kind) : cli_fail(&err);
    fp_output_abandon(&output);
    fp_trace_close(trace);
    return status;
}

static int run(int argc, char **argv)
{
    static const char *const format_names[] = {"fpt", "jsonl"};
    const char *output = NULL, *value;
    enum format format = BY_NAME;
    for (int key; (key = cli_next_option(argc, argv, &value));) {
        if (key == 'o')
            output = value;
        else if (key == FORMAT)
            format = cli_choice("--format", value, format_names, FP_COUNT(format_names));
        else
            cli_threads(value);
    }
    if (argc - optind != 1)
        cli_usage_error("convert takes one trace");
    if (!output)
        cli_usage_error("name the output with -o FILE, or -o - for JSON Lines on standard output");
    protect_traces(argv[optind], output);
    return convert(argv[optind], output, format == BY_NAME ? format_of(output) : format);
}

static const struct cli_option options[] = {
    {"output", 'o', "FILE", "where to write; JSON Lines if FILE ends in .jsonl or is -, else binary"},
    {"format", FORMAT, "FORMAT", "fpt or jsonl, whatever FILE is called"},
    {"threads", THREADS, "N", "use N threads (default: one for each processor)"},
    {0},
};

const struct cli_verb cli_convert = {
    .name = "convert",
    .summary = "Write any trace as a .fpt file or as JSON Lines",
    .operands = "TRACE -o FILE",
    .examples = "  fencepost convert app.fpt -o - | jq -c 'select(.type == \"launch\")'\n"
                "  fencepost convert traces/kernelslist.g -o app.fpt\n",
    .details =
        "FILE is replaced only when it is whole. A trace that is cut short stays so, and the exit status is 3.\n",
    .options = options,
    .run = run,
};

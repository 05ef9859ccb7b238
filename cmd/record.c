/* fencepost record */
#include "cmd/cli.h"
#include "lib/text/kernel.h"
#include "lib/tracer/recorder/program.h"
#include "lib/tracer/recorder/recorder.h"

#include <ctype.h>
#include <getopt.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum { KERNEL = CLI_LONG_ONLY, SOURCE, LAUNCH_SKIP, LAUNCH_COUNT, SAMPLE, MAX_SIZE, RING_SIZE, THREADS, NO_CACHE };
enum { MOST_NAMED_KERNELS = 10 };
/* How the process that writes the traces ends. */
enum served { ALL_WRITTEN, NOTHING_TO_WRITE = 1, NOT_WRITTEN = CLI_FAILED };

static const struct cli_option options[] = {
    {"output", 'o', "FILE", "write the trace here (default: " FP_DEFAULT_TRACE ")"},
    {"kernel", KERNEL, "GLOB", "record only kernels of this name; may be repeated"},
    {"source", SOURCE, "GLOB", "record plain accesses only in these source files; may be repeated"},
    {"launch-skip", LAUNCH_SKIP, "N", "leave out the first N launches of those kernels"},
    {"launch-count", LAUNCH_COUNT, "N", "record N launches, and leave out the rest"},
    {"sample", SAMPLE, "N", "record the plain accesses of one in N lines of memory"},
    {"max-size", MAX_SIZE, "SIZE", "stop recording when a trace reaches this size, such as 500M"},
    {"ring-size", RING_SIZE, "SIZE", "buffer this much for each GPU (default: 64M)"},
    {"threads", THREADS, "N", "compress on N threads (default: one for each processor)"},
    {"no-cache", NO_CACHE, NULL, "neither read nor keep rewritten kernels on disk"},
    {"quiet", 'q', NULL, "print only errors"},
    {0},
};

struct job {
    struct fp_record_options options;
    const char *path;
    bool quiet;
    struct fp_output output;
    enum served outcome;
};

/* A number of bytes, with K, M or G for powers of 1024, and perhaps B or iB after that. */
static uint64_t parse_size(const char *option, const char *value, uint64_t least, uint64_t most)
{
    static const char units[] = "KMGT";
    char *rest;
    double size = strtod(value, &rest);
    const char *unit = *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
    if (unit)
        size *= (double)(1ULL << 10 * (unit - units + 1));
    rest += !!unit;
    if (!isdigit((unsigned char)*value) ||
        (*rest && strcasecmp(rest, "B") != 0 && !(unit && strcasecmp(rest, "iB") == 0)))
        cli_usage_error("%s takes a size such as 500M, not '%s'", option, value);
    if (size < (double)least || size > (double)most)
        cli_usage_error("%s must be from %" PRIu64 "K to %" PRIu64 "G", option, least >> 10, most >> 30);
    return (uint64_t)size;
}

static void take_option(struct job *job, int key, const char *value)
{
    struct fp_record_options *chosen = &job->options;
    if (key == 'o')
        job->path = value;
    else if (key == 'q')
        job->quiet = true;
    else if (key == KERNEL)
        chosen->kernels[chosen->kernel_count++] = value;
    else if (key == SOURCE)
        chosen->sources.globs[chosen->sources.count++] = value;
    else if (key == LAUNCH_SKIP)
        chosen->launch_skip = cli_number("--launch-skip", value, 0, UINT32_MAX);
    else if (key == LAUNCH_COUNT)
        chosen->launch_count = cli_number("--launch-count", value, 1, UINT32_MAX);
    else if (key == SAMPLE)
        chosen->sample = (uint32_t)cli_number("--sample", value, 1, 1 << 20);
    else if (key == MAX_SIZE)
        chosen->max_bytes = parse_size("--max-size", value, 1 << 10, 1ULL << 50);
    else if (key == RING_SIZE)
        chosen->ring_bytes = parse_size("--ring-size", value, 128 << 10, 1 << 30);
    else if (key == THREADS)
        cli_threads(value);
    else
        chosen->cache = false;
}

static void show_progress(void *context, uint64_t records)
{
    if (records && !((const struct job *)context)->quiet)
        cli_progress("recording", records, 0, "records");
}

static void name_untraced(const struct fp_interner *untraced)
{
    for (size_t i = 0; i < FP_MIN(untraced->items.count, MOST_NAMED_KERNELS); i++) {
        const char *symbol = untraced->items.at[i].bytes;
        char *name = fp_kernel_name(symbol), *stem = fp_kernel_stem(name);
        cli_message("kernel %s is unchecked: %s", stem, symbol + strlen(symbol) + 1);
        free(stem);
        free(name);
    }
    if (untraced->items.count > MOST_NAMED_KERNELS)
        cli_message("and %zu more kernels; 'fencepost info' lists them", untraced->items.count - MOST_NAMED_KERNELS);
}

static void report_trace(void *context, const struct fp_trace_summary *trace)
{
    struct job *job = context;
    if (trace->error) {
        cli_message("%s%s", trace->error, trace->kept ? "; the trace stops there" : "; no trace was kept");
        job->outcome = NOT_WRITTEN;
        return;
    }
    if (job->outcome == NOTHING_TO_WRITE)
        job->outcome = ALL_WRITTEN;
    if (job->quiet)
        return;
    name_untraced(trace->untraced);
    cli_message("wrote %s: %u of %u launches, %" PRIu64 " records, %" PRIu64 " bytes%s%s", trace->path, trace->traced,
                trace->launches, trace->records, trace->bytes, trace->abnormal ? "; " : "",
                trace->abnormal ? trace->abnormal : "");
}

static int serve(void *context, int listener, int lifeline)
{
    struct job *job = context;
    job->outcome = NOTHING_TO_WRITE;
    fp_recorder_serve(
        &(struct fp_recorder){&job->options, listener, lifeline, &job->output, job, show_progress, report_trace});
    cli_progress_end();
    return job->outcome;
}

/* Returns whether that must fail the command: a script would take an earlier file for this run's trace. */
static bool explain_nothing(const struct job *job, const char *program)
{
    const char *why = fp_why_no_gpu();
    struct stat earlier;
    bool is_stale = stat(job->path, &earlier) == 0 && S_ISREG(earlier.st_mode);
    if (why)
        cli_message("nothing was recorded: %s", why);
    else
        cli_message("nothing was recorded: %s did no work on a GPU", program);
    if (is_stale)
        cli_message("%s is still the file from before", job->path);
    return is_stale;
}

static int record(struct job *job, char **argv)
{
    struct fp_error err;
    struct fp_program_end end;
    int served = 0;
    if (!fp_output_open(job->path, &job->output, &err))
        return cli_fail(&err);
    bool ran = fp_run_program(argv, serve, job, &end, &served, &err);
    fp_output_abandon(&job->output);
    if (!ran)
        return end.status ? (cli_fail(&err), WEXITSTATUS(end.status)) : cli_fail(&err);
    bool failed = served != 0;
    if (WIFSIGNALED(served))
        cli_message("the process that writes the trace was ended by signal %d", WTERMSIG(served));
    else if (WEXITSTATUS(served) == NOTHING_TO_WRITE)
        failed = explain_nothing(job, argv[0]);
    if (WIFSIGNALED(end.status))
        fp_die_by_signal(WTERMSIG(end.status));
    return failed && !WEXITSTATUS(end.status) ? CLI_FAILED : WEXITSTATUS(end.status);
}

static int run(int argc, char **argv)
{
    const char *kernels[argc], *sources[argc], *value;
    struct job job = {.path = FP_DEFAULT_TRACE,
                      .options = {.kernels = kernels,
                                  .sources.globs = sources,
                                  .launch_count = UINT64_MAX,
                                  .max_bytes = UINT64_MAX,
                                  .ring_bytes = 64 << 20,
                                  .sample = 1,
                                  .cache = true}};
    for (int key; (key = cli_next_option(argc, argv, &value));)
        take_option(&job, key, value);
    if (optind == argc)
        cli_usage_error("no program to run");
    if (strcmp(job.path, "-") == 0)
        cli_usage_error("standard output is the program's: give -o a file or a named pipe");
    for (int i = optind; i < argc; i++)
        if (strcmp(argv[i], "-") != 0 && fp_output_replaces(job.path, argv[i]))
            cli_usage_error("the trace would replace %s, which the program needs", argv[i]);
    return record(&job, argv + optind);
}

const struct cli_verb cli_record = {
    .name = "record",
    .summary = "Run a CUDA program and write a trace of its kernels",
    .operands = "-- PROGRAM [ARGUMENT]...",
    .examples = "  fencepost record -o app.fpt -- ./app\n"
                "  fencepost record --kernel 'scan*' --launch-count 2 -- python train.py\n",
    .details = "The program needs no rebuild, but build it with -lineinfo to get source lines.\n"
               "Each further process that uses a GPU gets a trace of its own: app.PID.fpt.\n"
               "The exit status is the program's, or 2 if that is 0 and a trace could not be written.\n",
    .options = options,
    .options_first = true,
    .run = run,
};

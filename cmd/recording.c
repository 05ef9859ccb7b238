#include "cmd/recording.h"

#include "lib/emulator/gpus.h"
#include "lib/text/kernel.h"

#include <ctype.h>
#include <getopt.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EMULATE = CLI_RECORDING_KEYS,
    SEED,
    ARCH,
    KERNEL,
    SOURCE,
    LAUNCH_SKIP,
    LAUNCH_COUNT,
    SAMPLE,
    MAX_SIZE,
    RING_SIZE,
    THREADS,
    NO_CACHE
};
enum { MOST_NAMED_KERNELS = 10 };
/* How the process that writes the traces ends. */
enum served { ALL_WRITTEN, NOTHING_TO_WRITE = 1, NOT_WRITTEN = CLI_FAILED };

const struct cli_option cli_recording_options[] = {
    {"emulate", EMULATE, NULL, "run the kernels on the processor; no GPU is needed"},
    {"seed", SEED, "N", "with --emulate: take a random schedule, which N repeats exactly"},
    {"arch", ARCH, "ARCH", "with --emulate: pose as this GPU, sm_70 to sm_121 (default: " FP_DEFAULT_ARCH ")"},
    {"kernel", KERNEL, "GLOB", "record only kernels of this name; may be repeated"},
    {"source", SOURCE, "GLOB", "record plain accesses only in these source files; may be repeated"},
    {"launch-skip", LAUNCH_SKIP, "N", "leave out the first N launches of those kernels"},
    {"launch-count", LAUNCH_COUNT, "N", "record N launches, and leave out the rest"},
    {"sample", SAMPLE, "N", "record the plain accesses of one in N lines of memory"},
    {"max-size", MAX_SIZE, "SIZE", "stop recording when a trace reaches this size, such as 500M"},
    {"ring-size", RING_SIZE, "SIZE", "buffer this much for each GPU (default: 64M)"},
    {"threads", THREADS, "N", "use N threads (default: one for each processor)"},
    {"no-cache", NO_CACHE, NULL, "neither read nor keep rewritten kernels on disk"},
    {"quiet", 'q', NULL, "print no progress or summary of the recording"},
    {0},
};

struct job {
    const struct cli_recording *recording;
    const char *path;
    struct fp_output output;
    enum served outcome;
    int written; /* a file in which the process that writes the traces lists them, each with a NUL after it */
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

struct cli_recording cli_recording_defaults(int argc)
{
    return (struct cli_recording){.options = {.kernels = fp_alloc((size_t)argc, sizeof(char *)),
                                              .sources.globs = fp_alloc((size_t)argc, sizeof(char *)),
                                              .launch_count = UINT64_MAX,
                                              .max_bytes = UINT64_MAX,
                                              .ring_bytes = 64 << 20,
                                              .sample = 1,
                                              .cache = true}};
}

void cli_recording_free(struct cli_recording *recording)
{
    free(recording->options.kernels);
    free(recording->options.sources.globs);
    FP_EACH (path, recording->traces)
        free(*path);
    free(recording->traces.at);
}

static const char *parse_arch(const char *value)
{
    char known[256] = "";
    for (const struct fp_gpu_model *model = fp_gpu_models; model->sm; model++)
        snprintf(known + strlen(known), sizeof known - strlen(known), "%ssm_%u", *known ? ", " : "", model->sm);
    if (!fp_gpu_model(value))
        cli_usage_error("--arch takes one of %s, not '%s'", known, value);
    return value;
}

static void set_seed(struct fp_emulator_choice *emulator, const char *value)
{
    emulator->seeded = true;
    emulator->seed = cli_number("--seed", value, 0, UINT32_MAX);
}

bool cli_recording_option(struct cli_recording *recording, int key, const char *value)
{
    struct fp_record_options *chosen = &recording->options;
    if (key == 'q')
        recording->quiet = true;
    else if (key == EMULATE)
        recording->emulate = true;
    else if (key == SEED)
        set_seed(&recording->emulator, value);
    else if (key == ARCH)
        recording->emulator.arch = parse_arch(value);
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
    else if (key == NO_CACHE)
        chosen->cache = false;
    else
        return false;
    return true;
}

char **cli_program_operands(struct cli_recording *recording, const char *path, int argc, char **argv)
{
    if (optind == argc)
        cli_usage_error("no program to run");
    if (!recording->emulate && (recording->emulator.seeded || recording->emulator.arch))
        cli_usage_error("%s needs --emulate", recording->emulator.seeded ? "--seed" : "--arch");
    if (!recording->emulator.arch)
        recording->emulator.arch = FP_DEFAULT_ARCH;
    if (path && strcmp(path, "-") == 0)
        cli_usage_error("standard output is the program's: give -o a file or a named pipe");
    for (int i = optind; path && i < argc; i++)
        if (strcmp(argv[i], "-") != 0 && fp_output_replaces(path, argv[i]))
            cli_usage_error("the trace would replace %s, which the program needs", argv[i]);
    return argv + optind;
}

static void show_progress(void *context, uint64_t records, uint64_t compiling_seconds)
{
    if (((const struct job *)context)->recording->quiet)
        return;
    if (compiling_seconds > 1)
        cli_progress("the driver is compiling a rewritten kernel", compiling_seconds, 0, "seconds");
    else if (records)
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
    if (trace->kept && write(job->written, trace->path, strlen(trace->path) + 1) < 0)
        job->outcome = NOT_WRITTEN;
    if (job->recording->on_trace)
        job->recording->on_trace(trace);
    if (trace->error) {
        cli_message("%s%s", trace->error, trace->kept ? "; the trace stops there" : "; no trace was kept");
        job->outcome = NOT_WRITTEN;
        return;
    }
    if (job->outcome == NOTHING_TO_WRITE)
        job->outcome = ALL_WRITTEN;
    if (job->recording->quiet || job->recording->no_summary)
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
    fp_recorder_serve(&(struct fp_recorder){&job->recording->options, listener, lifeline, &job->output, job,
                                            show_progress, report_trace});
    cli_progress_end();
    return job->outcome;
}

/* Returns whether that must fail the command: a script would take an earlier file for this run's trace. */
static bool explain_nothing(const struct job *job, const char *program)
{
    const char *why = job->recording->emulate ? NULL : fp_why_no_gpu();
    struct stat earlier;
    bool is_stale = stat(job->path, &earlier) == 0 && S_ISREG(earlier.st_mode);
    if (why)
        cli_message("nothing was recorded: %s; with --emulate, the kernels run on the processor", why);
    else
        cli_message("nothing was recorded: %s did no work on a GPU", program);
    if (is_stale)
        cli_message("%s is still the file from before", job->path);
    return is_stale;
}

static void list_written(int written, struct cli_recording *recording)
{
    FILE *list = fdopen(written, "r");
    if (!list)
        fp_out_of_memory();
    rewind(list);
    char *path = NULL;
    for (size_t room = 0; getdelim(&path, &room, 0, list) > 0;)
        FP_PUSH(recording->traces) = fp_copy_string(path);
    free(path);
    fclose(list);
}

const int cli_ending_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE};

bool cli_was_interrupted(int status)
{
    for (size_t i = 0; i < FP_COUNT(cli_ending_signals); i++)
        if (WIFSIGNALED(status) && WTERMSIG(status) == cli_ending_signals[i])
            return true;
    return false;
}

char *cli_trace_folder(struct fp_error *err)
{
    const char *base = getenv("TMPDIR");
    char *folder = fp_format("%s/fencepost-XXXXXX", base && *base ? base : "/tmp");
    if (mkdtemp(folder))
        return folder;
    fp_fail(err, "cannot make a folder for the trace, %s: %m", folder);
    free(folder);
    return NULL;
}

struct cli_run_end cli_record_program(struct cli_recording *recording, const char *path, char **program)
{
    struct job job = {recording, path, .written = -1};
    struct fp_error err;
    struct fp_program_end end = {0};
    int served = 0;
    /* A later run must inherit what this one does. */
    sigset_t mask;
    struct sigaction on_child;
    sigprocmask(SIG_SETMASK, NULL, &mask);
    sigaction(SIGCHLD, NULL, &on_child);
    bool ran =
        fp_output_open(path, &job.output, &err) &&
        ((job.written = memfd_create("traces", MFD_CLOEXEC)) >= 0 || fp_fail(&err, "cannot open a file: %m")) &&
        fp_run_program(program, recording->emulate ? &recording->emulator : NULL, serve, &job, &end, &served, &err);
    fp_output_abandon(&job.output);
    if (job.written >= 0)
        list_written(job.written, recording);
    bool failed = !ran || served != 0;
    if (!ran)
        cli_fail(&err);
    else if (WIFSIGNALED(served))
        cli_message("the process that writes the trace was ended by signal %d", WTERMSIG(served));
    else if (WEXITSTATUS(served) == NOTHING_TO_WRITE)
        failed = explain_nothing(&job, program[0]);
    sigaction(SIGCHLD, &on_child, NULL);
    if (recording->runs_again)
        sigprocmask(SIG_SETMASK, &mask, NULL);
    return (struct cli_run_end){end.status, failed};
}

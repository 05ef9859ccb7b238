/* fencepost check: record and analyze in one step. */
#include "cmd/analyze.h"
#include "cmd/recording.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SCHEDULES = CLI_OWN_KEYS, REPORT };
enum { MOST_SCHEDULES = 10000, FIRST_SEED = 1 };

static const struct cli_option options[] = {
    {"schedules", SCHEDULES, "N", "run N times, with --emulate each with the next seed, and merge the reports"},
    {"output", 'o', "FILE", "keep the trace there"},
    {"report", REPORT, "FILE", "write the report there, not to standard output"},
    {"format", CLI_FORMAT, "json|text|sarif|html", "the default is text"},
    {0},
};

struct check {
    struct cli_recording recording;
    struct cli_checking checking;
    struct cli_reporting reporting;
    uint64_t schedules;
    const char *kept; /* the path of the trace, or NULL */
    char *folder;     /* for traces that are not kept */
    char *failure;    /* how the program first failed, or NULL */
};

static void take_option(struct check *check, int key, const char *value)
{
    if (key == SCHEDULES)
        check->schedules = cli_number("--schedules", value, 1, MOST_SCHEDULES);
    else if (key == 'o')
        check->kept = value;
    else if (!cli_recording_option(&check->recording, key, value) && !cli_checking_option(&check->checking, key, value))
        cli_reporting_option(&check->reporting, key == REPORT ? 'o' : key, value);
}

static void remove_traces(const struct check *check)
{
    FP_EACH (path, check->recording.traces)
        if (*path)
            unlink(*path);
    rmdir(check->folder);
}

static const struct check *_Atomic being_analyzed;

static void remove_traces_and_end(int number)
{
    if (being_analyzed)
        remove_traces(being_analyzed);
    raise(number);
}

/* A long analysis that the user gives up must not leave its large trace behind. */
static void guard_traces(const struct check *check)
{
    being_analyzed = check;
    for (size_t i = 0; i < FP_COUNT(cli_ending_signals); i++) {
        struct sigaction action;
        if (sigaction(cli_ending_signals[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL)
            sigaction(cli_ending_signals[i],
                      &(struct sigaction){.sa_handler = remove_traces_and_end, .sa_flags = (int)SA_RESETHAND}, NULL);
    }
}

/* With several runs, app.fpt becomes app.seed-7.fpt, or on a GPU app.run-7.fpt. */
static char *trace_path(const struct check *check, uint64_t number)
{
    char *path = check->kept ? fp_copy_string(check->kept) : fp_format("%s/" FP_DEFAULT_TRACE, check->folder);
    if (check->schedules <= 1)
        return path;
    char *suffix = strrchr(path, '.');
    if (suffix && strcmp(suffix, ".fpt") == 0)
        *suffix = 0;
    char *numbered = fp_format("%s.%s-%" PRIu64 ".fpt", path, check->recording.emulate ? "seed" : "run", number);
    free(path);
    return numbered;
}

static char *describe_failure(int status, const struct fp_emulator_choice *emulator)
{
    char seed[40] = "";
    if (emulator->seeded)
        snprintf(seed, sizeof seed, " with --seed %" PRIu64, emulator->seed);
    return WIFSIGNALED(status) ? fp_format("the program was ended by signal %d (%s)%s", WTERMSIG(status),
                                           strsignal(WTERMSIG(status)), seed)
                               : fp_format("the program exited with status %d%s", WEXITSTATUS(status), seed);
}

static struct cli_run_end run_once(struct check *check, uint64_t number, char **program)
{
    char *path = trace_path(check, number);
    struct cli_run_end end = cli_record_program(&check->recording, path, program);
    free(path);
    if (end.status && !end.failed && !check->failure)
        check->failure = describe_failure(end.status, &check->recording.emulator);
    return end;
}

/* Returns false if a run could not be recorded. */
static bool run_all(struct check *check, char **program)
{
    struct fp_emulator_choice *emulator = &check->recording.emulator;
    uint64_t first = emulator->seeded ? emulator->seed : FIRST_SEED;
    emulator->seeded |= check->schedules && check->recording.emulate;
    off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    for (uint64_t run = 0; run < FP_MAX(check->schedules, 1); run++) {
        /* Each run reads the same input, if that is a file. */
        if (run && input_start >= 0)
            lseek(STDIN_FILENO, input_start, SEEK_SET);
        emulator->seed = first + run;
        struct cli_run_end end = run_once(check, first + run, program);
        if (end.failed)
            return false;
        if (cli_was_interrupted(end.status) || !check->recording.traces.count)
            break;
    }
    return true;
}

/* A report for a script to read has standard output to itself, so the program then writes to standard error. */
static bool run_program(struct check *check, char **program)
{
    bool diverts = check->reporting.format != CLI_TEXT && strcmp(check->reporting.path, "-") == 0;
    int saved = diverts ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;
    if (saved >= 0)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    bool ok = run_all(check, program);
    if (saved >= 0) {
        dup2(saved, STDOUT_FILENO);
        close(saved);
    }
    return ok;
}

static int check_program(struct check *check, char **program)
{
    struct fp_error err;
    int status = CLI_FAILED;
    check->reporting.one_program = true;
    check->reporting.temporary_traces = !check->kept;
    if (!cli_reporting_start(&check->reporting, &err) || (!check->kept && !(check->folder = cli_trace_folder(&err))))
        return cli_reporting_end(&check->reporting, false, status, &err);
    if (!run_program(check, program)) {
        fp_fail(&err, "there is no report, as the run could not be recorded");
        return cli_reporting_end(&check->reporting, false, status, &err);
    }
    check->reporting.program_failure = check->failure;
    if (check->failure)
        cli_message("%s", check->failure);
    if (!check->recording.traces.count) {
        fp_fail(&err, "nothing was checked");
        cli_reporting_end(&check->reporting, false, status, &err);
        return CLI_UNCHECKED;
    }
    FP_PUSH(check->recording.traces) = NULL;
    if (check->folder)
        guard_traces(check);
    bool ok = cli_report_on_traces(&check->checking, &check->reporting, check->recording.traces.at, &status, &err);
    return cli_reporting_end(&check->reporting, ok, status, &err);
}

static int run(int argc, char **argv)
{
    struct check check = {cli_recording_defaults(argc), .reporting = cli_reporting_defaults(CLI_TEXT, CLI_FORMATS)};
    const char *value;
    for (int key; (key = cli_next_option(argc, argv, &value));)
        take_option(&check, key, value);
    char **program = cli_program_operands(&check.recording, check.kept, argc, argv);
    for (char **argument = program; *argument; argument++)
        if (strcmp(*argument, "-") != 0)
            cli_protect_input(&check.reporting, *argument);
    if (check.kept &&
        (strcmp(check.kept, check.reporting.path) == 0 || fp_output_replaces(check.reporting.path, check.kept)))
        cli_usage_error("the report would replace the trace");
    /* The report tells all that the recording's summary would, but for where the trace is. */
    check.recording.no_summary = !check.kept;
    check.recording.runs_again = true;
    int status = check_program(&check, program);
    if (check.folder)
        remove_traces(&check);
    being_analyzed = NULL;
    free(check.folder);
    free(check.failure);
    cli_recording_free(&check.recording);
    cli_checking_free(&check.checking);
    return status;
}

const struct cli_verb cli_check = {
    .name = "check",
    .summary = "Run a CUDA program and report on its kernels: record and analyze in one step",
    .operands = "-- PROGRAM [ARGUMENT]...",
    .examples = "  fencepost check --emulate -- ./app\n"
                "  fencepost check --emulate --schedules 8 --format sarif --report app.sarif -- ./app\n",
    .details = "Build the program with -lineinfo to get source lines, and for --emulate with -cudart shared.\n"
               "The report covers every process that uses the GPU. If it goes to standard output and is not text,\n"
               "the program's own output goes to standard error. A program that fails is never called "
               "clean.\n" CLI_EXIT_STATUSES,
    .options = options,
    .shared_options = cli_recording_options,
    .more_options = (const struct cli_option *const[]){cli_reporting_options, cli_checking_options, NULL},
    .options_first = true,
    .run = run,
};

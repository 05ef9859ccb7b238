/* fencepost doctor: tries recording on this machine. */
#include "cmd/recording.h"
#include "lib/analysis/analysis.h"
#include "lib/emulator/gpus.h"
#include "lib/input/open.h"
#include "lib/tracer/doctor/steps.h"

#include <getopt.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define LEAVE_OUT "record --kernel can leave such kernels out"

enum { EMULATE = CLI_LONG_ONLY };
enum { NO_RACE = FP_KINDS, SMALLEST_RING = 128 << 10 };

static const struct cli_option options[] = {
    {"emulate", EMULATE, NULL, "try the emulator, not a GPU"},
    {0},
};

static const struct step {
    const char *title; /* NULL if the step prints its own line */
    unsigned launches; /* 0 if it is not known, and the trace is not looked at */
    unsigned race;     /* the enum fp_kind of its only race, or NO_RACE */
    const char *remedy;
} steps[FP_STEPS] = {
    [FP_STEP_device] = {NULL, 1, NO_RACE, "check that nvidia-smi and other CUDA programs work here, or use --emulate"},
    [FP_STEP_plain] = {"Plain accesses", 1, NO_RACE, "no program can be recorded here; use --emulate"},
    [FP_STEP_shared] = {"Shared memory", 2, FP_KIND_MISSING_BARRIER, "do not trust findings in shared memory here"},
    [FP_STEP_locks] = {"Atomics and locks", 1, NO_RACE, "kernels that spin may hang or be misjudged; " LEAVE_OUT},
    [FP_STEP_large_shared] = {"Large dynamic shared memory", 1, NO_RACE,
                              "kernels with over 48 KB of it fail here; " LEAVE_OUT},
    [FP_STEP_constants] = {"Constants and variables", 1, NO_RACE,
                           "kernels with __constant__ or __device__ variables fail here; " LEAVE_OUT},
    [FP_STEP_streams] = {"Two streams", 2, FP_KIND_CROSS_STREAM, "do not trust findings between streams here"},
    [FP_STEP_graph] = {"A graph", 4, NO_RACE, "turn the program's CUDA graphs off while you record it"},
    [FP_STEP_full_ring] = {"A full ring", 1, NO_RACE,
                           "long kernels may hang or lose records; use a larger --ring-size"},
    [FP_STEP_fault] = {"A fault", 1, NO_RACE, "a kernel that crashes here will have no post-mortem"},
    [FP_STEP_speed] = {NULL, 0, NO_RACE, "make sure that $TMPDIR has room, and that nothing else is using the GPU"},
};

/* This runs in the process that writes the trace. */
static void show_ring(const struct fp_trace_summary *trace)
{
    if (trace->traced)
        printf(FP_DOCTOR_LINE, "Ring",
               trace->direct ? "shared with the emulator"
               : trace->relayed
                   ? "allocated by the driver, and copied by a thread: the driver cannot register shared memory"
                   : "shared memory, registered with the driver");
}

static bool check_launches(enum fp_doctor_step step, const struct fp_trace *trace, struct fp_error *err)
{
    FP_EACH (event, trace->events)
        if (event->type == FP_EVENT_GAP)
            return fp_fail(err, "the trace has a gap: %s", event->gap.reason);
    if (trace->cut_short || trace->launches.count != steps[step].launches)
        return fp_fail(err, "the trace has %zu of %u launches", trace->launches.count, steps[step].launches);
    FP_EACH (entry, trace->launches) {
        const char *error = entry->end ? entry->end->error : "it did not end";
        if (entry->launch->untraced)
            return fp_fail(err, "the kernel was not recorded: %s", entry->launch->untraced);
        if (!error != (step != FP_STEP_fault))
            return fp_fail(err, "the launch %s", error ? error : "is not marked as having died");
        uint64_t least = step == FP_STEP_full_ring ? FP_FULL_RING_WARPS * (2 * FP_FULL_RING_TURNS + 1) : 1;
        if (entry->records < least)
            return fp_fail(err, "the launch has %" PRIu64 " records, and should have %" PRIu64, entry->records, least);
    }
    return true;
}

static bool check_findings(enum fp_doctor_step step, const struct fp_trace *trace, struct fp_error *err)
{
    struct fp_result result;
    if (!fp_analyze(trace, &(struct fp_analysis_options){.no_advice = true}, &result, err))
        return false;
    bool expected = false, others = false;
    FP_EACH (race, result.races)
        *(race->kind == steps[step].race ? &expected : &others) = true;
    FP_EACH (fault, result.faults)
        others |= fault->severity != FP_NOTE && step != FP_STEP_fault;
    fp_result_free(&result);
    if (others)
        return fp_fail(err, "the analysis found something that the kernel does not do");
    return expected || steps[step].race == NO_RACE || fp_fail(err, "the analysis missed the kernel's race");
}

static bool check_step(enum fp_doctor_step step, struct cli_run_end end, const char *path, struct fp_error *err)
{
    if (WIFSIGNALED(end.status) && WTERMSIG(end.status) == SIGALRM)
        return fp_fail(err, "it did not end within %d seconds", FP_STEP_SECONDS);
    if (WIFSIGNALED(end.status))
        return fp_fail(err, "it was ended by signal %d (%s)", WTERMSIG(end.status), strsignal(WTERMSIG(end.status)));
    if (end.failed || end.status)
        return fp_fail(err, "see the message above");
    struct fp_trace *trace = NULL;
    bool ok = !steps[step].launches || (fp_input_open(path, &trace, err) && check_launches(step, trace, err) &&
                                        check_findings(step, trace, err));
    fp_trace_close(trace);
    return ok;
}

/* Sets *goes_on to whether further steps are worth trying. */
static bool run_step(enum fp_doctor_step step, bool emulate, char *program, const char *path, bool *goes_on)
{
#define NAME(name) #name,
    static char *const names[] = {FP_DOCTOR_STEPS(NAME)};
    struct cli_recording recording = cli_recording_defaults(1);
    recording.quiet = recording.runs_again = true;
    recording.emulate = emulate;
    recording.emulator.arch = FP_DEFAULT_ARCH;
    recording.options.cache = false;
    recording.options.ring_bytes = step == FP_STEP_full_ring ? SMALLEST_RING : recording.options.ring_bytes;
    recording.on_trace = step == FP_STEP_device ? show_ring : NULL;
    fflush(stdout);
    struct cli_run_end end = cli_record_program(&recording, path, (char *[]){program, names[step], NULL});
    cli_recording_free(&recording);
    struct fp_error err;
    bool ok = check_step(step, end, path, &err);
    unlink(path);
    if (!ok)
        printf("%-28sFAILED: %s\n%-28sWhat to do: %s\n", steps[step].title ? steps[step].title : "Recording",
               err.message, "", steps[step].remedy);
    else if (steps[step].title)
        printf(FP_DOCTOR_LINE, steps[step].title, "ok");
    *goes_on = (ok || step > FP_STEP_plain) && !cli_was_interrupted(end.status);
    return ok;
}

static int run(int argc, char **argv)
{
    bool emulate = false;
    for (const char *value; cli_next_option(argc, argv, &value);)
        emulate = true;
    if (optind < argc)
        cli_usage_error("doctor takes no operand, such as '%s'", argv[optind]);
    const char *why = emulate ? NULL : fp_why_no_gpu();
    if (why) {
        cli_message("%s; with --emulate the kernels run on the processor, as 'fencepost doctor --emulate' shows", why);
        return CLI_FINDINGS;
    }
    struct fp_error err;
    char *program = fp_find_installed(FP_DOCTOR_PROGRAM, &err), *folder = program ? cli_trace_folder(&err) : NULL;
    if (!folder) {
        free(program);
        return cli_fail(&err);
    }
    char *path = fp_format("%s/" FP_DEFAULT_TRACE, folder);
    bool ok = true, goes_on = true;
    for (unsigned step = 0; step < FP_STEPS && goes_on; step++)
        ok &= run_step(step, emulate, program, path, &goes_on);
    puts(ok ? "Recording works here." : "Recording does not work as it should here.");
    rmdir(folder);
    free(path);
    free(folder);
    free(program);
    return ok ? CLI_CLEAN : CLI_FINDINGS;
}

const struct cli_verb cli_doctor = {
    .name = "doctor",
    .summary = "Try recording on this machine's GPU, and say what to do if it fails",
    .operands = "",
    .examples = "  fencepost doctor\n"
                "  fencepost doctor --emulate\n",
    .details =
        "It records built-in kernels on the first GPU that CUDA_VISIBLE_DEVICES allows, and checks their results\n"
        "and their findings. It needs no CUDA toolkit.\n"
        "The exit status is 0 if every step passes, and 1 if one fails or there is no GPU.\n",
    .options = options,
    .run = run,
};

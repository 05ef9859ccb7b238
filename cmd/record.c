/* fencepost record */
#include "cmd/recording.h"

#include <sys/wait.h>

static const struct cli_option options[] = {
    {"output", 'o', "FILE", "write the trace here (default: " FP_DEFAULT_TRACE ")"},
    {0},
};

static int run(int argc, char **argv)
{
    struct cli_recording recording = cli_recording_defaults(argc);
    const char *path = FP_DEFAULT_TRACE, *value;
    for (int key; (key = cli_next_option(argc, argv, &value));)
        if (!cli_recording_option(&recording, key, value))
            path = value;
    struct cli_run_end end = cli_record_program(&recording, path, cli_program_operands(&recording, path, argc, argv));
    cli_recording_free(&recording);
    if (WIFSIGNALED(end.status))
        fp_die_by_signal(WTERMSIG(end.status));
    return end.failed && !WEXITSTATUS(end.status) ? CLI_FAILED : WEXITSTATUS(end.status);
}

const struct cli_verb cli_record = {
    .name = "record",
    .summary = "Run a CUDA program and write a trace of its kernels",
    .operands = "-- PROGRAM [ARGUMENT]...",
    .examples = "  fencepost record -o app.fpt -- ./app\n"
                "  fencepost record --emulate --seed 7 -- ./app\n"
                "  fencepost record --kernel 'scan*' --launch-count 2 -- python train.py\n",
    .details = "The program needs no rebuild, but build it with -lineinfo to get source lines.\n"
               "Each further process that uses a GPU gets a trace of its own: app.PID.fpt.\n"
               "The exit status is the program's, or 2 if that is 0 and a trace could not be written.\n",
    .options = options,
    .shared_options = cli_recording_options,
    .options_first = true,
    .run = run,
};

/* What record and check share: the options that say how to record, and running a program under the tracer. */
#ifndef FP_CMD_RECORDING_H
#define FP_CMD_RECORDING_H
#include "cmd/cli.h"
#include "lib/tracer/recorder/program.h"
#include "lib/tracer/recorder/recorder.h"

struct cli_recording {
    struct fp_record_options options;
    bool quiet, no_summary, emulate;
    bool runs_again; /* otherwise the signals that a run passes on stay blocked after it */
    struct fp_emulator_choice emulator;
    void (*on_trace)(const struct fp_trace_summary *trace); /* NULL, or called in the process that writes them */
    FP_VEC(char *) traces;                                  /* that its runs have written */
};

enum { CLI_RECORDING_KEYS = CLI_LONG_ONLY + 200 };
extern const struct cli_option cli_recording_options[];

/* `argc` bounds how often an option can be repeated. */
struct cli_recording cli_recording_defaults(int argc);
/* False if the key is not one of those options. */
bool cli_recording_option(struct cli_recording *recording, int key, const char *value);
/* The program and its arguments. Ends with a usage error if the options do not fit together, or if a trace at `path`
 * would replace one of the arguments. `path` may be NULL. */
char **cli_program_operands(struct cli_recording *recording, const char *path, int argc, char **argv);

struct cli_run_end {
    int status;  /* the program's, as from waitpid; as a shell would give it if the program could not be started */
    bool failed; /* a trace could not be written, or the program could not be run. The user has been told. */
};

/* The signals by which a user ends a command, and whether one of them ended the program. */
extern const int cli_ending_signals[5];
bool cli_was_interrupted(int status);
/* Makes a temporary folder. The caller frees its path. NULL on failure. */
char *cli_trace_folder(struct fp_error *err);

struct cli_run_end cli_record_program(struct cli_recording *recording, const char *path, char **program);
void cli_recording_free(struct cli_recording *recording);

#endif

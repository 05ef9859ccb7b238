/* Runs a program with the tracer library preloaded.
 *
 * The calling process only stands in for the program: it passes on signals, and waits. The traces are written by a
 * second process outside the program's process group, which therefore survives a signal that kills that whole group. */
#ifndef FP_LIB_TRACER_RECORDER_PROGRAM_H
#define FP_LIB_TRACER_RECORDER_PROGRAM_H
#include "lib/support/error.h"

#include <stdint.h>
#include <sys/types.h>

/* Sent over the lifeline when the program starts, and again when it ends. If the lifeline closes after that, the
 * user does not want to wait for the processes that the program left behind. */
struct fp_program_end {
    pid_t pid;
    int status; /* as from waitpid */
    bool ended;
};

/* Makes the program load the emulator in place of NVIDIA's driver and runtime. */
struct fp_emulator_choice {
    const char *arch; /* one that fp_gpu_model knows */
    bool seeded;
    uint64_t seed;
};

/* Runs in the second process, and returns its exit status. `listener` is a listening socket that does not block. */
typedef int fp_serve(void *context, int listener, int lifeline);

/* `served` gets the second process's status, as from waitpid. If the program cannot be started, this fails with
 * end->status as a shell would give it; after any other failure that is 0. `emulator` is NULL for a real GPU. */
bool fp_run_program(char **argv, const struct fp_emulator_choice *emulator, fp_serve *serve, void *context,
                    struct fp_program_end *end, int *served, struct fp_error *err);

/* The path of a file that is installed beside the tracer library, for the caller to free. NULL on failure. */
char *fp_find_installed(const char *file, struct fp_error *err);

/* Ends this process by the signal that ended the program. */
_Noreturn void fp_die_by_signal(int signal_number);

/* Why no program could use a GPU here, or NULL if one could. */
const char *fp_why_no_gpu(void);

#endif

/* Tells the program's threads from the emulator's and the tracer's. */
#ifndef FP_LIB_EMULATOR_DRIVER_HOST_THREADS_H
#define FP_LIB_EMULATOR_DRIVER_HOST_THREADS_H
#include <stdbool.h>
#include <stddef.h>

/* It takes no signals, and is never joined. */
void fp_start_own_thread(void *(*main)(void *));
bool fp_is_own_thread(void);
/* SIZE_MAX if they cannot be counted. */
size_t fp_program_threads(void);

#endif

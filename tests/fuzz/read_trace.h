/* Does all that the commands do with a trace. */
#ifndef FP_TESTS_FUZZ_READ_TRACE_H
#define FP_TESTS_FUZZ_READ_TRACE_H
#include "tests/helpers/memory_file.h"

/* Takes over `fd`, which holds any bytes. Returns whether they could be analyzed. */
bool read_trace(int fd);

#endif

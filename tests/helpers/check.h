/* Assertions for tests written in C. Unlike assert, they hold in every build. */
#ifndef FP_TESTS_HELPERS_CHECK_H
#define FP_TESTS_HELPERS_CHECK_H
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static inline void check_that(bool holds, const char *what, const char *file, int line)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, what);
    abort();
}

#define CHECK(condition) check_that(condition, #condition, __FILE__, __LINE__)
/* For a call that explains its failure in the struct fp_error `err`. */
#define CHECK_OK(call, err) check_that(call, (err).message, __FILE__, __LINE__)

#endif

#include "lib/support/assert.h"

#include <stdio.h>
#include <stdlib.h>

void fp_assertion_failed(const char *condition, const char *file, int line)
{
    fprintf(stderr, "fencepost: internal error at %s:%d: %s does not hold. This is a bug in fencepost.\n", file, line,
            condition);
    abort();
}

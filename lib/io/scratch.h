/* A temporary file in $TMPDIR that has no name, so that nothing is left behind. All zeros is a closed one. */
#ifndef FP_LIB_IO_SCRATCH_H
#define FP_LIB_IO_SCRATCH_H
#include "lib/support/error.h"

#include <stddef.h>
#include <stdint.h>

struct fp_scratch {
    int fd;
    char *name; /* for messages */
};

bool fp_scratch_open(struct fp_scratch *scratch, struct fp_error *err);
bool fp_scratch_write(const struct fp_scratch *scratch, const void *bytes, size_t size, uint64_t offset,
                      struct fp_error *err);
void fp_scratch_close(struct fp_scratch *scratch);

#endif

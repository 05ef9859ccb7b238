/* Files that live in memory, for code that takes a descriptor or a path. */
#ifndef FP_TESTS_HELPERS_MEMORY_FILE_H
#define FP_TESTS_HELPERS_MEMORY_FILE_H
#include "tests/helpers/check.h"

#include <sys/mman.h>
#include <unistd.h>

struct memory_file {
    int fd; /* at offset 0; the caller closes it */
    char path[32];
};

static inline struct memory_file memory_file_of(const void *bytes, size_t size)
{
    struct memory_file file = {.fd = memfd_create("test", 0)};
    CHECK(file.fd >= 0);
    CHECK(!size || pwrite(file.fd, bytes, size, 0) == (ssize_t)size);
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.fd);
    return file;
}

#endif

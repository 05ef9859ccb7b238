#include "lib/io/scratch.h"

#include "lib/support/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

bool fp_scratch_open(struct fp_scratch *scratch, struct fp_error *err)
{
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder ? folder : "/tmp";
    scratch->name = fp_format("a temporary file in %s (TMPDIR chooses the folder)", folder);
    char *path = fp_format("%s/fencepost-XXXXXX", folder);
    scratch->fd = mkostemp(path, O_CLOEXEC);
    if (scratch->fd >= 0)
        unlink(path);
    else
        fp_fail(err, "cannot create %s: %s", scratch->name, strerror(errno));
    free(path);
    return scratch->fd >= 0;
}

bool fp_scratch_write(const struct fp_scratch *scratch, const void *bytes, size_t size, uint64_t offset,
                      struct fp_error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t wrote =
            TEMP_FAILURE_RETRY(pwrite(scratch->fd, (const char *)bytes + done, size - done, (off_t)(offset + done)));
        if (wrote <= 0)
            return fp_fail(err, "cannot write %s: %s", scratch->name, strerror(errno));
        done += (size_t)wrote;
    }
    return true;
}

void fp_scratch_close(struct fp_scratch *scratch)
{
    if (scratch->name && scratch->fd >= 0)
        close(scratch->fd);
    free(scratch->name);
    *scratch = (struct fp_scratch){0};
}

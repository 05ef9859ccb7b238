#include "lib/io/text.h"

#include "lib/io/source.h"
#include "lib/support/memory.h"

enum { STEP = 64 << 10 };

bool fp_read_text(const char *path, char **text, size_t *size, struct fp_error *err)
{
    *text = NULL;
    *size = 0;
    int fd = fp_open_path(path, err);
    if (fd < 0)
        return false;
    struct fp_source source;
    FP_VEC(char) all = {0};
    bool ok = fp_source_open(&source, fd, fp_path_name(path), err);
    for (size_t got = STEP; ok && got == STEP; all.count += got) {
        FP_RESERVE(all, all.count + STEP);
        ok = fp_source_read(&source, all.at + all.count, STEP, &got, err) &&
             fp_source_check_text(&source, all.at + all.count, got, err);
    }
    if (ok && source.truncated)
        ok = fp_fail(err, "%s: its compressed data is cut short", source.name);
    fp_source_close(&source);
    if (!ok) {
        free(all.at);
        return false;
    }
    *size = all.count;
    FP_PUSH(all) = '\0';
    *text = all.at;
    return true;
}

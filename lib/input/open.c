#include "lib/input/open.h"

#include "lib/input/jsonl/jsonl.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COPY_SIZE = 256 << 10 };

/* The temporary .fpt file. */
struct spool {
    int fd;
    char *name; /* for messages */
    char *cut_short;
    bool imported;
};

static bool open_spool(struct spool *spool, struct fp_error *err)
{
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder ? folder : "/tmp";
    spool->name = fp_format("a temporary file in %s (TMPDIR chooses the folder)", folder);
    char *path = fp_format("%s/fencepost-XXXXXX", folder);
    spool->fd = mkostemp(path, O_CLOEXEC);
    if (spool->fd >= 0)
        unlink(path);
    else
        fp_fail(err, "cannot create %s: %s", spool->name, strerror(errno));
    free(path);
    return spool->fd >= 0;
}

static bool copy_binary(struct fp_source *source, const struct spool *spool, struct fp_error *err)
{
    char *buffer = fp_resize(NULL, COPY_SIZE, 1);
    bool ok = true;
    for (size_t got = COPY_SIZE; ok && got == COPY_SIZE;) {
        ok = fp_source_read(source, buffer, COPY_SIZE, &got, err);
        for (size_t done = 0; ok && done < got;) {
            ssize_t wrote = TEMP_FAILURE_RETRY(write(spool->fd, buffer + done, got - done));
            ok = wrote > 0 || fp_fail(err, "cannot write %s: %s", spool->name, strerror(errno));
            done += (size_t)wrote;
        }
    }
    free(buffer);
    return ok;
}

/* A file that stops inside the magic number is a binary trace too, and the reader says what became of it. */
static bool starts_binary(const void *head, size_t size)
{
    return size && memcmp(head, fp_magic, FP_MIN(size, FP_MAGIC_SIZE)) == 0;
}

static bool import_text(struct fp_source *source, struct fp_writer *writer, char **cut_short, struct fp_error *err)
{
    if (!source->head_size)
        return fp_fail(err,
                       source->truncated ? "%s: its compressed data stops before anything can be read"
                                         : "%s: the file is empty",
                       source->name);
    const char *start = source->head + strspn(source->head, " \t\r\n");
    if (*start == '{' || start == source->head + source->head_size)
        return fp_source_check_text(source, source->head, 2, err) && fp_jsonl_read(source, writer, cut_short, err);
    return fp_fail(err,
                   "%s: not a trace: expected a .fpt file, JSON Lines in UTF-8, or an Accel-Sim list or kernel file",
                   source->name);
}

static bool fill_spool(int fd, const char *name, struct spool *spool, struct fp_error *err)
{
    struct fp_source source;
    bool ok = fp_source_open(&source, fd, name, err) && open_spool(spool, err);
    spool->imported = !starts_binary(source.head, source.head_size);
    if (ok && spool->imported) {
        struct fp_writer *writer = fp_writer_open(spool->fd, spool->name, 1);
        ok = import_text(&source, writer, &spool->cut_short, err);
        fp_writer_close(writer);
    } else if (ok) {
        ok = copy_binary(&source, spool, err);
    }
    fp_source_close(&source);
    return ok;
}

static bool is_seekable_binary(int fd)
{
    char head[FP_MAGIC_SIZE];
    ssize_t got = pread(fd, head, sizeof head, 0);
    return got > 0 && starts_binary(head, (size_t)got) && lseek(fd, 0, SEEK_CUR) == 0;
}

bool fp_input_open_or_import(const char *path, struct fp_trace **out, bool *imported, struct fp_error *err)
{
    *out = NULL;
    *imported = false;
    const char *name = fp_path_name(path);
    int fd = fp_open_path(path, err);
    if (fd < 0)
        return false;
    if (is_seekable_binary(fd))
        return fp_trace_open(fd, name, out, err);

    struct spool spool = {.fd = -1};
    bool ok = fill_spool(fd, name, &spool, err);
    if (ok)
        ok = fp_trace_open(spool.fd, name, out, err);
    else if (spool.fd >= 0)
        close(spool.fd);
    if (ok && spool.cut_short)
        (*out)->cut_short = fp_arena_copy(&(*out)->arena, spool.cut_short, strlen(spool.cut_short) + 1);
    *imported = spool.imported;
    free(spool.cut_short);
    free(spool.name);
    return ok;
}

bool fp_input_open(const char *path, struct fp_trace **out, struct fp_error *err)
{
    bool imported;
    return fp_input_open_or_import(path, out, &imported, err);
}

#include "lib/input/open.h"

#include "lib/input/accelsim/accelsim.h"
#include "lib/input/jsonl/jsonl.h"
#include "lib/io/scratch.h"
#include "lib/text/json.h"

#include <fcntl.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COPY_SIZE = 256 << 10 };

/* The temporary .fpt file. */
struct spool {
    struct fp_scratch file;
    struct fp_writer *writer; /* NULL if the input was binary already */
    enum fp_input_kind kind;
    char *cut_short;
};

static struct fp_writer *start_writing(struct spool *spool, enum fp_input_kind kind)
{
    spool->kind = kind;
    return spool->writer = fp_writer_open(spool->file.fd, spool->file.name, 1);
}

static bool copy_binary(struct fp_source *source, const struct fp_scratch *file, struct fp_error *err)
{
    char *buffer = fp_resize(NULL, COPY_SIZE, 1);
    bool ok = true;
    for (size_t got = COPY_SIZE, offset = 0; ok && got == COPY_SIZE; offset += got)
        ok = fp_source_read(source, buffer, COPY_SIZE, &got, err) && fp_scratch_write(file, buffer, got, offset, err);
    free(buffer);
    return ok;
}

/* A file that stops inside the magic number is a binary trace too, and the reader says what became of it. */
static bool starts_binary(const void *head, size_t size)
{
    return size && memcmp(head, fp_magic, FP_MIN(size, FP_MAGIC_SIZE)) == 0;
}

static enum fp_input_kind kind_of(const struct fp_source *source)
{
    const char *start = source->head + strspn(source->head, " \t\r\n");
    if (starts_binary(source->head, source->head_size))
        return FP_INPUT_BINARY;
    if ((*start == '{' && start[1]) || start >= source->head + source->head_size - 1)
        return FP_INPUT_JSONL;
    return fp_accelsim_recognizes(source) ? FP_INPUT_ACCELSIM : FP_INPUT_NONE;
}

static bool read_source(struct fp_source *source, struct spool *spool, struct fp_error *err)
{
    if (!source->head_size)
        return fp_fail(err,
                       source->truncated ? "%s: its compressed data stops before anything can be read"
                                         : "%s: the file is empty",
                       source->name);
    enum fp_input_kind kind = kind_of(source);
    if (kind == FP_INPUT_BINARY)
        return copy_binary(source, &spool->file, err);
    if (kind == FP_INPUT_JSONL)
        return fp_jsonl_read(source, start_writing(spool, kind), &spool->cut_short, err);
    if (kind == FP_INPUT_ACCELSIM)
        return fp_accelsim_read(source, start_writing(spool, kind), err);
    char first = source->head[strspn(source->head, " \t\r\n")];
    if (source->head_size > 3 && !source->head[2] != !source->head[3] && first && strchr("\xff\xfe{-", first))
        return fp_fail(err, "%s: looks like UTF-16; save it as UTF-8", source->name);
    return fp_fail(err,
                   "%s: not a trace: expected a .fpt file, JSON Lines, or an Accel-Sim list, kernel file or folder",
                   source->name);
}

/* A report starts with a brace too. */
static bool starts_with_header(const struct fp_source *source)
{
    cJSON *first = cJSON_Parse(source->head);
    bool is_header = strcasecmp(fp_json_text(first, "type"), fp_event_names[FP_EVENT_HEADER]) == 0;
    cJSON_Delete(first);
    return is_header;
}

enum fp_input_kind fp_trace_kind(const char *path)
{
    struct stat status;
    int fd = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return FP_INPUT_NONE;
    struct fp_source source;
    struct fp_error ignored;
    enum fp_input_kind kind = fp_source_open(&source, fd, path, &ignored) ? kind_of(&source) : FP_INPUT_NONE;
    if (kind == FP_INPUT_JSONL && !starts_with_header(&source))
        kind = FP_INPUT_NONE;
    fp_source_close(&source);
    return kind;
}

bool fp_spare_traces(const char *output, struct fp_error *err)
{
    return strcmp(output, "-") == 0 || fp_trace_kind(output) == FP_INPUT_NONE ||
           fp_fail(err, "%s is a trace, and the output would replace it; give -o another name", output);
}

/* Takes over `fd`. */
static bool fill_spool(int fd, const char *name, struct spool *spool, struct fp_error *err)
{
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISDIR(status.st_mode)) {
        close(fd);
        return fp_scratch_open(&spool->file, err) &&
               fp_accelsim_read_folder(name, start_writing(spool, FP_INPUT_ACCELSIM), err);
    }
    struct fp_source source;
    bool ok = fp_source_open(&source, fd, name, err) && fp_scratch_open(&spool->file, err) &&
              read_source(&source, spool, err);
    fp_source_close(&source);
    return ok;
}

static bool is_seekable_binary(int fd)
{
    char head[FP_MAGIC_SIZE];
    ssize_t got = pread(fd, head, sizeof head, 0);
    return got > 0 && starts_binary(head, (size_t)got) && lseek(fd, 0, SEEK_CUR) == 0;
}

bool fp_input_open_any(const char *path, struct fp_trace **out, enum fp_input_kind *kind, struct fp_error *err)
{
    *out = NULL;
    *kind = FP_INPUT_BINARY;
    const char *name = fp_path_name(path);
    int fd = fp_open_path(path, err);
    if (fd < 0)
        return false;
    if (is_seekable_binary(fd))
        return fp_trace_open(fd, name, out, err);

    struct spool spool = {0};
    bool ok = fill_spool(fd, name, &spool, err);
    *kind = spool.kind;
    fp_writer_close(spool.writer);
    if (ok) {
        ok = fp_trace_open(spool.file.fd, name, out, err);
        spool.file.fd = -1;
    }
    if (ok && spool.cut_short)
        (*out)->cut_short = fp_arena_copy(&(*out)->arena, spool.cut_short, strlen(spool.cut_short) + 1);
    free(spool.cut_short);
    fp_scratch_close(&spool.file);
    return ok;
}

bool fp_input_open(const char *path, struct fp_trace **out, struct fp_error *err)
{
    enum fp_input_kind kind;
    return fp_input_open_any(path, out, &kind, err);
}

#include "lib/io/source.h"

#include "lib/io/inputs.h"
#include "lib/support/memory.h"

#include <archive.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

enum { READ_SIZE = 128 << 10 };

const char *fp_path_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

int fp_open_path(const char *path, struct fp_error *err)
{
    int fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        fp_fail(err, "%s: %s", fp_path_name(path), strerror(errno));
    else
        fp_note_input(fd);
    return fd;
}

static la_ssize_t read_stored(struct archive *archive, void *context, const void **bytes)
{
    struct fp_source *source = context;
    ssize_t got = TEMP_FAILURE_RETRY(read(source->fd, source->stored, READ_SIZE));
    if (got < 0)
        archive_set_error(archive, errno, "%s", strerror(errno));
    source->input_ended = got == 0;
    for (ssize_t i = FP_MAX(got - 8, 0); i < got; i++)
        source->last_stored = source->last_stored >> 8 | (uint64_t)(uint8_t)source->stored[i] << 56;
    *bytes = source->stored;
    return got;
}

/* A decoder that fails after asking for more than the file holds has met a cut, not damage. */
static bool stop(struct fp_source *source, struct fp_error *err)
{
    source->truncated = source->input_ended;
    const char *cause = archive_error_string(source->archive);
    return source->truncated || fp_fail(err, "%s: cannot read it: %s", source->name, cause ? cause : "damaged data");
}

/* libarchive skips the checksum that ends a gzip file. The length beside it tells whether it covers the whole file,
 * or only the last of several members. */
static bool check_gzip(struct fp_source *source, int status, const void *bytes, size_t size, struct fp_error *err)
{
    if (archive_filter_code(source->archive, 0) != ARCHIVE_FILTER_GZIP)
        return true;
    if (status == ARCHIVE_OK)
        source->crc = (uint32_t)crc32_z(source->crc, bytes, size);
    bool covers_all = status == ARCHIVE_EOF && source->last_stored >> 32 == (uint32_t)source->expanded;
    return !covers_all || (uint32_t)source->last_stored == source->crc ||
           fp_fail(err, "%s: cannot read it: the gzip checksum does not match", source->name);
}

static bool next_block(struct fp_source *source, const void **bytes, size_t *size, struct fp_error *err)
{
    la_int64_t offset;
    int status = archive_read_data_block(source->archive, bytes, size, &offset);
    source->stored_size = (uint64_t)archive_filter_bytes(source->archive, -1);
    if (status != ARCHIVE_OK)
        *bytes = NULL;
    return status >= ARCHIVE_OK ? check_gzip(source, status, *bytes, *size, err) : stop(source, err);
}

static bool decode_more(struct fp_source *source, struct fp_error *err)
{
    const void *bytes;
    size_t size = 0;
    bool ok = source->produce ? source->produce(source->producer, &bytes, &size, err)
                              : next_block(source, &bytes, &size, err);
    source->ended = !ok || !bytes;
    if (source->ended)
        return ok;
    source->pending = bytes;
    source->pending_size = size;
    source->expanded += size;
    bool is_gzip = source->archive && archive_filter_code(source->archive, 0) == ARCHIVE_FILTER_GZIP;
    unsigned most = is_gzip ? FP_MAX_GZIP_EXPANSION : FP_MAX_EXPANSION;
    if (source->expanded > FP_FREE_EXPANSION && source->expanded / most > source->stored_size)
        return fp_fail(err,
                       "%s: expands more than %u times, like a decompression bomb; if you trust it, "
                       "decompress it first",
                       source->name, most);
    return true;
}

static bool read_decoded(struct fp_source *source, char *buffer, size_t size, size_t *got, struct fp_error *err)
{
    while (*got < size && !source->ended) {
        if (!source->pending_size) {
            if (!decode_more(source, err))
                return false;
            continue;
        }
        size_t step = FP_MIN(size - *got, source->pending_size);
        memcpy(buffer + *got, source->pending, step);
        source->pending += step;
        source->pending_size -= step;
        *got += step;
    }
    return true;
}

bool fp_source_open(struct fp_source *source, int fd, const char *name, struct fp_error *err)
{
    *source = (struct fp_source){.name = name, .fd = fd, .archive = archive_read_new()};
    if (!source->archive)
        fp_out_of_memory();
    source->stored = fp_resize(NULL, READ_SIZE, 1);
    archive_read_support_filter_zstd(source->archive);
    archive_read_support_filter_xz(source->archive);
    archive_read_support_filter_gzip(source->archive);
    archive_read_support_format_raw(source->archive);
    archive_read_support_format_empty(source->archive);
    struct archive_entry *entry;
    int status = archive_read_open(source->archive, source, NULL, read_stored, NULL);
    if (status == ARCHIVE_OK)
        status = archive_read_next_header(source->archive, &entry);
    source->ended = status != ARCHIVE_OK;
    if (status < ARCHIVE_OK)
        return stop(source, err);

    if (!read_decoded(source, source->head, 3, &source->head_size, err))
        return false;
    if (strcmp(source->head, "\xef\xbb\xbf") == 0)
        source->head_size = 0;
    bool ok = read_decoded(source, source->head, FP_SOURCE_HEAD, &source->head_size, err);
    source->head[source->head_size] = '\0';
    return ok;
}

bool fp_source_read(struct fp_source *source, void *buffer, size_t size, size_t *got, struct fp_error *err)
{
    *got = FP_MIN(size, source->head_size - source->head_given);
    memcpy(buffer, source->head + source->head_given, *got);
    source->head_given += *got;
    return read_decoded(source, buffer, size, got, err);
}

bool fp_source_check_text(const struct fp_source *source, const char *bytes, size_t size, struct fp_error *err)
{
    return !memchr(bytes, 0, size) ||
           fp_fail(err, "%s: holds zero bytes, so it is binary or UTF-16; save text as UTF-8", source->name);
}

void fp_source_close(struct fp_source *source)
{
    archive_read_free(source->archive);
    free(source->stored);
    close(source->fd);
}

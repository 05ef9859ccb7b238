#include "lib/input/accelsim/tracez.h"

#include "lib/input/accelsim/kernel.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

enum { BUFFER_BYTES = 128 << 10, MOST_DICTIONARY_BYTES = 16 << 20 };

struct tracez {
    const char *name;
    int fd;
    uint64_t size;
    uint64_t header_at, index_at, data_at; /* the next bytes to read of each part */
    bool in_header, in_block;
    uint32_t blocks, chunks, chunk_bytes; /* how many are left */
    uint32_t warp, warps;
    ZSTD_DCtx *zstd;
    bool in_frame;
    ZSTD_inBuffer in;
    char stored[BUFFER_BYTES], text[BUFFER_BYTES];
};

bool fp_sass_is_tracez(const struct fp_source *source)
{
    const char *zero = memchr(source->head, 0, source->head_size);
    return source->head[0] == '-' && ((zero && zero[-1] == '\n') || fnmatch("*.tracez", source->name, 0) == 0);
}

static bool damaged(const struct tracez *file, uint64_t offset, const char *cause, struct fp_error *err)
{
    return fp_fail(err, "%s: damaged or cut-off .tracez file at byte %" PRIu64 ": %s", file->name, offset, cause);
}

static bool take(const struct tracez *file, uint64_t *at, void *bytes, size_t size, struct fp_error *err)
{
    if (*at > file->size || pread(file->fd, bytes, size, (off_t)*at) != (ssize_t)size)
        return damaged(file, *at, "that is past its end", err);
    *at += size;
    return true;
}

static bool open_body(struct tracez *file, struct fp_error *err)
{
    uint32_t sizes[2] = {0}; /* of the dictionary, and of a chunk in lines */
    if (!take(file, &file->header_at, sizes, sizeof sizes, err))
        return false;
    if (sizes[0] > MOST_DICTIONARY_BYTES)
        return damaged(file, file->header_at, "the dictionary is over the limit of 16 MiB", err);
    char *dictionary = fp_alloc(sizes[0], 1);
    bool ok = take(file, &file->header_at, dictionary, sizes[0], err) &&
              (!ZSTD_isError(ZSTD_DCtx_loadDictionary(file->zstd, dictionary, sizes[0])) ||
               damaged(file, file->header_at, "bad dictionary", err));
    free(dictionary);
    uint64_t last = file->size - sizeof file->index_at;
    return ok && take(file, &last, &file->index_at, sizeof file->index_at, err) &&
           take(file, &file->index_at, &file->blocks, sizeof file->blocks, err);
}

static bool next_header(struct tracez *file, size_t *size, struct fp_error *err)
{
    *size = FP_MAX(FP_MIN(file->size - file->header_at, BUFFER_BYTES), 1);
    if (!take(file, &file->header_at, file->text, *size, err))
        return false;
    char *zero = memchr(file->text, 0, *size);
    if (!zero)
        return true;
    size_t length = (size_t)(zero - file->text) + 1;
    file->header_at -= *size - length;
    file->in_header = false;
    *zero = '\n';
    *size = length;
    return open_body(file, err);
}

static bool next_lines(struct tracez *file, size_t *size, struct fp_error *err)
{
    if (file->in.pos == file->in.size && file->chunk_bytes) {
        file->in = (ZSTD_inBuffer){file->stored, FP_MIN(file->chunk_bytes, BUFFER_BYTES), 0};
        file->chunk_bytes -= (uint32_t)file->in.size;
        if (!take(file, &file->data_at, file->stored, file->in.size, err))
            return false;
    }
    ZSTD_outBuffer out = {file->text, BUFFER_BYTES - 1, 0};
    size_t status = ZSTD_decompressStream(file->zstd, &out, &file->in);
    bool drained = !file->chunk_bytes && file->in.pos == file->in.size;
    if (ZSTD_isError(status) || (status && drained && !out.pos))
        return damaged(file, file->data_at, ZSTD_isError(status) ? ZSTD_getErrorName(status) : "short frame", err);
    file->in_frame = status || !drained;
    if (!file->in_frame)
        file->text[out.pos++] = '\n';
    *size = out.pos;
    return true;
}

static bool next_warp(struct tracez *file, uint32_t warp, size_t *size, struct fp_error *err)
{
    struct {
        uint32_t lines, chunks;
        uint64_t offset;
    } entry = {0};
    if (!take(file, &file->index_at, &entry, sizeof entry, err))
        return false;
    file->index_at += (uint64_t)entry.chunks * sizeof(uint32_t);
    file->data_at = entry.offset + 2 * sizeof(uint32_t);
    file->chunks = entry.chunks;
    *size = (size_t)sprintf(file->text, "warp = %u\ninsts = %u\n", warp, entry.lines);
    return true;
}

/* A block's entry is its x, y and z, its cluster's, its own in the cluster, its rank, and its count of warps. */
static bool next_block(struct tracez *file, size_t *size, struct fp_error *err)
{
    uint32_t entry[11] = {0};
    if (!take(file, &file->index_at, entry, sizeof entry, err))
        return false;
    file->blocks--;
    file->in_block = true;
    file->warp = 0;
    file->warps = entry[10];
    *size = (size_t)sprintf(file->text, "#BEGIN_TB\nthread block = %u,%u,%u\ncluster rank = %u\n", entry[0], entry[1],
                            entry[2], entry[9]);
    return true;
}

static bool produce(void *context, const void **bytes, size_t *size, struct fp_error *err)
{
    struct tracez *file = context;
    *bytes = file->text;
    *size = 0;
    if (file->in_header)
        return next_header(file, size, err);
    if (!file->in_frame && file->chunks) {
        file->chunks--;
        file->in_frame = true;
        if (!take(file, &file->data_at, &file->chunk_bytes, sizeof file->chunk_bytes, err))
            return false;
    }
    if (file->in_frame)
        return next_lines(file, size, err);
    if (file->warp < file->warps)
        return next_warp(file, file->warp++, size, err);
    if (file->in_block) {
        file->in_block = false;
        *size = (size_t)sprintf(file->text, "#END_TB\n");
        return true;
    }
    if (file->blocks)
        return next_block(file, size, err);
    *bytes = NULL;
    return true;
}

bool fp_sass_read_tracez(struct fp_sass_import *import, const struct fp_source *source, struct fp_error *err)
{
    struct stat status;
    char first;
    if (fstat(source->fd, &status) != 0 || pread(source->fd, &first, 1, 0) != 1 || first != '-')
        return fp_fail(err, "%s: a .tracez file must be read as it is, not compressed or from a pipe", source->name);
    struct tracez *file = FP_NEW(file, 1);
    file->name = source->name;
    file->fd = source->fd;
    file->size = (uint64_t)status.st_size;
    file->in_header = true;
    if (!(file->zstd = ZSTD_createDCtx()))
        fp_out_of_memory();
    struct fp_source text = {.name = source->name, .produce = produce, .producer = file, .stored_size = file->size};
    bool ok = fp_sass_read_kernel(import, &text, err);
    ZSTD_freeDCtx(file->zstd);
    free(file);
    return ok;
}

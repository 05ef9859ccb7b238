/* The bytes of a file or a pipe, with zstd, xz or gzip compression and a UTF-8 byte order mark taken off. */
#ifndef FP_LIB_IO_SOURCE_H
#define FP_LIB_IO_SOURCE_H
#include "lib/support/error.h"

#include <stddef.h>
#include <stdint.h>

/* A decompression bomb is a file that expands more than FP_MAX_EXPANSION times, to over FP_FREE_EXPANSION bytes.
 * The trace of a long regular loop reaches 1000 with zstd, and gzip cannot go much past that with anything. */
enum { FP_MAX_EXPANSION = 4000, FP_MAX_GZIP_EXPANSION = 1000, FP_FREE_EXPANSION = 32 << 20, FP_SOURCE_HEAD = 4096 };

struct fp_source {
    const char *name;              /* for messages */
    char head[FP_SOURCE_HEAD + 1]; /* the first bytes, and a NUL: they tell the kind of file */
    size_t head_size;
    bool truncated; /* compressed data stopped in the middle; known once a read has come up short */

    /* A caller with a decoder of its own sets these and the name, and neither opens nor closes the source. `produce`
     * lends the next bytes, and sets *bytes to NULL at the end. */
    bool (*produce)(void *producer, const void **bytes, size_t *size, struct fp_error *err);
    void *producer;
    uint64_t stored_size;

    int fd;
    struct archive *archive;
    char *stored;
    const char *pending;
    size_t pending_size, head_given;
    uint64_t expanded;
    bool input_ended, ended;
    uint64_t last_stored; /* the last 8 bytes read */
    uint32_t crc;         /* of what gzip gave */
};

/* Opens a file for reading, or a copy of standard input for "-". Returns -1 on failure. No output can replace
 * the file after that: see inputs.h. */
int fp_open_path(const char *path, struct fp_error *err);
/* What messages call `path`. */
const char *fp_path_name(const char *path);

/* Takes over `fd` and borrows `name`. The caller ends *source with fp_source_close, even if this fails. */
bool fp_source_open(struct fp_source *source, int fd, const char *name, struct fp_error *err);
/* Reads on from the first byte. *got is less than `size` only at the end, or on failure. */
bool fp_source_read(struct fp_source *source, void *buffer, size_t size, size_t *got, struct fp_error *err);
/* Fails if `bytes`, which came from the source, cannot be UTF-8 text. */
bool fp_source_check_text(const struct fp_source *source, const char *bytes, size_t size, struct fp_error *err);
void fp_source_close(struct fp_source *source);

#endif

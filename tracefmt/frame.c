#include "tracefmt/frame.h"

#include "tracefmt/layout.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <unistd.h>
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

/* Each thread keeps its contexts: making one costs more than a small launch does. */
struct codec {
    ZSTD_CCtx *compressor;
    ZSTD_DCtx *decompressor;
    /* The bytes last read, and the trace and the offset that they are from. They are not from fp_resize, because they
     * outlive any attempt. */
    uint8_t *stored;
    size_t stored_size, stored_room;
    uint64_t serial, offset;
};

static pthread_key_t codec_key;

static void free_codec(void *memory)
{
    struct codec *codec = memory;
    ZSTD_freeCCtx(codec->compressor);
    ZSTD_freeDCtx(codec->decompressor);
    free(codec->stored);
    free(codec);
}

static void make_codec_key(void)
{
    if (pthread_key_create(&codec_key, free_codec) != 0)
        fp_out_of_memory();
}

static struct codec *own_codec(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_codec_key);
    struct codec *codec = pthread_getspecific(codec_key);
    if (!codec && pthread_setspecific(codec_key, FP_NEW(codec, 1)) != 0)
        fp_out_of_memory();
    return codec;
}

void fp_frame_compress(const fp_bytes *raw, fp_bytes *frame, enum fp_effort effort)
{
    static const int levels[] = {[FP_EFFORT_USUAL] = 3, [FP_EFFORT_QUICK] = -8, [FP_EFFORT_NONE] = -10000};
    struct codec *codec = own_codec();
    if (!codec->compressor && !(codec->compressor = ZSTD_createCCtx()))
        fp_out_of_memory();
    size_t bound = ZSTD_compressBound(raw->count);
    FP_RESERVE(*frame, bound);
    ZSTD_CCtx_setParameter(codec->compressor, ZSTD_c_compressionLevel, levels[effort]);
    /* A negative level would leave bytes as they are. */
    ZSTD_CCtx_setParameter(codec->compressor, ZSTD_c_literalCompressionMode,
                           effort == FP_EFFORT_QUICK ? ZSTD_ps_enable : ZSTD_ps_auto);
    frame->count = ZSTD_compress2(codec->compressor, frame->at, bound, raw->at, raw->count);
    if (ZSTD_isError(frame->count))
        fp_out_of_memory();
}

bool fp_damaged(const struct fp_trace *trace, uint64_t offset, const char *cause, struct fp_error *err)
{
    return fp_fail(err, "%s: damaged at byte %" PRIu64 ": %s", trace->name, offset, cause);
}

bool fp_read_at(const struct fp_trace *trace, uint64_t offset, void *bytes, size_t size, struct fp_error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(trace->fd, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            return fp_fail(err, "%s: cannot read byte %" PRIu64 ": %s", trace->name, offset + done,
                           got ? strerror(errno) : "the file has shrunk");
    }
    return true;
}

/* A system call takes as long as decoding a tiny launch, so the frames after one are read with it. NULL on failure. */
static const uint8_t *read_stored(struct codec *codec, const struct fp_trace *trace, const struct fp_part *frame,
                                  struct fp_error *err)
{
    enum { TINY = 1 << 10, READ_AHEAD = 16 << 10 };
    if (codec->serial == trace->serial && frame->offset >= codec->offset &&
        frame->offset + frame->size <= codec->offset + codec->stored_size)
        return codec->stored + (frame->offset - codec->offset);
    size_t size = FP_MAX(frame->size, frame->size < TINY ? FP_MIN(READ_AHEAD, trace->file_bytes - frame->offset) : 0);
    codec->serial = 0;
    if (size >= codec->stored_room) {
        free(codec->stored);
        codec->stored_room = 0;
        if (!(codec->stored = malloc(2 * size + 1)))
            fp_out_of_memory();
        codec->stored_room = 2 * size + 1;
    }
    if (!fp_read_at(trace, frame->offset, codec->stored, size, err))
        return NULL;
    codec->serial = trace->serial;
    codec->offset = frame->offset;
    codec->stored_size = size;
    return codec->stored;
}

/* NULL on failure. */
static const uint8_t *read_checked(struct codec *codec, const struct fp_trace *trace, const struct fp_part *frame,
                                   struct fp_error *err)
{
    if (frame->raw_size > FP_MAX_FRAME_BYTES || frame->size > ZSTD_compressBound(FP_MAX_FRAME_BYTES)) {
        fp_damaged(trace, frame->offset, "a frame is over the limit of 16 MiB", err);
        return NULL;
    }
    const uint8_t *stored = read_stored(codec, trace, frame, err);
    if (stored && fp_hash(stored, frame->size) != frame->checksum) {
        fp_damaged(trace, frame->offset, "the checksum of the frame that starts there is wrong", err);
        return NULL;
    }
    return stored;
}

bool fp_frame_is_intact(const struct fp_trace *trace, const struct fp_part *frame)
{
    struct fp_error ignored;
    return read_checked(own_codec(), trace, frame, &ignored);
}

bool fp_frame_read(const struct fp_trace *trace, const struct fp_part *frame, struct fp_arena *arena,
                   struct fp_cursor *raw, struct fp_error *err)
{
    struct codec *codec = own_codec();
    if (!codec->decompressor && !(codec->decompressor = ZSTD_createDCtx()))
        fp_out_of_memory();
    const uint8_t *stored = read_checked(codec, trace, frame, err);
    if (!stored)
        return false;
    uint8_t *bytes = fp_arena_take(arena, (size_t)frame->raw_size + FP_SLACK, 1);
    size_t size = ZSTD_decompressDCtx(codec->decompressor, bytes, frame->raw_size, stored, frame->size);
    if (size != frame->raw_size)
        return fp_damaged(trace, frame->offset, "a frame does not decompress to its stated size", err);
    memset(bytes + size, 0, FP_SLACK);
    *raw = (struct fp_cursor){.at = bytes, .end = bytes + size};
    return true;
}

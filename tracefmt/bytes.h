/* Little-endian integers and varints, into a growing buffer and out of a bounded one. Internal to tracefmt. */
#ifndef FP_TRACEFMT_BYTES_H
#define FP_TRACEFMT_BYTES_H
#include "lib/support/memory.h"

#include <stdbool.h>
#include <stdint.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "integers are copied to and from traces as they are");

/* Readers may load this many bytes at any place in a decoded buffer, so each has as many spare at its end. */
enum { FP_SLACK = 16, FP_MAX_VARINT_BYTES = 10 };

typedef FP_VEC(uint8_t) fp_bytes;

static inline uint64_t fp_zigzag(uint64_t difference)
{
    return difference << 1 ^ (0 - (difference >> 63));
}

static inline uint64_t fp_unzigzag(uint64_t code)
{
    return code >> 1 ^ (0 - (code & 1));
}

static inline void fp_put_bytes(fp_bytes *out, const void *bytes, size_t size)
{
    FP_RESERVE(*out, out->count + size);
    if (size)
        memcpy(out->at + out->count, bytes, size);
    out->count += size;
}

/* A hot loop makes room once, writes through a pointer that each fp_write_ function moves on, and then says how far it
 * has written. */
static inline uint8_t *fp_room(fp_bytes *out, size_t size)
{
    FP_RESERVE(*out, out->count + size + FP_SLACK);
    return out->at + out->count;
}

static inline void fp_written(fp_bytes *out, const uint8_t *end)
{
    out->count = (size_t)(end - out->at);
}

static inline uint8_t *fp_write_fixed(uint8_t *to, uint64_t value, unsigned width)
{
    memcpy(to, &value, sizeof value);
    return to + width;
}

static inline uint8_t *fp_write_varint(uint8_t *to, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *to++ = (uint8_t)(value | 0x80);
    *to = (uint8_t)value;
    return to + 1;
}

/* `bytes` must have slack too. */
static inline uint8_t *fp_write_bytes(uint8_t *to, const uint8_t *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += FP_SLACK)
        memcpy(to + done, bytes + done, FP_SLACK);
    return to + size;
}

static inline void fp_put_fixed(fp_bytes *out, uint64_t value, unsigned width)
{
    fp_written(out, fp_write_fixed(fp_room(out, 0), value, width));
}

static inline void fp_put_varint(fp_bytes *out, uint64_t value)
{
    fp_written(out, fp_write_varint(fp_room(out, 0), value));
}

/* Reading past the end gives zeros and sets `overran`, so a caller checks once, after a whole item. */
struct fp_cursor {
    const uint8_t *at, *end;
    bool overran;
};

static inline size_t fp_left(const struct fp_cursor *in)
{
    return (size_t)(in->end - in->at);
}

static inline const uint8_t *fp_get_bytes(struct fp_cursor *in, uint64_t size)
{
    const uint8_t *bytes = in->at;
    if (__builtin_expect(size > fp_left(in), 0)) {
        in->overran = true;
        size = fp_left(in);
    }
    in->at += size;
    return bytes;
}

static inline uint64_t fp_get_fixed(struct fp_cursor *in, unsigned width)
{
    uint64_t value = 0;
    const uint8_t *bytes = fp_get_bytes(in, width);
    if (!in->overran)
        memcpy(&value, bytes, width);
    return value;
}

static inline uint64_t fp_get_varint(struct fp_cursor *in)
{
    if (__builtin_expect(in->at < in->end && *in->at < 0x80, 1))
        return *in->at++;
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && in->at < in->end; shift += 7) {
        uint8_t byte = *in->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    in->overran = true;
    return 0;
}

#endif

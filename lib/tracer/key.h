/* Names some bytes by their hash, as both sides of the protocol and the cache on disk do. */
#ifndef FP_LIB_TRACER_KEY_H
#define FP_LIB_TRACER_KEY_H
#include "lib/tracer/target.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Mixes more bytes into a key. */
static inline void fp_key_add(struct fp_cache_key *key, const void *bytes, size_t size)
{
    XXH128_hash_t more = XXH3_128bits(size ? bytes : "", size);
    uint64_t both[] = {key->low, key->high, more.low64, more.high64};
    XXH128_hash_t mixed = XXH3_128bits(both, sizeof both);
    *key = (struct fp_cache_key){mixed.low64, mixed.high64};
}

#endif

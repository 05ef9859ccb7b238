/* Hash tables that turn keys into small numbers, which index the caller's arrays. All zeros is an empty table. */
#ifndef FP_LIB_SUPPORT_MAP_H
#define FP_LIB_SUPPORT_MAP_H
#include "lib/support/memory.h"

#include <stdint.h>

/* From a 64-bit key and a 32-bit tag to a value. A value of 0 means absent. */
struct fp_map {
    struct fp_map_entry {
        uint64_t key;
        uint32_t tag, value;
    } * entries;
    size_t count, capacity;
};

void fp_map_grow(struct fp_map *map);
/* Empties it, in about the time that it took to fill. */
void fp_map_clear(struct fp_map *map);
void fp_map_free(struct fp_map *map);

static inline struct fp_map_entry *fp_map_probe(const struct fp_map *map, uint64_t key, uint32_t tag)
{
    uint64_t hash = (key + tag * 0xc2b2ae3d27d4eb4fULL) * 0x9e3779b97f4a7c15ULL;
    hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15ULL;
    for (size_t i = hash >> 32;; i++) {
        struct fp_map_entry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->value || (entry->key == key && entry->tag == tag))
            return entry;
    }
}

static inline uint32_t fp_map_get(const struct fp_map *map, uint64_t key, uint32_t tag)
{
    return map->count ? fp_map_probe(map, key, tag)->value : 0;
}

/* The key's value, valid until the next insertion. If it is 0, the caller must set it to something else. */
static inline uint32_t *fp_map_slot(struct fp_map *map, uint64_t key, uint32_t tag)
{
    if (2 * map->count >= map->capacity)
        fp_map_grow(map);
    struct fp_map_entry *entry = fp_map_probe(map, key, tag);
    if (!entry->value) {
        entry->key = key;
        entry->tag = tag;
        map->count++;
    }
    return &entry->value;
}

/* Where a map numbers the items of a vector from 1: the key's item, which is added with this initializer if it is new.
 * The pointer is valid until the next is added. */
#define FP_ITEM_FOR(vec, map, key, tag, ...)                 \
    ({                                                       \
        uint32_t *fp_number = fp_map_slot(map, key, tag);    \
        if (!*fp_number || !(vec).at) {                      \
            __typeof__(*(vec).at) fp_new_item = __VA_ARGS__; \
            FP_PUSH(vec) = fp_new_item;                      \
            *fp_number = (uint32_t)(vec).count;              \
        }                                                    \
        &(vec).at[*fp_number - 1];                           \
    })

uint64_t fp_hash(const void *bytes, size_t size);

/* Numbers distinct byte strings from 0 in the order first seen, and keeps a copy of each, followed by a NUL. */
struct fp_interner {
    FP_VEC(struct fp_interned {
        const void *bytes;
        size_t size;
    })
    items;
    struct fp_map by_hash;
    struct fp_arena copies;
};

uint32_t fp_intern(struct fp_interner *interner, const void *bytes, size_t size);
void fp_interner_free(struct fp_interner *interner);

#endif

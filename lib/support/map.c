#include "lib/support/map.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

void fp_map_grow(struct fp_map *map)
{
    struct fp_map old = *map;
    map->capacity = old.capacity ? 4 * old.capacity : 16;
    FP_NEW(map->entries, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].value)
            *fp_map_probe(map, old.entries[i].key, old.entries[i].tag) = old.entries[i];
    free(old.entries);
}

void fp_map_free(struct fp_map *map)
{
    free(map->entries);
    *map = (struct fp_map){0};
}

void fp_map_clear(struct fp_map *map)
{
    enum { ROOM_WORTH_KEEPING = 32 };
    if (map->capacity > ROOM_WORTH_KEEPING * map->count)
        fp_map_free(map);
    else if (map->count)
        memset(map->entries, 0, map->capacity * sizeof *map->entries);
    map->count = 0;
}

uint64_t fp_hash(const void *bytes, size_t size)
{
    return XXH3_64bits(size ? bytes : "", size);
}

uint32_t fp_intern(struct fp_interner *interner, const void *bytes, size_t size)
{
    uint64_t hash = fp_hash(bytes, size);
    /* Strings that share a hash take successive tags. */
    for (uint32_t tag = 0;; tag++) {
        uint32_t *slot = fp_map_slot(&interner->by_hash, hash, tag);
        if (!*slot) {
            char *copy = fp_arena_take(&interner->copies, size + 1, 1);
            if (size)
                memcpy(copy, bytes, size);
            copy[size] = 0;
            FP_PUSH(interner->items) = (struct fp_interned){copy, size};
            *slot = (uint32_t)interner->items.count;
            return *slot - 1;
        }
        const struct fp_interned *item = &interner->items.at[*slot - 1];
        if (item->size == size && (!size || memcmp(item->bytes, bytes, size) == 0))
            return *slot - 1;
    }
}

void fp_interner_free(struct fp_interner *interner)
{
    free(interner->items.at);
    fp_map_free(&interner->by_hash);
    fp_arena_free(&interner->copies);
    *interner = (struct fp_interner){0};
}

#include "lib/tracer/recorder/objects.h"

/* The address is left out, as programs often replace it. So is one bit that CUTLASS and Triton clear. */
static uint64_t key_of(const uint64_t *words)
{
    uint64_t rest[FP_TENSOR_MAP_WORDS - 1];
    memcpy(rest, words + 1, sizeof rest);
    rest[0] &= ~(1ULL << 21);
    return fp_hash(rest, sizeof rest);
}

static bool reads_as(const struct fp_encoded_map *encoded)
{
    struct fp_tensor_map decoded;
    uint8_t asked[FP_TENSOR_MAP_BYTES], read[FP_TENSOR_MAP_BYTES];
    if (!fp_tensor_map_decode(encoded->words, &decoded))
        return false;
    /* The step along the first dimension has no effect, so a driver need not keep it. */
    decoded.steps[0] = encoded->map.steps[0];
    fp_tensor_map_encode(&encoded->map, asked);
    fp_tensor_map_encode(&decoded, read);
    return memcmp(asked, read, sizeof asked) == 0;
}

void fp_objects_add_map(struct fp_objects *objects, const struct fp_encoded_map *encoded)
{
    if (encoded->map.rank - 1 >= FP_MAX_TENSOR_RANK || encoded->map.type >= FP_TENSOR_TYPES || reads_as(encoded))
        return;
    objects->layout_differs |= !encoded->map.im2col;
    if (encoded->words[0] == encoded->map.address)
        *FP_ITEM_FOR(objects->maps, &objects->map_numbers, key_of(encoded->words), 0, {0}) = encoded->map;
}

bool fp_objects_map(const struct fp_objects *objects, const uint64_t words[FP_TENSOR_MAP_WORDS],
                    struct fp_tensor_map *map)
{
    uint32_t number = objects->maps.count ? fp_map_get(&objects->map_numbers, key_of(words), 0) : 0;
    if (!number)
        return !objects->layout_differs && fp_tensor_map_decode(words, map) && !(map->im2col && objects->maps.count);
    *map = objects->maps.at[number - 1];
    map->address = words[0];
    return true;
}

void fp_objects_add_texture(struct fp_objects *objects, const struct fp_texture *texture, uint32_t launches)
{
    uint32_t *newest = fp_map_slot(&objects->texture_numbers, texture->handle, texture->is_surface);
    FP_PUSH(objects->textures) = (struct fp_known_texture){*texture, launches, *newest};
    *newest = (uint32_t)objects->textures.count;
}

const struct fp_texture *fp_objects_texture(const struct fp_objects *objects, uint64_t handle, bool is_surface,
                                            uint32_t launch)
{
    uint32_t number = fp_map_get(&objects->texture_numbers, handle, is_surface);
    while (number && objects->textures.at[number - 1].first_launch > launch)
        number = objects->textures.at[number - 1].older;
    return number ? &objects->textures.at[number - 1].texture : NULL;
}

void fp_objects_free(struct fp_objects *objects)
{
    free(objects->maps.at);
    free(objects->textures.at);
    fp_map_free(&objects->map_numbers);
    fp_map_free(&objects->texture_numbers);
}

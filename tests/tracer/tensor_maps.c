/* Random tensor maps survive their encoding and edits, and their copies move the elements that the manual says. */
#include "lib/ptx/tensor_map.h"
#include "tests/helpers/check.h"

#include <stddef.h>
#include <string.h>

enum { CASES = 3000, BOX_ELEMENTS = 1 << 14, ELEMENT_BYTES = 4 };

static uint64_t state = 1;

static int32_t between(int32_t least, int32_t most)
{
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return least + (int32_t)((state >> 33) % (uint64_t)(most - least + 1));
}

static struct fp_tensor_map random_map(bool im2col)
{
    struct fp_tensor_map map = {.address = 0x7f0000001000,
                                .rank = (uint32_t)between(im2col ? 3 : 1, FP_MAX_TENSOR_RANK),
                                .type = FP_TENSOR_F32,
                                .im2col = im2col};
    for (unsigned i = 0; i < map.rank; i++) {
        map.dims[i] = (uint64_t)between(3, 9);
        map.steps[i] = i ? (uint32_t)between(1, 3) : 1;
        map.box[i] = !i        ? 4 * (uint32_t)between(1, 2)
                     : !im2col ? (uint32_t)between(1, 5)
                     : i == 1  ? (uint32_t)between(1, 600)
                               : 0;
        if (i)
            map.strides[i - 1] = 16ULL * (uint64_t)between(1, 9) << 7 * i;
        if (im2col && i + 2 < map.rank) {
            map.lower[i] = between(-2, 1);
            map.upper[i] = between(-1, 2);
        }
    }
    return map;
}

static void check_encoding(struct fp_tensor_map map)
{
    map.type = (uint32_t)between(0, FP_TENSOR_TYPES - 1);
    map.swizzle = (uint32_t)between(0, FP_SWIZZLE_128B_ATOM_64B);
    map.fills_nan = between(0, 1);
    uint8_t bytes[FP_TENSOR_MAP_BYTES];
    fp_tensor_map_encode(&map, bytes);
    uint32_t last = map.rank - 1;
    CHECK(fp_tensor_map_replace(bytes, FP_FIELD_GLOBAL_DIM, last, map.dims[last] = 1ULL << 32));
    CHECK(fp_tensor_map_replace(bytes, FP_FIELD_BOX_DIM, 0, map.box[0] = 256));
    CHECK(!last ||
          fp_tensor_map_replace(bytes, FP_FIELD_GLOBAL_STRIDE, last - 1, map.strides[last - 1] = 0xfedcba9870));
    CHECK(!fp_tensor_map_replace(bytes, FP_FIELD_GLOBAL_STRIDE, 4, 16));
    struct fp_tensor_map read;
    CHECK(fp_tensor_map_decode(bytes, &read) &&
          memcmp(&read, &map, offsetof(struct fp_tensor_map, fills_nan) + 1) == 0);
}

static void note_row(void *sources, struct fp_tensor_row row)
{
    for (uint32_t at = 0; at < row.bytes; at += ELEMENT_BYTES)
        ((uint64_t *)sources)[(row.offset + at) / ELEMENT_BYTES] = row.address + at;
}

/* Where element `index` of the box comes from, or 0. An im2col copy starts at its lower corner here. */
static uint64_t source_of(const struct fp_tensor_map *map, const struct fp_tensor_copy *copy, uint32_t index)
{
    uint64_t address = map->address;
    for (unsigned i = 0; i < map->rank; i++) {
        bool is_spatial = map->im2col && i && i + 1 < map->rank;
        uint32_t width =
            is_spatial ? (uint32_t)((int)map->dims[i] + map->upper[i - 1] - map->lower[i - 1]) : map->box[i];
        uint32_t count = i && i + 1 == map->rank ? UINT32_MAX : (width + map->steps[i] - 1) / map->steps[i];
        int64_t at =
            copy->coordinates[i] + (int64_t)(index % count * map->steps[i]) + (is_spatial ? copy->offsets[i - 1] : 0);
        if (at < 0 || at >= (int64_t)map->dims[i])
            return 0;
        address += (uint64_t)at * (i ? map->strides[i - 1] : ELEMENT_BYTES);
        index /= count;
    }
    return address;
}

static unsigned check_copy(const struct fp_tensor_map *map)
{
    struct fp_tensor_copy copy = {.mode = map->im2col ? FP_TENSOR_IM2COL : FP_TENSOR_TILE};
    for (unsigned i = 0; i < map->rank; i++) {
        bool is_spatial = map->im2col && i && i + 1 < map->rank;
        copy.coordinates[i] = is_spatial ? map->lower[i - 1] : between(-2, 4);
        if (is_spatial)
            copy.offsets[i - 1] = (uint16_t)between(0, 2);
    }
    struct fp_tensor_box box;
    static uint64_t sources[BOX_ELEMENTS];
    CHECK(fp_tensor_box(map, copy.mode, &box));
    unsigned elements = box.rows * box.row_bytes / ELEMENT_BYTES, inside = 0;
    memset(sources, 0, (elements + 1) * sizeof *sources);
    fp_tensor_each_row(map, &copy, note_row, sources);
    for (unsigned i = 0; i < elements; i++) {
        CHECK(sources[i] == source_of(map, &copy, i));
        inside += sources[i] != 0;
    }
    CHECK(!sources[elements]);
    return inside;
}

int main(void)
{
    unsigned inside = 0;
    for (unsigned i = 0; i < CASES; i++) {
        struct fp_tensor_map map = random_map(i % 2);
        check_encoding(map);
        inside += check_copy(&map);
    }
    CHECK(inside > CASES);

    struct fp_tensor_map map = {0x1000, {4, 9}, {64}, {4, 1}, {1, 1}, .rank = 2, .type = FP_TENSOR_U32};
    uint64_t sources[16] = {0};
    fp_tensor_each_row(&map, &(struct fp_tensor_copy){FP_TENSOR_FOUR_ROWS, .coordinates = {0, 8, 9, 0, 3}}, note_row,
                       sources);
    CHECK(sources[0] == 0x1200 && !sources[4] && sources[8] == 0x1000 && sources[15] == 0x10cc);
    return 0;
}

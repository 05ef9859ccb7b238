/* The registers that a launch allows, and what is made of a driver whose tensor maps have other bits than expected. */
#include "lib/tracer/recorder/objects.h"
#include "tests/helpers/check.h"

static bool fits(unsigned threads, unsigned blocks, unsigned registers)
{
    unsigned warps_in_quarter = 16384 / (32 * ((registers + 7) / 8 * 8));
    return 4 * warps_in_quarter / ((threads + 31) / 32) >= blocks;
}

static void check_registers(void)
{
    for (unsigned threads = 1; threads <= 1024; threads++)
        for (unsigned blocks = 1; blocks <= 32 && (threads + 31) / 32 * blocks <= 64; blocks++) {
            unsigned limit = fp_register_limit(threads, blocks);
            CHECK(fits(threads, blocks, limit) && (limit == FP_MAX_REGISTERS || !fits(threads, blocks, limit + 1)));
        }
}

static void check_maps(void)
{
    struct fp_objects objects = {0};
    struct fp_tensor_map read;
    struct fp_encoded_map usual = {.map = {0x1000, {8}, .box = {4}, .steps = {1}, .rank = 1, .type = FP_TENSOR_U32}};
    uint64_t words[FP_TENSOR_MAP_BYTES / 8];
    fp_tensor_map_encode(&usual.map, words);
    memcpy(usual.words, words, sizeof usual.words);
    fp_objects_add_map(&objects, &usual);
    CHECK(fp_tensor_map_replace(words, FP_FIELD_GLOBAL_DIM, 0, 12));
    CHECK(fp_objects_map(&objects, words, &read) && read.dims[0] == 12);

    struct fp_encoded_map odd = {usual.map, {0x1000, 1 << 21 | 0x70, 5}};
    fp_objects_add_map(&objects, &odd);
    odd.words[0] = 0x2000;
    odd.words[1] &= ~(1U << 21);
    CHECK(fp_objects_map(&objects, odd.words, &read) && read.address == 0x2000 && read.dims[0] == 8);
    CHECK(!fp_objects_map(&objects, words, &read));
    fp_objects_free(&objects);
}

int main(void)
{
    check_registers();
    check_maps();
    return 0;
}

#include "lib/ptx/texture.h"

#include "lib/support/memory.h"

enum { WEIGHT_BITS = 8 };

uint32_t fp_bring_inside(int64_t index, int64_t extent, enum fp_address_mode mode)
{
    if (index >= 0 && index < extent)
        return (uint32_t)index;
    int64_t folded = (index % (2 * extent) + 2 * extent) % (2 * extent);
    switch (mode) {
    case FP_ADDRESS_WRAP:
        return (uint32_t)(folded % extent);
    case FP_ADDRESS_MIRROR:
        return (uint32_t)(folded < extent ? folded : 2 * extent - 1 - folded);
    case FP_ADDRESS_CLAMP:
        return index < 0 ? 0 : (uint32_t)(extent - 1);
    default:
        return FP_NO_TEXEL;
    }
}

/* What is not a number counts as 0. */
static int64_t rounded_down(double value)
{
    const double most = 0x1p52;
    value = value > -most ? FP_MIN(value, most) : value < 0 ? -most : 0;
    return (int64_t)value - ((double)(int64_t)value > value);
}

struct fp_picked fp_pick_texels(const struct fp_texture *texture, unsigned axis, uint32_t coordinate, bool is_float,
                                bool gathers)
{
    int64_t extent = texture->extent[axis];
    enum fp_address_mode mode = texture->modes[axis];
    if (!is_float)
        return (struct fp_picked){{fp_bring_inside((int32_t)coordinate, extent, mode), FP_NO_TEXEL}, 0};
    float given;
    memcpy(&given, &coordinate, sizeof given);
    double place = (double)given * (double)(texture->normalized ? extent : 1);
    if (!texture->filters && !gathers)
        return (struct fp_picked){{fp_bring_inside(rounded_down(place), extent, mode), FP_NO_TEXEL}, 0};
    /* From the centre of the first texel, to the nearest of the steps in which the hardware weighs two neighbours. */
    int64_t fixed = rounded_down((place - 0.5) * FP_WHOLE_WEIGHT + 0.5), first = fixed >> WEIGHT_BITS;
    uint32_t weight = (uint32_t)fixed % FP_WHOLE_WEIGHT;
    return (struct fp_picked){{fp_bring_inside(first, extent, mode),
                               weight || gathers ? fp_bring_inside(first + 1, extent, mode) : FP_NO_TEXEL},
                              weight};
}

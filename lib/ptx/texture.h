/* Texture and surface objects, and the texels that coordinates pick. It is all inline, since it runs for each lane of
 * each fetch. */
#ifndef FP_LIB_PTX_TEXTURE_H
#define FP_LIB_PTX_TEXTURE_H
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { FP_AXES = 3, FP_WEIGHT_BITS = 8, FP_WHOLE_WEIGHT = 1 << FP_WEIGHT_BITS };
#define FP_NO_TEXEL UINT32_MAX

/* Numbered as the driver's CUaddress_mode. */
enum fp_address_mode { FP_ADDRESS_WRAP, FP_ADDRESS_CLAMP, FP_ADDRESS_MIRROR, FP_ADDRESS_BORDER };

struct fp_texture {
    uint64_t handle, address, pitch;
    uint32_t extent[FP_AXES]; /* in texels, each at least 1. The last may count layers. */
    uint32_t texel_bytes;     /* a power of two up to 16, or 0 if it is not known where its texels are */
    enum fp_address_mode modes[FP_AXES];
    bool is_surface, normalized, filters;
};

/* What one coordinate picks: one texel, or two neighbours. An index may be FP_NO_TEXEL, on the border or for want of a
 * second. */
struct fp_picked {
    uint32_t index[2];
    uint32_t weight; /* of the second, out of FP_WHOLE_WEIGHT */
};

static inline uint32_t fp_bring_inside(int64_t index, int64_t extent, enum fp_address_mode mode)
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
static inline int64_t fp_rounded_down(double value)
{
    const double most = 0x1p52;
    value = value > -most ? (value < most ? value : most) : value < 0 ? -most : 0;
    return (int64_t)value - ((double)(int64_t)value > value);
}

/* The coordinate is the bits of an f32 or an s32. A gather picks both neighbours, whatever their weights. */
static inline struct fp_picked fp_pick_texels(const struct fp_texture *texture, unsigned axis, uint32_t coordinate,
                                              bool is_float, bool gathers)
{
    int64_t extent = texture->extent[axis];
    enum fp_address_mode mode = texture->modes[axis];
    if (!is_float)
        return (struct fp_picked){{fp_bring_inside((int32_t)coordinate, extent, mode), FP_NO_TEXEL}, 0};
    float given;
    memcpy(&given, &coordinate, sizeof given);
    double place = (double)given * (double)(texture->normalized ? extent : 1);
    if (!texture->filters && !gathers)
        return (struct fp_picked){{fp_bring_inside(fp_rounded_down(place), extent, mode), FP_NO_TEXEL}, 0};
    /* From the centre of the first texel, to the nearest of the steps in which the hardware weighs two neighbours. */
    int64_t fixed = fp_rounded_down((place - 0.5) * FP_WHOLE_WEIGHT + 0.5), first = fixed >> FP_WEIGHT_BITS;
    uint32_t weight = (uint32_t)fixed % FP_WHOLE_WEIGHT;
    return (struct fp_picked){{fp_bring_inside(first, extent, mode),
                               weight || gathers ? fp_bring_inside(first + 1, extent, mode) : FP_NO_TEXEL},
                              weight};
}

/* 0 if an index is FP_NO_TEXEL. */
static inline uint64_t fp_texel_address(const struct fp_texture *texture, const uint32_t index[FP_AXES])
{
    if (index[0] == FP_NO_TEXEL || index[1] == FP_NO_TEXEL || index[2] == FP_NO_TEXEL)
        return 0;
    return texture->address + ((uint64_t)index[2] * texture->extent[1] + index[1]) * texture->pitch +
           (uint64_t)index[0] * texture->texel_bytes;
}

#endif

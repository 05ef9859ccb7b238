/* Texture and surface objects, and the texels that coordinates pick. */
#ifndef FP_LIB_PTX_TEXTURE_H
#define FP_LIB_PTX_TEXTURE_H
#include <stdbool.h>
#include <stdint.h>

enum { FP_AXES = 3, FP_WHOLE_WEIGHT = 256 };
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

uint32_t fp_bring_inside(int64_t index, int64_t extent, enum fp_address_mode mode);
/* The coordinate is the bits of an f32 or an s32. A gather picks both neighbours, whatever their weights. */
struct fp_picked fp_pick_texels(const struct fp_texture *texture, unsigned axis, uint32_t coordinate, bool is_float,
                                bool gathers);

/* 0 if an index is FP_NO_TEXEL. */
static inline uint64_t fp_texel_address(const struct fp_texture *texture, const uint32_t index[FP_AXES])
{
    if (index[0] == FP_NO_TEXEL || index[1] == FP_NO_TEXEL || index[2] == FP_NO_TEXEL)
        return 0;
    return texture->address + ((uint64_t)index[2] * texture->extent[1] + index[1]) * texture->pitch +
           (uint64_t)index[0] * texture->texel_bytes;
}

#endif

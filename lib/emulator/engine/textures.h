/* Lets kernels use texture and surface objects. Their texels lie in mapped memory. */
#ifndef FP_LIB_EMULATOR_ENGINE_TEXTURES_H
#define FP_LIB_EMULATOR_ENGINE_TEXTURES_H
#include "lib/emulator/engine/engine.h"
#include "lib/ptx/texture.h"

enum { FP_CHANNELS = 4 };

enum fp_channel_kind { FP_CHANNEL_UNSIGNED, FP_CHANNEL_SIGNED, FP_CHANNEL_FLOAT };

struct fp_engine_texture {
    struct fp_texture layout; /* its handle does not count */
    enum fp_channel_kind kind;
    uint32_t channels;
    bool as_fractions;            /* an integer is read as a float, for which the largest is 1 */
    uint32_t border[FP_CHANNELS]; /* as it is read */
};

/* Returns its handle. Handles count from 1, and stay valid as long as the engine. */
uint64_t fp_engine_add_texture(struct fp_engine *engine, const struct fp_engine_texture *texture);

#endif

/* tex and tld4. A texture has only one level here, so that is the one which any level of detail picks. */
#include "lib/emulator/engine/instructions/textures/objects.h"
#include "lib/emulator/engine/run/memory.h"

#include <math.h>

enum { FACES = 6 };

struct fetch_kind {
    struct fp_geometry geometry;
    bool float_coordinates;
    int gathered_channel; /* or -1 */
};

/* One lane's fetch. */
struct fetch {
    struct fp_exec *exec;
    const struct fp_uop *uop;
    unsigned lane;
    const struct fp_engine_texture *texture;
    struct fp_picked picked[FP_AXES];
};

static uint32_t channel_value(const struct fp_engine_texture *texture, uint32_t word, unsigned bits)
{
    if (texture->kind == FP_CHANNEL_FLOAT)
        return bits == 16 ? fp_canonical_bits((float)fp_float_value(FP_F16, word)) : word;
    bool is_signed = texture->kind == FP_CHANNEL_SIGNED;
    if (is_signed)
        word = (uint32_t)((int32_t)(word << (32 - bits)) >> (32 - bits));
    if (!texture->as_fractions)
        return word;
    return fp_float_bits(fmaxf((float)(int32_t)word / (float)((1ULL << (bits - is_signed)) - 1), -1));
}

/* `corner` has a bit for each axis: which of its two neighbours. A texel that lacks its last channel has a 1 there. */
static inline __attribute__((always_inline)) bool read_texel(const struct fetch *fetch, unsigned corner,
                                                             uint32_t channels[FP_CHANNELS])
{
    const struct fp_engine_texture *texture = fetch->texture;
    uint32_t index[FP_AXES], size = texture->layout.texel_bytes;
    for (unsigned axis = 0; axis < FP_AXES; axis++)
        index[axis] = fetch->picked[axis].index[corner >> axis & 1];
    uint64_t address = fp_texel_address(&texture->layout, index);
    if (!address) {
        memcpy(channels, texture->border, sizeof texture->border);
        return true;
    }
    const char *texel = fp_window_holds(&fetch->exec->global, address, size)
                            ? (const char *)(uintptr_t)address
                            : fp_locate(fetch->exec, fetch->uop, fetch->lane,
                                        (struct fp_access){FP_IN_GLOBAL, FP_READING, size, 1}, address);
    if (!texel)
        return false;
    channels[1] = channels[2] = 0;
    channels[3] = texture->kind == FP_CHANNEL_FLOAT || texture->as_fractions ? fp_float_bits(1) : 1;
    for (size_t i = 0, bytes = size >> __builtin_ctz(texture->channels); i < texture->channels; i++) {
        uint32_t word = 0;
        if (bytes == sizeof word)
            memcpy(&word, texel + i * bytes, sizeof word);
        else
            memcpy(&word, texel + i * bytes, bytes == 1 ? 1 : 2);
        channels[i] = channel_value(texture, word, 8 * (unsigned)bytes);
    }
    return true;
}

static bool blend(const struct fetch *fetch, uint32_t results[FP_CHANNELS])
{
    double sums[FP_CHANNELS] = {0};
    for (unsigned corner = 0; corner < 1U << FP_AXES; corner++) {
        double weight = 1;
        for (unsigned axis = 0; axis < FP_AXES; axis++) {
            double second = (double)fetch->picked[axis].weight / FP_WHOLE_WEIGHT;
            weight *= corner >> axis & 1 ? second : 1 - second;
        }
        if (weight == 0)
            continue;
        if (!read_texel(fetch, corner, results))
            return false;
        for (unsigned i = 0; i < FP_CHANNELS; i++)
            sums[i] += weight * fp_as_float(results[i]);
    }
    for (unsigned i = 0; i < FP_CHANNELS; i++)
        results[i] = fp_canonical_bits((float)sums[i]);
    return true;
}

/* Anticlockwise from the lower left, with y growing downwards. */
static bool gather(const struct fetch *fetch, int channel, uint32_t results[FP_CHANNELS])
{
    static const uint8_t corners[] = {2, 3, 1, 0};
    for (unsigned i = 0; i < FP_COUNT(corners); i++) {
        uint32_t channels[FP_CHANNELS];
        if (!read_texel(fetch, corners[i], channels))
            return false;
        results[i] = channels[channel];
    }
    return true;
}

/* Turns a direction into normalized coordinates on a face of a cube, and returns that. */
static uint32_t project(uint32_t coordinates[FP_AXES])
{
    float x = fp_as_float(coordinates[0]), y = fp_as_float(coordinates[1]), z = fp_as_float(coordinates[2]);
    unsigned axis = fabsf(z) >= fmaxf(fabsf(x), fabsf(y)) ? 2 : fabsf(y) >= fabsf(x);
    float major = fp_as_float(coordinates[axis]);
    uint32_t face = 2 * axis + (major < 0);
    const float on_face[FACES][2] = {{-z, -y}, {z, -y}, {x, z}, {x, -z}, {x, -y}, {-x, -y}};
    for (unsigned i = 0; i < 2; i++)
        coordinates[i] = fp_float_bits((on_face[face][i] / fabsf(major) + 1) / 2);
    return face;
}

static void pick(struct fetch *fetch, const struct fetch_kind *kind, const uint32_t *const *rows)
{
    const struct fp_texture *layout = &fetch->texture->layout;
    struct fp_texture face;
    uint32_t layer = rows[0][fetch->lane], coordinates[FP_AXES];
    for (unsigned axis = 0; axis < FP_AXES; axis++)
        coordinates[axis] = rows[1 + axis][fetch->lane];
    if (kind->geometry.is_cube) {
        layer = fp_bring_inside(layer, FP_MAX(layout->extent[2] / FACES, 1), FP_ADDRESS_CLAMP) * FACES +
                project(coordinates);
        face = *layout;
        face.normalized = true;
        face.modes[0] = face.modes[1] = FP_ADDRESS_CLAMP;
        layout = &face;
    }
    fetch->picked[2] = (struct fp_picked){.index = {fp_bring_inside(layer, layout->extent[2], FP_ADDRESS_CLAMP)}};
    for (unsigned axis = 0; axis < FP_AXES && axis < kind->geometry.dimensions - kind->geometry.is_cube; axis++)
        fetch->picked[axis] =
            fp_pick_texels(layout, axis, coordinates[axis], kind->float_coordinates, kind->gathered_channel >= 0);
}

static const struct fp_uop *fetch_texels(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    const struct fetch_kind kind = *(const struct fetch_kind *)uop->detail;
    const uint32_t *inputs[FP_OBJECT_REFS];
    uint32_t *outputs[FP_CHANNELS];
    for (unsigned i = 0; i < FP_OBJECT_REFS; i++)
        inputs[i] = fp_row_at(exec, uop->refs[i]);
    for (unsigned i = 0; i < FP_CHANNELS; i++)
        outputs[i] = fp_row_at(exec, uop->list[i]);
    struct fetch fetch = {.exec = exec, .uop = uop};
    uint64_t handle = 0;
    FP_EACH_LANE (lane, mask) {
        uint64_t own = inputs[FP_OBJECT_HANDLE][lane] | (uint64_t)inputs[FP_OBJECT_HANDLE + 1][lane] << 32;
        if ((!fetch.texture || own != handle) && !(fetch.texture = fp_object_of(exec, uop, lane, false)))
            return NULL;
        handle = own;
        fetch.lane = lane;
        pick(&fetch, &kind, inputs + FP_OBJECT_LAYER);
        uint32_t results[FP_CHANNELS];
        bool blends = fetch.picked[0].weight || fetch.picked[1].weight || fetch.picked[2].weight;
        if (!(kind.gathered_channel >= 0 ? gather(&fetch, kind.gathered_channel, results)
              : blends                   ? blend(&fetch, results)
                                         : read_texel(&fetch, 0, results)))
            return NULL;
        for (unsigned i = 0; i < FP_CHANNELS; i++)
            outputs[i][lane] = results[i];
    }
    return uop + 1;
}

/* The variant says whether it gathers. A predicate after the results says that the texels are resident. */
static void decode_fetch(struct fp_decoder *decoder)
{
    struct fetch_kind kind = {.gathered_channel = decoder->variant ? (int)fp_take_one(decoder, "r g b a") : -1};
    if (!decoder->variant && fp_take_or_first(decoder, "base level"))
        fp_take_operand(decoder, 2);
    fp_take_one(decoder, "v4");
    struct fp_type result_type = fp_take_type(decoder, "u32 s32 f32");
    struct fp_type type = fp_take_type(decoder, decoder->variant ? "f32" : "s32 f32");
    fp_ref refs[FP_OBJECT_REFS];
    kind.float_coordinates = type.kind == FP_FLOAT;
    kind.geometry = fp_read_object(decoder, 1, false, type, refs);
    struct fp_uop *uop = fp_emit(decoder, fetch_texels);
    memcpy(uop->refs, refs, sizeof refs);
    uop->detail = fp_keep(decoder, &kind, sizeof kind);
    struct fp_value results[FP_CHANNELS];
    fp_ref *list = fp_add_list(decoder, uop, FP_CHANNELS);
    for (unsigned i = 0; i < FP_CHANNELS; i++) {
        results[i] = fp_word(fp_new_row(decoder));
        list[i] = results[i].low | FP_WRITTEN;
    }
    struct fp_span resident, vector = fp_split_pair(decoder, fp_take_operand(decoder, 0), &resident);
    fp_write_vector(decoder, vector, result_type, FP_CHANNELS, results);
    fp_write_span(decoder, resident, FP_PRED, fp_word(FP_ONES));
}

const struct fp_instruction fp_texture_instructions[] = {
    {"tex", decode_fetch, false, NULL},
    {"tld4", decode_fetch, true, NULL},
    {0},
};

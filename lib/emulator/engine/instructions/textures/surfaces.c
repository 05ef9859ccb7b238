/* suld.b and sust.b. Their x counts bytes. */
#include "lib/emulator/engine/instructions/packing.h"
#include "lib/emulator/engine/instructions/textures/objects.h"
#include "lib/emulator/engine/run/fault.h"
#include "lib/emulator/engine/run/memory.h"

enum outside { TRAP, CLAMP, ZERO };

struct surface_access {
    struct fp_geometry geometry;
    struct fp_access access;
    enum outside outside;
};

/* Returns 0 if the place is outside the surface. */
static uint64_t address_of(const struct fp_exec *exec, const struct fp_uop *uop, unsigned lane,
                           const struct fp_texture *surface)
{
    const struct surface_access *kind = uop->detail;
    /* It is taken as one whose texels have the size of the access. */
    struct fp_texture layout = *surface;
    layout.texel_bytes = (uint32_t)kind->access.size;
    layout.extent[0] = surface->extent[0] * surface->texel_bytes / layout.texel_bytes;
    uint32_t index[FP_AXES];
    for (unsigned axis = 0; axis < FP_AXES && layout.extent[0]; axis++) {
        fp_ref ref = uop->refs[axis == 2 && kind->geometry.layered ? FP_OBJECT_LAYER : FP_OBJECT_COORDINATES + axis];
        int32_t coordinate = (int32_t)fp_row_at(exec, ref)[lane] >> (axis ? 0 : __builtin_ctz(layout.texel_bytes));
        index[axis] = fp_bring_inside(coordinate, layout.extent[axis],
                                      kind->outside == CLAMP ? FP_ADDRESS_CLAMP : FP_ADDRESS_BORDER);
    }
    return layout.extent[0] ? fp_texel_address(&layout, index) : 0;
}

static bool access_lane(struct fp_exec *exec, const struct fp_uop *uop, unsigned lane, uint32_t *words)
{
    const struct surface_access *kind = uop->detail;
    const struct fp_engine_texture *surface = fp_object_of(exec, uop, lane, true);
    if (!surface)
        return false;
    int32_t x = (int32_t)fp_row_at(exec, uop->refs[FP_OBJECT_COORDINATES])[lane];
    if ((uint32_t)x % kind->access.size)
        return fp_fault(exec, uop, lane, FP_GRID_MISALIGNED_ADDRESS, "uses a surface at the misaligned byte %d", x);
    uint64_t address = address_of(exec, uop, lane, &surface->layout);
    if (!address)
        return kind->outside != TRAP ||
               fp_fault(exec, uop, lane, FP_GRID_ILLEGAL_ADDRESS, "uses a place outside its surface");
    void *bytes = fp_locate(exec, uop, lane, kind->access, address);
    if (!bytes)
        return false;
    bool loads = kind->access.direction == FP_READING;
    memcpy(loads ? words : bytes, loads ? bytes : words, kind->access.size);
    exec->changed |= !loads;
    return true;
}

static const struct fp_uop *access_surface(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    bool loads = ((const struct surface_access *)uop->detail)->access.direction == FP_READING;
    FP_EACH_LANE (lane, mask) {
        uint32_t words[FP_MOST_DATA_WORDS] = {0};
        for (unsigned i = 0; !loads && i < uop->list_count; i++)
            words[i] = fp_row_at(exec, uop->list[i])[lane];
        if (!access_lane(exec, uop, lane, words))
            return NULL;
        for (unsigned i = 0; loads && i < uop->list_count; i++)
            fp_row_at(exec, uop->list[i])[lane] = words[i];
    }
    return uop + 1;
}

/* The variant says whether it loads. */
static void decode_surface_access(struct fp_decoder *decoder)
{
    bool loads = decoder->variant;
    fp_take_one(decoder, "b");
    fp_take_cache_hints(decoder);
    struct fp_data_shape shape = fp_take_data_shape(decoder, "b8 b16 b32 b64");
    fp_ref refs[FP_OBJECT_REFS], words[FP_MOST_DATA_WORDS];
    struct surface_access kind = {fp_read_object(decoder, loads, true, FP_B32, refs),
                                  {FP_IN_GLOBAL, loads ? FP_READING : FP_WRITING, fp_data_bytes(shape), 1},
                                  fp_take_or_first(decoder, "trap clamp zero")};
    if (!loads)
        fp_read_words(decoder, fp_take_operand(decoder, 1), shape, words);
    struct fp_uop *uop = fp_emit(decoder, access_surface);
    memcpy(uop->refs, refs, sizeof refs);
    uop->detail = fp_keep(decoder, &kind, sizeof kind);
    fp_ref *list = fp_add_list(decoder, uop, fp_data_words(shape));
    for (unsigned i = 0; i < uop->list_count; i++)
        list[i] = loads ? (words[i] = fp_new_row(decoder)) | FP_WRITTEN : words[i];
    if (loads)
        fp_write_words(decoder, fp_take_operand(decoder, 0), shape, words);
}

const struct fp_instruction fp_surface_instructions[] = {
    {"suld", decode_surface_access, true, NULL},
    {"sust", decode_surface_access, false, NULL},
    {0},
};

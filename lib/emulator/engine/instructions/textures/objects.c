#include "lib/emulator/engine/instructions/textures/objects.h"

#include "lib/emulator/engine/run/fault.h"

#include <inttypes.h>

uint64_t fp_engine_add_texture(struct fp_engine *engine, const struct fp_engine_texture *texture)
{
    FP_PUSH(engine->textures) = *texture;
    return engine->textures.count;
}

const struct fp_engine_texture *fp_object_of(struct fp_exec *exec, const struct fp_uop *uop, unsigned lane,
                                             bool is_surface)
{
    uint64_t handle = fp_wide_at(exec, uop->refs + FP_OBJECT_HANDLE, lane);
    const struct fp_engine_texture *object =
        handle - 1 < exec->engine->textures.count ? &exec->engine->textures.at[handle - 1] : NULL;
    if (object && object->layout.is_surface == is_surface)
        return object;
    fp_fault(exec, uop, lane, FP_GRID_ILLEGAL_ADDRESS, "uses the invalid %s object 0x%" PRIx64,
             is_surface ? "surface" : "texture", handle);
    return NULL;
}

/* The layer comes first, and the vector may be longer than needed. */
struct fp_geometry fp_read_object(struct fp_decoder *decoder, unsigned operand, bool is_surface, struct fp_type type,
                                  fp_ref refs[FP_OBJECT_REFS])
{
    static const struct fp_geometry geometries[] = {{1, false, false}, {2, false, false}, {3, false, false},
                                                    {1, true, false},  {2, true, false},  {3, false, true},
                                                    {3, true, true}};
    struct fp_geometry geometry =
        geometries[fp_take_one(decoder, is_surface ? "1d 2d 3d a1d a2d" : "1d 2d 3d a1d a2d cube acube")];
    struct fp_span parts[2], items[1 + FP_AXES];
    memset(refs, 0, FP_OBJECT_REFS * sizeof *refs);
    if (fp_split_list(decoder, fp_take_operand(decoder, operand), parts, FP_COUNT(parts)) < FP_COUNT(parts) ||
        fp_split_list(decoder, parts[1], items, FP_COUNT(items)) < geometry.layered + geometry.dimensions) {
        fp_refuse_instruction(decoder, "a texture or surface lacks its coordinates");
        return geometry;
    }
    struct fp_value handle = fp_read_span(decoder, parts[0], FP_B64);
    refs[FP_OBJECT_HANDLE] = handle.low;
    refs[FP_OBJECT_HANDLE + 1] = handle.high;
    if (geometry.layered)
        refs[FP_OBJECT_LAYER] = fp_read_span(decoder, items[0], FP_B32).low;
    for (unsigned axis = 0; axis < geometry.dimensions; axis++)
        refs[FP_OBJECT_COORDINATES + axis] = fp_read_span(decoder, items[geometry.layered + axis], type).low;
    return geometry;
}

/* Expands the records of textures and surfaces into accesses to the memory behind them. */
#include "lib/support/assert.h"
#include "lib/tracer/recorder/expand/expansion.h"

/* `corner` has a bit for each axis: which of its two neighbours. Returns false if the lane touches no texel there. */
static bool find_texel(const struct fp_texture *texture, const struct fp_site_shape *shape,
                       struct fp_lane_operands operands, unsigned corner, uint64_t *address)
{
    uint32_t coordinates[FP_AXES] = {(uint32_t)operands.b, (uint32_t)operands.c, (uint32_t)(operands.c >> 32)};
    uint32_t index[FP_AXES] = {0}, within = 0;
    FP_ASSERT(shape->dimensions + shape->layered <= FP_AXES);
    /* A surface counts bytes along x. */
    if (texture->is_surface) {
        within = coordinates[0] % texture->texel_bytes;
        coordinates[0] = (int32_t)coordinates[0] < 0 ? FP_NO_TEXEL : coordinates[0] / texture->texel_bytes;
    }
    for (unsigned axis = 0; axis < FP_MIN(shape->dimensions, FP_AXES); axis++)
        index[axis] = fp_pick_texels(texture, axis, coordinates[axis], shape->float_coordinates, shape->gathers)
                          .index[corner >> axis & 1];
    if (shape->layered && shape->dimensions < FP_AXES)
        index[2] = fp_bring_inside(coordinates[shape->dimensions], texture->extent[2],
                                   texture->is_surface ? FP_ADDRESS_BORDER : FP_ADDRESS_CLAMP);
    uint64_t texel = fp_texel_address(texture, index);
    *address = texel + within;
    return texel;
}

void fp_expand_texel(struct fp_expansion *expansion)
{
    const struct fp_ptx_site *site = expansion->site;
    unsigned corners = site->shape.float_coordinates ? 1U << site->shape.dimensions : 1;
    struct fp_lanes lanes;
    fp_lanes_start(&lanes, expansion, 0, FP_SPACE_GLOBAL, 0);
    for (unsigned corner = 0; corner < corners; corner++)
        FP_EACH_LANE (lane, expansion->record.mask) {
            struct fp_lane_operands operands = fp_operands_of(expansion, lane);
            const struct fp_texture *texture = fp_objects_texture(&expansion->expander->recording->objects, operands.a,
                                                                  !site->companions, expansion->record.launch);
            uint64_t address;
            if (!texture || !texture->texel_bytes) {
                expansion->expander->loss =
                    "a kernel uses a texture or surface that is mipmapped, compressed or unknown";
            } else if (find_texel(texture, &site->shape, operands, corner, &address)) {
                unsigned piece = site->companions ? (unsigned)__builtin_ctz(site->size / texture->texel_bytes) : 0;
                if (lanes.site != expansion->record.site + piece) {
                    fp_lanes_end(&lanes);
                    fp_lanes_start(&lanes, expansion, piece, FP_SPACE_GLOBAL, 0);
                }
                fp_lanes_add(&lanes, lane, address, 0, 0);
            }
        }
    fp_lanes_end(&lanes);
}

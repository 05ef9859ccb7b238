/* Expands the records of textures and surfaces into accesses to the memory behind them. */
#include "lib/tracer/recorder/expand/expansion.h"

enum { AXES = 3, WEIGHT_BITS = 8 };
#define OUTSIDE UINT32_MAX

/* The texels that one coordinate picks: one, or two neighbours. */
struct picked {
    uint32_t index[2];
};

static uint32_t bring_inside(int64_t index, int64_t extent, enum fp_address_mode mode)
{
    int64_t folded = (index % (2 * extent) + 2 * extent) % (2 * extent);
    switch (mode) {
    case FP_ADDRESS_WRAP:
        return (uint32_t)(folded % extent);
    case FP_ADDRESS_MIRROR:
        return (uint32_t)(folded < extent ? folded : 2 * extent - 1 - folded);
    case FP_ADDRESS_CLAMP:
        return (uint32_t)FP_MAX(FP_MIN(index, extent - 1), 0);
    default:
        return index >= 0 && index < extent ? (uint32_t)index : OUTSIDE;
    }
}

static struct picked pick(const struct fp_texture *texture, const struct fp_site_shape *shape, unsigned axis,
                          uint32_t coordinate)
{
    int64_t extent = texture->extent[axis];
    enum fp_address_mode mode = texture->modes[axis];
    if (!shape->float_coordinates)
        return (struct picked){{bring_inside((int32_t)coordinate, extent, mode), OUTSIDE}};
    float given;
    memcpy(&given, &coordinate, sizeof given);
    /* In fixed point, as the hardware weighs two neighbours. What is not a number counts as 0. */
    double scaled = (double)given * (double)(texture->normalized ? extent : 1) * (1 << WEIGHT_BITS), most = 0x1p52;
    scaled = scaled > -most ? FP_MIN(scaled, most) : scaled < 0 ? -most : 0;
    int64_t fixed = (int64_t)scaled - ((double)(int64_t)scaled > scaled);
    bool blends = texture->filters || shape->gathers;
    fixed -= blends ? 1 << (WEIGHT_BITS - 1) : 0;
    bool has_second = shape->gathers || (blends && fixed & ((1 << WEIGHT_BITS) - 1));
    return (struct picked){{bring_inside(fixed >> WEIGHT_BITS, extent, mode),
                            has_second ? bring_inside((fixed >> WEIGHT_BITS) + 1, extent, mode) : OUTSIDE}};
}

/* `corner` has a bit for each axis: which of its two neighbours. Returns false if the lane touches no texel there. */
static bool find_texel(const struct fp_texture *texture, const struct fp_site_shape *shape,
                       struct fp_lane_operands operands, unsigned corner, uint64_t *address)
{
    uint32_t coordinates[AXES] = {(uint32_t)operands.b, (uint32_t)operands.c, (uint32_t)(operands.c >> 32)};
    uint32_t index[AXES] = {0}, within = 0;
    /* A surface counts bytes along x. */
    if (texture->is_surface) {
        within = coordinates[0] % texture->texel_bytes;
        coordinates[0] = (int32_t)coordinates[0] < 0 ? OUTSIDE : coordinates[0] / texture->texel_bytes;
    }
    for (unsigned axis = 0; axis < shape->dimensions; axis++)
        index[axis] = pick(texture, shape, axis, coordinates[axis]).index[corner >> axis & 1];
    if (shape->layered)
        index[2] = bring_inside(coordinates[shape->dimensions], texture->extent[2],
                                texture->is_surface ? FP_ADDRESS_BORDER : FP_ADDRESS_CLAMP);
    *address = texture->address + ((uint64_t)index[2] * texture->extent[1] + index[1]) * texture->pitch +
               (uint64_t)index[0] * texture->texel_bytes + within;
    return index[0] != OUTSIDE && index[1] != OUTSIDE && index[2] != OUTSIDE;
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
                expansion->expander->loss = "a kernel uses a texture or surface that is mipmapped, compressed or unknown";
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

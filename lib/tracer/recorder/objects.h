/* What the host has made for kernels to reach memory through: tensor maps, textures and surfaces. */
#ifndef FP_LIB_TRACER_RECORDER_OBJECTS_H
#define FP_LIB_TRACER_RECORDER_OBJECTS_H
#include "lib/support/map.h"
#include "lib/tracer/protocol.h"

/* All zeros is empty. Threads may look things up at once. */
struct fp_objects {
    FP_VEC(struct fp_tensor_map) maps; /* those whose bits do not read as what the host asked for */
    struct fp_map map_numbers;
    bool layout_differs; /* from that in tensor_map.h, even for a tiled map */
    FP_VEC(struct fp_known_texture {
        struct fp_texture texture;
        uint32_t first_launch; /* that can use it */
        uint32_t older;        /* the number of the last one with the same handle */
    })
    textures;
    struct fp_map texture_numbers;
};

void fp_objects_add_map(struct fp_objects *objects, const struct fp_encoded_map *encoded);
/* Returns false if it is not known what the words say. */
bool fp_objects_map(const struct fp_objects *objects, const uint64_t words[FP_TENSOR_MAP_WORDS],
                    struct fp_tensor_map *map);

/* `launches` counts those that came before it. */
void fp_objects_add_texture(struct fp_objects *objects, const struct fp_texture *texture, uint32_t launches);
/* As that launch saw it, or NULL. */
const struct fp_texture *fp_objects_texture(const struct fp_objects *objects, uint64_t handle, bool is_surface,
                                            uint32_t launch);
void fp_objects_free(struct fp_objects *objects);

#endif

/* What the instructions for textures and for surfaces share. */
#ifndef FP_LIB_EMULATOR_ENGINE_INSTRUCTIONS_TEXTURES_OBJECTS_H
#define FP_LIB_EMULATOR_ENGINE_INSTRUCTIONS_TEXTURES_OBJECTS_H
#include "lib/emulator/engine/instructions/instructions.h"
#include "lib/emulator/engine/textures.h"

/* A uop's refs: the handle, the layer, and the coordinates. Its list has the data. */
enum {
    FP_OBJECT_HANDLE = 0,
    FP_OBJECT_LAYER = 2,
    FP_OBJECT_COORDINATES,
    FP_OBJECT_REFS = FP_OBJECT_COORDINATES + FP_AXES
};

struct fp_geometry {
    unsigned dimensions; /* how many coordinates there are */
    bool layered, is_cube;
};

/* Takes the geometry, and fills in the refs from an operand [handle, coordinates]. */
struct fp_geometry fp_read_object(struct fp_decoder *decoder, unsigned operand, bool is_surface, struct fp_type type,
                                  fp_ref refs[FP_OBJECT_REFS]);
/* Fails the grid and returns NULL if the lane's handle is not one of that kind. */
const struct fp_engine_texture *fp_object_of(struct fp_exec *exec, const struct fp_uop *uop, unsigned lane,
                                             bool is_surface);

#endif

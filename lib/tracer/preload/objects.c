#include "lib/tracer/preload/objects.h"

#include "lib/tracer/preload/arrays.h"
#include "lib/tracer/preload/channel.h"
#include "lib/tracer/preload/texture_layout.h"

#include <string.h>

static void note_map(struct fp_map_arguments arguments, struct fp_tensor_map map)
{
    map.address = (uintptr_t)arguments.address;
    map.rank = arguments.rank;
    map.type = arguments.type;
    map.interleave = arguments.interleave;
    map.swizzle = arguments.swizzle;
    map.fills_nan = arguments.fill;
    for (uint32_t i = 0; i < map.rank && i < FP_MAX_TENSOR_RANK; i++) {
        map.dims[i] = arguments.dims[i];
        map.steps[i] = arguments.steps[i];
        if (i)
            map.strides[i - 1] = arguments.strides[i - 1];
    }
    struct fp_message message = {FP_SAY_TENSOR_MAP, .tensor_map.map = map};
    memcpy(message.tensor_map.words, arguments.encoded, sizeof message.tensor_map.words);
    fp_say(message, NULL, NULL);
}

void fp_note_tiled_map(struct fp_map_arguments arguments, const uint32_t *box)
{
    struct fp_tensor_map map = {0};
    for (uint32_t i = 0; i < arguments.rank && i < FP_MAX_TENSOR_RANK; i++)
        map.box[i] = box[i];
    note_map(arguments, map);
}

void fp_note_im2col_map(struct fp_map_arguments arguments, const int *lower, const int *upper, uint32_t channels,
                        uint32_t pixels)
{
    struct fp_tensor_map map = {.box = {channels, pixels}, .im2col = true};
    for (uint32_t i = 0; i + 2 < arguments.rank && i < FP_MAX_PIXEL_RANK; i++) {
        map.lower[i] = lower[i];
        map.upper[i] = upper[i];
    }
    note_map(arguments, map);
}

void fp_note_texture(uint64_t handle, const CUDA_RESOURCE_DESC *resource, const CUDA_TEXTURE_DESC *sampling,
                     bool has_view)
{
    struct fp_texture texture = resource->resType == CU_RESOURCE_TYPE_ARRAY
                                    ? fp_array_layout(resource->res.array.hArray)
                                    : fp_layout_of_memory(resource);
    texture.handle = handle;
    fp_set_sampling(&texture, resource, sampling);
    if (has_view || !texture.extent[0] || !texture.extent[1])
        texture.texel_bytes = 0;
    fp_say((struct fp_message){FP_SAY_TEXTURE, .texture = texture}, NULL, NULL);
}

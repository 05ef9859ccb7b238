#include "lib/tracer/preload/objects.h"

#include "lib/tracer/preload/arrays.h"
#include "lib/tracer/preload/channel.h"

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

static struct fp_texture layout_of(const CUDA_RESOURCE_DESC *resource)
{
    const __typeof__(resource->res.pitch2D) *plane = &resource->res.pitch2D;
    const __typeof__(resource->res.linear) *line = &resource->res.linear;
    struct fp_texture layout = {0};
    if (resource->resType == CU_RESOURCE_TYPE_ARRAY) {
        layout = fp_array_layout(resource->res.array.hArray);
    } else if (resource->resType == CU_RESOURCE_TYPE_PITCH2D) {
        layout = (struct fp_texture){.address = plane->devPtr,
                                     .pitch = plane->pitchInBytes,
                                     .extent = {(uint32_t)plane->width, (uint32_t)plane->height, 1},
                                     .texel_bytes = fp_texel_bytes(plane->format, plane->numChannels)};
    } else if (resource->resType == CU_RESOURCE_TYPE_LINEAR && fp_texel_bytes(line->format, line->numChannels)) {
        layout = (struct fp_texture){.address = line->devPtr, .texel_bytes = fp_texel_bytes(line->format, line->numChannels)};
        layout.extent[0] = (uint32_t)(line->sizeInBytes / layout.texel_bytes);
        layout.extent[1] = layout.extent[2] = 1;
    }
    return layout;
}

void fp_note_texture(uint64_t handle, const CUDA_RESOURCE_DESC *resource, const CUDA_TEXTURE_DESC *sampling, bool has_view)
{
    struct fp_texture texture = layout_of(resource);
    bool samples = sampling && resource->resType != CU_RESOURCE_TYPE_LINEAR;
    texture.handle = handle;
    texture.is_surface = !sampling;
    texture.normalized = samples && sampling->flags & CU_TRSF_NORMALIZED_COORDINATES;
    texture.filters = samples && sampling->filterMode == CU_TR_FILTER_MODE_LINEAR;
    for (unsigned axis = 0; axis < 3; axis++) {
        enum fp_address_mode mode = samples ? sampling->addressMode[axis] : FP_ADDRESS_BORDER;
        /* Only normalized coordinates wrap or mirror. */
        texture.modes[axis] = texture.normalized || mode == FP_ADDRESS_BORDER ? mode : FP_ADDRESS_CLAMP;
        if (has_view || !texture.extent[axis])
            texture.texel_bytes = 0;
    }
    fp_say((struct fp_message){FP_SAY_TEXTURE, .texture = texture}, NULL, NULL);
}

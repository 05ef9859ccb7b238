#include "tracefmt/event.h"

#include "tracefmt/record.h"

const char *const fp_event_names[FP_EVENT_TYPES] = {
    "header",       "site",       "alloc",      "free",        "stream",      "launch", "launch_end", "copy",
    "event_record", "event_wait", "event_sync", "stream_sync", "device_sync", "gap",    "end"};
const char *const fp_memory_names[FP_MEMORIES] = {"device", "managed", "host", "peer", "heap"};
const char *const fp_space_names[FP_SPACES] = {NULL, "global", "shared", "local", "tensor"};

void fp_coordinates(const uint32_t dims[3], uint64_t index, uint32_t xyz[3])
{
    for (int axis = 0; axis < 3; axis++) {
        xyz[axis] = (uint32_t)(index % dims[axis]);
        index /= dims[axis];
    }
}

uint64_t fp_cluster_of(const struct fp_launch *launch, uint64_t block, uint32_t *rank)
{
    *rank = 0;
    if (fp_volume(launch->cluster) == 1)
        return block;
    uint32_t xyz[3];
    uint64_t cluster = 0;
    fp_coordinates(launch->grid, block, xyz);
    for (int axis = 2; axis >= 0; axis--) {
        uint32_t size = launch->cluster[axis];
        cluster = cluster * ((launch->grid[axis] + size - 1) / size) + xyz[axis] / size;
        *rank = *rank * size + xyz[axis] % size;
    }
    return cluster;
}

uint32_t fp_warp_lanes(const struct fp_launch *launch, unsigned warp)
{
    uint64_t threads = fp_volume(launch->block), first = (uint64_t)warp * 32;
    if (first >= threads)
        return 0;
    return threads - first >= 32 ? UINT32_MAX : (1U << (threads - first)) - 1;
}

#include "lib/analysis/base/lanes.h"

void fp_lanes_split(struct fp_lanes *lanes, struct fp_arena *arena)
{
    if (!lanes->each)
        lanes->each = fp_arena_take(arena, 32, sizeof *lanes->each);
    for (unsigned lane = 0; lane < 32; lane++)
        lanes->each[lane] = lanes->most;
    FP_EACH_LANE (lane, lanes->apart)
        lanes->each[lane] = lanes->apart_value;
    lanes->each_in_use = true;
}

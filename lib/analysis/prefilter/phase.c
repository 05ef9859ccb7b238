#include "lib/analysis/prefilter/phase.h"

void fp_phase_settle(struct fp_phase *phase, const struct fp_loaded_launch *loaded)
{
    if (phase->all_present)
        memcpy(phase->settled, loaded->lanes, sizeof phase->settled);
    phase->all_present = phase->all_settled = true;
    for (unsigned warp = 0; warp < loaded->warps; warp++) {
        uint32_t accessing = 0, arriving = phase->end == phase->block_end ? UINT32_MAX : 0;
        for (const struct fp_segment *segment = phase->first; segment < phase->end; segment++) {
            accessing |= fp_digest_of(loaded, segment)->accessing[warp];
            arriving |= fp_digest_of(loaded, segment)->arriving[warp];
        }
        phase->settled[warp] &= arriving;
        phase->all_present &= phase->settled[warp] == loaded->lanes[warp];
        phase->all_settled &= !(accessing & ~phase->settled[warp]);
    }
}

#include "lib/analysis/screen/phase.h"

void fp_phase_settle(struct fp_phase *phase, const struct fp_subject *subject)
{
    if (phase->all_present)
        memcpy(phase->settled, subject->lanes, sizeof phase->settled);
    phase->all_present = phase->all_settled = true;
    for (unsigned warp = 0; warp < subject->warps; warp++) {
        uint32_t accessing = 0, arriving = phase->end == phase->block_end ? UINT32_MAX : 0;
        for (const struct fp_segment *segment = phase->first; segment < phase->end; segment++) {
            accessing |= fp_digest_of(subject, segment)->accessing[warp];
            arriving |= fp_digest_of(subject, segment)->arriving[warp];
        }
        phase->settled[warp] &= arriving;
        phase->all_present &= phase->settled[warp] == subject->lanes[warp];
        phase->all_settled &= !(accessing & ~phase->settled[warp]);
    }
}

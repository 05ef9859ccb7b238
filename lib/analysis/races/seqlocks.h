/* Recognizes a sequence lock. Its reader races with its writer on purpose, and throws away what it read if the sequence
 * number changed meanwhile. That is sound if both sides are fenced in like this:
 *
 *     writer: write the number; fence; write the data; fence; write the number at another instruction
 *     reader: read the number;  fence; read the data;  fence; read the number */
#ifndef FP_LIB_ANALYSIS_RACES_SEQLOCKS_H
#define FP_LIB_ANALYSIS_RACES_SEQLOCKS_H
#include "lib/analysis/shadow/replay.h"

/* Recent answers, since one access meets many others. All zeros is empty. */
struct fp_seqlocks {
    struct fp_sequence_number {
        uint32_t time, lane; /* of the access that it stands around */
        uint64_t address;
        uint8_t space;
        uint8_t scope; /* of the narrower fence; NONE if no number stands around the access */
    } recent[64];
};

/* For a strong read and a strong write in conflict, in either order, whose threads `scope` holds. */
bool fp_under_one_seqlock(struct fp_seqlocks *seqlocks, const struct fp_schedule *schedule,
                          const struct fp_shadow_access *a, const struct fp_shadow_access *b, enum fp_scope scope);

#endif

/* Puts valid checksums around any bytes, which the real writer would refuse to do. See docs/format.md. */
#ifndef FP_TESTS_DAMAGE_FORGE_H
#define FP_TESTS_DAMAGE_FORGE_H
#include "tracefmt/event_codec.h"

struct forged_part {
    uint64_t launch, segments, records, first_turn, turn_span;
    uint64_t claimed_size; /* 0 for the true one */
    fp_bytes raw;
    unsigned repeats; /* how many more times the chunk holds it */
};

/* All zeros is an empty one. */
struct forged_chunk {
    struct fp_event_encoder events;
    uint64_t event_count;
    FP_VEC(struct forged_part) parts;
};

void forge_event(struct forged_chunk *chunk, struct fp_event event);
void forge_file_header(fp_bytes *file, uint32_t version);
/* Appends the chunk to the file, and empties it. */
void forge_chunk(fp_bytes *file, uint32_t number, struct forged_chunk *chunk);

#endif

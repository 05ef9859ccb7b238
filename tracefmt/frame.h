/* zstd frames with checksums. Internal to tracefmt. */
#ifndef FP_TRACEFMT_FRAME_H
#define FP_TRACEFMT_FRAME_H
#include "tracefmt/bytes.h"
#include "tracefmt/trace.h"

/* How hard to compress: as usual; for bytes in which a longer search would find little; for a trace that is not kept.
 */
enum fp_effort { FP_EFFORT_USUAL, FP_EFFORT_QUICK, FP_EFFORT_NONE };

void fp_frame_compress(const fp_bytes *raw, fp_bytes *frame, enum fp_effort effort);

/* Fills `bytes` from a place in the trace's file. */
bool fp_read_at(const struct fp_trace *trace, uint64_t offset, void *bytes, size_t size, struct fp_error *err);
/* Reads, checks and decompresses the frame into the arena, and sets *raw to its contents. */
bool fp_frame_read(const struct fp_trace *trace, const struct fp_part *frame, struct fp_arena *arena,
                   struct fp_cursor *raw, struct fp_error *err);
/* Reads and checks it, and no more. */
bool fp_frame_is_intact(const struct fp_trace *trace, const struct fp_part *frame);
/* Fails, with the place and the cause. */
bool fp_damaged(const struct fp_trace *trace, uint64_t offset, const char *cause, struct fp_error *err);

#endif

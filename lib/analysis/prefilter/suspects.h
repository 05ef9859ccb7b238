/* The second sieve: bitmaps that find the suspects, the words of global memory that are written and touched again. */
#ifndef FP_LIB_ANALYSIS_PREFILTER_SUSPECTS_H
#define FP_LIB_ANALYSIS_PREFILTER_SUSPECTS_H
#include "lib/analysis/base/source.h"
#include "lib/analysis/base/wordset.h"
#include "lib/analysis/prefilter/risks.h"

struct fp_marks {
    const struct fp_risks *risks;
    struct fp_worker_marks *of_worker;
    unsigned workers;
};

/* Borrows `risks`. */
void fp_marks_init(struct fp_marks *marks, const struct fp_risks *risks);
/* A visitor for fp_each_block_span. */
void fp_mark_blocks(void *marks, struct fp_block_span span, unsigned worker);
/* Once all blocks are marked. Either of these ends the marks. */
struct fp_wordset fp_marks_to_suspects(struct fp_marks *marks);
void fp_marks_free(struct fp_marks *marks);

/* A block's recent segments. One that sweeps its data again and again runs the same ones. All zeros is empty. */
struct fp_repeats {
    struct fp_repeat {
        const struct fp_segment *segment;
        bool twice;
    } by_hash[256];
};

/* Whether the segment's block has already run it twice, on the same memory: once more shows a sieve nothing new. The
 * segment must have a global access. */
bool fp_is_stale(struct fp_repeats *repeats, const struct fp_segment *segment);

/* Whether the same threads store to just the bytes that they read at a packed slot. The stores then stand for both.
 * `among` is NULL, or marks the slots to look in. */
bool fp_slot_is_overwritten(const struct fp_loaded_launch *loaded, const struct fp_segment *segment, uint32_t slot,
                            const uint8_t *risks, const bool *among);

#endif

/* What surrounds a strong access: it keeps its place among those of other workers, and a poll that sees nothing new
 * lets other warps run and is not recorded again.
 *
 * A warp remembers its latest polls, and the fences and votes that followed them. An entry is forgotten when its lanes
 * touch other memory, and is quiet until they record anything new. Only a repeat of a quiet entry is left out, so what
 * remains is a run in which the loop turned less often. */
#ifndef FP_LIB_EMULATOR_ENGINE_RUN_POLLS_H
#define FP_LIB_EMULATOR_ENGINE_RUN_POLLS_H
#include "lib/emulator/engine/run/state.h"

enum fp_strong_mode {
    FP_STRONG_SHARED = 1, /* it is known to stay within its cluster */
    FP_STRONG_POLLS = 2,
    FP_STRONG_POLLS_FOR_CALLER = 4, /* it polls if the context in refs[2] says so */
};

/* They stand around the access and its records. The second has the address in refs[0] and refs[1], and what was read in
 * its list. */
fp_handler fp_begin_strong, fp_end_strong;

/* Takes the device's lock, if other workers run. Releasing it puts this worker's records into the ring first. */
void fp_lock_device(struct fp_exec *exec);
void fp_unlock_device(struct fp_exec *exec);

enum fp_novelty { FP_NEW_RECORD, FP_NEW_ACCESS };
void fp_forget_polls(struct fp_warp *warp, uint32_t mask, enum fp_novelty novelty);
/* Notes a fence or a vote, and returns whether its record can be left out. */
bool fp_repeats_quietly(struct fp_warp *warp, const struct fp_uop *uop, uint32_t mask);

#endif

/* Works out the address of each lane of an instruction. */
#ifndef FP_LIB_INPUT_ACCELSIM_ADDRESSES_H
#define FP_LIB_INPUT_ACCELSIM_ADDRESSES_H
#include "lib/input/accelsim/block.h"
#include "lib/input/accelsim/header.h"
#include "lib/input/accelsim/instruction.h"

enum fp_sass_certainty { FP_SASS_CERTAIN, FP_SASS_INFERRED, FP_SASS_LOST };

/* Sets the step's mask and addresses. Early tracers gave addresses for lanes outside the mask too, without saying
 * which: `live` are the warp's lanes that have not exited, and `executing` those that seem to run with this line. A
 * line that gives such a tracer away sets header->early_nvbit. */
enum fp_sass_certainty fp_sass_addresses(struct fp_sass_header *header, const struct fp_sass_instruction *instruction,
                                         uint32_t live, uint32_t executing, struct fp_sass_step *step);

uint64_t fp_sass_address_of(const struct fp_sass_step *step, unsigned lane);
/* Makes *part the step's `lanes`, with each address less `base` and cut to the bits of `keep`. It may be `step`. */
void fp_sass_select(const struct fp_sass_step *step, uint32_t lanes, uint64_t base, uint64_t keep,
                    struct fp_sass_step *part);

#endif

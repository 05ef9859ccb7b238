/* Finds the reads that a loop spins on. */
#ifndef FP_LIB_PTX_POLLS_H
#define FP_LIB_PTX_POLLS_H
#include "lib/ptx/body.h"

/* Sets `polls` on each strong read, and each call, whose value decides whether its innermost loop goes on; and on the
 * copies of it that the compiler peeled off. In a function with such a read or call, it sets `in_loop` too. */
void fp_find_polls(struct fp_body *body);

#endif

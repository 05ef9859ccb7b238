/* Orders a function's basic blocks so that diverged lanes meet again.
 *
 * A warp always runs those of its lanes that are furthest behind in the code. That brings them together where their
 * paths join only if every block stands after all that lead to it, and every loop stands in one piece before its exits.
 * Compilers promise neither. Each loop also gets one last uop, its latch, through which all its turns go. */
#ifndef FP_LIB_EMULATOR_ENGINE_CODE_LAYOUT_H
#define FP_LIB_EMULATOR_ENGINE_CODE_LAYOUT_H
#include "lib/emulator/engine/code/uop.h"

/* `labels` gives the index of the uop that each label stands before. The last uop is an unguarded FP_UOP_END. Code that
 * nothing leads to is dropped. */
void fp_lay_out(fp_uops *uops, const uint32_t *labels, fp_handler *jump, fp_handler *latch);

#endif

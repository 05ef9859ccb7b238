/* Memory that kernels use and that no call of the program's allocates: the variables of modules, the heap of `malloc`,
 * and the barriers of cooperative launches. */
#ifndef FP_LIB_EMULATOR_DRIVER_VARIABLES_H
#define FP_LIB_EMULATOR_DRIVER_VARIABLES_H
#include "lib/emulator/driver/images.h"

enum { FP_MOST_GRIDS = 128 };

/* Fills in the callbacks. */
void fp_serve_memory(struct fp_engine_options *options);
/* Sets aside what a module's kernels may need, so that the trace knows of it before their launches. */
void fp_prepare_memory(const struct fp_program *program, const fp_texts *texts);

/* Zeroed words for a running grid's barrier; 0 if no module has one. */
uint64_t fp_take_workspace(void);
void fp_return_workspace(uint64_t workspace);

/* How many bytes kernels may hold at once. Returns false once the heap is in use. */
bool fp_set_heap_limit(size_t bytes);
/* For when no context is left. */
void fp_drop_heap(void);

#endif

/* What the tracer knows about the driver's handles. Nothing here ends the program when memory runs out. */
#ifndef FP_LIB_TRACER_PRELOAD_TABLE_H
#define FP_LIB_TRACER_PRELOAD_TABLE_H
#include <stdbool.h>

enum fp_key {
    FP_KEY_MODULE,
    FP_KEY_KERNEL,
    FP_KEY_KERNEL_NAME, /* by module and name */
    FP_KEY_CONTEXT,
    FP_KEY_PRIMARY, /* by device */
    FP_KEY_STREAM,
    FP_KEY_GRAPH,
    FP_KEY_TWIN,
    FP_KEY_ARRAY,
};

/* `name` may be NULL; otherwise it must outlive the entry. Threads may call these at once. */
void *fp_table_get(enum fp_key kind, const void *handle, const char *name);
/* A NULL value removes the entry. Without memory it stays absent. */
void fp_table_set(enum fp_key kind, const void *handle, const char *name, void *value);

/* Guards the modules and the kernels. It is never held while a call waits for the GPU, and may be taken again. */
void fp_lock(void);
void fp_unlock(void);

#endif

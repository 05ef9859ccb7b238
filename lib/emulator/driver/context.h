/* Contexts, and which one each thread works in. */
#ifndef FP_LIB_EMULATOR_DRIVER_CONTEXT_H
#define FP_LIB_EMULATOR_DRIVER_CONTEXT_H
#include "lib/emulator/driver/state.h"

struct CUctx_st {
    uint64_t id; /* the primary context keeps its handle through a reset, but gets another number */
    bool active;
    unsigned flags, retained, cache_config;
    CUresult error; /* of the launch that failed. From then on its work is dropped, and calls return this. */
    char *failure;
    size_t limits[CU_LIMIT_PERSISTING_L2_CACHE_SIZE + 1];
    size_t unfinished; /* operations */
    FP_VEC(CUstream) streams;
    CUstream legacy;
    struct fp_operation *orphaned; /* follows the work of blocking streams that have been destroyed */
    FP_VEC(CUmodule) modules;
};

/* The thread's stack of contexts. */
void fp_context_push(CUcontext context);
CUcontext fp_context_pop(void);
CUcontext fp_context_top(void);

/* Gives a context the state in which it starts. */
void fp_context_activate(CUcontext context);
/* Whether work can be done in a context; for NULL, in the thread's current one. */
CUresult fp_context_usable(CUcontext context, CUcontext *usable);

/* As FP_ENTER, and it declares `context` as the current one. */
#define FP_ENTER_CONTEXT() \
    FP_ENTER();            \
    CUcontext context;     \
    FP_TRY(fp_context_usable(NULL, &context))

#endif

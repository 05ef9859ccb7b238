/* Loaded code. A module and its functions belong to one context. A library and its kernels belong to none, and become a
 * module and functions in each context that uses them. */
#ifndef FP_LIB_EMULATOR_DRIVER_MODULES_H
#define FP_LIB_EMULATOR_DRIVER_MODULES_H
#include "lib/emulator/api/shapes.h"
#include "lib/emulator/driver/context.h"
#include "lib/emulator/driver/images.h"

struct CUmod_st {
    CUcontext context;
    CUlibrary library; /* that it was made from, and that owns its code; or NULL */
    struct fp_code code;
    struct fp_engine_module *loaded;
    FP_VEC(CUfunction) functions;
    struct fp_map by_kernel; /* from the engine's kernel to 1 + the index of its function */
};

struct CUfunc_st {
    CUmodule module;
    CUkernel kernel; /* that it was made from, or NULL */
    char *name;
    struct fp_engine_kernel *code;
    bool described; /* `attributes` are filled in */
    int attributes[CU_FUNC_ATTRIBUTE_MAX];
};

struct CUlib_st {
    struct fp_code code;
    FP_VEC(CUmodule) modules;
    FP_VEC(CUkernel) kernels;
    struct fp_interner names; /* numbered as the kernels are */
};

struct CUkern_st {
    CUlibrary library;
    const char *name;
};

/* The module takes the code, unless it is a library's. */
CUresult fp_module_load(CUcontext context, CUlibrary library, struct fp_code code, struct fp_jit_options options,
                        CUmodule *module);
/* None of its kernels may be running or waiting to. */
void fp_module_unload(CUmodule module);
CUresult fp_module_of_library(CUlibrary library, CUcontext context, CUmodule *module);
CUresult fp_module_variable(CUmodule module, const char *name, CUdeviceptr *address, size_t *size);
/* The names of up to `most` kernels, which the caller frees. Returns how many there are in all. */
size_t fp_module_kernel_names(CUmodule module, char **names, size_t most);

CUresult fp_function_named(CUmodule module, const char *name, CUfunction *function);
CUfunction fp_function_for(CUmodule module, const char *name, struct fp_engine_kernel *code);
/* Takes a function or, as the driver does in many calls, a kernel. The result has its attributes. */
CUresult fp_function_of(void *handle, CUcontext context, CUfunction *function);

/* The GPU's limits on shared memory, in bytes. */
enum { FP_PLAIN_SHARED_BYTES = 48 << 10 };
uint32_t fp_reserved_shared_bytes(void);
uint32_t fp_most_shared_bytes(void);

#endif

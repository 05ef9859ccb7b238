/* The driver's own functions. */
#ifndef FP_LIB_TRACER_PRELOAD_DRIVER_H
#define FP_LIB_TRACER_PRELOAD_DRIVER_H
#include "lib/tracer/direct.h"
#include "lib/tracer/preload/cuda_types.h"

#include <stdbool.h>

#define FP_EXPORT __attribute__((visibility("default")))

/* One that this driver lacks is NULL. */
struct fp_driver {
#define CALLED(name, parameters) CUresult(*name) parameters;
#define AROUND(name, parameters, ...) CUresult(*name) parameters;
#define AFTER(name, parameters, ...) CUresult(*name) parameters;
#include "lib/tracer/preload/calls.h"
    /* The emulator's own. */
    fp_emulation_function *emulation;
    fp_direct_function *direct_function;
};

extern struct fp_driver fp_driver;

/* Fills in fp_driver, once the program has loaded the driver. */
void fp_find_driver(void);
#define FP_CU(name, ...) (fp_driver.name ? fp_driver.name(__VA_ARGS__) : (CUresult)CUDA_ERROR_NOT_FOUND)
const char *fp_error_name(CUresult error);

void *fp_real_dlsym(void *handle, const char *name);
/* Puts the tracer's stand-in in place of a function that was found, and returns `result`. */
CUresult fp_swap_found(CUresult result, void **found);
/* As dlsym, for NVRTC's compiler. */
void *fp_find_compiler(void *handle);

#endif

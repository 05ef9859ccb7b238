/* The driver's own functions. */
#ifndef FP_LIB_TRACER_PRELOAD_DRIVER_H
#define FP_LIB_TRACER_PRELOAD_DRIVER_H
#include "lib/tracer/direct.h"
#include "lib/tracer/preload/cuda_types.h"

#include <stdbool.h>

#define FP_EXPORT __attribute__((visibility("default")))
#define FP_DRIVER_FILE "libcuda.so.1"

/* One that this driver lacks is NULL. */
struct fp_driver {
    void *library;
#define CALLED(name, parameters) CUresult(*name) parameters;
#define AROUND(name, parameters, ...) CUresult(*name) parameters;
#define AFTER(name, parameters, ...) CUresult(*name) parameters;
#include "lib/tracer/preload/calls.h"
    /* The emulator's own: see direct.h. */
    fp_emulation_function *fencepostEmulation;
    fp_direct_function *fencepostDirectFunction;
    fp_watch_function *fencepostWatchMemory;
    fp_failure_function *fencepostFailure;
};

extern struct fp_driver fp_driver;

/* Fills in fp_driver, once the program has loaded the driver. */
void fp_find_driver(void);
#define FP_CU(name, ...) (fp_driver.name ? fp_driver.name(__VA_ARGS__) : (CUresult)CUDA_ERROR_NOT_FOUND)
const char *fp_error_name(CUresult error);
/* These give 0 if the driver does not say. */
int fp_device_attribute(CUdevice device, unsigned attribute);
int fp_function_attribute(CUfunction function, unsigned attribute);
uint32_t fp_sm_of(CUdevice device);

void *fp_real_dlsym(void *handle, const char *name);
typedef void *fp_dlsym_function(void *handle, const char *name);
fp_dlsym_function *fp_find_dlsym(void);

static inline bool fp_may_be_driver_function(const char *name)
{
    return name[0] == 'c' && name[1] == 'u' && name[2] >= 'A' && name[2] <= 'Z';
}

/* Whether calls.h has a stand-in by this very name. */
bool fp_is_stood_in_for(const char *name);

#endif

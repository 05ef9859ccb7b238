/* What the code that nvcc generates registers as a program starts: its fatbins, and the host addresses that stand for
 * their kernels and variables. A fatbin is loaded when one of those is first used. */
#ifndef FP_LIB_EMULATOR_RUNTIME_REGISTRY_H
#define FP_LIB_EMULATOR_RUNTIME_REGISTRY_H
#include "lib/emulator/runtime/runtime.h"

/* `function` is a kernel's host function, or a handle of the driver's. The driver takes the result as either. */
CUresult fp_kernel_for(const void *function, CUfunction *kernel);
/* The host function of a kernel, or NULL. */
const void *fp_host_function_of(CUkernel kernel);
CUresult fp_variable_for(const void *symbol, CUdeviceptr *address, size_t *size);
/* The address of `count` bytes at an offset in a variable. */
CUresult fp_part_of_variable(const void *symbol, size_t offset, size_t count, CUdeviceptr *address);
/* After a reset, which has moved them. */
void fp_renew_managed_variables(void);

#endif

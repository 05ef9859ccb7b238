/* Makes the emulator's runtime load modules as CUDA 11's does: by a private way, which the tracer cannot see. */
#include "lib/emulator/api/driver_calls.h"

CUresult testLoadUnseen(CUmodule *module, const void *image);
CUresult __wrap_cuLibraryLoadData(CUmodule *module, const void *image);
CUresult __wrap_cuLibraryGetKernel(CUfunction *function, CUmodule module, const char *name);

CUresult __wrap_cuLibraryLoadData(CUmodule *module, const void *image)
{
    return testLoadUnseen(module, image);
}

CUresult __wrap_cuLibraryGetKernel(CUfunction *function, CUmodule module, const char *name)
{
    return cuModuleGetFunction(function, module, name);
}

/* Prints the tracer's idea of the driver's structures and constants or, with REAL defined, the toolkit's. LAYOUTS names
 * a file of SIZE, FIELD and CONSTANT lines. With REAL it also fails to compile if a signature differs. */
#include <stddef.h>
#include <stdio.h>

#ifdef REAL
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>
#define CALLED(name, parameters) \
    _Static_assert(__builtin_types_compatible_p(CUresult parameters, __typeof__(name)), #name);
#define AROUND(name, parameters, ...) CALLED(name, parameters)
#define AFTER(name, parameters, ...) CALLED(name, parameters)
#include "lib/tracer/preload/calls.h"
#else
#include "lib/tracer/preload/cuda_types.h"
#endif

#define SIZE(type) printf(#type " %zu\n", sizeof(type));
#define FIELD(type, field) printf(#type "." #field " %zu %zu\n", offsetof(type, field), sizeof(((type *)0)->field));
#define CONSTANT(name) printf(#name " %zu\n", (size_t)name);

int main(void)
{
#include LAYOUTS
    return 0;
}

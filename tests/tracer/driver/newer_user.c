/* A library that is linked to a function of the test driver's, which the tracer does not know. */
#include <stdint.h>

unsigned cuCtxSynchronize_v99(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);

__attribute__((visibility("default"))) unsigned call_newer(void)
{
    return cuCtxSynchronize_v99(0, 1, 2, 3, 4, 5, 6, 7, 8);
}

/* What each harness defines. It returns 0, and must neither crash nor leak on any bytes. */
#ifndef FP_TESTS_FUZZ_HARNESS_H
#define FP_TESTS_FUZZ_HARNESS_H
#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif

/* The names of kernels and device functions. */
#ifndef FP_LIB_TEXT_KERNEL_H
#define FP_LIB_TEXT_KERNEL_H
#include <stdbool.h>

/* A symbol demangled, less the hashes that nvcc puts into file-local names. The caller frees it. */
char *fp_kernel_name(const char *symbol);
/* From "void ns::scan<int>(int*)", these give "scan", "ns::scan" and "ns::scan<int>". The caller frees each. */
char *fp_kernel_stem(const char *name);
char *fp_kernel_family(const char *name);
char *fp_kernel_instance(const char *name);
/* Whether a glob matches a name from fp_kernel_name: all of it, or "ns::scan<int>", "ns::scan" or "scan". The
 * kernel's symbol matches too. */
bool fp_kernel_matches(const char *glob, const char *name);

#endif

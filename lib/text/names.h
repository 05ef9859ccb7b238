/* What people call a trace's sites and kernels: source lines and demangled names, each worked out at its first use. */
#ifndef FP_LIB_TEXT_NAMES_H
#define FP_LIB_TEXT_NAMES_H
#include "lib/support/map.h"
#include "tracefmt/trace.h"

/* Set `trace` and zero the rest. One thread at a time. */
struct fp_names {
    const struct fp_trace *trace;
    uint32_t *line_of_site;
    struct fp_interner symbols;
    FP_VEC(char *) demangled; /* one for each symbol */
};

/* Numbers the site's source line by the first site that is defined on it. Without line information that is itself. */
uint32_t fp_names_line(struct fp_names *names, uint32_t site);
/* As fp_kernel_name, but the name is lent until fp_names_free. */
const char *fp_names_demangle(struct fp_names *names, const char *symbol);
void fp_names_free(struct fp_names *names);

#endif

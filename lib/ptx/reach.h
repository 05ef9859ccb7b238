/* Which of a program's functions and variables a kernel can reach. */
#ifndef FP_LIB_PTX_REACH_H
#define FP_LIB_PTX_REACH_H
#include "lib/ptx/program.h"

struct fp_reach {
    FP_VEC(const struct fp_symbol *) symbols; /* each once, the kernel first */
    /* It has a call through a pointer, which another kernel may have stored. So all of the program's functions are
     * among the symbols. */
    bool calls_indirectly;
};

/* The caller frees reach->symbols.at. */
void fp_find_reach(const struct fp_program *program, const struct fp_symbol *kernel, struct fp_reach *reach);

#endif

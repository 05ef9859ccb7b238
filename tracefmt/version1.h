/* Traces of version 1 had no modifiers on a site: that part of its meaning lay in the text of its opcode. */
#ifndef FP_TRACEFMT_VERSION1_H
#define FP_TRACEFMT_VERSION1_H
#include "tracefmt/site.h"

/* The modifiers that a version 1 site's op and opcode stand for. */
unsigned fp_version1_modifiers(enum fp_op op, const char *opcode);

#endif

/* The sites of a whole program, as flat tables that can be kept on disk. */
#ifndef FP_LIB_PTX_SITES_H
#define FP_LIB_PTX_SITES_H
#include "lib/ptx/target.h"
#include "lib/support/memory.h"
#include "tracefmt/site.h"

/* What the operands A, B and C of a site's ring records mean. */
enum fp_form {
    FP_FORM_BARE,
    FP_FORM_VALUES,    /* value, value2 */
    FP_FORM_ADDRESSED, /* address, value or result, value2 */
    FP_FORM_PARTIAL,   /* address, bytes. The next sites stand for pieces of half the size, a quarter, and so on. */
    FP_FORM_BULK,      /* address, bytes, mbarrier; above the mbarrier, the blocks of a multicast */
    FP_FORM_TENSOR,    /* the same, with the hash of a tensor map for the bytes */
    FP_FORM_MATRIX_A,  /* a wgmma descriptor */
    FP_FORM_MATRIX_B,
    FP_FORM_START, /* of the launch; no site in the trace */
    FP_FORM_CALL,  /* no site in the trace, but it lends its stack to the toolkit's functions */
};

/* A record names its site, and that of its caller, in 21 bits each. */
enum { FP_MAX_MODULE_SITES = (1 << 21) - 1 };

struct fp_ptx_site {
    uint8_t op, order, scope, rmw, form;
    bool counts, polls, multicast, transposed;
    uint16_t size, rows; /* rows of a matrix */
    uint32_t pending;
    uint32_t opcode, function; /* in `strings` */
    uint32_t frame;            /* 1 + the innermost one's index, or 0 */
};

struct fp_ptx_frame {
    uint32_t file; /* in `strings` */
    uint32_t line, caller;
};

struct fp_site_table {
    FP_VEC(struct fp_ptx_site) sites;
    FP_VEC(struct fp_ptx_frame) frames;
    FP_VEC(char) strings;
};

#endif

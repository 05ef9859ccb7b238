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
    FP_FORM_ALLOCATED, /* bytes, the address that malloc gave */
    FP_FORM_PARTIAL,   /* address, bytes. Its companions stand for pieces of half the size, a quarter, and so on. */
    FP_FORM_FILL,      /* address, bytes, which are written in pieces of the site's size */
    FP_FORM_BULK,      /* address, bytes, mbarrier; above the mbarrier, the blocks of a multicast */
    FP_FORM_TENSOR,    /* the shared address, nothing, and C as for a bulk copy. It reads, and its companion writes. */
    FP_FORM_ARRIVAL,   /* an mbarrier, the blocks of a multicast */
    FP_FORM_ROWS,      /* the address of the first row, how many elements apart the rows are */
    FP_FORM_MATRIX,    /* a matrix descriptor */
    FP_FORM_MMA,       /* an operand of tcgen05.mma, its instruction descriptor */
    FP_FORM_TMEM,      /* an address in tensor memory; the columns, unless the shape has them */
    FP_FORM_TEXEL,     /* a texture or surface object, x, y and above it z. A texture has companions as for PARTIAL. */
    /* The rest have no site in the trace. */
    FP_FORM_START,     /* of the launch */
    FP_FORM_CALL,      /* it makes no records, but lends its stack to the toolkit's functions */
    FP_FORM_OPERANDS,  /* up to three more for the thread's next tensor copy: the map's words, coordinates, offsets */
    FP_FORM_CANCELLED, /* something that tells one cancelled cluster from another */
    FP_FORMS
};

/* A record names its site, and that of its caller, in 21 bits each. */
enum { FP_MAX_MODULE_SITES = (1 << 21) - 1 };

enum fp_mma_operand {
    FP_MMA_D,
    FP_MMA_SHARED_A,
    FP_MMA_TENSOR_A,
    FP_MMA_B,
    FP_MMA_METADATA,
    FP_MMA_SCALE_A,
    FP_MMA_SCALE_B
};

/* What else it takes to find the bytes that a record stands for. Each form uses only some of it. */
struct fp_site_shape {
    uint16_t rows, row_bytes; /* in tensor memory, the lanes and 4 bytes for each column */
    uint16_t first;           /* how many columns, or operands, come before its own */
    uint8_t element_bits, dimensions;
    uint8_t mode; /* an enum fp_tensor_mode or an enum fp_mma_operand */
    bool multicast : 1, paired : 1, stationary : 1, transposed : 1;
    bool by_quarters : 1; /* each warp of a group of four reads its own rows */
    bool loads : 1;       /* a tensor copy to shared memory */
    bool layered : 1, float_coordinates : 1, gathers : 1;
};

struct fp_ptx_site {
    uint8_t op, order, scope, rmw, form;
    uint8_t companions; /* so many of the next sites have no probes, and get their records from this one's */
    bool counts, polls;
    uint64_t constant;
    uint32_t pending, used_bytes;
    uint32_t opcode, function; /* in `strings` */
    uint32_t frame;            /* 1 + the innermost one's index, or 0 */
    uint16_t size, modifiers;
    struct fp_site_shape shape;
    bool stores_constant;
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

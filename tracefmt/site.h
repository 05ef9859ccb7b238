/* A site is one instruction of the traced program: what it does to memory, and where it is in the source. */
#ifndef FP_TRACEFMT_SITE_H
#define FP_TRACEFMT_SITE_H
#include "tracefmt/ops.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The numbers of these three enumerations are stored in traces: add at the end only. */
enum fp_order {
    FP_ORDER_NONE,
    FP_ORDER_WEAK,
    FP_ORDER_READONLY,
    FP_ORDER_VOLATILE,
    FP_ORDER_RELAXED,
    FP_ORDER_ACQUIRE,
    FP_ORDER_RELEASE,
    FP_ORDER_ACQ_REL,
    FP_ORDER_SC,
    FP_ORDERS
};

/* Ascending in width. */
enum fp_scope { FP_SCOPE_NONE, FP_SCOPE_CTA, FP_SCOPE_CLUSTER, FP_SCOPE_GPU, FP_SCOPE_SYS, FP_SCOPES };

enum fp_rmw {
    FP_RMW_NONE,
    FP_RMW_CAS,
    FP_RMW_EXCH,
    FP_RMW_ADD,
    FP_RMW_INC,
    FP_RMW_DEC,
    FP_RMW_MIN,
    FP_RMW_MAX,
    FP_RMW_AND,
    FP_RMW_OR,
    FP_RMW_XOR,
    FP_RMWS
};

/* The names in JSON Lines traces and in reports. That of a NONE is NULL. */
extern const char *const fp_order_names[FP_ORDERS];
extern const char *const fp_scope_names[FP_SCOPES];
extern const char *const fp_rmw_names[FP_RMWS];

enum { FP_MAX_FRAMES = 1024, FP_MAX_ACCESS_BYTES = 256 };

struct fp_frame {
    const char *file;
    uint32_t line;
    uint64_t text_hash;   /* fp_line_hash of that line when the trace was recorded; 0 if the source was not at hand */
    const char *function; /* that the line is in, as PTX names it; NULL if unknown */
};

struct fp_site {
    uint64_t id; /* the producer's name for it; records use its index, in order of definition */
    enum fp_op op;
    enum fp_order order;
    enum fp_scope scope;
    enum fp_rmw rmw;
    unsigned modifiers; /* enum fp_modifier */
    uint32_t size, pending;
    uint32_t used_bytes; /* of a load that the compiler widened: a bit for each byte that counts. 0 means all. */
    bool counts, polls;
    bool stores_constant; /* a plain store that always writes `constant` */
    uint64_t constant;
    const char *opcode, *function; /* never NULL; only for showing to people */
    const struct fp_frame *stack;  /* innermost first */
    uint32_t depth;
    unsigned traits; /* set when a trace is read; a producer may leave it 0 */
};

/* Its enum fp_trait: those of its op, and those that follow from its other fields. */
unsigned fp_site_traits(const struct fp_site *site);

/* Whether it is a fence that orders one kind of operation only, and so stands in for no other. */
static inline bool fp_site_is_restricted(const struct fp_site *site)
{
    return site->modifiers & FP_MOD_RESTRICTED;
}

/* Identifies a line of source by its text, whatever its white space and line ending. Never 0. */
uint64_t fp_line_hash(const char *text, size_t size);
bool fp_frame_in_toolkit(const struct fp_frame *frame);
/* The innermost frame outside the toolkit's headers, else the innermost one. NULL without line information. */
const struct fp_frame *fp_site_frame(const struct fp_site *site);
/* Whether two sites of one trace stand on one source line. Without line information a site is its own line. */
bool fp_sites_share_line(const struct fp_site *a, const struct fp_site *b);

#endif

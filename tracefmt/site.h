/* A site is one instruction of the traced program: what it does to memory, and where it is in the source. */
#ifndef FP_TRACEFMT_SITE_H
#define FP_TRACEFMT_SITE_H
#include <stdbool.h>
#include <stdint.h>

/* The numbers of these four enumerations are stored in traces: add at the end only. */
enum fp_op {
    FP_OP_LOAD,
    FP_OP_STORE,
    FP_OP_ATOMIC,
    FP_OP_REDUCE,
    FP_OP_FENCE,
    FP_OP_PROXY_FENCE,
    FP_OP_EXIT,
    FP_OP_BARRIER,
    FP_OP_BARRIER_ARRIVE,
    FP_OP_WARP_SYNC,
    FP_OP_WARP_COLLECTIVE,
    FP_OP_CLUSTER_ARRIVE,
    FP_OP_CLUSTER_WAIT,
    FP_OP_MBARRIER_INIT,
    FP_OP_MBARRIER_ARRIVE,
    FP_OP_MBARRIER_EXPECT,
    FP_OP_MBARRIER_ARRIVE_EXPECT,
    FP_OP_MBARRIER_INVAL,
    FP_OP_MBARRIER_WAIT,
    FP_OP_COPY_READ,
    FP_OP_COPY_WRITE,
    FP_OP_COPY_COMMIT,
    FP_OP_COPY_WAIT,
    FP_OP_COPY_ARRIVE,
    FP_OP_BULK_READ,
    FP_OP_BULK_WRITE,
    FP_OP_BULK_COMMIT,
    FP_OP_BULK_WAIT,
    FP_OP_WGMMA_READ, /* each lane names one range that the warp's wgmma reads: address, and bytes in `value` */
    FP_OP_WGMMA_COMMIT,
    FP_OP_WGMMA_WAIT,
    FP_OP_UNSUPPORTED,
    FP_OPS
};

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
extern const char *const fp_op_names[FP_OPS];
extern const char *const fp_order_names[FP_ORDERS];
extern const char *const fp_scope_names[FP_SCOPES];
extern const char *const fp_rmw_names[FP_RMWS];

/* What follows from a site's other fields. */
enum fp_trait {
    FP_READS = 1 << 0,
    FP_WRITES = 1 << 1,
    FP_ACCESS = FP_READS | FP_WRITES,
    FP_ADDRESSED = 1 << 2, /* its records carry an address: an access, or an mbarrier operation */
    FP_STRONG = 1 << 3,    /* an access with a scope */
    FP_ASYNC = 1 << 4,     /* an access by a copy or a wgmma, not by the thread */
    FP_RANGED = 1 << 5,    /* an access in the async proxy; each lane's size is its `value` */
    FP_ACQUIRES = 1 << 6,
    FP_RELEASES = 1 << 7,
    FP_ENDS_EPOCH = 1 << 8, /* a fence or a barrier of any kind */
};

enum { FP_MAX_FRAMES = 1024, FP_MAX_ACCESS_BYTES = 256 };

struct fp_frame {
    const char *file;
    uint32_t line;
};

struct fp_site {
    uint64_t id; /* the producer's name for it; records use its index, in order of definition */
    enum fp_op op;
    enum fp_order order;
    enum fp_scope scope;
    enum fp_rmw rmw;
    uint32_t size, pending;
    bool counts, polls;
    const char *opcode, *function; /* never NULL */
    const struct fp_frame *stack;  /* innermost first */
    uint32_t depth;
    unsigned traits; /* set when a trace is read; a producer may leave it 0 */
};

unsigned fp_site_traits(const struct fp_site *site);
/* Whether it is a fence that orders one kind of operation only, and so stands in for no other. */
bool fp_site_is_restricted(const struct fp_site *site);
bool fp_frame_in_toolkit(const struct fp_frame *frame);
/* The innermost frame outside the toolkit's headers, else the innermost one. NULL without line information. */
const struct fp_frame *fp_site_frame(const struct fp_site *site);
/* Whether two sites of one trace stand on one source line. Without line information a site is its own line. */
bool fp_sites_share_line(const struct fp_site *a, const struct fp_site *b);

#endif

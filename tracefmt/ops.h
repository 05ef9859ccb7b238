/* The table of operations: what each kind of traced instruction is called, and how it touches memory.
 * docs/jsonl.md says what the records of each one carry. */
#ifndef FP_TRACEFMT_OPS_H
#define FP_TRACEFMT_OPS_H

enum fp_trait {
    /* From the table. */
    FP_READS = 1 << 0,
    FP_WRITES = 1 << 1,
    FP_ACCESS = FP_READS | FP_WRITES,
    FP_ASYNC = 1 << 2,       /* an access that runs beside its thread, until some wait says that it is done */
    FP_RANGED = 1 << 3,      /* an access whose size is each lane's `value`, not the site's */
    FP_ASYNC_PROXY = 1 << 4, /* an access that needs fence.proxy.async to follow an ordinary one */
    FP_ON_MBARRIER = 1 << 5, /* its address is that of an mbarrier */
    FP_SHARED_ONLY = 1 << 6, /* its address is never global */
    FP_ENDS_EPOCH = 1 << 7,  /* a fence or a barrier of any kind */
    FP_GROUP_WAIT = 1 << 8,  /* it waits for all but the site's `pending` newest groups */
    FP_SEQUENCED = 1 << 9,   /* the trace keeps its order against other warps' sequenced records */
    FP_SEQUENCED_WITH_VALUE2 = 1 << 10,

    /* From those and the site's other fields: see fp_site_traits. */
    FP_ADDRESSED = 1 << 11, /* its records carry an address */
    FP_STRONG = 1 << 12,    /* an access with a scope, by the thread itself */
    FP_ACQUIRES = 1 << 13,
    FP_RELEASES = 1 << 14,
};

/* Rows are stored in traces by number: add at the end only. */
// clang-format off
#define FP_OP_TABLE(ROW) \
    ROW(LOAD,                   "load",                   FP_READS) \
    ROW(STORE,                  "store",                  FP_WRITES) \
    ROW(ATOMIC,                 "atomic",                 FP_READS | FP_WRITES) \
    ROW(REDUCE,                 "reduce",                 FP_WRITES) \
    ROW(FENCE,                  "fence",                  FP_ENDS_EPOCH) \
    ROW(PROXY_FENCE,            "proxy_fence",            FP_ENDS_EPOCH) \
    ROW(EXIT,                   "exit",                   0) \
    ROW(BARRIER,                "barrier",                FP_ENDS_EPOCH | FP_SEQUENCED_WITH_VALUE2) \
    ROW(BARRIER_ARRIVE,         "barrier_arrive",         FP_ENDS_EPOCH | FP_SEQUENCED) \
    ROW(WARP_SYNC,              "warp_sync",              FP_ENDS_EPOCH) \
    ROW(WARP_COLLECTIVE,        "warp_collective",        0) \
    ROW(CLUSTER_ARRIVE,         "cluster_arrive",         FP_ENDS_EPOCH | FP_SEQUENCED) \
    ROW(CLUSTER_WAIT,           "cluster_wait",           FP_ENDS_EPOCH | FP_SEQUENCED) \
    ROW(MBARRIER_INIT,          "mbarrier_init",          FP_ON_MBARRIER) \
    ROW(MBARRIER_ARRIVE,        "mbarrier_arrive",        FP_ON_MBARRIER | FP_ENDS_EPOCH) \
    ROW(MBARRIER_EXPECT,        "mbarrier_expect",        FP_ON_MBARRIER) \
    ROW(MBARRIER_ARRIVE_EXPECT, "mbarrier_arrive_expect", FP_ON_MBARRIER | FP_ENDS_EPOCH) \
    ROW(MBARRIER_INVAL,         "mbarrier_inval",         FP_ON_MBARRIER) \
    ROW(MBARRIER_WAIT,          "mbarrier_wait",          FP_ON_MBARRIER | FP_ENDS_EPOCH) \
    ROW(COPY_READ,              "copy_read",              FP_READS | FP_ASYNC) \
    ROW(COPY_WRITE,             "copy_write",             FP_WRITES | FP_ASYNC) \
    ROW(COPY_COMMIT,            "copy_commit",            0) \
    ROW(COPY_WAIT,              "copy_wait",              FP_GROUP_WAIT) \
    ROW(COPY_ARRIVE,            "copy_arrive",            FP_ON_MBARRIER) \
    ROW(BULK_READ,              "bulk_read",              FP_READS | FP_BULK | FP_SEQUENCED_WITH_VALUE2) \
    ROW(BULK_WRITE,             "bulk_write",             FP_WRITES | FP_BULK | FP_SEQUENCED_WITH_VALUE2) \
    ROW(BULK_COMMIT,            "bulk_commit",            0) \
    ROW(BULK_WAIT,              "bulk_wait",              FP_GROUP_WAIT) \
    ROW(WGMMA_READ,             "wgmma_read",             FP_READS | FP_BULK | FP_SHARED_ONLY | FP_SEQUENCED) \
    ROW(WGMMA_COMMIT,           "wgmma_commit",           0) \
    ROW(WGMMA_WAIT,             "wgmma_wait",             FP_GROUP_WAIT | FP_SEQUENCED) \
    ROW(UNSUPPORTED,            "unsupported",            0) \
    ROW(MBARRIER_COMPLETE,      "mbarrier_complete",      FP_ON_MBARRIER) \
    ROW(DEPENDENT_TRIGGER,      "dependent_trigger",      0) \
    ROW(DEPENDENT_WAIT,         "dependent_wait",         0) \
    ROW(MMA_READ,               "mma_read",               FP_READS | FP_BULK | FP_SHARED_ONLY) \
    ROW(MMA_WRITE,              "mma_write",              FP_WRITES | FP_BULK | FP_SHARED_ONLY) \
    ROW(MMA_COMMIT,             "mma_commit",             FP_ON_MBARRIER) \
    ROW(TMEM_READ,              "tmem_read",              FP_READS | FP_ASYNC | FP_RANGED | FP_SHARED_ONLY) \
    ROW(TMEM_WRITE,             "tmem_write",             FP_WRITES | FP_ASYNC | FP_RANGED | FP_SHARED_ONLY) \
    ROW(TMEM_WAIT,              "tmem_wait",              0) \
    ROW(HEAP_ALLOC,             "heap_alloc",             FP_SEQUENCED) \
    ROW(HEAP_FREE,              "heap_free",              FP_SEQUENCED)
// clang-format on
#define FP_BULK (FP_ASYNC | FP_RANGED | FP_ASYNC_PROXY)

#define FP_OP_ENUMERATOR(op, name, traits) FP_OP_##op,
enum fp_op { FP_OP_TABLE(FP_OP_ENUMERATOR) FP_OPS };

/* The parts of an instruction that change what its operation means. They are stored as bits: add at the end only. */
// clang-format off
#define FP_MODIFIER_TABLE(ROW) \
    ROW(SHARED,     "shared")     /* it names the shared space. With neither this nor GLOBAL it may reach both */ \
    ROW(GLOBAL,     "global") \
    ROW(CLUSTER,    "cluster")    /* .shared::cluster: it may reach another block's shared memory */ \
    ROW(DROP,       "drop")       /* mbarrier.arrive_drop */ \
    ROW(READS,      "reads")      /* a wait that ends only reads: wait_group.read, tcgen05.wait::ld */ \
    ROW(RESTRICTED, "restricted") /* a fence for one kind of operation only, which stands in for no other */ \
    ROW(ALIAS,      "alias")      /* fence.proxy.alias */ \
    ROW(TENSORMAP,  "tensormap")  /* fence.proxy.tensormap, or a tensor copy's load of its map */ \
    ROW(ALIGNED,    "aligned")    /* a block barrier that all its threads must reach at one instruction */ \
    ROW(GENERIC,    "generic")    /* a bulk_write that is not in the async proxy: st.async, red.async */ \
    ROW(CONSTANT,   "constant")   /* a load from a __constant__ variable */ \
    ROW(COLLECTIVE, "collective") /* the warp accesses the bytes together, and which lane has which is unknown */ \
    ROW(UNUSED,     "unused")     /* an atomic that acquires, and whose result the program does not use */ \
    ROW(COLUMNS,    "columns")    /* the store in which tcgen05.alloc gives the address of its columns */
// clang-format on

#define FP_MODIFIER_NUMBER(modifier, name) FP_MOD_BIT_##modifier,
#define FP_MODIFIER_ENUMERATOR(modifier, name) FP_MOD_##modifier = 1 << FP_MOD_BIT_##modifier,
enum { FP_MODIFIER_TABLE(FP_MODIFIER_NUMBER) FP_MODIFIERS };
enum fp_modifier { FP_MODIFIER_TABLE(FP_MODIFIER_ENUMERATOR) };

/* The names in JSON Lines traces and in reports. */
extern const char *const fp_op_names[FP_OPS];
extern const char *const fp_modifier_names[FP_MODIFIERS];
extern const unsigned fp_op_traits[FP_OPS];

#endif

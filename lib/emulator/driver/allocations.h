/* Every range of memory that the driver knows, by address. */
#ifndef FP_LIB_EMULATOR_DRIVER_ALLOCATIONS_H
#define FP_LIB_EMULATOR_DRIVER_ALLOCATIONS_H
#include "lib/emulator/driver/slabs.h"

enum fp_allocation_kind {
    FP_DEVICE_MEMORY,
    FP_MANAGED_MEMORY,
    FP_PINNED_MEMORY,
    FP_REGISTERED_MEMORY, /* the program's own */
    FP_MAPPED_MEMORY,     /* by cuMemMap */
};

struct fp_allocation {
    struct fp_block block;
    size_t size;
    enum fp_allocation_kind kind;
    uint64_t id;
    unsigned flags;     /* as the program gave them; for mapped memory, its access */
    CUcontext context;  /* that it ends with, or NULL */
    CUmemoryPool pool;  /* or NULL */
    bool is_variable;   /* its module frees it */
    size_t graph_nodes; /* that allocate or free it, each time that their graph runs */
    bool graph_holds;   /* such a node has allocated it, and nothing has freed it since */
};

/* Device, managed or pinned memory. NULL if there is too little. */
struct fp_allocation *fp_allocate(size_t size, enum fp_allocation_kind kind, CUcontext context);
/* Memory that exists already. The caller maps it for the engine. */
struct fp_allocation *fp_adopt(void *start, size_t size, enum fp_allocation_kind kind, CUcontext context);
void fp_deallocate(struct fp_allocation *allocation);
/* Forgets an allocation whose block the caller will free. */
struct fp_block fp_disown(struct fp_allocation *allocation);
void fp_deallocate_all(CUcontext context);

/* The first that holds any of these bytes, or NULL. */
struct fp_allocation *fp_allocation_within(CUdeviceptr address, size_t size);
#define fp_allocation_at(address) fp_allocation_within((CUdeviceptr)(uintptr_t)(address), 1)
/* The one that starts at an address, or NULL. */
struct fp_allocation *fp_allocation_from(CUdeviceptr address);

static inline bool fp_host_reaches(const struct fp_allocation *allocation)
{
    return allocation->kind != FP_DEVICE_MEMORY && allocation->kind != FP_MAPPED_MEMORY;
}

/* Whether there is memory in which the host could watch a kernel's progress. */
bool fp_host_may_watch(void);
size_t fp_total_memory(void);
size_t fp_free_memory(void);

#endif

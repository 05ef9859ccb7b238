#include "lib/tracer/preload/memory.h"

CUdeviceptr fp_mapped(void *host)
{
    CUdeviceptr address;
    return FP_CU(cuMemHostGetDevicePointer_v2, &address, host, 0) == CUDA_SUCCESS ? address : (uintptr_t)host;
}

bool fp_is_managed(CUdeviceptr address)
{
    unsigned managed = 0;
    return FP_CU(cuPointerGetAttribute, &managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, address) == CUDA_SUCCESS && managed;
}

void fp_note_alloc(CUdeviceptr address, size_t size, enum fp_memory memory, const char *name)
{
    if (address && size)
        fp_say_event((struct fp_event){FP_EVENT_ALLOC, .alloc = {.address = address, .size = size, .memory = memory}},
                     name);
}

void fp_note_imported(CUdeviceptr address)
{
    size_t size;
    if (FP_CU(cuMemGetAddressRange_v2, &address, &size, address) == CUDA_SUCCESS)
        fp_note_alloc(address, size, FP_MEMORY_PEER, NULL);
    else
        fp_note_gap("memory of another process was used, and its size is unknown");
}

void fp_note_pooled(uint64_t stream, CUdeviceptr address, size_t size)
{
    if (stream != FP_NO_STREAM && address)
        fp_say((struct fp_message){FP_SAY_POOLED, .pooled = {stream, address, size}}, NULL, NULL);
}

void fp_note_free(CUdeviceptr address, bool waits)
{
    if (address)
        fp_say_event((struct fp_event){FP_EVENT_FREE, .free = {.address = address, .async = !waits}}, NULL);
}

CUresult fp_free_host(CUresult (*real)(void *), void *host)
{
    CUdeviceptr address = fp_mapped(host);
    CUresult result = real(host);
    if (result == CUDA_SUCCESS)
        fp_note_free(address, true);
    return result;
}

void fp_note_shared(CUdeviceptr address)
{
    size_t size;
    if (address)
        FP_CU(cuMemGetAddressRange_v2, &address, &size, address);
    fp_say((struct fp_message){FP_SAY_SHARED, .address = address}, NULL, NULL);
}

void fp_note_access(const CUmemAccessDesc *access, size_t count)
{
    if (count > 1 ||
        (count && (access->location.type != CU_MEM_LOCATION_TYPE_DEVICE || access->location.id != fp_device_of(NULL))))
        fp_note_shared(0);
}

// As much of cuda_runtime.h as the host code of the fixture programs needs: see kept_ptx.py.
#include <cstddef>
#include <dlfcn.h>
#include <initializer_list>
#include <type_traits>

#define __global__
#define __device__
#define __constant__
#define __cluster_dims__(...)

struct dim3 {
    unsigned x, y, z;
    dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z)
    {
    }
};

typedef struct CUstream_st *cudaStream_t;
typedef struct CUevent_st *cudaEvent_t;
typedef struct CUgraph_st *cudaGraph_t;
typedef struct CUgraphExec_st *cudaGraphExec_t;
enum { cudaStreamCaptureModeGlobal, cudaLaunchAttributeProgrammaticStreamSerialization = 6 };
enum { cudaSuccess, cudaStreamNonBlocking = 1, cudaEventDisableTiming = 2, cudaHostAllocMapped = 2 };
enum { cudaMemcpyHostToDevice = 1, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice };

struct cudaLaunchAttribute {
    int id;
    union alignas(8) {
        char pad[64];
        int programmaticStreamSerializationAllowed;
    } val;
};

struct cudaLaunchConfig_t {
    dim3 gridDim, blockDim;
    size_t dynamicSmemBytes;
    cudaStream_t stream;
    cudaLaunchAttribute *attrs;
    unsigned numAttrs;
};

// Only fixtures' own aliases and constants name these.
namespace cooperative_groups
{
}

namespace cuda
{
enum { thread_scope_device, memory_order_relaxed, memory_order_acquire, memory_order_release, memory_order_acq_rel };
template <class, int> class atomic_ref;
} // namespace cuda

extern "C" {
int cudaDeviceSynchronize();
int cudaGetLastError();
int cudaMalloc(void *address, size_t size);
int cudaFree(void *address);
int cudaMallocAsync(void *address, size_t size, cudaStream_t stream);
int cudaFreeAsync(void *address, cudaStream_t stream);
int cudaMallocHost(void *address, size_t size);
int cudaHostAlloc(void *address, size_t size, unsigned flags);
int cudaHostGetDevicePointer(void *address, void *host, unsigned flags);
int cudaFreeHost(void *host);
int cudaMemset(void *to, int value, size_t size);
int cudaMemsetAsync(void *to, int value, size_t size, cudaStream_t stream = 0);
int cudaMemcpy(void *to, const void *from, size_t size, int kind);
int cudaMemcpyAsync(void *to, const void *from, size_t size, int kind, cudaStream_t stream = 0);
int cudaMemcpyToSymbol(const int &symbol, const void *from, size_t size, size_t offset = 0,
                       int kind = cudaMemcpyHostToDevice);
int cudaMemcpyToSymbolAsync(const void *symbol, const void *from, size_t size, size_t offset, int kind, cudaStream_t stream);
int cudaStreamSynchronize(cudaStream_t stream);
int cudaStreamBeginCapture(cudaStream_t stream, int mode);
int cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph);
int cudaGraphInstantiate(cudaGraphExec_t *exec, cudaGraph_t graph, unsigned long long flags);
int cudaGraphLaunch(cudaGraphExec_t exec, cudaStream_t stream);
int cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *kernel, void **arguments);
int cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags);
int cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags = 0);
int cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags);
int cudaEventRecord(cudaEvent_t event, cudaStream_t stream = 0);
int cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared = 0,
                     cudaStream_t stream = 0);
int cudaLaunchCooperativeKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared = 0,
                                cudaStream_t stream = 0);
void *__cudaRegisterFatBinary(const char *image);
void __cudaRegisterFunction(void *image, const void *host, const char *, const char *name);
void __cudaRegisterVar(void *image, const void *host, const char *, const char *name);
}

// kernel<<<grid, block>>>(arguments) becomes launcher(kernel, grid, block)(arguments).
template <class... Parameters>
auto launcher(void (*kernel)(Parameters...), dim3 grid, dim3 block, size_t shared = 0, cudaStream_t stream = 0)
{
    return [=](Parameters... values) {
        void *arguments[] = {(void *)&values..., nullptr};
        cudaLaunchKernel((const void *)kernel, grid, block, arguments, shared, stream);
    };
}

template <class... Parameters>
int cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Parameters...), std::decay_t<Parameters>... values)
{
    void *arguments[] = {(void *)&values..., nullptr};
    return cudaLaunchKernelExC(config, (const void *)kernel, arguments);
}

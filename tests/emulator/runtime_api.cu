// Usage: runtime_api SCENE. Each scene uses a part of the runtime through NVIDIA's own headers, and checks what it gets.
#include <cooperative_groups.h>
#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <thread>
#include <vector>

#define CHECK(condition) ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(1)))
#define OK(call) CHECK((call) == 0)
#define FAILS(call, error) CHECK((call) == (error) && cudaGetLastError() == (error) && cudaGetLastError() == cudaSuccess)

__device__ int table[4] = {1, 2, 3, 4};
__constant__ int offset;
__managed__ int counter = 7;

__global__ void add(int *out, int value) { out[blockIdx.x * blockDim.x + threadIdx.x] += value; }
__global__ void look_up(int *out) { out[threadIdx.x] = table[threadIdx.x] + offset; }
__global__ void count() { atomicAdd(&counter, 1); }
__global__ void __launch_bounds__(64) bounded() {}
__global__ void __cluster_dims__(2) paired(int *out) { out[blockIdx.x] = cooperative_groups::this_cluster().block_rank(); }

__global__ void in_cluster(int *out) { out[blockIdx.x] = cooperative_groups::this_cluster().num_blocks(); }

__global__ void far_in_shared(int *out, int index) {
  extern __shared__ int words[];
  words[index] = index;
  *out = ((volatile int *)words)[index];
}

__global__ void rotate(int *values) {
  cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  values[blockIdx.x] = blockIdx.x;
  grid.sync();
  values[gridDim.x + blockIdx.x] = values[(blockIdx.x + 1) % gridDim.x];
}

// It ends only if the kernel after it has started.
__global__ void primary(int *words) {
  cudaTriggerProgrammaticLaunchCompletion();
  while (!atomicAdd(&words[0], 0)) {}
  words[1] = 5;
}

__global__ void secondary(int *words) {
  atomicExch(&words[0], 1);
  cudaGridDependencySynchronize();
  words[2] = words[1] + 1;
}

__global__ void allocate(int *out, size_t bytes) {
  void *block = malloc(bytes);
  *out = block != nullptr;
  free(block);
}

static int *zeros(size_t count = 64) {
  int *device;
  OK(cudaMalloc(&device, count * sizeof(int)));
  OK(cudaMemset(device, 0, count * sizeof(int)));
  return device;
}

static int read(const int *device) {
  int value;
  OK(cudaDeviceSynchronize());
  OK(cudaMemcpy(&value, device, sizeof value, cudaMemcpyDeviceToHost));
  return value;
}

static cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream;
  OK(cudaDeviceSynchronize());
  OK(cudaStreamCreateWithFlags(&stream, flags));
  return stream;
}

static void properties() {
  cudaDeviceProp p;
  int value, grid, block;
  OK(cudaGetDeviceProperties(&p, 0));
  CHECK(p.major == 9 && p.warpSize == 32 && p.maxGridSize[1] == 65535 && p.totalConstMem == 65536);
  CHECK(p.multiProcessorCount == 132 && p.sharedMemPerBlockOptin == 227 << 10 && p.maxThreadsPerMultiProcessor == 2048);
  CHECK(p.cooperativeLaunch && p.clusterLaunch && p.memoryPoolsSupported && !p.integrated && !p.unifiedFunctionPointers);
  OK(cudaRuntimeGetVersion(&value));
  CHECK(value / 1000 == CUDART_VERSION / 1000);
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&value, add, 96, 0));
  CHECK(value == 21);
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&value, add, 32, 40000));
  CHECK(value == 5);
  OK(cudaOccupancyMaxPotentialBlockSize(&grid, &block, bounded));
  CHECK(block == 64 && grid == 32 * 132);
  cudaFuncAttributes attributes;
  OK(cudaFuncGetAttributes(&attributes, paired));
  CHECK(attributes.requiredClusterWidth == 2 && attributes.ptxVersion == 90 && attributes.maxThreadsPerBlock == 1024);
}

static void errors() {
  int *device = zeros(), host[65];
  add<<<1, 1025>>>(device, 1);
  CHECK(cudaPeekAtLastError() == cudaErrorInvalidConfiguration && cudaGetLastError() && !cudaGetLastError());
  bounded<<<1, 65>>>();
  CHECK(cudaGetLastError() == cudaErrorInvalidValue);
  FAILS(cudaSetDevice(1), cudaErrorInvalidDevice);
  FAILS(cudaMalloc((void **)host, size_t(1) << 50), cudaErrorMemoryAllocation);
  FAILS(cudaFree(device + 1), cudaErrorInvalidValue);
  FAILS(cudaFree(host), cudaErrorInvalidValue);
  FAILS(cudaMemcpy(host, device, sizeof host, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
  FAILS(cudaMemcpy(host, device, 4, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  FAILS(cudaMemcpy(host, device, 4, cudaMemcpyKind(9)), cudaErrorInvalidMemcpyDirection);
  FAILS(cudaMemset(device, 0, sizeof host), cudaErrorInvalidValue);
  FAILS(cudaMemcpyToSymbol(host, host, 4), cudaErrorInvalidSymbol);
  FAILS(cudaLaunchKernel((void *)errors, 1, 1, nullptr), cudaErrorInvalidDeviceFunction);
  FAILS(cudaHostUnregister(host), cudaErrorHostMemoryNotRegistered);
  cudaStream_t stream = new_stream();
  OK(cudaStreamDestroy(stream));
  FAILS(cudaStreamSynchronize(stream), cudaErrorInvalidResourceHandle);
  OK(cudaFree(device));
  FAILS(cudaFree(device), cudaErrorInvalidValue);
  FAILS(cudaMemcpy(host, device, 4, cudaMemcpyDefault), cudaErrorInvalidValue);
  CHECK(strcmp(cudaGetErrorName(cudaErrorLaunchFailure), "cudaErrorLaunchFailure") == 0);
}

static void sticky() {
  int *device = zeros();
  add<<<1, 1>>>((int *)&device, 1);
  OK(cudaGetLastError());
  CHECK(cudaDeviceSynchronize() == cudaErrorIllegalAddress && cudaMalloc(&device, 4) == cudaErrorIllegalAddress);
  OK(cudaDeviceReset());
  add<<<1, 1>>>(device = zeros(), 3);
  CHECK(read(device) == 3);
}

static void copies() {
  std::vector<char> in(5 * 4 * 3), out(in.size());
  std::iota(in.begin(), in.end(), 1);
  cudaMemcpy3DParms copy = {};
  OK(cudaMalloc3D(&copy.dstPtr, copy.extent = {5, 4, 3}));
  copy.srcPtr = {in.data(), 5, 5, 4};
  copy.kind = cudaMemcpyHostToDevice;
  OK(cudaMemcpy3D(&copy));
  char *slice = (char *)copy.dstPtr.ptr + 4 * copy.dstPtr.pitch;
  OK(cudaMemset2D(slice + 1, copy.dstPtr.pitch, 0, 2, 4));
  OK(cudaMemcpy2D(out.data(), 5, slice, copy.dstPtr.pitch, 5, 4, cudaMemcpyDefault));
  CHECK(out[0] == 21 && out[1] == 0 && out[17] == 0 && out[19] == 40 && out[20] == 0);
  FAILS(cudaMemcpy2D(out.data(), 4, slice, 512, 5, 4, cudaMemcpyDefault), cudaErrorInvalidPitchValue);

  // Pageable memory is read before the call returns, though the copy waits behind a kernel.
  int *device = zeros(), value = 4;
  cudaStream_t stream = new_stream();
  add<<<1, 1, 0, stream>>>(device, 1);
  OK(cudaMemcpyAsync(device, &value, sizeof value, cudaMemcpyHostToDevice, stream));
  value = 0;
  add<<<1, 1, 0, stream>>>(device, 1);
  OK(cudaMemcpyAsync(&value, device, sizeof value, cudaMemcpyDeviceToHost, stream));
  CHECK(value == 5);
}

static void memory() {
  static int registered[64];
  int *pinned, *managed, *pooled, *mapped;
  OK(cudaMallocHost(&pinned, 256));
  OK(cudaMallocManaged(&managed, 3 << 20));
  OK(cudaHostRegister(registered, sizeof registered, cudaHostRegisterDefault));
  FAILS(cudaHostRegister(registered + 1, 4, 0), cudaErrorHostMemoryAlreadyRegistered);
  OK(cudaHostGetDevicePointer(&mapped, registered, 0));
  OK(cudaMallocAsync(&pooled, 256, 0));
  struct { int *pointer; cudaMemoryType type; } kinds[] = {
      {pinned, cudaMemoryTypeHost}, {mapped, cudaMemoryTypeHost}, {managed, cudaMemoryTypeManaged}, {pooled, cudaMemoryTypeDevice}};
  cudaPointerAttributes attributes;
  for (auto [pointer, type] : kinds) {
    OK(cudaMemset(pointer, 0, 256));
    add<<<2, 32>>>(pointer, 2);
    OK(cudaPointerGetAttributes(&attributes, pointer + 1));
    CHECK(read(pointer + 63) == 2 && attributes.type == type && attributes.devicePointer == pointer + 1);
  }
  OK(cudaPointerGetAttributes(&attributes, &attributes));
  CHECK(attributes.type == cudaMemoryTypeUnregistered);
  cudaMemPool_t pool;
  uint64_t used, most;
  OK(cudaDeviceGetDefaultMemPool(&pool, 0));
  OK(cudaFreeAsync(pooled, 0));
  OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used));
  OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &most));
  CHECK(used == 0 && most == 256);
  OK(cudaFreeHost(pinned) || cudaFree(managed) || cudaHostUnregister(registered));
}

static void symbols() {
  int *device = zeros(), ten = 10, last;
  size_t size;
  OK(cudaMemcpyToSymbol(offset, &ten, sizeof ten));
  OK(cudaMemcpyToSymbol(table, &ten, sizeof ten, 4));
  FAILS(cudaMemcpyToSymbol(table, &ten, sizeof ten, 13), cudaErrorInvalidValue);
  look_up<<<1, 4>>>(device);
  OK(cudaGetSymbolSize(&size, table));
  CHECK(read(device) == 11 && read(device + 1) == 20 && size == 16);
  counter += 100;
  count<<<1, 5>>>();
  OK(cudaMemcpyFromSymbol(&last, counter, sizeof last));
  CHECK(counter == 112 && last == 112);
  OK(cudaDeviceReset());
  count<<<1, 1>>>();
  OK(cudaMemcpyFromSymbol(&last, table, sizeof last, 4));
  CHECK(last == 2 && counter == 8);
}

static void streams() {
  int *device = zeros(), seen = 0;
  cudaEvent_t start, stop;
  float milliseconds;
  cudaStream_t blocking = new_stream(cudaStreamDefault), other = new_stream();
  OK(cudaEventCreate(&start) || cudaEventCreate(&stop));
  FAILS(cudaEventElapsedTime(&milliseconds, start, stop), cudaErrorInvalidResourceHandle);
  OK(cudaEventRecord(start, blocking));
  add<<<1, 1, 0, blocking>>>(device, 1);
  OK(cudaStreamDestroy(blocking));
  OK(cudaMemsetAsync(device, 1, 1, cudaStreamLegacy));
  OK(cudaEventRecord(stop, cudaStreamLegacy) || cudaStreamWaitEvent(other, stop));
  add<<<1, 1, 0, other>>>(device, 2);
  OK(cudaLaunchHostFunc(other, [](void *flag) { *(int *)flag = 1; }, &seen));
  while (cudaStreamQuery(other) == cudaErrorNotReady) {}
  OK(cudaGetLastError() || cudaEventElapsedTime(&milliseconds, start, stop));
  CHECK(seen && milliseconds > 0 && read(device) == 3);
  std::thread threads[4];
  for (int i = 0; i < 4; i++)
    threads[i] = std::thread([=] {
      for (int round = 0; round < 20; round++) add<<<1, 1, 0, cudaStreamPerThread>>>(device + 1 + i, i);
      OK(cudaStreamSynchronize(cudaStreamPerThread));
    });
  for (std::thread &thread : threads) thread.join();
  CHECK(read(device + 4) == 60);
}

static void launch_with(cudaLaunchAttribute attribute, int blocks, cudaStream_t stream, void (*kernel)(int *), int *out) {
  cudaLaunchConfig_t config = {dim3(blocks), dim3(1), 0, stream, &attribute, 1};
  cudaLaunchKernelEx(&config, kernel, out);
}

static void launches() {
  int *device = zeros();
  far_in_shared<<<1, 1, 100000>>>(device, 24999);
  CHECK(cudaGetLastError() == cudaErrorInvalidValue);
  OK(cudaFuncSetAttribute(far_in_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 100000));
  far_in_shared<<<1, 1, 100000>>>(device, 24999);
  CHECK(read(device) == 24999);
  paired<<<3, 1>>>(device);
  CHECK(cudaGetLastError() == cudaErrorInvalidClusterSize);
  paired<<<4, 1>>>(device);
  CHECK(read(device + 3) == 1);
  cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {4, 1, 1};
  launch_with(cluster, 8, 0, in_cluster, device);
  CHECK(read(device + 7) == 4);
  void *arguments[] = {&device};
  FAILS(cudaLaunchCooperativeKernel((void *)rotate, 5000, 1, arguments), cudaErrorCooperativeLaunchTooLarge);
  OK(cudaLaunchCooperativeKernel((void *)rotate, 20, 1, arguments));
  CHECK(read(device + 20) == 1 && read(device + 39) == 0);
}

static void dependent() {
  cudaLaunchAttribute overlaps = {cudaLaunchAttributeProgrammaticStreamSerialization};
  overlaps.val.programmaticStreamSerializationAllowed = 1;
  for (bool captures : {false, true}) {
    int *words = zeros();
    cudaStream_t stream = new_stream();
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    OK(captures && cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    primary<<<1, 1, 0, stream>>>(words);
    launch_with(overlaps, 1, stream, secondary, words);
    OK(captures && (cudaStreamEndCapture(stream, &graph) || cudaGraphInstantiate(&executable, graph) ||
                    cudaGraphLaunch(executable, stream)));
    CHECK(read(words + 2) == 6);
  }
}

static void heap() {
  int *device = zeros();
  OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 20 << 20));
  for (size_t megabytes : {19, 19, 21}) {
    allocate<<<1, 1>>>(device, megabytes << 20);
    CHECK(read(device) == (megabytes < 20));
  }
}

static void capture() {
  int *device = zeros(), *scratch, *spare;
  cudaStream_t first = new_stream(), second = new_stream();
  cudaEvent_t fork, join;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  OK(cudaEventCreate(&fork) || cudaEventCreate(&join));
  for (bool joins : {false, true}) {
    OK(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
    OK(cudaMallocAsync(&scratch, 4, first) || cudaMemcpyAsync(scratch, device, 4, cudaMemcpyDefault, first));
    OK(cudaEventRecord(fork, first) || cudaStreamWaitEvent(second, fork));
    add<<<1, 1, 0, second>>>(scratch, 2);
    OK(joins && (cudaEventRecord(join, second) || cudaStreamWaitEvent(first, join)));
    OK(cudaMemcpyAsync(device, scratch, 4, cudaMemcpyDefault, first) || cudaFreeAsync(scratch, first));
    CHECK(cudaStreamEndCapture(first, &graph) == (joins ? cudaSuccess : cudaErrorStreamCaptureUnjoined));
  }
  cudaGetLastError();
  OK(cudaGraphInstantiate(&executable, graph) || cudaGraphDestroy(graph));
  OK(cudaGraphLaunch(executable, first) || cudaGraphLaunch(executable, second) || cudaGraphExecDestroy(executable));
  CHECK(read(device) == 4);
  OK(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
  FAILS(cudaMalloc(&spare, 4), cudaErrorStreamCaptureUnsupported);
  FAILS(cudaStreamEndCapture(first, &graph), cudaErrorStreamCaptureInvalidated);
}

static void graphs() {
  int *device = zeros(), value = 3, result = 0, calls = 0;
  void *arguments[] = {&device, &value};
  cudaGraph_t graph, clone;
  cudaGraphNode_t fill, kernel, copy, host, cloned;
  cudaGraphExec_t executable;
  cudaGraphExecUpdateResultInfo outcome;
  cudaMemsetParams ones = {device, 0, 1, 4, 2, 1};
  cudaKernelNodeParams launch = {(void *)add, 1, 1, 0, arguments}, read_back;
  cudaHostNodeParams call = {[](void *count) { ++*(int *)count; }, &calls};
  OK(cudaGraphCreate(&graph, 0) || cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &ones));
  OK(cudaGraphAddKernelNode(&kernel, graph, &fill, 1, &launch));
  OK(cudaGraphAddMemcpyNode1D(&copy, graph, &kernel, 1, &result, device, 4, cudaMemcpyDeviceToHost));
  OK(cudaGraphAddHostNode(&host, graph, &copy, 1, &call) || cudaGraphInstantiate(&executable, graph));
  OK(cudaGraphKernelNodeGetParams(kernel, &read_back));
  CHECK(read_back.func == (void *)add && *(int *)read_back.kernelParams[1] == 3);
  auto replay = [&] { return cudaGraphLaunch(executable, 0) || cudaDeviceSynchronize() ? -1 : result; };
  CHECK(replay() == 4);
  value = 5;
  OK(cudaGraphExecKernelNodeSetParams(executable, kernel, &launch));
  CHECK(replay() == 6);
  OK(cudaGraphNodeSetEnabled(executable, kernel, 0));
  CHECK(replay() == 1);
  value = 9;
  OK(cudaGraphNodeSetEnabled(executable, kernel, 1) || cudaGraphClone(&clone, graph));
  OK(cudaGraphNodeFindInClone(&cloned, kernel, clone) || cudaGraphKernelNodeSetParams(cloned, &launch));
  OK(cudaGraphExecUpdate(executable, clone, &outcome));
  CHECK(replay() == 10 && calls == 4);
  OK(cudaGraphDestroyNode(cloned));
  FAILS(cudaGraphExecUpdate(executable, clone, &outcome), cudaErrorGraphExecUpdateFailure);
  CHECK(outcome.result == cudaGraphExecUpdateErrorTopologyChanged);
}

#define DRIVER(name) ((decltype(&name))entry_point(#name))

static void *entry_point(const char *name) {
  void *function;
  OK(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault) || !function);
  return function;
}

// One physical block at two addresses.
static void mapping() {
  CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED, {}, {CU_MEM_LOCATION_TYPE_DEVICE}};
  CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemGenericAllocationHandle handle;
  CUdeviceptr start;
  size_t size;
  OK(DRIVER(cuMemGetAllocationGranularity)(&size, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  OK(DRIVER(cuMemCreate)(&handle, size, &properties, 0) || DRIVER(cuMemAddressReserve)(&start, 2 * size, 0, 0, 0));
  OK(DRIVER(cuMemMap)(start, size, 0, handle, 0) || DRIVER(cuMemMap)(start + size, size, 0, handle, 0));
  OK(DRIVER(cuMemRelease)(handle) || DRIVER(cuMemSetAccess)(start, 2 * size, &access, 1));
  OK(cudaMemset((void *)start, 0, 2 * size));
  add<<<1, 1>>>((int *)start, 8);
  CHECK(read((int *)(start + size)) == 8);
  OK(DRIVER(cuMemUnmap)(start, 2 * size) || DRIVER(cuMemAddressFree)(start, 2 * size));
}

static void missing() {
  cudaIpcEventHandle_t handle;
  add<<<1, 1>>>(zeros(), 1);
  FAILS(cudaIpcGetEventHandle(&handle, nullptr), cudaErrorNotSupported);
}

int main(int, char **argv) {
#define SCENE(name) if (strcmp(argv[1], #name) == 0) return name(), puts("passed"), 0;
  SCENE(properties) SCENE(errors) SCENE(sticky) SCENE(copies) SCENE(memory) SCENE(symbols) SCENE(streams) SCENE(launches)
  SCENE(dependent) SCENE(heap) SCENE(capture) SCENE(graphs) SCENE(mapping) SCENE(missing)
  return 2;
}

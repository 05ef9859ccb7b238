/* Usage: host IMAGE SCENE [NUMBER]
 * A program on the driver's interface, for the tests to record. Each scene launches kernels of kernels/kernels.cu, or
 * for `triton` one of Triton's, and prints what they computed. */
#include "lib/emulator/api/driver_calls.h"
#include "tests/helpers/check.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CU(call) CHECK((call) == CUDA_SUCCESS)
enum { CU_MEM_ATTACH_GLOBAL = 1, CU_JIT_INPUT_PTX = 1 };
enum { THREADS = 64, BYTES = 1 << 16 };

CUresult cuTensorMapEncodeTiled(CUtensorMap *map, unsigned type, uint32_t rank, void *address, const uint64_t *sizes,
                                const uint64_t *strides, const uint32_t *box, const uint32_t *steps,
                                unsigned interleave, unsigned swizzle, unsigned promotion, unsigned fill);

static char *image;
static int number;
static _Thread_local CUmodule module;
static CUdeviceptr a, b, c;

static CUcontext use_device(CUdevice device)
{
    CUcontext context;
    CU(cuInit(0));
    CU(cuDevicePrimaryCtxRetain(&context, device));
    CU(cuCtxSetCurrent(context));
    CU(cuModuleLoadData(&module, image));
    return context;
}

static void start(void)
{
    use_device(0);
    CU(cuMemAlloc_v2(&a, BYTES));
    CU(cuMemAlloc_v2(&b, BYTES));
    CU(cuMemAlloc_v2(&c, BYTES));
}

static CUfunction kernel(const char *name)
{
    CUfunction function;
    CU(cuModuleGetFunction(&function, module, name));
    return function;
}

static void launch(const char *name, unsigned blocks, unsigned threads, CUstream stream, void *first, void *second)
{
    CU(cuLaunchKernel(kernel(name), blocks, 1, 1, threads, 1, 1, 0, stream, (void *[]){first, second}, NULL));
}

static void fill(CUdeviceptr out, int value, CUstream stream)
{
    launch("fill", 1, THREADS, stream, &out, &value);
}

static void increment(CUdeviceptr in, CUdeviceptr out, CUstream stream)
{
    launch("increment", 1, THREADS, stream, &in, &out);
}

static void show(CUdeviceptr address)
{
    int value;
    CU(cuCtxSynchronize());
    CU(cuMemcpyDtoH_v2(&value, address, sizeof value));
    printf("%d\n", value);
    fflush(stdout);
}

static CUstream new_stream(void)
{
    CUstream stream;
    CU(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    return stream;
}

static void order(CUstream earlier, CUstream later)
{
    CUevent event;
    CU(cuEventCreate(&event, 0));
    CU(cuEventRecord(event, earlier));
    CU(cuStreamWaitEvent(later, event, 0));
}

static void several(void)
{
    start();
    fill(a, 5, NULL);
    for (int i = 0; i < 4; i++)
        increment(a, a, NULL);
    show(a);
}

static void shapes(void)
{
    start();
    CU(cuMemsetD8_v2(a, 0, BYTES));
    launch("shapes", 3, THREADS, NULL, &a, &number);
    launch("agree", 1, 32, NULL, &b, NULL);
    show(a + 128 * sizeof(uint64_t));
}

static void odd_launches(void)
{
    start();
    struct {
        CUdeviceptr out;
        int value;
    } buffer = {a, 7};
    void *extra[] = {(void *)CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT, &buffer, (void *)CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT,
                     &(size_t){12}, NULL};
    printf("%d\n", cuLaunchKernel(kernel("fill"), 1, 1, 1, 2000, 1, 1, 0, NULL, NULL, extra));
    CU(cuLaunchKernel(kernel("fill"), 1, 1, 1, 5, 3, 3, 0, NULL, NULL, extra));
    CU(cuFuncSetAttribute(kernel("partial_copy"), CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 60000));
    CU(cuLaunchKernel(kernel("partial_copy"), 1, 1, 1, 3, 1, 1, 60000, NULL, (void *[]){&b}, NULL));
    show(a);
}

static void indirect(void)
{
    start();
    printf("%d\n", cuLaunchKernel(kernel("indirect"), 1, 1, 1, 2000, 1, 1, 0, NULL, (void *[]){&a, &number}, NULL));
    a = number ? 0x7000 : a;
    cuLaunchKernel(kernel("indirect"), 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&a, &number}, NULL);
    cuLaunchKernel(kernel("fill"), 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&a, &number}, NULL);
    printf("%d\n", cuCtxSynchronize());
}

/* Returns once a kernel spins on the first of some words, which only an asynchronous launch allows. */
static volatile int *start_waiting(int how)
{
    volatile int *flag;
    CUdeviceptr address;
    start();
    CU(cuMemHostAlloc((void **)&flag, 16, CU_MEMHOSTREGISTER_DEVICEMAP));
    CU(cuMemHostGetDevicePointer_v2(&address, (void *)flag, 0));
    flag[0] = flag[1] = 0;
    launch("wait_for", 1, how < 3 ? 1 : 32, NULL, &address, &how);
    while (!flag[1])
        usleep(1000);
    usleep(200 * 1000);
    return flag;
}

static void spin(void)
{
    volatile int *flag = start_waiting(number);
    flag[0] = 1;
    CU(cuCtxSynchronize());
    printf("%d\n", flag[0]);
}

static void die(void)
{
    start_waiting(0);
    puts("spinning");
    fflush(stdout);
    raise(number);
    pause();
}

/* It goes on when its input ends, by when `record` may be gone. */
static void outlive(void)
{
    start();
    fill(a, 1, NULL);
    show(a);
    getchar();
    CU(cuMemsetD8_v2(a, 0, BYTES));
    launch("shapes", 3, THREADS, NULL, &a, &number);
    show(a + 128 * sizeof(uint64_t));
}

static void reset(void)
{
    if (number)
        start_waiting(0);
    else
        several();
    CU(cuDevicePrimaryCtxReset_v2(0));
    several();
}

static void crash(void)
{
    start();
    CU(cuMemsetD8_v2(a, 0, BYTES));
    launch(number ? "shapes" : "crash", 3, THREADS, NULL, &a, &number);
    cuLaunchKernel(kernel("fill"), 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&a, &number}, NULL);
    printf("%d\n", cuCtxSynchronize());
}

static void post(void *semaphore)
{
    sem_post(semaphore);
}

/* One stream fills a buffer and another reads it. The number says what orders them; 0 is nothing. */
static void streams(void)
{
    start();
    CUstream first = new_stream(), second = new_stream();
    sem_t done;
    int copied;
    sem_init(&done, 0, 0);
    if (number == 5)
        CU(cuMemAllocAsync(&a, BYTES, first));
    fill(a, 1, first);
    if (number == 1)
        order(first, second);
    if (number == 2)
        CU(cuStreamSynchronize(first));
    if (number == 3)
        CHECK(cuLaunchHostFunc(first, post, &done) == CUDA_SUCCESS && sem_wait(&done) == 0);
    if (number == 4)
        CU(cuMemcpyAsync((uintptr_t)&copied, b, sizeof copied, first));
    if (number == 5)
        CHECK(cuMemFreeAsync(a, first) == CUDA_SUCCESS && cuMemAllocAsync(&a, BYTES, second) == CUDA_SUCCESS);
    increment(a, b, second);
    CU(cuCtxSynchronize());
}

static void pitched(void)
{
    start();
    CU(cuMemcpy2D_v2(&(CUDA_MEMCPY2D){.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                                      .srcDevice = a,
                                      .srcPitch = 512,
                                      .srcY = 1,
                                      .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                                      .dstDevice = b,
                                      .dstPitch = 16,
                                      .WidthInBytes = 16,
                                      .Height = 3}));
    CU(cuMemAllocManaged(&c, 100, CU_MEM_ATTACH_GLOBAL));
    CU(cuMemFree_v2(a));
}

static void *fill_on_own_stream(void *context)
{
    CU(cuCtxSetCurrent(context));
    CU(cuModuleLoadData(&module, image));
    for (int i = 0; i < 5; i++)
        CU(cuLaunchKernel_ptsz(kernel("fill"), 1, 1, 1, THREADS, 1, 1, 0, NULL, (void *[]){&a, &i}, NULL));
    return NULL;
}

static void threads(void)
{
    pthread_t ids[4];
    CUcontext context;
    start();
    CU(cuCtxGetCurrent(&context));
    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&ids[i], NULL, fill_on_own_stream, context) == 0);
    for (int i = 0; i < 4; i++)
        pthread_join(ids[i], NULL);
    show(a);
}

static void devices(void)
{
    start();
    fill(a, 1, NULL);
    if (number)
        CU(cuCtxSynchronize());
    CUcontext first;
    CU(cuCtxGetCurrent(&first));
    use_device(1);
    CU(cuCtxEnablePeerAccess(first, 0));
    increment(a, b, NULL);
    show(b);
}

static void children(void)
{
    for (int i = 0; i < 2; i++)
        if (fork() == 0) {
            several();
            _exit(0);
        }
    while (wait(NULL) > 0)
        continue;
    several();
}

/* A diamond: a is filled, then read into b and into c, then b into a. With the number 1 the last edge is missing. */
static CUgraph capture(int value)
{
    CUstream main = new_stream(), side = new_stream();
    CUgraph graph;
    CU(cuStreamBeginCapture_v2(main, CU_STREAM_CAPTURE_MODE_GLOBAL));
    CU(cuMemsetD8Async(a, 0, BYTES, main));
    fill(a, value, main);
    order(main, side);
    increment(a, b, main);
    increment(a, c, side);
    if (number != 1)
        order(side, main);
    increment(b, a, main);
    if (number == 1)
        order(side, main);
    CU(cuStreamEndCapture(main, &graph));
    return graph;
}

static void set_fill(CUgraphExec exec, CUgraph graph, int value)
{
    CUgraphNode nodes[5];
    CU(cuGraphGetNodes(graph, nodes, &(size_t){5}));
    for (int i = 0; i < 5; i++) {
        unsigned type;
        CUDA_KERNEL_NODE_PARAMS p;
        CU(cuGraphNodeGetType(nodes[i], &type));
        if (type == CU_GRAPH_NODE_TYPE_KERNEL && cuGraphKernelNodeGetParams_v2(nodes[i], &p) == CUDA_SUCCESS &&
            p.func == kernel("fill")) {
            p.kernelParams = (void *[]){&a, &value};
            CU(cuGraphExecKernelNodeSetParams_v2(exec, nodes[i], &p));
        }
    }
}

static void graph(void)
{
    start();
    CUgraph graph = capture(10), outer;
    CUgraphExec exec;
    CU(cuGraphCreate(&outer, 0));
    if (number == 2)
        CU(cuGraphAddChildGraphNode(&(CUgraphNode){0}, outer, NULL, 0, graph));
    CU(cuGraphInstantiateWithFlags(&exec, number == 2 ? outer : graph, 0));
    for (int i = 0; i < 3; i++)
        CU(cuGraphLaunch(exec, new_stream()));
    show(a);
    for (int step = 0; step < 2 && number == 0; step++) {
        if (step == 0)
            CU(cuGraphExecUpdate_v2(exec, capture(20), &(CUgraphExecUpdateResultInfo){0}));
        else
            set_fill(exec, graph, 30);
        CU(cuGraphLaunch(exec, NULL));
        show(a);
    }
    CU(cuGraphExecDestroy(exec));
}

static void linked(void)
{
    CUlinkState link;
    use_device(0);
    CU(cuLinkCreate_v2(0, NULL, NULL, &link));
    CU(cuLinkAddData_v2(link, CU_JIT_INPUT_PTX, image, strlen(image) + 1, "kernels", 0, NULL, NULL));
    CU(cuLinkComplete(link, (void **)&image, &(size_t){0}));
    several();
}

static void triton(void)
{
    enum { FLOAT16 = 6, FLOAT32 = 7, SWIZZLE_128B = 3 };
    _Alignas(64) uint64_t maps[3][16];
    int side = 128;
    uint64_t stride = 128, one = 1, none = 0;
    start();
    for (unsigned i = 0; i < 3; i++)
        CU(cuTensorMapEncodeTiled((CUtensorMap *)maps[i], i < 2 ? FLOAT16 : FLOAT32, 2, (void *)(i < 2 ? a : c),
                                  (uint64_t[]){128, 128}, (uint64_t[]){i < 2 ? 256 : 512},
                                  (uint32_t[]){i < 2 ? 64 : 32, 64}, (uint32_t[]){1, 1}, 0, SWIZZLE_128B, 0, 0));
#define TENSOR(i) &maps[i], &side, &side, &stride, &one
    void *with_maps[] = {TENSOR(0), TENSOR(1), TENSOR(2), &side, &none, &none},
         *plain[] = {&a, &b, &c, &side, &none, &none};
    CUfunction function = kernel(number ? "matmul_tma" : "matmul");
    CU(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 70000));
    CU(cuLaunchKernel(function, 2, 2, 1, 128, 1, 1, 70000, NULL, number ? with_maps : plain, NULL));
    CU(cuCtxSynchronize());
}

int main(int argc, char **argv)
{
    // clang-format off
#define SCENE(name) {#name, name}
    // clang-format on
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {SCENE(several), SCENE(shapes),   SCENE(odd_launches), SCENE(indirect), SCENE(spin),    SCENE(die),
                  SCENE(outlive), SCENE(reset),    SCENE(crash),        SCENE(streams),  SCENE(pitched), SCENE(threads),
                  SCENE(devices), SCENE(children), SCENE(graph),        SCENE(linked),   SCENE(triton)};
    static char bytes[1 << 22];
    FILE *file = argc > 2 ? fopen(argv[1], "rb") : NULL;
    CHECK(file && fread(image = bytes, 1, sizeof bytes - 1, file) && fclose(file) == 0);
    number = argc > 3 ? (int)strtol(argv[3], NULL, 10) : 0;
    size_t scene = 0;
    while (strcmp(scenes[scene].name, argv[2]) != 0)
        CHECK(++scene < sizeof scenes / sizeof *scenes);
    scenes[scene].play();
    return 0;
}

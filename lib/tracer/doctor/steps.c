/* The program that `fencepost doctor` records. It needs nothing but libc and the driver. */
#include "lib/tracer/doctor/steps.h"

#include "lib/tracer/preload/cuda_types.h"
#include "lib/tracer/target.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { WORDS = 1 << 16, LARGE_SHARED_BYTES = 60 << 10 };

__asm__(".pushsection .rodata\n"
        "kernels: .incbin \"" FP_KERNELS_PATH "\"\n"
        ".byte 0\n"
        ".popsection");
extern const char kernels[] __attribute__((visibility("hidden")));

static void *driver;
static CUmodule module;
static CUdeviceptr words;

static _Noreturn __attribute__((format(printf, 1, 2))) void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("fencepost: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

/* Every argument of these calls is an integer or a pointer. */
typedef uintptr_t word;
static CUresult try_call(const char *name, const word a[11])
{
    CUresult (*function)(word, word, word, word, word, word, word, word, word, word, word) = dlsym(driver, name);
    return function ? function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10])
                    : CUDA_ERROR_NOT_FOUND;
}

static void call(const char *name, const word arguments[11])
{
    const char *error = "an unknown error";
    CUresult result = try_call(name, arguments);
    if (result != CUDA_SUCCESS) {
        try_call("cuGetErrorName", (word[11]){result, (word)&error});
        fail("%s failed with %s", name, error);
    }
}

#define CALL(name, ...) call(#name, (word[11]){__VA_ARGS__})

static int attribute(unsigned which)
{
    int value = 0;
    CALL(cuDeviceGetAttribute, (word)&value, which, 0);
    return value;
}

static void start(void)
{
    CUcontext context = NULL;
    CALL(cuDevicePrimaryCtxRetain, (word)&context, 0);
    CALL(cuCtxSetCurrent, (word)context);
    CALL(cuModuleLoadData, (word)&module, (word)kernels);
    CALL(cuMemAlloc_v2, (word)&words, WORDS * sizeof(uint32_t));
    CALL(cuMemsetD32_v2, words, 0, WORDS);
    CALL(cuCtxSynchronize, 0);
}

struct launch {
    const char *kernel;
    unsigned blocks, threads, number, shared;
    CUstream stream;
};

static void launch(struct launch launch)
{
    CUfunction function = NULL;
    void *parameters[] = {&words, &launch.number};
    CALL(cuModuleGetFunction, (word)&function, (word)module, (word)launch.kernel);
    if (launch.shared)
        CALL(cuFuncSetAttribute, (word)function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, launch.shared);
    CALL(cuLaunchKernel, (word)function, launch.blocks, 1, 1, launch.threads, 1, 1, launch.shared, (word)launch.stream,
         (word)parameters);
}

static void expect(CUdeviceptr address, unsigned count, uint32_t value)
{
    static uint32_t found[WORDS];
    CALL(cuCtxSynchronize, 0);
    CALL(cuMemcpyDtoH_v2, (word)found, address, count * sizeof *found);
    for (unsigned i = 0; i < count; i++)
        if (found[i] != value)
            fail("word %u of the result is %u, where it should be %u", i, found[i], value);
}

static CUstream new_stream(void)
{
    CUstream stream = NULL;
    CALL(cuStreamCreate, (word)&stream, CU_STREAM_NON_BLOCKING);
    return stream;
}

static void step_device(void)
{
    char name[256] = "", text[512];
    int version = 0;
    CALL(cuDriverGetVersion, (word)&version);
    CALL(cuDeviceGetName, (word)name, sizeof name - 1, 0);
    snprintf(text, sizeof text, "for CUDA %d.%d", version / 1000, version % 1000 / 10);
    printf(FP_DOCTOR_LINE, "Driver", text);
    int sm = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
             attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    snprintf(text, sizeof text, "%s, sm_%d, %d multiprocessors", name, sm,
             attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
    printf(FP_DOCTOR_LINE, "GPU", text);
    printf(FP_DOCTOR_LINE, "Watchdog",
           attribute(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT) ? "on: " FP_WATCHDOG_ADVICE : "off");
    fflush(stdout);
    launch((struct launch){"add", 1, 1, .number = 1});
    expect(words, 1, 1);
}

static void step_plain(void)
{
    launch((struct launch){"add", 8, 100, .number = 3});
    expect(words, 800, 3);
}

static void step_shared(void)
{
    launch((struct launch){"swap", 1, 64, .number = 256, .shared = 256});
    expect(words, 64, 63);
    launch((struct launch){"swap", 1, 64, .number = 257, .shared = 256});
    expect(words, 0, 0);
}

static void step_locks(void)
{
    launch((struct launch){"lock", 16, .threads = 1});
    expect(words, 2, 16);
}

static void step_large_shared(void)
{
    launch((struct launch){"swap", 1, 64, .number = LARGE_SHARED_BYTES, .shared = LARGE_SHARED_BYTES});
    expect(words, 64, 63);
}

static void step_constants(void)
{
    CUdeviceptr factor = 0, product = 0;
    size_t size;
    CALL(cuModuleGetGlobal_v2, (word)&factor, (word)&size, (word)module, (word) "factor");
    CALL(cuModuleGetGlobal_v2, (word)&product, (word)&size, (word)module, (word) "product");
    CALL(cuMemcpyHtoD_v2, factor, (word) & (uint32_t){6}, sizeof(uint32_t));
    launch((struct launch){"multiply", 1, 1, .number = 7});
    expect(words, 1, 42);
    expect(product, 1, 42);
}

static void step_streams(void)
{
    for (int i = 0; i < 2; i++)
        launch((struct launch){"add", 1, 32, .number = 1, .stream = new_stream()});
    expect(words, 0, 0);
}

static void step_graph(void)
{
    CUstream stream = new_stream();
    CUgraph graph = NULL;
    CUgraphExec executable = NULL;
    CALL(cuStreamBeginCapture_v2, (word)stream, CU_STREAM_CAPTURE_MODE_RELAXED);
    for (unsigned number = 1; number <= 2; number++)
        launch((struct launch){"add", 2, 32, .number = number, .stream = stream});
    CALL(cuStreamEndCapture, (word)stream, (word)&graph);
    CALL(cuGraphInstantiateWithFlags, (word)&executable, (word)graph, 0);
    for (int i = 0; i < 2; i++)
        CALL(cuGraphLaunch, (word)executable, (word)stream);
    expect(words, 64, 6);
}

static void step_full_ring(void)
{
    launch((struct launch){"add", FP_FULL_RING_WARPS / 4, 4 * 32, .number = FP_FULL_RING_TURNS});
    expect(words, FP_FULL_RING_WARPS * 32, FP_FULL_RING_TURNS);
}

static void step_fault(void)
{
    words = sizeof words;
    /* The emulator describes a fault on standard error, and this one is meant. */
    int messages = dup(STDERR_FILENO);
    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    launch((struct launch){"add", 1, 1, .number = 1});
    CUresult result = try_call("cuCtxSynchronize", (word[11]){0});
    dup2(messages, STDERR_FILENO);
    if (result != CUDA_ERROR_ILLEGAL_ADDRESS)
        fail("the driver did not report the kernel's illegal address");
}

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Launches grow until one takes long enough for the ring's size not to count. */
static void step_speed(void)
{
    enum { THREADS = 256, MOST_TURNS = 1 << 14 };
    double taken = 0, records = 0;
    for (unsigned turns = 1, total = 0; turns <= MOST_TURNS && (turns <= 2 || taken < 0.2); turns *= 2) {
        double before = seconds();
        launch((struct launch){"add", WORDS / THREADS, THREADS, .number = turns});
        expect(words, 1, total += turns);
        taken = seconds() - before;
        records = WORDS / 32.0 * (2.0 * turns + 1);
    }
    char text[100];
    snprintf(text, sizeof text, "%.3g million records a second", records / taken / 1e6);
    printf(FP_DOCTOR_LINE, "Recording rate", text);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } steps[] = {
#define STEP(name) {#name, step_##name},
        FP_DOCTOR_STEPS(STEP)};
    alarm(FP_STEP_SECONDS);
    for (unsigned i = 0; argc == 2 && i < FP_STEPS; i++)
        if (strcmp(argv[1], steps[i].name) == 0) {
            if (!(driver = dlopen("libcuda.so.1", RTLD_LAZY)))
                fail("%s", dlerror());
            CALL(cuInit, 0);
            start();
            steps[i].run();
            return EXIT_SUCCESS;
        }
    fail("this program is for 'fencepost doctor' to run");
}

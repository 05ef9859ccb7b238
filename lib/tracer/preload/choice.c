#include "lib/tracer/preload/choice.h"

#include <stdlib.h>
#include <string.h>

static _Atomic uint64_t wanted_launches;
static _Atomic uint32_t last_ticket;

bool fp_is_wanted(struct fp_kernel *kernel)
{
    if (!kernel)
        return true;
    if (__atomic_load_n(&kernel->wish, __ATOMIC_RELAXED) == FP_UNASKED) {
        struct fp_answer answer =
            fp_ask((struct fp_message){.type = FP_ASK_WANTED}, (const char *[]){kernel->name, NULL});
        __atomic_store_n(&kernel->wish, answer.reply.number ? FP_WANTED : FP_UNWANTED, __ATOMIC_RELAXED);
        free(answer.bytes);
    }
    return __atomic_load_n(&kernel->wish, __ATOMIC_RELAXED) == FP_WANTED;
}

bool fp_take_turn(void)
{
    const struct fp_session_page *session = fp_session();
    uint64_t turn = wanted_launches++;
    return session && turn >= session->launch_skip && turn - session->launch_skip < session->launch_count;
}

static void describe(const CUlaunchConfig *config, CUfunction original, struct fp_launch_notice *notice)
{
    struct fp_launch *launch = &notice->launch;
    *launch = (struct fp_launch){.grid = {config->gridDimX, config->gridDimY, config->gridDimZ},
                                 .block = {config->blockDimX, config->blockDimY, config->blockDimZ}};
    for (unsigned i = 0; i < 3 && original; i++)
        launch->cluster[i] = (uint32_t)fp_function_attribute(original, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH + i);
    for (const CUlaunchAttribute *next = config->attrs; next && next < config->attrs + config->numAttrs; next++) {
        if (next->id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION && next->value.clusterDim.x)
            memcpy(launch->cluster, &next->value.clusterDim, sizeof launch->cluster);
        if (next->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
            launch->dependent = next->value.programmaticStreamSerializationAllowed;
    }
    for (unsigned i = 0; i < 3; i++)
        launch->cluster[i] += !launch->cluster[i];
}

/* The program may change these between launches. */
static void copy_attributes(CUfunction from, CUfunction to)
{
    static const unsigned attributes[] = {
        CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,     CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
        CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
        CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,           CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH};
    for (size_t i = 0; i < sizeof attributes / sizeof *attributes; i++) {
        int value = fp_function_attribute(from, attributes[i]);
        if (value != fp_function_attribute(to, attributes[i]))
            FP_CU(cuFuncSetAttribute, to, attributes[i], value);
    }
}

static unsigned blocks_per_multiprocessor(CUfunction function, const struct fp_launch_request *request,
                                          unsigned threads)
{
    int blocks = 0;
    FP_CU(cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks, function, (int)threads,
          request->config->sharedMemBytes);
    return (unsigned)blocks;
}

static bool is_cooperative(const struct fp_launch_request *request)
{
    const CUlaunchConfig *config = request->config;
    bool cooperative = request->cooperative;
    for (const CUlaunchAttribute *next = config->attrs; next && next < config->attrs + config->numAttrs; next++)
        cooperative |= next->id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && next->value.cooperative;
    return cooperative;
}

/* How many of its blocks a multiprocessor must hold. Where they may wait for one another, and could all run at once,
 * that is as many as before: it is not known how many multiprocessors the launch gets. */
static unsigned blocks_needed(const struct fp_launch_request *request, CUfunction original,
                              const struct fp_traced *traced, const struct fp_launch *launch)
{
    if (!(traced->traits & FP_KERNEL_POLLS) && !is_cooperative(request))
        return 1;
    uint64_t blocks = blocks_per_multiprocessor(original, request, (unsigned)fp_volume(launch->block));
    uint64_t most = (uint64_t)fp_device_attribute(traced->context->device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    uint64_t grid = fp_volume(launch->grid);
    return !grid || grid > blocks * most ? 1 : (unsigned)(grid < blocks ? grid : blocks);
}

/* A kernel that polls may be waiting for another of its module, which could not be loaded while the first one runs. So
 * those that the program has asked for by now are loaded before it. */
static void load_siblings(struct fp_kernel *kernel)
{
    enum { MOST_SIBLINGS = 32, LARGEST_BLOCK = 1024 };
    unsigned left = MOST_SIBLINGS;
    fp_lock();
    struct fp_kernel *sibling = kernel->module->kernels;
    fp_unlock();
    for (; sibling && left; sibling = sibling->sibling, left--) {
        CUfunction original = sibling == kernel || !fp_is_wanted(sibling) ? NULL : fp_function_of(sibling), loaded;
        struct fp_traced *traced = original ? fp_traced_of(sibling, original) : NULL;
        if (traced && !traced->failure && !traced->compiled)
            fp_traced_function(traced, sibling->name,
                               fp_register_limit(LARGEST_BLOCK, traced->traits & FP_KERNEL_POLLS ? 2 : 1), &loaded);
    }
}

static const char *find_function(const struct fp_launch_request *request, CUfunction original, struct fp_traced *traced,
                                 struct fp_choice *choice)
{
    const struct fp_launch *launch = &choice->notice.launch;
    unsigned threads = (unsigned)fp_volume(launch->block), blocks = blocks_needed(request, original, traced, launch);
    if (traced->traits & FP_KERNEL_POLLS && !fp_is_direct())
        load_siblings(choice->kernel);
    const char *failure =
        fp_traced_function(traced, choice->kernel->name, fp_register_limit(threads, blocks), &choice->function);
    if (failure)
        return failure;
    copy_attributes(original, choice->function);
    if (blocks > 1 && blocks_per_multiprocessor(choice->function, request, threads) < blocks)
        return "its blocks wait for one another, and rewritten they would not all run at once";
    return NULL;
}

/* From sm_90 on, the system's share of shared memory comes first. A GPU may pad between static and dynamic memory. */
static void describe_shared(const struct fp_launch_request *request, const struct fp_traced *traced,
                            struct fp_choice *choice)
{
    enum { RESERVED_BYTES = 1024 };
    struct fp_launch *launch = &choice->notice.launch;
    uint32_t fixed = (uint32_t)fp_function_attribute(choice->function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
    uint32_t dynamic = request->config->sharedMemBytes;
    launch->shared_known = (fixed || dynamic) && !(traced->traits & FP_KERNEL_USES_RESERVED) &&
                           (fp_driver.fencepostEmulation || !fixed || !dynamic);
    if (launch->shared_known) {
        launch->shared_start = fp_sm_of(traced->context->device) >= 90 ? RESERVED_BYTES : 0;
        launch->shared_bytes = fixed + dynamic;
    }
}

static const void *extra_item(void **extra, uintptr_t key)
{
    for (; extra && *extra; extra += 2)
        if ((uintptr_t)*extra == key)
            return extra[1];
    return NULL;
}

/* The values may come one by one or in one buffer. NULL if they do not fit the kernel. */
static void **copy_parameters(const struct fp_launch_request *request, const struct fp_traced *traced, uint64_t ticket)
{
    uint32_t count = traced->parameter_count;
    const struct fp_portion *layout = traced->parameters;
    size_t bytes = count ? layout[count - 1].first + layout[count - 1].count : 0;
    const char *buffer = extra_item(request->extra, CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT);
    const size_t *buffer_size = extra_item(request->extra, CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT);
    if (count && (request->parameters ? buffer != NULL : !buffer || !buffer_size || *buffer_size < bytes))
        return NULL;
    void **pointers = malloc((count + 1) * sizeof *pointers + sizeof ticket + bytes);
    if (!pointers)
        return NULL;
    pointers[count] = memcpy(pointers + count + 1, &ticket, sizeof ticket);
    char *values = (char *)pointers[count] + sizeof ticket;
    for (uint32_t i = 0; i < count; i++)
        pointers[i] = memcpy(values + layout[i].first, buffer ? buffer + layout[i].first : request->parameters[i],
                             layout[i].count);
    return pointers;
}

void fp_give_ticket(struct fp_launch_notice *notice, const struct fp_traced *traced)
{
    while (!(notice->ticket = ++last_ticket))
        continue;
    notice->ring = traced->context->ring_number;
    notice->kernel = traced->number;
}

static const char *make_ready(const struct fp_launch_request *request, CUfunction original, struct fp_choice *choice)
{
    struct fp_launch_notice *notice = &choice->notice;
    struct fp_traced *traced = fp_traced_of(choice->kernel, original);
    if (!traced)
        return "it has no context, or there was no memory left";
    notice->launch.excluded = traced->traits & FP_KERNEL_UNWANTED;
    for (unsigned i = 0; i < 3 && traced->traits & FP_KERNEL_COUNTS_CLUSTERS; i++)
        notice->launch.grid[i] *= notice->launch.cluster[i];
    if (traced->failure || traced->context->faulted)
        return traced->failure ? traced->failure : "its context has failed";
    if (fp_volume(notice->launch.grid) > UINT32_MAX)
        return "its grid has more than 2^32 blocks";
    const char *failure = find_function(request, original, traced, choice);
    if (failure)
        return failure;
    describe_shared(request, traced, choice);
    fp_give_ticket(notice, traced);
    if ((choice->parameters = copy_parameters(request, traced, notice->ticket)))
        return NULL;
    notice->ticket = 0;
    return "its parameters are not as its PTX declares them";
}

void fp_choose(const struct fp_launch_request *request, bool traces, struct fp_choice *choice)
{
    *choice = (struct fp_choice){.kernel = fp_kernel_of(request->function)};
    CUfunction original = choice->kernel ? request->function : NULL;
    if (original && (void *)original == choice->kernel->handle &&
        FP_CU(cuKernelGetFunction, &original, choice->kernel->handle))
        original = NULL;
    describe(request->config, original, &choice->notice);
    choice->notice.launch.excluded = !traces;
    if (traces)
        choice->why_not =
            original ? make_ready(request, original, choice) : "the driver does not say which kernel it is";
}

void fp_choose_original(struct fp_choice *choice)
{
    choice->notice.ticket = 0;
    choice->why_not = "the driver would not launch its rewritten form";
}

void fp_announce(const struct fp_choice *choice)
{
    fp_say((struct fp_message){FP_SAY_LAUNCH, .launch = choice->notice},
           choice->kernel ? choice->kernel->name : "unknown", choice->why_not);
}

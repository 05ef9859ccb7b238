#include "lib/tracer/preload/launch.h"

#include "lib/tracer/preload/timer.h"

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

static int attribute_of(CUfunction function, unsigned attribute)
{
    int value = 0;
    FP_CU(cuFuncGetAttribute, &value, attribute, function);
    return value;
}

static void describe(const CUlaunchConfig *config, CUfunction original, struct fp_launch_notice *notice)
{
    struct fp_launch *launch = &notice->launch;
    *launch = (struct fp_launch){.grid = {config->gridDimX, config->gridDimY, config->gridDimZ},
                                 .block = {config->blockDimX, config->blockDimY, config->blockDimZ}};
    for (unsigned i = 0; i < 3 && original; i++)
        launch->cluster[i] = (uint32_t)attribute_of(original, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH + i);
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
        int value = attribute_of(from, attributes[i]);
        if (value != attribute_of(to, attributes[i]))
            FP_CU(cuFuncSetAttribute, to, attributes[i], value);
    }
}

static bool is_resident(CUfunction function, const struct fp_traced *traced, const struct fp_launch *launch,
                        unsigned shared)
{
    int blocks = 0, multiprocessors = 0;
    FP_CU(cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks, function, (int)fp_volume(launch->block), shared);
    FP_CU(cuDeviceGetAttribute, &multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, traced->context->device);
    return fp_volume(launch->grid) <= (uint64_t)blocks * (uint64_t)multiprocessors;
}

static const void *extra_item(void **extra, uintptr_t key)
{
    for (; extra && *extra; extra += 2)
        if ((uintptr_t)*extra == key)
            return extra[1];
    return NULL;
}

/* The values may come one by one or in one buffer. NULL if they do not fit the kernel. */
static void **copy_parameters(const struct fp_launch_call *call, const struct fp_traced *traced, uint64_t ticket)
{
    uint32_t count = traced->parameter_count;
    const struct fp_portion *layout = traced->parameters;
    size_t bytes = count ? layout[count - 1].first + layout[count - 1].count : 0;
    const char *buffer = extra_item(call->extra, CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT);
    const size_t *buffer_size = extra_item(call->extra, CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT);
    if (count && (call->parameters ? buffer != NULL : !buffer || !buffer_size || *buffer_size < bytes))
        return NULL;
    void **pointers = malloc((count + 1) * sizeof *pointers + sizeof ticket + bytes);
    if (!pointers)
        return NULL;
    pointers[count] = memcpy(pointers + count + 1, &ticket, sizeof ticket);
    char *values = (char *)pointers[count] + sizeof ticket;
    for (uint32_t i = 0; i < count; i++)
        pointers[i] =
            memcpy(values + layout[i].first, buffer ? buffer + layout[i].first : call->parameters[i], layout[i].count);
    return pointers;
}

static void give_ticket(struct fp_launch_notice *notice, const struct fp_traced *traced)
{
    while (!(notice->ticket = ++last_ticket))
        continue;
    notice->ring = traced->context->ring_number;
    notice->kernel = traced->number;
}

static const char *make_ready(const struct fp_launch_call *call, CUfunction original, struct fp_choice *choice)
{
    struct fp_launch_notice *notice = &choice->notice;
    const struct fp_traced *traced = fp_traced_of(choice->kernel, original);
    if (!traced)
        return "it has no context, or there was no memory left";
    notice->launch.excluded = traced->traits & FP_KERNEL_UNWANTED;
    if (traced->failure || traced->context->faulted)
        return traced->failure ? traced->failure : "its context has failed";
    if (fp_volume(notice->launch.grid) > UINT32_MAX)
        return "its grid has more than 2^32 blocks";
    copy_attributes(original, traced->function);
    unsigned shared = call->config->sharedMemBytes;
    if (traced->traits & FP_KERNEL_POLLS && !is_resident(traced->function, traced, &notice->launch, shared) &&
        is_resident(original, traced, &notice->launch, shared))
        return "its blocks wait for one another, and rewritten they would not all run at once";
    give_ticket(notice, traced);
    choice->function = traced->function;
    if ((choice->parameters = copy_parameters(call, traced, notice->ticket)))
        return NULL;
    notice->ticket = 0;
    return "its parameters are not as its PTX declares them";
}

void fp_choose(const struct fp_launch_call *call, bool traces, struct fp_choice *choice)
{
    *choice = (struct fp_choice){.kernel = fp_kernel_of(call->function)};
    CUfunction original = choice->kernel ? call->function : NULL;
    if (original && (void *)original == choice->kernel->handle &&
        FP_CU(cuKernelGetFunction, &original, choice->kernel->handle))
        original = NULL;
    describe(call->config, original, &choice->notice);
    choice->notice.launch.excluded = !traces;
    if (traces)
        choice->why_not = original ? make_ready(call, original, choice) : "the driver does not say which kernel it is";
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

static CUresult submit(const struct fp_launch_call *call, CUfunction function, void **parameters, void **extra)
{
    const CUlaunchConfig *c = call->config;
    if (call->extended)
        return call->extended(c, function, parameters, extra);
    if (call->cooperative)
        return call->cooperative(function, c->gridDimX, c->gridDimY, c->gridDimZ, c->blockDimX, c->blockDimY,
                                 c->blockDimZ, c->sharedMemBytes, c->hStream, parameters);
    return call->plain(function, c->gridDimX, c->gridDimY, c->gridDimZ, c->blockDimX, c->blockDimY, c->blockDimZ,
                       c->sharedMemBytes, c->hStream, parameters, extra);
}

static void say_of(const struct fp_choice *choice, enum fp_message_type outcome)
{
    fp_say((struct fp_message){outcome, .ticket = choice->notice.ticket}, NULL, NULL);
}

/* It is announced first, because the call may not return until the ring has been emptied. */
static CUresult submit_traced(const struct fp_launch_call *call, struct fp_choice *choice)
{
    choice->notice.tentative = true;
    fp_announce(choice);
    CUresult result = submit(call, choice->function, choice->parameters, NULL);
    say_of(choice, result ? FP_SAY_FAILED : FP_SAY_STARTED);
    free(choice->parameters);
    if (result)
        fp_choose_original(choice);
    return result;
}

/* NULL if it is not to be timed after all. */
static const struct fp_traced *start_timer(struct fp_choice *choice, CUstream stream)
{
    const struct fp_traced *timer = choice->notice.launch.excluded ? NULL : fp_timer();
    if (!timer)
        return NULL;
    give_ticket(&choice->notice, timer);
    choice->notice.tentative = choice->notice.timed = true;
    fp_announce(choice);
    if (fp_timer_tick(timer, choice->notice.ticket, stream) == CUDA_SUCCESS)
        return timer;
    say_of(choice, FP_SAY_FAILED);
    choice->notice.ticket = 0;
    return NULL;
}

static CUresult submit_untraced(const struct fp_launch_call *call, struct fp_choice *choice)
{
    CUstream stream = fp_named_stream(call->config->hStream, call->per_thread);
    const struct fp_traced *timer = start_timer(choice, stream);
    CUresult result = submit(call, call->function, call->parameters, call->extra);
    if (result == CUDA_SUCCESS && timer)
        say_of(choice, FP_SAY_STARTED);
    else if (result == CUDA_SUCCESS)
        fp_announce(choice);
    if (timer)
        fp_timer_tick(timer, choice->notice.ticket, stream);
    return result;
}

/* Such an event may fire before the kernel ends. Taking it for later can only hide a race. */
static void note_launch_events(const CUlaunchConfig *config, uint64_t stream)
{
    for (const CUlaunchAttribute *next = config->attrs; next && next < config->attrs + config->numAttrs; next++)
        if (next->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT ||
            next->id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT) {
            fp_note_sync(FP_EVENT_RECORD, stream, next->value.programmaticEvent.event);
            fp_note_gap("an event fired before its kernel had ended");
        }
}

CUresult fp_launch(const struct fp_launch_call *call)
{
    if (!call->config)
        return call->extended(NULL, call->function, call->parameters, call->extra);
    struct fp_kernel *kernel = fp_kernel_of(call->function);
    uint64_t stream = call->function ? fp_stream_of(call->config->hStream, call->per_thread) : FP_NO_STREAM;
    if (stream == FP_NO_STREAM)
        return submit(call, call->function, call->parameters, call->extra);
    bool entered = fp_enter(kernel && kernel->handle ? fp_stream_context(call->config->hStream) : NULL);
    struct fp_choice choice;
    fp_choose(call, fp_is_wanted(kernel) && fp_take_turn(), &choice);
    choice.notice.launch.stream = stream;
    CUresult result = choice.notice.ticket ? submit_traced(call, &choice) : CUDA_SUCCESS;
    if (!choice.notice.ticket)
        result = submit_untraced(call, &choice);
    fp_leave(entered);
    if (result == CUDA_SUCCESS)
        note_launch_events(call->config, stream);
    return result;
}

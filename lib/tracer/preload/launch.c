#include "lib/tracer/preload/launch.h"

#include "lib/tracer/preload/order.h"
#include "lib/tracer/preload/timer.h"

#include <stdlib.h>

enum { MOST_ATTRIBUTES = 32 };

static CUresult submit(const struct fp_launch_call *call)
{
    CUfunction function = call->request.function;
    void **parameters = call->request.parameters, **extra = call->request.extra;
    const CUlaunchConfig *c = call->request.config;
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
    /* With a preferred size, it would not be known which blocks share a cluster. */
    CUlaunchConfig config = *call->request.config;
    CUlaunchAttribute attributes[MOST_ATTRIBUTES];
    if (config.attrs && config.numAttrs <= MOST_ATTRIBUTES) {
        config.attrs = attributes;
        config.numAttrs = 0;
        for (unsigned i = 0; i < call->request.config->numAttrs; i++)
            if (call->request.config->attrs[i].id != CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION)
                attributes[config.numAttrs++] = call->request.config->attrs[i];
    }
    struct fp_launch_call changed = *call;
    changed.request = (struct fp_launch_request){&config, choice->function, .parameters = choice->parameters};
    CUresult result = submit(&changed);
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
    fp_give_ticket(&choice->notice, timer);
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
    CUstream stream = fp_named_stream(call->request.config->hStream, call->per_thread);
    const struct fp_traced *timer = start_timer(choice, stream);
    CUresult result = submit(call);
    if (result == CUDA_SUCCESS && timer)
        say_of(choice, FP_SAY_STARTED);
    else if (result == CUDA_SUCCESS)
        fp_announce(choice);
    if (timer)
        fp_timer_tick(timer, choice->notice.ticket, stream);
    return result;
}

/* Both kinds fire before the kernel ends. One says that its blocks have all begun, and so only that earlier work has
 * ended. The other is for dependent launches. */
static void note_launch_events(const CUlaunchConfig *config, uint64_t stream, unsigned kind)
{
    for (const CUlaunchAttribute *next = config->attrs; next && next < config->attrs + config->numAttrs; next++)
        if (next->id == kind && kind == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT)
            fp_note_trigger_event(stream, next->value.programmaticEvent.event);
        else if (next->id == kind)
            fp_note_sync(FP_EVENT_RECORD, stream, next->value.launchCompletionEvent.event);
}

CUresult fp_launch(const struct fp_launch_call *call)
{
    if (!call->request.config)
        return call->extended(NULL, call->request.function, call->request.parameters, call->request.extra);
    struct fp_kernel *kernel = fp_kernel_of(call->request.function);
    uint64_t stream =
        call->request.function ? fp_stream_of(call->request.config->hStream, call->per_thread) : FP_NO_STREAM;
    if (stream == FP_NO_STREAM)
        return submit(call);
    bool entered = fp_enter(kernel && kernel->handle ? fp_stream_context(call->request.config->hStream) : NULL);
    struct fp_choice choice;
    fp_choose(&call->request, fp_is_wanted(kernel) && fp_take_turn(), &choice);
    choice.notice.launch.stream = stream;
    note_launch_events(call->request.config, stream, CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT);
    CUresult result = choice.notice.ticket ? submit_traced(call, &choice) : CUDA_SUCCESS;
    if (!choice.notice.ticket)
        result = submit_untraced(call, &choice);
    fp_leave(entered);
    if (result == CUDA_SUCCESS)
        note_launch_events(call->request.config, stream, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT);
    return result;
}

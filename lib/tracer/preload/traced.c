#include "lib/tracer/preload/traced.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { LOWEST_SM = 70, LOG_BYTES = 512 };

/* Loading can take seconds, so it has a lock of its own. */
static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;

static char *file_holding(const void *address)
{
    Dl_info info;
    return address && dladdr(address, &info) && info.dli_fname ? realpath(info.dli_fname, NULL) : NULL;
}

static struct fp_answer ask_kernel(const struct fp_kernel *kernel, struct fp_gpu_target target)
{
    struct fp_module *module = kernel->module;
    if (module->image_count && (!module->number || memcmp(&module->target, &target, sizeof target) != 0)) {
        module->number = fp_ask_module(module->images, module->image_count, target);
        module->target = target;
    }
    char *files[] = {file_holding(kernel->hints[0]), file_holding(kernel->hints[1]), realpath("/proc/self/exe", NULL)};
    const char *strings[5] = {kernel->name};
    for (size_t i = 0, count = 1; i < 3 && !module->image_count; i++)
        if (files[i])
            strings[count++] = files[i];
    struct fp_answer answer = fp_ask((struct fp_message){FP_ASK_KERNEL, .code = {target, module->number}}, strings);
    for (size_t i = 0; i < 3; i++)
        free(files[i]);
    return answer;
}

/* PTX from a toolkit newer than the driver seldom needs what is new. The text starts with ".version X.Y". */
static bool lower_version(char *text)
{
    char *major = text + strlen(".version "), *minor = major + 2;
    if (major[1] != '.' || (*major <= '7' && *minor == '0'))
        return false;
    *major -= *minor == '0';
    *minor = *minor == '0' ? '9' : *minor - 1;
    return true;
}

static char *load(struct fp_traced *traced, const char *name, char *text)
{
    char log[LOG_BYTES] = "";
    CUresult result;
    do {
        unsigned options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
        void *values[] = {log, (void *)(sizeof log - 1)};
        result = FP_CU(cuModuleLoadDataEx, &traced->module, text, 2, options, values);
    } while (result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION && lower_version(text));
    if (result)
        traced->module = NULL;
    else
        result = FP_CU(cuModuleGetFunction, &traced->function, traced->module, name);
    log[strcspn(log, "\n")] = 0;
    return result ? fp_text("the driver rejected its rewritten form (%s%s%s)", fp_error_name(result), *log ? ": " : "",
                            log)
                  : NULL;
}

static bool find_variable(const struct fp_module *module, const char *name, uint64_t *found)
{
    CUdeviceptr address;
    size_t size;
    unsigned managed = 0;
    if (module->owner == FP_MODULE ? FP_CU(cuModuleGetGlobal_v2, &address, &size, module->handle, name)
                                   : FP_CU(cuLibraryGetManaged, &address, &size, module->handle, name) &&
                                         FP_CU(cuLibraryGetGlobal, &address, &size, module->handle, name))
        return false;
    FP_CU(cuPointerGetAttribute, &managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, address);
    fp_note_alloc(address, size, managed ? FP_MEMORY_MANAGED : FP_MEMORY_DEVICE, name);
    *found = address;
    return true;
}

static char *set_control(const struct fp_traced *traced, const struct fp_control *control, size_t size)
{
    CUdeviceptr address;
    size_t room;
    CUresult result = FP_CU(cuModuleGetGlobal_v2, &address, &room, traced->module, FP_CONTROL_NAME);
    result = result ? result : fp_upload(traced->context, address, control, size);
    return result ? fp_text("its rewritten form could not be set up (%s)", fp_error_name(result)) : NULL;
}

/* `names` are those of its variables, and its text follows them. */
static char *install(struct fp_traced *traced, const struct fp_kernel *kernel, char *names, uint32_t count)
{
    const struct fp_gpu_context *context = traced->context;
    const struct fp_session_page *session = fp_session();
    size_t size = sizeof(struct fp_control) + count * sizeof(uint64_t);
    struct fp_control *control = session ? malloc(size) : NULL;
    if (!control)
        return fp_text("there was no memory left");
    *control = (struct fp_control){context->counters, context->ring_address, context->slots - 1, session->sample_limit};
    char *failure = NULL;
    for (uint32_t i = 0; i < count && !failure; i++, names += strlen(names) + 1)
        if (!find_variable(kernel->module, names, &control->variables[i]))
            failure = fp_text("the driver does not say where its variable %s is", names);
    failure = failure ? failure : load(traced, kernel->name, names);
    failure = failure ? failure : set_control(traced, control, size);
    free(control);
    return failure;
}

/* `names` are those of its variables, and the tables of its plan follow them up to the end of the answer. */
static char *install_direct(struct fp_traced *traced, const struct fp_kernel *kernel, CUfunction original, char *names,
                            const struct fp_answer *answer)
{
    struct fp_gpu_context *context = traced->context;
    const struct fp_session_page *session = fp_session();
    if (!session)
        return fp_text("the recording has stopped");
    for (uint32_t i = 0; i < answer->reply.variable_count; i++, names += strlen(names) + 1)
        find_variable(kernel->module, names, &(uint64_t){0});
    /* At the start of the answer's bytes the tables are aligned. */
    size_t size = (size_t)(answer->bytes + answer->reply.size - names), table_bytes = size - answer->reply.site_count;
    struct fp_direct_plan plan = {.ring = context->ring,
                                  .next_position = &context->next_position,
                                  .slot_mask = context->slots - 1,
                                  .sample_limit = session->sample_limit,
                                  .sites_of = memmove(answer->bytes, names, size),
                                  .site_flags = (uint8_t *)answer->bytes + table_bytes,
                                  .symbol_count = (uint32_t)(table_bytes / sizeof *plan.sites_of),
                                  .site_count = answer->reply.site_count};
    CUresult result = (CUresult)fp_driver.direct_function(original, &plan, (void **)&traced->function);
    return result ? fp_text("the emulator cannot record it (%s)", fp_error_name(result)) : NULL;
}

static char *take_answer(struct fp_traced *traced, const struct fp_kernel *kernel, CUfunction original,
                         const struct fp_answer *answer)
{
    const struct fp_reply *reply = &answer->reply;
    if (!reply->number)
        return fp_text("%s", answer->bytes ? answer->bytes : "the recording has stopped");
    size_t parameter_bytes = reply->parameter_count * sizeof *traced->parameters;
    traced->number = reply->number;
    traced->traits = reply->traits;
    traced->parameter_count = reply->parameter_count;
    traced->parameters = malloc(parameter_bytes + 1);
    const char *obstacle = traced->traits & FP_KERNEL_UNWANTED ? "it is in none of the source files"
                           : traced->parameters                ? fp_open_ring(traced->context)
                                                               : "there was no memory left";
    if (obstacle)
        return fp_text("%s", obstacle);
    memcpy(traced->parameters, answer->bytes, parameter_bytes);
    char *names = answer->bytes + parameter_bytes;
    return fp_is_direct() ? install_direct(traced, kernel, original, names, answer)
                          : install(traced, kernel, names, reply->variable_count);
}

static char *prepare(struct fp_traced *traced, const struct fp_kernel *kernel, struct fp_gpu_context *context,
                     CUfunction original)
{
    int virtual_sm = 0;
    uint32_t sm = fp_sm_of(context->device);
    if (sm < LOWEST_SM)
        return fp_text("its GPU is sm_%u, and recording needs sm_%d or later", sm, LOWEST_SM);
    if (original)
        FP_CU(cuFuncGetAttribute, &virtual_sm, CU_FUNC_ATTRIBUTE_PTX_VERSION, original);
    struct fp_answer answer = ask_kernel(kernel, (struct fp_gpu_target){virtual_sm ? (uint32_t)virtual_sm : sm, sm});
    /* Otherwise these calls would break a capture that another thread has under way. */
    unsigned mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    FP_CU(cuThreadExchangeStreamCaptureMode, &mode);
    char *failure = take_answer(traced, kernel, original, &answer);
    FP_CU(cuThreadExchangeStreamCaptureMode, &mode);
    free(answer.bytes);
    return failure;
}

static struct fp_traced *find(const struct fp_kernel *kernel, const struct fp_gpu_context *context)
{
    struct fp_traced *traced = __atomic_load_n(&kernel->traced, __ATOMIC_ACQUIRE);
    while (traced && traced->context != context)
        traced = traced->next;
    return traced;
}

const struct fp_traced *fp_traced_of(struct fp_kernel *kernel, CUfunction original)
{
    struct fp_gpu_context *context = fp_context_of(NULL);
    struct fp_traced *traced = find(kernel, context);
    if (traced || !context)
        return traced;
    pthread_mutex_lock(&loading);
    if (!(traced = find(kernel, context)) && (traced = malloc(sizeof *traced))) {
        *traced = (struct fp_traced){.context = context, .next = kernel->traced};
        traced->failure = prepare(traced, kernel, context, original);
        __atomic_store_n(&kernel->traced, traced, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&loading);
    return traced;
}

void fp_drop_traced(struct fp_kernel *kernel)
{
    for (struct fp_traced *traced = kernel->traced, *next; traced; traced = next) {
        if (traced->module && !traced->context->ended) {
            bool entered = fp_enter(traced->context->handle);
            FP_CU(cuModuleUnload, traced->module);
            fp_leave(entered);
        }
        next = traced->next;
        fp_text_free(traced->failure);
        free(traced->parameters);
        free(traced);
    }
    kernel->traced = NULL;
}

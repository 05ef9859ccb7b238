#include "lib/tracer/preload/traced.h"

#include "lib/tracer/key.h"
#include "lib/tracer/preload/loading.h"
#include "lib/tracer/preload/memory.h"
#include "lib/tracer/preload/text.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { LOWEST_SM = 70 };

/* Loading can take seconds, so it has a lock of its own. */
static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;

static char *file_holding(const void *address)
{
    Dl_info info;
    return address && dladdr(address, &info) && info.dli_fname ? realpath(info.dli_fname, NULL) : NULL;
}

static uint32_t ask_module(const struct fp_module *module, struct fp_gpu_target target)
{
    struct fp_message question = {FP_ASK_MODULE, .code.target = target};
    for (size_t i = 0; i < module->image_count; i++)
        fp_key_add(&question.code.key, module->images[i].at, module->images[i].size);
    struct fp_answer answer = fp_ask(question, NULL);
    free(answer.bytes);
    return answer.reply.number;
}

static struct fp_answer ask_kernel(const struct fp_kernel *kernel, struct fp_gpu_target target)
{
    struct fp_module *module = kernel->module;
    if (module->image_count && (!module->number || memcmp(&module->target, &target, sizeof target) != 0)) {
        module->number = ask_module(module, target);
        module->target = target;
    }
    const char *strings[5] = {kernel->name};
    char *files[3] = {NULL};
    for (size_t i = 0, count = 1; i < 3 && !module->image_count; i++)
        if ((files[i] = i < 2 ? file_holding(kernel->hints[i]) : realpath("/proc/self/exe", NULL)))
            strings[count++] = files[i];
    struct fp_message question = {FP_ASK_KERNEL, .code = {.target = target, .module = module->number}};
    struct fp_answer answer = fp_ask(question, strings);
    if (answer.reply.wants_images) {
        free(answer.bytes);
        question.code.sent_images = true;
        answer = fp_ask_with_images(question, strings, module->images, module->image_count);
    }
    for (size_t i = 0; i < 3; i++)
        free(files[i]);
    return answer;
}

static bool find_variable(const struct fp_module *module, const char *name, uint64_t *found)
{
    CUdeviceptr address;
    size_t size;
    if (module->owner == FP_MODULE ? FP_CU(cuModuleGetGlobal_v2, &address, &size, module->handle, name)
                                   : FP_CU(cuLibraryGetManaged, &address, &size, module->handle, name) &&
                                         FP_CU(cuLibraryGetGlobal, &address, &size, module->handle, name))
        return false;
    fp_note_alloc(address, size, fp_is_managed(address) ? FP_MEMORY_MANAGED : FP_MEMORY_DEVICE, name);
    *found = address;
    return true;
}

/* Fills in the control block, and finds the text after the variables' names. The emulator needs no addresses. */
static char *read_variables(struct fp_traced *traced, const struct fp_module *module, uint32_t count)
{
    const struct fp_gpu_context *context = traced->context;
    const struct fp_session_page *session = fp_session();
    traced->control_bytes = sizeof *traced->control + count * sizeof(uint64_t);
    if (!session || !(traced->control = malloc(traced->control_bytes)))
        return fp_text(session ? "there was no memory left" : "the recording has stopped");
    *traced->control =
        (struct fp_control){context->counters, context->ring_address, context->slots - 1, session->sample_limit};
    for (uint32_t i = 0; i < count; i++, traced->text += strlen(traced->text) + 1)
        if (!find_variable(module, traced->text, &traced->control->variables[i]) && !fp_is_direct())
            return fp_text("the driver does not say where its variable %s is", traced->text);
    return NULL;
}

/* The tables of its plan are where a rewritten kernel's text would be. */
static char *ask_emulator(struct fp_traced *traced, CUfunction original, const struct fp_reply *reply)
{
    struct fp_gpu_context *context = traced->context;
    size_t size = (size_t)((char *)traced->parameters + reply->size - traced->text),
           table_bytes = size - reply->site_count;
    /* The place of the variables' names is aligned. */
    void *tables = memmove(traced->parameters + traced->parameter_count, traced->text, size);
    struct fp_direct_plan plan = {.ring = context->ring,
                                  .next_position = &context->next_position,
                                  .slot_mask = traced->control->slot_mask,
                                  .sample_limit = traced->control->sample_limit,
                                  .sites_of = tables,
                                  .site_flags = (uint8_t *)tables + table_bytes,
                                  .symbol_count = (uint32_t)(table_bytes / sizeof *plan.sites_of),
                                  .site_count = reply->site_count};
    CUresult result =
        (traced->compiled = calloc(1, sizeof *traced->compiled))
            ? (CUresult)fp_driver.fencepostDirectFunction(original, &plan, (void **)&traced->compiled->function)
            : CUDA_ERROR_OUT_OF_MEMORY;
    return result ? fp_text("the emulator cannot record it (%s)", fp_error_name(result)) : NULL;
}

/* The assembler aligns a parameter's address in the constant bank, which may leave its offset unaligned. */
static void correct_offsets(struct fp_traced *traced, CUfunction original)
{
    size_t offset, size;
    for (uint32_t i = 0; original && i < traced->parameter_count; i++)
        if (FP_CU(cuFuncGetParamInfo, original, i, &offset, &size) == CUDA_SUCCESS)
            traced->parameters[i].first = (uint32_t)offset;
}

static char *take_answer(struct fp_traced *traced, const struct fp_kernel *kernel, CUfunction original,
                         const struct fp_answer *answer)
{
    const struct fp_reply *reply = &answer->reply;
    traced->parameters = (void *)answer->bytes;
    if (!reply->number || !answer->bytes)
        return fp_text("%s", answer->bytes ? answer->bytes : "the recording has stopped");
    traced->number = reply->number;
    traced->traits = reply->traits;
    traced->parameter_count = reply->parameter_count;
    traced->text = (char *)(traced->parameters + traced->parameter_count);
    correct_offsets(traced, original);
    const char *obstacle =
        traced->traits & FP_KERNEL_UNWANTED ? "it is in none of the source files" : fp_open_ring(traced->context);
    char *failure = obstacle ? fp_text("%s", obstacle) : read_variables(traced, kernel->module, reply->variable_count);
    return failure || !traced->control || !fp_is_direct() ? failure : ask_emulator(traced, original, reply);
}

/* Otherwise the tracer's calls would break a capture that another thread has under way. Twice is as before. */
static void swap_capture_mode(unsigned *mode)
{
    FP_CU(cuThreadExchangeStreamCaptureMode, mode);
}

static char *prepare(struct fp_traced *traced, const struct fp_kernel *kernel, CUfunction original)
{
    uint32_t sm = fp_sm_of(traced->context->device);
    if (sm < LOWEST_SM)
        return fp_text("its GPU is sm_%u, and recording needs sm_%d or later", sm, LOWEST_SM);
    uint32_t virtual_sm = (uint32_t)fp_function_attribute(original, CU_FUNC_ATTRIBUTE_PTX_VERSION);
    struct fp_answer answer = ask_kernel(kernel, (struct fp_gpu_target){virtual_sm ? virtual_sm : sm, sm});
    unsigned mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    swap_capture_mode(&mode);
    char *failure = take_answer(traced, kernel, original, &answer);
    swap_capture_mode(&mode);
    return failure;
}

static struct fp_traced *find(const struct fp_kernel *kernel, const struct fp_gpu_context *context)
{
    struct fp_traced *traced = __atomic_load_n(&kernel->traced, __ATOMIC_ACQUIRE);
    while (traced && traced->context != context)
        traced = traced->next;
    return traced;
}

struct fp_traced *fp_traced_of(struct fp_kernel *kernel, CUfunction original)
{
    struct fp_gpu_context *context = fp_context_of(NULL);
    struct fp_traced *traced = find(kernel, context);
    if (traced || !context)
        return traced;
    pthread_mutex_lock(&loading);
    if (!(traced = find(kernel, context)) && (traced = malloc(sizeof *traced))) {
        *traced = (struct fp_traced){.context = context, .next = kernel->traced};
        traced->failure = prepare(traced, kernel, original);
        __atomic_store_n(&kernel->traced, traced, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&loading);
    return traced;
}

static const struct fp_compiled *find_compiled(const struct fp_traced *traced, unsigned registers)
{
    const struct fp_compiled *compiled = __atomic_load_n(&traced->compiled, __ATOMIC_ACQUIRE);
    while (compiled && compiled->registers > registers)
        compiled = compiled->older;
    return compiled;
}

static void compile(struct fp_traced *traced, const char *name, unsigned registers)
{
    struct fp_compiled made = {.older = traced->compiled};
    unsigned mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    swap_capture_mode(&mode);
    char *failure = fp_load_rewritten(traced->text, name, registers, &made.module, &made.function);
    failure = failure ? failure : fp_set_control(traced->context, made.module, traced->control, traced->control_bytes);
    swap_capture_mode(&mode);
    struct fp_compiled *compiled = failure ? NULL : malloc(sizeof *compiled);
    if (!compiled) {
        __atomic_store_n(&traced->failure, failure ? failure : fp_text("there was no memory left"), __ATOMIC_RELEASE);
        return;
    }
    unsigned used = (unsigned)fp_function_attribute(made.function, CU_FUNC_ATTRIBUTE_NUM_REGS);
    made.registers = used && used < registers ? used : registers;
    *compiled = made;
    __atomic_store_n(&traced->compiled, compiled, __ATOMIC_RELEASE);
}

const char *fp_traced_function(struct fp_traced *traced, const char *name, unsigned registers, CUfunction *function)
{
    const struct fp_compiled *compiled = find_compiled(traced, registers);
    const char *obstacle = compiled ? NULL : fp_await_safe_loading();
    if (!compiled && !obstacle) {
        pthread_mutex_lock(&loading);
        if (!traced->failure && !find_compiled(traced, registers))
            compile(traced, name, registers);
        compiled = find_compiled(traced, registers);
        obstacle = traced->failure;
        pthread_mutex_unlock(&loading);
    }
    *function = compiled ? compiled->function : NULL;
    return compiled ? NULL : obstacle;
}

static void free_traced(struct fp_traced *traced)
{
    bool entered = !traced->context->ended && fp_enter(traced->context->handle);
    for (struct fp_compiled *compiled = traced->compiled, *older; compiled; compiled = older) {
        if (compiled->module && !traced->context->ended)
            FP_CU(cuModuleUnload, compiled->module);
        older = compiled->older;
        free(compiled);
    }
    fp_leave(entered);
    fp_text_free(traced->failure);
    free(traced->parameters);
    free(traced->control);
    free(traced);
}

void fp_unload_traced(void *handle)
{
    for (struct fp_kernel *kernel = fp_forget_module(handle); kernel; kernel = kernel->sibling)
        while (kernel->traced) {
            struct fp_traced *traced = kernel->traced;
            kernel->traced = traced->next;
            free_traced(traced);
        }
}

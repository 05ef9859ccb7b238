#include "lib/tracer/preload/loading.h"

#include "lib/tracer/preload/channel.h"
#include "lib/tracer/preload/text.h"

#include <stdio.h>
#include <string.h>

enum { LOG_BYTES = 512, MOST_QUIET_MS = 2000, MOST_MS = 60000 };

const char *fp_await_safe_loading(void)
{
    static _Atomic uint64_t gave_up_at = UINT64_MAX;
    const struct fp_session_page *session = fp_session();
    if (!session)
        return "the recording has stopped";
    /* Once this has been answered, the page counts all earlier launches. */
    fp_ask_nothing();
    uint64_t ended = session->polling_ended, progress = session->progress;
    for (unsigned ms = 0, quiet_ms = 0; session->polling_ended < session->polling_begun && !session->stopped;
         ms++, quiet_ms++) {
        if (session->polling_ended == gave_up_at || quiet_ms == MOST_QUIET_MS || ms == MOST_MS) {
            gave_up_at = ended;
            return "a running kernel may be waiting for it, and then loading its rewritten form would hang; load it "
                   "before that kernel starts, as CUDA_MODULE_LOADING=EAGER or cudaFuncGetAttributes does";
        }
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
        quiet_ms = session->progress == progress ? quiet_ms : 0;
        progress = session->progress;
        ended = session->polling_ended;
    }
    return NULL;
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

static void limit_registers(char *text, unsigned registers)
{
    char digits[sizeof "255"], *limit = strstr(text, FP_REGISTER_LIMIT);
    snprintf(digits, sizeof digits, "%3u", registers % (FP_MAX_REGISTERS + 1));
    if (limit)
        memcpy(limit + strlen(FP_REGISTER_LIMIT), digits, sizeof digits - 1);
}

char *fp_load_rewritten(char *text, const char *name, unsigned registers, CUmodule *module, CUfunction *function)
{
    char log[LOG_BYTES] = "";
    CUresult result;
    limit_registers(text, registers);
    fp_say((struct fp_message){.type = FP_SAY_COMPILING}, name, NULL);
    do {
        unsigned options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
        void *values[] = {log, (void *)(sizeof log - 1)};
        result = FP_CU(cuModuleLoadDataEx, module, text, 2, options, values);
    } while (result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION && lower_version(text));
    result = result ? result : FP_CU(cuModuleGetFunction, function, *module, name);
    fp_say((struct fp_message){.type = FP_SAY_COMPILING}, NULL, NULL);
    log[strcspn(log, "\n")] = 0;
    return result ? fp_text("the driver rejected its rewritten form (%s%s%s)", fp_error_name(result), *log ? ": " : "",
                            log)
                  : NULL;
}

char *fp_set_control(const struct fp_gpu_context *context, CUmodule module, const struct fp_control *control,
                     size_t size)
{
    CUdeviceptr address;
    size_t room;
    CUresult result = FP_CU(cuModuleGetGlobal_v2, &address, &room, module, FP_CONTROL_NAME);
    result = result ? result : fp_upload(context, address, control, size);
    return result ? fp_text("its rewritten form could not be set up (%s)", fp_error_name(result)) : NULL;
}

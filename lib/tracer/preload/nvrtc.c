#include "lib/tracer/preload/nvrtc.h"

#include "lib/tracer/preload/driver.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { NVRTC_ERROR_INTERNAL_ERROR = 11 };

typedef int compiler(void *program, int count, const char *const *options);
FP_EXPORT compiler nvrtcCompileProgram;

static compiler *_Atomic looked_up;

static bool has_lines(int count, const char *const *options)
{
    static const char *const flags[] = {"-lineinfo", "--generate-line-info", "-G", "--device-debug"};
    for (int i = 0; i < count; i++)
        for (size_t n = 0; n < sizeof flags / sizeof *flags; n++)
            if (options[i] && strcmp(options[i], flags[n]) == 0)
                return true;
    return false;
}

static int compile(compiler *real, void *program, int count, const char *const *options)
{
    bool adds = count >= 0 && (options || !count) && !has_lines(count, options);
    const char **longer = adds ? calloc((size_t)count + 1, sizeof *longer) : NULL;
    if (!longer)
        return real(program, count, options);
    for (int i = 0; i < count; i++)
        longer[i] = options[i];
    longer[count] = "-lineinfo";
    int result = real(program, count + 1, longer);
    free(longer);
    return result;
}

static int compile_looked_up(void *program, int count, const char *const *options)
{
    return compile(looked_up, program, count, options);
}

/* A process may load several versions of NVRTC. Only the first that it looks up gets a stand-in. */
void *fp_find_compiler(void *handle)
{
    void *found = fp_real_dlsym(handle, "nvrtcCompileProgram");
    if (found == (void *)nvrtcCompileProgram)
        found = fp_real_dlsym(RTLD_NEXT, "nvrtcCompileProgram");
    compiler *first = NULL;
    bool is_first =
        found && (atomic_compare_exchange_strong(&looked_up, &first, (compiler *)found) || (void *)first == found);
    return is_first ? (void *)compile_looked_up : found;
}

static compiler *compiler_in(const char *path)
{
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    compiler *found = library ? (compiler *)fp_real_dlsym(library, "nvrtcCompileProgram") : NULL;
    if (library)
        dlclose(library);
    return found == nvrtcCompileProgram ? NULL : found;
}

/* For a caller that is linked to NVRTC. That may be out of everyone else's sight, as in a Python extension. */
int nvrtcCompileProgram(void *program, int count, const char *const *options)
{
    static const char *const usual[] = {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2"};
    Dl_info caller;
    compiler *real = dladdr(__builtin_return_address(0), &caller) ? compiler_in(caller.dli_fname) : NULL;
    if (!real)
        real = (compiler *)fp_real_dlsym(RTLD_NEXT, "nvrtcCompileProgram");
    for (size_t i = 0; !real && i < sizeof usual / sizeof *usual; i++)
        real = compiler_in(usual[i]);
    return real ? compile(real, program, count, options) : NVRTC_ERROR_INTERNAL_ERROR;
}

#include "lib/ptx/paths.h"

#include "lib/support/memory.h"

#include <fnmatch.h>
#include <unistd.h>

#define INCLUDE "include/"

/* Compilers write bytes outside ASCII as octal escapes. */
static char *unquote(const struct fp_token *string)
{
    char *path = fp_alloc(string->size, 1), *to = path;
    for (const char *from = string->at + 1, *end = string->at + string->size - 1; from < end; to++) {
        from += *from == '\\';
        if (from[-1] == '\\' && end - from >= 3 && strspn(from, "01234567") >= 3) {
            *to = (char)((from[0] - '0') << 6 | (from[1] - '0') << 3 | (from[2] - '0'));
            from += 3;
        } else {
            *to = *from++;
        }
    }
    return path;
}

/* The program may have been built on another machine, so the usual places count without a look at the disk. */
static bool is_toolkit_folder(const char *path, const char *include)
{
    static const char *const usual[] = {"*/targets/*-linux/", "/usr/local/cuda*/", "/opt/cuda*/", "*/nvidia/hpc_sdk/*/",
                                        "*-packages/nvidia/*/"};
    char *root = fp_format("%.*s", (int)(include - path), path),
         *header = fp_format("%s" INCLUDE "cuda_runtime.h", root);
    bool found = false;
    for (size_t i = 0; i < FP_COUNT(usual); i++)
        found |= fnmatch(usual[i], root, 0) == 0;
    found = found || access(header, F_OK) == 0;
    free(root);
    free(header);
    return found;
}

char *fp_trace_path(const struct fp_token *string)
{
    char *path = unquote(string), *named = NULL;
    if (strncmp(path, INCLUDE, strlen(INCLUDE)) == 0)
        named = fp_format("./%s", path);
    for (const char *slash = path; !named && strlen(path) < 4096 && (slash = strstr(slash, "/" INCLUDE)); slash++)
        if (is_toolkit_folder(path, slash + 1))
            named = fp_copy_string(slash + 1);
    if (!named)
        return path;
    free(path);
    return named;
}

/* An audit library for the dynamic linker (LD_AUDIT). However a program asks for NVIDIA's driver or shared runtime, by
 * name, through a run path or by a whole path, it gets the emulator's, which lie beside this file. */
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

static const struct {
    const char *asked, *given;
} libraries[] = {
    {"libcuda.so", "libcuda.so.1"}, {"libcudart.so.12", "libcudart.so.12"}, {"libcudart.so.13", "libcudart.so.13"}};

/* The name of ours that stands in for a file, whose name may go on with more of its version. */
static const char *stand_in_for(const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++) {
        size_t length = strlen(libraries[i].asked);
        if (strncmp(name, libraries[i].asked, length) == 0 && (!name[length] || name[length] == '.'))
            return libraries[i].given;
    }
    return NULL;
}

EXPORTED unsigned la_version(unsigned version)
{
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

/* The linker holds its lock, and copies the result before it asks again. */
EXPORTED char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag)
{
    static char path[PATH_MAX + NAME_MAX];
    (void)cookie;
    (void)flag;
    const char *given = stand_in_for(name);
    /* libcudart.so is a link, and what it leads to tells the version. */
    if (!given && strstr(name, "/libcudart.so") && realpath(name, path))
        given = stand_in_for(path);
    Dl_info self;
    if (!given || !dladdr(path, &self) || !realpath(self.dli_fname, path))
        return (char *)name;
    snprintf(strrchr(path, '/') + 1, NAME_MAX, "%s", given);
    return path;
}

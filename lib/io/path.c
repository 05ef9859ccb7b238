#include "lib/io/path.h"

#include "lib/support/memory.h"

#include <fnmatch.h>
#include <libgen.h>

char *fp_path_in(const char *folder, const char *name)
{
    return fp_format("%s%s%s", folder, fp_name_matches("*/", folder) ? "" : "/", name);
}

char *fp_path_beside(const char *path, const char *name)
{
    char *copy = fp_copy_string(path), *joined = fp_path_in(dirname(copy), name);
    free(copy);
    return joined;
}

bool fp_name_matches(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

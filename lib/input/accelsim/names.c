#include "lib/input/accelsim/names.h"

#include "lib/io/path.h"

#include <dirent.h>
#include <errno.h>

/* Returns whether it was in the set already. */
static bool add_to(struct fp_interner *set, const char *text, size_t length)
{
    size_t known = set->items.count;
    return fp_intern(set, text, length) < known;
}

/* The length of a kernel file's name without the ending that tells its form. */
static size_t stem_length(const char *name)
{
    const char *dot = strchr(name, '.');
    while (dot && !fp_name_matches(FP_SASS_KERNEL_ENDING, dot))
        dot = strchr(dot + 1, '.');
    return dot ? (size_t)(dot - name) : strlen(name);
}

/* Returns whether a file of the name's context was covered before. Older tracers name no context. */
static bool cover_context(struct fp_interner *contexts, const char *name)
{
    const char *end = name + stem_length(name), *handle = strstr(name, "-ctx_");
    return add_to(contexts, handle, handle && handle < end ? (size_t)(end - handle) : 0);
}

static bool cover_launch(struct fp_sass_import *import, const char *path)
{
    char *folder = fp_path_beside(path, "."), *real = realpath(folder, NULL);
    char *key = fp_format("%s/%.*s", real ? real : folder, (int)stem_length(basename(path)), basename(path));
    bool known = add_to(&import->covered, key, strlen(key));
    free(key);
    free(real);
    free(folder);
    return known;
}

bool fp_sass_cover(struct fp_sass_import *import, const char *path)
{
    cover_context(&import->contexts, basename(path));
    return cover_launch(import, path);
}

static bool is_in_covered_context(const struct fp_sass_import *import, const char *name)
{
    struct fp_interner contexts = {0};
    FP_EACH (context, import->contexts.items)
        fp_intern(&contexts, context->bytes, context->size);
    bool covered = cover_context(&contexts, name);
    fp_interner_free(&contexts);
    return covered;
}

static int is_kernel_file(const struct dirent *entry)
{
    return fp_name_matches("[!.]*" FP_SASS_KERNEL_ENDING, entry->d_name);
}

bool fp_sass_name_uncovered(struct fp_sass_import *import, const char *folder, enum fp_sass_contexts contexts,
                            struct fp_error *err)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_kernel_file, versionsort);
    if (count < 0)
        return fp_sass_gap(import, FP_NO_LAUNCH, err, "%s: cannot look for other kernel files: %s", folder,
                           strerror(errno));
    bool ok = true;
    for (int i = 0; i < count; i++) {
        char *path = fp_path_in(folder, entries[i]->d_name);
        if (ok && (contexts == FP_SASS_ALL_CONTEXTS || is_in_covered_context(import, entries[i]->d_name)) &&
            !cover_launch(import, path))
            ok = fp_sass_gap(import, FP_NO_LAUNCH, err,
                             "%s was not read, because no list names it; add it to the list, or analyze it by itself",
                             path);
        free(path);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

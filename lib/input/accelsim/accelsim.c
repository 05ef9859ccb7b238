#include "lib/input/accelsim/accelsim.h"

#include "lib/input/accelsim/list.h"
#include "lib/input/accelsim/names.h"
#include "lib/io/digits.h"
#include "lib/io/path.h"

#include <dirent.h>
#include <errno.h>

/* The first line that is neither blank nor a comment. */
static const char *first_line(const struct fp_source *source)
{
    const char *at = source->head;
    while (*(at += strspn(at, " \t\r\n")) == '#')
        at += strcspn(at, "\n");
    return at;
}

bool fp_accelsim_recognizes(const struct fp_source *source)
{
    return fp_name_matches("@(-kernel |kernel-|Memcpy|cudaMalloc,)*", first_line(source)) ||
           (*first_line(source) && fp_name_matches("?(*/)@(kernelslist*|*" FP_SASS_KERNEL_ENDING ")", source->name));
}

static bool is_list(const struct fp_source *source)
{
    return *first_line(source) != '-' && !fp_name_matches("*" FP_SASS_KERNEL_ENDING, source->name);
}

bool fp_accelsim_read(struct fp_source *source, struct fp_writer *writer, struct fp_error *err)
{
    struct fp_sass_import import = {.writer = writer};
    bool ok = is_list(source) ? fp_sass_read_list(&import, source, err) : fp_sass_read_file(&import, source, "", err);
    /* A list of another name is the user's own choice of launches. */
    if (ok && is_list(source) && fp_name_matches("kernelslist*", basename(source->name))) {
        char *folder = fp_path_beside(source->name, "");
        ok = fp_sass_name_uncovered(&import, folder, FP_SASS_COVERED_CONTEXTS, err);
        free(folder);
    }
    return fp_sass_finish(&import, ok, source->name, err);
}

/* Each list is one CUDA context. Later ones get a default stream of their own, named by the context's handle. */
static bool begin_context(struct fp_sass_import *import, const char *list_name, struct fp_error *err)
{
    const char *handle = strstr(list_name, "_ctx_");
    if (!import->launches)
        return true;
    if (!handle || !fp_scan_integer(handle + strlen("_ctx_"), &import->default_stream))
        import->default_stream = 0;
    return fp_sass_event(import, &(struct fp_event){FP_EVENT_DEVICE_SYNC, .sync.device = FP_ALL_DEVICES}, err);
}

static bool read_entry(struct fp_sass_import *import, const char *path, struct fp_error *err)
{
    int fd = fp_open_path(path, err);
    if (fd < 0)
        return false;
    struct fp_source source;
    bool ok = fp_source_open(&source, fd, path, err) &&
              (fp_name_matches("kernelslist*", basename(path))
                   ? begin_context(import, basename(path), err) && fp_sass_read_list(import, &source, err)
                   : fp_sass_read_file(import, &source, "", err));
    fp_source_close(&source);
    return ok;
}

static bool read_entries(const char *folder, struct dirent **entries, int count, struct fp_writer *writer,
                         struct fp_error *err)
{
    /* The first kind that the folder has is read: a folder often keeps one run in several forms. */
    static const char *const kinds[] = {"kernelslist?(_ctx_*([!.])).g" FP_SASS_COMPRESSED,
                                        "kernelslist?(_ctx_*([!.]))" FP_SASS_COMPRESSED,
                                        "kernel*" FP_SASS_KERNEL_ENDING};
    struct fp_sass_import import = {.writer = writer};
    bool ok = true, found = false;
    for (size_t kind = 0; kind < FP_COUNT(kinds) && !found; kind++) {
        for (int i = 0; ok && i < count; i++) {
            if (!fp_name_matches(kinds[kind], entries[i]->d_name))
                continue;
            char *path = fp_path_in(folder, entries[i]->d_name);
            ok = fp_sass_cover(&import, path) || read_entry(&import, path, err);
            found = true;
            free(path);
        }
    }
    if (!found)
        ok =
            fp_fail(err, "%s: a folder, but not of Accel-Sim traces: it has no kernelslist and no kernel file", folder);
    ok = ok && fp_sass_name_uncovered(&import, folder, FP_SASS_ALL_CONTEXTS, err);
    return fp_sass_finish(&import, ok, folder, err);
}

bool fp_accelsim_read_folder(const char *folder, struct fp_writer *writer, struct fp_error *err)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, versionsort);
    if (count < 0)
        return fp_fail(err, "%s: %s", folder, strerror(errno));
    bool ok = read_entries(folder, entries, count, writer, err);
    while (count)
        free(entries[--count]);
    free(entries);
    return ok;
}

#include "lib/input/accelsim/accelsim.h"

#include "lib/input/accelsim/list.h"
#include "lib/io/digits.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>

#define COMPRESSED "?(.xz|.zst|.gz)"

static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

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
    return matches("@(-kernel |kernel-|Memcpy|cudaMalloc,)*", first_line(source)) ||
           (*first_line(source) && matches("?(*/)@(kernelslist*|*.trace?(g|z)" COMPRESSED ")", source->name));
}

static bool is_list(const struct fp_source *source)
{
    return *first_line(source) != '-' && !matches("*.trace?(g|z)" COMPRESSED, source->name);
}

bool fp_accelsim_read(struct fp_source *source, struct fp_writer *writer, struct fp_error *err)
{
    struct fp_sass_import import = {.writer = writer};
    bool ok = is_list(source) ? fp_sass_read_list(&import, source, err) : fp_sass_read_file(&import, source, "", err);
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

static bool read_entry(struct fp_sass_import *import, const char *folder, const char *name, struct fp_error *err)
{
    char *path = fp_format("%s%s%s", folder, matches("*/", folder) ? "" : "/", name);
    int fd = fp_open_path(path, err);
    bool ok = fd >= 0;
    if (ok) {
        struct fp_source source;
        ok =
            fp_source_open(&source, fd, path, err) &&
            (matches("kernelslist*", name) ? begin_context(import, name, err) && fp_sass_read_list(import, &source, err)
                                           : fp_sass_read_file(import, &source, "", err));
        fp_source_close(&source);
    }
    free(path);
    return ok;
}

/* Whether an entry before this one, in version order, is the same launch or list in another form. */
static bool repeats(const char *name, const char *previous)
{
    size_t stem = strcspn(name, ".");
    return previous && strcspn(previous, ".") == stem && strncmp(name, previous, stem) == 0;
}

static bool read_entries(const char *folder, struct dirent **entries, int count, struct fp_writer *writer,
                         struct fp_error *err)
{
    /* The first kind that the folder has is read: a folder often keeps one run in several forms. */
    static const char *const kinds[] = {"kernelslist?(_ctx_*([!.])).g" COMPRESSED,
                                        "kernelslist?(_ctx_*([!.]))" COMPRESSED, "kernel*.trace?(g|z)" COMPRESSED};
    struct fp_sass_import import = {.writer = writer};
    const char *previous = NULL;
    bool ok = true;
    for (size_t kind = 0; kind < FP_COUNT(kinds) && !previous; kind++) {
        for (int i = 0; ok && i < count; i++) {
            const char *name = entries[i]->d_name;
            if (matches(kinds[kind], name) && !repeats(name, previous)) {
                ok = read_entry(&import, folder, name, err);
                previous = name;
            }
        }
    }
    if (!previous)
        ok =
            fp_fail(err, "%s: a folder, but not of Accel-Sim traces: it has no kernelslist and no kernel file", folder);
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

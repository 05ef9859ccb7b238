#include "lib/render/source.h"

#include "lib/io/text.h"
#include "tracefmt/site.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>

enum { LARGEST_FILE = 64 << 20, LONGEST_LINE = 240, TAB_WIDTH = 4 };

bool fp_sources_open(const char *root, struct fp_sources *sources, struct fp_error *err)
{
    *sources = (struct fp_sources){.implied = !root};
    char *folder = fp_format("%s/", root && *root ? root : "."), *real = realpath(folder, NULL);
    int cause = errno;
    free(folder);
    if (!real)
        return !root || fp_fail(err, "source root %s: %s", root, strerror(cause));
    sources->root = fp_format("%s%s", real, real[1] ? "/" : "");
    free(real);
    return true;
}

static bool named_as_source(const char *path)
{
    static const char *const endings[] = {".cu",  ".cuh", ".c",   ".cc",  ".cpp", ".cxx", ".h",   ".hh",
                                          ".hpp", ".hxx", ".inl", ".inc", ".ipp", ".tpp", ".ptx", ".py"};
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < FP_COUNT(endings); i++)
        if (strcasecmp(ending, endings[i]) == 0)
            return true;
    return false;
}

static void split_lines(struct fp_source_file *source)
{
    for (char *line = source->text; *line;) {
        FP_PUSH(source->lines) = line;
        line += strcspn(line, "\n");
        line += *line != 0;
    }
}

/* Links and ".." are resolved before the path is held against the root. */
static void try_path(const struct fp_sources *sources, const char *folder, const char *path,
                     struct fp_source_file *source)
{
    char *joined = fp_format("%s%s", folder, path), *real = realpath(joined, NULL);
    struct stat status;
    size_t size, root_length = strlen(sources->root);
    struct fp_error ignored;
    if (real && strncmp(real, sources->root, root_length) == 0 && (!sources->implied || named_as_source(real)) &&
        stat(real, &status) == 0 && S_ISREG(status.st_mode)) {
        source->relative = fp_copy_string(real + root_length);
        if (status.st_size <= LARGEST_FILE && fp_read_text(real, &source->text, &size, &ignored))
            split_lines(source);
        else
            source->text = NULL;
    }
    free(real);
    free(joined);
}

const struct fp_source_file *fp_source_find(struct fp_sources *sources, const char *path)
{
    uint32_t number = fp_intern(&sources->paths, path, strlen(path));
    if (number < sources->files.count)
        return &sources->files.at[number];
    struct fp_source_file source = {0};
    /* A toolkit header must not be taken for a file of the user's that has its name. */
    bool whole_only = fp_frame_in_toolkit(&(struct fp_frame){.file = path});
    if (sources->root && strlen(path) < PATH_MAX) {
        try_path(sources, *path == '/' ? "" : sources->root, path, &source);
        for (const char *slash = strchr(path, '/'); slash && !source.relative && !whole_only;) {
            try_path(sources, sources->root, slash + 1, &source);
            slash = strchr(slash + 1, '/');
        }
    }
    FP_PUSH(sources->files) = source;
    return &sources->files.at[number];
}

char *fp_source_line(const struct fp_source_file *source, uint64_t number)
{
    if (!number || number > source->lines.count)
        return NULL;
    static const char ellipsis[] = " ...";
    char *copy = fp_alloc(LONGEST_LINE + TAB_WIDTH + sizeof ellipsis, 1);
    size_t length = 0;
    const char *at = source->lines.at[number - 1];
    for (; *at && *at != '\n' && length < LONGEST_LINE; at++) {
        if (*at == '\t')
            length += (size_t)snprintf(copy + length, TAB_WIDTH + 1, "%*s", (int)(TAB_WIDTH - length % TAB_WIDTH), "");
        else if (*at != '\r' || (at[1] && at[1] != '\n'))
            copy[length++] = *at;
    }
    if (*at && *at != '\n')
        memcpy(copy + length, ellipsis, sizeof ellipsis);
    return copy;
}

void fp_sources_close(struct fp_sources *sources)
{
    FP_EACH (source, sources->files) {
        free(source->relative);
        free(source->text);
        free(source->lines.at);
    }
    free(sources->files.at);
    fp_interner_free(&sources->paths);
    free(sources->root);
}

#include "lib/render/source.h"

#include "lib/io/path.h"
#include "lib/io/text.h"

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
static void try_path(const struct fp_sources *sources, const char *folder, const char *path, bool trusted,
                     struct fp_recorded_path *recorded)
{
    char *joined = fp_format("%s%s", folder, path), *real = realpath(joined, NULL);
    struct stat status;
    size_t size, root_length = strlen(sources->root);
    struct fp_error ignored;
    if (real && strncmp(real, sources->root, root_length) == 0 && (!sources->implied || named_as_source(real)) &&
        stat(real, &status) == 0 && S_ISREG(status.st_mode)) {
        struct fp_source_file source = {fp_copy_string(real + root_length), .trusted = trusted};
        if (status.st_size <= LARGEST_FILE && fp_read_text(real, &source.text, &size, &ignored))
            split_lines(&source);
        FP_PUSH(recorded->files) = source;
    }
    free(real);
    free(joined);
}

/* Whether `tail`, the end of a recorded path from another checkout, is by itself good evidence for the file of that
 * name under the root. A base name alone is not, unless the user named the root or the two checkouts have one name. */
static bool tail_is_evidence(const struct fp_sources *sources, const char *path, const char *tail)
{
    char *dropped = fp_format("/%.*s", (int)(tail - path), path);
    const char *folder = memrchr(dropped, '/', strlen(dropped) - 1);
    size_t length = strlen(folder), root_length = strlen(sources->root);
    bool same_folder = length > 2 && length <= root_length && strcmp(sources->root + root_length - length, folder) == 0;
    bool installed = fp_name_matches("*/@(site-packages|dist-packages|usr/include|usr/local/include)/*", dropped);
    free(dropped);
    return !installed && (!sources->implied || same_folder || strchr(tail, '/'));
}

static struct fp_recorded_path *look_up(struct fp_sources *sources, const struct fp_frame *frame)
{
    const char *path = frame->file;
    uint32_t number = fp_intern(&sources->numbers, path, strlen(path));
    if (number < sources->paths.count)
        return &sources->paths.at[number];
    struct fp_recorded_path recorded = {0};
    if (sources->root && strlen(path) < PATH_MAX) {
        try_path(sources, *path == '/' ? "" : sources->root, path, true, &recorded);
        /* A toolkit header must not be taken for a file of the user's that has its name. */
        bool settled = recorded.files.count || fp_frame_in_toolkit(frame);
        for (const char *slash = strchr(path, '/'); slash && !settled; slash = strchr(slash + 1, '/'))
            try_path(sources, sources->root, slash + 1, tail_is_evidence(sources, path, slash + 1), &recorded);
    }
    FP_PUSH(sources->paths) = recorded;
    return &sources->paths.at[number];
}

const struct fp_source_file *fp_source_for(struct fp_sources *sources, const struct fp_frame *frame)
{
    struct fp_recorded_path *recorded = look_up(sources, frame);
    FP_EACH (source, recorded->files) {
        if (!frame->line || frame->line > source->lines.count)
            continue;
        const char *line = source->lines.at[frame->line - 1];
        if (frame->text_hash ? fp_line_hash(line, strcspn(line, "\n")) == frame->text_hash : source->trusted) {
            source->trusted = true;
            return source;
        }
    }
    return NULL;
}

static const struct fp_source_file *first_trusted(const struct fp_recorded_path *recorded)
{
    FP_EACH (source, recorded->files)
        if (source->trusted)
            return source;
    return NULL;
}

const char *fp_source_excuse(struct fp_sources *sources, const struct fp_frame *frame)
{
    struct fp_recorded_path *recorded = look_up(sources, frame);
    if (recorded->explained || !frame->line || fp_frame_in_toolkit(frame))
        return NULL;
    recorded->explained = true;
    const struct fp_source_file *source = first_trusted(recorded);
    if (source && source->text)
        return "the file has changed since the trace was recorded";
    return sources->implied ? "the file was not found under the working directory; --source-root names another folder"
                            : "the file was not found under --source-root";
}

const char *fp_source_name(struct fp_sources *sources, const struct fp_frame *frame)
{
    const struct fp_source_file *source = fp_source_for(sources, frame);
    source = source ? source : first_trusted(look_up(sources, frame));
    size_t length = sources->root ? strlen(sources->root) : 0;
    if (source)
        return source->relative;
    return length > 1 && strncmp(frame->file, sources->root, length) == 0 ? frame->file + length : frame->file;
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
    FP_EACH (recorded, sources->paths) {
        FP_EACH (source, recorded->files) {
            free(source->relative);
            free(source->text);
            free(source->lines.at);
        }
        free(recorded->files.at);
    }
    free(sources->paths.at);
    fp_interner_free(&sources->numbers);
    free(sources->root);
}

#include "lib/input/accelsim/list.h"

#include "lib/input/accelsim/kernel.h"
#include "lib/input/accelsim/names.h"
#include "lib/input/accelsim/tracez.h"
#include "lib/io/digits.h"
#include "lib/io/inputs.h"
#include "lib/io/lines.h"
#include "lib/io/path.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <strings.h>

enum { MOST_COMMANDS = 1 << 20 };

struct command {
    uint64_t line;
    const char *file; /* or NULL, for the event */
    struct fp_event event;
};

/* The list is read whole first, so that its kernel files have the worker threads to themselves. */
struct list {
    FP_VEC(struct command) commands;
    struct fp_arena names;
};

/* `at` follows the command's name and its comma. Forks add fields after the size. */
static bool parse_range(const char *at, const char *end, uint64_t *address, uint64_t *size, struct fp_error *err)
{
    at = fp_scan_integer(at + strspn(at, " \t"), address);
    at = at ? at + strspn(at, " \t") : NULL;
    at = at && *at == ',' ? fp_scan_decimal(at + 1 + strspn(at + 1, " \t"), size) : NULL;
    return (at && (at == end || at[strspn(at, " \t")] == ',') && *address + *size >= *size) ||
           fp_fail(err, "malformed line: expected NAME,0xADDRESS,BYTES");
}

static bool is_command(const struct fp_line *line, const char *name)
{
    return strncasecmp(line->text, name, strlen(name)) == 0;
}

/* Forks add commands such as "cudaFree,0x7f00". Any other line names a file, whose path may have a comma too. */
static bool is_unknown_command(const char *line)
{
    return fp_name_matches("+([[:alnum:]_])*([ \t]),*", line) &&
           !fp_name_matches("@(kernel*|*/kernel*|*" FP_SASS_KERNEL_ENDING ")", line);
}

static bool take_line(void *context, const struct fp_line *line, void *item, struct fp_error *err)
{
    (void)item;
    struct list *list = context;
    size_t length = (size_t)(line->end - line->text);
    const char *fields = line->text + FP_MIN(strcspn(line->text, ",\n") + 1, length);
    struct command command = {.line = line->number};
    struct fp_event *event = &command.event;
    if (memchr(line->text, '\r', length) || memchr(line->text, 0, length))
        return fp_fail(err, "a list must be UTF-8 text whose lines end with LF or CRLF");
    if (is_command(line, "MemcpyHtoD") && !memchr(line->text, '/', (size_t)(fields - line->text))) {
        event->type = FP_EVENT_COPY;
        if (!parse_range(fields, line->end, &event->copy.dst, &event->copy.size, err))
            return false;
    } else if (is_command(line, "cudaMalloc,")) {
        event->type = FP_EVENT_ALLOC;
        if (!parse_range(fields, line->end, &event->alloc.address, &event->alloc.size, err))
            return false;
    } else if (*line->text == '#') {
        return true;
    } else {
        char *file = fp_arena_copy(&list->names, line->text, length + 1);
        file[length] = '\0';
        if (strchr(file, ',') && is_unknown_command(file))
            return true;
        command.file = file;
    }
    if (list->commands.count == MOST_COMMANDS)
        return fp_fail(err, "the list is over the limit of %d kernels and copies; split it", MOST_COMMANDS);
    FP_PUSH(list->commands) = command;
    return true;
}

bool fp_sass_read_file(struct fp_sass_import *import, struct fp_source *source, const char *named_at,
                       struct fp_error *err)
{
    if (!source->head_size)
        return fp_sass_gap(import, FP_NO_LAUNCH, err, "%s%s is %s", named_at, source->name,
                           source->truncated ? "cut short before its first line" : "empty");
    if (fp_sass_is_tracez(source))
        return fp_sass_read_tracez(import, source, err);
    return fp_source_check_text(source, source->head, source->head_size, err) &&
           fp_sass_read_kernel(import, source, err);
}

/* Lists go on naming files that have since been compressed or decompressed. The caller frees *path. */
static int open_named(const char *list_path, const char *file, char **path)
{
    static const char *const suffixes[] = {"", ".xz", ".zst", ".gz"};
    const char *slash = *file == '/' ? NULL : strrchr(list_path, '/'), *dot = strrchr(file, '.');
    *path = fp_format("%.*s%s", slash ? (int)(slash + 1 - list_path) : 0, list_path, file);
    int fd = open(*path, O_RDONLY | O_CLOEXEC), cause = errno, stem = (int)strlen(*path);
    for (size_t i = 1; dot && i < FP_COUNT(suffixes); i++)
        stem -= strcmp(dot, suffixes[i]) == 0 ? (int)strlen(dot) : 0;
    for (size_t i = 0; fd < 0 && i < FP_COUNT(suffixes); i++) {
        char *other = fp_format("%.*s%s", stem, *path, suffixes[i]);
        fd = open(other, O_RDONLY | O_CLOEXEC);
        free(fd < 0 ? other : *path);
        *path = fd < 0 ? *path : other;
    }
    errno = cause;
    return fd;
}

static bool read_named(struct fp_sass_import *import, const char *list_path, const struct command *command,
                       struct fp_error *err)
{
    char *path, *named_at = fp_format("%s:%" PRIu64 ": ", list_path, command->line);
    int fd = open_named(list_path, command->file, &path);
    int cause = errno;
    bool ok;
    fp_sass_cover(import, path);
    if (fd < 0) {
        ok = fp_sass_gap(import, FP_NO_LAUNCH, err, "%scannot open %s: %s", named_at, path, strerror(cause));
    } else {
        struct fp_source source;
        fp_note_input(fd);
        ok = fp_source_open(&source, fd, path, err) && fp_sass_read_file(import, &source, named_at, err);
        fp_source_close(&source);
    }
    free(path);
    free(named_at);
    return ok;
}

/* A list does not say which stream a copy was on, nor what the host waited for: nothing is taken to overlap a copy. */
static bool run_command(struct fp_sass_import *import, const char *list_path, const struct command *command,
                        struct fp_error *err)
{
    static const struct fp_event wait = {FP_EVENT_DEVICE_SYNC, .sync.device = FP_ALL_DEVICES};
    if (command->file)
        return read_named(import, list_path, command, err);
    if (command->event.type != FP_EVENT_COPY)
        return fp_sass_event(import, &command->event, err);
    return fp_sass_event(import, &wait, err) && fp_sass_event(import, &command->event, err) &&
           fp_sass_event(import, &wait, err);
}

/* A folder may have its first context's list under two names. */
static bool was_read(struct fp_sass_import *import, const struct list *list)
{
    size_t known = import->first_files.items.count;
    FP_EACH (command, list->commands)
        if (command->file)
            return fp_intern(&import->first_files, command->file, strlen(command->file)) < known;
    return false;
}

bool fp_sass_read_list(struct fp_sass_import *import, struct fp_source *source, struct fp_error *err)
{
    struct list list = {0};
    uint64_t lines;
    bool ok = fp_read_lines(source, &(struct fp_line_reader){.take = take_line}, &list, &lines, err);
    if (was_read(import, &list))
        list.commands.count = 0;
    FP_EACH (command, list.commands)
        ok = ok && run_command(import, source->name, command, err);
    if (ok && source->truncated)
        ok = fp_sass_gap(import, FP_NO_LAUNCH, err, "%s:%" PRIu64 ": the list is cut short", source->name, lines);
    free(list.commands.at);
    fp_arena_free(&list.names);
    return ok;
}

#include "lib/tracer/recorder/source_lines.h"

#include "tracefmt/site.h"

#include <stdio.h>
#include <sys/stat.h>

enum { MAX_FILE_BYTES = 64 << 20 };

/* The path comes from the program's PTX, so it may name a device or a pipe. */
static struct fp_hashed_file hash_file(const char *path)
{
    struct fp_hashed_file hashed = {0};
    struct stat status;
    bool is_source =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size && status.st_size <= MAX_FILE_BYTES;
    FILE *file = is_source ? fopen(path, "re") : NULL;
    if (!file)
        return hashed;
    char *line = NULL;
    size_t room = 0;
    for (ssize_t size; (size = getline(&line, &room, file)) > 0;)
        FP_PUSH(hashed.lines) = fp_line_hash(line, (size_t)size);
    free(line);
    fclose(file);
    return hashed;
}

uint64_t fp_source_line_hash(struct fp_source_lines *sources, const char *path, uint32_t line)
{
    if (fp_frame_in_toolkit(&(struct fp_frame){.file = path}))
        return 0;
    const struct fp_hashed_file *file =
        FP_ITEM_FOR(sources->files, &sources->file_numbers, fp_hash(path, strlen(path)), 0, hash_file(path));
    return line - 1 < file->lines.count ? file->lines.at[line - 1] : 0;
}

void fp_source_lines_free(struct fp_source_lines *sources)
{
    FP_EACH (file, sources->files)
        free(file->lines.at);
    free(sources->files.at);
    fp_map_free(&sources->file_numbers);
}

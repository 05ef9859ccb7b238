/* Reads a source line by line, with decompression, parsing and the use of the result overlapped on the worker threads.
 */
#ifndef FP_LIB_IO_LINES_H
#define FP_LIB_IO_LINES_H
#include "lib/io/source.h"
#include "lib/support/memory.h"

/* At least FP_LINE_SLACK bytes can be read past the end of a line. */
enum { FP_MAX_LINE = 16 << 20, FP_LINE_SLACK = 32 };

/* A line that is not blank, without the white space around it. A newline follows before anything but white space. */
struct fp_line {
    const char *text, *end;
    uint64_t number;   /* from 1; not yet known to `parse` */
    bool unterminated; /* the file stops here without a newline; not yet known to `parse` */
};

struct fp_line_reader {
    size_t item_size;
    /* Runs on any thread, in any order. Fills `item`, which may point into the line and into `lists`, or returns false
     * to leave the line to `take`. May be NULL. */
    bool (*parse)(const struct fp_line *line, void *item, struct fp_arena *lists);
    /* Runs for each line in order, with what `parse` made of it or NULL. Its message need not name the place. */
    bool (*take)(void *context, const struct fp_line *line, void *item, struct fp_error *err);
};

/* *lines becomes the number of lines read, blank ones included. */
bool fp_read_lines(struct fp_source *source, const struct fp_line_reader *reader, void *context, uint64_t *lines,
                   struct fp_error *err);

static inline bool fp_is_blank(char c)
{
    return (unsigned char)c <= ' ' && (c == ' ' || c == '\t' || c == '\r');
}

static inline const char *fp_skip_blanks(const char *at)
{
    while (fp_is_blank(*at))
        at++;
    return at;
}

#endif

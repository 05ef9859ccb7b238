/* The source files that a report may quote: those under one root, and only with good evidence that a file is the one
 * that a trace names. */
#ifndef FP_LIB_RENDER_SOURCE_H
#define FP_LIB_RENDER_SOURCE_H
#include "lib/support/error.h"
#include "lib/support/map.h"
#include "tracefmt/site.h"

/* A file under the root whose path is the end of a recorded one. */
struct fp_source_file {
    char *relative; /* to the root */
    char *text;
    FP_VEC(const char *) lines;
    bool trusted; /* its path, or the text of one of its lines, shows it to be the recorded file */
};

struct fp_recorded_path {
    FP_VEC(struct fp_source_file) files; /* the longest match first */
    bool explained;
};

struct fp_sources {
    char *root; /* ends in a slash; NULL if nothing may be quoted */
    bool implied;
    struct fp_interner numbers;
    FP_VEC(struct fp_recorded_path) paths;
};

/* A NULL root is the working directory. As that may be a home folder, only files named as source code are then
 * read. The caller ends *sources with fp_sources_close, even after a failure. */
bool fp_sources_open(const char *root, struct fp_sources *sources, struct fp_error *err);
void fp_sources_close(struct fp_sources *sources);

/* The file from which to quote the frame's line, or NULL. */
const struct fp_source_file *fp_source_for(struct fp_sources *sources, const struct fp_frame *frame);
/* Why that was NULL, in words. It says so once for each file, and then gives NULL. */
const char *fp_source_excuse(struct fp_sources *sources, const struct fp_frame *frame);
/* The frame's file as it is best shown: relative to the root, if it is known to be there. */
const char *fp_source_name(struct fp_sources *sources, const struct fp_frame *frame);

/* Line `number`, from 1, with tabs expanded and a long one cut, for the caller to free. NULL if there is none. */
char *fp_source_line(const struct fp_source_file *source, uint64_t number);

#endif

/* The source files that a report may quote: those under one root, whatever path a trace names. */
#ifndef FP_LIB_RENDER_SOURCE_H
#define FP_LIB_RENDER_SOURCE_H
#include "lib/support/error.h"
#include "lib/support/map.h"

struct fp_source_file {
    char *relative; /* to the root; NULL if there is no such file under it */
    char *text;
    FP_VEC(const char *) lines;
};

struct fp_sources {
    char *root; /* ends in a slash; NULL if nothing may be quoted */
    bool implied;
    struct fp_interner paths;
    FP_VEC(struct fp_source_file) files;
};

/* A NULL root is the working directory. As that may be a home folder, only files named as source code are then
 * read. The caller ends *sources with fp_sources_close, even after a failure. */
bool fp_sources_open(const char *root, struct fp_sources *sources, struct fp_error *err);
/* A trace may come from another checkout, so leading folders are dropped until a file is found. The result is valid
 * until the next call. */
const struct fp_source_file *fp_source_find(struct fp_sources *sources, const char *path);
/* Line `number`, from 1, with tabs expanded and a long one cut, for the caller to free. NULL if there is none. */
char *fp_source_line(const struct fp_source_file *source, uint64_t number);
void fp_sources_close(struct fp_sources *sources);

#endif

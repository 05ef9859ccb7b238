/* What lasts over all kernel files of one import: the trace's header, its sites and its gaps. */
#ifndef FP_LIB_INPUT_ACCELSIM_IMPORT_H
#define FP_LIB_INPUT_ACCELSIM_IMPORT_H
#include "lib/input/accelsim/opcodes.h"
#include "lib/io/source.h"
#include "lib/support/map.h"
#include "tracefmt/writer.h"

/* What tells one site from another. It has no padding, so its bytes are its key. */
struct fp_sass_site {
    uint32_t kernel, opcode; /* in the import's `names` */
    uint32_t pc, line, size, pending;
    uint8_t op, order, scope, rmw;
};

#define FP_SASS_NO_PC UINT32_MAX

struct fp_sass_import {
    struct fp_writer *writer;
    /* The header needs the first kernel file, so the events before that one wait. */
    bool started;
    FP_VEC(struct fp_event) waiting;
    struct fp_arena reasons;
    struct fp_interner names, sites;
    struct fp_interner first_files;       /* of the lists read */
    struct fp_interner covered, contexts; /* see names.h */
    uint32_t launches;
    uint64_t last_launch_id, default_stream;
};

bool fp_sass_start(struct fp_sass_import *import, uint32_t sm, struct fp_error *err);
bool fp_sass_event(struct fp_sass_import *import, const struct fp_event *event, struct fp_error *err);
bool fp_sass_gap(struct fp_sass_import *import, uint32_t launch, struct fp_error *err, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
/* The site's index. It is defined at its first use. */
bool fp_sass_site(struct fp_sass_import *import, const struct fp_sass_site *site, uint32_t *index,
                  struct fp_error *err);
/* Ends the trace if `ok`, and frees the import. It fails if no kernel could be read from `name`. */
bool fp_sass_finish(struct fp_sass_import *import, bool ok, const char *name, struct fp_error *err);

#endif

/* Keeps one block's steps, warp by warp: in memory while they are few, and then in a temporary file. */
#ifndef FP_LIB_INPUT_ACCELSIM_BACKLOG_H
#define FP_LIB_INPUT_ACCELSIM_BACKLOG_H
#include "lib/input/accelsim/block.h"

struct fp_sass_backlog *fp_sass_backlog_new(void);
/* Accepts NULL. */
void fp_sass_backlog_free(struct fp_sass_backlog *backlog);

/* Each warp's steps must come together, and all before the first is read. */
bool fp_sass_backlog_add(struct fp_sass_backlog *backlog, unsigned warp, const struct fp_sass_step *step,
                         struct fp_error *err);
/* Lends the warp's first step, or NULL, until the next call. Only the addresses that it has can be read. */
bool fp_sass_backlog_peek(struct fp_sass_backlog *backlog, unsigned warp, const struct fp_sass_step **step,
                          struct fp_error *err);
/* `step` is what the last peek gave. */
void fp_sass_backlog_pop(struct fp_sass_backlog *backlog, unsigned warp, const struct fp_sass_step *step);
void fp_sass_backlog_clear(struct fp_sass_backlog *backlog);

#endif

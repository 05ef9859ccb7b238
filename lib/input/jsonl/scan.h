/* Scans the record lines of a JSON Lines trace, which are too many to build a tree for each. */
#ifndef FP_LIB_INPUT_JSONL_SCAN_H
#define FP_LIB_INPUT_JSONL_SCAN_H
#include "lib/io/lines.h"
#include "tracefmt/record.h"

struct fp_scanned_record {
    struct fp_record record; /* but for its launch and site */
    uint64_t launch_id, site_id;
};

/* Fails on a line that has a "type", and on a bad one; `err` may be NULL. The record borrows from `lists`. */
bool fp_scan_record(const struct fp_line *line, struct fp_scanned_record *out, struct fp_arena *lists,
                    struct fp_error *err);
/* Whether the line is one JSON object, by the letter of the standard and within the limit on nesting. *more_follows
 * says that it fails although it starts with a whole one. */
bool fp_scan_object(const struct fp_line *line, bool *more_follows, struct fp_error *err);
/* The exact value of a member that is an unsigned integer, which a double may not hold. */
bool fp_scan_member(const struct fp_line *line, const char *key, uint64_t *value);

#endif

/* Reports as JSON, the form in which they are saved: see docs/report.schema.json. */
#ifndef FP_LIB_REPORT_JSON_JSON_H
#define FP_LIB_REPORT_JSON_JSON_H
#include "lib/report/diff.h"
#include "lib/text/json_writer.h"

/* Reads a saved report from a file or "-". The caller ends *report with fp_report_free, even after a failure. */
bool fp_report_load(const char *path, struct fp_report *report, struct fp_error *err);
void fp_report_save(FILE *out, const struct fp_report *report);
void fp_diff_save(FILE *out, const struct fp_diff *diff);

/* Parts of a report, as members of other documents. */
void fp_write_unchecked(struct fp_json_writer *writer, const char *key, const fp_unchecked_list *unchecked);
/* The same, for a document that is held as a tree. */
cJSON *fp_unchecked_tree(const fp_unchecked_list *unchecked);
void fp_write_summary(struct fp_json_writer *writer, const char *key, const struct fp_report *report);

#endif

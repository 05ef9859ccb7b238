/* Puts advice in words. */
#ifndef FP_LIB_REPORT_ADVICE_WORDS_H
#define FP_LIB_REPORT_ADVICE_WORDS_H
#include "lib/report/report.h"

/* Sets the finding's `message` and `fix`, and its advice's `why`. `stand_in` is another line that does what this one
 * no longer will, or NULL. */
void fp_word_advice(struct fp_store *store, struct fp_finding *finding, const struct fp_line_evidence *line,
                    const struct fp_instruction *stand_in);

#endif

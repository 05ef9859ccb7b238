/* The members of each kind of item in a saved report, in their order. Each function is an fp_code_members. */
#ifndef FP_LIB_REPORT_JSON_MEMBERS_H
#define FP_LIB_REPORT_JSON_MEMBERS_H
#include "lib/report/json/codec.h"
#include "lib/report/report.h"

/* instructions.c. The item is a pointer to a struct fp_instruction; in full it has its function and its stack. */
fp_code_members fp_code_instruction, fp_code_instruction_in_full;
/* The item is a struct fp_execution. */
fp_code_members fp_code_execution, fp_code_execution_in_full;

/* findings.c */
fp_code_members fp_code_finding, fp_code_kept, fp_code_line_evidence, fp_code_need_with_lines;

/* cures.c. The item is a race, and these are some of its members. */
fp_code_members fp_code_cure;

/* coverage.c */
fp_code_members fp_code_summary, fp_code_unchecked, fp_code_suppression, fp_code_kernel, fp_code_trace;
/* The item is the report. */
fp_code_members fp_code_options;

/* postmortems.c */
fp_code_members fp_code_postmortem;

#endif

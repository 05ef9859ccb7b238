/* Reads a suppressions file, and applies whatever it accepts to a report. */
#include "lib/report/suppress.h"
#include "tests/fuzz/harness.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct fp_instruction line = {.file = "/src/scan.cu", .line = 15};
    struct fp_execution accesses[] = {{.instruction = &line}, {.instruction = &fp_copy_by_host}};
    const char *kernels[] = {"f", "void ns::scan<int>(int*)"};
    struct fp_finding race = {.kind = FP_KIND_MISSING_FENCE,
                              .identity = {.fingerprint = "0123abcd"},
                              .kernels = {kernels, 2},
                              .accesses = {accesses, 2}};
    struct fp_finding advice = {.kind = FP_KIND_REMOVE_FENCE,
                                .identity = {.fingerprint = "f"},
                                .kernels = {kernels, 1},
                                .advice = &(struct fp_advice){.use = {.instruction = &line}}};
    struct fp_report report = {0};
    FP_PUSH(report.findings) = &race;
    FP_PUSH(report.findings) = &advice;
    struct fp_error err;
    /* A rule is saved as text and parsed again, which must not fail. */
    if (fp_suppressions_parse("fuzz", size ? (const char *)data : "", size, &report, &err) &&
        !fp_report_suppress(&report, &err))
        abort();
    if (report.findings.count + report.suppressed.count != 2)
        abort();
    fp_report_free(&report);
    return 0;
}

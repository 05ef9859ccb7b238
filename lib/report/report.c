#include "lib/report/report.h"

#include "lib/support/search.h"

void fp_report_free(struct fp_report *report)
{
    void *lists[] = {report->findings.at,     report->suppressed.at, report->unchecked.at,     report->postmortems.at,
                     report->suppressions.at, report->kept.at,       report->kernels.at,       report->traces.at,
                     report->lines.at,        report->needs.at,      report->earlier_advice.at};
    for (size_t i = 0; i < FP_COUNT(lists); i++)
        free(lists[i]);
    fp_store_free(&report->store);
    *report = (struct fp_report){0};
}

enum fp_verdict fp_verdict(const fp_finding_list *findings, bool notes_fail, const fp_unchecked_list *unchecked)
{
    if (fp_findings_reach(findings, notes_fail ? FP_NOTE : FP_WARNING))
        return FP_FAILED;
    return unchecked->count ? FP_INCOMPLETE : FP_CLEAN;
}

struct fp_summary fp_report_summary(const struct fp_report *report)
{
    struct fp_summary summary = {.complete = !report->unchecked.count, .suppressed = report->suppressed.count};
    FP_EACH (finding, report->findings) {
        ++*(fp_is_further_advice((*finding)->advice) ? &summary.further_advice
            : (*finding)->advice                     ? &summary.advice
                                                     : &summary.defects[(*finding)->severity]);
        summary.in_baseline += (*finding)->baseline == FP_BASELINE_UNCHANGED;
    }
    FP_EACH (suppression, report->suppressions)
        summary.unused_suppressions += !suppression->matched;
    FP_EACH (trace, report->traces)
        summary.emulated |= trace->emulated;
    summary.verdict = fp_verdict(&report->findings, report->notes_fail, &report->unchecked);
    return summary;
}

bool fp_report_is_sharded(const struct fp_report *report)
{
    FP_EACH (trace, report->traces)
        if (trace->shard_count)
            return true;
    return false;
}

bool fp_findings_reach(const fp_finding_list *findings, enum fp_severity threshold)
{
    FP_EACH (finding, *findings)
        if (fp_severity_reaches((*finding)->severity, threshold) && (*finding)->baseline != FP_BASELINE_UNCHANGED &&
            !fp_is_further_advice((*finding)->advice))
            return true;
    return false;
}

const struct fp_kernel_coverage *fp_report_kernel(const struct fp_report *report, const char *name)
{
    const struct fp_kernel_coverage *kernels = report->kernels.at;
    size_t i;
    FP_LOWER_BOUND(i, report->kernels.count, strcmp(kernels[i].name, name) < 0);
    return i < report->kernels.count && strcmp(kernels[i].name, name) == 0 ? &kernels[i] : NULL;
}

/* Reads a suppressions file, and applies whatever it accepts to a report. */
#include "lib/report/suppress.h"
#include "tests/fuzz/harness.h"

#include <stdlib.h>

static const char findings[] =
    "{\"suppressed\": [], \"findings\": ["
    "{\"kind\": \"missing-fence\", \"fingerprint\": \"0123abcd\", \"kernels\": [\"void ns::scan<int>(int*)\", \"f\"],"
    " \"accesses\": [{\"file\": \"/src/scan.cu\", \"line\": 15}, {\"file\": null, \"line\": null}]},"
    "{\"kind\": \"remove-fence\", \"fingerprint\": \"f\", "
    "\"kernels\": [\"f\"], \"site\": {\"file\": \"queue.cu\", \"line\": 7}}]}";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cJSON *report = cJSON_Parse(findings), *rules = fp_json_add(report, "suppressions", cJSON_CreateArray());
    struct fp_error err;
    /* A rule is saved as text and parsed again, which must not fail. */
    if (fp_suppressions_parse("fuzz", size ? (const char *)data : "", size, rules, &err) &&
        !fp_report_suppress(report, &err))
        abort();
    if (cJSON_GetArraySize(fp_json_get(report, "findings")) + cJSON_GetArraySize(fp_json_get(report, "suppressed")) !=
        2)
        abort();
    cJSON_Delete(report);
    return 0;
}

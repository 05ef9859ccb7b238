#include "lib/report/suppress.h"

#include "lib/input/text.h"
#include "lib/report/rule.h"
#include "lib/report/terms.h"
#include "lib/text/kernel.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <strings.h>

static bool add_rule(const char *path, size_t number, const char *line, cJSON *rules, struct fp_error *err)
{
    struct fp_rule rule;
    bool ok = fp_rule_parse(line, &rule, err);
    if (ok && rule.length) {
        cJSON *entry = fp_json_append(rules, cJSON_CreateObject());
        fp_json_add_format(entry, "rule", "%.*s", (int)rule.length, line + rule.start);
        fp_json_add_text(entry, "file", path);
        fp_json_add_count(entry, "line", number);
        fp_json_add_count(entry, "matched", 0);
    }
    fp_rule_free(&rule);
    return ok || fp_fail(err, "%s:%zu: %s", path, number, err->message);
}

bool fp_suppressions_parse(const char *path, const char *text, size_t size, cJSON *rules, struct fp_error *err)
{
    if (memchr(text, 0, size))
        return fp_fail(err, "%s: holds NUL bytes; save the suppressions as UTF-8 text", path);
    char *copy = memcpy(fp_alloc(size + 1, 1), text, size);
    bool ok = true;
    size_t number = 1;
    for (char *line = copy, *next; ok && *line; line = next) {
        char *end = line + strcspn(line, "\r\n");
        next = end + (*end != 0) + (end[0] == '\r' && end[1] == '\n');
        *end = 0;
        ok = add_rule(path, number++, line, rules, err);
    }
    free(copy);
    return ok;
}

bool fp_suppressions_load(const char *path, cJSON *rules, struct fp_error *err)
{
    char *text;
    size_t size;
    if (!fp_read_text(path, &text, &size, err))
        return false;
    bool ok = fp_suppressions_parse(path, text, size, rules, err);
    free(text);
    return ok;
}

/* The glob may leave out any leading folders. */
static bool file_matches(const char *glob, const char *path)
{
    glob += strncmp(glob, "./", 2) == 0 ? 2 : 0;
    for (const char *tail = path; *tail; tail++)
        if ((tail == path || tail[-1] == '/') && fnmatch(glob, tail, 0) == 0)
            return true;
    return false;
}

static bool line_matches(const struct fp_rule *rule, uint64_t line)
{
    if (rule->first_line)
        return rule->first_line <= line && line <= rule->last_line;
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, line);
    return line && fnmatch(rule->values[FP_RULE_LINE], digits, 0) == 0;
}

static bool place_matches(const struct fp_rule *rule, const cJSON *place)
{
    return (!rule->values[FP_RULE_LINE] || line_matches(rule, fp_json_count(place, "line"))) &&
           (!rule->values[FP_RULE_FILE] || file_matches(rule->values[FP_RULE_FILE], fp_json_text(place, "file")));
}

/* In all but the kernel. */
static bool rule_matches(const struct fp_rule *rule, const cJSON *finding)
{
    const char *kind = rule->values[FP_RULE_KIND], *fingerprint = rule->values[FP_RULE_FINGERPRINT];
    return (!fingerprint || strcasecmp(fingerprint, fp_json_text(finding, "fingerprint")) == 0) &&
           (!kind || fnmatch(kind, fp_json_text(finding, "kind"), FNM_CASEFOLD) == 0) &&
           (place_matches(rule, fp_first_place(finding)) || place_matches(rule, fp_second_place(finding)));
}

struct live_rule {
    struct fp_rule rule;
    cJSON *entry;
    uint64_t matched;
    bool applies; /* to the finding at hand */
};

typedef FP_VEC(struct live_rule) live_rules;

/* Sets covered[i] for each of the finding's kernels that the rule names. Returns whether it names any. */
static bool cover_kernels(const struct fp_rule *rule, const cJSON *kernels, bool *covered)
{
    const char *glob = rule->values[FP_RULE_KERNEL];
    bool any = !glob;
    FP_JSON_EACH (kernel, kernels) {
        if (!glob || fp_kernel_matches(glob, fp_json_as_text(kernel)))
            any = *covered = true;
        covered++;
    }
    return any;
}

/* A finding may stand for races in several kernels, and a rule for one must not hide the others'. A race between
 * two kernels belongs to either. Returns the first of the rules that hide it, or NULL. */
static const struct live_rule *apply_rules(live_rules *rules, const cJSON *finding)
{
    const cJSON *kernels = fp_json_get(finding, "kernels");
    size_t count = (size_t)cJSON_GetArraySize(kernels);
    bool *covered = fp_alloc(count, sizeof *covered);
    const struct live_rule *first = NULL;
    FP_EACH (live, *rules) {
        live->applies = rule_matches(&live->rule, finding) && cover_kernels(&live->rule, kernels, covered);
        if (live->applies && !first)
            first = live;
    }
    bool between_two = count == 2 && cJSON_GetArraySize(fp_json_get(finding, "kinds")) == 1 &&
                       fp_json_is(finding, "kind", fp_kinds[FP_KIND_CROSS_STREAM].name) &&
                       fp_json_get(fp_second_place(finding), "kernel");
    if (!between_two && memchr(covered, false, count))
        first = NULL;
    free(covered);
    FP_EACH (live, *rules)
        live->matched += first && live->applies;
    return first;
}

bool fp_report_suppress(cJSON *report, struct fp_error *err)
{
    live_rules rules = {0};
    bool ok = true;
    for (cJSON *entry = fp_json_first(fp_json_get(report, "suppressions")); ok && entry; entry = entry->next) {
        struct live_rule live = {.entry = entry};
        ok = fp_rule_parse(fp_json_text(entry, "rule"), &live.rule, err) &&
             (live.rule.length || fp_fail(err, "it is empty"));
        FP_PUSH(rules) = live;
    }
    cJSON *findings = fp_json_get(report, "findings");
    for (cJSON *finding = findings->child, *next; ok && rules.count && finding; finding = next) {
        next = finding->next;
        const struct live_rule *live = apply_rules(&rules, finding);
        if (live) {
            fp_json_add_text(finding, "suppressed_by", fp_json_text(live->entry, "rule"));
            fp_json_append(fp_json_get(report, "suppressed"), cJSON_DetachItemViaPointer(findings, finding));
        }
    }
    FP_EACH (live, rules) {
        fp_json_set(live->entry, "matched", cJSON_CreateNumber((double)live->matched));
        fp_rule_free(&live->rule);
    }
    free(rules.at);
    return ok || fp_fail(err, "a suppression saved in the reports is damaged: %s", err->message);
}

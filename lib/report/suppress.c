#include "lib/report/suppress.h"

#include "lib/io/text.h"
#include "lib/report/rule.h"
#include "lib/report/terms.h"
#include "lib/support/map.h"
#include "lib/text/kernel.h"

#include <ctype.h>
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

struct live_rule {
    struct fp_rule rule;
    cJSON *entry;
    uint64_t matched;
    uint32_t next; /* the number, from 1, of the next rule with the same fingerprint or with none */
};

/* Files made from a report have a rule for each finding, so rules are looked up by fingerprint. */
struct rulebook {
    FP_VEC(struct live_rule) rules;
    struct fp_map first_by_fingerprint; /* "" has those that name none */
    struct fp_interner kernels;
    struct fp_map kernel_verdicts;       /* by rule and kernel: 1 + whether it matches */
    FP_VEC(struct live_rule *) applying; /* to the finding at hand */
};

static uint64_t fingerprint_key(const char *fingerprint)
{
    char lower[32] = {0};
    for (size_t i = 0; fingerprint && fingerprint[i] && i < sizeof lower; i++)
        lower[i] = (char)tolower((unsigned char)fingerprint[i]);
    return fp_hash(lower, sizeof lower);
}

/* In all but the kernel. */
static bool rule_matches(const struct fp_rule *rule, const cJSON *finding)
{
    const char *kind = rule->values[FP_RULE_KIND], *fingerprint = rule->values[FP_RULE_FINGERPRINT];
    return (!fingerprint || strcasecmp(fingerprint, fp_json_text(finding, "fingerprint")) == 0) &&
           (!kind || fnmatch(kind, fp_json_text(finding, "kind"), FNM_CASEFOLD) == 0) &&
           (place_matches(rule, fp_first_place(finding)) || place_matches(rule, fp_second_place(finding)));
}

static bool names_kernel(struct rulebook *book, uint32_t number, const char *kernel)
{
    const char *glob = book->rules.at[number - 1].rule.values[FP_RULE_KERNEL];
    if (!glob)
        return true;
    uint32_t *verdict = fp_map_slot(&book->kernel_verdicts, number, fp_intern(&book->kernels, kernel, strlen(kernel)));
    if (!*verdict)
        *verdict = 1U + fp_kernel_matches(glob, kernel);
    return *verdict > 1;
}

/* Adds to those applying, and sets covered[i] for each of the finding's kernels that one of them names. */
static void try_rules(struct rulebook *book, const char *fingerprint, const cJSON *finding, bool *covered)
{
    const cJSON *kernels = fp_json_get(finding, "kernels");
    for (uint32_t number = fp_map_get(&book->first_by_fingerprint, fingerprint_key(fingerprint), 0); number;
         number = book->rules.at[number - 1].next) {
        struct live_rule *live = &book->rules.at[number - 1];
        if (!rule_matches(&live->rule, finding))
            continue;
        bool applies = !live->rule.values[FP_RULE_KERNEL], *flag = covered;
        FP_JSON_EACH (kernel, kernels) {
            if (names_kernel(book, number, fp_json_as_text(kernel)))
                applies = *flag = true;
            flag++;
        }
        if (applies)
            FP_PUSH(book->applying) = live;
    }
}

/* A finding may stand for races in several kernels, and a rule for one must not hide the others'. A race between
 * two kernels belongs to either. Returns one of the rules that hide it, or NULL. */
static const struct live_rule *apply_rules(struct rulebook *book, const cJSON *finding)
{
    size_t count = (size_t)cJSON_GetArraySize(fp_json_get(finding, "kernels"));
    bool *covered = fp_alloc(count, sizeof *covered);
    book->applying.count = 0;
    try_rules(book, fp_json_text(finding, "fingerprint"), finding, covered);
    try_rules(book, "", finding, covered);
    bool between_two =
        count == 2 && cJSON_GetArraySize(fp_json_get(finding, "kinds")) == 1 &&
        fp_json_is(finding, "kind", fp_kinds[FP_KIND_CROSS_STREAM].name) &&
        !fp_json_is(fp_first_place(finding), "kernel", fp_json_text(fp_second_place(finding), "kernel")) &&
        fp_json_get(fp_second_place(finding), "kernel");
    bool hidden = book->applying.count && (between_two || !memchr(covered, false, count));
    free(covered);
    FP_EACH (live, book->applying)
        (*live)->matched += hidden;
    return hidden ? book->applying.at[0] : NULL;
}

static bool open_rulebook(struct rulebook *book, const cJSON *entries, struct fp_error *err)
{
    FP_JSON_EACH (entry, entries) {
        struct live_rule *live = &FP_PUSH(book->rules);
        *live = (struct live_rule){.entry = entry};
        if (!fp_rule_parse(fp_json_text(entry, "rule"), &live->rule, err))
            return false;
        if (!live->rule.length)
            return fp_fail(err, "it is empty");
    }
    for (uint32_t number = (uint32_t)book->rules.count; number; number--) {
        struct live_rule *live = &book->rules.at[number - 1];
        uint32_t *first =
            fp_map_slot(&book->first_by_fingerprint, fingerprint_key(live->rule.values[FP_RULE_FINGERPRINT]), 0);
        live->next = *first;
        *first = number;
    }
    return true;
}

static void close_rulebook(struct rulebook *book)
{
    FP_EACH (live, book->rules) {
        fp_json_set(live->entry, "matched", cJSON_CreateNumber((double)live->matched));
        fp_rule_free(&live->rule);
    }
    free(book->rules.at);
    free(book->applying.at);
    fp_map_free(&book->first_by_fingerprint);
    fp_map_free(&book->kernel_verdicts);
    fp_interner_free(&book->kernels);
}

bool fp_report_suppress(cJSON *report, struct fp_error *err)
{
    struct rulebook book = {0};
    bool ok = open_rulebook(&book, fp_json_get(report, "suppressions"), err);
    cJSON *findings = fp_json_get(report, "findings");
    for (cJSON *finding = findings->child, *next; ok && book.rules.count && finding; finding = next) {
        next = finding->next;
        const struct live_rule *live = apply_rules(&book, finding);
        if (live) {
            fp_json_add_text(finding, "suppressed_by", fp_json_text(live->entry, "rule"));
            fp_json_append(fp_json_get(report, "suppressed"), cJSON_DetachItemViaPointer(findings, finding));
        }
    }
    close_rulebook(&book);
    return ok || fp_fail(err, "a suppression saved in the reports is damaged: %s", err->message);
}

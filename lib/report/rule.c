#include "lib/report/rule.h"

#include "lib/report/terms.h"

#include <ctype.h>
#include <fnmatch.h>
#include <strings.h>

#define SPACES " \t"
#define DIGITS "0123456789"

static const char *const key_names[FP_RULE_KEYS] = {"kind", "kernel", "file", "line", "fingerprint"};

static bool parse_key(const char **at, enum fp_rule_key *key, struct fp_error *err)
{
    const char *name = *at;
    size_t length = strcspn(name, "=" SPACES);
    int shown = (int)FP_MIN(length, 80);
    *at += length + strspn(name + length, SPACES);
    if (**at != '=')
        return fp_fail(err, "expected KEY=VALUE at '%.*s'; put a value with spaces in double quotes", shown, name);
    *at += 1 + strspn(*at + 1, SPACES);
    for (*key = 0; *key < FP_RULE_KEYS; ++*key)
        if (strlen(key_names[*key]) == length && strncasecmp(key_names[*key], name, length) == 0)
            return true;
    return fp_fail(err, "unknown key '%.*s': use kind, kernel, file, line or fingerprint", shown, name);
}

static bool parse_value(const char **at, enum fp_rule_key key, char **value, struct fp_error *err)
{
    bool quoted = **at == '"' || **at == '\'';
    const char *start = *at + quoted, *end = quoted ? strchr(start, **at) : start + strcspn(start, SPACES);
    if (!end)
        return fp_fail(err, "the quote after %s= is not closed", key_names[key]);
    if (end == start || (!quoted && (*start == '#' || memchr(start, '=', (size_t)(end - start)))))
        return fp_fail(err, "%s= has no value; put one with '=' or a leading '#' in double quotes", key_names[key]);
    *value = memcpy(fp_alloc((size_t)(end - start) + 1, 1), start, (size_t)(end - start));
    *at = end + quoted;
    return true;
}

static bool check_kind(const char *glob, struct fp_error *err)
{
    for (unsigned kind = 0; kind < FP_KIND_UNKNOWN; kind++)
        if (fnmatch(glob, fp_kinds[kind].name, FNM_CASEFOLD) == 0)
            return true;
    return fp_fail(err, "no kind of finding matches '%s'", glob);
}

static bool parse_lines(const char *text, struct fp_rule *rule, struct fp_error *err)
{
    if (strpbrk(text, "*?[") && !text[strspn(text, DIGITS "*?[]!-")])
        return true;
    char *end;
    rule->first_line = rule->last_line = strtoull(text, &end, 10);
    if (*end == '-' && isdigit((unsigned char)end[1]))
        rule->last_line = strtoull(end + 1, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || !rule->first_line || rule->first_line > rule->last_line)
        return fp_fail(err, "line= takes a number, a range such as 10-20 or a glob, not '%s'", text);
    return true;
}

bool fp_rule_parse(const char *line, struct fp_rule *rule, struct fp_error *err)
{
    *rule = (struct fp_rule){.start = strspn(line, SPACES)};
    for (const char *at = line + rule->start; *at && *at != '#'; at += strspn(at, SPACES)) {
        enum fp_rule_key key = 0;
        if (!parse_key(&at, &key, err))
            return false;
        if (rule->values[key])
            return fp_fail(err, "%s= is given twice; write one rule on each line", key_names[key]);
        if (!parse_value(&at, key, &rule->values[key], err))
            return false;
        rule->length = (size_t)(at - line) - rule->start;
    }
    return (!rule->values[FP_RULE_KIND] || check_kind(rule->values[FP_RULE_KIND], err)) &&
           (!rule->values[FP_RULE_LINE] || parse_lines(rule->values[FP_RULE_LINE], rule, err));
}

void fp_rule_free(struct fp_rule *rule)
{
    for (size_t key = 0; key < FP_RULE_KEYS; key++)
        free(rule->values[key]);
}

#include "lib/text/kernel.h"

#include "lib/support/memory.h"
#include "lib/text/safe.h"

#include <fnmatch.h>

/* Under -rdc a static kernel is __nv_static_N_ and N characters that name the build, then _ and its own symbol. */
static const char *without_static_prefix(const char *symbol)
{
    static const char prefix[] = "__nv_static_";
    if (strncmp(symbol, prefix, sizeof prefix - 1) != 0)
        return symbol;
    char *rest;
    size_t length = strtoul(symbol + sizeof prefix - 1, &rest, 10);
    return length < strlen(rest) && length + 2 < strlen(rest) ? rest + length + 2 : symbol;
}

char *fp_kernel_name(const char *symbol)
{
    char *name = fp_demangle(without_static_prefix(symbol)), *to = name;
    for (const char *from = name; *from;) {
        size_t word = strspn(from, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
        if (strncmp(from, "_INTERNAL_", strlen("_INTERNAL_")) == 0 && strncmp(from + word, "::", 2) == 0) {
            from += word + 2;
            continue;
        }
        for (word = FP_MAX(word, 1); word; word--)
            *to++ = *from++;
    }
    *to = 0;
    return name;
}

enum templates { KEEP_TEMPLATES, DROP_TEMPLATES };

static int nesting_change(char c)
{
    return (c == '(' || c == '<' || c == '{' || c == '[') - (c == ')' || c == '>' || c == '}' || c == ']');
}

/* The name without its return type and its parameters. */
static char *qualified_name(const char *name, enum templates templates)
{
    const char *start = name, *end = strchr(name, 0), *word = name;
    int depth = 0;
    for (const char *at = name; *at; depth += nesting_change(*at++)) {
        if (!depth && *at == ' ')
            word = at + 1;
        if (!depth && *at == '(') {
            start = word;
            end = at;
        }
    }
    char *copy = fp_alloc((size_t)(end - start) + 1, 1), *to = copy;
    depth = 0;
    for (const char *at = start; at < end; at++) {
        depth += *at == '<';
        if (!depth || templates == KEEP_TEMPLATES)
            *to++ = *at;
        depth -= depth && *at == '>';
    }
    return copy;
}

char *fp_kernel_instance(const char *name)
{
    return qualified_name(name, KEEP_TEMPLATES);
}

char *fp_kernel_family(const char *name)
{
    return qualified_name(name, DROP_TEMPLATES);
}

char *fp_kernel_stem(const char *name)
{
    char *stem = fp_kernel_family(name);
    const char *colon = strrchr(stem, ':');
    if (colon)
        memmove(stem, colon + 1, strlen(colon + 1) + 1);
    return stem;
}

bool fp_kernel_matches(const char *glob, const char *name)
{
    char *literal = fp_kernel_name(glob);
    bool matches = strcmp(literal, name) == 0 || fnmatch(glob, name, 0) == 0;
    char *forms[] = {fp_kernel_instance(name), fp_kernel_family(name), fp_kernel_stem(name)};
    for (size_t i = 0; i < FP_COUNT(forms); i++) {
        matches = matches || fnmatch(glob, forms[i], 0) == 0;
        free(forms[i]);
    }
    free(literal);
    return matches;
}

#include "lib/report/draft/identity.h"

#include "lib/text/kernel.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

enum { HOST_ANCHOR = 1 };
/* A fingerprint starts with so many digits of the hash of one of its call paths. That tells explain, before any
 * analysis, which few sites it can be about. */
enum { PATH_DIGITS = 3, PATH_SHIFT = 64 - 4 * PATH_DIGITS };

static bool on_device(const struct fp_sides *sides, size_t i)
{
    return i < sides->count && sides->at[i]->site != FP_HOST_COPY;
}

/* A trace does not show who called a function that is not inlined, so the kernel stands in. Otherwise 0. */
static uint64_t calling_kernel(struct fp_drafting *drafting, const struct fp_access *access)
{
    const char *function = fp_draft_instruction(drafting, access->site)->site.function;
    const char *kernel = fp_draft_kernel_of(drafting, access->launch);
    if (function == kernel || !*function)
        return 0;
    char *family = fp_kernel_family(kernel);
    uint64_t hash = fp_hash_text(0, family);
    free(family);
    return hash;
}

struct fp_finding_key fp_finding_key(struct fp_drafting *drafting, unsigned kind, const struct fp_sides *sides)
{
    struct fp_finding_key key = {.kind = kind < FP_KINDS ? 0 : kind};
    for (size_t i = 0; i < 2; i++) {
        if (!on_device(sides, i))
            continue;
        key.paths[i] = (uintptr_t)fp_call_path_of(&drafting->paths, sides->at[i]->site);
        key.kernels[i] = calling_kernel(drafting, sides->at[i]);
    }
    return key;
}

enum evidence { BY_TEXT, BY_POSITION };

static const char *fingerprint(struct fp_drafting *drafting, unsigned kind, const struct fp_sides *sides,
                               enum evidence evidence)
{
    uint64_t hashes[2] = {0, 0}, least_path = UINT64_MAX;
    for (size_t i = 0; i < 2; i++) {
        if (!on_device(sides, i))
            continue;
        const struct fp_call_path *path = fp_call_path_of(&drafting->paths, sides->at[i]->site);
        uint64_t hash = evidence == BY_TEXT ? path->by_text : path->by_position;
        least_path = FP_MIN(least_path, hash);
        hashes[i] = fp_hash_number(hash, calling_kernel(drafting, sides->at[i]));
    }
    uint64_t whole = fp_hash_number(FP_MIN(hashes[0], hashes[1]), FP_MAX(hashes[0], hashes[1]));
    whole = fp_hash_text(whole, kind < FP_KINDS ? "race" : fp_kinds[kind].name);
    return fp_store_format(drafting->store, "%016" PRIx64,
                           least_path >> PATH_SHIFT << PATH_SHIFT | whole >> (64 - PATH_SHIFT));
}

void fp_mark_sites_of_fingerprint(const struct fp_trace *trace, const char *fingerprint, bool *marked)
{
    struct fp_report unused;
    struct fp_drafting drafting;
    fp_drafting_start(&drafting, trace, NULL, NULL, &unused);
    for (uint32_t site = 0; site < trace->sites.count; site++) {
        char digits[17];
        snprintf(digits, sizeof digits, "%016" PRIx64, fp_call_path_of(&drafting.paths, site)->by_text);
        marked[site] = strncasecmp(fingerprint, digits, strnlen(fingerprint, PATH_DIGITS)) == 0;
    }
    fp_drafting_end(&drafting);
}

/* As release 0.1 made them: from the two innermost lines alone. */
static const char *line_fingerprint(struct fp_drafting *drafting, const struct fp_sides *sides, enum fp_anchor first,
                                    enum fp_anchor second)
{
    uint64_t anchors[2] = {HOST_ANCHOR, HOST_ANCHOR};
    for (size_t i = 0; i < 2; i++)
        if (on_device(sides, i))
            anchors[i] = fp_anchored(&drafting->anchors, sides->at[i]->site)->anchors[i ? second : first];
    return fp_draft_fingerprint(drafting, anchors[0], anchors[1]);
}

struct fp_identity fp_draft_identity(struct fp_drafting *drafting, unsigned kind, const struct fp_sides *sides)
{
    struct fp_identity identity = {
        .fingerprint = fingerprint(drafting, kind, sides, BY_TEXT),
        .by_position = fingerprint(drafting, kind, sides, BY_POSITION),
        .v1 = line_fingerprint(drafting, sides, FP_ANCHOR_HOME, FP_ANCHOR_HOME),
        .v1_from_top = line_fingerprint(drafting, sides, FP_ANCHOR_HOME_TOP, FP_ANCHOR_HOME_TOP),
        .v1_peers = line_fingerprint(drafting, sides, FP_ANCHOR_HOME_PEERS, FP_ANCHOR_HOME_PEERS)};
    fp_strings_add(drafting->store, &identity.aliases, identity.v1);
    /* For lines added below both accesses, and between them. */
    fp_strings_add(drafting->store, &identity.aliases, identity.v1_from_top);
    fp_strings_add(drafting->store, &identity.aliases,
                   line_fingerprint(drafting, sides, FP_ANCHOR_HOME_TOP, FP_ANCHOR_HOME));
    return identity;
}

void fp_extend_identity(struct fp_drafting *drafting, struct fp_identity *identity, const struct fp_sides *sides)
{
    for (enum fp_anchor anchor = FP_ANCHOR_FAMILY; anchor <= FP_ANCHOR_FUNCTION; anchor++)
        fp_strings_add(drafting->store, &identity->aliases, line_fingerprint(drafting, sides, anchor, anchor));
}

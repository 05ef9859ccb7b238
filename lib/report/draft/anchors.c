#include "lib/report/draft/anchors.h"

#include "lib/report/instruction.h"
#include "lib/text/kernel.h"

#include <endian.h>

uint64_t fp_hash_number(uint64_t seed, uint64_t number)
{
    uint64_t words[] = {htole64(seed), htole64(number)};
    return fp_hash(words, sizeof words);
}

uint64_t fp_hash_text(uint64_t seed, const char *text)
{
    return fp_hash_number(seed, fp_hash(text, strlen(text)));
}

static void name_functions(struct fp_anchors *all)
{
    struct fp_interner symbols = {0};
    const char *symbol = NULL;
    uint32_t function = 0;
    for (uint32_t i = 0; i < all->names->trace->sites.count; i++) {
        const struct fp_site *site = &all->names->trace->sites.at[i];
        /* A trace stores each string once, so a run of sites in one function has one pointer. */
        if (site->function != symbol)
            function = fp_intern(&symbols, symbol = site->function, strlen(site->function));
        if (function == all->functions.count) {
            const char *name = fp_names_demangle(all->names, symbol);
            char *stem = fp_kernel_stem(name), *family = fp_kernel_family(name);
            FP_PUSH(all->functions) = (struct fp_function){
                name, stem, fp_hash(name, strlen(name)), fp_hash(stem, strlen(stem)), fp_hash(family, strlen(family))};
            free(family);
        }
        all->sites[i] = (struct fp_anchored_site){fp_names_line(all->names, i), function, .frame = fp_site_frame(site)};
    }
    fp_interner_free(&symbols);
}

/* In the order of definition: ids mean nothing from one run to the next. */
static void number_instructions(struct fp_anchors *all)
{
    struct fp_map seen = {0};
    for (struct fp_anchored_site *site = all->sites; site < all->sites + all->names->trace->sites.count; site++)
        site->instruction = (*fp_map_slot(&seen, all->functions.at[site->function].name_hash, 0))++;
    fp_map_free(&seen);
}

/* One line within one function or family. */
struct member {
    uint64_t group, operations;
    const char *file;
    uint32_t line;
    uint64_t from_top, from_bottom, peers;
};

static int compare_members(const void *left, const void *right)
{
    const struct member *a = *(const struct member *const *)left, *b = *(const struct member *const *)right;
    if (a->group != b->group || a->operations != b->operations)
        return a->group != b->group ? FP_COMPARE(a->group, b->group) : FP_COMPARE(a->operations, b->operations);
    int order = strcmp(a->file, b->file);
    return order ? order : FP_COMPARE(a->line, b->line);
}

static void count_peers(struct member *members, size_t count)
{
    struct member **sorted = fp_alloc(count, sizeof(struct member *));
    for (size_t i = 0; i < count; i++)
        sorted[i] = &members[i];
    qsort(sorted, count, sizeof(struct member *), compare_members);
    for (size_t first = 0, end; first < count; first = end) {
        const struct member *peer = sorted[first];
        for (end = first; end < count && sorted[end]->group == peer->group;) {
            if (sorted[end]->operations != peer->operations)
                break;
            end++;
        }
        uint64_t stem = fp_hash_number(peer->group, peer->operations);
        for (size_t i = first; i < end; i++) {
            sorted[i]->peers = stem;
            sorted[i]->from_bottom = fp_hash_number(stem, 2 * (end - 1 - i));
            sorted[i]->from_top = fp_hash_number(stem, 2 * (i - first) + 1);
        }
    }
    free(sorted);
}

/* Not the opcode: widths and scopes change with compilers and with fixes. An exit moves between lines as well. */
static uint64_t operation_bit(const struct fp_site *site)
{
    /* Stored fingerprints depend on these bits, so later operations share that of FP_OP_UNSUPPORTED. */
    unsigned bit = FP_MIN(site->op, FP_OP_UNSUPPORTED) + (strstr(site->opcode, ".shared") ? 32 : 0);
    return site->op == FP_OP_EXIT ? 0 : 1ULL << bit;
}

enum grouping { BY_FAMILY, BY_FUNCTION };

/* The caller frees the members, and member_of[site] is the index of each site's. */
static struct member *find_members(const struct fp_anchors *all, enum grouping grouping, uint32_t *member_of)
{
    struct member *members = fp_alloc(all->names->trace->sites.count, sizeof *members);
    struct fp_map numbers = {0};
    uint32_t count = 0;
    for (size_t i = 0; i < all->names->trace->sites.count; i++) {
        const struct fp_site *site = &all->names->trace->sites.at[i];
        const struct fp_anchored_site *anchored = &all->sites[i];
        const struct fp_frame *frame = anchored->frame;
        /* Unrolled code has long runs of sites on one line. */
        if (i && anchored->line == anchored[-1].line && anchored->function == anchored[-1].function) {
            members[member_of[i] = member_of[i - 1]].operations |= operation_bit(site);
            continue;
        }
        const struct fp_function *function = &all->functions.at[all->sites[i].function];
        uint64_t group = frame && grouping == BY_FAMILY ? fp_hash_number(0, function->stem_hash)
                                                        : fp_hash_number(1, function->name_hash);
        group = fp_hash_text(group, frame ? fp_base_name(frame->file) : site->opcode);
        uint32_t *number = fp_map_slot(&numbers, group, all->sites[i].line);
        if (!*number) {
            members[count] = (struct member){.group = group,
                                             .file = frame ? frame->file : "",
                                             .line = frame ? frame->line : all->sites[i].instruction};
            *number = ++count;
        }
        member_of[i] = *number - 1;
        members[member_of[i]].operations |= operation_bit(site);
    }
    fp_map_free(&numbers);
    count_peers(members, count);
    return members;
}

static void set_anchors(struct fp_anchors *all)
{
    size_t count = all->names->trace->sites.count;
    uint32_t *in_family = fp_alloc(count, sizeof *in_family), *in_function = fp_alloc(count, sizeof *in_function);
    struct member *families = find_members(all, BY_FAMILY, in_family);
    struct member *functions = find_members(all, BY_FUNCTION, in_function);
    /* A line's number is that of its first site, so its home is set before any other site looks at it. */
    uint32_t *home = fp_alloc(count, sizeof *home);
    const struct fp_function *named = all->functions.at;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t line = all->sites[i].line;
        if (line == i || strcmp(named[all->sites[i].function].stem, named[all->sites[home[line]].function].stem) < 0)
            home[line] = i;
    }
    for (size_t i = 0; i < count; i++) {
        const struct member *at_home = &families[in_family[home[all->sites[i].line]]];
        uint64_t *anchors = all->sites[i].anchors;
        anchors[FP_ANCHOR_HOME] = at_home->from_bottom;
        anchors[FP_ANCHOR_HOME_TOP] = at_home->from_top;
        anchors[FP_ANCHOR_HOME_PEERS] = at_home->peers;
        anchors[FP_ANCHOR_FAMILY] = families[in_family[i]].from_bottom;
        anchors[FP_ANCHOR_FUNCTION] = functions[in_function[i]].from_bottom;
    }
    free(home);
    free(functions);
    free(families);
    free(in_function);
    free(in_family);
}

const struct fp_anchored_site *fp_anchored(struct fp_anchors *anchors, uint32_t site)
{
    if (!anchors->sites) {
        FP_NEW(anchors->sites, anchors->names->trace->sites.count);
        name_functions(anchors);
        number_instructions(anchors);
        set_anchors(anchors);
    }
    return &anchors->sites[site];
}

void fp_anchors_free(struct fp_anchors *anchors)
{
    FP_EACH (function, anchors->functions)
        free(function->stem);
    free(anchors->functions.at);
    free(anchors->sites);
}

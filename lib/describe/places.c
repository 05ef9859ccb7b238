#include "lib/describe/places.h"

#include "lib/report/terms.h"
#include "lib/text/kernel.h"

#include <endian.h>
#include <inttypes.h>

/* Saved reports hold fingerprints: whatever feeds these hashes must stay as it is. */
uint64_t fp_hash_number(uint64_t seed, uint64_t number)
{
    uint64_t words[] = {htole64(seed), htole64(number)};
    return fp_hash(words, sizeof words);
}

uint64_t fp_hash_text(uint64_t seed, const char *text)
{
    return fp_hash_number(seed, fp_hash(text, strlen(text)));
}

cJSON *fp_fingerprint(uint64_t first, uint64_t second)
{
    char digits[17];
    snprintf(digits, sizeof digits, "%016" PRIx64, fp_hash_number(FP_MIN(first, second), FP_MAX(first, second)));
    return fp_json_string(digits);
}

/* A trace stores each string once, so a run of sites with one name has one pointer. */
static uint32_t intern_in_run(struct fp_interner *names, const char *name, const char **last_name, uint32_t *last)
{
    if (name != *last_name)
        *last = fp_intern(names, *last_name = name, strlen(name));
    return *last;
}

static void name_functions(struct fp_places *places)
{
    struct fp_interner symbols = {0};
    const char *symbol = NULL;
    uint32_t function = 0;
    for (size_t i = 0; i < places->trace->sites.count; i++) {
        places->sites[i].function = intern_in_run(&symbols, places->trace->sites.at[i].function, &symbol, &function);
        if (function == places->functions.count) {
            char *name = fp_kernel_name(symbol), *stem = fp_kernel_stem(name);
            FP_PUSH(places->functions) =
                (struct fp_function){name, stem, fp_hash(name, strlen(name)), fp_hash(stem, strlen(stem))};
        }
    }
    fp_interner_free(&symbols);
}

/* In the order of definition: ids mean nothing from one run to the next. */
static void number_instructions(struct fp_places *places)
{
    struct fp_map seen = {0};
    for (struct fp_placed_site *site = places->sites; site < places->sites + places->trace->sites.count; site++)
        site->instruction = (*fp_map_slot(&seen, places->functions.at[site->function].name_hash, 0))++;
    fp_map_free(&seen);
}

static void number_places(struct fp_places *places)
{
    struct fp_interner files = {0};
    struct fp_map first_site = {0};
    const char *name = NULL;
    uint32_t file = 0;
    for (uint32_t i = 0; i < places->trace->sites.count; i++) {
        const struct fp_frame *frame = places->sites[i].frame = fp_site_frame(&places->trace->sites.at[i]);
        places->sites[i].place = i;
        if (!frame)
            continue;
        uint32_t *first = fp_map_slot(&first_site, intern_in_run(&files, frame->file, &name, &file), frame->line);
        if (!*first)
            *first = i + 1;
        places->sites[i].place = *first - 1;
    }
    fp_map_free(&first_site);
    fp_interner_free(&files);
}

/* One line within one function or family. */
struct member {
    uint64_t group, operations;
    const char *file;
    uint32_t line;
    uint64_t from_top, from_bottom;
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
static struct member *find_members(const struct fp_places *places, enum grouping grouping, uint32_t *member_of)
{
    struct member *members = fp_alloc(places->trace->sites.count, sizeof *members);
    struct fp_map numbers = {0};
    uint32_t count = 0;
    for (size_t i = 0; i < places->trace->sites.count; i++) {
        const struct fp_site *site = &places->trace->sites.at[i];
        const struct fp_placed_site *placed = &places->sites[i];
        const struct fp_frame *frame = placed->frame;
        /* Unrolled code has long runs of sites on one line. */
        if (i && placed->place == placed[-1].place && placed->function == placed[-1].function) {
            members[member_of[i] = member_of[i - 1]].operations |= operation_bit(site);
            continue;
        }
        const struct fp_function *function = &places->functions.at[places->sites[i].function];
        uint64_t group = frame && grouping == BY_FAMILY ? fp_hash_number(0, function->stem_hash)
                                                        : fp_hash_number(1, function->name_hash);
        group = fp_hash_text(group, frame ? fp_base_name(frame->file) : site->opcode);
        uint32_t *number = fp_map_slot(&numbers, group, places->sites[i].place);
        if (!*number) {
            members[count] = (struct member){.group = group,
                                             .file = frame ? frame->file : "",
                                             .line = frame ? frame->line : places->sites[i].instruction};
            *number = ++count;
        }
        member_of[i] = *number - 1;
        members[member_of[i]].operations |= operation_bit(site);
    }
    fp_map_free(&numbers);
    count_peers(members, count);
    return members;
}

static void set_anchors(struct fp_places *places)
{
    size_t count = places->trace->sites.count;
    uint32_t *in_family = fp_alloc(count, sizeof *in_family), *in_function = fp_alloc(count, sizeof *in_function);
    struct member *families = find_members(places, BY_FAMILY, in_family);
    struct member *functions = find_members(places, BY_FUNCTION, in_function);
    /* A place's number is that of its first site, so its home is set before any other site looks at it. */
    uint32_t *home = fp_alloc(count, sizeof *home);
    const struct fp_function *named = places->functions.at;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t place = places->sites[i].place;
        if (place == i ||
            strcmp(named[places->sites[i].function].stem, named[places->sites[home[place]].function].stem) < 0)
            home[place] = i;
    }
    for (size_t i = 0; i < count; i++) {
        const struct member *at_home = &families[in_family[home[places->sites[i].place]]];
        uint64_t *anchors = places->sites[i].anchors;
        anchors[FP_ANCHOR_HOME] = at_home->from_bottom;
        anchors[FP_ANCHOR_HOME_TOP] = at_home->from_top;
        anchors[FP_ANCHOR_FAMILY] = families[in_family[i]].from_bottom;
        anchors[FP_ANCHOR_FUNCTION] = functions[in_function[i]].from_bottom;
    }
    free(home);
    free(functions);
    free(families);
    free(in_function);
    free(in_family);
}

const struct fp_placed_site *fp_placed(struct fp_places *places, uint32_t site)
{
    if (!places->sites) {
        FP_NEW(places->sites, places->trace->sites.count);
        name_functions(places);
        number_instructions(places);
        number_places(places);
        set_anchors(places);
    }
    return &places->sites[site];
}

const char *fp_function_name(struct fp_places *places, uint32_t site)
{
    uint32_t function = fp_placed(places, site)->function;
    return places->functions.at[function].name;
}

const char *fp_kernel_named(struct fp_places *places, uint32_t kernel)
{
    if (!places->kernels)
        FP_NEW(places->kernels, places->trace->kernels.count);
    if (!places->kernels[kernel])
        places->kernels[kernel] = fp_kernel_name(places->trace->kernels.at[kernel]);
    return places->kernels[kernel];
}

const char *fp_kernel_of(struct fp_places *places, uint32_t launch)
{
    return fp_kernel_named(places, places->trace->launches.at[launch].kernel);
}

void fp_places_free(struct fp_places *places)
{
    FP_EACH (function, places->functions) {
        free(function->name);
        free(function->stem);
    }
    for (size_t i = 0; places->kernels && i < places->trace->kernels.count; i++)
        free(places->kernels[i]);
    free(places->kernels);
    free(places->functions.at);
    free(places->sites);
}

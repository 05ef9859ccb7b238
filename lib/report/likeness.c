#include "lib/report/likeness.h"

#include "lib/text/kernel.h"

/* The frames of one of a finding's instructions that are part of its identity, innermost first. */
struct frames {
    const struct fp_instruction *instruction;
    bool own_line_only; /* advice is about a line, whoever calls it */
    uint32_t next;
    struct fp_frame frame; /* the one at hand */
};

static size_t count_sides(const struct fp_finding *finding)
{
    return finding->advice ? 1 : finding->accesses.count;
}

static struct frames frames_of(const struct fp_finding *finding, size_t side)
{
    const struct fp_instruction *instruction = side < count_sides(finding) && side
                                                   ? finding->accesses.at[side].instruction
                                               : side ? &fp_copy_by_host
                                                      : fp_finding_instruction(finding);
    return (struct frames){instruction, .own_line_only = finding->advice || !instruction->site.depth};
}

static bool next_frame(struct frames *frames)
{
    const struct fp_instruction *instruction = frames->instruction;
    if (frames->own_line_only) {
        frames->frame = fp_instruction_frame(instruction);
        return instruction->file && !frames->next++;
    }
    while (frames->next < instruction->site.depth) {
        frames->frame = instruction->site.stack[frames->next++];
        if (fp_frame_counts(&instruction->site, &frames->frame))
            return true;
    }
    return false;
}

static uint64_t mix(uint64_t hash, uint64_t number)
{
    return fp_hash((uint64_t[]){hash, number}, 2 * sizeof hash);
}

static uint64_t mix_text(uint64_t hash, const char *text)
{
    return mix(hash, fp_hash(text, strlen(text)));
}

static const char *path_in_detail(const char *path, enum fp_path_detail detail)
{
    if (detail == FP_WHOLE_PATH || detail == FP_NO_PATH)
        return detail == FP_WHOLE_PATH ? path : "";
    const char *start = fp_base_name(path);
    if (detail == FP_LAST_FOLDER && start > path)
        for (start--; start > path && start[-1] != '/' && start[-1] != '\\';)
            start--;
    return start;
}

static uint64_t hash_side(const struct fp_finding *finding, size_t side, enum fp_path_detail paths,
                          enum fp_line_detail lines)
{
    struct frames frames = frames_of(finding, side);
    const struct fp_instruction *instruction = frames.instruction;
    uint64_t hash = 0;
    while (next_frame(&frames))
        hash = mix(mix_text(hash, path_in_detail(frames.frame.file, paths)), lines ? frames.frame.line : 0);
    if (lines && !instruction->file && !instruction->host)
        hash = mix(mix_text(mix_text(hash, instruction->site.function), instruction->site.opcode), instruction->number);
    return hash;
}

uint64_t fp_hash_location(const struct fp_finding *finding, enum fp_path_detail paths, enum fp_line_detail lines)
{
    uint64_t sort = finding->category == FP_CATEGORY_FAULT ? finding->kind : fp_is_speculative(finding);
    uint64_t sides = hash_side(finding, 0, paths, lines) + hash_side(finding, 1, paths, lines);
    return mix(mix(finding->category, sort), sides) | 1;
}

uint64_t fp_hash_innermost_lines(const struct fp_finding *race)
{
    uint64_t sum = 0;
    FP_EACH (access, race->accesses)
        sum += mix_text(access->instruction->line,
                        access->instruction->file ? fp_base_name(access->instruction->file) : "");
    return sum | 1;
}

static uint64_t hash_texts(const struct fp_finding *finding, bool *all_known)
{
    uint64_t sum = 0;
    for (size_t side = 0; side < 2; side++) {
        struct frames frames = frames_of(finding, side);
        *all_known &= frames.instruction->file || frames.instruction->host;
        uint64_t hash = 0;
        while (next_frame(&frames)) {
            *all_known &= frames.frame.text_hash != 0;
            hash = mix(hash, frames.frame.text_hash);
        }
        sum += hash;
    }
    return sum;
}

uint64_t fp_hash_source_text(const struct fp_finding *finding)
{
    return hash_texts(finding, &(bool){true});
}

bool fp_has_location(const struct fp_finding *finding)
{
    const struct fp_instruction *instruction = fp_finding_instruction(finding);
    return instruction->file || *instruction->site.function;
}

enum fp_text_match fp_compare_source_text(const struct fp_finding *a, const struct fp_finding *b)
{
    bool all_known = true;
    bool same = hash_texts(a, &all_known) == hash_texts(b, &all_known);
    if (all_known)
        return same ? FP_TEXT_SAME : FP_TEXT_DIFFERS;
    for (size_t side = 0; side < 2 && !same; side++)
        for (struct frames in_a = frames_of(a, side), in_b = frames_of(b, side);
             next_frame(&in_a) && next_frame(&in_b);)
            if (in_a.frame.text_hash && in_b.frame.text_hash && in_a.frame.text_hash != in_b.frame.text_hash)
                return FP_TEXT_DIFFERS;
    return FP_TEXT_UNKNOWN;
}

static bool runs_family_of(const struct fp_finding *finding, const char *kernel)
{
    if (fp_strings_have(&finding->kernels, kernel))
        return true;
    char *family = fp_kernel_family(kernel);
    bool found = false;
    for (size_t i = 0; !found && i < finding->kernels.count; i++) {
        char *other = fp_kernel_family(finding->kernels.at[i]);
        found = strcmp(family, other) == 0;
        free(other);
    }
    free(family);
    return found;
}

bool fp_share_kernel(const struct fp_finding *a, const struct fp_finding *b)
{
    FP_EACH (kernel, a->kernels)
        if (runs_family_of(b, *kernel))
            return true;
    return !a->kernels.count || !b->kernels.count;
}

bool fp_runs_example_of(const struct fp_finding *finding, const struct fp_finding *other)
{
    FP_EACH (access, other->accesses)
        if (access->kernel && runs_family_of(finding, access->kernel))
            return true;
    return false;
}

/* Between the outermost lines of its two accesses; 0 unless both have callers. */
static int64_t caller_distance(const struct fp_finding *finding)
{
    int64_t lines[2] = {0, 0}, depth = 0;
    for (size_t side = 0; side < 2; side++)
        for (struct frames frames = frames_of(finding, side); next_frame(&frames); depth++)
            lines[side] = frames.frame.line;
    return depth > 2 ? lines[1] - lines[0] : 0;
}

bool fp_callers_keep_distance(const struct fp_finding *a, const struct fp_finding *b)
{
    return caller_distance(a) == caller_distance(b);
}

static const char *outermost_file(const struct fp_finding *finding)
{
    const char *file = "";
    for (struct frames frames = frames_of(finding, 0); next_frame(&frames);)
        file = frames.frame.file;
    return file;
}

static bool ends_with_path(const char *path, const char *end)
{
    size_t length = strlen(path), end_length = strlen(end);
    return length > end_length && strcmp(path + length - end_length, end) == 0 &&
           (*end == '/' || path[length - end_length - 1] == '/');
}

bool fp_may_have_moved(const struct fp_finding *old, const struct fp_finding *new, const struct fp_report *new_report,
                       enum fp_path_detail detail)
{
    const char *from = outermost_file(old), *to = outermost_file(new);
    /* If the old kernel is still in its old file, the new finding is in another one of that name. */
    FP_EACH (name, old->kernels) {
        const struct fp_kernel_coverage *kernel = fp_report_kernel(new_report, *name);
        if (kernel && strcmp(from, to) != 0 && fp_strings_have(&kernel->files, from))
            return false;
    }
    if (detail == FP_LAST_FOLDER || fp_compare_source_text(old, new) == FP_TEXT_SAME)
        return true;
    if (detail == FP_NO_PATH)
        return false;
    /* Without the text, another folder may be another checkout or another module. All else must then agree. */
    bool same_kernel = false;
    FP_EACH (name, old->kernels)
        same_kernel |= fp_strings_have(&new->kernels, *name);
    return ends_with_path(from, to) || ends_with_path(to, from) ||
           (same_kernel &&
            fp_hash_location(old, detail, FP_WITH_LINES) == fp_hash_location(new, detail, FP_WITH_LINES));
}

bool fp_share_name(const struct fp_identity *a, const struct fp_identity *b)
{
    bool shared = strcmp(a->fingerprint, b->fingerprint) == 0 || fp_strings_have(&b->aliases, a->fingerprint) ||
                  fp_strings_have(&a->aliases, b->fingerprint);
    FP_EACH (alias, a->aliases)
        shared = shared || fp_strings_have(&b->aliases, *alias);
    return shared;
}

static bool has_all(const struct fp_strings *set, const struct fp_strings *wanted)
{
    FP_EACH (text, *wanted)
        if (!fp_strings_have(set, *text))
            return false;
    return true;
}

bool fp_same_v1_rank(const struct fp_identity *a, const struct fp_identity *b)
{
    /* Release 0.1 did not say which of its aliases counts from the top. */
    if (a->v1_from_top || b->v1_from_top)
        return a->v1_from_top ? fp_strings_have(&b->aliases, a->v1_from_top) || !b->aliases.count
                              : fp_strings_have(&a->aliases, b->v1_from_top) || !a->aliases.count;
    return has_all(&a->aliases, &b->aliases) || has_all(&b->aliases, &a->aliases);
}

#include "lib/report/draft/call_paths.h"

#include "lib/report/instruction.h"

struct tree {
    struct fp_call_paths *paths;
    struct fp_interner files;
    struct fp_map file_by_pointer, children, first_on_line;
};

/* From 1. A trace stores each string once, so most paths are known by their pointer. */
static uint32_t number_file(struct tree *tree, const char *file)
{
    uint32_t *number = fp_map_slot(&tree->file_by_pointer, (uintptr_t)file, 0);
    if (!*number)
        *number = 1 + fp_intern(&tree->files, file, strlen(file));
    return *number;
}

static uint32_t extend_path(struct tree *tree, uint32_t caller, const struct fp_frame *frame, uint32_t site)
{
    struct fp_call_paths *paths = tree->paths;
    uint32_t file = frame ? number_file(tree, frame->file) : 0;
    uint64_t line = (uint64_t)file << 32 | (frame ? frame->line : site);
    uint32_t *number = fp_map_slot(&tree->children, line, caller);
    if (*number)
        return *number - 1;
    uint32_t depth = caller == FP_NO_CALLER ? 0 : paths->all.at[caller].depth + 1;
    FP_PUSH(paths->all) =
        (struct fp_call_path){caller, depth, .frame = frame, .site = site, .file = file, .function = UINT64_MAX};
    *number = (uint32_t)paths->all.count;
    uint32_t *first = fp_map_slot(&tree->first_on_line, line, 0);
    *first = *first ? *first : *number;
    struct fp_call_path *all = paths->all.at, *first_path = &all[*first - 1];
    all[*number - 1].first_on_line = *first - 1;
    first_path->many_callers |= caller == FP_NO_CALLER || first_path->caller == FP_NO_CALLER
                                    ? caller != first_path->caller
                                    : all[caller].first_on_line != all[first_path->caller].first_on_line;
    return *number - 1;
}

/* Widths and scopes change with compilers and with fixes, and an exit moves between lines, so none of those count. */
static void note_site(struct fp_call_path *path, const struct fp_site *site, const struct fp_function *function)
{
    path->function = FP_MIN(path->function, path->frame ? function->family_hash : function->name_hash);
    if (!path->frame)
        path->operations[0] = fp_hash_text(0, site->opcode);
    else if (site->op != FP_OP_EXIT)
        path->operations[(site->modifiers & FP_MOD_SHARED) != 0] |= 1ULL << site->op % 64;
}

static uint32_t add_site(struct tree *tree, uint32_t index)
{
    struct fp_anchors *anchors = tree->paths->anchors;
    const struct fp_site *site = &anchors->names->trace->sites.at[index];
    uint32_t function = fp_anchored(anchors, index)->function, path = FP_NO_CALLER;
    if (!site->depth) {
        path = extend_path(tree, path, NULL, index);
        note_site(&tree->paths->all.at[path], site, &anchors->functions.at[function]);
    }
    for (uint32_t i = site->depth; i--;) {
        if (!fp_frame_counts(site, &site->stack[i]))
            continue;
        path = extend_path(tree, path, &site->stack[i], index);
        note_site(&tree->paths->all.at[path], site, &anchors->functions.at[function]);
    }
    return path;
}

/* A path among those that have the same caller, file and `likeness`. */
struct peer {
    uint64_t caller, likeness, line;
    uint64_t *hash;
};

static int compare_groups(const struct peer *a, const struct peer *b)
{
    FP_ORDER_BY(FP_COMPARE(a->caller, b->caller));
    return FP_COMPARE(a->likeness, b->likeness);
}

static int compare_peers(const void *left, const void *right)
{
    const struct peer *a = left, *b = right;
    FP_ORDER_BY(compare_groups(a, b));
    return FP_COMPARE(a->line, b->line);
}

/* The number of peers is part of the hash. With the rank alone, a line that is added would take over another's. */
static void rank_peers(struct peer *peers, size_t count)
{
    qsort(peers, count, sizeof *peers, compare_peers);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_groups(&peers[first], &peers[end]) == 0)
            end++;
        for (size_t i = first; i < end; i++)
            *peers[i].hash = fp_hash_number(fp_hash_number(peers[i].likeness, i - first), end - first);
    }
}

static void hash_paths(struct fp_call_paths *paths)
{
    struct peer *peers = fp_alloc(2 * paths->all.count, sizeof *peers), *next = peers;
    FP_EACH (path, paths->all) {
        const struct fp_frame *frame = path->frame;
        uint64_t caller = fp_hash_number(path->caller == FP_NO_CALLER ? path->function : path->caller, path->file);
        uint64_t likeness = fp_hash_number(path->operations[0], path->operations[1]);
        *next++ = (struct peer){caller, fp_hash_text(likeness, frame ? fp_base_name(frame->file) : ""),
                                frame ? frame->line : path->site, &path->by_position};
        if (frame && frame->text_hash)
            *next++ = (struct peer){caller, frame->text_hash, frame->line, &path->by_text};
    }
    rank_peers(peers, (size_t)(next - peers));
    free(peers);
    /* A caller comes before the paths that it leads to. */
    FP_EACH (path, paths->all) {
        const struct fp_call_path *caller = path->caller == FP_NO_CALLER ? NULL : &paths->all.at[path->caller];
        path->by_text = fp_hash_number(caller ? caller->by_text : path->function,
                                       path->by_text ? path->by_text : path->by_position);
        path->by_position = fp_hash_number(caller ? caller->by_position : path->function, path->by_position);
    }
}

const struct fp_call_path *fp_call_path_of(struct fp_call_paths *paths, uint32_t site)
{
    if (!paths->of_site) {
        size_t count = paths->anchors->names->trace->sites.count;
        struct tree tree = {.paths = paths};
        FP_NEW(paths->of_site, count);
        for (uint32_t i = 0; i < count; i++)
            paths->of_site[i] = add_site(&tree, i);
        hash_paths(paths);
        fp_interner_free(&tree.files);
        fp_map_free(&tree.file_by_pointer);
        fp_map_free(&tree.children);
        fp_map_free(&tree.first_on_line);
    }
    return &paths->all.at[paths->of_site[site]];
}

static const struct fp_call_path *caller_at(const struct fp_call_paths *paths, const struct fp_call_path *path,
                                            uint32_t depth)
{
    while (path->depth > depth)
        path = &paths->all.at[path->caller];
    return path;
}

/* The frame of `ours` in the innermost function that both paths are in, or NULL if one path holds the other. */
static const struct fp_call_path *where_paths_part(const struct fp_call_paths *paths, const struct fp_call_path *ours,
                                                   const struct fp_call_path *theirs)
{
    ours = caller_at(paths, ours, theirs->depth);
    theirs = caller_at(paths, theirs, ours->depth);
    for (; ours->caller != theirs->caller; theirs = &paths->all.at[theirs->caller])
        ours = &paths->all.at[ours->caller];
    return ours == theirs ? NULL : ours;
}

/* A large function may be called from several lines too, but a line deep inside it says more than its caller does. */
static const struct fp_call_path *outside_helpers(const struct fp_call_paths *paths, const struct fp_call_path *place)
{
    enum { DEEPEST_HELPER = 2 };
    for (const struct fp_call_path *at = place; at->depth && place->depth - at->depth < DEEPEST_HELPER;) {
        bool in_helper = paths->all.at[at->first_on_line].many_callers;
        at = &paths->all.at[at->caller];
        place = in_helper ? at : place;
    }
    return place;
}

uint32_t fp_frames_to_caller(const struct fp_call_paths *paths, const struct fp_call_path *path,
                             const struct fp_call_path *other)
{
    const struct fp_call_path *place = other ? where_paths_part(paths, path, other) : NULL;
    return path->depth - (place ? place : outside_helpers(paths, path))->depth;
}

void fp_call_paths_free(struct fp_call_paths *paths)
{
    free(paths->all.at);
    free(paths->of_site);
}

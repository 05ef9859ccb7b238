#include "lib/report/report.h"

const char *const fp_edit_names[FP_EDIT_KINDS] = {
    [FP_EDIT_WIDEN_SCOPE] = "widen-scope",
    [FP_EDIT_STRENGTHEN_ORDER] = "strengthen-order",
    [FP_EDIT_LOAD_NORMALLY] = "load-normally",
    [FP_EDIT_WAIT_FOR_WRITES] = "wait-for-writes",
    [FP_EDIT_WAIT_FOR_MORE] = "wait-for-more",
    [FP_EDIT_FIX_PARITY] = "fix-parity",
    [FP_EDIT_ADD_FENCE] = "add-fence",
    [FP_EDIT_ADD_PROXY_FENCE] = "add-proxy-fence",
    [FP_EDIT_ADD_COMMIT] = "add-commit",
    [FP_EDIT_ADD_WAIT] = "add-wait",
    [FP_EDIT_ADD_WARP_BARRIER] = "add-warp-barrier",
    [FP_EDIT_ADD_BLOCK_BARRIER] = "add-block-barrier",
    [FP_EDIT_ADD_CLUSTER_BARRIER] = "add-cluster-barrier",
    [FP_EDIT_ADD_GRID_BARRIER] = "add-grid-barrier",
    [FP_EDIT_ORDER_STREAMS] = "order-streams",
};
const char *const fp_edit_position_names[FP_EDIT_POSITIONS] = {"at", "before", "after", "before-write", "after-write"};
const char *const fp_replayed_names[FP_REPLAYED_KINDS] = {NULL, "blocks", "launch", "trace"};

static size_t root_of(size_t *parents, size_t member)
{
    while (parents[member] != member)
        member = parents[member] = parents[parents[member]];
    return member;
}

void fp_group_cures(struct fp_report *report)
{
    struct fp_finding **findings = report->findings.at;
    size_t count = report->findings.count, *parents = FP_NEW(parents, count);
    struct fp_map first_users = {0}; /* from an edit to a finding, plus 1 */
    for (size_t i = 0; i < count; i++) {
        parents[i] = i;
        for (size_t n = 0; findings[i]->cure && n < findings[i]->cure->edits.count; n++) {
            const struct fp_source_edit *edit = &findings[i]->cure->edits.at[n];
            uint32_t *first = fp_map_slot(&first_users, fp_hash(edit->text, strlen(edit->text)),
                                          edit->file ? (uint32_t)fp_hash(edit->file, strlen(edit->file)) : 0);
            *first = *first ? *first : (uint32_t)i + 1;
            size_t own = root_of(parents, i), other = root_of(parents, *first - 1);
            bool leads = strcmp(findings[own]->identity.fingerprint, findings[other]->identity.fingerprint) < 0;
            parents[own] = parents[other] = leads ? own : other;
        }
    }
    uint64_t *sizes = FP_NEW(sizes, count);
    for (size_t i = 0; i < count; i++)
        sizes[root_of(parents, i)]++;
    for (size_t i = 0; i < count; i++) {
        if (!findings[i]->cure)
            continue;
        size_t root = root_of(parents, i);
        findings[i]->cure->group_size = sizes[root];
        findings[i]->cure->group = sizes[root] > 1 ? findings[root]->identity.fingerprint : NULL;
    }
    fp_map_free(&first_users);
    free(parents);
    free(sizes);
}

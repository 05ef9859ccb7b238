#include "lib/analysis/repair/edited.h"

#include "lib/analysis/schedule/block_set.h"

bool *fp_sites_on_line(const struct fp_excerpt *excerpt, const struct fp_edit *edit)
{
    bool *on_line = FP_NEW(on_line, excerpt->sites.count);
    for (size_t i = 0; i < excerpt->sites.count; i++)
        on_line[i] = excerpt->sites.at[i].site->op != FP_OP_EXIT &&
                     fp_is_on_line(excerpt->sites.at[i].site, &excerpt->trace->sites.at[edit->site], edit->frame);
    return on_line;
}

/* A thread's consecutive records on one line are taken for one execution of the line. */
uint32_t *fp_lanes_passing(const struct fp_edited *edited, const struct fp_edit *edit)
{
    bool *on_line = fp_sites_on_line(edited->excerpt, edit);
    uint32_t *passing = FP_NEW(passing, edited->records.count);
    bool backwards = fp_stands_after(edit), of_writes = edit->position >= FP_BEFORE_WRITE;
    FP_EACH (block, edited->blocks) {
        uint32_t inside[FP_MAX_WARPS] = {0};
        for (size_t n = block->first; n < block->end; n++) {
            size_t i = backwards ? block->end - 1 - (n - block->first) : n;
            const struct fp_excerpt_record *record = &edited->records.at[i];
            bool counts =
                on_line[record->line_site] && (!of_writes || fp_line_site(edited->excerpt, record)->traits & FP_WRITES);
            passing[i] = counts ? record->mask & ~inside[record->warp] : 0;
            inside[record->warp] = counts ? inside[record->warp] | record->mask : inside[record->warp] & ~record->mask;
        }
    }
    free(on_line);
    return passing;
}

bool fp_record_signals(const struct fp_edited *edited, const struct fp_excerpt_record *record)
{
    const struct fp_site *site = &edited->sites.at[record->site];
    if (!record->step || !record->step->turn)
        return false;
    if (site->traits & FP_STRONG)
        return site->traits & FP_WRITES && !edited->excerpt->sites.at[record->site].races;
    return site->op != FP_OP_MBARRIER_WAIT && site->op != FP_OP_CLUSTER_WAIT && site->op != FP_OP_WGMMA_READ &&
           site->op != FP_OP_WGMMA_WAIT;
}

static void change_site(struct fp_site *site, const struct fp_edit *edit)
{
    if (edit->kind == FP_EDIT_WIDEN_SCOPE && fp_sync_scope(site) != FP_SCOPE_NONE)
        site->scope = FP_MAX(site->scope, edit->scope);
    else if (edit->kind == FP_EDIT_STRENGTHEN_ORDER && site->order >= FP_ORDER_RELAXED)
        site->order = fp_order_with(site->order, edit->order);
    else if (edit->kind == FP_EDIT_LOAD_NORMALLY && site->order == FP_ORDER_READONLY)
        site->order = FP_ORDER_WEAK;
    else if (edit->kind == FP_EDIT_WAIT_FOR_WRITES)
        site->modifiers &= ~(unsigned)FP_MOD_READS;
    else if (edit->kind == FP_EDIT_WAIT_FOR_MORE)
        site->pending = FP_MIN(site->pending, edit->pending);
    site->traits = fp_site_traits(site);
}

static void change_sites(struct fp_edited *edited, const struct fp_edit *edit)
{
    bool *on_line = fp_sites_on_line(edited->excerpt, edit);
    for (size_t i = 0; i < edited->excerpt->sites.count; i++)
        if (on_line[i] && edited->sites.at[i].op == edit->op)
            change_site(&edited->sites.at[i], edit);
    free(on_line);
}

static uint32_t add_site(struct fp_edited *edited, const struct fp_edit *edit)
{
    struct fp_site site = {.op = edit->op,
                           .order = edit->order,
                           .scope = edit->scope,
                           .modifiers = edit->modifiers,
                           .opcode = "",
                           .function = ""};
    site.traits = fp_site_traits(&site);
    FP_PUSH(edited->sites) = site;
    return (uint32_t)edited->sites.count - 1;
}

/* The new record counts as part of its line. So it stands between the line and a barrier that is added beside it. */
static bool add_instruction(struct fp_edited *edited, const struct fp_edit *edit)
{
    uint32_t *passing = fp_lanes_passing(edited, edit), site = add_site(edited, edit);
    bool after = fp_stands_after(edit), possible = true;
    fp_excerpt_records records = {0};
    FP_NEW(records.at, records.capacity = 2 * edited->records.count);
    FP_EACH (block, edited->blocks) {
        size_t first = records.count;
        for (size_t i = block->first; i < block->end; i++) {
            const struct fp_excerpt_record *record = &edited->records.at[i];
            if (passing[i] && after)
                records.at[records.count++] = *record;
            if (passing[i])
                records.at[records.count++] = (struct fp_excerpt_record){.sequence = record->sequence + after,
                                                                         .site = site,
                                                                         .line_site = record->line_site,
                                                                         .mask = passing[i],
                                                                         .phase = record->phase,
                                                                         .warp = record->warp};
            if (!passing[i] || !after)
                records.at[records.count++] = *record;
            /* A barrier's record stands before the wait, so what followed it here would run too early. */
            possible &= !(passing[i] && after && edited->sites.at[record->site].op == FP_OP_BARRIER);
        }
        block->first = first;
        block->end = records.count;
    }
    free(edited->records.at);
    free(passing);
    edited->records = records;
    return possible;
}

static void mark_spacers(struct fp_edited *edited)
{
    FP_EACH (block, edited->blocks) {
        uint32_t fenced[FP_MAX_WARPS] = {0};
        for (size_t i = block->first; i < block->end; i++) {
            struct fp_excerpt_record *record = &edited->records.at[i];
            const struct fp_site *site = &edited->sites.at[record->site];
            if (!record->step && site->op == FP_OP_FENCE)
                fenced[record->warp] |= record->mask;
            if (!(site->traits & FP_ACCESS))
                continue;
            record->needs_spacer = site->order == FP_ORDER_VOLATILE && site->traits & FP_WRITES &&
                                   fenced[record->warp] & record->mask && edited->excerpt->sites.at[record->site].races;
            fenced[record->warp] &= ~record->mask;
        }
    }
}

bool fp_apply_edits(const struct fp_excerpt *excerpt, const struct fp_edit *edits, size_t count,
                    struct fp_edited *edited)
{
    *edited = (struct fp_edited){.excerpt = excerpt, .edits = edits, .edit_count = count};

    FP_EACH (site, excerpt->sites)
        FP_PUSH(edited->sites) = *site->site;
    FP_EACH (block, excerpt->blocks)
        FP_PUSH(edited->blocks) = *block;
    FP_NEW(edited->records.at, edited->records.capacity = excerpt->records.count);
    for (; edited->records.count < excerpt->records.count; edited->records.count++)
        edited->records.at[edited->records.count] = excerpt->records.at[edited->records.count];

    bool possible = true, has_barriers = false;
    for (const struct fp_edit *edit = edits; possible && edit < edits + count; edit++) {
        if (edit->kind == FP_EDIT_FIX_PARITY)
            possible = fp_fix_parity(edited, edit);
        else if (fp_edit_adds_instruction(edit->kind))
            possible = add_instruction(edited, edit);
        else if (edit->kind < FP_EDIT_FIX_PARITY)
            change_sites(edited, edit);
    }
    mark_spacers(edited);
    for (const struct fp_edit *edit = edits; possible && edit < edits + count; edit++) {
        if (fp_edit_adds_barrier(edit->kind)) {
            possible = fp_count_barrier(edited, edit);
            has_barriers = true;
        }
    }
    return possible && (!has_barriers || fp_order_by_barriers(edited));
}

void fp_edited_free(struct fp_edited *edited)
{
    free(edited->sites.at);
    free(edited->blocks.at);
    free(edited->records.at);
}

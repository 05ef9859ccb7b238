/* Plans for mbarriers, asynchronous copies and wgmma. */
#include "lib/ptx/planner.h"

static bool kind_is(const struct fp_planner *planner, const char *list)
{
    struct fp_token kind = fp_opcode_part(&planner->plan->body, planner->statement, 1);
    return fp_token_among(&kind, list);
}

static struct fp_probe *add_addressed(struct fp_planner *planner, enum fp_op op, uint32_t operand, unsigned which)
{
    struct fp_probe *probe = fp_planner_add(planner, op, FP_FORM_ADDRESSED);
    probe->a = fp_planner_address(planner, operand, which);
    return probe;
}

bool fp_plan_mbarrier(struct fp_planner *planner)
{
    if (kind_is(planner, "test_wait try_wait")) {
        struct fp_probe *probe = add_addressed(planner, FP_OP_MBARRIER_WAIT, 1, 0);
        fp_planner_semantics(planner, &probe->site, FP_ORDER_ACQUIRE, FP_SCOPE_CTA);
        probe->timing = FP_SUCCESS;
        if (fp_planner_has(planner, "parity"))
            probe->b = fp_planner_value(planner, 2, 32);
    } else if (kind_is(planner, "arrive arrive_drop")) {
        enum fp_op op = fp_planner_has(planner, "expect_tx") ? FP_OP_MBARRIER_ARRIVE_EXPECT : FP_OP_MBARRIER_ARRIVE;
        struct fp_probe *probe = add_addressed(planner, op, 1, 0);
        fp_planner_semantics(planner, &probe->site, FP_ORDER_RELEASE, FP_SCOPE_CTA);
        probe->b = fp_planner_value(planner, 2, 32);
        if (!probe->b.kind)
            probe->b.kind = FP_FROM_ONE;
    } else if (kind_is(planner, "init expect_tx")) {
        enum fp_op op = kind_is(planner, "init") ? FP_OP_MBARRIER_INIT : FP_OP_MBARRIER_EXPECT;
        add_addressed(planner, op, 0, 0)->b = fp_planner_value(planner, 1, 32);
    } else if (kind_is(planner, "inval")) {
        add_addressed(planner, FP_OP_MBARRIER_INVAL, 0, 0);
    } else {
        return kind_is(planner, "pending_count");
    }
    return true;
}

static bool plan_group(struct fp_planner *planner, enum fp_op commit, enum fp_op wait)
{
    bool commits = fp_planner_has(planner, "commit_group wait_all"),
         waits = fp_planner_has(planner, "wait_group wait_all");
    if (commits)
        fp_planner_add(planner, commit, FP_FORM_BARE);
    if (waits) {
        struct fp_probe *probe = fp_planner_add(planner, wait, FP_FORM_BARE);
        probe->timing = FP_AFTER;
        probe->site.pending = (uint32_t)fp_token_number(fp_planner_token(planner, 0));
    }
    return commits || waits;
}

/* A fourth operand says how many of the bytes are read, or is a predicate that none are. The rest become zeros. */
static void plan_source_size(struct fp_planner *planner, struct fp_probe *read)
{
    unsigned size = read->site.size;
    struct fp_span operand = fp_planner_operand(planner, 3);
    const struct fp_local *local = fp_local_of(&planner->plan->body, &planner->plan->body.tokens.at[operand.end - 1]);
    read->site.form = FP_FORM_PARTIAL;
    read->b = fp_planner_value(planner, 3, 32);
    if (local && local->bits == 1)
        read->b = (struct fp_origin){.kind = FP_FROM_UNLESS, .operand = operand, .bits = size};
    while (size /= 2) {
        struct fp_probe *piece = fp_planner_add(planner, FP_OP_COPY_READ, FP_FORM_ADDRESSED);
        piece->site.size = size;
        piece->timing = FP_NEVER;
    }
}

static bool plan_small_copy(struct fp_planner *planner)
{
    uint64_t size = fp_token_number(fp_planner_token(planner, 2));
    if (size != 4 && size != 8 && size != 16)
        return false;
    struct fp_probe *read = add_addressed(planner, FP_OP_COPY_READ, 1, 1);
    read->site.size = size;
    if (planner->statement->operand_count > 3U + fp_planner_has(planner, "L2::cache_hint"))
        plan_source_size(planner, read);
    add_addressed(planner, FP_OP_COPY_WRITE, 0, 0)->site.size = size;
    return true;
}

/* The operands are the destination, the source, the bytes unless a tensor map gives them, and any mbarrier. */
static void plan_bulk_end(struct fp_planner *planner, uint32_t end)
{
    bool tensor = fp_planner_has(planner, "tensor");
    struct fp_probe *probe = add_addressed(planner, end ? FP_OP_BULK_READ : FP_OP_BULK_WRITE, end, end);
    probe->site.form = tensor ? FP_FORM_TENSOR : FP_FORM_BULK;
    probe->b = tensor ? (struct fp_origin){.kind = FP_FROM_TENSOR_MAP, .operand = fp_planner_operand(planner, !end)}
                      : fp_planner_value(planner, 2, 32);
    if (fp_planner_has(planner, "mbarrier::complete_tx::bytes"))
        probe->c =
            (struct fp_origin){FP_FROM_ADDRESS, fp_planner_operand(planner, 3 - tensor), .space = FP_SPACE_SHARED};
    probe->site.multicast = fp_planner_has(planner, "multicast::cluster");
    uint32_t last = planner->statement->operand_count - 1 - fp_planner_has(planner, "L2::cache_hint");
    if (probe->site.multicast)
        probe->blocks = fp_planner_value(planner, last, 16);
}

static bool plan_bulk_copy(struct fp_planner *planner)
{
    if (fp_planner_has(planner, "prefetch"))
        return true;
    bool tensor = fp_planner_has(planner, "tensor"), loads = fp_planner_address(planner, 0, 0).space == FP_SPACE_SHARED;
    if (fp_planner_has(planner, "tile::gather4 tile::scatter4 im2col::w im2col::w::128 cta_group::2"))
        return false;
    /* A reduction's writes are atomic, a masked copy's have holes, and a multicast's read ends on many mbarriers. */
    bool shows_read = !(tensor && loads) && !fp_planner_has(planner, "multicast::cluster");
    bool shows_write = !(tensor && !loads) && !fp_planner_has(planner, "reduce cp_mask");
    if (shows_read)
        plan_bulk_end(planner, 1);
    if (shows_write)
        plan_bulk_end(planner, 0);
    return shows_read && shows_write;
}

bool fp_plan_copy(struct fp_planner *planner)
{
    if (fp_planner_has(planner, "bulk"))
        return plan_group(planner, FP_OP_BULK_COMMIT, FP_OP_BULK_WAIT) || plan_bulk_copy(planner);
    if (!fp_planner_has(planner, "mbarrier"))
        return plan_group(planner, FP_OP_COPY_COMMIT, FP_OP_COPY_WAIT) || plan_small_copy(planner);
    add_addressed(planner, FP_OP_COPY_ARRIVE, 0, 0)->site.counts = fp_planner_has(planner, "noinc");
    return true;
}

static unsigned wgmma_columns(const struct fp_planner *planner)
{
    struct fp_token part;
    for (unsigned i = 1; i < 32 && (part = fp_opcode_part(&planner->plan->body, planner->statement, i)).size; i++)
        if (fp_token_starts(&part, "m64n"))
            return (unsigned)strtoul(part.at + strlen("m64n"), NULL, 10);
    return 0;
}

static void plan_matrix(struct fp_planner *planner, enum fp_form form, unsigned rows, uint32_t transposition)
{
    struct fp_probe *probe = fp_planner_add(planner, FP_OP_WGMMA_READ, form);
    probe->a = fp_planner_value(planner, form == FP_FORM_MATRIX_A ? 1 : 2, 64);
    probe->site.rows = rows;
    probe->site.transposed = fp_token_number(fp_planner_token(planner, transposition));
}

/* The operands are D, A, B, three scales, and whether each matrix in shared memory is transposed. */
bool fp_plan_wgmma(struct fp_planner *planner)
{
    if (kind_is(planner, "fence") || plan_group(planner, FP_OP_WGMMA_COMMIT, FP_OP_WGMMA_WAIT))
        return true;
    unsigned columns = wgmma_columns(planner);
    if (!columns || columns > 256 || fp_planner_has(planner, "sp"))
        return false;
    bool a_is_shared = !fp_token_is(fp_planner_token(planner, 1), "{");
    if (a_is_shared)
        plan_matrix(planner, FP_FORM_MATRIX_A, 64, 6);
    plan_matrix(planner, FP_FORM_MATRIX_B, columns, 6 + a_is_shared);
    return true;
}

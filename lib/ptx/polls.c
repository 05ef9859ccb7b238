#include "lib/ptx/polls.h"

/* Loops nested deeper than programs do would take quadratic time: the search stops after this many passes' work. */
enum { MAX_PASSES = 64 };

/* Lists of numbers, linked through one array. Links count from 1. */
struct link {
    uint32_t value, next;
};

struct block {
    uint32_t first, end;               /* statements */
    uint32_t successors, predecessors; /* lists */
    uint32_t entered, left;            /* times of a depth-first search; 0 if it never came */
    uint32_t loop, innermost;          /* 1 + the header of the loop being studied, and of the first that held it */
    uint32_t sliced;
    bool exits; /* it may end the function */
};

struct flow {
    struct fp_body *body;
    FP_VEC(struct block) blocks;
    FP_VEC(struct link) links;
    FP_VEC(uint32_t) preorder, members, pending;
    uint32_t *block_of, *writers, *sliced; /* by statement; by local; by local */
    size_t work_left;
};

#define EACH_LINK(link, flow, list) for (uint32_t link = (list); link; link = (flow)->links.at[link - 1].next)

static uint32_t value_of(const struct flow *flow, uint32_t link)
{
    return flow->links.at[link - 1].value;
}

static void prepend(struct flow *flow, uint32_t *list, uint32_t value)
{
    FP_PUSH(flow->links) = (struct link){value, *list};
    *list = (uint32_t)flow->links.count;
}

static bool reads_memory(const struct fp_statement *statement)
{
    const struct fp_ptx_opcode *opcode = &statement->opcode;
    return (opcode->row->rule == FP_RULE_load && opcode->spaces[0] != FP_IN_PARAMETER) ||
           opcode->row->op == FP_OP_ATOMIC;
}

static bool is_candidate(const struct fp_statement *statement)
{
    const struct fp_ptx_opcode *opcode = &statement->opcode;
    return opcode->row->rule == FP_RULE_call || opcode->row->op == FP_OP_ATOMIC ||
           (opcode->row->rule == FP_RULE_load && opcode->order >= FP_ORDER_VOLATILE);
}

static void cut_blocks(struct flow *flow)
{
    const struct fp_body *body = flow->body;
    bool ended = true;
    for (uint32_t i = 0; i < body->statements.count; i++) {
        const struct fp_statement *statement = &body->statements.at[i];
        if (ended || statement->kind == FP_LABEL)
            FP_PUSH(flow->blocks) = (struct block){.first = i};
        flow->blocks.at[flow->blocks.count - 1].end = i + 1;
        flow->block_of[i] = (uint32_t)flow->blocks.count - 1;
        ended = fp_statement_is(statement, FP_JUMPS | FP_STOPS);
    }
}

static void add_edge(struct flow *flow, uint32_t from, uint32_t to)
{
    prepend(flow, &flow->blocks.at[from].successors, to);
    prepend(flow, &flow->blocks.at[to].predecessors, from);
}

/* To each label among a statement's tokens. A table of targets is a label followed by such a statement. */
static void add_jumps(struct flow *flow, uint32_t from, const struct fp_statement *statement)
{
    for (uint32_t i = statement->tokens.first; i < statement->tokens.end; i++) {
        const struct fp_local *local = fp_local_of(flow->body, &flow->body->tokens.at[i]);
        if (local && local->kind == FP_LOCAL_LABEL)
            add_edge(flow, from, flow->block_of[local->statement]);
    }
}

static void connect_blocks(struct flow *flow)
{
    const struct fp_body *body = flow->body;
    for (uint32_t i = 0; i < body->statements.count; i++) {
        const struct fp_statement *statement = &body->statements.at[i];
        uint32_t index = flow->block_of[i];
        struct block *block = &flow->blocks.at[index];
        bool jumps = fp_statement_is(statement, FP_JUMPS);
        block->exits = fp_statement_is(statement, FP_STOPS);
        if (jumps || statement->kind == FP_DIRECTIVE)
            add_jumps(flow, index, statement);
        if (i + 1 == block->end && index + 1 < flow->blocks.count && (statement->guard.end || !(jumps || block->exits)))
            add_edge(flow, index, index + 1);
    }
}

static void search_depth_first(struct flow *flow)
{
    FP_VEC(struct link) path = {0};
    uint32_t time = 1;
    FP_RESERVE(flow->blocks, 1);
    flow->blocks.at[0].entered = time;
    FP_PUSH(flow->preorder) = 0;
    FP_PUSH(path) = (struct link){0, flow->blocks.at[0].successors};
    while (path.count) {
        struct link *top = &path.at[path.count - 1];
        if (!top->next) {
            flow->blocks.at[top->value].left = ++time;
            path.count--;
            continue;
        }
        uint32_t next = value_of(flow, top->next);
        top->next = flow->links.at[top->next - 1].next;
        if (!flow->blocks.at[next].entered) {
            flow->blocks.at[next].entered = ++time;
            FP_PUSH(flow->preorder) = next;
            FP_PUSH(path) = (struct link){next, flow->blocks.at[next].successors};
        }
    }
    free(path.at);
}

/* The operand that an instruction writes: registers, or a variable of the thread's own that it names. */
static struct fp_span written_by(const struct fp_body *body, const struct fp_statement *statement)
{
    struct fp_span first = fp_operand_of(body, statement, 0);
    bool writes = fp_token_is(fp_first_token(body, first), "[") ? statement->opcode.spaces[0] == FP_IN_PARAMETER
                                                                : !fp_statement_is(statement, FP_NO_RESULT);
    return writes ? first : (struct fp_span){0, 0};
}

static void list_writers(struct flow *flow)
{
    const struct fp_body *body = flow->body;
    for (uint32_t i = 0; i < body->statements.count; i++) {
        struct fp_span written = written_by(body, &body->statements.at[i]);
        for (uint32_t t = written.first; t < written.end; t++)
            if (body->tokens.at[t].local)
                prepend(flow, &flow->writers[body->tokens.at[t].local - 1], i);
    }
}

static bool spend(struct flow *flow)
{
    return flow->work_left && flow->work_left--;
}

/* Collects the blocks that lie below the header in the search and lead back to it. */
static void collect_loop(struct flow *flow, uint32_t header)
{
    const struct block *top = &flow->blocks.at[header];
    flow->members.count = 0;
    for (size_t done = 0, index = header;; index = flow->members.at[done++]) {
        EACH_LINK(link, flow, done && index == header ? 0 : flow->blocks.at[index].predecessors)
        {
            struct block *block = &flow->blocks.at[value_of(flow, link)];
            if (spend(flow) && block->entered >= top->entered && block->left <= top->left &&
                block->loop != header + 1) {
                block->loop = header + 1;
                block->innermost = block->innermost ? block->innermost : header + 1;
                FP_PUSH(flow->members) = value_of(flow, link);
            }
        }
        if (done == flow->members.count)
            return;
    }
}

static void want(struct flow *flow, struct fp_span span, uint32_t loop)
{
    for (uint32_t i = span.first; i < span.end; i++) {
        uint32_t local = flow->body->tokens.at[i].local;
        if (local && flow->sliced[local - 1] != loop) {
            flow->sliced[local - 1] = loop;
            FP_PUSH(flow->pending) = local - 1;
        }
    }
}

static struct fp_span branch_condition(const struct flow *flow, const struct block *block)
{
    const struct fp_statement *last = &flow->body->statements.at[block->end - 1];
    return fp_statement_is(last, FP_JUMPS | FP_STOPS) ? last->guard : (struct fp_span){0, 0};
}

/* Wants the conditions under which a block runs, as far back as there is only one way to it. */
static void want_conditions(struct flow *flow, struct block *block, uint32_t loop)
{
    while (block->sliced != loop && block != &flow->blocks.at[loop - 1] && block->predecessors &&
           !flow->links.at[block->predecessors - 1].next) {
        block->sliced = loop;
        block = &flow->blocks.at[value_of(flow, block->predecessors)];
        want(flow, branch_condition(flow, block), loop);
    }
}

static void follow_writer(struct flow *flow, uint32_t index, uint32_t loop)
{
    struct fp_body *body = flow->body;
    struct fp_statement *statement = &body->statements.at[index];
    struct block *block = &flow->blocks.at[flow->block_of[index]];
    if (block->loop != loop)
        return;
    if (is_candidate(statement) && block->innermost == loop)
        statement->polls = true;
    /* What was loaded decides, not where from. */
    if (reads_memory(statement))
        return;
    want(flow, statement->guard, loop);
    want(flow, (struct fp_span){written_by(body, statement).end, statement->tokens.end}, loop);
    if (fp_statement_is(statement, FP_MOVES))
        want_conditions(flow, block, loop);
}

static void slice_loop(struct flow *flow, uint32_t loop)
{
    FP_EACH (member, flow->members) {
        struct block *block = &flow->blocks.at[*member];
        bool leaves = block->exits || *member + 1 == flow->blocks.count;
        EACH_LINK(link, flow, block->successors)
        leaves |= flow->blocks.at[value_of(flow, link)].loop != loop;
        if (leaves)
            want(flow, branch_condition(flow, block), loop);
    }
    while (flow->pending.count) {
        EACH_LINK(link, flow, flow->writers[flow->pending.at[--flow->pending.count]])
        {
            if (!spend(flow))
                return;
            follow_writer(flow, value_of(flow, link), loop);
        }
    }
}

static void mark_peeled_copies(struct fp_body *body)
{
    bool *polled = FP_NEW(polled, body->places.all.count + 1);
    FP_EACH (statement, body->statements)
        if (statement->polls && statement->place && fp_loc_at(&body->places, statement->place)->position.line)
            polled[statement->place] = true;
    FP_EACH (statement, body->statements)
        statement->polls |= polled[statement->place] && is_candidate(statement);
    free(polled);
}

void fp_find_polls(struct fp_body *body)
{
    bool has_candidate = false;
    FP_EACH (statement, body->statements)
        has_candidate = has_candidate || is_candidate(statement);
    if (!has_candidate)
        return;
    struct flow flow = {.body = body, .work_left = MAX_PASSES * body->tokens.count};
    FP_NEW(flow.block_of, body->statements.count);
    FP_NEW(flow.writers, body->locals.count);
    FP_NEW(flow.sliced, body->locals.count);
    cut_blocks(&flow);
    connect_blocks(&flow);
    search_depth_first(&flow);
    list_writers(&flow);
    /* Backwards, so that inner loops come first. */
    for (size_t i = flow.preorder.count; i-- && flow.work_left;) {
        collect_loop(&flow, flow.preorder.at[i]);
        slice_loop(&flow, flow.preorder.at[i] + 1);
    }
    for (size_t i = 0; i < body->statements.count; i++)
        body->statements.at[i].in_loop = flow.blocks.at[flow.block_of[i]].innermost || !flow.work_left;
    mark_peeled_copies(body);
    void *owned[] = {flow.blocks.at,  flow.links.at, flow.preorder.at, flow.members.at,
                     flow.pending.at, flow.block_of, flow.writers,     flow.sliced};
    for (size_t i = 0; i < FP_COUNT(owned); i++)
        free(owned[i]);
}

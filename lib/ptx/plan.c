#include "lib/ptx/planner.h"
#include "lib/ptx/polls.h"

/* Opcodes that neither touch memory that threads share nor order anything. Any that is neither here nor in `rules` is
 * unsupported, so that a new one is never passed over. dependency.h deals with griddepcontrol. */
static const char harmless[] =
    "mov add mul mad setp cvt cvta shl shr and or selp fma sub bra xor not neg abs min max div rem bfe bfi prmt "
    "addc subc madc mul24 mad24 sad popc clz bfind fns brev szext bmsk dp4a dp2a testp copysign rcp sqrt rsqrt sin cos "
    "lg2 ex2 tanh set slct cnot lop3 shf isspacep mapa getctarank createpolicy prefetch prefetchu applypriority brx "
    "activemask nanosleep trap brkpt pmevent setmaxnreg mma movmatrix txq suq istypep alloca stacksave stackrestore "
    "vadd vsub vabsdiff vmin vmax vshl vshr vmad vset vadd2 vsub2 vavrg2 vabsdiff2 vmin2 vmax2 vset2 vadd4 vsub4 "
    "vavrg4 vabsdiff4 vmin4 vmax4 vset4 griddepcontrol";

struct fp_probe *fp_planner_add(struct fp_planner *planner, enum fp_op op, enum fp_form form)
{
    uint32_t index =
        planner->statement ? (uint32_t)(planner->statement - planner->plan->body.statements.at) : FP_NO_STATEMENT;
    struct fp_probe *probe = &FP_PUSH(planner->plan->probes);
    *probe = (struct fp_probe){.statement = index, .beside = index, .site = {.op = op, .form = form}};
    return probe;
}

/* A generic access that names a variable is in that variable's space. */
static unsigned space_of_variable(const struct fp_planner *planner, struct fp_span address)
{
    const struct fp_body *body = &planner->plan->body;
    const struct fp_token *base = fp_first_token(body, (struct fp_span){address.first + 1, address.end});
    const struct fp_local *local = fp_local_of(body, base);
    if (local)
        return local->kind == FP_LOCAL_REGISTER ? FP_SPACE_GENERIC
               : local->kind == FP_LOCAL_SHARED ? FP_SPACE_SHARED
                                                : FP_SPACE_NONE;
    const struct fp_symbol *symbol = fp_program_find(planner->program, body->function->unit, base);
    return symbol && symbol->kind == FP_SYMBOL_SHARED ? FP_SPACE_SHARED : FP_SPACE_GENERIC;
}

struct fp_origin fp_planner_address(const struct fp_planner *planner, uint32_t operand, unsigned which)
{
    struct fp_origin source = {.kind = FP_FROM_ADDRESS, .operand = fp_planner_operand(planner, operand)};
    struct fp_token part;
    for (unsigned i = 1; (part = fp_opcode_part(&planner->plan->body, planner->statement, i)).size && i < 32; i++) {
        source.space = fp_token_is(&part, "global")       ? FP_SPACE_GLOBAL
                       : fp_token_starts(&part, "shared") ? FP_SPACE_SHARED
                                                          : FP_SPACE_NONE;
        if (source.space && which-- == 0)
            return source;
    }
    source.space = space_of_variable(planner, source.operand);
    return source;
}

static unsigned named_in(const struct fp_planner *planner, const char *const *names, unsigned count, unsigned otherwise)
{
    for (unsigned i = 1; i < count; i++)
        if (fp_planner_has(planner, names[i]))
            return i;
    return otherwise;
}

void fp_planner_semantics(const struct fp_planner *planner, struct fp_ptx_site *site, enum fp_order order,
                          enum fp_scope scope)
{
    site->order = named_in(planner, fp_order_names, FP_ORDERS, order);
    site->scope = named_in(planner, fp_scope_names, FP_SCOPES, scope);
}

static bool is_opcode(const struct fp_planner *planner, const char *list)
{
    return fp_opcode_among(&planner->plan->body, planner->statement, list);
}

static unsigned element_bits(const struct fp_planner *planner)
{
    unsigned bits = 0;
    struct fp_token part;
    for (unsigned i = 1; !bits && i < 32 && (part = fp_opcode_part(&planner->plan->body, planner->statement, i)).size;
         i++)
        bits = fp_type_bits(&part);
    return bits;
}

static void plan_load(const struct fp_planner *planner, struct fp_probe *probe, unsigned bits)
{
    if (probe->site.order >= FP_ORDER_VOLATILE) {
        probe->timing = FP_AFTER;
        probe->b = fp_planner_value(planner, 0, bits);
        probe->site.polls = planner->statement->polls;
    } else if (is_opcode(planner, "ldu") || fp_planner_has(planner, "nc")) {
        probe->site.order = FP_ORDER_READONLY;
    }
}

static void plan_store(const struct fp_planner *planner, struct fp_probe *probe, unsigned bits)
{
    probe->site.op = FP_OP_STORE;
    probe->b = fp_planner_value(planner, 1, bits);
    if (probe->site.order < FP_ORDER_VOLATILE)
        probe->b.kind = FP_FROM_ALL;
}

static bool result_is_used(const struct fp_planner *planner)
{
    const struct fp_body *body = &planner->plan->body;
    struct fp_span result = fp_planner_operand(planner, 0);
    for (uint32_t i = result.first; i < result.end; i++) {
        const struct fp_local *local = fp_local_of(body, &body->tokens.at[i]);
        if (local && local->mentions > 1)
            return true;
    }
    return false;
}

static void plan_atomic(const struct fp_planner *planner, struct fp_probe *probe, unsigned bits, uint32_t address)
{
    struct fp_ptx_site *site = &probe->site;
    fp_planner_semantics(planner, site, FP_ORDER_RELAXED, FP_SCOPE_GPU);
    site->rmw = named_in(planner, fp_rmw_names, FP_RMWS, FP_RMW_NONE);
    probe->b = fp_planner_value(planner, address + 1 + (site->rmw == FP_RMW_CAS), bits);
    if (site->rmw == FP_RMW_CAS)
        probe->c = fp_planner_value(planner, address + 1, bits);
    bool acquires = site->order == FP_ORDER_ACQUIRE || site->order == FP_ORDER_ACQ_REL;
    bool observes = is_opcode(planner, "atom") && (acquires || result_is_used(planner));
    site->op = observes ? FP_OP_ATOMIC : FP_OP_REDUCE;
    site->polls = observes && planner->statement->polls;
    probe->timing = observes ? FP_AROUND : FP_BEFORE;
}

static bool plan_access(struct fp_planner *planner)
{
    if (fp_planner_has(planner, "param param::entry param::func local const"))
        return true;
    uint32_t operand = is_opcode(planner, "ld ldu atom");
    struct fp_origin address = fp_planner_address(planner, operand, 0);
    unsigned bits = element_bits(planner);
    if (!bits || fp_planner_has(planner, "async bulk") || !fp_token_is(fp_planner_token(planner, operand), "["))
        return false;
    if (!address.space)
        return true;
    struct fp_probe *probe = fp_planner_add(planner, FP_OP_LOAD, FP_FORM_ADDRESSED);
    probe->a = address;
    probe->site.size = bits / 8 << (fp_planner_has(planner, "v8")   ? 3
                                    : fp_planner_has(planner, "v4") ? 2
                                                                    : fp_planner_has(planner, "v2"));
    fp_planner_semantics(planner, &probe->site, FP_ORDER_WEAK, FP_SCOPE_SYS);
    if (probe->site.order < FP_ORDER_VOLATILE)
        probe->site.scope = FP_SCOPE_NONE;
    if (is_opcode(planner, "ld ldu"))
        plan_load(planner, probe, bits);
    else if (is_opcode(planner, "st"))
        plan_store(planner, probe, bits);
    else
        plan_atomic(planner, probe, bits, operand);
    return true;
}

/* Each of the first lanes names one row of 16 bytes. */
static bool plan_matrix_access(struct fp_planner *planner)
{
    bool loads = is_opcode(planner, "ldmatrix");
    struct fp_origin address = fp_planner_address(planner, loads, 0);
    if (!fp_planner_has(planner, "m8n8") || !address.space)
        return false;
    struct fp_probe *probe = fp_planner_add(planner, loads ? FP_OP_LOAD : FP_OP_STORE, FP_FORM_ADDRESSED);
    probe->a = address;
    probe->lanes = fp_planner_has(planner, "x1") ? 8 : fp_planner_has(planner, "x2") ? 16 : 0;
    probe->site.size = 16;
    probe->site.order = FP_ORDER_WEAK;
    return true;
}

static bool plan_fence(struct fp_planner *planner)
{
    if (fp_planner_has(planner, "proxy")) {
        bool is_async = fp_planner_has(planner, "async");
        if (is_async)
            fp_planner_add(planner, FP_OP_PROXY_FENCE, FP_FORM_BARE);
        return is_async;
    }
    struct fp_probe *probe = fp_planner_add(planner, FP_OP_FENCE, FP_FORM_BARE);
    fp_planner_semantics(planner, &probe->site, is_opcode(planner, "membar") ? FP_ORDER_SC : FP_ORDER_ACQ_REL,
                         FP_SCOPE_GPU);
    return true;
}

static bool plan_collective(struct fp_planner *planner)
{
    if (!fp_planner_has(planner, "sync"))
        return true;
    enum fp_op op = is_opcode(planner, "bar") ? FP_OP_WARP_SYNC : FP_OP_WARP_COLLECTIVE;
    fp_planner_add(planner, op, FP_FORM_VALUES)->a =
        fp_planner_value(planner, planner->statement->operand_count - 1, 32);
    return true;
}

static bool plan_barrier(struct fp_planner *planner)
{
    bool arrives = fp_planner_has(planner, "arrive");
    if (fp_planner_has(planner, "warp"))
        return plan_collective(planner);
    if (fp_planner_has(planner, "cluster")) {
        struct fp_probe *probe =
            fp_planner_add(planner, arrives ? FP_OP_CLUSTER_ARRIVE : FP_OP_CLUSTER_WAIT, FP_FORM_BARE);
        probe->timing = arrives ? FP_BEFORE : FP_AFTER;
        probe->site.order = !arrives                             ? FP_ORDER_NONE
                            : fp_planner_has(planner, "relaxed") ? FP_ORDER_RELAXED
                                                                 : FP_ORDER_RELEASE;
        return true;
    }
    /* bar.red has a result first and a predicate last. */
    uint32_t reduces = fp_planner_has(planner, "red");
    struct fp_probe *probe = fp_planner_add(planner, arrives ? FP_OP_BARRIER_ARRIVE : FP_OP_BARRIER, FP_FORM_VALUES);
    probe->a = fp_planner_value(planner, reduces, 32);
    if (planner->statement->operand_count > 1 + 2 * reduces)
        probe->b = fp_planner_value(planner, reduces + 1, 32);
    return true;
}

static bool plan_exit(struct fp_planner *planner)
{
    if (!planner->statement || planner->plan->body.function->kind == FP_SYMBOL_KERNEL || is_opcode(planner, "exit"))
        fp_planner_add(planner, FP_OP_EXIT, FP_FORM_BARE)->a.kind = FP_FROM_CLOCK;
    return true;
}

/* Nothing may stand between a call and the passing of its arguments, so this goes before the braces around them. */
static void plan_hidden_call(struct fp_planner *planner)
{
    struct fp_plan *plan = planner->plan;
    struct fp_probe *probe = fp_planner_add(planner, FP_OP_UNSUPPORTED, FP_FORM_BARE);
    uint32_t scope = planner->statement->scope, brace = plan->body.scopes.at[scope].statement;
    if (scope && (probe == plan->probes.at || probe[-1].beside < brace || probe[-1].statement == FP_NO_STATEMENT))
        probe->beside = brace;
    probe->site.scope = FP_SCOPE_SYS;
}

bool fp_keeps_pointers_local(const struct fp_symbol *function)
{
    return function->kind == FP_SYMBOL_FUNCTION && function->defined &&
           fp_token_starts(&function->name, "_ZN4cuda3std") &&
           memmem(function->name.at, function->name.size, "__cuda_fetch_", strlen("__cuda_fetch_"));
}

static bool plan_call(struct fp_planner *planner)
{
    const struct fp_body *body = &planner->plan->body;
    const struct fp_token *name = fp_callee(body, planner->statement);
    const struct fp_symbol *callee = fp_program_find(planner->program, body->function->unit, name);
    if (callee ? callee->defined : fp_keeps_pointers_local(body->function)) {
        struct fp_probe *probe = fp_planner_add(planner, FP_OP_UNSUPPORTED, FP_FORM_CALL);
        probe->timing = FP_NEVER;
        probe->site.polls = planner->statement->polls;
    } else if (!fp_token_among(name, "vprintf __assertfail")) {
        plan_hidden_call(planner);
    }
    return true;
}

static bool plan_wmma(struct fp_planner *planner)
{
    return fp_planner_has(planner, "mma");
}

static const struct {
    const char *opcodes;
    bool (*plan)(struct fp_planner *);
} rules[] = {
    {"ld st ldu atom red", plan_access},
    {"bar barrier", plan_barrier},
    {"shfl vote match redux elect", plan_collective},
    {"ret exit", plan_exit},
    {"membar fence", plan_fence},
    {"call", plan_call},
    {"ldmatrix stmatrix", plan_matrix_access},
    {"mbarrier", fp_plan_mbarrier},
    {"cp", fp_plan_copy},
    {"wgmma", fp_plan_wgmma},
    {"wmma", plan_wmma},
};

/* Whether what the trace leaves out of an instruction may order other accesses. A scope on its site says so. */
static bool may_order(const struct fp_planner *planner)
{
    if (!is_opcode(planner, "cp"))
        return !is_opcode(planner, "tex tld4 suld sust sured wmma wgmma ldmatrix stmatrix discard");
    const struct fp_plan *plan = planner->plan;
    const struct fp_probe *last = plan->probes.count ? &plan->probes.at[plan->probes.count - 1] : NULL;
    bool shows_write =
        last && last->site.op == FP_OP_BULK_WRITE && &plan->body.statements.at[last->statement] == planner->statement;
    return !shows_write && fp_planner_has(planner, "mbarrier::complete_tx::bytes");
}

static void plan_instruction(struct fp_planner *planner)
{
    struct fp_token head = fp_opcode_part(&planner->plan->body, planner->statement, 0);
    if (fp_token_among(&head, harmless))
        return;
    size_t rule = 0;
    while (rule < FP_COUNT(rules) && !fp_token_among(&head, rules[rule].opcodes))
        rule++;
    if (rule == FP_COUNT(rules) || !rules[rule].plan(planner)) {
        enum fp_scope scope = may_order(planner) ? FP_SCOPE_SYS : FP_SCOPE_NONE;
        fp_planner_add(planner, FP_OP_UNSUPPORTED, FP_FORM_BARE)->site.scope = scope;
    }
}

bool fp_plan_function(const struct fp_program *program, const struct fp_symbol *function, struct fp_plan *plan,
                      struct fp_error *err)
{
    *plan = (struct fp_plan){0};
    if (!fp_body_parse(function, &plan->body, err))
        return false;
    fp_find_polls(&plan->body);
    bool is_kernel = function->kind == FP_SYMBOL_KERNEL;
    struct fp_planner planner = {.program = program, .plan = plan};
    if (is_kernel)
        fp_planner_add(&planner, FP_OP_UNSUPPORTED, FP_FORM_START)->a.kind = FP_FROM_CLOCK;
    FP_EACH (statement, plan->body.statements) {
        planner.statement = statement;
        if (statement->kind == FP_INSTRUCTION)
            plan_instruction(&planner);
    }
    planner.statement = NULL;
    return !is_kernel || plan_exit(&planner);
}

void fp_plan_free(struct fp_plan *plan)
{
    fp_body_free(&plan->body);
    free(plan->probes.at);
}

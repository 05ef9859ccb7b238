#include "lib/emulator/engine/decode/constants.h"

#include "lib/support/memory.h"

enum { MOST_DEPTH = 64 };

struct constant {
    enum { SIGNED, UNSIGNED, SINGLE, DOUBLE } kind; /* a SINGLE is the exact bits of a 0f literal */
    uint64_t bits;
};

static struct constant parse_conditional(struct fp_expression *expression);

static struct constant fail(struct fp_expression *expression)
{
    expression->failed = true;
    return (struct constant){SIGNED, 0};
}

static bool skip(struct fp_expression *expression, const char *text)
{
    struct fp_token token = fp_peek_token(expression->next);
    bool found = strncmp(token.at, text, strlen(text)) == 0;
    if (found)
        expression->next = token.at + strlen(text);
    return found;
}

static double real_value(struct constant constant)
{
    return constant.kind == DOUBLE   ? fp_as_double(constant.bits)
           : constant.kind == SINGLE ? fp_as_float((uint32_t)constant.bits)
           : constant.kind == SIGNED ? (double)(int64_t)constant.bits
                                     : (double)constant.bits;
}

static struct constant parse_parenthesized(struct fp_expression *expression)
{
    struct constant inner = parse_conditional(expression);
    return skip(expression, ")") ? inner : fail(expression);
}

/* In an initializer, a number before parentheses is a mask that picks one byte of an address. */
static struct constant parse_number(struct fp_expression *expression, const struct fp_token *token)
{
    char letter = (char)(*token->at == '0' && token->size > 1 ? token->at[1] | 0x20 : 0), *end;
    if (letter == 'f' || letter == 'd')
        return (struct constant){letter == 'f' ? SINGLE : DOUBLE, strtoull(token->at + 2, NULL, 16)};
    if (letter != 'x' && strcspn(token->at, ".eE") < token->size) {
        struct constant real = {DOUBLE, fp_double_bits(strtod(token->at, &end))};
        expression->next = end;
        return real;
    }
    uint64_t bits = fp_token_number(token);
    if (bits && expression->address_of && skip(expression, "("))
        bits = (parse_parenthesized(expression).bits & bits) >> __builtin_ctzll(bits);
    return (struct constant){token->at[token->size - 1] == 'U' || bits >> 63 ? UNSIGNED : SIGNED, bits};
}

static struct constant parse_name(struct fp_expression *expression, const struct fp_token *name)
{
    struct constant address = {UNSIGNED, 0};
    if (fp_token_is(name, "WARP_SZ"))
        return (struct constant){SIGNED, 32};
    if (fp_token_is(name, "generic") && skip(expression, "("))
        return parse_parenthesized(expression);
    bool known = expression->address_of && expression->address_of(expression->context, name, &address.bits);
    return known ? address : fail(expression);
}

static struct constant parse_unary(struct fp_expression *expression)
{
    bool to_signed = skip(expression, "(.s64)"), to_unsigned = !to_signed && skip(expression, "(.u64)");
    struct fp_token token =
        to_signed || to_unsigned ? (struct fp_token){"+", 1, FP_TOKEN_MARK, 0} : fp_next_token(&expression->next);
    if (token.kind == FP_TOKEN_NUMBER)
        return parse_number(expression, &token);
    if (token.kind == FP_TOKEN_WORD)
        return parse_name(expression, &token);
    if (token.kind != FP_TOKEN_MARK || !strchr("(+-!~", *token.at) || ++expression->depth > MOST_DEPTH)
        return fail(expression);
    struct constant value = *token.at == '(' ? parse_parenthesized(expression) : parse_unary(expression);
    expression->depth--;
    if (*token.at == '-' && value.kind >= SINGLE)
        value.bits ^= value.kind == SINGLE ? FP_SIGN : 1ULL << 63;
    else if (*token.at == '-')
        value.bits = -value.bits;
    else if (*token.at == '!' || *token.at == '~')
        value = *token.at == '!' ? (struct constant){SIGNED, !value.bits} : (struct constant){UNSIGNED, ~value.bits};
    else if (to_signed || to_unsigned)
        value.kind = to_signed ? SIGNED : UNSIGNED;
    return value;
}

/* An operator that begins like a longer one comes after it. */
static const struct binary {
    const char *text;
    enum { OR, AND, BIT_OR, XOR, BIT_AND, EQ, NE, LE, GE, LT, GT, SHL, SHR, ADD, SUB, MUL, DIV, REM } code;
    unsigned precedence;
} binaries[] = {{"||", OR, 1}, {"&&", AND, 2}, {"|", BIT_OR, 3}, {"^", XOR, 4},  {"&", BIT_AND, 5}, {"==", EQ, 6},
                {"!=", NE, 6}, {"<<", SHL, 8}, {">>", SHR, 8},   {"<=", LE, 7},  {">=", GE, 7},     {"<", LT, 7},
                {">", GT, 7},  {"+", ADD, 9},  {"-", SUB, 9},    {"*", MUL, 10}, {"/", DIV, 10},    {"%", REM, 10}};

static struct constant compare(unsigned code, int order)
{
    bool results[] = {
        [EQ] = !order, [NE] = order, [LE] = order <= 0, [GE] = order >= 0, [LT] = order<0, [GT] = order> 0};
    return (struct constant){SIGNED, results[code]};
}

static struct constant apply_to_reals(struct fp_expression *expression, unsigned code, double a, double b)
{
    if (code >= EQ && code <= GT)
        return compare(code, FP_COMPARE(a, b));
    double result = code == ADD ? a + b : code == SUB ? a - b : code == MUL ? a * b : a / b;
    return code >= ADD && code <= DIV ? (struct constant){DOUBLE, fp_double_bits(result)} : fail(expression);
}

static struct constant apply(struct fp_expression *expression, unsigned code, struct constant left,
                             struct constant right)
{
    if (left.kind >= SINGLE || right.kind >= SINGLE)
        return apply_to_reals(expression, code, real_value(left), real_value(right));
    uint64_t a = left.bits, b = right.bits;
    bool is_signed = left.kind == SIGNED && (right.kind == SIGNED || code == SHL || code == SHR);
    if (code >= EQ && code <= GT)
        return compare(code, is_signed ? FP_COMPARE((int64_t)a, (int64_t)b) : FP_COMPARE(a, b));
    if (code >= DIV && !b)
        return fail(expression);
    uint64_t quotient = code != DIV       ? 0
                        : !is_signed      ? a / b
                        : b == UINT64_MAX ? -a
                                          : (uint64_t)((int64_t)a / (int64_t)b);
    uint64_t results[] = {[OR] = a || b,
                          [AND] = a && b,
                          [BIT_OR] = a | b,
                          [XOR] = a ^ b,
                          [BIT_AND] = a & b,
                          [SHL] = a << (b & 63),
                          [SHR] = is_signed ? (uint64_t)((int64_t)a >> (b & 63)) : a >> (b & 63),
                          [ADD] = a + b,
                          [SUB] = a - b,
                          [MUL] = a * b,
                          [DIV] = quotient,
                          [REM] = b ? a % b : 0};
    return (struct constant){is_signed ? SIGNED : UNSIGNED, results[code]};
}

static struct constant parse_binary(struct fp_expression *expression, unsigned least_precedence)
{
    struct constant left = parse_unary(expression);
    for (const struct binary *binary = binaries; binary < binaries + FP_COUNT(binaries) && !expression->failed;) {
        struct fp_token token = fp_peek_token(expression->next);
        if (token.kind != FP_TOKEN_MARK || strchr(",;]})", *token.at))
            break;
        if (strncmp(token.at, binary->text, strlen(binary->text)) != 0) {
            binary++;
            continue;
        }
        if (binary->precedence < least_precedence)
            break;
        skip(expression, binary->text);
        left = apply(expression, binary->code, left, parse_binary(expression, binary->precedence + 1));
        binary = binaries;
    }
    return left;
}

static struct constant parse_conditional(struct fp_expression *expression)
{
    struct constant condition = parse_binary(expression, 0);
    if (!skip(expression, "?"))
        return condition;
    if (++expression->depth > MOST_DEPTH)
        return fail(expression);
    struct constant chosen = parse_conditional(expression);
    struct constant other = skip(expression, ":") ? parse_conditional(expression) : fail(expression);
    expression->depth--;
    return condition.bits ? chosen : other;
}

uint64_t fp_evaluate(struct fp_expression *expression, struct fp_type type)
{
    struct constant constant = parse_conditional(expression);
    bool is_real = constant.kind >= SINGLE;
    if (type.kind == FP_PREDICATE)
        return constant.bits ? UINT64_MAX : 0;
    if (type.kind == FP_FLOAT ? !is_real && (type.bits < 32 || type.elements > 1) : !is_real)
        return constant.bits;
    if (type.bits == 64)
        return fp_double_bits(real_value(constant));
    if (constant.kind == SINGLE && type.bits == 32)
        return constant.bits;
    enum fp_float_format format = type.kind == FP_FLOAT ? type.format : FP_F32;
    return fp_round_float(format, real_value(constant), FP_TO_NEAREST, FP_TO_INFINITY);
}

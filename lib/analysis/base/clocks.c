#include "lib/analysis/base/clocks.h"

enum { DIGIT_BITS = 3, FANOUT = 1 << DIGIT_BITS, HEIGHT_BITS = 4, FIRST_MEMO = 1 << 10, LARGEST_MEMO = 1 << 22 };

/* A branch's index, above its height. 0 is the empty trie. The slots of height 0 hold nodes; the others hold tries of
 * any lesser height, whose missing digits are zeros. */
typedef uint32_t trie;

struct branch {
    uint32_t slots[FANOUT];
};

struct clock {
    uint32_t chain; /* from 1; 0 until it is built */
    trie others;    /* it knows its own chain up to itself without saying so */
};

struct fp_clocks {
    FP_VEC(struct clock) of_node;
    FP_VEC(fp_node) chain_tips, unbuilt;
    FP_VEC(struct branch) branches;
    /* Recent joins. All blocks at a grid barrier join nearly the same two clocks, and would each pay in full. */
    struct joined {
        trie a, b, result;
    } * memo;
    size_t memo_size;
};

static unsigned height_of(trie t)
{
    return t % (1 << HEIGHT_BITS);
}

static trie make(struct fp_clocks *clocks, const struct branch *branch, unsigned height)
{
    if (clocks->branches.count >> (32 - HEIGHT_BITS))
        fp_out_of_memory();
    FP_PUSH(clocks->branches) = *branch;
    return (trie)(clocks->branches.count - 1) << HEIGHT_BITS | height;
}

/* The slots that `t` would have at a height no less than its own. */
static struct branch seen_at(const struct fp_clocks *clocks, trie t, unsigned height)
{
    return height_of(t) == height ? clocks->branches.at[t >> HEIGHT_BITS] : (struct branch){{t}};
}

static unsigned height_for(uint32_t chain)
{
    return (unsigned)(31 - __builtin_clz(chain | 1)) / DIGIT_BITS;
}

static fp_node look_up(const struct fp_clocks *clocks, trie t, uint32_t chain)
{
    for (;;) {
        unsigned height = height_of(t), shift = height * DIGIT_BITS;
        if (!t || chain >> shift >= FANOUT)
            return 0;
        t = clocks->branches.at[t >> HEIGHT_BITS].slots[chain >> shift];
        if (!height)
            return t;
        chain &= (1U << shift) - 1;
    }
}

static trie with(struct fp_clocks *clocks, trie t, uint32_t chain, fp_node node)
{
    unsigned height = FP_MAX(height_of(t), height_for(chain)), shift = height * DIGIT_BITS;
    struct branch branch = seen_at(clocks, t, height);
    uint32_t *slot = &branch.slots[chain >> shift];
    *slot = height ? with(clocks, *slot, chain & ((1U << shift) - 1), node) : node;
    return make(clocks, &branch, height);
}

static trie join_branches(struct fp_clocks *clocks, trie a, trie b);

static inline trie join(struct fp_clocks *clocks, trie a, trie b)
{
    return a && b && a != b ? join_branches(clocks, a, b) : FP_MAX(a, b);
}

/* For two that differ and are not empty. */
static trie join_branches(struct fp_clocks *clocks, trie a, trie b)
{
    unsigned height = FP_MAX(height_of(a), height_of(b));
    struct joined *memo =
        &clocks->memo[((a * 0x9e3779b97f4a7c15ULL + b) * 0xc2b2ae3d27d4eb4fULL >> 40) & (clocks->memo_size - 1)];
    if (height && memo->a == a && memo->b == b)
        return memo->result;
    struct branch in_a = seen_at(clocks, a, height), in_b = seen_at(clocks, b, height), both;
    bool is_a = true, is_b = true;
    for (unsigned i = 0; i < FANOUT; i++) {
        uint32_t x = in_a.slots[i], y = in_b.slots[i];
        both.slots[i] = height ? join(clocks, x, y) : FP_MAX(x, y);
        is_a &= both.slots[i] == x;
        is_b &= both.slots[i] == y;
    }
    /* Of two equal tries the older wins, so that copies die out. */
    trie result = is_a && is_b ? FP_MIN(a, b) : is_a ? a : is_b ? b : make(clocks, &both, height);
    if (height)
        *memo = (struct joined){a, b, result};
    return result;
}

static void build(struct fp_clocks *clocks, const fp_node parents[2], fp_node node)
{
    struct clock *of_node = clocks->of_node.at, clock = {0};
    for (int i = 0; i < 2 && !clock.chain; i++)
        if (parents[i] && clocks->chain_tips.at[of_node[parents[i]].chain] == parents[i])
            clock.chain = of_node[parents[i]].chain;
    if (!clock.chain) {
        clock.chain = (uint32_t)clocks->chain_tips.count;
        FP_PUSH(clocks->chain_tips) = node;
    }
    clocks->chain_tips.at[clock.chain] = node;
    clock.others = join(clocks, of_node[parents[0]].others, of_node[parents[1]].others);
    for (int i = 0; i < 2; i++) {
        uint32_t chain = of_node[parents[i]].chain;
        if (parents[i] && chain != clock.chain && look_up(clocks, clock.others, chain) < parents[i])
            clock.others = with(clocks, clock.others, chain, parents[i]);
    }
    of_node[node] = clock;
}

static void build_ancestors(struct fp_clocks *clocks, const struct fp_graph *graph, fp_node last)
{
    while (clocks->of_node.count <= last)
        FP_PUSH(clocks->of_node) = (struct clock){0};
    if (clocks->memo_size < FP_MIN(last / 4, LARGEST_MEMO) || !clocks->memo) {
        clocks->memo_size = FP_MAX(2 * clocks->memo_size, FIRST_MEMO);
        while (clocks->memo_size < FP_MIN(last / 4, LARGEST_MEMO))
            clocks->memo_size *= 2;
        free(clocks->memo);
        FP_NEW(clocks->memo, clocks->memo_size);
    }
    FP_PUSH(clocks->unbuilt) = last;
    while (clocks->unbuilt.count) {
        fp_node node = clocks->unbuilt.at[clocks->unbuilt.count - 1];
        const fp_node *parents = graph->nodes.at[node].parents;
        if (parents[0] && !fp_clocks_built(clocks, parents[0])) {
            FP_PUSH(clocks->unbuilt) = parents[0];
        } else if (parents[1] && !fp_clocks_built(clocks, parents[1])) {
            FP_PUSH(clocks->unbuilt) = parents[1];
        } else {
            build(clocks, parents, node);
            clocks->unbuilt.count--;
        }
    }
}

bool fp_clocks_built(const struct fp_clocks *clocks, fp_node node)
{
    return node < clocks->of_node.count && clocks->of_node.at[node].chain;
}

bool fp_clocks_reach(struct fp_clocks **clocks, const struct fp_graph *graph, fp_node from, fp_node to)
{
    if (!*clocks) {
        FP_NEW(*clocks, 1);
        FP_PUSH((*clocks)->branches) = (struct branch){0};
        FP_PUSH((*clocks)->chain_tips) = 0;
    }
    if (!fp_clocks_built(*clocks, to))
        build_ancestors(*clocks, graph, to);
    struct clock source = (*clocks)->of_node.at[from], target = (*clocks)->of_node.at[to];
    return source.chain && (source.chain == target.chain || look_up(*clocks, target.others, source.chain) >= from);
}

void fp_clocks_free(struct fp_clocks *clocks)
{
    if (!clocks)
        return;
    free(clocks->of_node.at);
    free(clocks->chain_tips.at);
    free(clocks->unbuilt.at);
    free(clocks->branches.at);
    free(clocks->memo);
    free(clocks);
}

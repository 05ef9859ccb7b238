#include "lib/emulator/engine/code/layout.h"

#define NONE UINT32_MAX

struct block {
    uint32_t first, end;  /* uops */
    uint32_t taken, next; /* its successors by a jump and by falling through, or NONE */
    uint32_t first_predecessor, predecessor_count;
    uint32_t entered, left; /* times of a depth-first search; 0 if it never came */
    uint32_t loop;          /* the header of the innermost loop around it, other than its own */
    uint32_t outermost;     /* while loops are being found: a header further out, or itself */
    bool is_header;
    uint32_t first_member, sibling; /* lists each loop's blocks, and its inner loops, in reverse postorder */
    uint32_t position, latch;       /* in the new order */
};

/* A block, or the latch of the loop that it heads. */
struct piece {
    uint32_t block;
    bool is_latch;
};

struct layout {
    const fp_uops *uops;
    FP_VEC(struct block) blocks;
    FP_VEC(uint32_t) preorder, postorder;
    uint32_t *predecessors;
    FP_VEC(struct piece) order;
};

static void cut_blocks(struct layout *layout, const uint32_t *labels)
{
    const fp_uops *uops = layout->uops;
    uint32_t *block_at = FP_NEW(block_at, uops->count + 1);
    block_at[0] = true;
    for (size_t i = 0; i < uops->count; i++) {
        if (uops->at[i].kind == FP_UOP_JUMP)
            block_at[labels[uops->at[i].target]] = true;
        if (uops->at[i].kind == FP_UOP_JUMP || uops->at[i].kind == FP_UOP_END)
            block_at[i + 1] = true;
    }
    FP_RESERVE(layout->blocks, 1);
    for (uint32_t i = 0; i < uops->count; i++) {
        if (block_at[i])
            FP_PUSH(layout->blocks) = (struct block){.first = i, .loop = NONE, .first_member = NONE};
        block_at[i] = (uint32_t)layout->blocks.count - 1;
        layout->blocks.at[block_at[i]].end = i + 1;
    }
    FP_EACH (block, layout->blocks) {
        const struct fp_uop *last = &uops->at[block->end - 1];
        bool leaves = (last->kind == FP_UOP_JUMP || last->kind == FP_UOP_END) && !fp_is_guarded(last);
        block->taken = last->kind == FP_UOP_JUMP ? block_at[labels[last->target]] : NONE;
        block->next = leaves ? NONE : block_at[block->end];
        block->outermost = block_at[block->first];
    }
    free(block_at);
}

static bool is_new(const struct layout *layout, uint32_t index)
{
    return index != NONE && !layout->blocks.at[index].entered;
}

/* Going to the later successor first keeps the reverse postorder close to the order of the text. */
static void search_depth_first(struct layout *layout)
{
    FP_VEC(uint32_t) path = {0};
    uint32_t time = 0;
    for (FP_PUSH(path) = 0; path.count;) {
        uint32_t index = path.at[path.count - 1];
        struct block *block = &layout->blocks.at[index];
        if (!block->entered) {
            block->entered = ++time;
            FP_PUSH(layout->preorder) = index;
        }
        uint32_t later = FP_MAX(block->taken, block->next), earlier = FP_MIN(block->taken, block->next);
        if (is_new(layout, later) || is_new(layout, earlier)) {
            FP_PUSH(path) = is_new(layout, later) ? later : earlier;
        } else {
            block->left = ++time;
            FP_PUSH(layout->postorder) = index;
            path.count--;
        }
    }
    free(path.at);
}

/* The first pass counts them, and the second fills them in. */
static void list_predecessors(struct layout *layout)
{
    FP_NEW(layout->predecessors, 2 * layout->blocks.count);
    for (unsigned pass = 0; pass < 2; pass++) {
        uint32_t total = 0;
        FP_EACH (block, layout->blocks) {
            block->first_predecessor = total;
            total += block->predecessor_count;
            block->predecessor_count = 0;
        }
        FP_EACH (index, layout->preorder) {
            uint32_t successors[] = {layout->blocks.at[*index].taken, layout->blocks.at[*index].next};
            for (unsigned i = 0; i < 2; i++) {
                struct block *to = successors[i] == NONE ? NULL : &layout->blocks.at[successors[i]];
                if (to)
                    layout->predecessors[to->first_predecessor + to->predecessor_count++] = *index;
            }
        }
    }
}

static bool lies_below(const struct block *block, const struct block *top)
{
    return block->entered >= top->entered && block->left <= top->left;
}

static uint32_t outermost(struct block *blocks, uint32_t index)
{
    while (blocks[index].outermost != index)
        index = blocks[index].outermost = blocks[blocks[index].outermost].outermost;
    return index;
}

/* A loop is the blocks that lie below its header in the search and lead back to it. Inner loops are found first. */
static void find_loops(struct layout *layout)
{
    struct block *blocks = layout->blocks.at;
    FP_VEC(uint32_t) pending = {0};
    for (size_t n = layout->preorder.count; n--;) {
        uint32_t header = layout->preorder.at[n];
        for (FP_PUSH(pending) = header; pending.count;) {
            const struct block *block = &blocks[pending.at[--pending.count]];
            for (uint32_t i = 0; i < block->predecessor_count; i++) {
                uint32_t from = outermost(blocks, layout->predecessors[block->first_predecessor + i]);
                if (!lies_below(&blocks[from], &blocks[header]))
                    continue;
                blocks[header].is_header = true;
                if (from != header)
                    blocks[from].loop = blocks[from].outermost = header, FP_PUSH(pending) = from;
            }
        }
    }
    free(pending.at);
}

static void order_blocks(struct layout *layout)
{
    struct block *blocks = layout->blocks.at;
    uint32_t next = NONE;
    FP_EACH (index, layout->postorder) {
        uint32_t *list = blocks[*index].loop == NONE ? &next : &blocks[blocks[*index].loop].first_member;
        blocks[*index].sibling = *list;
        *list = *index;
    }
    for (uint32_t loop = NONE; next != NONE || loop != NONE;) {
        if (next == NONE) {
            FP_PUSH(layout->order) = (struct piece){loop, true};
            next = blocks[loop].sibling;
            loop = blocks[loop].loop;
        } else {
            FP_PUSH(layout->order) = (struct piece){next, false};
            loop = blocks[next].is_header ? next : loop;
            next = blocks[next].is_header ? blocks[next].first_member : blocks[next].sibling;
        }
    }
}

/* Until the positions are known, a jump's target is twice its block's index, and one more for the block's latch. */
static int32_t edge_to(const struct layout *layout, const struct block *from, uint32_t to)
{
    return (int32_t)(2 * to + lies_below(from, &layout->blocks.at[to]));
}

static struct fp_uop new_jump(fp_handler *run, int32_t target, uint32_t place)
{
    return (struct fp_uop){
        .run = run, .inversion = FP_ALL_LANES, .kind = FP_UOP_JUMP, .target = target, .place = place};
}

static void copy_block(const struct layout *layout, const struct piece *piece, fp_uops *out, fp_handler *jump)
{
    struct block *block = &layout->blocks.at[piece->block];
    block->position = (uint32_t)out->count;
    for (uint32_t i = block->first; i < block->end; i++)
        FP_PUSH(*out) = layout->uops->at[i];
    struct fp_uop *last = &out->at[out->count - 1];
    if (block->taken != NONE)
        last->target = edge_to(layout, block, block->taken);
    if (block->next == NONE)
        return;
    /* Only a jump looks for lanes that wait at its target, so paths never join by falling through. */
    bool is_last = piece + 1 == layout->order.at + layout->order.count;
    if (is_last || piece[1].is_latch || piece[1].block != block->next ||
        layout->blocks.at[block->next].predecessor_count > 1) {
        struct fp_uop onward = new_jump(jump, edge_to(layout, block, block->next), last->place);
        FP_PUSH(*out) = onward;
    }
}

void fp_lay_out(fp_uops *uops, const uint32_t *labels, fp_handler *jump, fp_handler *latch)
{
    struct layout layout = {.uops = uops};
    cut_blocks(&layout, labels);
    search_depth_first(&layout);
    list_predecessors(&layout);
    find_loops(&layout);
    order_blocks(&layout);
    fp_uops out = {0};
    FP_RESERVE(out, uops->count + layout.order.count);
    FP_EACH (piece, layout.order) {
        struct block *block = &layout.blocks.at[piece->block];
        if (piece->is_latch) {
            block->latch = (uint32_t)out.count;
            FP_PUSH(out) = new_jump(latch, (int32_t)(2 * piece->block), uops->at[block->first].place);
        } else {
            copy_block(&layout, piece, &out, jump);
        }
    }
    FP_EACH (uop, out)
        if (uop->kind == FP_UOP_JUMP) {
            const struct block *to = &layout.blocks.at[uop->target / 2];
            uop->target = (int32_t)(uop->target % 2 ? to->latch : to->position) - (int32_t)(uop - out.at);
        }
    free(uops->at);
    *uops = out;
    free(layout.blocks.at);
    free(layout.preorder.at);
    free(layout.postorder.at);
    free(layout.predecessors);
    free(layout.order.at);
}

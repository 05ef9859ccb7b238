#include "tracefmt/site.h"

#include "lib/support/map.h"

const char *const fp_order_names[FP_ORDERS] = {NULL,      "weak",    "readonly", "volatile", "relaxed",
                                               "acquire", "release", "acq_rel",  "sc"};
const char *const fp_scope_names[FP_SCOPES] = {NULL, "cta", "cluster", "gpu", "sys"};
const char *const fp_rmw_names[FP_RMWS] = {NULL, "cas", "exch", "add", "inc", "dec", "min", "max", "and", "or", "xor"};

/* PTX's default where a site names no order: fences and barriers have the order that their kind can have. */
static enum fp_order effective_order(const struct fp_site *site)
{
    bool implied = site->order == FP_ORDER_NONE && fp_op_traits[site->op] & FP_ENDS_EPOCH;
    return implied ? FP_ORDER_ACQ_REL : site->order;
}

unsigned fp_site_traits(const struct fp_site *site)
{
    unsigned traits = fp_op_traits[site->op];
    enum fp_order order = effective_order(site);
    if (traits & FP_ACCESS)
        traits |= FP_ADDRESSED;
    if (traits & FP_ON_MBARRIER)
        traits |= FP_ADDRESSED | FP_SHARED_ONLY | FP_SEQUENCED;
    if (site->modifiers & FP_MOD_GENERIC)
        traits &= ~(unsigned)FP_ASYNC_PROXY;
    if (traits & FP_ACCESS && !(traits & FP_ASYNC) && site->scope != FP_SCOPE_NONE)
        traits |= FP_STRONG | FP_SEQUENCED;
    if (order == FP_ORDER_ACQUIRE || order >= FP_ORDER_ACQ_REL)
        traits |= FP_ACQUIRES;
    if (order >= FP_ORDER_RELEASE)
        traits |= FP_RELEASES;
    return traits;
}

uint64_t fp_line_hash(const char *text, size_t size)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    size_t first = size >= 3 && memcmp(text, byte_order_mark, 3) == 0 ? 3 : 0, count = 0;
    char *visible = fp_alloc(size + 1, 1);
    for (size_t i = first; i < size; i++)
        if ((unsigned char)text[i] > ' ')
            visible[count++] = text[i];
    uint64_t hash = fp_hash(visible, count);
    free(visible);
    return hash ? hash : 1;
}

bool fp_frame_in_toolkit(const struct fp_frame *frame)
{
    return strncmp(frame->file, "include/", strlen("include/")) == 0;
}

const struct fp_frame *fp_site_frame(const struct fp_site *site)
{
    for (uint32_t i = 0; i < site->depth; i++)
        if (!fp_frame_in_toolkit(&site->stack[i]))
            return &site->stack[i];
    return site->depth ? site->stack : NULL;
}

bool fp_sites_share_line(const struct fp_site *a, const struct fp_site *b)
{
    if (a == b)
        return true;
    const struct fp_frame *in_a = fp_site_frame(a), *in_b = fp_site_frame(b);
    return in_a && in_b && in_a->line == in_b->line && strcmp(in_a->file, in_b->file) == 0;
}

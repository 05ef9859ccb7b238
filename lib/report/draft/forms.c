#include "lib/report/draft/forms.h"

static enum fp_form_kind kind_of(const struct fp_site *access)
{
    if (access->op == FP_OP_LOAD || access->op == FP_OP_STORE)
        return access->op == FP_OP_LOAD ? FP_LINE_LOAD : FP_LINE_STORE;
    return access->rmw == FP_RMW_CAS ? FP_LINE_COMPARE_AND_SWAP : FP_LINE_ATOMIC;
}

/* A barrier or a semaphore of the toolkit is made of atomics too, but its caller gives no order. */
static bool is_hidden(const struct fp_site *site)
{
    const struct fp_frame *own = fp_site_frame(site);
    return own && (fp_frame_in_toolkit(own) || (own > site->stack && !strstr(own[-1].file, "atomic")));
}

void fp_add_to_form(struct fp_form_finder *finder, const struct fp_site *site)
{
    struct fp_line_form *form = &finder->form;
    *(site->depth && fp_frame_in_toolkit(site->stack) ? &finder->in_toolkit : &finder->in_user_code) = true;
    finder->mixed |= is_hidden(site);
    if (site->op == FP_OP_FENCE) {
        form->has_sc_fence = true;
        finder->mixed |= site->order != FP_ORDER_SC;
        return;
    }
    finder->mixed |=
        site->order < FP_ORDER_RELAXED || (form->kind && (form->kind != kind_of(site) || form->order != site->order));
    form->kind = kind_of(site);
    form->order = site->order;
}

struct fp_line_form fp_found_form(const struct fp_form_finder *finder)
{
    struct fp_line_form form = finder->form;
    /* `__threadfence(); atomicAdd(...);` is two operations. */
    if (finder->mixed || (finder->in_toolkit && finder->in_user_code) || fp_form_order(&form) <= FP_ORDER_RELAXED)
        return (struct fp_line_form){0};
    form.kind = form.kind ? form.kind : FP_LINE_FENCE;
    return form;
}

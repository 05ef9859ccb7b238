/* The items of a report as cards that fold. Folded, they are the page's index. */
#ifndef FP_LIB_RENDER_HTML_CARDS_H
#define FP_LIB_RENDER_HTML_CARDS_H
#include "lib/render/diagnostic.h"

extern const struct fp_markup fp_html_markup;

/* Only `text` is escaped. */
void fp_put_between(FILE *out, const char *open, const char *text, const char *close);
/* One section for each of the report's lists that is not empty. */
void fp_put_cards(struct fp_page *page, const struct fp_report *report);

#endif

/* Draws the two warps of a race as SVG: their epochs, their synchronization, and the order that is missing. */
#ifndef FP_LIB_RENDER_HTML_TIMELINE_H
#define FP_LIB_RENDER_HTML_TIMELINE_H
#include "lib/report/finding.h"

#include <stdio.h>

/* The page supplies the styles, and a marker named "arrow". */
void fp_draw_timeline(FILE *out, const struct fp_finding *race);

#endif

/* The style sheet and the script that every HTML report carries. */
#ifndef FP_LIB_RENDER_HTML_ASSETS_H
#define FP_LIB_RENDER_HTML_ASSETS_H

extern const char fp_html_style[], fp_html_script[];

#endif

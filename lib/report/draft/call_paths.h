/* The call paths of a trace's sites, as a tree of source lines with the kernels' own lines at its roots. A finding is
 * about paths and not lines, since one line of a helper function serves callers that have nothing else in common.
 * The toolkit's frames are left out, unless a site has no others. */
#ifndef FP_LIB_REPORT_DRAFT_CALL_PATHS_H
#define FP_LIB_REPORT_DRAFT_CALL_PATHS_H
#include "lib/report/draft/anchors.h"

struct fp_call_path {
    uint32_t caller;        /* the path that leads to its function, or FP_NO_CALLER */
    uint32_t depth;         /* how many callers it has */
    uint32_t first_on_line; /* the first path that ends on the same line */
    bool many_callers;      /* set on that first path: the line's function is called from several lines */

    /* Hashes by which it is known in other builds. Each covers its function's name, its callers, and for each line...
     */
    uint64_t by_position; /* ...the file's base name, the operations, and its rank among the lines that have those */
    uint64_t by_text;     /* ...the text, and its rank among equal lines; or the above, if the text is unknown */

    const struct fp_frame *frame; /* NULL without line information: the site is then a path of its own */
    uint32_t site, file;
    uint64_t function, operations[2];
};

#define FP_NO_CALLER UINT32_MAX

/* Set `anchors` and zero the rest. The work is done at first use. */
struct fp_call_paths {
    struct fp_anchors *anchors;
    FP_VEC(struct fp_call_path) all;
    uint32_t *of_site;
};

const struct fp_call_path *fp_call_path_of(struct fp_call_paths *paths, uint32_t site);
/* How many frames out from the site's own line a finding is best placed. That is in the function where its path parts
 * from `other`, since an order between the two goes there. If they do not part, or `other` is NULL, it is the first
 * line that is not in a small helper with several callers. */
uint32_t fp_frames_to_caller(const struct fp_call_paths *paths, const struct fp_call_path *path,
                             const struct fp_call_path *other);
void fp_call_paths_free(struct fp_call_paths *paths);

#endif

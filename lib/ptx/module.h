/* A program's PTX together with the sites of all its functions, numbered alike wherever the same texts are read. */
#ifndef FP_LIB_PTX_MODULE_H
#define FP_LIB_PTX_MODULE_H
#include "lib/ptx/program.h"
#include "lib/ptx/sites.h"
#include "lib/ptx/target.h"

struct fp_ptx_module {
    struct fp_program program;
    struct fp_site_table table;
    struct fp_portion *sites_of; /* by symbol */
};

/* Numbers the sites of all functions, once module->program is whole. */
bool fp_module_survey(struct fp_ptx_module *module, struct fp_error *err);
void fp_module_free(struct fp_ptx_module *module);
void fp_site_table_free(struct fp_site_table *table);
/* Whether any frame of the site lies outside the toolkit's headers. */
bool fp_site_in_user_code(const struct fp_site_table *table, const struct fp_ptx_site *site);

/* Plain accesses are recorded only in files that match one of these globs, if there are any. */
struct fp_source_filter {
    const char **globs;
    size_t count;
};

#endif

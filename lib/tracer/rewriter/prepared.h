/* A kernel that is ready to be recorded: rewritten for a GPU, or just described for the emulator. */
#ifndef FP_LIB_TRACER_REWRITER_PREPARED_H
#define FP_LIB_TRACER_REWRITER_PREPARED_H
#include "lib/ptx/module.h"
#include "lib/ptx/plan.h"
#include "lib/tracer/target.h"

/* The assembler puts shared variables of such names in the memory that the system keeps for itself. */
#define FP_RESERVED_SHARED_PREFIX "__nv_reservedSMEM"

struct fp_prepared {
    /* Its rewritten PTX, with a NUL. For direct recording: the `sites_of` of a struct fp_direct_plan, and then its
     * `site_flags`. */
    FP_VEC(char) code;
    FP_VEC(char) variables;               /* the name of each that it uses, with its NUL */
    FP_VEC(struct fp_portion) parameters; /* the offset and bytes of the original ones */
    FP_VEC(struct fp_portion) sites;      /* of each function that it reaches */
    uint32_t traits;                      /* enum fp_kernel_trait */
};

/* The work of preparing one kernel. */
struct fp_preparation {
    const struct fp_ptx_module *module;
    const struct fp_source_filter *sources;
    struct fp_prepared *result;
    uint8_t *site_flags; /* by site of the module: enum fp_site_flag */
    struct fp_error *err;
};

/* Clears the result. NULL, with an error, if the module has no such kernel. */
const struct fp_symbol *fp_preparation_start(struct fp_preparation *preparation, const char *name);
/* Adds the sites and traits of the kernel or of a function that it reaches, and sets the flags of those sites. */
bool fp_preparation_add(struct fp_preparation *preparation, const struct fp_plan *plan);
void fp_preparation_add_variable(struct fp_preparation *preparation, const struct fp_symbol *variable);

/* Whether it is a variable of the program's own, which the driver can find by its name. */
bool fp_is_program_variable(const struct fp_symbol *symbol);

/* For direct recording. A failure is phrased to follow the kernel's name. The caller frees *out even then. */
bool fp_describe_kernel(const struct fp_ptx_module *module, const char *name, const struct fp_source_filter *sources,
                        struct fp_prepared *out, struct fp_error *err);
void fp_prepared_free(struct fp_prepared *prepared);

#endif

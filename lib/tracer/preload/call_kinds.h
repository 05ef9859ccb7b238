/* What the tracer makes of the driver's functions for which calls.h has no stand-in. */
#ifndef FP_LIB_TRACER_PRELOAD_CALL_KINDS_H
#define FP_LIB_TRACER_PRELOAD_CALL_KINDS_H

enum fp_call_kind {
    FP_CALL_HARMLESS,   /* it neither touches nor orders memory that kernels use, or the tracer learns of it later */
    FP_CALL_UNRECORDED, /* it does, in a way that is not followed */
    FP_CALL_UNKNOWN,    /* it is newer than these tables */
};

/* `name` may have the suffixes of a variant, such as _v2 or _ptsz. Another variant of a function that has a stand-in is
 * never harmless. */
enum fp_call_kind fp_kind_of_call(const char *name);

#endif

/* Makes the driver's functions that the tracer does not follow leave a gap when they are called. */
#ifndef FP_LIB_TRACER_PRELOAD_UNKNOWN_CALLS_H
#define FP_LIB_TRACER_PRELOAD_UNKNOWN_CALLS_H

/* For a function of the driver's that has no stand-in: itself if it is harmless, and otherwise a wrapper. */
void *fp_watch_call(const char *name, void *function);

/* Does the same for the functions that the program's files are linked to, in their tables of imports. */
void fp_watch_imports(void);

#endif

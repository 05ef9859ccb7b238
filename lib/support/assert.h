/* Checks of our own invariants, never of input. They are on in builds with FENCEPOST_TESTS, and cost nothing
 * otherwise. */
#ifndef FP_LIB_SUPPORT_ASSERT_H
#define FP_LIB_SUPPORT_ASSERT_H

_Noreturn void fp_assertion_failed(const char *condition, const char *file, int line);

#ifdef FP_ASSERTIONS
#define FP_ASSERT(condition) \
    (__builtin_expect(!!(condition), 1) ? (void)0 : fp_assertion_failed(#condition, __FILE__, __LINE__))
#else
#define FP_ASSERT(condition) ((void)sizeof(!(condition)))
#endif

#endif

/* Checks the sites that the analyzer blames for a race of scope. */
#ifndef FP_TESTS_MODEL_BLAME_H
#define FP_TESTS_MODEL_BLAME_H
#include "tests/model/reference.h"

/* Whether, for some conflict between the race's sites, widening the blamed lines as told would cure it, and no line of
 * them can be spared. True for other kinds of race, if they blame nothing. */
bool blame_is_right(const struct fp_race *race, const struct execution *execution, struct orders *orders);

#endif

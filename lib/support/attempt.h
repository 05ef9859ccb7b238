/* Work that may be given up when memory runs out, so that the process can go on with the rest. */
#ifndef FP_LIB_SUPPORT_ATTEMPT_H
#define FP_LIB_SUPPORT_ATTEMPT_H
#include <stdbool.h>
#include <stdint.h>

/* Runs work(context), and returns false if it, or a task of an fp_parallel within it, ran out of memory. The work
 * then stopped in the middle: nothing that it allocated or changed may be used or freed. Its spilled blocks are given
 * back, and its part of the heap, which the memory limit bounds, is lost. */
bool fp_attempt(void (*work)(void *context), void *context);

/* The rest is for this folder. */

/* The number of the attempt that this thread is in; 0 for none. */
uint64_t fp_attempt_number(void);
/* Runs part of that attempt on this thread. With number 0 running out of memory ends the process. */
bool fp_attempt_part(uint64_t number, void (*work)(void *context), void *context);
/* Stops this thread's part. Returns only if it is in no attempt. */
void fp_attempt_give_up(void);

#endif

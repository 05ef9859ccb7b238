/* When the device works. It has no thread of its own as a rule: a thread of the program's runs it while it waits. That
 * lets as many launches overlap as can, and it lets a seeded run repeat exactly.
 *
 * Each of these lets go of the lock meanwhile, so the caller must look its handles up again. */
#ifndef FP_LIB_EMULATOR_DRIVER_WAITING_H
#define FP_LIB_EMULATOR_DRIVER_WAITING_H
#include "lib/emulator/driver/operations.h"

/* The operation may be NULL. */
void fp_await(struct fp_operation *operation);
void fp_await_context(CUcontext context);
void fp_await_device(void);
/* As the process exits: the host will write nothing more that a kernel could wait for. */
void fp_await_last_work(void);
/* Works for a short while, and returns whether the operation is done. */
bool fp_poll(struct fp_operation *operation);

/* Works until the device is idle or stands still. For a call that has no right to wait, it finds no deadlock. */
void fp_catch_up(void);
/* For the end of a call that has submitted work. It catches up if too much is queued. */
void fp_work_submitted(void);

#endif

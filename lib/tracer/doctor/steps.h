/* The steps of `fencepost doctor`. For each, it records the program in this folder with the step's name as its
 * argument. That program exits with 0 if the kernels' results are right, and otherwise says why on standard error. */
#ifndef FP_LIB_TRACER_DOCTOR_STEPS_H
#define FP_LIB_TRACER_DOCTOR_STEPS_H

// clang-format off
#define FP_DOCTOR_STEPS(STEP) \
    STEP(device) STEP(plain) STEP(shared) STEP(locks) STEP(large_shared) STEP(constants) STEP(streams) STEP(graph) \
    STEP(full_ring) STEP(fault) STEP(speed)
// clang-format on

#define FP_STEP_ENUMERATOR(name) FP_STEP_##name,
enum fp_doctor_step { FP_DOCTOR_STEPS(FP_STEP_ENUMERATOR) FP_STEPS };

#define FP_DOCTOR_PROGRAM "fencepost-doctor"

enum {
    FP_STEP_SECONDS = 30, /* after which SIGALRM ends the program */
    /* The step with a full ring. Each turn of each warp is a load and a store, and then the warp exits. */
    FP_FULL_RING_WARPS = 64,
    FP_FULL_RING_TURNS = 100,
};

/* The format of the lines that both print: a topic, and what was found. */
#define FP_DOCTOR_LINE "%-28s%s\n"

#endif

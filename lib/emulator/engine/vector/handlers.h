/* The handlers of the commonest uops. The files that define them are compiled once for each level of vector
 * instructions, and the best set that the processor can run is chosen when a kernel is decoded. */
#ifndef FP_LIB_EMULATOR_ENGINE_VECTOR_HANDLERS_H
#define FP_LIB_EMULATOR_ENGINE_VECTOR_HANDLERS_H
#include "lib/emulator/engine/run/barriers.h"

struct fp_vector_handlers {
#define WORD(name, ...) fp_handler *name;
#define PAIR WORD
#define WIDE WORD
#define TEST WORD
#define OTHER WORD
#include "lib/emulator/engine/vector/operations.h"
#undef WORD
#undef PAIR
#undef WIDE
#undef TEST
#undef OTHER
    const struct fp_collective *shuffle, *ballot;
    const struct fp_matrix_functions *matrices;
};

/* Levels count from 0, which any processor can run. */
unsigned fp_vector_levels(void);
const struct fp_vector_handlers *fp_vector_handlers(unsigned level);

enum fp_shuffle_mode { FP_SHUFFLE_UP, FP_SHUFFLE_DOWN, FP_SHUFFLE_BUTTERFLY, FP_SHUFFLE_INDEX };

/* For dot_bytes. */
enum { FP_FIRST_SIGNED = 1, FP_SECOND_SIGNED = 2 };

/* What a record does to the polls that its warp remembers: see run/polls.h. */
enum fp_record_mode { FP_RECORD_PLAIN, FP_RECORD_ACCESS, FP_RECORD_OF_STRONG, FP_RECORD_MAY_REPEAT };

#endif

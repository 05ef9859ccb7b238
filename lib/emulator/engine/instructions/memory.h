/* Loads and stores of whole words, for the instructions that are made of them. */
#ifndef FP_LIB_EMULATOR_ENGINE_INSTRUCTIONS_MEMORY_H
#define FP_LIB_EMULATOR_ENGINE_INSTRUCTIONS_MEMORY_H
#include "lib/emulator/engine/instructions/instructions.h"

/* `bytes` is a power of two up to 32, and the address must be a multiple of it. */
void fp_emit_load(struct fp_decoder *decoder, struct fp_address address, unsigned bytes, fp_ref *words);
void fp_emit_store(struct fp_decoder *decoder, struct fp_address address, unsigned bytes, const fp_ref *words);

/* For an instruction that only advises the hardware, whatever its operands are. */
void fp_ignore_operands(struct fp_decoder *decoder);

#endif

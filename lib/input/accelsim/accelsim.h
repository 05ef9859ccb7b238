/* Imports Accel-Sim traces: see docs/accelsim.md. Each function writes a whole trace. */
#ifndef FP_LIB_INPUT_ACCELSIM_ACCELSIM_H
#define FP_LIB_INPUT_ACCELSIM_ACCELSIM_H
#include "lib/io/source.h"
#include "tracefmt/writer.h"

/* Whether the source starts like a kernel file or a list of them. */
bool fp_accelsim_recognizes(const struct fp_source *source);
/* The files in a list are found beside the source's name. */
bool fp_accelsim_read(struct fp_source *source, struct fp_writer *writer, struct fp_error *err);
bool fp_accelsim_read_folder(const char *folder, struct fp_writer *writer, struct fp_error *err);

#endif

/* Makes NVRTC keep line information. That changes no instruction, and leaves the PTX in the cubins that it makes. */
#ifndef FP_LIB_TRACER_PRELOAD_NVRTC_H
#define FP_LIB_TRACER_PRELOAD_NVRTC_H

/* As dlsym, for nvrtcCompileProgram. */
void *fp_find_compiler(void *handle);

#endif

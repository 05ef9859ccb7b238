/* Usage: compile OPTION CUBIN. Makes a cubin with NVRTC, as CuPy does, and asks for no line information. */
#include <nvrtc.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    static const char source[] =
        "extern \"C\" __global__ void fill(int *to, int n) { to[threadIdx.x] = n; }\n"
        "extern \"C\" __global__ void increment(int *a, int *b) { b[threadIdx.x] = a[threadIdx.x] + 1; }\n";
    static char cubin[1 << 20];
    nvrtcProgram program;
    size_t size;
    if (argc < 3 || nvrtcCreateProgram(&program, source, "kernels.cu", 0, NULL, NULL) ||
        nvrtcCompileProgram(program, 1, (const char **)argv + 1) || nvrtcGetCUBINSize(program, &size) ||
        size > sizeof cubin || nvrtcGetCUBIN(program, cubin))
        return 1;
    FILE *file = fopen(argv[2], "wb");
    return !file || fwrite(cubin, 1, size, file) != size || fclose(file);
}

// The other half of variables.cu.
#ifdef SEPARATE
extern __device__ int totals[4];
#endif

__device__ __noinline__ int scaled(const int *values, int index) {
  return values[index] * 10 + totals[0];
}

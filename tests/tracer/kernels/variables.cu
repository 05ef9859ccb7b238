// Kernels that share __device__ and __constant__ variables with the host and with each other, across two files.
#include <cstdio>

__device__ int totals[4] = {1, 2, 3, 4};
__constant__ int factor;
__device__ int scaled(const int *values, int index);

__global__ void add(int amount) {
  atomicAdd(&totals[threadIdx.x % 4], amount * factor);  // the atomic
}

__global__ void gather(int *out) {
  __shared__ int copy[4];
  copy[threadIdx.x] = totals[threadIdx.x];
  __syncthreads();
  int own = threadIdx.x;
  out[threadIdx.x] = scaled(copy, 3 - own) + scaled(&own, 0) + scaled(&factor, 0);
}

int main() {
  int three = 3, *out, results[4];
  if (int error = cudaMalloc(&out, sizeof results)) return printf("error %d\n", error), 1;
  cudaMemcpyToSymbol(factor, &three, sizeof three);
  for (int round = 1; round <= 3; round++) add<<<2, 8>>>(round);
  gather<<<1, 4>>>(out);
  cudaMemcpy(results, out, sizeof results, cudaMemcpyDeviceToHost);
  printf("%d %d %d %d\n", results[0], results[1], results[2], results[3]);
}

#ifndef SEPARATE
#include "scaled.cu"
#endif

// The kernels that host.c launches.
#include <cuda/atomic>

extern "C" {
__global__ void fill(int *out, int value) {
  out[blockIdx.x * blockDim.x + threadIdx.x] = value;
}

__global__ void increment(const int *in, int *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i] + 1;
}

// Addresses, values and masks of every shape, from `rounds` turns of a loop.
__global__ void shapes(unsigned long long *out, int rounds) {
  unsigned t = threadIdx.x;
  out += blockIdx.x * 256;
#pragma unroll 1
  for (int round = 0; round < rounds; round++) {
    if (t % 4 == 1) out[t] = round;
    ((volatile unsigned long long *)out)[64 + t * 7 % 64] = (unsigned long long)round << 40 | t * t;
    if (t % 3 == 0) atomicCAS(&out[128 + t], round, round + 1);
  }
}

__global__ void agree(int2 *out) {
  out[threadIdx.x / 8] = make_int2(threadIdx.x / 8, 1);
  out[8 + threadIdx.x / 8] = make_int2(1, threadIdx.x);
}

__device__ __noinline__ bool is_set(volatile int *flag) { return *flag; }

__global__ void wait_for(volatile int *flag, int how) {
  cuda::atomic_ref<int, cuda::thread_scope_system> word(*(int *)flag);
  flag[1] = 1;
  if (how == 0) while (*flag == 0);
  if (how == 1) while (atomicCAS_system((int *)flag, 1, 2) == 0);
  if (how == 2) while (word.load(cuda::memory_order_relaxed) == 0) __threadfence();
  if (how == 3) while (__any_sync(~0u, *flag == 0)) __syncwarp();
  if (how == 4) while (!is_set(flag));
  if (how == 5) while (__syncthreads_or(*flag == 0));
  if (threadIdx.x == 0) flag[2] = flag[3] + is_set(flag + 3) + is_set(flag + 3);
}

__global__ void partial_copy(const char *in) {
  extern __shared__ __align__(16) char tile[];
  unsigned to = __cvta_generic_to_shared(tile + 50000 + threadIdx.x * 16);
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2; cp.async.wait_all;" ::"r"(to),
               "l"(in + threadIdx.x * 16), "r"(threadIdx.x == 0 ? 16 : threadIdx.x == 1 ? 13 : 0));
}

__global__ void crash(int *out) {
  out[threadIdx.x] = 1;
  *(volatile int *)0x7000 = 1;
}

__device__ __noinline__ int one() { return 1; }
__device__ __noinline__ int two() { return 2; }
__global__ void indirect(int *out, int which) {
  int (*volatile pick)() = which ? one : two;
  if (which > 1) *out = pick();
}
}

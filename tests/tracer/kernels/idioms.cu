// Usage: idioms NAME BLOCKS. Everyday ways to write a kernel, on inputs that differ from block to block.
#include <cooperative_groups.h>
#include <cub/block/block_radix_sort.cuh>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda_pipeline.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace cg = cooperative_groups;
enum { THREADS = 256, WORDS = 1 << 22 };

__device__ unsigned mix(unsigned x) {
  x *= 0x9e3779b1u;
  x = (x ^ x >> 15) * 0x85ebca6bu;
  return x ^ x >> 13;
}

__device__ int own() { return blockIdx.x * THREADS + threadIdx.x; }

__global__ void bitonic(int *out, int *) {
  __shared__ unsigned keys[THREADS];
  int t = threadIdx.x;
  keys[t] = mix(own());
  __syncthreads();
  for (int run = 2; run <= THREADS; run *= 2)
    for (int gap = run / 2; gap; gap /= 2) {
      if (!(t & gap)) {
        unsigned low = keys[t], high = keys[t ^ gap];
        if (!(t & run) == (low > high)) keys[t] = high, keys[t ^ gap] = low;
      }
      __syncthreads();
    }
  out[own()] = keys[t];
}

__global__ void block_sort(int *out, int *) {
  using Sort = cub::BlockRadixSort<unsigned, THREADS, 4>;
  __shared__ Sort::TempStorage room;
  unsigned keys[4];
  for (int i = 0; i < 4; i++) keys[i] = mix(own() * 4 + i);
  Sort(room).Sort(keys);
  ((uint4 *)out)[own()] = {keys[0], keys[1], keys[2], keys[3]};
}

__global__ void lu(int *matrix, int *) {
  matrix += blockIdx.x * 64 * 64;
  for (int k = 0; k < 63; k++) {
    for (int i = k + 1 + threadIdx.x / 32; i < 64; i += THREADS / 32)
      for (int j = k + 1 + threadIdx.x % 32; j < 64; j += 32)
        matrix[i * 64 + j] -= matrix[i * 64 + k] * matrix[k * 64 + j];
    __syncthreads();
  }
}

__global__ void sparse(int *rows, int *vector) {
  int sum = 0;
  for (int i = 0; i < mix(own()) % 16; i++) sum += rows[own() * 16 + i] + vector[mix(own() * 16 + i) % WORDS];
  rows[WORDS / 2 + own()] = sum;
}

__global__ void hash_insert(int *keys, int *values) {
  int key = mix(own()) | 1, slot = mix(key) % (WORDS / 8);
  while (atomicCAS(&keys[slot], 0, key)) slot = (slot + 1) % (WORDS / 8);
  values[slot] = key;
}

__global__ void compaction(int *out, int *total) {
  __shared__ int kept[THREADS], count, start;
  if (threadIdx.x == 0) count = 0;
  __syncthreads();
  if (mix(own()) & 4) kept[atomicAdd(&count, 1)] = own();
  __syncthreads();
  if (threadIdx.x == 0) start = atomicAdd(total, count);
  __syncthreads();
  if (threadIdx.x < count) out[start + threadIdx.x] = kept[threadIdx.x];
}

__global__ void work_queue(int *data, int *next) {
  __shared__ int taken;
  for (;;) {
    if (threadIdx.x == 0) taken = atomicAdd(next, 1);
    __syncthreads();
    int job = taken;
    __syncthreads();
    if (job >= 128 * gridDim.x) return;
    data[job * THREADS + threadIdx.x] += job;
  }
}

__global__ void grid_sync(int *from, int *to) {
  for (int sweep = 0; sweep < 40; sweep++) {
    for (int i = own() + 1; i <= 4 * gridDim.x * THREADS; i += gridDim.x * THREADS)
      to[i] = from[i - 1] + from[i] + from[i + 1];
    cg::this_grid().sync();
    cuda::std::swap(from, to);
  }
}

__global__ void staged_copies(int *in, int *out) {
  __shared__ int4 tiles[3][THREADS];
  int sum = 0, turns = 16 + mix(blockIdx.x) % 16;
  for (int turn = -2; turn < turns; turn++) {
    if (turn >= 0) {
      __pipeline_wait_prior(1);
      __syncthreads();
      sum += tiles[turn % 3][mix(own() + turn) % THREADS].x;
    }
    __pipeline_memcpy_async(&tiles[(turn + 2) % 3][threadIdx.x], (int4 *)in + (turn + 2) * THREADS + own(), 16);
    __pipeline_commit();
  }
  __pipeline_wait_prior(0);
  out[own()] = sum;
}

__global__ void pipeline(int *in, int *out) {
  __shared__ int tiles[2][THREADS];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  auto block = cg::this_thread_block();
  auto pipe = cuda::make_pipeline(block, &state);
  int sum = 0;
  for (int used = 0, fetched = 0; used < 16; used++) {
    for (; fetched < min(used + 2, 16); fetched++) {
      pipe.producer_acquire();
      cuda::memcpy_async(block, tiles[fetched % 2], in + (blockIdx.x * 16 + fetched) * THREADS,
                         cuda::aligned_size_t<4>(sizeof *tiles), pipe);
      pipe.producer_commit();
    }
    pipe.consumer_wait();
    sum += tiles[used % 2][THREADS - 1 - threadIdx.x];
    pipe.consumer_release();
  }
  out[own()] = sum;
}

__global__ void barrier_object(int *out, int *) {
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __shared__ int sums[THREADS];
  if (threadIdx.x == 0) init(&barrier, THREADS);
  __syncthreads();
  int sum = 0;
  for (int turn = 0; turn < 16; turn++) {
    sums[threadIdx.x] = sum;
    barrier.arrive_and_wait();
    sum += sums[mix(own() + turn) % THREADS];
    barrier.arrive_and_wait();
  }
  out[own()] = sum;
}

__global__ void __cluster_dims__(4, 1, 1) cluster_histogram(int *out, int *) {
  __shared__ int bins[THREADS];
  auto cluster = cg::this_cluster();
  bins[threadIdx.x] = 0;
  cluster.sync();
  for (int i = 0; i < 12; i++) {
    unsigned bin = mix(own() * 12 + i);
    atomicAdd(cluster.map_shared_rank(bins, bin % 4) + bin / 4 % THREADS, 1);
  }
  cluster.sync();
  out[own()] = bins[threadIdx.x];
}

// The rest race.
__global__ void lockstep_sum(int *in, int *out) {
  __shared__ volatile int sums[THREADS];
  int t = threadIdx.x;
  sums[t] = in[own()] + mix(own());
  for (int gap = THREADS / 2; gap >= 32; gap /= 2) {
    __syncthreads();
    if (t < gap) sums[t] += sums[t + gap];
  }
  for (int gap = 16; gap && t < 32; gap /= 2) sums[t] += sums[t + gap];
  if (t == 0) out[blockIdx.x] = sums[0];
}

__global__ void one_barrier(int *in, int *out) {
  __shared__ int tile[THREADS];
  int sum = 0;
  for (int turn = 0; turn < 8; turn++) {
    tile[threadIdx.x] = in[own() + turn];
    __syncthreads();
    for (int i = 0; i < 16; i++) sum += tile[mix(own() + i) % THREADS];
  }
  out[own()] = sum;
}

__global__ void in_place_stencil(int *cells, int *) {
  for (int i = own() + 1; i <= 8 * gridDim.x * THREADS; i += gridDim.x * THREADS) cells[i] = cells[i - 1] + cells[i + 1];
}

#define IDIOM(name) {#name, (void *)name}
const struct {
  const char *name;
  void *kernel;
} idioms[] = {IDIOM(bitonic),       IDIOM(block_sort),  IDIOM(lu),             IDIOM(sparse),
              IDIOM(hash_insert),   IDIOM(compaction),  IDIOM(work_queue),     IDIOM(grid_sync),
              IDIOM(staged_copies), IDIOM(pipeline),    IDIOM(barrier_object), IDIOM(cluster_histogram),
              IDIOM(lockstep_sum),  IDIOM(one_barrier), IDIOM(in_place_stencil)};

int main(int argc, char **argv) {
  int *arrays[2];
  void *arguments[] = {&arrays[0], &arrays[1]};
  for (int *&array : arrays)
    if (cudaMalloc(&array, WORDS * sizeof(int)) || cudaMemset(array, 0, WORDS * sizeof(int))) return 1;
  for (auto idiom : idioms)
    if (argc == 3 && strcmp(argv[1], idiom.name) == 0)
      return (idiom.kernel == grid_sync ? cudaLaunchCooperativeKernel(idiom.kernel, atoi(argv[2]), THREADS, arguments)
                                        : cudaLaunchKernel(idiom.kernel, atoi(argv[2]), THREADS, arguments)) ||
             cudaDeviceSynchronize();
  return puts("usage: idioms NAME BLOCKS"), 2;
}

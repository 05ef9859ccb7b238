// Ways for threads to synchronize, each on four blocks. With -DBUG every one of them lacks some order.
#include <cooperative_groups.h>
#include <cuda/atomic>
#include <cuda/barrier>
namespace cg = cooperative_groups;

constexpr int BLOCKS = 4, THREADS = 128;
using Atomic = cuda::atomic_ref<int, cuda::thread_scope_device>;
constexpr auto relaxed = cuda::memory_order_relaxed, acquire = cuda::memory_order_acquire;
#ifdef BUG
constexpr bool bug = true;
#else
constexpr bool bug = false;
#endif
constexpr auto release = bug ? relaxed : cuda::memory_order_release;

__device__ int own() { return blockIdx.x * THREADS + threadIdx.x; }

__global__ void ticket_lock(int *data, int *flags) {
  if (threadIdx.x % 32) return;
  int ticket = Atomic(flags[0]).fetch_add(1, relaxed);
  while (Atomic(flags[1]).load(acquire) != ticket) {}
  data[0]++;
  Atomic(flags[1]).store(ticket + 1, release);
}

__global__ void queue_lock(int *data, int *flags) {
  if (threadIdx.x % 32) return;
  int me = own() / 32 + 1, *next = flags + 32, *granted = flags + 64;
  if (int before = Atomic(flags[0]).exchange(me, acquire)) {
    Atomic(next[before]).store(me, relaxed);
    while (!Atomic(granted[me]).load(acquire)) {}
  }
  data[0]++;
  int last = me, after;
  if (Atomic(flags[0]).compare_exchange_strong(last, 0, release, relaxed)) return;
  while (!(after = Atomic(next[me]).load(relaxed))) {}
  Atomic(granted[after]).store(1, release);
}

__global__ void readers_and_writers(int *data, int *flags) {
  if (threadIdx.x % 32) return;
  Atomic holders(flags[0]);
  bool writes = threadIdx.x == 0;
  int seen;
  do seen = writes ? 0 : holders.load(relaxed);
  while (seen < 0 || !holders.compare_exchange_weak(seen, writes ? -1 : seen + 1, acquire));
  data[own()] = data[0] + 1;
  if (writes) data[0]++;
  holders.fetch_add(writes ? 1 : -1, release);
}

__global__ void linked_stack(int *data, int *flags) {
  if (threadIdx.x % 32) return;
  Atomic head(flags[0]);
  int me = own() / 32 + 1, old = head.load(relaxed);
  do data[me] = old;
  while (!head.compare_exchange_weak(old, me, release, relaxed));
  for (int node = head.load(acquire); node; node = data[node]) flags[me]++;
}

__global__ void ring_buffer(int *data, int *flags) {
  if (threadIdx.x || blockIdx.x > 1) return;
  Atomic written(flags[0]), read(flags[1]);
  for (int i = 0; i < 12; i++) {
    if (blockIdx.x) {
      while (written.load(acquire) <= i) {}
      flags[2] += data[i % 4];
      read.store(i + 1, release);
    } else {
      while (i - read.load(acquire) >= 4) {}
      data[i % 4] = i;
      written.store(i + 1, cuda::memory_order_release);
    }
  }
}

__global__ void tile_of_warps(int *data, int *) {
  __shared__ int cells[THREADS];
  auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  for (int turn = 0; turn < 3; turn++) {
    cells[threadIdx.x] = turn;
    tile.sync();
    data[own()] += cells[threadIdx.x ^ (bug ? 64 : 63)];
    tile.sync();
  }
}

__global__ void leaving_a_barrier(int *, int *) {
  __shared__ volatile int cells[THREADS];
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  if (threadIdx.x == 0) init(&barrier, THREADS);
  __syncthreads();
  cells[threadIdx.x] = 1;
  if (threadIdx.x >= 40) return barrier.arrive_and_drop();
  barrier.arrive_and_wait();
  int seen = cells[THREADS - 1 - threadIdx.x];
  if (!bug) barrier.arrive_and_wait();
  cells[THREADS - 40 + threadIdx.x] = seen;
}

int main() {
  int *data, *flags;
  if (cudaMalloc(&data, 4096) || cudaMalloc(&flags, 4096)) return 1;
  for (auto kernel : {ticket_lock, queue_lock, readers_and_writers, linked_stack, ring_buffer, tile_of_warps, leaving_a_barrier}) {
    cudaMemset(data, 0, 4096);
    cudaMemset(flags, 0, 4096);
    kernel<<<BLOCKS, THREADS>>>(data, flags);
  }
  return cudaDeviceSynchronize();
}

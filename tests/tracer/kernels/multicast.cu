// One block of a cluster fetches a tile for both, and each waits on its own mbarrier.
#include <cstdio>

__global__ void __cluster_dims__(2) share(const int *in, int *out) {
  __shared__ alignas(16) int tile[32];
  __shared__ alignas(8) unsigned long long full;
  unsigned bar = __cvta_generic_to_shared(&full), to = __cvta_generic_to_shared(tile);
  if (threadIdx.x == 0)
    asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;"
                 "mbarrier.arrive.expect_tx.shared.b64 _, [%0], 128;" ::"r"(bar) : "memory");
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
  if (threadIdx.x == 0 && blockIdx.x == 1)
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster "
                 "[%0], [%1], 128, [%2], 3;" ::"r"(to), "l"(in), "r"(bar) : "memory");
  asm volatile("{ .reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, [%0], 0; @!done bra again; }"
               ::"r"(bar) : "memory");
  out[blockIdx.x * 32 + threadIdx.x] = tile[threadIdx.x];
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

int main() {
  int *in, *out, results[64];
  cudaMalloc(&in, 128);
  cudaMalloc(&out, sizeof results);
  cudaMemset(in, 1, 128);
  share<<<2, 32>>>(in, out);
  cudaMemcpy(results, out, sizeof results, cudaMemcpyDeviceToHost);
  printf("%x %x\n", results[0], results[63]);
}

// The twins of kernels/src/bench_kernels.rs. Each calls once, so it needs no barrier at its end.
#include "workloads.cuh"

#define KERNEL(workload, name, threads, In, Out, ...)                                              \
  extern "C" __global__ __launch_bounds__(threads) void workload##_##name##_##threads(             \
      const In *input, Out *output) {                                                              \
    const uint32_t index = blockIdx.x * threads + threadIdx.x;                                     \
    whole::workload<__VA_ARGS__>(input[index], output, index);                                     \
  }

namespace whole {

template <class T> DEVICE void store_first(T *output, T result) {
  if (threadIdx.x == 0) output[blockIdx.x] = result;
}

#define TO_FIRST(workload, In, Out, ...)                                                           \
  template <class A> DEVICE void workload(In x, Out *output, uint32_t) {                           \
    store_first(output, A::in_first(__VA_ARGS__));                                                 \
  }

TO_FIRST(f32_sum, float, float, x, Plus{})
TO_FIRST(f64_sum, double, double, x, Plus{})
TO_FIRST(i32_sum, uint32_t, uint32_t, x, Plus{})
TO_FIRST(f32_max, float, float, x, Max{})
TO_FIRST(f32_argmax, float, Scored, Scored{x, threadIdx.x}, ArgMax{})
TO_FIRST(count, float, uint32_t, uint32_t(x > 0), Plus{})

template <class A> DEVICE void softmax(float x, float *output, uint32_t index) {
  const float weight = __expf(x - A::reduce(x, Max{}));
  output[index] = weight / A::reduce(weight, Plus{});
}

template <class A> DEVICE void rms_norm(float x, float *output, uint32_t index) {
  output[index] = x * rsqrtf(A::reduce(x * x, Plus{}) / A::threads);
}

template <class Scanner> DEVICE void scan(float x, float *output, uint32_t index) {
  __shared__ typename Scanner::TempStorage storage;
  Scanner(storage).InclusiveSum(x, x);
  output[index] = x;
}

template <class A> DEVICE void tile_max(float x, float *output, uint32_t) {
  __shared__ float values[A::threads];
  values[threadIdx.x] = x;
  __syncthreads();
  // Like ours, it does not know who wrote what.
  asm volatile("" ::: "memory");
  store_first(output, A::in_first(values[threadIdx.x], Max{}));
}

} // namespace whole

#define CUB(n, workload, ...)                                                                      \
  KERNEL(workload, cub_raking, n, __VA_ARGS__, CubBlock<n, cub::BLOCK_REDUCE_RAKING>)              \
  KERNEL(workload, cub_warps, n, __VA_ARGS__, CubBlock<n, cub::BLOCK_REDUCE_WARP_REDUCTIONS>)      \
  KERNEL(workload, cub_commutative, n, __VA_ARGS__, CubBlock<n, cub::BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY>)
#define CUB_SUM(n, workload, ...)                                                                  \
  CUB(n, workload, __VA_ARGS__)                                                                    \
  KERNEL(workload, cub_atomic, n, __VA_ARGS__, CubBlock<n, cub::BLOCK_REDUCE_WARP_REDUCTIONS_NONDETERMINISTIC>)
#define SCAN(n, name, algorithm) KERNEL(scan, name, n, float, float, cub::BlockScan<float, n, cub::algorithm>)

#define OF_SIZE(n)                                                                                 \
  CUB_SUM(n, f32_sum, float, float) CUB_SUM(n, f64_sum, double, double)                            \
  CUB_SUM(n, i32_sum, uint32_t, uint32_t) CUB_SUM(n, count, float, uint32_t)                       \
  CUB_SUM(n, rms_norm, float, float) CUB(n, f32_max, float, float) CUB(n, f32_argmax, float, Scored) \
  CUB(n, softmax, float, float) CUB(n, tile_max, float, float)                                     \
  SCAN(n, cub_raking, BLOCK_SCAN_RAKING) SCAN(n, cub_memoize, BLOCK_SCAN_RAKING_MEMOIZE)           \
  SCAN(n, cub_warps, BLOCK_SCAN_WARP_SCANS)

OF_SIZE(128) OF_SIZE(256) OF_SIZE(384) OF_SIZE(512) OF_SIZE(1024)

// The loop that the warp and block benchmarks time: the twin of kernels/src/chain.rs.
#pragma once
#include <cstdint>

#define DEVICE __device__ __forceinline__

struct Scored {
  float value;
  uint32_t index;
};

template <class T, int N> struct Array {
  T at[N];
};

DEVICE float link(float result, float seed) { return fmaf(result, 1.0f / 4096, seed); }
DEVICE double link(double result, double seed) { return fma(result, 1.0 / 4096, seed); }
// The integers are unsigned, so that they may wrap.
template <class T> DEVICE T link(T result, T seed) { return 2 * result + seed; }
DEVICE Scored link(Scored result, Scored seed) {
  return {link(result.value, seed.value), seed.index ^ (result.index & 0x10000)};
}
template <class T, int N> DEVICE Array<T, N> link(Array<T, N> result, Array<T, N> seed) {
#pragma unroll
  for (int i = 0; i < N; i++) result.at[i] = link(result.at[i], seed.at[i]);
  return result;
}

template <class Workload, class Algorithm, class T = typename Workload::Item>
DEVICE void run_chain(const T *seeds, T *results, uint64_t *cycles, uint32_t rounds) {
  Workload::prepare();
  const T seed = seeds[threadIdx.x];
  T input = seed, result = seed;
  const long long start = clock64();
#pragma unroll 1
  for (uint32_t trip = 0; trip < rounds / 4; trip++) {
#pragma unroll
    for (int call = 0; call < 4; call++) {
      result = Workload::template call<Algorithm>(input);
      input = link(result, seed);
    }
  }
  const long long elapsed = clock64() - start;
  results[blockIdx.x * blockDim.x + threadIdx.x] = result;
  if (threadIdx.x == 0) cycles[blockIdx.x] = elapsed;
}

// Declares the kernel WORKLOAD_NAME_THREADS.
#define CHAIN(workload, name, threads, ...)                                                        \
  extern "C" __global__ __launch_bounds__(threads) void workload##_##name##_##threads(             \
      const workload::Item *seeds, workload::Item *results, uint64_t *cycles, uint32_t rounds) {   \
    run_chain<workload, __VA_ARGS__>(seeds, results, cycles, rounds);                              \
  }

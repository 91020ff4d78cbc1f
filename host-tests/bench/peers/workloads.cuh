// The twins of the workloads in kernels/src/bench_table.rs and bench_features.rs, with the same
// operators.
#pragma once
#include "algorithms.cuh"

template <class T> struct Workload {
  using Item = T;
  static DEVICE void prepare() {}
};

#define WORKLOAD(name, ...)                                                                        \
  struct name : Workload<__VA_ARGS__> {                                                            \
    template <class A> static DEVICE Item call(Item x);                                            \
  };                                                                                               \
  template <class A> DEVICE name::Item name::call(Item x)

#define OPERATOR(name, ...)                                                                        \
  struct name {                                                                                    \
    using T = __VA_ARGS__;                                                                         \
    DEVICE T operator()(T a, T b) const;                                                           \
  };                                                                                               \
  DEVICE name::T name::operator()(T a, T b) const

using Max = cuda::maximum<>;

struct AddEach {
  template <class T, int N> DEVICE Array<T, N> operator()(Array<T, N> a, Array<T, N> b) const {
#pragma unroll
    for (int i = 0; i < N; i++) a.at[i] += b.at[i];
    return a;
  }
};

struct ArgMax {
  template <class T> DEVICE T operator()(T a, T b) const {
    return (b.value > a.value) | ((b.value == a.value) & (b.index < a.index)) ? b : a;
  }
};

struct Moments {
  float count, mean, squares;
};

OPERATOR(MergeMoments, Moments) {
  const float count = a.count + b.count, distance = b.mean - a.mean;
  const float step = distance * __fdividef(b.count, count);
  return {count, a.mean + step, fmaf(step * a.count, distance, a.squares + b.squares)};
}

WORKLOAD(f32_max, float) { return A::reduce(x, Max{}); }
WORKLOAD(f32_sum, float) { return A::reduce(x, Plus{}); }
WORKLOAD(f64_sum, double) { return A::reduce(x, Plus{}); }
WORKLOAD(i32_sum, uint32_t) { return A::reduce(x, Plus{}); }
WORKLOAD(u64_sum, unsigned long long) { return A::reduce(x, Plus{}); }
WORKLOAD(f32_argmax, Scored) { return A::reduce(x, ArgMax{}); }
WORKLOAD(f32x8_sum, Array<float, 8>) { return A::reduce(x, AddEach{}); }
WORKLOAD(mean_variance, float) {
  const Moments moments = A::reduce(Moments{1, x, 0}, MergeMoments{});
  return moments.mean + __fdividef(moments.squares, moments.count);
}
WORKLOAD(f32_sum_to_first, float) {
  const float sum = A::to_first(x, Plus{});
  return threadIdx.x == 0 ? sum : 0;
}
WORKLOAD(f32_max_to_first, float) {
  const float max = A::to_first(x, Max{});
  return threadIdx.x == 0 ? max : 0;
}

constexpr int TILE = 2048, WARP_TILE = 256;
__shared__ float tile[TILE];

struct tile_max : Workload<float> {
  static DEVICE void prepare() {
    for (int i = threadIdx.x; i < TILE; i += blockDim.x) tile[i] = -2.0f - i;
    __syncthreads();
  }

  template <class A> static DEVICE float call(float x) {
    constexpr bool one_warp = A::threads == 32;
    constexpr int length = one_warp ? WARP_TILE : TILE;
    float *own = tile + (one_warp ? threadIdx.x / 32 * WARP_TILE + threadIdx.x % 32 : threadIdx.x);
    *own = x;
    one_warp ? __syncwarp() : __syncthreads();
    // Like ours, it does not know who wrote what.
    asm volatile("" ::: "memory");
    float max = *own;
#pragma unroll
    for (int i = A::threads; i < length; i += A::threads)
      if (i + A::threads <= length || i + threadIdx.x < length) max = fmaxf(max, own[i]);
    if (one_warp) __syncwarp();
    return A::reduce(max, Max{});
  }
};

struct WideScored {
  float value;
  uint64_t index;
};
using Pair = Array<float, 2>;

OPERATOR(MatrixProduct, Array<uint32_t, 4>) {
  return {a.at[0] * b.at[0] + a.at[1] * b.at[2], a.at[0] * b.at[1] + a.at[1] * b.at[3],
          a.at[2] * b.at[0] + a.at[3] * b.at[2], a.at[2] * b.at[1] + a.at[3] * b.at[3]};
}
OPERATOR(UsersSum, float) { return a + b; }
OPERATOR(Maximum, float) { return isnan(a) | isnan(b) ? NAN : fmaxf(a, b); }
OPERATOR(MinMax, Pair) { return {fminf(a.at[0], b.at[0]), fmaxf(a.at[1], b.at[1])}; }
OPERATOR(SumAndMax, Pair) { return {a.at[0] + b.at[0], fmaxf(a.at[1], b.at[1])}; }
OPERATOR(OptionalSum, Array<uint32_t, 2>) { return {a.at[0] + b.at[0], a.at[1] | b.at[1]}; }
OPERATOR(CompensatedSum, Pair) {
  const float sum = a.at[0] + b.at[0];
  const bool a_larger = fabsf(a.at[0]) >= fabsf(b.at[0]);
  const float large = a_larger ? a.at[0] : b.at[0], small = a_larger ? b.at[0] : a.at[0];
  return {sum, (a.at[1] + b.at[1]) + (small + (large - sum))};
}
OPERATOR(LogSumExp, Pair) {
  const bool a_higher = a.at[0] > b.at[0];
  const float decay = a.at[0] == b.at[0] ? 1 : __expf(-fabsf(a.at[0] - b.at[0]));
  return {fmaxf(a.at[0], b.at[0]), fmaf(a_higher ? b.at[1] : a.at[1], decay, a_higher ? a.at[1] : b.at[1])};
}

DEVICE float added(Pair pair) { return pair.at[0] + pair.at[1]; }

DEVICE float beside_branch(float result) {
  __shared__ volatile float latest;
  if (threadIdx.x == 0) latest = result;
  return result;
}

WORKLOAD(i128_sum, unsigned __int128) { return A::reduce(x, Plus{}); }
WORKLOAD(bf16_sum, float) { return A::reduce(__uint_as_float(__float_as_uint(x) & 0xffff0000), Plus{}); }
WORKLOAD(complex_sum, Pair) { return A::reduce(x, AddEach{}); }
WORKLOAD(struct128_sum, Array<uint32_t, 32>) { return A::reduce(x, AddEach{}); }
WORKLOAD(matrix_product, Array<uint32_t, 4>) { return A::reduce(x, MatrixProduct{}); }
WORKLOAD(closure_sum, float) { return A::reduce(x, UsersSum{}); }
WORKLOAD(identity_sum, float) { return A::reduce(x, UsersSum{}); }
WORKLOAD(argmax_u64, Scored) {
  const WideScored best = A::reduce(WideScored{x.value, x.index * 0x100000001ull}, ArgMax{});
  return {best.value, uint32_t(best.index >> 32) & uint32_t(best.index)};
}
WORKLOAD(f32_maximum, float) { return A::reduce(x, Maximum{}); }
WORKLOAD(min_max, float) { return added(A::reduce(Pair{x, x}, MinMax{})); }
WORKLOAD(abs_max, float) { return A::reduce(fabsf(x), Max{}); }
WORKLOAD(sum_as_i64, uint32_t) { return A::reduce((long long)(int)x, Plus{}) >> 8; }
WORKLOAD(compensated_sum, float) {
  const Pair sum = A::reduce(Pair{x, 0}, CompensatedSum{});
  return isfinite(sum.at[0]) ? added(sum) : sum.at[0];
}
WORKLOAD(log_sum_exp, float) {
  const Pair softmax = A::reduce(Pair{x, 1}, LogSumExp{});
  return softmax.at[0] + __logf(softmax.at[1]);
}
WORKLOAD(sum_and_max, float) { return added(A::reduce(Pair{x, x}, SumAndMax{})); }
WORKLOAD(optional_sum, uint32_t) {
  const auto sum = A::reduce(Array<uint32_t, 2>{x & 2 ? x : 0, x & 2}, OptionalSum{});
  return sum.at[1] ? sum.at[0] : ~0u;
}
WORKLOAD(four_items_sum, Array<float, 4>) {
  const float sum = A::reduce((x.at[0] + x.at[1]) + (x.at[2] + x.at[3]), Plus{});
  return {sum, sum, sum, sum};
}
WORKLOAD(count, uint32_t) { return A::count(x & 2); }
WORKLOAD(inclusive_scan, float) {
  const auto scan = A::template scan<true>(x);
  return scan.prefix + scan.total;
}
WORKLOAD(exclusive_scan, uint32_t) {
  const auto scan = A::template scan<false>(x);
  return scan.prefix + scan.total;
}
WORKLOAD(prefix_count, uint32_t) { return exclusive_scan::call<A>(x >> 1 & 1); }
WORKLOAD(max_beside_branch_tile, float) { return beside_branch(A::reduce(x, Max{})); }
WORKLOAD(sum_beside_branch_tile, float) { return beside_branch(A::reduce(x, Plus{})); }
WORKLOAD(eight_lanes_sum, float) { return A::reduce(x, Plus{}); }
WORKLOAD(odd_lanes_sum, float) { return threadIdx.x % 2 ? A::reduce(x, Plus{}) : 0; }

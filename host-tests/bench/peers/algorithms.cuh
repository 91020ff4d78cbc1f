// The peers, each giving its result to every thread and safe to call again at once.
#pragma once
#include "chain.cuh"
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>
#include <cuda/warp>

namespace cg = cooperative_groups;
constexpr uint32_t ALL_LANES = ~0u;
using Plus = cuda::std::plus<>;

template <class T> struct Scan {
  T prefix, total;
};

// CUB has faster paths for its own sums.
template <class Reducer, class T, class Op> DEVICE T cub_reduce(Reducer reducer, T value, Op op) {
  if constexpr (std::is_same_v<Op, Plus>) return reducer.Sum(value);
  else return reducer.Reduce(value, op);
}

template <int THREADS, cub::BlockReduceAlgorithm ALGORITHM> struct CubBlock {
  static constexpr int threads = THREADS;

  template <class T, class Op> static DEVICE T in_first(T value, Op op) {
    using Reducer = cub::BlockReduce<T, THREADS, ALGORITHM>;
    __shared__ typename Reducer::TempStorage storage;
    return cub_reduce(Reducer(storage), value, op);
  }

  template <class T, class Op> static DEVICE T to_first(T value, Op op) {
    value = in_first(value, op);
    __syncthreads();
    return value;
  }

  // One barrier both broadcasts and makes the storage reusable.
  template <class T, class Op> static DEVICE T reduce(T value, Op op) {
    __shared__ T result;
    value = in_first(value, op);
    if (threadIdx.x == 0) result = value;
    __syncthreads();
    return result;
  }
};

template <int THREADS, cub::BlockScanAlgorithm ALGORITHM> struct CubBlockScan {
  template <bool INCLUSIVE, class T> static DEVICE Scan<T> scan(T value) {
    using Scanner = cub::BlockScan<T, THREADS, ALGORITHM>;
    __shared__ typename Scanner::TempStorage storage;
    Scan<T> result;
    if constexpr (INCLUSIVE) Scanner(storage).InclusiveSum(value, result.prefix, result.total);
    else Scanner(storage).ExclusiveSum(value, result.prefix, result.total);
    __syncthreads();
    return result;
  }
};

template <int WIDTH> struct CubWarp {
  static constexpr int threads = WIDTH;

  template <class T, class Op> static DEVICE T reduce(T value, Op op) {
    using Reducer = cub::WarpReduce<T, WIDTH>;
    typename Reducer::TempStorage unused;
    value = cub_reduce(Reducer(unused), value, op);
    return cub::ShuffleIndex<WIDTH>(value, 0, cub::WarpMask<WIDTH>(threadIdx.x % 32 / WIDTH));
  }

  template <bool INCLUSIVE, class T> static DEVICE Scan<T> scan(T value) {
    using Scanner = cub::WarpScan<T, WIDTH>;
    typename Scanner::TempStorage unused;
    Scan<T> result;
    if constexpr (INCLUSIVE) Scanner(unused).InclusiveSum(value, result.prefix, result.total);
    else Scanner(unused).ExclusiveSum(value, result.prefix, result.total);
    return result;
  }
};

template <int THREADS> struct CooperativeGroups {
  static constexpr int threads = THREADS;

  template <class T, class Op> static DEVICE T reduce(T value, Op op) {
    auto tile = cg::tiled_partition<THREADS>(cg::this_thread_block());
    if constexpr (std::is_same_v<Op, Plus>) return cg::reduce(tile, value, cg::plus<T>());
    else return cg::reduce(tile, value, [=](T a, T b) { return op(a, b); });
  }
};

// Cooperative groups among whichever lanes have taken a branch.
struct Coalesced {
  template <class T> static DEVICE T reduce(T value, Plus) {
    return cg::reduce(cg::coalesced_threads(), value, cg::plus<T>());
  }
};

// A butterfly in each warp, and another over the warps' results. THREADS is a power of two.
template <int THREADS> struct Textbook {
  static constexpr int threads = THREADS;

  template <int WIDTH, class T, class Op> static DEVICE T butterfly(T value, Op op) {
#pragma unroll
    for (int flip = WIDTH / 2; flip > 0; flip /= 2)
      value = op(value, cuda::device::warp_shuffle_xor(value, flip).data);
    return value;
  }

  template <class T, class Op> static DEVICE T reduce(T value, Op op) {
    value = butterfly<32>(value, op);
    if constexpr (THREADS > 32) {
      __shared__ T partials[THREADS / 32];
      __syncthreads();
      if (threadIdx.x % 32 == 0) partials[threadIdx.x / 32] = value;
      __syncthreads();
      value = butterfly<THREADS / 32>(partials[threadIdx.x % (THREADS / 32)], op);
    }
    return value;
  }
};

// CUDA's own instructions for predicates.
template <int THREADS> struct Votes {
  static DEVICE uint32_t count(bool predicate) {
    return THREADS > 32 ? __syncthreads_count(predicate) : __popc(__ballot_sync(ALL_LANES, predicate));
  }
};

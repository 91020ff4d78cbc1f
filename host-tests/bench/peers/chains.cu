// A kernel for each workload, peer and block size. The host tries every name, and uses what exists.
#include "workloads.cuh"

#define IN_WARPS(workload, name, ...)                                                              \
  CHAIN(workload, warp_##name, 32, __VA_ARGS__) CHAIN(workload, warp_##name, 256, __VA_ARGS__)

#define CUB_IN_ORDER(workload, n)                                                                  \
  CHAIN(workload, cub_raking, n, CubBlock<n, cub::BLOCK_REDUCE_RAKING>)                            \
  CHAIN(workload, cub_warps, n, CubBlock<n, cub::BLOCK_REDUCE_WARP_REDUCTIONS>)
#define CUB(workload, n)                                                                           \
  CUB_IN_ORDER(workload, n)                                                                        \
  CHAIN(workload, cub_commutative, n, CubBlock<n, cub::BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY>)
// It only sums, and for floats its bits change from run to run.
#define CUB_ATOMIC(workload, n)                                                                    \
  CHAIN(workload, cub_atomic, n, CubBlock<n, cub::BLOCK_REDUCE_WARP_REDUCTIONS_NONDETERMINISTIC>)
#define TEXTBOOK(workload, n) CHAIN(workload, textbook, n, Textbook<n>)
// Beyond a warp it takes values of up to 8 bytes.
#define GROUPS(workload, n) CHAIN(workload, cooperative_groups, n, CooperativeGroups<n>)

#define POWERS_OF_TWO(PEERS, workload)                                                             \
  PEERS(workload, 64) PEERS(workload, 128) PEERS(workload, 256) PEERS(workload, 512) PEERS(workload, 1024)
#define ALL_SIZES(PEERS, workload) POWERS_OF_TWO(PEERS, workload) PEERS(workload, 96) PEERS(workload, 1000)

#define WIDE_TABLE(workload)                                                                       \
  ALL_SIZES(CUB, workload) POWERS_OF_TWO(TEXTBOOK, workload) IN_WARPS(workload, cub, CubWarp<32>)    \
  IN_WARPS(workload, cooperative_groups, CooperativeGroups<32>) IN_WARPS(workload, textbook, Textbook<32>)
#define TABLE(workload) WIDE_TABLE(workload) POWERS_OF_TWO(GROUPS, workload)
#define TABLE_SUM(workload) TABLE(workload) ALL_SIZES(CUB_ATOMIC, workload)
#define FEATURE(workload) CUB(workload, 256) IN_WARPS(workload, cub, CubWarp<32>)
#define SCAN(workload)                                                                             \
  CHAIN(workload, cub_raking, 256, CubBlockScan<256, cub::BLOCK_SCAN_RAKING>)                      \
  CHAIN(workload, cub_memoize, 256, CubBlockScan<256, cub::BLOCK_SCAN_RAKING_MEMOIZE>)             \
  CHAIN(workload, cub_warps, 256, CubBlockScan<256, cub::BLOCK_SCAN_WARP_SCANS>)                   \
  IN_WARPS(workload, cub, CubWarp<32>)

// clang-format off
TABLE(f32_max) TABLE(f32_argmax) WIDE_TABLE(f32x8_sum) WIDE_TABLE(mean_variance) TABLE(tile_max)
TABLE_SUM(f32_sum) TABLE_SUM(f64_sum) TABLE_SUM(i32_sum) TABLE_SUM(u64_sum)
ALL_SIZES(CUB, f32_sum_to_first) ALL_SIZES(CUB_ATOMIC, f32_sum_to_first) ALL_SIZES(CUB, f32_max_to_first)

FEATURE(i128_sum) FEATURE(bf16_sum) FEATURE(complex_sum) FEATURE(struct128_sum) FEATURE(closure_sum)
FEATURE(identity_sum) FEATURE(argmax_u64) FEATURE(f32_maximum) FEATURE(min_max) FEATURE(abs_max)
FEATURE(sum_as_i64) FEATURE(compensated_sum) FEATURE(log_sum_exp) FEATURE(sum_and_max) FEATURE(optional_sum)
FEATURE(four_items_sum) FEATURE(max_beside_branch_tile) FEATURE(sum_beside_branch_tile)
CUB_IN_ORDER(matrix_product, 256) IN_WARPS(matrix_product, cub, CubWarp<32>)
SCAN(inclusive_scan) SCAN(exclusive_scan) SCAN(prefix_count)
CHAIN(count, intrinsic, 256, Votes<256>) IN_WARPS(count, intrinsic, Votes<32>)
IN_WARPS(eight_lanes_sum, cub, CubWarp<8>)
IN_WARPS(odd_lanes_sum, cooperative_groups, Coalesced)

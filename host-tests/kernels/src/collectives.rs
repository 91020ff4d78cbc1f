//! Warp and block reductions of one value from each thread.

use cuda_reduce::{block_reduce_max, block_reduce_sum};

map_kernels! {
    block_sum<T in [u32, u64]>: T => T = block_reduce_sum;
    block_max<T in [f32]>: T => T = block_reduce_max;
}

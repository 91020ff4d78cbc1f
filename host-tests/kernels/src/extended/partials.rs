//! States that one launch stores, and another merges.

use core::slice;
use cuda_reduce::{
    ExactSum, LogSumExp, MeanVariance, Merge, Partial, Unfinished, warp_reduce, warp_reduce_slice,
};

/// The variance, the log-sum-exp and the exact sum at once.
pub const SUMMARY: Summary = (MeanVariance, LogSumExp, ExactSum);
/// The type of [`SUMMARY`].
pub type Summary = (MeanVariance, LogSumExp, ExactSum);
/// Its state.
pub type Shard = Partial<(f32, f32, f32), Summary>;

map_kernels! {
    warp_unfinished: [f32; 3] => Shard = inlined!(|[a, b, c]: [f32; 3]| warp_reduce((a, b, c), Unfinished(SUMMARY)));
}

kernels! {
    fn warp_merge(shards: *const Shard, len: usize, output: *mut Shard) {
        let merged = warp_reduce_slice(slice::from_raw_parts(shards, len), Merge(SUMMARY));
        output.add(cuda_reduce::thread::rank() as usize).write(merged);
    }
}

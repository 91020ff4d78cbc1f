//! Whole kernels, as a user writes them.

use cuda_reduce::{block_count, block_reduce_max, block_reduce_sum, thread};

kernels! {
    /// Scales each block's positive scores so that they sum to 1, and counts those above the mean.
    /// Like softmax, it divides by the peak first so that the sum cannot overflow.
    fn normalize_f32(scores: *const f32, weights: *mut f32, above_mean: *mut u32) {
        let index = thread::global_rank() as usize;
        let score = *scores.add(index);

        let scaled = score / block_reduce_max(score);
        let weight = scaled / block_reduce_sum(scaled);
        let count = block_count(weight * thread::block_size() as f32 > 1.0);

        *weights.add(index) = weight;
        if thread::rank() == 0 {
            *above_mean.add(thread::block_rank() as usize) = count;
        }
    }
}

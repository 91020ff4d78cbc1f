//! Stream compaction, with one atomic for each block.

use core::sync::atomic::{AtomicU32, Ordering};
use cuda_reduce::{
    Sum, block_exclusive_scan, block_reduce_sum, thread, warp_prefix_count, warp_reduce_min,
};

/// The number of values that each thread takes.
pub const PER_THREAD: usize = 8;

/// Appends the positive values of `input` to `output`, and adds their number to `count`. Each
/// block's values stay in order, and the blocks come in any order.
///
/// Launch it with `len.div_ceil(threads * PER_THREAD)` blocks, or more, where `threads` is a
/// multiple of 32, such as 256.
///
/// # Safety
/// `count` must be zero before the launch, and `output` have room for the positive values.
pub unsafe fn compact(input: &[f32], output: *mut f32, count: *mut u32) {
    // A warp takes its values 32 neighbours at a time, so its loads and stores coalesce.
    let lane = thread::lane() as usize;
    let first = (thread::global_rank() as usize - lane) * PER_THREAD + lane;
    let values: [f32; PER_THREAD] =
        core::array::from_fn(|step| input.get(first + 32 * step).copied().unwrap_or(0.0));

    let kept: u32 = values.iter().map(|&value| u32::from(value > 0.0)).sum();
    let in_block = block_exclusive_scan(kept, Sum);
    let mut claimed = 0;
    if thread::rank() == 0 {
        // SAFETY: the caller vouches for `count`, and the kernel touches it only atomically.
        let count = unsafe { AtomicU32::from_ptr(count) };
        claimed = count.fetch_add(in_block.total, Ordering::Relaxed);
    }
    // The sum tells everyone where the block starts, and lane 0's prefix is where its warp does.
    let mut next = block_reduce_sum(claimed) + warp_reduce_min(in_block.prefix);

    for value in values {
        let in_warp = warp_prefix_count(value > 0.0);
        if value > 0.0 {
            // SAFETY: the place is among those that this block claimed, and no other thread's.
            unsafe { output.add((next + in_warp.prefix) as usize).write(value) };
        }
        next += in_warp.total;
    }
}

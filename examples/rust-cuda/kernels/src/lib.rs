//! The code that runs on the GPU.

use core::mem::MaybeUninit;

use cuda_reduce::{Max, block_reduce_array, block_reduce_sum};
use cuda_std::{address_space, kernel, thread};

/// The size of a block, and the number of values that it takes.
pub const THREADS: usize = 256;

/// Writes the sum and the largest value of each block's part of `input`.
///
/// # Safety
/// Launch `len.div_ceil(THREADS)` blocks of `THREADS` threads. `input` must hold `len` values, and
/// `sums` and `peaks` must have room for a value from each block.
#[kernel]
pub unsafe fn sum_and_peak(input: *const f32, len: usize, sums: *mut f32, peaks: *mut f32) {
    #[address_space(shared)]
    static mut TILE: MaybeUninit<[f32; THREADS]> = MaybeUninit::uninit();
    let tile = (&raw mut TILE).cast::<f32>();

    let block = thread::block_idx_x() as usize;
    let rank = thread::thread_idx_x() as usize;
    let count = (len - block * THREADS).min(THREADS);

    // A thread past the end must not return: every thread makes both calls.
    let mut value = 0.0;
    if rank < count {
        // SAFETY: both elements are in bounds, and no other thread has this rank.
        unsafe {
            value = input.add(block * THREADS + rank).read();
            tile.add(rank).write(value);
        }
    }
    // SAFETY: the block has written `count` values, and the call itself waits for those writes.
    let peak = unsafe { block_reduce_array(tile, count, Max) };
    let sum = block_reduce_sum(value);

    if rank == 0 {
        // SAFETY: the caller provides a place for each block.
        unsafe {
            sums.add(block).write(sum);
            peaks.add(block).write(peak);
        }
    }
}

//! The code that runs on the GPU, and on the simulator in this crate's test.

#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx, stdarch_nvptx))]

use cuda_reduce::{Max, block_reduce_slice, block_reduce_sum, shared_array, thread};

/// The size of a block, and the number of values that it takes.
pub const THREADS: usize = 256;

/// Writes the sum and the largest value of each block's part of `input`.
///
/// Launch it with `input.len().div_ceil(THREADS)` blocks of `THREADS` threads.
///
/// # Safety
/// `sums` and `peaks` must have room for a value from each block.
pub unsafe fn sum_and_peak(input: &[f32], sums: *mut f32, peaks: *mut f32) {
    let tile = shared_array![f32; THREADS];
    let (block, rank) = (thread::block_rank() as usize, thread::rank() as usize);
    let rest = &input[block * THREADS..];

    // A thread past the end must not return: every thread makes both calls.
    let value = rest.get(rank).copied().unwrap_or(0.0);
    tile.write(rank, value);
    // The call itself waits for those writes.
    let peak = block_reduce_slice(tile.slice(0..rest.len().min(THREADS)), Max);
    let sum = block_reduce_sum(value);

    if rank == 0 {
        // SAFETY: the caller provides a place for each block.
        unsafe {
            sums.add(block).write(sum);
            peaks.add(block).write(peak);
        }
    }
}

/// What only the GPU needs: the kernel's entry, and a panic handler.
#[cfg(target_arch = "nvptx64")]
mod gpu {
    #[unsafe(no_mangle)]
    unsafe extern "ptx-kernel" fn sum_and_peak(
        input: *const f32,
        len: usize,
        sums: *mut f32,
        peaks: *mut f32,
    ) {
        // SAFETY: the host passes `len` values, and a place for each block's results.
        unsafe { super::sum_and_peak(core::slice::from_raw_parts(input, len), sums, peaks) }
    }

    #[panic_handler]
    fn trap_on_panic(_: &core::panic::PanicInfo) -> ! {
        // SAFETY: a trap ends the launch and touches no memory.
        unsafe { core::arch::nvptx::trap() }
    }
}

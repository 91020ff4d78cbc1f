//! The files of `snippets`, in kernels that tempt a compiler to copy them into branches.

#[cfg(target_arch = "nvptx64")]
#[path = "../../../snippets"]
mod files {
    pub mod block_count;
    pub mod block_max;
    pub mod block_sum;
    pub mod warp_sum;
}

#[cfg(target_arch = "nvptx64")]
use files::{block_count::*, block_max::*, block_sum::*, warp_sum::*};

// The snippets are PTX, so the host compiles these kernels with stand-ins.
use cuda_reduce::{SharedArray, shared_array, thread};
#[cfg(not(target_arch = "nvptx64"))]
use cuda_reduce::{block_count, block_reduce_sum as block_sum, warp_reduce_sum as warp_sum};

#[cfg(not(target_arch = "nvptx64"))]
unsafe fn block_max(array: *const f32, len: usize) -> f32 {
    // SAFETY: passed on to the caller.
    unsafe { cuda_reduce::block_reduce_array(array, len, cuda_reduce::Max) }
}

/// The longest array that `tile_max_of_any_length` takes.
pub const LONGEST: usize = 3000;

#[inline(always)]
fn tile() -> SharedArray<f32> {
    shared_array![f32; LONGEST]
}

#[inline(always)]
fn tile_max(value: f32) -> f32 {
    tile().write(thread::rank() as usize, value);
    // SAFETY: each thread has written one value.
    unsafe { block_max(tile().as_ptr(), thread::block_size() as usize) }
}

#[inline(always)]
fn count_positive(value: f32) -> f32 {
    block_count(value > 0.0) as f32
}

macro_rules! hazards {
    ($($name:ident = $function:expr;)*) => {pastey::paste! { kernels! {$(
        /// Threads from `len` on contribute 0 and store nothing.
        fn [<$name _guarded>](input: *const f32, output: *mut f32, len: usize) {
            let (index, function) = (thread::global_rank() as usize, $function);
            let result = function(if index < len { *input.add(index) } else { 0.0 });
            if index < len {
                *output.add(index) = result;
            }
        }

        /// One block. Each round has a value and a result for each thread, and one for thread 0.
        fn [<$name _looping>](input: *const f32, output: *mut f32, firsts: *mut f32, rounds: u32) {
            let function = $function;
            for round in 0..rounds {
                let index = (round * thread::block_size() + thread::rank()) as usize;
                let result = function(*input.add(index));
                *output.add(index) = result;
                if thread::rank() == 0 {
                    *firsts.add(round as usize) = result;
                }
            }
        }
    )*}}};
}

hazards! {
    warp_sum = warp_sum;
    block_sum = block_sum;
    tile_max = tile_max;
    block_count = count_positive;
    tile_mix = |x| block_sum(x) + tile_max(x) + block_sum(2.0 * x) + count_positive(x) + warp_sum(x);
}

kernels! {
    /// One block. It copies the array back out, to show that it survived.
    fn tile_max_of_any_length(input: *const f32, len: usize, peaks: *mut f32, copy: *mut f32) {
        let own = (thread::rank() as usize..len).step_by(thread::block_size() as usize);
        own.clone().for_each(|index| tile().write(len - 1 - index, *input.add(index)));
        *peaks.add(thread::rank() as usize) = block_max(tile().as_ptr(), len);
        own.for_each(|index| *copy.add(index) = tile().read(len - 1 - index));
    }
}

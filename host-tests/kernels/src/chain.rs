//! The loop that the warp and block benchmarks time: each call's input depends on the last one's
//! result. `peers/chain.cuh` is its twin.

use cuda_reduce::thread;

/// How a result and a thread's seed make its next input, in about one instruction a word.
pub trait Link: Copy {
    fn link(result: Self, seed: Self) -> Self;
}

macro_rules! links {
    ($($type:ty: |$result:ident, $seed:ident| $next:expr;)*) => {$(
        impl Link for $type {
            #[inline(always)]
            fn link($result: Self, $seed: Self) -> Self {
                $next
            }
        }
    )*};
}

/// A value and its index.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Scored(pub f32, pub u32);

links! {
    f32: |result, seed| cuda_reduce::Float::fma(result, 1.0 / 4096.0, seed);
    f64: |result, seed| cuda_reduce::Float::fma(result, 1.0 / 4096.0, seed);
    i32: |result, seed| result.wrapping_mul(2).wrapping_add(seed);
    u64: |result, seed| result.wrapping_mul(2).wrapping_add(seed);
    i128: |result, seed| result.wrapping_mul(2).wrapping_add(seed);
    Scored: |result, seed| Scored(f32::link(result.0, seed.0), seed.1 ^ (result.1 & 0x1_0000));
}

impl<T: Link, const N: usize> Link for [T; N] {
    #[inline(always)]
    fn link(result: Self, seed: Self) -> Self {
        core::array::from_fn(|index| T::link(result[index], seed[index]))
    }
}

#[inline(always)]
fn clock() -> u64 {
    let cycles;
    // SAFETY: it reads a special register.
    unsafe { core::arch::asm!("mov.u64 {}, %clock64;", out(reg64) cycles, options(nostack)) };
    cycles
}

/// Makes `rounds` calls, a multiple of four, and writes the last result and the cycles taken.
///
/// # Safety
/// `seeds` has an element for each thread of a block, `results` for each of the grid, and `cycles`
/// for each block.
#[inline(always)]
pub unsafe fn run<T: Link>(
    seeds: *const T,
    results: *mut T,
    cycles: *mut u64,
    rounds: u32,
    call: impl Fn(T) -> T,
) {
    // SAFETY: passed on to the caller.
    let seed = unsafe { *seeds.add(thread::rank() as usize) };
    let (mut input, mut result) = (seed, seed);
    let start = clock();
    for _ in 0..rounds / 4 {
        // Four calls a trip keep the loop's own instructions out of the figures.
        input = T::link(call(input), seed);
        input = T::link(call(input), seed);
        input = T::link(call(input), seed);
        result = call(input);
        input = T::link(result, seed);
    }
    let elapsed = clock() - start;
    // SAFETY: passed on to the caller.
    unsafe {
        results.add(thread::global_rank() as usize).write(result);
        if thread::rank() == 0 {
            cycles.add(thread::block_rank() as usize).write(elapsed);
        }
    }
}

/// Declares a kernel `WORKLOAD_INTERFACE` for each interface in the list. In `$call`, `$group` is
/// the handle, or the one behind the plain functions. `$prepare` runs first, untimed.
macro_rules! chains {
    ($($workload:ident: $type:ty $(where $prepare:ident)?, $interfaces:tt = |$group:ident, $x:ident| $call:expr;)*) => {$(
        chains!(@each $workload, $type, { $($prepare();)? }, $interfaces, $group, $x, $call);
    )*};
    (@each $workload:ident, $type:ty, $prepare:block, [$($interface:ident $($size:literal)?),*], $group:ident, $x:ident, $call:expr) => {$(
        chains!(@one $workload, $type, $prepare, $interface $($size)?, $group, $x, $call);
    )*};
    (@one $workload:ident, $type:ty, $prepare:block, $interface:ident $($size:literal)?, $group:ident, $x:ident, $call:expr) => {
        pastey::paste! { kernels! {
            fn [<$workload _ $interface $($size)?>](seeds: *const $type, results: *mut $type, cycles: *mut u64, rounds: u32) {
                $prepare
                let $group = chains!(@group $interface $($size)?);
                $crate::chain::run(seeds, results, cycles, rounds, #[inline(always)] |$x: $type| $call)
            }
        }}
    };
    (@group plain) => { cuda_reduce::Block::any_size() };
    (@group handle $size:literal) => { cuda_reduce::Block::<$size>::new() };
    (@group scratch $size:literal) => {
        cuda_reduce::Block::<$size>::new().with_scratch($crate::scope::scratch())
    };
    (@group warp) => { cuda_reduce::Lanes::<32>::new() };
    (@group warphandle $size:literal) => { cuda_reduce::Block::<$size>::new().lanes::<32>() };
}

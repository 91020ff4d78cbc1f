//! Conversions to and from `f32`: one value at a time, and arrays of each length.

use cuda_reduce::{Convert, thread::global_rank};
use float8::{F8E4M3, F8E5M2};
use half::{bf16, f16};

map_kernels! {
    widen<T in [i8, f16, bf16, F8E4M3, F8E5M2]>: T => f32 = T::widen;
    narrow<T in [i8, f16, bf16, F8E4M3, F8E5M2]>: f32 => T = T::narrow;
}

/// Maps the thread's own array.
///
/// # Safety
/// Both buffers have an array for each thread of the grid, aligned to its size or to 16 bytes.
#[inline(always)]
unsafe fn map_own_array<In: Copy, Out: Copy, const N: usize>(
    input: *const In,
    output: *mut Out,
    function: impl Fn([In; N]) -> [Out; N],
) {
    let first = global_rank() as usize * N;
    // SAFETY: the arrays are in bounds and aligned, and no other thread has them.
    unsafe {
        let (from, to) = (
            aligned::<_, N>(input.add(first).cast_mut()),
            aligned::<_, N>(output.add(first)),
        );
        to.write(function(from.read()));
    }
}

/// Tells the compiler what lets it move whole words, as it does in the crate's own loads.
///
/// # Safety
/// The array is aligned to its size, or to 16 bytes.
#[inline(always)]
unsafe fn aligned<T, const N: usize>(first: *mut T) -> *mut [T; N] {
    // SAFETY: the caller's promise.
    unsafe { core::hint::assert_unchecked(first.addr() & (size_of::<[T; N]>() - 1) & 15 == 0) };
    first.cast()
}

macro_rules! array_kernels {
    ($($length:literal),*) => {
        pastey::paste! {
            kernels! {$(
                fn [<widen_ $length>]<T in [i8, f16, bf16, F8E4M3, F8E5M2]>(input: *const T, output: *mut f32) {
                    map_own_array(input, output, T::widen_all::<$length>)
                }
                fn [<narrow_ $length>]<T in [i8, f16, bf16, F8E4M3, F8E5M2]>(input: *const f32, output: *mut T) {
                    map_own_array(input, output, T::narrow_all::<$length>)
                }
            )*}
        }
    };
}

array_kernels!(2, 4, 8, 16);

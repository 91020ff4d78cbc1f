//! The inputs that values come from.

use super::{Global, Source, Span};
use crate::unroll::inlined;
use crate::value::array_of;
use bytemuck::Pod;

/// An [`Input`](super::Input) from a pointer and a length: for memory that a kernel also writes,
/// to which it may not hold a slice.
///
/// ```
/// # use cuda_reduce::{Max, RawSlice, RowMajor, map_rows, sim::run_block};
/// let mut row = [1.0_f32, 4.0];
/// let data = row.as_mut_ptr();
/// // SAFETY: the pointer and length are an array's, and `map_rows` may work in place.
/// run_block(32, |_| unsafe {
///     map_rows(RawSlice::new(data, 2), RowMajor::new(1, 2), Max, data, |x, peak, _| x / peak)
/// })
/// .unwrap();
/// assert_eq!(row, [0.25, 1.0]);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct RawSlice<T> {
    first: *const T,
    length: u64,
}

impl<T: Pod> RawSlice<T> {
    /// # Safety
    /// `first` must be aligned, and valid for reading `length` values while the input is in use.
    #[inline(always)]
    pub unsafe fn new(first: *const T, length: usize) -> Self {
        const { assert!(size_of::<T>() > 0, "a value to reduce cannot be zero-sized") };
        Self {
            first,
            length: length as u64,
        }
    }
}

macro_rules! in_memory {
    ($type:ty, |$this:ident| $first:expr, $length:expr) => {
        impl<T: Pod> Source for $type {
            type Item = T;
            type Cursor = Global<T>;

            #[inline(always)]
            fn length(&$this) -> u64 {
                $length
            }

            #[inline(always)]
            fn start(&$this) -> Self::Cursor {
                Global::to($first)
            }

            #[inline(always)]
            fn items<const N: usize>(&self, raw: [T; N], _: Span, _: u64) -> [T; N] {
                raw
            }
        }
    };
}

in_memory!(RawSlice<T>, |self| self.first, self.length);
in_memory!(&[T], |self| self.as_ptr(), self.len() as u64);

/// The input that [`from_fn`] makes.
#[derive(Clone, Copy, Debug)]
pub struct FromFn<F> {
    length: u64,
    term: F,
}

/// An [`Input`](super::Input) of `length` values, each computed from its index.
///
/// A reduction calls `term` once for each index. A row program calls it in each pass over the row, so
/// there it must give the same value each time.
///
/// ```
/// # use cuda_reduce::{Sum, Workspace, from_fn, grid_reduce_array, sim::run_block};
/// let mut memory = [0_u32; 8];
/// // SAFETY: the memory outlives the launch, and nothing else uses it.
/// let workspace = unsafe { Workspace::new(memory.as_mut_ptr().cast(), 32) };
/// let sums = run_block(32, |_| grid_reduce_array(from_fn(100, |i| i * i), Sum, workspace));
/// assert_eq!(sums.unwrap()[0], Some(328_350));
/// ```
#[inline(always)]
pub fn from_fn<T: Copy, F: Fn(u64) -> T + Copy>(length: u64, term: F) -> FromFn<F> {
    FromFn { length, term }
}

impl<T: Copy, F: Fn(u64) -> T + Copy> Source for FromFn<F> {
    type Item = T;
    type Cursor = ();

    #[inline(always)]
    fn length(&self) -> u64 {
        self.length
    }

    #[inline(always)]
    fn start(&self) {}

    #[inline(always)]
    fn items<const N: usize>(&self, _: [(); N], span: Span, column: u64) -> [T; N] {
        array_of(inlined!(|offset| (self.term)(
            span.position(column, offset).index
        )))
    }
}

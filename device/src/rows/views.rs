//! The memory that a row program reads and writes. Making a view is the only unsafe step.

use super::{RowMajor, Rows};
use crate::hw::{self, Address, Generic};
use crate::memory::{Cached, Global, Input, Raw, RawSlice, Source, Span, Within};
use bytemuck::Pod;
use core::cell::Cell;

/// What [`Row::load`](crate::Row::load) takes: a [`Matrix`], with a value for each element, or any
/// [`Input`], with one for each column.
///
/// ```
/// # use cuda_reduce::{Operand, Row};
/// fn mean_of(row: Row<f32>, operand: impl Operand<Input: cuda_reduce::Input<Item = f32>>) -> f32 {
///     row.mean(row.load(operand))
/// }
/// ```
pub trait Operand: Copy {
    /// Where its values are.
    type Input: Input;

    #[doc(hidden)]
    const IS_MATRIX: bool = false;

    /// Traps unless it has `rows` rows, and this one has `length` values.
    #[doc(hidden)]
    fn row_of(self, row: u64, rows: u64, length: u64) -> Within<Self::Input>;
}

impl<I: Input> Operand for I {
    type Input = Cached<I>;

    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    fn row_of(self, row: u64, _: u64, length: u64) -> Within<Cached<I>> {
        hw::trap_if(
            self.length() != length,
            "an operand by column is not as long as the row",
        );
        let span = Span::whole(self);
        // SAFETY: the span is the whole input.
        unsafe { Within::new(Cached(self), Span { row, ..span }) }
    }
}

impl<I: Input, L: Rows> Operand for Matrix<I, L> {
    type Input = I;
    const IS_MATRIX: bool = true;

    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    fn row_of(self, row: u64, rows: u64, length: u64) -> Within<I> {
        hw::trap_if(
            (self.rows.shape().rows != rows) | (row >= rows),
            "a matrix and the plan differ in their number of rows",
        );
        // SAFETY: the row exists.
        let (values, span) = unsafe { self.row(row) };
        hw::trap_if(
            span.length != length,
            "a matrix and the plan differ in the length of a row",
        );
        values
    }
}

/// Rows to read, in any [`Input`]. [`for_each_row`](crate::for_each_row) has an example.
#[derive(Clone, Copy, Debug)]
pub struct Matrix<I, L = RowMajor> {
    input: I,
    rows: L,
}

impl<I: Input, L: Rows> Matrix<I, L> {
    /// Traps unless the rows lie within the input.
    ///
    /// ```
    /// # use cuda_reduce::{Matrix, RowMajor, sim::{ErrorKind, run_block}};
    /// let too_few = run_block(1, |_| Matrix::new(&[0.0_f32; 5][..], RowMajor::new(2, 3)));
    /// assert_eq!(too_few.unwrap_err().kind(), ErrorKind::Trap);
    /// ```
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    pub fn new(input: I, rows: L) -> Self {
        if !rows.fits(input.length()) {
            hw::trap("the rows do not lie within the input");
        }
        Self { input, rows }
    }

    /// # Safety
    /// The row must exist.
    #[inline(always)]
    pub(super) unsafe fn row(self, row: u64) -> (Within<I>, Span) {
        let span = self.rows.span(row, self.input.length());
        // SAFETY: the rows were checked when the matrix was made, or have been just now.
        (unsafe { Within::new(self.input, span) }, span)
    }
}

impl<T: Pod, L: Rows> Matrix<&[T], L> {
    /// The rows that start at `first`.
    ///
    /// # Safety
    /// As for [`core::slice::from_raw_parts`], up to the end of the last row.
    ///
    /// ```
    /// # use cuda_reduce::{Matrix, RowMajor};
    /// let values = [0.0_f32; 7];
    /// // SAFETY: the second row ends with the array.
    /// let matrix = unsafe { Matrix::from_raw(values.as_ptr(), RowMajor::new(2, 3).with_stride(4)) };
    /// ```
    #[inline(always)]
    pub unsafe fn from_raw(first: *const T, rows: L) -> Self {
        // SAFETY: passed on to the caller.
        let input = unsafe { core::slice::from_raw_parts(first, rows.extent() as usize) };
        Self { input, rows }
    }
}

/// Rows to [store](crate::Row::store), or to [update](crate::Row::update) in place. Both have examples.
#[derive(Debug)]
pub struct MatrixMut<T, L = RowMajor> {
    matrix: Matrix<RawSlice<T>, L>,
    /// Counts the updates, so that no expression can outlive its values unnoticed.
    pub(super) version: Cell<u32>,
}

impl<T: Pod, L: Rows> MatrixMut<T, L> {
    /// The rows that start at `first`. Traps if they overlap.
    ///
    /// # Safety
    /// `first` must be aligned, and each row valid for reading and writing. It must be the same in every
    /// thread, only one row program may use it, and nothing else may touch the rows while the kernel runs.
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    pub unsafe fn new(first: *mut T, rows: L) -> Self {
        hw::trap_if(rows.overlaps(), "the rows of the output overlap");
        // SAFETY: passed on to the caller. Nothing between the rows is read.
        let input = unsafe { RawSlice::new(first, rows.extent() as usize) };
        Self {
            matrix: Matrix { input, rows },
            version: Cell::new(0),
        }
    }

    /// As [`Operand::row_of`], for as long as there is no further update.
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    pub(super) fn row_of(&self, row: u64, rows: u64, length: u64) -> Current<'_, T> {
        Current {
            values: self.matrix.row_of(row, rows, length),
            version: self.version.get(),
            latest: &self.version,
        }
    }
}

/// A row of a [`MatrixMut`], as it is between two updates.
#[derive(Clone, Copy)]
pub struct Current<'a, T> {
    values: Within<RawSlice<T>>,
    version: u32,
    latest: &'a Cell<u32>,
}

impl<T: Pod> Source for Current<'_, T> {
    type Item = T;
    type Cursor = Global<T>;

    #[inline(always)]
    fn length(&self) -> u64 {
        self.values.length()
    }

    #[inline(always)]
    fn start(&self) -> Global<T> {
        self.values.start()
    }

    /// The borrow checker rules out all but an expression that is smuggled out in a `Cell`. Elsewhere
    /// the test folds away.
    #[inline(always)]
    fn items<const N: usize>(&self, raw: [Raw<Self>; N], _: Span, _: u64) -> [T; N] {
        if self.version != self.latest.get() {
            hw::trap("an expression reads values that an update has overwritten");
        }
        raw
    }
}

/// One result for each row, or for each column. [`Row::store_one`](crate::Row::store_one) has an example.
#[derive(Debug)]
pub struct VectorMut<T> {
    pub(super) first: *mut T,
    pub(super) length: u64,
}

impl<T> VectorMut<T> {
    /// The `length` values from `first`.
    ///
    /// # Safety
    /// As for [`MatrixMut::new`].
    #[inline(always)]
    pub unsafe fn new(first: *mut T, length: u64) -> Self {
        Self { first, length }
    }
}

impl<T: Pod> VectorMut<T> {
    /// # Safety
    /// If `enabled`, the index must be within the vector.
    #[inline(always)]
    pub(super) unsafe fn write(&self, index: u64, value: T, enabled: bool) {
        let place = Generic(self.first.wrapping_add(index as usize).cast());
        // SAFETY: passed on to the caller.
        unsafe { place.store::<T, false>(value, enabled) }
    }
}

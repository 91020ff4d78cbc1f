//! How rows lie in an input.

use super::RowPlan;
use super::launch::{Job, LaunchShape, Resources};
use super::schedule::{Shape, TileSize};
use crate::hw;
use crate::memory::{Global, Span, Streamed};
use crate::unroll::inlined;
use crate::value::Index;
use bytemuck::{Pod, Zeroable};

/// What the schedule needs of a layout. Users cannot name this trait, so only the crate has layouts.
pub trait Layout: Copy {
    fn shape(&self) -> Shape;

    /// Whether all rows lie within `length` values, as far as can be told without visiting them.
    fn fits(&self, length: u64) -> bool;

    /// The index at which the last row ends, where that does not overflow.
    fn extent(&self) -> u64;

    /// Row `row`, which exists. Traps if it does not lie within `length` values, where
    /// [`Layout::fits`] could not tell.
    fn span(&self, row: u64, length: u64) -> Span;
}

/// Rows within an [`Input`](crate::Input): [`RowMajor`], [`ColumnMajor`] or [`Ragged`].
///
/// The suggestions are plain functions for the host. `T` is the type that the values are stored
/// as. [`LaunchShape::tuned_for`] fits one to a card and a kernel. Any other shape that launches
/// is right too.
///
/// ```
/// use cuda_reduce::{RowMajor, Rows, Sum};
///
/// let many = RowMajor::new(1000, 32).launch_to_reduce::<f32>();
/// assert_eq!((many.threads, many.workspace_bytes::<f32, Sum>()), (256, 0));
/// let long = RowMajor::new(2, 1 << 20).batch_invariant().launch_to_reduce::<f32>();
/// assert!(long.workspace_bytes::<f32, Sum>() > 0);
/// assert_eq!(RowMajor::new(10, 2048).launch_to_map::<f32>().threads, 128);
/// ```
pub trait Rows: Layout {
    /// A plan for [`for_each_row`](crate::for_each_row).
    fn plan<T: Pod>(self) -> RowPlan<T, Self> {
        RowPlan::new(self, false, Resources::default())
    }

    /// A good launch for [`reduce_rows`](crate::reduce_rows).
    fn launch_to_reduce<T: Pod>(self) -> LaunchShape {
        let (shape, tile) = (self.shape(), TileSize::of::<Streamed<Global<T>>>());
        Job::ReduceRows { shape, tile }.suggest(Resources::default())
    }

    /// A good launch for [`map_rows`](crate::map_rows).
    fn launch_to_map<T: Pod>(self) -> LaunchShape {
        let (shape, tile) = (self.shape(), TileSize::of::<Streamed<Global<T>>>());
        Job::MapRows { shape, tile }.suggest(Resources::default())
    }

    /// Makes each row's bits depend on its own values alone: not on how many rows there are, nor
    /// on the launch shape, provided that the block size is a multiple of 32.
    ///
    /// Layouts of different kinds may still differ from each other, and so may `reduce_rows` and
    /// `map_rows`. `reduce_rows` traps if the workspace is smaller than suggested.
    #[inline(always)]
    fn batch_invariant(self) -> BatchInvariant<Self> {
        BatchInvariant(self)
    }
}

impl<L: Layout> Rows for L {}

/// Whether `runs` runs of `run` values, `stride` apart, lie within `length` values.
#[inline(always)]
fn strided_fits(runs: u64, run: u64, stride: u64, length: u64) -> bool {
    let extent = || (runs - 1).checked_mul(stride)?.checked_add(run);
    runs == 0 || run == 0 || extent().is_some_and(|extent| extent <= length)
}

macro_rules! matrix {
    ($(#[$doc:meta])* $name:ident, column_major $column_major:literal, $stride_doc:literal) => {
        $(#[$doc])*
        #[repr(C)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name {
            rows: u64,
            columns: u64,
            stride: u64,
        }

        // SAFETY: it is three integers, of any values.
        unsafe impl Zeroable for $name {}
        // SAFETY: as above.
        unsafe impl Pod for $name {}

        impl $name {
            /// `rows` rows of `columns` values, with no gaps.
            #[inline(always)]
            pub const fn new(rows: u64, columns: u64) -> Self {
                Self { rows, columns, stride: if $column_major { rows } else { columns } }
            }

            #[doc = $stride_doc]
            #[inline(always)]
            pub const fn with_stride(self, stride: u64) -> Self {
                Self { stride, ..self }
            }

            /// The number of rows.
            #[inline(always)]
            pub const fn count(self) -> u64 {
                self.rows
            }

            /// The number of values in each.
            #[inline(always)]
            pub const fn columns(self) -> u64 {
                self.columns
            }
        }

        impl Layout for $name {
            #[inline(always)]
            fn shape(&self) -> Shape {
                Shape { rows: self.rows, length: self.columns, stride: self.stride, column_major: $column_major, ragged: false, invariant: false }
            }

            #[inline(always)]
            fn fits(&self, length: u64) -> bool {
                let (runs, run) = self.shape().runs();
                strided_fits(runs, run, self.stride, length)
            }

            #[inline(always)]
            fn extent(&self) -> u64 {
                match self.shape().runs() {
                    (0, _) | (_, 0) => 0,
                    (runs, run) => (runs - 1).wrapping_mul(self.stride).wrapping_add(run),
                }
            }

            #[inline(always)]
            fn span(&self, row: u64, _: u64) -> Span {
                let (start, step) = if $column_major { (row, self.stride) } else { (row.wrapping_mul(self.stride), 1) };
                Span { row, start, length: self.columns, step }
            }
        }
    };
}

matrix! {
    /// A matrix whose rows are contiguous. [`reduce_rows`](crate::reduce_rows) has an example.
    RowMajor, column_major false, "Sets the distance from one row's start to the next's, in values."
}

matrix! {
    /// A matrix whose columns are contiguous. Reducing its rows reduces the columns of the
    /// row-major matrix in the same memory.
    ///
    /// ```
    /// # use cuda_reduce::{ColumnMajor, Sum, Workspace, reduce_rows, sim::run_block};
    /// # use std::cell::Cell;
    /// let (values, sums) = ([1, 10, 0, 2, 20, 0], [Cell::new(0), Cell::new(0)]);
    /// let rows = ColumnMajor::new(2, 2).with_stride(3);
    /// let emit = |row: u64, sum| sums[row as usize].set(sum);
    /// run_block(32, |_| reduce_rows(&values[..], rows, Sum, Workspace::NONE, emit)).unwrap();
    /// assert_eq!(sums.map(Cell::into_inner), [3, 30]);
    /// ```
    ColumnMajor, column_major true, "Sets the distance from one column's start to the next's, in values."
}

/// Rows of differing lengths: row `r` is `offsets[r]..offsets[r + 1]`.
///
/// Threads are shared out by the mean length, so a row far longer than the rest is slow. Offsets
/// that are negative, decrease or pass the input's end trap.
///
/// ```
/// # use cuda_reduce::{Max, OrNone, Ragged, Workspace, reduce_rows, sim::run_block};
/// # use std::cell::Cell;
/// let peaks = [const { Cell::new(Some(0)) }; 3];
/// let rows = Ragged::new(&[0_u32, 2, 2, 3]);
/// let emit = |row: u64, peak| peaks[row as usize].set(peak);
/// run_block(32, |_| reduce_rows(&[4, 7, 5][..], rows, OrNone(Max), Workspace::NONE, emit)).unwrap();
/// assert_eq!(peaks.map(Cell::into_inner), [Some(7), None, Some(5)]);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Ragged<'a, I> {
    offsets: &'a [I],
}

impl<'a, I: Index> Ragged<'a, I> {
    /// One row fewer than there are offsets.
    #[inline(always)]
    pub const fn new(offsets: &'a [I]) -> Self {
        Self { offsets }
    }
}

impl<I: Index> Layout for Ragged<'_, I> {
    #[inline(always)]
    fn shape(&self) -> Shape {
        let rows = self.offsets.len().saturating_sub(1) as u64;
        let length = match self.offsets {
            [first, .., last] => last.to_u64().saturating_sub(first.to_u64()).div_ceil(rows),
            _ => 0,
        };
        Shape {
            rows,
            length,
            stride: 0,
            column_major: false,
            ragged: true,
            invariant: false,
        }
    }

    #[inline(always)]
    fn fits(&self, length: u64) -> bool {
        self.offsets.last().is_none_or(inlined!(|last: &I| {
            last.refuse_negative();
            last.to_u64() <= length
        }))
    }

    #[inline(always)]
    fn extent(&self) -> u64 {
        self.offsets
            .last()
            .map_or(0, inlined!(|last: &I| last.to_u64()))
    }

    #[inline(always)]
    fn span(&self, row: u64, length: u64) -> Span {
        let (start, end) = match self.offsets.get(row as usize..) {
            Some([start, end, ..]) => {
                start.refuse_negative();
                end.refuse_negative();
                (start.to_u64(), end.to_u64())
            }
            _ => (0, 0),
        };
        hw::trap_if(
            start > end || end > length,
            "a ragged row's offsets decrease or pass the end of the input",
        );
        Span {
            row,
            start,
            length: end.wrapping_sub(start),
            step: 1,
        }
    }
}

/// The layout that [`Rows::batch_invariant`] makes.
#[repr(transparent)]
#[derive(Clone, Copy, Debug)]
pub struct BatchInvariant<L>(L);

// SAFETY: it is laid out as its one field is.
unsafe impl<L: Zeroable> Zeroable for BatchInvariant<L> {}
// SAFETY: as above.
unsafe impl<L: Pod> Pod for BatchInvariant<L> {}

impl<L: Layout> Layout for BatchInvariant<L> {
    #[inline(always)]
    fn shape(&self) -> Shape {
        Shape {
            invariant: true,
            ..self.0.shape()
        }
    }

    #[inline(always)]
    fn fits(&self, length: u64) -> bool {
        self.0.fits(length)
    }

    #[inline(always)]
    fn extent(&self) -> u64 {
        self.0.extent()
    }

    #[inline(always)]
    fn span(&self, row: u64, length: u64) -> Span {
        self.0.span(row, length)
    }
}

//! Rows of a tensor. Any one axis has some before it and some after, so three are enough for all.

use super::layout::Layout;
use super::schedule::Shape;
use crate::hw;
use crate::memory::{Runs, Span};
use crate::unroll::unroll;
use bytemuck::{Pod, Zeroable};

/// Runs that are shorter leave most of a sector to other rows.
const SHORTEST_RUN: u64 = 8;

/// The outer, middle and inner axis.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axes {
    pub extents: [u64; 3],
    pub strides: [u64; 3],
}

impl Axes {
    #[inline(always)]
    const fn dense(outer: u64, middle: u64, inner: u64) -> Self {
        Self {
            extents: [outer, middle, inner],
            strides: [middle.saturating_mul(inner), inner, 1],
        }
    }

    /// One past the last index, unless that or the number of values overflows.
    #[inline(always)]
    fn checked_end(self) -> Option<u64> {
        let ([outer, middle, inner], mut end) = (self.extents, Some(1));
        if (outer == 0) | (middle == 0) | (inner == 0) {
            return Some(0);
        }
        unroll!(3, |axis| end = (self.extents[axis] - 1)
            .checked_mul(self.strides[axis])
            .zip(end)
            .and_then(|(reach, end): (u64, u64)| reach.checked_add(end)));
        outer.checked_mul(inner).and(end)
    }

    /// How far the last value along an axis is from the first.
    #[inline(always)]
    fn reach(self, axis: usize) -> u64 {
        self.extents[axis]
            .wrapping_sub(1)
            .wrapping_mul(self.strides[axis])
    }

    /// Whether each axis steps past all that the axes with smaller strides reach.
    #[inline(always)]
    fn is_nested(self) -> bool {
        let steps_past =
            |axis: usize, reach: u64| (self.extents[axis] <= 1) | (self.strides[axis] > reach);
        let in_order = |[outer, middle, inner]: [usize; 3]| {
            steps_past(inner, 0)
                & steps_past(middle, self.reach(inner))
                & steps_past(outer, self.reach(inner).wrapping_add(self.reach(middle)))
        };
        let mut any = self.checked_end() == Some(0);
        let orders = [
            [0, 1, 2],
            [0, 2, 1],
            [1, 0, 2],
            [1, 2, 0],
            [2, 0, 1],
            [2, 1, 0],
        ];
        unroll!(6, |order| any |= in_order(orders[order]));
        any
    }
}

/// A layout that is some [`Axes`]. What is constant in it folds away.
pub trait Tensor: Copy {
    /// Whether a row is all values with one index on the middle axis, or those along it.
    const KEEPS_MIDDLE: bool;
    /// Whether the outer extent is always 1.
    const IS_MATRIX: bool;

    fn axes(&self) -> Axes;
}

impl<T: Tensor> Layout for T {
    #[inline(always)]
    fn shape(&self) -> Shape {
        let Axes {
            extents: [outer, middle, inner],
            strides,
        } = self.axes();
        let around = outer.wrapping_mul(inner);
        let (rows, length, neighbours) = if T::KEEPS_MIDDLE {
            (middle, around, middle)
        } else {
            (around, middle, inner)
        };
        let interleaved = match (T::KEEPS_MIDDLE, T::IS_MATRIX) {
            (keeps, true) => !keeps,
            (true, false) => (strides[1] < SHORTEST_RUN) & (middle > 1),
            (false, false) => (strides[2] < strides[1]) & (inner > 1),
        };
        Shape {
            rows,
            length,
            interleaved,
            neighbours,
            evenly_spaced: T::IS_MATRIX || T::KEEPS_MIDDLE,
            ragged: false,
            invariant: false,
        }
    }

    #[inline(always)]
    fn fits(&self, length: u64) -> bool {
        self.axes().checked_end().is_some_and(|end| end <= length)
    }

    #[inline(always)]
    fn extent(&self) -> u64 {
        let (axes, shape) = (self.axes(), self.shape());
        if (shape.rows == 0) | (shape.length == 0) {
            return 0;
        }
        axes.reach(0)
            .wrapping_add(axes.reach(1))
            .wrapping_add(axes.reach(2))
            .wrapping_add(1)
    }

    #[inline(always)]
    fn overlaps(&self) -> bool {
        let axes @ Axes {
            extents: [_, runs, run],
            strides,
        } = self.axes();
        if T::IS_MATRIX {
            (runs > 1) & (strides[1] < run)
        } else {
            !axes.is_nested()
        }
    }

    fn for_each_run(&self, _: u64, visit: &mut dyn FnMut(u64, u64)) {
        let Axes {
            extents: [outer, middle, inner],
            strides,
        } = self.axes();
        let (runs, run) = if strides[2] == 1 {
            (1, inner)
        } else {
            (inner, 1)
        };
        for [o, m, i] in (0..outer)
            .flat_map(|o| (0..middle).flat_map(move |m| (0..runs).map(move |i| [o, m, i])))
        {
            visit(o * strides[0] + m * strides[1] + i * strides[2], run);
        }
    }

    #[inline(always)]
    fn span(&self, row: u64, _: u64) -> Span {
        let Axes {
            extents: [outer, middle, inner],
            strides,
        } = self.axes();
        let (length, step) = if T::KEEPS_MIDDLE {
            (outer.wrapping_mul(inner), strides[2])
        } else {
            (middle, strides[1])
        };
        let mut span = Span {
            row,
            start: 0,
            length,
            step,
            runs: None,
        };
        let across = |stride| {
            hw::trap_if(
                outer.saturating_mul(inner) > u32::MAX.into(),
                "the outer and inner extents multiply to 2^32 or more",
            );
            Runs::new(inner as u32, stride)
        };
        span.start = match (T::KEEPS_MIDDLE, T::IS_MATRIX) {
            (true, is_matrix) => {
                if !is_matrix {
                    span.runs = Some(across(strides[0]));
                }
                row.wrapping_mul(strides[1])
            }
            (false, true) => row,
            (false, false) => across(strides[0]).offset(row, strides[2]),
        };
        span
    }
}

macro_rules! matrix {
    ($(#[$doc:meta])* $name:ident, row_major $row_major:literal, $stride_doc:literal) => {
        $(#[$doc])*
        #[repr(C)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name {
            rows: u64,
            columns: u64,
            stride: u64,
        }

        impl $name {
            /// `rows` rows of `columns` values, with no gaps.
            #[inline(always)]
            pub const fn new(rows: u64, columns: u64) -> Self {
                Self { rows, columns, stride: if $row_major { columns } else { rows } }
            }

            #[doc = $stride_doc]
            #[inline(always)]
            pub const fn with_stride(self, stride: u64) -> Self {
                Self { stride, ..self }
            }
        }

        impl Tensor for $name {
            const KEEPS_MIDDLE: bool = $row_major;
            const IS_MATRIX: bool = true;

            #[inline(always)]
            fn axes(&self) -> Axes {
                let extents = if $row_major { [1, self.rows, self.columns] } else { [1, self.columns, self.rows] };
                Axes { extents, strides: [0, self.stride, 1] }
            }
        }

        common_items!($name);
    };
}

macro_rules! tensor {
    ($(#[$doc:meta])* $name:ident, $middle:ident, keeps $keeps:literal) => {
        $(#[$doc])*
        ///
        /// `outer * inner` must be below 2^32, or the call traps.
        #[repr(transparent)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name(Axes);

        impl $name {
            /// A tensor with no gaps, whose last axis is contiguous. `outer` and `inner` are the products
            /// of the extents before the axis and after it.
            #[inline(always)]
            pub const fn new(outer: u64, $middle: u64, inner: u64) -> Self {
                Self(Axes::dense(outer, $middle, inner))
            }

            /// Sets the distances, in values, along the outer, the middle and the inner axis.
            #[inline(always)]
            pub const fn with_strides(self, strides: [u64; 3]) -> Self {
                Self(Axes { strides, ..self.0 })
            }
        }

        impl Tensor for $name {
            const KEEPS_MIDDLE: bool = $keeps;
            const IS_MATRIX: bool = false;

            #[inline(always)]
            fn axes(&self) -> Axes {
                self.0
            }
        }

        common_items!($name);
    };
}

macro_rules! common_items {
    ($name:ident) => {
        impl $name {
            /// The number of rows.
            #[inline(always)]
            pub fn count(self) -> u64 {
                self.shape().rows
            }

            /// The number of values in each.
            #[inline(always)]
            pub fn columns(self) -> u64 {
                self.shape().length
            }
        }

        // SAFETY: it is all `u64`s, of any values.
        unsafe impl Zeroable for $name {}
        // SAFETY: as above.
        unsafe impl Pod for $name {}
    };
}

matrix! {
    /// A matrix whose rows are contiguous. [`reduce_rows`](crate::reduce_rows) has an example.
    RowMajor, row_major true, "Sets the distance from one row's start to the next's, in values."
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
    ColumnMajor, row_major false, "Sets the distance from one column's start to the next's, in values."
}

tensor! {
    /// The lines along one axis of a tensor. Row `o * inner + i` is the values at `[o, .., i]`.
    ///
    /// ```
    /// # use cuda_reduce::{AlongAxis, Sum, Workspace, reduce_rows, sim::run_block};
    /// # use std::cell::Cell;
    /// let (values, sums) = ([1, 2, 10, 20, 3, 4, 30, 40], [const { Cell::new(0) }; 4]);
    /// let emit = |row: u64, sum| sums[row as usize].set(sum);
    /// run_block(32, |_| reduce_rows(&values[..], AlongAxis::new(2, 2, 2), Sum, Workspace::NONE, emit)).unwrap();
    /// assert_eq!(sums.map(Cell::into_inner), [11, 22, 33, 44]);
    /// ```
    AlongAxis, reduced, keeps false
}

tensor! {
    /// The slices across one axis of a tensor, such as the channels of NCHW. Row `k` is the values at
    /// `[.., k, ..]`, and `[o, k, i]` is its column `o * inner + i`.
    ///
    /// ```
    /// # use cuda_reduce::{AcrossAxis, Sum, Workspace, reduce_rows, sim::run_block};
    /// # use std::cell::Cell;
    /// let (values, sums) = ([1, 2, 10, 20, 3, 4, 30, 40], [const { Cell::new(0) }; 2]);
    /// let emit = |row: u64, sum| sums[row as usize].set(sum);
    /// run_block(32, |_| reduce_rows(&values[..], AcrossAxis::new(2, 2, 2), Sum, Workspace::NONE, emit)).unwrap();
    /// assert_eq!(sums.map(Cell::into_inner), [10, 100]);
    /// ```
    AcrossAxis, kept, keeps true
}

//! How rows lie in an input.

use super::RowPlan;
use super::launch::{Job, LaunchShape, Resources};
use super::schedule::{Shape, TileSize};
use crate::hw;
use crate::memory::{Global, Span, Streamed};
use crate::unroll::inlined;
use crate::value::Index;
use bytemuck::{Pod, Zeroable};

pub(super) const FALLING_OFFSETS: &str =
    "a ragged row's offsets decrease or pass the end of the input";

/// What the schedule needs of a layout. Users cannot name this trait, so only the crate has layouts.
pub trait Layout: Copy {
    fn shape(&self) -> Shape;

    /// Whether all rows lie within `length` values, as far as can be told without visiting them.
    fn fits(&self, length: u64) -> bool;

    /// The offsets of ragged rows, where they are not batch-invariant.
    #[inline(always)]
    fn offsets(&self) -> Option<&[impl Index]> {
        None::<&[u32]>
    }

    /// The index at which the last row ends, where that does not overflow.
    fn extent(&self) -> u64;

    /// Whether two rows, or two columns of one, may have the same index.
    fn overlaps(&self) -> bool;

    /// For the simulator, visits the start and the length of each contiguous run.
    fn for_each_run(&self, length: u64, visit: &mut dyn FnMut(u64, u64));

    /// Row `row`, which exists. Traps if it does not lie within `length` values, where
    /// [`Layout::fits`] could not tell.
    fn span(&self, row: u64, length: u64) -> Span;
}

/// Rows within an [`Input`](crate::Input): [`RowMajor`](crate::RowMajor),
/// [`ColumnMajor`](crate::ColumnMajor), [`AlongAxis`](crate::AlongAxis), [`AcrossAxis`](crate::AcrossAxis)
/// or [`Ragged`].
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

/// Rows of differing lengths: row `r` is `offsets[r]..offsets[r + 1]`.
///
/// Warps get equal shares of the values, however the lengths vary. [`reduce_rows`](crate::reduce_rows)
/// splits a long row among them, given its suggested workspace. In a row program a warp takes at least a
/// whole row, so one huge row among short ones is slow. Offsets that are negative, decrease or pass the
/// input's end trap.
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
            interleaved: false,
            neighbours: 1,
            evenly_spaced: false,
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
    fn offsets(&self) -> Option<&[impl Index]> {
        Some(self.offsets)
    }

    #[inline(always)]
    fn overlaps(&self) -> bool {
        false
    }

    fn for_each_run(&self, length: u64, visit: &mut dyn FnMut(u64, u64)) {
        let spans = (0..self.shape().rows).map(|row| self.span(row, length));
        spans.for_each(|span| visit(span.start, span.length));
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
        hw::trap_if(start > end || end > length, FALLING_OFFSETS);
        Span {
            row,
            start,
            length: end.wrapping_sub(start),
            step: 1,
            runs: None,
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
    fn overlaps(&self) -> bool {
        self.0.overlaps()
    }

    fn for_each_run(&self, length: u64, visit: &mut dyn FnMut(u64, u64)) {
        self.0.for_each_run(length, visit);
    }

    #[inline(always)]
    fn span(&self, row: u64, length: u64) -> Span {
        self.0.span(row, length)
    }
}

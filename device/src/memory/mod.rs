//! Values in memory, or computed from an index, and how threads read them.

mod adapt;
mod cached;
mod cursor;
mod held;
mod shared;
mod source;
mod span;
mod tile;
mod walk;

pub(crate) use adapt::Function;
pub use adapt::{Indexed, Mapped, Positioned, Zipped};
pub(crate) use cached::Cached;
pub(crate) use cursor::{Cursor, Global};
pub(crate) use held::Passes;
pub use shared::SharedArray;
pub use source::{FromFn, RawSlice, from_fn};
pub(crate) use span::{Runs, Span, Within};
pub(crate) use tile::{Registers, Streamed, Tiling};
pub(crate) use walk::{fold_share, item_at, lift_one};

use crate::value::Index;

/// Where a value is.
///
/// ```
/// # use cuda_reduce::{Position, Rows, RowMajor, Sum, map_rows, sim::run_block};
/// let mut columns = [0; 4];
/// let output = columns.as_mut_ptr();
/// let column = |_value, _sum, at: Position| at.column;
/// // SAFETY: the output has room for two rows of two.
/// run_block(32, |_| unsafe { map_rows(&[5; 4][..], RowMajor::new(2, 2), Sum, output, column) }).unwrap();
/// assert_eq!(columns, [0, 1, 0, 1]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// Its index in the input.
    pub index: u64,
    /// Its row, which is 0 in a whole array.
    pub row: u64,
    /// Its index in that row.
    pub column: u64,
}

/// How an [`Input`] is read. Users cannot name this trait, so only the crate has inputs.
///
/// Loading is apart from [`Source::items`] so that all of a tile's loads can be issued first, and
/// so that users' closures see only values that exist.
pub trait Source: Copy {
    /// The values to reduce.
    type Item: Copy;
    type Cursor: Cursor;

    /// The longest row whose columns it can number.
    const LONGEST_ROW: u64 = u64::MAX;

    fn length(&self) -> u64;

    /// How much there is to load. A computed value counts as a whole chunk.
    #[inline(always)]
    fn bytes(&self) -> u64 {
        self.length()
            .saturating_mul(16 / Self::Cursor::CHUNK as u64)
    }

    /// The place of the first value.
    fn start(&self) -> Self::Cursor;

    /// The values of a chunk that starts at `column` of `span`.
    fn items<const N: usize>(
        &self,
        raw: [Raw<Self>; N],
        span: Span,
        column: u64,
    ) -> [Self::Item; N];
}

/// What is loaded for a tile of a source.
pub(crate) type Loaded<S> = <<S as Source>::Cursor as Cursor>::Registers;

/// What is loaded for one value of a source.
pub(crate) type Raw<S> = <<S as Source>::Cursor as Cursor>::Raw;

/// Values for [`block_reduce_slice`](crate::block_reduce_slice), [`reduce_rows`](crate::reduce_rows),
/// [`map_rows`](crate::map_rows) and [`grid_reduce_array`](crate::grid_reduce_array): a slice, a
/// [`SharedArray`], a [`RawSlice`] or [`from_fn`], and
/// whatever these methods make of them. The methods keep the 16-byte loads.
///
/// ```
/// # use cuda_reduce::{ArgMax, Input, Sum, Workspace, grid_reduce_array, sim::run_block};
/// let (a, b) = (&[1.0_f32, 2.0, 3.0][..], &[4.0_f32, 6.0, 1.0][..]);
/// let mut memory = [0_u32; 8];
/// // SAFETY: the memory outlives the launches, and nothing else uses it.
/// let workspace = unsafe { Workspace::new(memory.as_mut_ptr().cast(), 32) };
///
/// let products = a.zip(b).map(|(x, y)| x * y);
/// let weighted = a.with_position().map(|(x, at)| x * at.index as f32);
/// assert_eq!(run_block(1, |_| grid_reduce_array(products, Sum, workspace)).unwrap(), [Some(19.0)]);
/// assert_eq!(run_block(1, |_| grid_reduce_array(weighted, Sum, workspace)).unwrap(), [Some(8.0)]);
/// let best = run_block(1, |_| grid_reduce_array(b.indexed::<u32>(), ArgMax, workspace));
/// assert_eq!(best.unwrap(), [Some((6.0, 1))]);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an input",
    note = "pass a slice, a `SharedArray`, a `RawSlice` or `from_fn(..)`, or what the methods of `Input` make of them",
    note = "a row program also loads a `Matrix`, and reads a `MatrixMut` by `row.update(&mut matrix, |old| ..)`"
)]
pub trait Input: Source {
    /// Applies a function to each value. A reduction applies it once to each, and
    /// [`map_rows`](crate::map_rows) may apply it again.
    #[inline(always)]
    fn map<U: Copy, F: Fn(Self::Item) -> U + Copy>(self, function: F) -> Mapped<Self, F> {
        Mapped(self, function)
    }

    /// Pairs the values of two inputs. Traps unless they are equally long.
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    fn zip<B: Input>(self, other: B) -> Zipped<Self, B> {
        if self.length() != other.length() {
            crate::hw::trap("zipped inputs differ in length");
        }
        Zipped(self, other)
    }

    /// Pairs each value with its index in its row, for the arg-reductions. The reduction traps if
    /// a row is too long for `I`.
    #[inline(always)]
    fn indexed<I: Index>(self) -> Indexed<Self, I> {
        Indexed(self, core::marker::PhantomData)
    }

    /// Pairs each value with its [`Position`].
    #[inline(always)]
    fn with_position(self) -> Positioned<Self> {
        Positioned(self)
    }
}

#[diagnostic::do_not_recommend]
impl<S: Source> Input for S {}

//! Launch shapes and workspace sizes, for the host.

use super::meeting_words;
use crate::op::Operator;
use crate::sequence::tile_length;
use crate::value::Value;
use bytemuck::Pod;

/// The block size to suggest where nothing speaks for another.
pub const THREADS: u32 = 256;

/// Several times what the largest chips hold, so that blocks that finish early are replaced.
pub const MOST_THREADS: u64 = 1 << 21;

/// A launch shape, and the size of the [`Workspace`](crate::Workspace) that goes with it. These
/// are plain functions for the host. [`Rows`](crate::Rows) suggests shapes for rows.
///
/// ```
/// use cuda_reduce::{LaunchShape, Sum};
///
/// let shape = LaunchShape::for_array::<f32>(53_824);
/// assert_eq!((shape.blocks, shape.threads, shape.workspace_bytes::<f32, Sum>()), (14, 256, 60));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaunchShape {
    /// The number of blocks.
    pub blocks: u32,
    /// The number of threads in each.
    pub threads: u32,
    pub(crate) meetings: u64,
    pub(crate) parts: u64,
}

impl LaunchShape {
    /// A shape of your own, for [`grid_reduce`](crate::grid_reduce) or
    /// [`grid_reduce_array`](crate::grid_reduce_array).
    pub fn for_grid(blocks: u32, threads: u32) -> Self {
        Self {
            blocks,
            threads,
            meetings: 1,
            parts: blocks.into(),
        }
    }

    /// A good shape for [`grid_reduce_array`](crate::grid_reduce_array) over `length` values that
    /// are stored as `T`.
    pub fn for_array<T: Pod>(length: u64) -> Self {
        let tiles = length.div_ceil((THREADS * tile_length::<&[T]>()).into());
        // The blocks queue for one counter, so beyond a block for each multiprocessor they take two tiles.
        let blocks = tiles.min(128).max(tiles / 2);
        Self::for_grid(
            blocks.clamp(1, MOST_THREADS / 2 / u64::from(THREADS)) as u32,
            THREADS,
        )
    }

    /// The workspace that the operator `O` needs on values of type `T`. A closure's type cannot be
    /// named, but `fn(T, T) -> T` needs the same.
    pub fn workspace_bytes<T, O: Operator<T>>(self) -> usize {
        // An operator with no identity carries a flag.
        let state_words = O::State::WORDS + usize::from(!O::HAS_IDENTITY);
        (4 * self.meetings * meeting_words(self.parts, state_words)) as usize
    }
}

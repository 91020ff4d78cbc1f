//! Launch shapes and workspace sizes, for the host.

use super::{Workspace, meeting_cells};
use crate::op::Operator;
use crate::sequence::tile_length;
use crate::value::Value;
use bytemuck::Pod;

/// The block size to suggest where nothing speaks for another.
pub const THREADS: u32 = 256;

/// The blocks queue for one counter, so beyond this many they take several tiles each.
const BLOCKS_OF_ONE_TILE: u64 = 256;
/// Whole waves on 132 multiprocessors, whether each holds 3, 4, 6 or 8 blocks.
const MOST_BLOCKS: u64 = 24 * 132;

/// A launch shape, and the size of the [`Workspace`](crate::Workspace) that goes with it. These
/// are plain functions for the host. [`Rows`](crate::Rows) suggests shapes for rows.
///
/// ```
/// use cuda_reduce::{LaunchShape, Sum};
///
/// let shape = LaunchShape::for_array::<f32>(53_824);
/// assert_eq!((shape.blocks, shape.threads, shape.workspace_bytes::<f32, Sum>()), (27, 128, 228));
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
        let tiles = |threads: u32| length.div_ceil((threads * tile_length::<&[T]>()).into());
        let (blocks, threads) = if tiles(THREADS) <= 2 {
            (1, THREADS)
        } else if tiles(THREADS / 2) <= BLOCKS_OF_ONE_TILE {
            // Smaller blocks combine sooner.
            (tiles(THREADS / 2), THREADS / 2)
        } else {
            let tiles = tiles(THREADS);
            (tiles.min(BLOCKS_OF_ONE_TILE).max(tiles / 4), THREADS)
        };
        Self::for_grid(blocks.min(MOST_BLOCKS) as u32, threads)
    }

    /// The workspace that the operator `O` needs on values of type `T`. A closure's type cannot be
    /// named, but `fn(T, T) -> T` needs the same.
    pub fn workspace_bytes<T, O: Operator<T>>(self) -> usize {
        // An operator with no identity carries a flag.
        let state_words = O::State::WORDS + usize::from(!O::HAS_IDENTITY);
        Workspace::bytes_for(self.meetings * meeting_cells(self.parts, state_words))
    }
}

//! Launch shapes and workspace sizes, for the host. A whole array counts as one row.

use super::schedule::{Machine, Schedule, Shape, TileSize};
use super::slices::Cuts;
use crate::grid::{Workspace, meeting_cells};
use crate::hw::WARP_SIZE;
use crate::memory::{Global, Streamed, Tiling};
use crate::op::Operator;
use crate::value::Words;
use bytemuck::Pod;

/// The block size to suggest where nothing speaks for another. Any kernel can launch with it.
const THREADS: u32 = 256;

/// The numbers below are for a card of this size, and grow and shrink with it.
const MULTIPROCESSORS: u32 = 132;
/// The blocks of an array queue for one counter, so beyond this many they take several tiles each.
const BLOCKS_OF_ONE_TILE: u64 = 256;
/// Whole waves, whether each multiprocessor holds 3, 4, 6 or 8 blocks.
const MOST_ARRAY_BLOCKS: u64 = 24 * MULTIPROCESSORS as u64;
/// About as many blocks as run at once.
const RESIDENT_BLOCKS: u64 = 1024;
/// Short-lived blocks keep the chip's accesses close together, but each must work out its schedule.
const MOST_THREADS: u64 = 1 << 22;
/// Rows are split until they have this many threads: several times what the chip holds.
const THREADS_TO_SPLIT_FOR: u64 = 1 << 21;

/// What [`LaunchShape::tuned_for`], which has an example, needs to know of a card and a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resources {
    /// The card's `CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT`. The default is an H100's 132.
    pub multiprocessors: u32,
    /// The kernel's `CU_FUNC_ATTRIBUTE_NUM_REGS`. The default is 255, the most that any has.
    pub registers: u32,
    /// For a [`RowPlan`](crate::RowPlan), the most blocks that you can launch as a cluster.
    /// The default is 1: no clusters. From sm_90 on it
    /// is 8, or on some cards 16 for a kernel that allows non-portable sizes.
    pub cluster_size: u32,
}

impl Default for Resources {
    fn default() -> Self {
        Self {
            multiprocessors: MULTIPROCESSORS,
            registers: 255,
            cluster_size: 1,
        }
    }
}

impl Resources {
    /// The largest block that the kernel can launch with.
    ///
    /// ```
    /// # use cuda_reduce::Resources;
    /// let most = |registers| Resources { registers, ..Resources::default() }.most_threads();
    /// assert_eq!([64, 65, 128, 129, 255].map(most), [1024, 896, 512, 384, 256]);
    /// ```
    pub fn most_threads(self) -> u32 {
        self.resident_threads().min(1024)
    }

    /// The kernel's threads that a multiprocessor holds at once, if it is of the largest kind.
    fn resident_threads(self) -> u32 {
        // Each quarter of one has 512 registers a lane, and gives them out in eights.
        4 * (512 / self.registers.clamp(32, 255).next_multiple_of(8)) * WARP_SIZE
    }

    /// The blocks of a row program that the card holds at once.
    pub(super) fn resident_blocks(self, threads: u32) -> u32 {
        self.multiprocessors.max(1) * (self.resident_threads() / threads).clamp(1, 21)
    }

    fn scaled(self, count: u64) -> u64 {
        count * u64::from(self.multiprocessors.max(1)) / u64::from(MULTIPROCESSORS)
    }
}

/// What a launch is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Job {
    Grid { blocks: u32, threads: u32 },
    Array { length: u64, tile: u32 },
    ReduceRows { shape: Shape, tile: TileSize },
    MapRows { shape: Shape, tile: TileSize },
}

/// A launch shape, and the size of the [`Workspace`] that goes with it. These are plain functions for
/// the host. [`Rows`](crate::Rows) suggests shapes for rows.
///
/// A suggestion launches with any kernel on any card, and may be changed.
///
/// ```
/// use cuda_reduce::{LaunchShape, Sum};
///
/// let mut shape = LaunchShape::for_array::<f32>(53_824);
/// assert_eq!((shape.blocks, shape.threads, shape.workspace_bytes::<f32, Sum>()), (27, 128, 228));
/// shape.blocks = 100;
/// assert_eq!(shape.workspace_bytes::<f32, Sum>(), 812);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaunchShape {
    /// The number of blocks.
    pub blocks: u32,
    /// The number of threads in each.
    pub threads: u32,
    job: Job,
}

impl LaunchShape {
    /// A shape of your own, for [`grid_reduce`](crate::grid_reduce) or
    /// [`grid_reduce_array`](crate::grid_reduce_array).
    pub fn for_grid(blocks: u32, threads: u32) -> Self {
        Job::Grid { blocks, threads }.suggest(Resources::default())
    }

    /// A good shape for [`grid_reduce_array`](crate::grid_reduce_array) over `length` values that
    /// are stored as `T`.
    pub fn for_array<T: Pod>(length: u64) -> Self {
        let tile = Streamed::<Global<T>>::VALUES;
        Job::Array { length, tile }.suggest(Resources::default())
    }

    /// The same suggestion for one card and kernel. Long rows are quicker in the larger blocks that
    /// a kernel of few registers can have.
    ///
    /// ```
    /// use cuda_reduce::{Resources, RowMajor, Rows};
    ///
    /// let shape = RowMajor::new(10, 8192).launch_to_map::<f32>();
    /// let tuned = shape.tuned_for(Resources { multiprocessors: 108, registers: 64, cluster_size: 1 });
    /// assert_eq!((shape.threads, tuned.threads), (256, 512));
    /// ```
    #[must_use]
    pub fn tuned_for(self, resources: Resources) -> Self {
        self.job.suggest(resources)
    }

    /// The workspace that the operator `O` needs on values of type `T`, for the shape as it now is. A
    /// closure's type cannot be named, but `fn(T, T) -> T` needs the same.
    pub fn workspace_bytes<T, O: Operator<T>>(self) -> usize {
        let (meetings, parts) = match self.job {
            Job::Grid { .. } | Job::Array { .. } => (1, self.blocks),
            Job::MapRows { .. } => (0, 0),
            Job::ReduceRows { shape, tile } => {
                let machine = Machine {
                    block_size: self.threads.max(1),
                    blocks: self.blocks.into(),
                    tile,
                };
                match (
                    Cuts::new(shape, machine),
                    Schedule::to_reduce(shape, machine).parts,
                ) {
                    (Some(cuts), _) => (cuts.slices.into(), 1),
                    (None, 1) => (0, 0),
                    (None, parts) => (shape.rows, parts),
                }
            }
        };
        // An operator with no identity carries a flag.
        let state_words = O::State::WORDS + usize::from(!O::HAS_IDENTITY);
        Workspace::bytes_for(meetings * meeting_cells(parts.into(), state_words))
    }
}

impl Job {
    pub(super) fn suggest(self, resources: Resources) -> LaunchShape {
        let (blocks, threads) = match self {
            Self::Grid { blocks, threads } => (blocks.into(), threads),
            Self::Array { length, tile } => for_array(length, tile, resources),
            Self::ReduceRows { shape, tile } => to_reduce(shape, tile, resources),
            Self::MapRows { shape, tile } => to_map(shape, tile, resources),
        };
        LaunchShape {
            blocks: blocks.min(i32::MAX as u64) as u32,
            threads,
            job: self,
        }
    }
}

fn for_array(length: u64, tile: u32, resources: Resources) -> (u64, u32) {
    let tiles = |threads: u32| length.div_ceil((threads * tile).into());
    let of_one_tile = resources.scaled(BLOCKS_OF_ONE_TILE);
    if tiles(THREADS) <= 2 {
        (1, THREADS)
    } else if tiles(THREADS / 2) <= of_one_tile {
        // Smaller blocks combine sooner.
        (tiles(THREADS / 2), THREADS / 2)
    } else {
        let blocks = tiles(THREADS).min(of_one_tile).max(tiles(THREADS) / 4);
        (blocks.min(resources.scaled(MOST_ARRAY_BLOCKS)), THREADS)
    }
}

fn to_reduce(shape: Shape, tile: TileSize, resources: Resources) -> (u64, u32) {
    let largest = largest(THREADS, tile, resources);
    let blocks = resources.scaled(RESIDENT_BLOCKS);
    if let Some(cuts) = Cuts::new(shape, Machine { blocks, ..largest }) {
        return (cuts.slices.div_ceil(THREADS / WARP_SIZE).into(), THREADS);
    }
    let [filling, most] =
        [Machine { blocks, ..largest }, largest].map(|machine| Schedule::to_reduce(shape, machine));
    // Short rows go to warps if that fills the chip.
    let schedule = if filling.is_lanes && !most.is_lanes {
        filling
    } else {
        most
    };
    (
        blocks_for(schedule, shape, THREADS, resources.scaled(MOST_THREADS)),
        THREADS,
    )
}

/// The threads of a block that takes a row which so many `lanes` could hold.
fn threads_to_hold(lanes: u32, resources: Resources) -> u32 {
    // A block that has a multiprocessor to itself leaves it idle at each barrier, which only a row
    // that would otherwise miss the caches repays. Others are better read again, in even halves.
    let threads = match lanes {
        2049.. if resources.most_threads() == 1024 => 1024,
        1025.. => 512,
        513.. => lanes.div_ceil(2),
        _ => lanes.max(2 * WARP_SIZE),
    };
    threads
        .next_multiple_of(WARP_SIZE)
        .min(resources.most_threads())
}

pub(super) fn to_map(shape: Shape, tile: TileSize, resources: Resources) -> (u64, u32) {
    // Even two warps would be too idle on less than a tile and a half.
    let for_blocks = !Schedule::to_map(shape, largest(WARP_SIZE, tile, resources)).is_lanes
        && shape.length >= u64::from(3 * WARP_SIZE * tile.values / 2);
    let threads = if for_blocks {
        threads_to_hold(tile.lanes_to_hold(shape.length), resources)
    } else {
        THREADS
    };
    // With as much to write as to read, small blocks are best shorter-lived still.
    let most_threads = resources.scaled(if threads <= THREADS {
        2 * MOST_THREADS
    } else {
        MOST_THREADS
    });
    let schedule = Schedule::to_map(shape, largest(threads, tile, resources));
    (blocks_for(schedule, shape, threads, most_threads), threads)
}

pub(super) fn largest(block_size: u32, tile: TileSize, resources: Resources) -> Machine {
    Machine {
        block_size,
        blocks: resources.scaled(THREADS_TO_SPLIT_FOR) / u64::from(block_size),
        tile,
    }
}

/// Threads for each part of each row, as far as is useful.
fn blocks_for(schedule: Schedule, shape: Shape, threads: u32, most_threads: u64) -> u64 {
    let wanted = shape
        .rows
        .saturating_mul(u64::from(schedule.parts) * u64::from(schedule.threads));
    wanted.clamp(1, most_threads).div_ceil(threads.into())
}

//! How many threads take a row. Every thread works this out for itself, from the rows and the
//! launch, and the host runs the same code to suggest a launch.

use crate::hw::WARP_SIZE;
use crate::op::Share;
use crate::thread;

/// A row that has its length alone to go by is split into parts of this many values a thread.
const INVARIANT_PART_LENGTH: u64 = 1024;
/// Neighbouring rows of a column-major matrix are neighbours in memory, and eight fill a sector.
const COLUMN_MAJOR_LANES: u32 = 4;
/// A part must be worth its trip through the workspace.
const FEWEST_PART_TILES: u64 = 4;
/// The last group reads all the parts, so there must not be too many for it.
const MOST_PARTS_PER_THREAD: u64 = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub rows: u64,
    /// For ragged rows, the mean.
    pub length: u64,
    /// For ragged rows, 0.
    pub stride: u64,
    pub column_major: bool,
    pub ragged: bool,
    pub invariant: bool,
}

impl Shape {
    /// Whether the rows are short, follow each other without gaps, and do not end with a whole chunk.
    #[inline(always)]
    pub fn is_dense_but_uneven(self, chunk: u32) -> bool {
        !(self.ragged || self.column_major)
            && self.stride == self.length
            && self.length < u64::from(4 * WARP_SIZE * chunk)
            && !(self.length as u32).is_multiple_of(chunk)
    }
}

/// The launch, and the number of values that a thread loads at a time.
#[derive(Clone, Copy)]
pub struct Machine {
    pub block_size: u32,
    pub blocks: u64,
    pub tile: u32,
}

/// Each row is read in `parts` parts, each by one group of `threads`. That is a block, or a run of
/// lanes whose width is a power of two that divides the block's size.
#[derive(Clone, Copy)]
pub struct Schedule {
    pub threads: u32,
    pub is_block: bool,
    /// The number of groups in the launch.
    pub groups: u64,
    pub parts: u32,
}

/// A count, as far as 32 bits hold it. A 64-bit division is a subroutine, and after a call to one
/// ptxas no longer knows that the warp is converged.
#[inline(always)]
pub fn narrow(count: u64) -> u32 {
    count.min(u32::MAX.into()) as u32
}

/// The fewest lanes that read a row in one tile each, up to a warp. Where rows are preloaded, a lane
/// may take `extra_chunks` more.
#[inline(always)]
fn lanes_for(shape: Shape, tile: u32, extra_chunks: u32) -> u32 {
    if shape.invariant && shape.ragged {
        return WARP_SIZE;
    }
    let length = shape.length.min(u64::from(WARP_SIZE * tile)) as u32;
    // The values after the last whole chunk need no lane of their own.
    let chunk = tile.div_ceil(4);
    let in_chunks = length - length % chunk;
    let lanes = in_chunks.div_ceil(tile).next_power_of_two();
    if shape.column_major {
        lanes.min(if shape.rows >= 1 << 16 && !shape.invariant {
            1
        } else {
            COLUMN_MAJOR_LANES
        })
    } else if lanes > 2
        && in_chunks <= lanes / 2 * (tile + extra_chunks * chunk)
        && shape.is_dense_but_uneven(chunk)
        && !shape.invariant
    {
        lanes / 2
    } else {
        lanes
    }
}

impl Schedule {
    /// This thread's place in its group.
    #[inline(always)]
    pub fn rank(self) -> u32 {
        if self.is_block {
            thread::rank()
        } else {
            thread::rank() & (self.threads - 1)
        }
    }

    /// One group for each row: a block if the row is longer than `warp_tiles` tiles for a warp.
    #[inline(always)]
    fn unsplit(shape: Shape, machine: Machine, warp_tiles: u64, extra_chunks: u32) -> Self {
        let Machine {
            block_size,
            blocks,
            tile,
            ..
        } = machine;
        let long = shape.length > warp_tiles * u64::from(WARP_SIZE * tile);
        if long && !shape.invariant && !(shape.column_major && shape.rows >= 64) {
            return Self {
                threads: block_size,
                is_block: true,
                groups: blocks,
                parts: 1,
            };
        }
        let shift = lanes_for(shape, tile, extra_chunks)
            .trailing_zeros()
            .min(block_size.trailing_zeros());
        Self {
            threads: 1 << shift,
            is_block: false,
            groups: blocks * u64::from(block_size >> shift),
            parts: 1,
        }
    }

    /// For a reduction with an epilogue, which wants the row to stay on the chip.
    #[inline(always)]
    pub fn to_map(shape: Shape, machine: Machine) -> Self {
        // A warp reads a second tile twice, which is still better than a block that is mostly idle.
        let warp_tiles = if machine.block_size <= 2 * WARP_SIZE {
            1
        } else {
            2
        };
        // Preloaded rows are read twice anyway, and fewer lanes spend less on combining.
        Self::unsplit(shape, machine, warp_tiles, 3)
    }

    #[inline(always)]
    pub fn to_reduce(shape: Shape, machine: Machine) -> Self {
        // Warps need no barriers, so they keep longer rows unless that would leave blocks idle.
        let warp_tiles = if shape.rows > machine.blocks { 15 } else { 2 };
        let schedule = Self::unsplit(shape, machine, warp_tiles, 1);
        let group_tile = u64::from(schedule.threads * machine.tile);
        let parts = if shape.invariant {
            // The suggested workspace must do for any input and any block, so neither counts here.
            let lanes = u64::from(if shape.column_major {
                COLUMN_MAJOR_LANES
            } else {
                WARP_SIZE
            });
            let length = if shape.ragged { 0 } else { shape.length };
            length
                .div_ceil(INVARIANT_PART_LENGTH * lanes)
                .min(MOST_PARTS_PER_THREAD * lanes)
        } else if shape.rows > 0
            && shape.rows <= schedule.groups / 2
            && shape.length >= 2 * FEWEST_PART_TILES * group_tile
        {
            let by_groups = narrow(schedule.groups) / narrow(shape.rows);
            let by_length = narrow(shape.length) / narrow(FEWEST_PART_TILES * group_tile);
            u64::from(by_groups.min(by_length).min(Share::MOST_BLOCKS))
                .min(MOST_PARTS_PER_THREAD * u64::from(schedule.threads))
        } else {
            return schedule;
        };
        Self {
            parts: parts.max(1) as u32,
            ..schedule
        }
    }
}

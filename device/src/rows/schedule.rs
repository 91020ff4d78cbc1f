//! How many threads take a row. Every thread works this out for itself, from the rows and the
//! launch, and the host runs the same code to suggest a launch.

use crate::grid::{Crew, LaunchShape, THREADS};
use crate::hw::WARP_SIZE;
use crate::sequence::Share;

/// Short-lived blocks keep the chip's accesses close together, but each must work out its schedule.
const MOST_THREADS: u64 = 1 << 22;
/// Rows are split until they have this many threads: several times what the largest chips hold.
const THREADS_TO_SPLIT_FOR: u64 = 1 << 21;
/// A row that has its length alone to go by is split into parts of this many values a thread.
const INVARIANT_PART_LENGTH: u64 = 1024;
/// A kernel of up to 128 registers can launch with this many threads.
const MOST_SUGGESTED_THREADS: u64 = 512;
/// Neighbouring rows of a column-major matrix are neighbours in memory, and eight fill a sector.
const COLUMN_MAJOR_LANES: u32 = 4;
/// A part must be worth its trip through the workspace.
const FEWEST_PART_TILES: u64 = 4;
/// The last crew reads all the parts, so there must not be too many for it.
const MOST_PARTS_PER_THREAD: u64 = 128;

#[derive(Clone, Copy)]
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

/// Each row is read in `parts` parts, each by one crew.
#[derive(Clone, Copy)]
pub struct Schedule {
    pub crew: Crew,
    /// The number of crews in the launch.
    pub crews: u64,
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
    /// One crew for each row: a block if the row is longer than `warp_tiles` tiles for a warp.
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
                crew: Crew::block(block_size),
                crews: blocks,
                parts: 1,
            };
        }
        let shift = lanes_for(shape, tile, extra_chunks)
            .trailing_zeros()
            .min(block_size.trailing_zeros());
        Self {
            crew: Crew::lanes(1 << shift),
            crews: blocks * u64::from(block_size >> shift),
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
        let crew_tile = u64::from(schedule.crew.size * machine.tile);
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
            && shape.rows <= schedule.crews / 2
            && shape.length >= 2 * FEWEST_PART_TILES * crew_tile
        {
            let by_crews = narrow(schedule.crews) / narrow(shape.rows);
            let by_length = narrow(shape.length) / narrow(FEWEST_PART_TILES * crew_tile);
            u64::from(by_crews.min(by_length).min(Share::MOST_BLOCKS))
                .min(MOST_PARTS_PER_THREAD * u64::from(schedule.crew.size))
        } else {
            return schedule;
        };
        Self {
            parts: parts.max(1) as u32,
            ..schedule
        }
    }

    pub fn suggest_to_reduce(shape: Shape, tile: u32) -> LaunchShape {
        // As many blocks as the chip runs at once, so that short rows go to warps if that fills it.
        let filling = Self::to_reduce(
            shape,
            Machine {
                blocks: 1024,
                ..Self::largest(THREADS, tile)
            },
        );
        let most = Self::to_reduce(shape, Self::largest(THREADS, tile));
        let schedule = if most.crew.is_block && !filling.crew.is_block {
            filling
        } else {
            most
        };
        schedule.launch(shape, THREADS, MOST_THREADS)
    }

    pub fn suggest_to_map(shape: Shape, tile: u32) -> LaunchShape {
        // Even two warps would be too idle on less than a tile and a half.
        let for_blocks = Self::to_map(shape, Self::largest(WARP_SIZE, tile))
            .crew
            .is_block
            && shape.length >= u64::from(3 * WARP_SIZE * tile / 2);
        let threads = if for_blocks {
            let lanes = (shape.length / u64::from(tile)).next_multiple_of(WARP_SIZE.into());
            lanes.clamp(2 * u64::from(WARP_SIZE), MOST_SUGGESTED_THREADS) as u32
        } else {
            THREADS
        };
        // With as much to write as to read, small blocks are best shorter-lived still.
        let most_threads = if threads <= THREADS {
            2 * MOST_THREADS
        } else {
            MOST_THREADS
        };
        Self::to_map(shape, Self::largest(threads, tile)).launch(shape, threads, most_threads)
    }

    fn largest(block_size: u32, tile: u32) -> Machine {
        Machine {
            block_size,
            blocks: THREADS_TO_SPLIT_FOR / u64::from(block_size),
            tile,
        }
    }

    /// A crew for each part of each row, as far as is useful.
    fn launch(self, shape: Shape, threads: u32, most_threads: u64) -> LaunchShape {
        let wanted = shape
            .rows
            .saturating_mul(u64::from(self.parts) * u64::from(self.crew.size));
        let blocks = wanted.clamp(1, most_threads).div_ceil(threads.into()) as u32;
        LaunchShape {
            blocks,
            threads,
            meetings: if self.parts > 1 { shape.rows } else { 0 },
            parts: self.parts.into(),
        }
    }
}

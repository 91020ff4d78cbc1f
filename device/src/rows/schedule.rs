//! How many threads take a row. A row program is told by its plan. For the other calls each thread
//! works it out from the rows and the launch, and the host runs the same code to suggest a launch.

use crate::block::RowGroup;
use crate::cluster::Clustered;
use crate::hw::{self, WARP_SIZE};
use crate::memory::{Span, Tiling};
use crate::op::{Scope, Share};
use crate::thread;
use crate::unroll::inlined;

/// A row that has its length alone to go by is split into parts of this many values a thread.
const INVARIANT_PART_LENGTH: u64 = 1024;
/// A warp then reads eight interleaved rows at a time, which in `f32` fill a sector.
const INTERLEAVED_LANES: u32 = 4;
/// About the fewest threads whose loads keep a chip's memory busy.
const BUSY_THREADS: u32 = 1 << 16;
/// A part must be worth its trip through the workspace.
const FEWEST_PART_TILES: u64 = 4;
/// The last group reads all the parts, so there must not be too many for it.
const MOST_PARTS_PER_THREAD: u64 = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub rows: u64,
    /// For ragged rows, the mean.
    pub length: u64,
    /// Whether neighbouring rows are nearer in memory than neighbouring columns, and for how many.
    pub interleaved: bool,
    pub neighbours: u64,
    /// Whether each row starts the same distance after the last.
    pub evenly_spaced: bool,
    pub ragged: bool,
    pub invariant: bool,
}

impl Shape {
    /// The index that a row's chunks are aligned by. A batch-invariant row's start at its first column.
    #[inline(always)]
    pub fn phase(self, span: Span) -> u32 {
        if self.invariant || span.runs.is_some() || span.step != 1 {
            0
        } else {
            span.start as u32
        }
    }
}

/// What a thread loads at a time, in values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TileSize {
    pub chunk: u32,
    pub values: u32,
}

impl TileSize {
    #[inline(always)]
    pub fn of<K: Tiling>() -> Self {
        Self {
            chunk: K::CHUNK as u32,
            values: K::VALUES,
        }
    }

    /// How many threads have a tile of a row of this length.
    pub fn lanes_to_hold(self, length: u64) -> u32 {
        narrow((length - length % u64::from(self.chunk)).div_ceil(self.values.into()))
    }
}

/// The launch, and its tiles.
#[derive(Clone, Copy)]
pub struct Machine {
    pub block_size: u32,
    pub blocks: u64,
    pub tile: TileSize,
}

impl Machine {
    #[inline(always)]
    pub fn current<K: Tiling>() -> Self {
        Self {
            block_size: thread::block_size(),
            blocks: thread::grid_size(),
            tile: TileSize::of::<K>(),
        }
    }
}

/// Each row is read in `parts` parts, each by one group of `threads`. That is a [`RowGroup`], or a run
/// of lanes whose width is a power of two that divides the block's size.
#[derive(Clone, Copy)]
pub struct Schedule {
    pub threads: u32,
    pub is_lanes: bool,
    /// Whether a block has two [`RowGroup`]s.
    pub is_split: bool,
    pub groups_per_block: u32,
    /// The blocks that take a row together: 1, or a whole cluster.
    pub blocks: u32,
    /// One over `threads`, rounded up, with [`FRACTION_BITS`] after the point.
    pub reciprocal: u32,
    pub parts: u32,
}

/// Enough to divide any thread's rank by any group's size.
pub const FRACTION_BITS: u32 = 20;

/// Evaluates `$body` with the scope that takes this thread's rows: `$lanes` if that is a run of lanes.
macro_rules! with_scope {
    ($schedule:expr, $lanes:expr, |$scope:ident| $body:expr) => {
        if $schedule.is_lanes {
            let $scope = $lanes(crate::hw::unhoisted($schedule.threads));
            $body
        } else {
            let $scope = $schedule.warps();
            $body
        }
    };
}

pub(super) use with_scope;

/// A count, as far as 32 bits hold it. A 64-bit division is a subroutine, and after a call to one
/// ptxas no longer knows that the warp is converged.
#[inline(always)]
pub fn narrow(count: u64) -> u32 {
    count.min(u32::MAX.into()) as u32
}

/// The fewest lanes that read a row in one tile each, up to a warp. Interleaved rows get fewer, so that
/// a warp reads whole sectors, unless that leaves fewer than `busy` threads.
#[inline(always)]
fn lanes_for(shape: Shape, tile: TileSize, busy: u32) -> u32 {
    if shape.invariant && shape.ragged {
        return WARP_SIZE;
    }
    let length = shape.length.min(u64::from(WARP_SIZE * tile.values)) as u32;
    // The edges need no lanes of their own.
    let in_chunks = length - length % tile.chunk;
    let lanes = in_chunks.div_ceil(tile.values).next_power_of_two();
    if !shape.interleaved {
        return lanes;
    }
    if shape.invariant {
        return lanes.min(INTERLEAVED_LANES);
    }
    let side_by_side = match shape.rows >= BUSY_THREADS.into() {
        true => WARP_SIZE,
        false => 2 * tile.chunk,
    };
    let in_warp = (shape.neighbours.clamp(1, side_by_side.into()) as u32).next_power_of_two();
    let filling = busy >> narrow(shape.rows).max(1).ilog2();
    lanes.min((WARP_SIZE / in_warp).max(filling))
}

impl Schedule {
    #[inline(always)]
    pub fn of_lanes(lanes: u32, block_size: u32) -> Self {
        let shift = (lanes | block_size | WARP_SIZE).trailing_zeros();
        Self {
            threads: 1 << shift,
            is_lanes: true,
            is_split: false,
            groups_per_block: block_size >> shift,
            reciprocal: 1 << FRACTION_BITS >> shift,
            blocks: 1,
            parts: 1,
        }
    }

    #[inline(always)]
    pub fn of_blocks(block_size: u32) -> Self {
        Self {
            threads: block_size,
            is_lanes: false,
            is_split: false,
            groups_per_block: 1,
            reciprocal: 0,
            blocks: 1,
            parts: 1,
        }
    }

    /// Whether a block takes each row: if it is longer than `warp_tiles` tiles for a warp. It would read
    /// interleaved rows a value from each sector, so lanes take those if there are at least `fewest_rows`.
    #[inline(always)]
    fn takes_blocks(shape: Shape, machine: Machine, warp_tiles: u64, fewest_rows: u64) -> bool {
        let is_long = shape.length > warp_tiles * u64::from(WARP_SIZE * machine.tile.values);
        is_long
            && !shape.invariant
            && !(shape.interleaved && shape.neighbours > 4 && shape.rows >= fewest_rows)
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
        if Self::takes_blocks(
            shape,
            machine,
            warp_tiles,
            (BUSY_THREADS / WARP_SIZE / 2).into(),
        ) {
            return Self::of_blocks(machine.block_size);
        }
        // On its own, a lane writes half a sector at a time.
        let scatters = !shape.interleaved && shape.length >= u64::from(2 * machine.tile.chunk);
        let fewest = 1 + u32::from(scatters);
        Self::of_lanes(
            lanes_for(shape, machine.tile, BUSY_THREADS).max(fewest),
            machine.block_size,
        )
    }

    #[inline(always)]
    pub fn to_reduce(shape: Shape, machine: Machine) -> Self {
        // Warps need no barriers, so they keep longer rows unless that would leave blocks idle.
        let warp_tiles = if shape.rows > machine.blocks { 15 } else { 2 };
        let schedule = if Self::takes_blocks(shape, machine, warp_tiles, 64) {
            Self::of_blocks(machine.block_size)
        } else {
            Self::of_lanes(lanes_for(shape, machine.tile, 0), machine.block_size)
        };
        let groups = machine.blocks * u64::from(schedule.groups_per_block);
        let group_tile = u64::from(schedule.threads * machine.tile.values);
        let parts = if shape.invariant {
            // The suggested workspace must do for any input and any block, so neither counts here.
            let lanes = u64::from(if shape.interleaved {
                INTERLEAVED_LANES
            } else {
                WARP_SIZE
            });
            let length = if shape.ragged { 0 } else { shape.length };
            length
                .div_ceil(INVARIANT_PART_LENGTH * lanes)
                .min(MOST_PARTS_PER_THREAD * lanes)
        } else if shape.rows > 0
            && shape.rows <= groups / 2
            && shape.length >= 2 * FEWEST_PART_TILES * group_tile
        {
            let by_groups = narrow(groups) / narrow(shape.rows);
            let by_length = narrow(shape.length) / narrow(FEWEST_PART_TILES * group_tile).max(1);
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

    /// This thread's group in its block, and its place in that. They are worked out at each use: what
    /// follows from them would otherwise wait in registers throughout the loop over rows.
    #[inline(always)]
    fn place(self) -> (u32, u32) {
        let rank = hw::unhoisted(thread::rank());
        let index = (rank * self.reciprocal) >> FRACTION_BITS;
        (index, rank - index * self.threads)
    }

    /// Where a block would take each row, the launch's clusters do.
    #[inline(always)]
    pub fn in_clusters(self) -> Self {
        let is_block = !(self.is_lanes | self.is_split);
        Self {
            blocks: if is_block { hw::cluster_size() } else { 1 },
            ..self
        }
    }

    /// The share of the thread that has this `rank` in its block's group.
    #[inline(always)]
    pub fn share(self, rank: u32) -> Share {
        let block = if self.blocks > 1 {
            hw::cluster_rank()
        } else {
            0
        };
        Share::new(block * self.threads + rank, self.blocks * self.threads)
    }

    /// The scope of a group that is not lanes.
    #[inline(always)]
    pub fn warps(self) -> impl Scope {
        let (index, rank) = self.place();
        let group = RowGroup {
            index,
            rank,
            threads: hw::unhoisted(self.threads),
            is_whole_block: !self.is_split,
        };
        Clustered::new(group.scope(), self.blocks)
    }

    /// Goes before and after the rows: the halves of a block share out its scratch.
    #[inline(always)]
    pub fn sync_if_split(self) {
        if self.is_split {
            hw::barrier();
        }
    }

    /// The numbers below `count` that fall to this thread's group.
    #[inline(always)]
    pub fn turns(self, count: u64) -> Turns<impl Fn() -> u64> {
        let first = match self.blocks {
            1 => thread::block_rank(),
            _ => hw::cluster_index(),
        };
        // Without clusters each block is one.
        let teams = inlined!(move || match hw::unhoisted(self.blocks) {
            1 => thread::grid_size(),
            _ => hw::cluster_count(),
        });
        self.turns_among(first, teams, count)
    }

    /// The same, as the `first` of so many blocks or clusters.
    #[inline(always)]
    pub fn turns_among<F>(self, first: u64, teams: F, count: u64) -> Turns<F> {
        Turns {
            schedule: self,
            first: first * u64::from(self.groups_per_block),
            teams,
            count,
        }
    }
}

/// The groups of a block keep in step, so some get numbers past the count.
///
/// It is no iterator, which would work out the next number before this one's loads, and keep both.
pub struct Turns<F> {
    schedule: Schedule,
    first: u64,
    teams: F,
    count: u64,
}

impl<F: Fn() -> u64> Turns<F> {
    #[inline(always)]
    pub fn is_over(&self) -> bool {
        self.first >= self.count
    }

    /// The number, and the thread's rank in its group.
    #[inline(always)]
    pub fn current(&self) -> (u64, u32) {
        // Neighbouring groups take neighbouring rows, which is what interleaved rows need.
        let (index, rank) = self.schedule.place();
        (self.first + u64::from(index), rank)
    }

    #[inline(always)]
    pub fn advance(&mut self) {
        let groups = (self.teams)() * u64::from(hw::unhoisted(self.schedule.groups_per_block));
        self.first = hw::opaque_counter(self.first + groups);
    }
}

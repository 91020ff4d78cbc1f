//! Ragged rows, shared out among warps by their lengths.
//!
//! The rows lie end to end on a line, where each takes its length and a little more. Each warp has an
//! equal slice of the line. A row belongs to the slices that start within it, or else to the one that it is in.

use super::layout::FALLING_OFFSETS;
use super::schedule::{Machine, Shape, narrow};
use crate::hw::{self, ALL_LANES, WARP_SIZE};
use crate::thread;
use crate::unroll::{inlined, unroll};
use crate::value::Index;
use crate::warp::LaneSet;
use core::ops::Range;

/// What even an empty row costs, in values.
const ROW_COST: u64 = 8;
/// A slice must repay the search for its rows.
const FEWEST_SLICE_TILES: u64 = 4;
/// A lane takes a second tile before its row gets twice the lanes.
const MOST_LANE_TILES: u32 = 2;

/// How the line is cut.
#[derive(Clone, Copy)]
pub struct Cuts {
    pub slices: u32,
    /// A slice's length is `factor << shift`, which spares the device a 64-bit division.
    factor: u32,
    shift: u32,
}

impl Cuts {
    /// For blocks of whole warps.
    #[inline(always)]
    pub fn new(shape: Shape, machine: Machine) -> Option<Self> {
        let warps = narrow(
            machine
                .blocks
                .saturating_mul((machine.block_size / WARP_SIZE).into()),
        );
        if !shape.ragged
            || shape.invariant
            || shape.rows == 0
            || !machine.block_size.is_multiple_of(WARP_SIZE)
        {
            return None;
        }
        // The mean is rounded up, so the slices cover the line.
        let line = shape
            .rows
            .saturating_mul(shape.length.saturating_add(ROW_COST));
        let shift = ((line >> 31).min(u32::MAX.into()) as u32 | 1).ilog2() + 1;
        let (units, shortest) = (
            (line >> shift) as u32 + 1,
            FEWEST_SLICE_TILES * u64::from(WARP_SIZE * machine.tile.values),
        );
        let factor = units
            .div_ceil(warps.max(1))
            .max((shortest >> shift) as u32)
            .max(1);
        Some(Self {
            slices: units.div_ceil(factor),
            factor,
            shift,
        })
    }

    #[inline(always)]
    fn start_of(self, slice: u32) -> u64 {
        (u64::from(slice) * u64::from(self.factor)) << self.shift
    }

    /// The first slice that starts at a place or after it.
    #[inline(always)]
    fn first_from(self, place: u64) -> u32 {
        narrow(place.saturating_add((1 << self.shift) - 1) >> self.shift).div_ceil(self.factor)
    }
}

/// The row that a slice starts in.
pub struct SharedRow {
    pub row: u64,
    /// The slices that start in it.
    pub slices: Range<u32>,
    /// The columns of this one.
    pub columns: Range<u64>,
}

/// What falls to this thread's warp. All of the warp must make each call.
pub struct Slice<'a, I> {
    offsets: &'a [I],
    cuts: Cuts,
    pub index: u32,
    /// Those that are still to come.
    rows: Range<u64>,
}

impl<'a, I: Index> Slice<'a, I> {
    /// There must be at least one row.
    #[inline(always)]
    pub fn of_warp(offsets: &'a [I], cuts: Cuts) -> Self {
        let index = narrow(thread::global_rank() / u64::from(WARP_SIZE)).min(cuts.slices);
        let mut slice = Self {
            offsets,
            cuts,
            index,
            rows: 0..0,
        };
        if hw::any(ALL_LANES, index == cuts.slices) {
            slice.rows.start = slice.count();
            return slice;
        }
        // Each half of the warp looks for one end.
        let (half, lanes) = (thread::lane() / 16, LaneSet::full(WARP_SIZE));
        let row = slice.row_at(index + half);
        slice.rows = lanes.value_at(0, row)..lanes.value_at(16, row);
        slice
    }

    #[inline(always)]
    fn count(&self) -> u64 {
        self.offsets.len() as u64 - 1
    }

    /// Where a row starts on the line. Bad offsets trap when their row is visited.
    #[inline(always)]
    fn place(&self, row: u64) -> u64 {
        // SAFETY: there is an offset for each row, and one more.
        let offset = inlined!(|row: u64| unsafe {
            self.offsets.get_unchecked(row.min(self.count()) as usize)
        }
        .to_u64());
        offset(row)
            .wrapping_sub(offset(0))
            .wrapping_add(row * ROW_COST)
    }

    /// The row that a slice starts in, or past the last the number of rows. Each step takes a 16th.
    #[inline(always)]
    fn row_at(&self, slice: u32) -> u64 {
        let (target, lane) = (self.cuts.start_of(slice), thread::lane());
        let (mut row, mut step) = (0, 1_u64);
        while step << 4 <= self.count() {
            step <<= 4;
        }
        while step > 0 {
            let probe = row + step * u64::from(lane % 16 + 1);
            let votes = hw::ballot(
                ALL_LANES,
                probe <= self.count() && self.place(probe) <= target,
            );
            row += step * u64::from((votes >> (lane & 16) & 0xffff).count_ones());
            step >>= 4;
        }
        // Whatever the offsets are, the slices then cover all rows.
        match slice {
            0 => 0,
            _ if slice >= self.cuts.slices => self.count(),
            _ => row.min(self.count()),
        }
    }

    /// The row that it starts in, if there is one, which [`Slice::next_rows`] then leaves out.
    #[inline(always)]
    pub fn take_shared_row(&mut self) -> Option<SharedRow> {
        let row = self.rows.start;
        if row >= self.count() {
            return None;
        }
        self.rows.start += 1;
        let (start, end) = (self.place(row), self.place(row + 1));
        hw::trap_if(
            (end.wrapping_sub(start) as i64) < ROW_COST as i64,
            FALLING_OFFSETS,
        );
        let slices = self.cuts.first_from(start).min(self.index)
            ..self.cuts.first_from(end).max(self.index + 1);
        let length = end.wrapping_sub(start).wrapping_sub(ROW_COST);
        let column = inlined!(|slice| self.cuts.start_of(slice).saturating_sub(start).min(length));
        let first = if self.index == slices.start {
            0
        } else {
            column(self.index)
        };
        let last = if self.index + 1 == slices.end {
            length
        } else {
            column(self.index + 1)
        };
        Some(SharedRow {
            row,
            slices,
            columns: first..last,
        })
    }

    /// For rows that are not split: if this is the first slice to start in a row, it has all of that.
    #[inline(always)]
    pub fn with_whole_rows(mut self) -> Self {
        if let Some(shared) = self.take_shared_row()
            && shared.slices.start == self.index
        {
            self.rows = shared.row..self.rows.end.max(shared.row + 1);
        }
        self
    }

    /// Some rows for the warp to take side by side, and the lanes for each: as few as suit the longest.
    #[inline(always)]
    pub fn next_rows(&mut self, tile: u32) -> Option<(Range<u64>, u32)> {
        let Range { start, end } = self.rows;
        if start >= end {
            return None;
        }
        let row = start + u64::from(thread::lane());
        let length = self.place(row + 1).wrapping_sub(self.place(row));
        let mut lanes = WARP_SIZE;
        unroll!(WARP_SIZE.ilog2() as usize, |level| {
            let fewer = WARP_SIZE >> (level + 1);
            let is_among = (thread::lane() < WARP_SIZE / fewer) & (row < end);
            let is_long = length > ROW_COST + u64::from(fewer * MOST_LANE_TILES * tile);
            if !hw::any(ALL_LANES, is_among & is_long) {
                lanes = fewer;
            }
        });
        self.rows.start = end.min(start + u64::from(WARP_SIZE >> lanes.trailing_zeros()));
        Some((start..self.rows.start, lanes))
    }
}

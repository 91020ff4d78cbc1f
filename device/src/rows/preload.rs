//! Short rows that do not start on a 16-byte boundary are loaded value by value. Each such load would
//! ask L2 for a sector or two of many lines, and L2 would set the pace. So the warp first reads a
//! byte from each sector of its rows, which asks for whole lines, and the loads then hit in L1.

use super::schedule::{Schedule, Shape};
use crate::hw::{self, WARP_SIZE};
use crate::memory::{Cursor, Input, Span};
use crate::thread;
use crate::unroll::unroll;

/// Enough for two tiles.
const SECTORS_PER_LANE: usize = 4;

/// Whether the groups of each warp take neighbouring rows that are worth preloading.
#[inline(always)]
pub fn suits<I: Input>(shape: Shape, schedule: Schedule) -> bool {
    shape.is_dense_but_uneven(I::Cursor::CHUNK as u32)
        && !schedule.is_block
        && schedule.threads < WARP_SIZE
        && thread::block_size().is_multiple_of(WARP_SIZE)
}

/// Preloads the rows of this thread's warp, given its own, which it gives back.
///
/// # Safety
/// The rows must lie within the input, and [`suits`] must hold.
#[inline(always)]
pub unsafe fn warps_rows<I: Input>(input: I, shape: Shape, schedule: Schedule, own: Span) -> Span {
    // Nothing here should wait in a register during the row itself.
    let [lane, row_lanes, length] = [
        hw::unhoisted(thread::lane()),
        hw::unhoisted(schedule.threads),
        hw::unhoisted(shape.length as u32),
    ];
    let (shift, sector) = (row_lanes.trailing_zeros(), 2 * I::Cursor::CHUNK as u32);
    // The last rows go without, so that nothing is read past them.
    let is_inside = own.row + u64::from(WARP_SIZE) <= shape.rows;
    let stretch = if is_inside {
        length * (WARP_SIZE >> shift)
    } else {
        0
    };
    let from_own = (lane * sector).wrapping_sub((lane >> shift) * length) as i32;
    let first = input.start().plus(own.start).plus(from_own as u64).opaque();
    let mut bits = 0;
    unroll!(SECTORS_PER_LANE, |step| {
        let distance = step as u32 * WARP_SIZE * sector;
        // SAFETY: a place within the stretch is within the warp's rows, which all exist.
        bits |= unsafe {
            first
                .plus(distance.into())
                .touch(lane * sector + distance < stretch)
        };
    });
    // This adds zero. ptxas would drop loads that nothing depends on.
    Span {
        start: own.start + u64::from(bits >> 8),
        ..own
    }
}

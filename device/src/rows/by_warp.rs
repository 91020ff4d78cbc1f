//! The epilogue for short rows that their own lanes could write only a part of a sector at a time,
//! which is up to five times slower. So the warp writes all of its rows as one sequence, reading
//! their values again from the cache.

use super::Rows;
use super::schedule::{Schedule, Shape};
use crate::hw::{self, ALL_LANES, Address, WARP_SIZE};
use crate::memory::{Cursor, Input, Pointer, Position};
use crate::thread;
use crate::unroll::{inlined, unroll};
use crate::value::{Value, array_of};
use crate::warp::LaneSet;
use bytemuck::Pod;

/// A lane takes a value from each half of a row, so that they share the work for its result.
const HALVES: usize = 2;

/// Whether each warp has several rows, of one length, whose distances fit in 32 bits.
#[inline(always)]
pub fn can_write(shape: Shape, schedule: Schedule) -> bool {
    const FARTHEST: u64 = 1 << 26;
    !(shape.ragged || shape.column_major || schedule.is_block)
        && schedule.threads < WARP_SIZE
        && (1..FARTHEST).contains(&shape.length)
        && shape.stride < FARTHEST
}

/// Each `row_lanes` lanes have the `state` of one row, and the first lane's is `row`. Every thread
/// of the warp must call it.
///
/// # Safety
/// The rows must lie within the input, `output` be valid for writing at their indices, and
/// [`can_write`] hold.
#[inline(always)]
pub unsafe fn write_rows<I: Input, S: Value, R: Copy, U: Pod>(
    (input, rows): (I, impl Rows),
    (row_lanes, row, state): (u32, u64, S),
    output: *mut U,
    (finish, map): (impl Fn(S) -> R, impl Fn(I::Item, R, Position) -> U),
) {
    // Nothing here should wait in a register during the reduction.
    let (warp, shape) = (
        LaneSet::split(WARP_SIZE, hw::unhoisted(thread::block_size())).unhoisted(),
        rows.shape(),
    );
    let row_lanes = hw::unhoisted(row_lanes);
    let first = rows.span(warp.value_at(0, row), input.length());
    let count =
        (shape.rows - first.row).min((warp.count >> row_lanes.trailing_zeros()).into()) as u32;
    let source = input.start().plus(first.start).opaque();
    let output = Pointer::to(output).plus(first.start).opaque();

    let (length, stride) = (hw::unhoisted(shape.length as u32), shape.stride as u32);
    let half = length.div_ceil(2).max(1);
    let (row_step, column_step) = (warp.count / half, warp.count % half);
    let (mut row, mut column) = (warp.position / half, warp.position % half);
    while hw::any(ALL_LANES, row < count) {
        let columns = [column, column + half];
        let exists = [row < count, row < count && columns[1] < length];
        let offset =
            inlined!(|side: usize| u64::from(row.wrapping_mul(stride).wrapping_add(columns[side])));
        // SAFETY: a value that exists is within one of the rows.
        let load = inlined!(|side| unsafe { source.plus(offset(side)).load(exists[side]) });
        let raw: [_; HALVES] = array_of(load);
        let result = finish(warp.value_at(row.min(count - 1) * row_lanes, state));
        unroll!(HALVES, |side| if exists[side] {
            let at = Position {
                index: first.start + offset(side),
                row: first.row + u64::from(row),
                column: columns[side].into(),
            };
            let value = map(input.item(raw[side], at), result, at);
            let place = output.plus(offset(side)).address;
            // SAFETY: as above.
            unsafe { place.store::<U, false>(value, true) };
        });
        (row, column) = (row + row_step, column + column_step);
        if column >= half {
            (row, column) = (row + 1, column - half);
        }
    }
}

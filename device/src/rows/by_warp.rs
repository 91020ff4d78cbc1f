//! The epilogue for short rows that do not start on a 16-byte boundary. A few lanes could write
//! only a part of a sector at a time, which is five times slower. So the warp writes all of its
//! rows as one sequence, reading their values again from the cache.

use super::Rows;
use crate::hw::{self, ALL_LANES, Address, Generic, WARP_SIZE};
use crate::sequence::{Cursor, Input, Position};
use crate::thread;
use crate::value::Value;
use crate::warp::LaneSet;
use bytemuck::Pod;

/// Each `crew_size` lanes have the `state` of one row, and the first lane's is `row`. The rows are
/// of one length, from 1 to 2^31. Every thread of the warp must call it.
///
/// # Safety
/// The rows must lie within the input, and `output` be valid for writing at their indices.
#[inline(always)]
pub unsafe fn write_rows<I: Input, S: Value, U: Pod>(
    (input, rows): (I, impl Rows),
    (crew_size, row, state): (u32, u64, S),
    output: *mut U,
    map: impl Fn(I::Item, S, Position) -> U,
) {
    let (warp, shape) = (
        LaneSet::split(WARP_SIZE, thread::block_size()),
        rows.shape(),
    );
    let (first_row, length) = (
        warp.value_at(0, row),
        hw::afresh(shape.length as u32).max(1),
    );
    let count =
        (shape.rows - first_row).min((warp.count >> crew_size.trailing_zeros()).into()) as u32;
    let (row_step, column_step) = (warp.count / length, warp.count % length);
    let (mut row, mut column) = (warp.position / length, warp.position % length);
    while hw::any(ALL_LANES, row < count) {
        let (exists, nearest) = (row < count, row.min(count - 1));
        let at = rows
            .span(first_row + u64::from(nearest), input.length())
            .position(column.into());
        // SAFETY: the position is within one of the rows.
        let raw = unsafe { input.start().plus(at.index).load(exists) };
        let state = warp.value_at(nearest * crew_size, state);
        if exists {
            let value = map(input.item(raw, at), state, at);
            // SAFETY: as above.
            unsafe {
                Generic(output.wrapping_add(at.index as usize).cast())
                    .store::<U, false>(value, true)
            };
        }
        (row, column) = (row + row_step, column + column_step);
        if column >= length {
            (row, column) = (row + 1, column - length);
        }
    }
}

//! Whether the output of `map_rows` lies over memory that other threads read.

use super::Rows;
use crate::hw;
use crate::memory::{Cursor, Input};
use crate::thread;
use core::ops::Range;

/// That takes a pass over the rows, so only the simulator does it.
#[inline(always)]
pub fn check<I: Input, U>(input: I, rows: impl Rows, output: *mut U) {
    if const { hw::IS_SIMULATED } && thread::global_rank() == 0 {
        let (length, written) = (input.length(), (output.addr(), size_of::<U>()));
        input.start().for_each_array(&mut |read| {
            if read != written && intersect(rows, length, read, written) {
                hw::report_global_race(
                    "the output lies over the input, other than value for value",
                );
            }
        });
    }
}

/// Each array is its address, and the size of a value.
fn intersect(rows: impl Rows, length: u64, left: (usize, usize), right: (usize, usize)) -> bool {
    let bytes = |(first, size): (usize, usize), start: u64, count: u64| {
        first + start as usize * size..first + (start + count) as usize * size
    };
    let meet = |a: &Range<usize>, b: &Range<usize>| a.start.max(b.start) < a.end.min(b.end);
    let (all, mut found) = (bytes(right, 0, rows.extent()), false);
    rows.for_each_run(length, &mut |start, count| {
        let own = bytes(left, start, count);
        if !found && meet(&own, &all) {
            rows.for_each_run(length, &mut |start, count| {
                found |= meet(&own, &bytes(right, start, count))
            });
        }
    });
    found
}

//! Whether the output of `map_rows` lies over memory that other threads read.

use super::Rows;
use crate::hw;
use crate::memory::{Cursor, Input};
use crate::thread;
use core::ops::Range;

/// That takes a pass over the rows, so only the simulator does it.
#[inline(always)]
pub fn check<I: Input, U>(input: I, rows: impl Rows, output: *mut U) {
    let shape = rows.shape();
    let (runs, run) = shape.runs();
    if const { hw::IS_SIMULATED } && thread::global_rank() == 0 {
        let bytes = |(first, size): (usize, usize)| {
            let indices = (0..runs).map(|index| match shape.column_major {
                true => (index * shape.stride, run),
                false => {
                    let span = rows.span(index, input.length());
                    (span.start, span.length)
                }
            });
            let address = move |index: u64| first + index as usize * size;
            indices.map(move |(start, length)| address(start)..address(start + length))
        };
        let written = (output.addr(), size_of::<U>());
        input.start().for_each_array(&mut |read| {
            if read != written && intersect(bytes(read), bytes(written)) {
                hw::report_global_race(
                    "the output lies over the input, other than value for value",
                );
            }
        });
    }
}

/// Both are in ascending order.
fn intersect(
    left: impl Iterator<Item = Range<usize>>,
    right: impl Iterator<Item = Range<usize>>,
) -> bool {
    let mut right = right.filter(|range| !range.is_empty()).peekable();
    left.filter(|range| !range.is_empty()).any(|own| {
        while right.next_if(|other| other.end <= own.start).is_some() {}
        right.peek().is_some_and(|other| other.start < own.end)
    })
}

//! The row program of one reduction and one output.

use super::program::Row;
use super::schedule::{Machine, Schedule};
use super::{Matrix, MatrixMut, Rows, overlap};
use crate::hw;
use crate::memory::{Input, Position, Streamed};
use crate::op::{Operator, require_identity};
use crate::unroll::inlined;
use bytemuck::Pod;

/// Reduces each row, and then writes `epilogue(value, result, position)` for each of its values to
/// the same index of `output`: a softmax or a norm in one kernel.
///
/// A row that fits in the registers of one block is read once, and a longer one is read again from
/// the caches. Blocks never share a row, so a few very long rows cannot fill the chip.
/// [`Rows::launch_to_map`] suggests a launch. Everything else is as for
/// [`reduce_rows`](crate::reduce_rows). [`for_each_row`](crate::for_each_row) can do much more.
///
/// # Safety
/// `output` must be aligned, and valid for writing at the index of each value of each row. It
/// may be the very values that a [`RawSlice`](crate::RawSlice) input reads, if they have the same size,
/// and must not otherwise lie over the input. Rows that overlap trap.
///
/// ```
/// # use cuda_reduce::{LogSumExp, RowMajor, map_rows, sim::run_block};
/// let logits = [3.0_f32, 3.0, 0.0, f32::NEG_INFINITY];
/// let mut probabilities = [0.0; 4];
/// let output = probabilities.as_mut_ptr();
/// // SAFETY: the output is as long as the input.
/// run_block(32, |_| unsafe {
///     map_rows(&logits[..], RowMajor::new(2, 2), LogSumExp, output, |x, softmax, _| softmax.probability(x))
/// })
/// .unwrap();
/// assert_eq!(probabilities, [0.5, 0.5, 1.0, 0.0]);
/// ```
#[inline(always)]
#[cfg_attr(feature = "sim", track_caller)]
pub unsafe fn map_rows<I: Input, O: Operator<I::Item, Output: Copy>, U: Pod>(
    input: I,
    rows: impl Rows,
    op: O,
    output: *mut U,
    epilogue: impl Fn(I::Item, O::Output, Position) -> U,
) {
    const { require_identity::<I::Item, O>() };
    let _call = hw::enter::<(I::Item, O)>("map_rows").of_whole_grid();
    let schedule = Schedule::to_map(rows.shape(), Machine::current::<Streamed<I::Cursor>>());
    let matrix = Matrix::new(input.with_position(), rows);
    // SAFETY: passed on to the caller, and the rows lie within the input.
    let (output, first) = (unsafe { MatrixMut::new(output, rows) }, output);
    overlap::check(input, rows, first);
    Row::<Streamed<I::Cursor>>::for_each(
        rows,
        schedule,
        inlined!(|row: Row<_>| {
            let values = row.load(matrix);
            let result = row.combine(values.map(inlined!(|(value, _)| value)), op);
            let epilogue = &epilogue;
            let finish = inlined!(move |(value, at)| epilogue(value, result, at));
            row.write(&output, values.map(finish));
        }),
    );
}

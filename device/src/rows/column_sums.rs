//! A row program that also sums down the columns, as the gradients of weights need.
//!
//! The rows fall into batches. A group adds up a batch in registers, and writes its partial sums. The
//! blocks that finish last then add those up, in a fixed order.

use super::schedule::Schedule;
use super::values::Brand;
use super::{Row, RowPlan, Rows, Values, VectorMut};
use crate::grid::Finishers;
use crate::hw;
use crate::memory::{
    Input, Passes, RawSlice, Registers, Source, Span, Tiling, Within, Zipped, fold_share, from_fn,
};
use crate::op::{Scope, Share, Sum};
use crate::thread;
use crate::unroll::{inlined, smaller, unroll};
use crate::value::array_of;
use crate::warp::LaneSet;
use bytemuck::Pod;
use core::marker::PhantomData;
use core::mem::MaybeUninit;

/// They keep the partial sums as aligned as the memory is.
const COUNTER_BYTES: usize = 32;
/// Neighbouring lanes that read a sector of each partial sum, in all.
const MOST_MERGING_LANES: u64 = 4;
/// As many as a lane loads at a time.
const BATCHES_PER_LANE: u64 = 16;

/// Where [`sum_columns`], which has an example, puts `SUMS` sums for each column.
#[derive(Debug)]
pub struct ColumnSums<const SUMS: usize> {
    outputs: [VectorMut<f32>; SUMS],
    memory: *mut u8,
    bytes: usize,
}

impl<const SUMS: usize> ColumnSums<SUMS> {
    /// The outputs, and at least [`RowPlan::workspace_bytes`] of memory for partial sums.
    ///
    /// # Safety
    /// That must be global memory, aligned to 8, valid for reading and writing, and touched by nothing
    /// else while the kernel runs. It must have been zeroed once, and again after a launch that failed.
    /// In between it may serve any other launch of `sum_columns`, but nothing else.
    #[inline(always)]
    pub unsafe fn new(outputs: [VectorMut<f32>; SUMS], memory: *mut u8, bytes: usize) -> Self {
        Self {
            outputs,
            memory,
            bytes,
        }
    }
}

impl<T: Pod, L: Rows> RowPlan<T, L> {
    /// The memory that [`ColumnSums`] needs for so many sums a column.
    #[inline(always)]
    pub fn workspace_bytes(self, sums: usize) -> usize {
        let values = u64::from(self.batches).saturating_mul(self.rows().shape().length) as usize;
        let plane = values.saturating_mul(size_of::<f32>()).saturating_add(63) & !63;
        plane.saturating_mul(sums).saturating_add(COUNTER_BYTES)
    }
}

/// Marks a [`Row`] of [`sum_columns`], which has an example. Its threads hold fewer values each, since
/// each sum takes a register for each.
pub struct Summing<T>(PhantomData<T>);

impl<T: Pod> Tiling for Summing<T> {
    const CHUNK: usize = T::CHUNK;
    const CHUNKS: usize = smaller(T::CHUNKS, 16 / T::CHUNK);
}

/// One of the sums of [`sum_columns`], which has an example.
pub struct ColumnSum<'r, T> {
    passes: Passes<Summing<T>>,
    partial: Within<RawSlice<f32>>,
    held: &'r mut Registers<f32>,
    brand: Brand<'r>,
}

impl<'r, T: Pod> ColumnSum<'r, T> {
    /// Adds each value to its column's sum.
    #[inline(always)]
    #[cfg_attr(feature = "sim", track_caller)]
    pub fn add(&mut self, values: Values<'r, impl Input<Item = f32>>) {
        let _call = hw::enter::<T>("ColumnSum::add");
        let sum = Zipped(self.partial, values.source).map(inlined!(|(sum, x): (f32, f32)| sum + x));
        // SAFETY: the brand shows that the values are of this row. A thread has the same columns in all
        // rows of a batch, and the partial sums are as long, and the batch's own.
        unsafe {
            *self.held = self
                .passes
                .evaluate((sum, &(*self.held, values.held)), None);
            self.passes.store_rest(sum, self.partial);
        }
    }
}

/// [`for_each_row`](crate::for_each_row) for a program that also adds to some sums for each column.
///
/// The sums are ready when the kernel has ended. Their bits depend on the plan and the launch's shape
/// alone. It traps unless the plan is [`RowPlan::summing_columns`], for rows that are not ragged, and the
/// memory is large enough for it, and the grid has fewer than 2^21 blocks.
///
/// ```
/// use cuda_reduce::{ColumnSums, Matrix, RowMajor, Rows, VectorMut, sim::Launch, sum_columns};
///
/// let (values, mut result) = ([1.0_f32, 3.0, 2.0, 2.0], [0.0; 2]);
/// let plan = RowMajor::new(2, 2).plan::<f32>().summing_columns();
/// let mut memory = vec![0_u64; plan.workspace_bytes(1) / 8];
/// let (first, memory) = (result.as_mut_ptr(), memory.as_mut_ptr().cast());
/// let sum_shares = || {
///     // SAFETY: nothing else uses the result or the memory, and both are long enough.
///     let sums = unsafe { ColumnSums::new([VectorMut::new(first, 2)], memory, plan.workspace_bytes(1)) };
///     sum_columns(plan, sums, |row, [mut shares]| {
///         let x = row.load(Matrix::new(&values[..], plan.rows()));
///         shares.add(x / row.sum(x));
///     })
/// };
/// Launch::new(plan.blocks, plan.threads).run(sum_shares).unwrap();
/// assert_eq!(result, [0.75, 1.25]);
/// ```
#[inline(always)]
#[cfg_attr(feature = "sim", track_caller)]
pub fn sum_columns<T: Pod, const SUMS: usize>(
    plan: RowPlan<T, impl Rows>,
    sums: ColumnSums<SUMS>,
    mut program: impl for<'r> FnMut(Row<'r, Summing<T>>, [ColumnSum<'r, T>; SUMS]),
) {
    _ = hw::enter::<T>("sum_columns").of_whole_grid();
    let (rows, batches) = (plan.rows(), u64::from(plan.batches));
    let (shape, columns) = (rows.shape(), rows.shape().length);
    hw::trap_if(shape.ragged, "ragged rows have no columns to sum");
    hw::trap_if(batches == 0, "the plan is not `summing_columns()`");
    hw::trap_if(
        sums.bytes < plan.workspace_bytes(SUMS),
        "the memory of the column sums is too small for the plan",
    );
    unroll!(SUMS, |sum| hw::trap_if(
        sums.outputs[sum].length != columns,
        "an output by column is not as long as the rows",
    ));
    // One batch's sums are the result.
    let merges = batches > 1;
    // SAFETY: the memory starts with two zeroed cells.
    let finishers = unsafe { Finishers::start(sums.memory.cast(), merges) };
    // Each sum's partial sums are a matrix, with a row for each batch.
    let planes: [_; SUMS] = array_of(inlined!(|sum: usize| match merges {
        true => sums.memory.wrapping_add(plan.workspace_bytes(sum)).cast(),
        false => sums.outputs[sum].first,
    }));
    // SAFETY: it is given only a plane, and a row or a column of that.
    let within = inlined!(|plane: *mut f32, start, length, step| unsafe {
        let all = RawSlice::new(plane, (batches * columns) as usize);
        Within::new(
            all,
            Span {
                row: 0,
                start,
                length,
                step,
                runs: None,
            },
        )
    });

    // A thread must have the same columns in all rows of a batch.
    let aligns =
        batches >= shape.rows || shape.evenly_spaced && batches.is_multiple_of(T::CHUNK as u64);
    let schedule = plan.schedule();
    schedule.sync_if_split();
    let mut turns = schedule.turns(batches);
    while !turns.is_over() {
        let (batch, rank) = turns.current();
        if batch < batches {
            let row_at = inlined!(|index| Row::<Summing<T>>::new(
                rows,
                (schedule, hw::unhoisted(rank)),
                index,
                aligns
            ));
            let partial = inlined!(|sum: usize| within(planes[sum], batch * columns, columns, 1));
            let mut held = [Passes::<Summing<T>>::zeros(); SUMS];
            let zeros = from_fn(columns, inlined!(|_| 0.0));
            // SAFETY: both are as long as a row.
            unroll!(SUMS, |sum| unsafe {
                row_at(batch).passes.store_rest(zeros, partial(sum))
            });
            let mut index = batch;
            while index < shape.rows {
                let (mut row, first) = (row_at(index), held.as_mut_ptr());
                // The sums take so many registers that few rows are in flight.
                row.next = Some(index + batches);
                let sum = inlined!(|sum: usize| ColumnSum {
                    passes: row.passes,
                    partial: partial(sum),
                    // SAFETY: each is borrowed once, for the length of the call.
                    held: unsafe { &mut *first.add(sum) },
                    brand: PhantomData,
                });
                program(row, array_of_any(sum));
                index = hw::opaque_counter(index + batches);
            }
            // SAFETY: as above, and the sums are of the same columns.
            unroll!(SUMS, |sum| unsafe {
                let passes = row_at(batch).passes;
                passes.evaluate((partial(sum), &held[sum]), Some(partial(sum).start()));
            });
        }
        turns.advance();
    }

    schedule.sync_if_split();
    let _call = hw::enter::<T>("sum_columns");
    let Some((place, finishers)) = finishers.finish() else {
        return;
    };
    let lanes = (batches / BATCHES_PER_LANE).clamp(1, MOST_MERGING_LANES) as u32;
    let schedule = Schedule::of_lanes(lanes.next_power_of_two(), thread::block_size());
    let count = SUMS as u64 * columns;
    let mut turns = schedule.turns_among(place, || finishers, count);
    while !turns.is_over() {
        let (number, rank) = turns.current();
        let (mut plane, mut output, mut column) = (planes[0], sums.outputs[0].first, number);
        unroll!(SUMS - 1, |previous| if column >= columns {
            (plane, output) = (planes[previous + 1], sums.outputs[previous + 1].first);
            column -= columns;
        });
        let partials = within(plane, column, batches, columns).only_if(number < count);
        let state = fold_share(partials, &Sum, Some(0), Share::new(rank, schedule.threads));
        let total = LaneSet::full(schedule.threads).reduce::<f32, _>(&Sum, state);
        // SAFETY: the column exists, and one thread writes it.
        unsafe {
            VectorMut::new(output, columns).write(column, total, (number < count) & (rank == 0))
        };
        turns.advance();
    }
}

/// As [`array_of`], of values that are not `Copy`, and need no drop.
#[inline(always)]
fn array_of_any<T, const N: usize>(element: impl Fn(usize) -> T) -> [T; N] {
    let mut array = MaybeUninit::<[T; N]>::uninit();
    // SAFETY: each element is written.
    unsafe {
        unroll!(N, |index| array
            .as_mut_ptr()
            .cast::<T>()
            .add(index)
            .write(element(index)));
        array.assume_init()
    }
}

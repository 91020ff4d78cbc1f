//! One result for each row. No value is needed twice, so blocks can share a row without waiting.

use super::schedule::{Machine, Schedule, narrow, with_scope};
use super::slices::{Cuts, SharedRow, Slice};
use super::{Matrix, Rows};
use crate::grid::{Meeting, Workspace, meeting_cells};
use crate::hw::{self, WARP_SIZE};
use crate::memory::{Input, Streamed, Tiling, fold_share};
use crate::op::{Operator, Scope, Share, require_identity};
use crate::thread;
use crate::unroll::inlined;
use crate::value::{Index, Words};
use crate::warp::LaneSet;

/// Reduces each row, in index order, and calls `emit(row, result)` for it in exactly one thread.
///
/// Every thread of the grid must call it with the same arguments. A thread, a few lanes, a warp, a
/// block or several blocks take each row, whichever suits. Any launch shape is right, and
/// [`Rows::launch_to_reduce`] suggests a good one. Blocks can share a row only as far as the
/// workspace allows. An empty row gives the identity: see [`OrNone`](crate::OrNone).
///
/// It traps if the rows do not lie within the input. `emit` must not call a collective.
///
/// ```
/// # use cuda_reduce::{RowMajor, Sum, Workspace, reduce_rows, sim::run_block};
/// let values: Vec<f32> = (0..12).map(|i| i as f32).collect();
/// let sums = [const { std::cell::Cell::new(0.0) }; 3];
/// let emit = |row: u64, sum| sums[row as usize].set(sum);
/// run_block(32, |_| reduce_rows(&values[..], RowMajor::new(3, 4), Sum, Workspace::NONE, emit)).unwrap();
/// assert_eq!(sums.map(|sum| sum.get()), [6.0, 22.0, 38.0]);
/// ```
#[inline(always)]
#[cfg_attr(feature = "sim", track_caller)]
pub fn reduce_rows<I: Input, O: Operator<I::Item>>(
    input: I,
    rows: impl Rows,
    op: O,
    workspace: Workspace,
    mut emit: impl FnMut(u64, O::Output),
) {
    const { require_identity::<I::Item, O>() };
    let _call = hw::enter::<(I::Item, O)>("reduce_rows").of_whole_grid();
    let (matrix, shape) = (Matrix::new(input, rows), rows.shape());
    let machine = Machine::current::<Streamed<I::Cursor>>();
    let mut schedule = Schedule::to_reduce(shape, machine);
    if let Some((offsets, cuts)) = rows.offsets().zip(Cuts::new(shape, machine)) {
        let splits =
            workspace.capacity() >= u64::from(cuts.slices) * meeting_cells(1, O::State::WORDS);
        // Otherwise long rows are better off with a block each.
        if splits || schedule.is_lanes {
            let slice = Slice::of_warp(offsets, cuts);
            return reduce_slice(matrix, op, slice, splits.then_some(workspace), emit);
        }
    }
    let wanted = meeting_cells(schedule.parts.into(), O::State::WORDS).saturating_mul(shape.rows);
    if schedule.parts > 1 && workspace.capacity() < wanted {
        if shape.invariant {
            hw::trap("the workspace is too small for batch-invariant rows");
        }
        let room = narrow(workspace.capacity()) / narrow(shape.rows).max(1);
        schedule.parts = (room.saturating_sub(1) / O::State::WORDS as u32).max(1);
    }

    let Schedule { threads, parts, .. } = schedule;
    let mut deliver = inlined!(|unit: Unit, state, is_shared: bool| {
        let total = if is_shared {
            let first_cell = unit.row * meeting_cells(parts.into(), O::State::WORDS);
            let meeting = Meeting::new(workspace, first_cell, parts, [shape.rows as u32, threads]);
            with_scope!(schedule, LaneSet::full, |scope| meeting.attend(
                scope,
                &op,
                unit.exists,
                unit.part,
                state
            ))
        } else {
            (unit.exists && unit.is_first).then_some(state)
        };
        if let Some(total) = total {
            emit(unit.row, op.finish(total));
        }
    });
    // Where groups have one part each, they meet after the loop, which then needs far fewer registers.
    let meets_afterwards = parts > 1 && !shape.invariant;
    let (mut last, units) = (
        (Unit::default(), op.identity()),
        shape.rows * u64::from(parts),
    );
    let mut turns = schedule.turns(units);
    while !turns.is_over() {
        let (number, rank) = turns.current();
        let (exists, number) = (number < units, number.min(units - 1));
        let (row, part) = match parts {
            1 => (number, 0),
            _ if shape.invariant => (number % shape.rows, (number / shape.rows) as u32),
            // Other rows are split only if there is a group for every part.
            _ => {
                let rows = (shape.rows as u32).max(1);
                ((number as u32 % rows).into(), number as u32 / rows)
            }
        };
        let share = Share::new(part * threads + rank, parts * threads);
        // SAFETY: the row exists.
        let (values, span) = unsafe { matrix.row(row) };
        let state = fold_share(values.only_if(exists), &op, Some(shape.phase(span)), share);
        let state = with_scope!(schedule, LaneSet::full, |scope| op
            .reduce_across(scope.to_first(), state));
        last = (
            Unit {
                row,
                part,
                exists,
                is_first: rank == 0,
            },
            state,
        );
        if !meets_afterwards {
            deliver(last.0, state, parts > 1 && shape.invariant);
        }
        turns.advance();
    }
    if meets_afterwards {
        deliver(last.0, last.1, true);
    }
}

/// Reduces a warp's slice of some ragged rows. Each slice has its own seat in the workspace.
#[inline(always)]
fn reduce_slice<I: Input, O: Operator<I::Item>>(
    matrix: Matrix<I, impl Rows>,
    op: O,
    mut slice: Slice<impl Index>,
    workspace: Option<Workspace>,
    mut emit: impl FnMut(u64, O::Output),
) {
    let mut shared = None;
    match workspace {
        Some(_) => shared = slice.take_shared_row(),
        None => slice = slice.with_whole_rows(),
    }
    loop {
        let (rows, lanes) = match &shared {
            Some(shared) => (shared.row..shared.row + 1, WARP_SIZE),
            None => match slice.next_rows(Streamed::<I::Cursor>::VALUES) {
                Some(next) => next,
                None => return,
            },
        };
        let scope = LaneSet::full(lanes);
        let row = rows.start + u64::from(thread::lane() >> lanes.trailing_zeros());
        // SAFETY: the row exists.
        let (mut values, span) = unsafe { matrix.row(row.min(rows.end - 1)) };
        let mut index = span.start;
        if let Some(SharedRow { columns, .. }) = &shared {
            let end = columns.end.min(span.length);
            // SAFETY: the columns exist, and a ragged row is contiguous.
            values = unsafe { values.part(columns.start.min(end), end) };
            index = index.wrapping_add(columns.start);
        }
        let share = Share::new(scope.rank(), lanes);
        let state = fold_share(
            values.only_if(row < rows.end),
            &op,
            Some(index as u32),
            share,
        );
        let state = op.reduce_across(scope.to_first(), state);
        let total = match shared.take().zip(workspace) {
            Some((SharedRow { slices, .. }, workspace)) if slices.end - slices.start > 1 => {
                let first_cell = u64::from(slices.start) * meeting_cells(1, O::State::WORDS);
                let meeting = Meeting::new(
                    workspace,
                    first_cell,
                    slices.end - slices.start,
                    [row as u32, 0],
                );
                meeting.attend(
                    LaneSet::full(WARP_SIZE),
                    &op,
                    true,
                    slice.index - slices.start,
                    state,
                )
            }
            _ => (row < rows.end && scope.rank() == 0).then_some(state),
        };
        if let Some(total) = total {
            emit(row, op.finish(total));
        }
    }
}

/// A part of a row: what one group reads at a time.
#[derive(Clone, Copy, Default)]
struct Unit {
    row: u64,
    part: u32,
    exists: bool,
    /// Whether this thread is the first of the group.
    is_first: bool,
}

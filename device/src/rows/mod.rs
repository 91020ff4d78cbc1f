//! Reductions of many rows in one launch.

mod by_warp;
mod launch;
mod layout;
mod overlap;
mod preload;
mod schedule;

pub use launch::{LaunchShape, Resources};
pub use layout::{BatchInvariant, ColumnMajor, Ragged, RowMajor, Rows};

use crate::block::compact_scope;
use crate::grid::{Meeting, Workspace, meeting_cells};
use crate::hw::{self, ALL_LANES};
use crate::memory::{Cursor, Input, Position, Span, fold_share, map_share, tile_length};
use crate::op::{Operator, Scope, Share, require_identity};
use crate::thread;
use crate::unroll::inlined;
use crate::value::Words;
use crate::warp::LaneSet;
use bytemuck::Pod;
use schedule::{Machine, Schedule, narrow};

/// Evaluates `$body` with the scope that takes this thread's rows. The runs of lanes in one warp make
/// each call together.
macro_rules! with_scope {
    ($schedule:expr, |$scope:ident| $body:expr) => {
        if $schedule.is_block {
            let $scope = compact_scope(hw::unhoisted($schedule.threads));
            $body
        } else {
            let $scope = LaneSet::full(hw::unhoisted($schedule.threads));
            $body
        }
    };
}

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
    check_rows(input, rows);
    let shape = rows.shape();
    let mut schedule = Schedule::to_reduce(shape, machine::<I>());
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
            let meeting = Meeting::new(workspace, unit.row, parts, [shape.rows as u32, threads]);
            with_scope!(schedule, |scope| {
                // The state goes first, so that no ticket is drawn twice for one part.
                meeting.hand_in(scope, unit.exists, unit.part, state);
                let is_last = meeting.is_last(meeting.draw_ticket(scope, unit.exists));
                meeting.conclude(scope, &op, is_last, None)
            })
        } else {
            (unit.exists && schedule.rank() == 0).then_some(state)
        };
        if let Some(total) = total {
            emit(unit.row, op.finish(total));
        }
    });
    // Where groups have one part each, they meet after the loop, which then needs far fewer registers.
    let meets_afterwards = parts > 1 && !shape.invariant;
    let mut last = (Unit::NONE, op.identity());
    for_each_unit(
        input,
        rows,
        schedule,
        inlined!(|unit: Unit, span| {
            let share = Share::new(unit.part * threads + schedule.rank(), parts * threads);
            let state = fold_share(input, &op, span, share);
            let state = with_scope!(schedule, |scope| op.reduce_across(scope.to_first(), state));
            last = (unit, state);
            if !meets_afterwards {
                deliver(unit, state, parts > 1 && shape.invariant);
            }
        }),
    );
    if meets_afterwards {
        deliver(last.0, last.1, true);
    }
}

/// Reduces each row, and then writes `epilogue(value, result, position)` for each of its values to
/// the same index of `output`: a softmax or a norm in one kernel.
///
/// A row that fits in the registers of one block is read once, and a longer one is read again from
/// the caches. Blocks never share a row, so a few very long rows cannot fill the chip.
/// [`Rows::launch_to_map`] suggests a launch. Everything else is as for [`reduce_rows`].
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
    let shape = rows.shape();
    let schedule = Schedule::to_map(shape, machine::<I>());
    check_rows(input, rows);
    overlap::check(input, rows, output);
    let may_go_by_warp = by_warp::can_write(shape, schedule);
    // On its own, a lane writes half a sector at a time.
    let lanes_scatter = schedule.threads == 1 && shape.length > 2 * I::Cursor::CHUNK as u64;
    for_each_unit(
        input,
        rows,
        schedule,
        inlined!(|unit: Unit, span: Span| {
            let span = Span {
                length: if unit.exists { span.length } else { 0 },
                ..span
            };
            let share = Share::new(hw::unhoisted(schedule.rank()), schedule.threads);
            let conclude =
                inlined!(|state| with_scope!(schedule, |scope| op.reduce_across(scope, state)));
            // SAFETY: the caller vouches for the output, and the rows have been checked.
            unsafe {
                if let Some(state) = map_share(
                    (input, &op, span, share),
                    conclude,
                    (
                        output,
                        inlined!(|packs: bool| may_go_by_warp && (!packs || lanes_scatter)),
                    ),
                    &epilogue,
                ) {
                    let map = (inlined!(|state| op.finish(state)), &epilogue);
                    by_warp::write_rows(
                        (input, rows),
                        (schedule.threads, span.row, state),
                        output,
                        map,
                    );
                }
            }
        }),
    );
}

#[inline(always)]
fn check_rows(input: impl Input, rows: impl Rows) {
    if !rows.fits(input.length()) {
        hw::trap("the rows do not lie within the input");
    }
}

#[inline(always)]
fn machine<I: Input>() -> Machine {
    Machine {
        block_size: thread::block_size(),
        blocks: thread::grid_size(),
        tile: tile_length::<I>(),
    }
}

/// A part of a row: what one group reads at a time.
#[derive(Clone, Copy)]
struct Unit {
    row: u64,
    part: u32,
    exists: bool,
}

impl Unit {
    const NONE: Self = Self {
        row: 0,
        part: 0,
        exists: false,
    };
}

/// Visits each unit, with its whole row's span, that falls to this thread's group. The
/// groups of a warp keep in step, so those that have run out get the last row, as not existing.
/// The rows have been checked.
#[inline(always)]
fn for_each_unit<I: Input>(
    input: I,
    rows: impl Rows,
    schedule: Schedule,
    mut visit: impl FnMut(Unit, Span),
) {
    let Schedule { groups, parts, .. } = schedule;
    let count = rows.shape().rows;
    let units = count * u64::from(parts);
    let mut unit = if schedule.is_block {
        thread::block_rank()
    } else {
        thread::global_rank() >> schedule.threads.trailing_zeros()
    };
    // Neighbouring groups take neighbouring rows, which is what column-major data needs.
    let locate = inlined!(|unit: u64| match parts {
        1 => (unit, 0),
        _ if unit >= units => (count, 0),
        _ if rows.shape().invariant => (unit % count, (unit / count) as u32),
        _ => (
            (unit as u32 % (count as u32).max(1)).into(),
            unit as u32 / (count as u32).max(1)
        ),
    });
    let preloads = parts == 1 && preload::suits::<I>(rows.shape(), schedule);
    let (mut row, mut part) = locate(unit);
    while hw::any(ALL_LANES, row < count) {
        let (exists, nearest) = (row < count, row.min(count - 1));
        let mut span = rows.span(nearest, input.length());
        if preloads {
            // SAFETY: the rows have been checked.
            span = unsafe { preload::warps_rows(input, rows.shape(), schedule, span) };
        }
        visit(
            Unit {
                row: nearest,
                part,
                exists,
            },
            span,
        );
        unit += groups;
        // Other rows are split only if there is a group for every part.
        (row, part) = if rows.shape().invariant {
            locate(unit)
        } else {
            (row + groups, part)
        };
    }
}

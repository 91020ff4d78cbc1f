//! Reductions over a whole grid, in one launch.

mod crew;
mod launch;
mod workspace;

pub(crate) use crew::Crew;
pub use launch::LaunchShape;
pub(crate) use launch::THREADS;
pub use workspace::Workspace;
pub(crate) use workspace::{Meeting, meeting_cells};

use crate::hw;
use crate::op::{Operator, OrNone, require_identity};
use crate::sequence::{Input, Share, Span, fold_share};
use crate::thread;
use crate::unroll::inlined;
use crate::value::Value;

/// Reduces one value from each thread of the grid, in the order of [`thread::global_rank`].
///
/// Every thread must call it. Exactly one gets the result: thread 0 of whichever block makes the
/// call last. Only that block waits, and only for blocks that are already in the call, so there may
/// be more blocks than fit on the chip. The same launch shape always gives the same bits. It is not
/// a fence: the thread with the result need not see the other blocks' own writes.
///
/// It traps, before writing anything, if the workspace is smaller than
/// [`LaunchShape::workspace_bytes`].
///
/// # Safety
/// `workspace` must be the same in every thread, and valid global memory as [`Workspace`] describes.
///
/// ```
/// # use cuda_reduce::{LaunchShape, Sum, Workspace, grid_reduce, sim::Launch, thread};
/// let shape = LaunchShape::for_grid(5, 64);
/// let bytes = shape.workspace_bytes::<u64, Sum>();
/// let mut memory = vec![0_u32; bytes / 4];
/// let workspace = Workspace::new(memory.as_mut_ptr().cast(), bytes);
///
/// // SAFETY: the workspace is zeroed, and serves one launch at a time.
/// let kernel = || unsafe { grid_reduce(thread::global_rank(), Sum, workspace) };
/// let results = Launch::new(shape.blocks, shape.threads).run(kernel).unwrap();
/// assert_eq!(results.into_iter().flatten().collect::<Vec<_>>(), [319 * 320 / 2]);
/// ```
#[inline(always)]
#[cfg_attr(feature = "sim", track_caller)]
pub unsafe fn grid_reduce<T, O: Operator<T>>(
    value: T,
    op: O,
    workspace: Workspace,
) -> Option<O::Output> {
    let _call = hw::enter("grid_reduce");
    // SAFETY: passed on to the caller.
    unsafe {
        if const { O::HAS_IDENTITY } {
            combine_grid(&op, workspace, inlined!(|| op.lift(value)))
        } else {
            combine_grid(&OrNone(op), workspace, inlined!(|| OrNone(op).lift(value))).flatten()
        }
    }
}

/// Reduces a whole [`Input`], in index order, with any launch shape. [`LaunchShape::for_array`]
/// suggests a good one. An empty input gives the identity: see [`OrNone`].
///
/// Everything else is as for [`grid_reduce`], and [`Input`] has an example.
///
/// # Safety
/// `workspace` must be the same in every thread, and valid global memory as [`Workspace`] describes.
#[inline(always)]
#[cfg_attr(feature = "sim", track_caller)]
pub unsafe fn grid_reduce_array<I: Input, O: Operator<I::Item>>(
    input: I,
    op: O,
    workspace: Workspace,
) -> Option<O::Output> {
    let _call = hw::enter("grid_reduce_array");
    require_identity::<I::Item, O>();
    // Further blocks would take the lanes past 32 bits, and add nothing to a full chip.
    let (block, blocks) = (
        thread::block_rank(),
        thread::grid_size().min(Share::MOST_BLOCKS.into()),
    );
    let read = inlined!(|| if block < blocks {
        let size = thread::block_size();
        let share = Share {
            lane: block as u32 * size + thread::rank(),
            lanes: blocks as u32 * size,
        };
        fold_share(input, &op, Span::whole(input), share)
    } else {
        op.identity()
    });
    // SAFETY: passed on to the caller.
    unsafe { combine_grid(&op, workspace, read) }
}

/// # Safety
/// As for [`grid_reduce`].
#[inline(always)]
unsafe fn combine_grid<T, O: Operator<T>>(
    op: &O,
    workspace: Workspace,
    own_state: impl FnOnce() -> O::State,
) -> Option<O::Output> {
    let blocks = thread::grid_size();
    if blocks > i32::MAX as u64 || workspace.cells() < meeting_cells(blocks, O::State::WORDS) {
        hw::trap("the workspace is too small for this many blocks");
    }
    let crew = Crew::hurrying_block(thread::block_size());
    // SAFETY: the room has been checked, and the caller vouches for the rest.
    let meeting = unsafe { Meeting::new(workspace, 0, blocks as u32) };
    let ticket = meeting.arrive(crew, blocks > 1);
    let mut state = crew.combine::<T, O, false>(op, own_state());
    let part = thread::block_rank() as u32;
    let is_last = blocks == 1 || meeting.pool(op, (crew, ticket), part, &mut state);
    (is_last && thread::rank() == 0).then(|| op.finish(state))
}

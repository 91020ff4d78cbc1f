//! Reductions over a whole grid, in one launch.

mod finishers;
mod meeting;
mod workspace;

pub(crate) use finishers::Finishers;
pub(crate) use meeting::{Meeting, meeting_cells};
pub use workspace::Workspace;

use crate::block::Block;
use crate::group::Scoped;
use crate::hw;
use crate::memory::{Input, fold_share};
use crate::op::{Operator, OrNone, Scope, Share, require_identity};
use crate::thread;
use crate::unroll::inlined;
use crate::value::require_size;

/// Reduces one value from each thread of the grid, in the order of [`thread::global_rank`].
///
/// Every thread must call it, with the same workspace. Exactly one gets the result: thread 0 of whichever block makes the
/// call last. Only that block waits, and only for blocks that are already in the call, so there may
/// be more blocks than fit on the chip. The same launch shape always gives the same bits. It is not
/// a fence: the thread with the result need not see the other blocks' own writes.
///
/// It traps, before writing anything, if the workspace is smaller than
/// [`LaunchShape::workspace_bytes`](crate::LaunchShape::workspace_bytes).
///
/// ```
/// # use cuda_reduce::{LaunchShape, Sum, Workspace, grid_reduce, sim::Launch, thread};
/// let shape = LaunchShape::for_grid(5, 64);
/// let bytes = shape.workspace_bytes::<u64, Sum>();
/// let mut memory = vec![0_u32; bytes / 4];
/// // SAFETY: the memory outlives the launch, and nothing else uses it.
/// let workspace = unsafe { Workspace::new(memory.as_mut_ptr().cast(), bytes) };
///
/// let kernel = || grid_reduce(thread::global_rank(), Sum, workspace);
/// let results = Launch::new(shape.blocks, shape.threads).run(kernel).unwrap();
/// assert_eq!(results.into_iter().flatten().collect::<Vec<_>>(), [319 * 320 / 2]);
/// ```
#[inline(always)]
#[cfg_attr(feature = "sim", track_caller)]
pub fn grid_reduce<T, O: Operator<T>>(value: T, op: O, workspace: Workspace) -> Option<O::Output> {
    const { require_size::<O::State>() };
    let _call = hw::enter::<(T, O)>("grid_reduce").of_whole_grid();
    if const { O::HAS_IDENTITY } {
        combine_grid(&op, workspace, inlined!(|| op.lift(value)))
    } else {
        combine_grid(&OrNone(op), workspace, inlined!(|| OrNone(op).lift(value))).flatten()
    }
}

/// Reduces a whole [`Input`], in index order, with any launch shape.
/// [`LaunchShape::for_array`](crate::LaunchShape::for_array)
/// suggests a good one. An empty input gives the identity: see [`OrNone`].
///
/// Everything else is as for [`grid_reduce`], and [`Input`] has an example.
#[inline(always)]
#[cfg_attr(feature = "sim", track_caller)]
pub fn grid_reduce_array<I: Input, O: Operator<I::Item>>(
    input: I,
    op: O,
    workspace: Workspace,
) -> Option<O::Output> {
    const { require_identity::<I::Item, O>() };
    let _call = hw::enter::<(I::Item, O)>("grid_reduce_array").of_whole_grid();
    // Further blocks would take the lanes past 32 bits, and add nothing to a full chip.
    let (block, blocks) = (
        thread::block_rank(),
        thread::grid_size().min(Share::MOST_BLOCKS.into()),
    );
    let read = inlined!(|| if block < blocks {
        let size = thread::block_size();
        let share = Share::new(block as u32 * size + thread::rank(), blocks as u32 * size);
        fold_share(input, &op, None, share)
    } else {
        op.identity()
    });
    combine_grid(&op, workspace, read)
}

#[inline(always)]
fn combine_grid<T, O: Operator<T>>(
    op: &O,
    workspace: Workspace,
    own_state: impl FnOnce() -> O::State,
) -> Option<O::Output> {
    let (blocks, block) = (thread::grid_size(), Block::any_size());
    hw::trap_if(
        blocks > i32::MAX as u64,
        "the grid has more than 2^31 blocks",
    );
    let (scope, meeting) = (
        block.scope(),
        Meeting::new(workspace, 0, blocks as u32, [0; 2]),
    );
    let ticket = meeting.draw_ticket(scope, blocks > 1);
    let state = op.reduce_across(scope, own_state());
    let total = if blocks > 1 {
        let (is_last, part) = (meeting.is_last(ticket), thread::block_rank() as u32);
        meeting.hand_in(scope, !is_last, part, state);
        meeting.conclude(scope, op, is_last, Some((part, state)))
    } else {
        (scope.rank() == 0).then_some(state)
    };
    total.map(inlined!(|state| op.finish(state)))
}

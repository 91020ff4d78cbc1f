//! The block reduction with the most throughput: every thread stores its state, one or two warps
//! fold the lot with 16-byte loads, and every thread reads what they publish.
//!
//! States are always paired as a balanced tree in thread order.

use super::layout::{Layout, warp_is_among_first};
use super::scratch::result;
use crate::hw::{self, ALL_LANES, WARP_SIZE};
use crate::op::{Operator, is_cheap, neutral_for};
use crate::thread;
use crate::unroll::{inlined, pairwise};
use crate::value::{Value, zeroed};
use crate::warp::LaneSet;

/// For any operator, in a block of more than 32 threads. With `BY_WARP`, each warp first reduces to
/// one slot, which takes the fewest registers.
#[inline(always)]
pub fn fold<T, O: Operator<T>, const THREADS: u32, const BY_WARP: bool>(
    op: &O,
    threads: u32,
    state: O::State,
) -> O::State {
    let layout = Layout::<O::State, THREADS, 1, BY_WARP>::new(threads);
    deposit(op, layout, state);
    let reads = warp_is_among_first(WARP_SIZE);
    hw::barrier();
    if reads {
        let mut readers =
            LaneSet::full(Layout::<O::State, THREADS, 1, BY_WARP>::MOST_READERS).eager();
        if !(O::HAS_IDENTITY || O::TUNING.repeatable)
            && (THREADS == 0 || layout.readers() < readers.width)
        {
            readers = readers.first(layout.readers());
        }
        let total = readers.fold_to_first(op, fold_batch(op, layout));
        // SAFETY: there is room for a result.
        unsafe { result::<O::State>(0).store(total, thread::rank() == 0) };
    }
    hw::barrier();
    // SAFETY: as above.
    unsafe { result::<O::State>(0).load() }
}

/// Whether [`fold_in_halves`] suits an operator.
pub const fn folds_in_halves<T, O: Operator<T>>() -> bool {
    let light = is_cheap::<T, O>() || (O::COMMUTATIVE && O::State::WORDS == 1);
    (light && O::HAS_IDENTITY) || (O::TUNING.repeatable && O::State::WORDS <= 2)
}

/// The readers publish two halves that every thread then combines. That saves them a shuffle, or
/// lets two warps read.
///
/// This also takes a block of one warp, so that its callers need no branch. The branch here is
/// taken while the last load is in flight.
#[inline(always)]
pub fn fold_in_halves<T, O: Operator<T>, const THREADS: u32>(
    op: &O,
    threads: u32,
    state: O::State,
) -> O::State {
    let (layout, several_warps) = (
        Layout::<O::State, THREADS, 2>::new(threads),
        threads > WARP_SIZE,
    );
    let most_readers = Layout::<O::State, THREADS, 2>::MOST_READERS;
    let uses_redux =
        THREADS != 0 && O::TUNING.redux && hw::has_redux() && most_readers >= WARP_SIZE;
    let halves = !uses_redux || most_readers > WARP_SIZE;
    let state = deposit(op, layout, state);
    let reads = warp_is_among_first(if several_warps { layout.readers() } else { 0 });
    hw::barrier();
    if reads {
        let own = fold_batch(op, layout);
        let (width, half) = if uses_redux {
            (WARP_SIZE, op.redux(ALL_LANES, own))
        } else if const { THREADS == 0 } {
            LaneSet::fold_at_least(op, layout.readers().div_ceil(2), own)
        } else {
            (
                most_readers / 2,
                LaneSet::full(most_readers / 2)
                    .eager()
                    .butterfly(op, own, 1),
            )
        };
        let is_second = halves & (thread::rank() == width);
        // SAFETY: there is room for two narrow results.
        unsafe {
            result::<O::State>(is_second.into()).store(half, (thread::rank() == 0) | is_second)
        };
    }
    hw::barrier();
    // SAFETY: as above.
    let results = unsafe {
        result::<O::State>(0).load_some::<O::State>(1 + usize::from(halves), several_warps)
    };
    let (mut first, mut second) = (results.get(0), results.get(1));
    if const { THREADS == 0 } && !several_warps {
        first = LaneSet::only_warp(threads).fold_compactly(op, state);
        second = neutral_for(op, first);
    }
    if halves {
        op.combine(first, second)
    } else {
        first
    }
}

/// Gives what this thread stores, if it does.
#[inline(always)]
fn deposit<T, O: Operator<T>, const THREADS: u32, const WARPS: usize, const BY_WARP: bool>(
    op: &O,
    layout: Layout<O::State, THREADS, WARPS, BY_WARP>,
    mut state: O::State,
) -> O::State {
    let sharers = layout.sharers();
    if const { BY_WARP } {
        state = sharers.fold_to_first(op, state);
    } else if const { Layout::<O::State, THREADS, WARPS>::SHARES } {
        state = sharers.tree(op, state);
    }
    // SAFETY: the layout has a slot for each group of sharers.
    unsafe { layout.own_slot().store(state, sharers.position == 0) };
    state
}

/// Gives the identity, if there is one, in a lane that has no batch.
#[inline(always)]
fn fold_batch<T, O: Operator<T>, const THREADS: u32, const WARPS: usize, const BY_WARP: bool>(
    op: &O,
    layout: Layout<O::State, THREADS, WARPS, BY_WARP>,
) -> O::State {
    // Without an identity the filler is never combined, but the wide loads do read it.
    let slots = if const { O::TUNING.repeatable } {
        layout.read_any_batch()
    } else {
        layout.read_batch(if O::HAS_IDENTITY {
            op.identity()
        } else {
            zeroed()
        })
    };
    let fold_first = inlined!(|filled: i32| {
        let join = inlined!(|left, right, slot, _| if (slot as i32) < filled {
            op.combine(left, right)
        } else {
            left
        });
        pairwise!(
            Layout::<O::State, THREADS, WARPS, BY_WARP>::BATCH,
            |slot| slots.get(slot),
            join
        )
    });
    if const { O::HAS_IDENTITY || O::TUNING.repeatable } {
        fold_first(i32::MAX)
    } else if layout.missing() == 0 {
        // One test for the batch is quicker than one for each slot.
        fold_first(if layout.left_to_read() > 0 {
            i32::MAX
        } else {
            0
        })
    } else {
        fold_first(layout.left_to_read())
    }
}

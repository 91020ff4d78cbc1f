//! The [rake](super::rake) for cheap operators that have a stand-in for whatever a block lacks: the
//! identity, or a repeat. So no step needs a test, and any size takes one straight line of code.
//!
//! The readers publish two halves that every thread then combines. That saves them a shuffle, or
//! lets two warps read.

use super::layout::{Layout, any_in_warp};
use super::scratch::result;
use crate::hw::{self, ALL_LANES, WARP_SIZE};
use crate::op::{Operator, States, is_cheap, neutral_for};
use crate::thread;
use crate::unroll::inlined;
use crate::value::Value;
use crate::warp::LaneSet;

type HalvesLayout<S, const THREADS: u32> = Layout<S, THREADS, 2>;

pub const fn suits<T, O: Operator<T>>() -> bool {
    is_cheap::<T, O>() && O::HAS_IDENTITY
}

#[inline(always)]
pub fn fold<T, O: Operator<T>, const THREADS: u32>(
    op: &O,
    threads: u32,
    state: O::State,
) -> O::State {
    let layout = HalvesLayout::<O::State, THREADS>::new(threads);
    let state = layout.deposit(op, state);
    let read = inlined!(|| {
        let slots = layout.read_padded_batch(op.identity());
        HalvesLayout::<O::State, THREADS>::lift_batch(&States::of(op), &slots)
    });
    gather(op, layout, state, (thread::rank(), read))
}

/// As [`fold`] of the lifted values, which have one word. The operator is repeatable.
#[inline(always)]
pub fn fold_values<T: Value, O: Operator<T>, const THREADS: u32>(
    op: &O,
    threads: u32,
    value: T,
) -> O::State {
    let layout = HalvesLayout::<T, THREADS>::new(threads);
    // SAFETY: values of one word have a slot each.
    unsafe { layout.own_slot().store(value, true) };
    // Here the readers do most of the work, and the first warps of blocks of 64 all share two of a
    // multiprocessor's four schedulers. So in about half of those blocks, the second warp reads.
    let swaps =
        threads == 2 * WARP_SIZE && thread::block_idx()[0].wrapping_mul(0x9e37_79b9) >> 31 == 1;
    let reader = thread::rank() ^ if swaps { WARP_SIZE } else { 0 };
    let read = inlined!(|| HalvesLayout::<T, THREADS>::lift_batch(op, &layout.read_any_batch()));
    gather(op, layout, op.lift(value), (reader, read))
}

/// `reader` is this thread's place among the readers, and `read` gives the state of its batch.
///
/// A block of one warp uses each thread's `state` instead, in a branch that is taken while the last
/// load is in flight.
#[inline(always)]
fn gather<S: Value, T, O: Operator<T>, const THREADS: u32>(
    op: &O,
    layout: HalvesLayout<S, THREADS>,
    state: O::State,
    (reader, read): (u32, impl FnOnce() -> O::State),
) -> O::State {
    let several_warps = layout.threads > WARP_SIZE;
    let most_readers = HalvesLayout::<S, THREADS>::MOST_READERS;
    let uses_redux =
        THREADS != 0 && O::TUNING.redux && hw::has_redux() && most_readers >= WARP_SIZE;
    let halves = !uses_redux || most_readers > WARP_SIZE;
    let reads = any_in_warp(reader < if several_warps { layout.readers() } else { 0 });
    hw::barrier();
    if reads {
        let own = read();
        let (width, half) = if uses_redux {
            (WARP_SIZE, op.redux(ALL_LANES, own))
        } else if const { THREADS == 0 } {
            LaneSet::fold_at_least(op, layout.readers().div_ceil(2), own)
        } else {
            // In small blocks, extra shuffles of two words would cost too much throughput.
            let eager = O::State::WORDS == 1 || THREADS > 128 || O::TUNING.repeatable;
            (
                most_readers / 2,
                LaneSet::full(most_readers / 2)
                    .eager_if(eager)
                    .butterfly(op, own, 1),
            )
        };
        let is_second = halves & (reader == width);
        // SAFETY: there is room for two narrow results.
        unsafe { result::<O::State>(is_second.into()).store(half, (reader == 0) | is_second) };
    }
    hw::barrier();
    // SAFETY: as above.
    let results =
        unsafe { result::<O::State>(0).load_leftovers::<O::State>(1 + usize::from(halves)) };
    let (mut first, mut second) = (results.get(0), results.get(1));
    if const { THREADS == 0 } && !several_warps {
        first = LaneSet::only_warp(layout.threads).fold_compactly(op, state);
        second = neutral_for(op, first);
    }
    if halves {
        op.combine(first, second)
    } else {
        first
    }
}

//! The block scan: every thread stores its state, one warp replaces each slot with the reduction
//! of those before it, and every thread reads its slot back.

use super::layout::{Layout, warp_is_among_first};
use super::scratch;
use crate::group::Scan;
use crate::hw::{self, WARP_SIZE};
use crate::op::{Operator, OrNone};
use crate::thread;
use crate::unroll::{inlined, pairwise, unroll};
use crate::value::Pair;
use crate::warp::LaneSet;

/// One warp holds all the slots in registers.
type ScanLayout<S, const THREADS: u32> = Layout<S, THREADS, 1>;

/// For a block of more than 32 threads.
#[inline(always)]
pub fn scan<T, O: Operator<T>, const THREADS: u32, const INCLUSIVE: bool>(
    op: &O,
    threads: u32,
    state: O::State,
) -> Scan<O::State> {
    if const { O::HAS_IDENTITY } {
        with_identity::<T, O, THREADS, INCLUSIVE>(op, threads, state)
    } else {
        with_identity::<T, _, THREADS, INCLUSIVE>(&OrNone(*op), threads, Pair(state, 1))
            .map(|state| state.0)
    }
}

#[inline(always)]
fn with_identity<T, O: Operator<T>, const THREADS: u32, const INCLUSIVE: bool>(
    op: &O,
    threads: u32,
    state: O::State,
) -> Scan<O::State> {
    let layout = ScanLayout::<O::State, THREADS>::new(threads);
    let (slot, sharers) = (layout.own_slot(), layout.sharers());
    let (mut inclusive, mut exclusive) = (state, op.identity());
    if sharers.width > 1 {
        inclusive = sharers.inclusive_prefix(op, state);
        if !INCLUSIVE {
            exclusive = sharers.state_behind(op, 1, inclusive);
        }
    }
    // SAFETY: the layout has a slot for each group of sharers.
    unsafe { slot.store(inclusive, sharers.position == sharers.count - 1) };

    let scans = warp_is_among_first(WARP_SIZE);
    hw::barrier();
    if scans {
        scan_slots(op, layout);
    }
    hw::barrier();
    // SAFETY: as above, and the total has been stored.
    let (before, total) = unsafe { (slot.load(), scratch::result::<O::State>(0).load()) };
    // The next call may write the inputs before its own first barrier.
    hw::barrier();

    let prefix = match (INCLUSIVE, ScanLayout::<O::State, THREADS>::SHARES) {
        (true, _) => op.combine(before, inclusive),
        (false, true) => op.combine(before, exclusive),
        (false, false) => before,
    };
    Scan { prefix, total }
}

/// Run by the first warp: scans the slots in place, and publishes their total.
#[inline(always)]
fn scan_slots<T, O: Operator<T>, const THREADS: u32>(
    op: &O,
    layout: ScanLayout<O::State, THREADS>,
) {
    let readers = LaneSet::full(ScanLayout::<O::State, THREADS>::MOST_READERS);
    let mut slots = layout.read_batch(op.identity());

    // The total comes first, as a tree, so that the slots' own chain overlaps with the shuffles.
    let join = inlined!(|left, right, _, _| op.combine(left, right));
    let own_total = pairwise!(
        ScanLayout::<O::State, THREADS>::BATCH,
        |slot| slots.get(slot),
        join
    );
    let before = readers.eager_exclusive_prefix(op, own_total);
    let mut within = slots.get(0);
    slots.set(0, before);
    unroll!(ScanLayout::<O::State, THREADS>::BATCH - 1, |previous| {
        let next = slots.get(previous + 1);
        slots.set(previous + 1, op.combine(before, within));
        within = op.combine(within, next);
    });
    let batch = ScanLayout::<O::State, THREADS>::batch(thread::rank());
    // SAFETY: the batch is written only if it was read, and the results have room for a state.
    unsafe {
        batch.store_some::<O::State>(
            ScanLayout::<O::State, THREADS>::BATCH,
            &slots,
            layout.left_to_read() > 0,
        );
        let is_last = thread::rank() == readers.width - 1;
        scratch::result::<O::State>(0).store(op.combine(before, own_total), is_last);
    }
}

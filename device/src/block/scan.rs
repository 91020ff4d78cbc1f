//! The block scan: every thread stores its state, one warp replaces each slot with the reduction
//! of those before it, and every thread reads its slot back.

use super::layout::Layout;
use super::scratch::{self, Run, Slots};
use crate::group::Scan;
use crate::hw::{self, ALL_LANES};
use crate::op::{Operator, OrNone};
use crate::thread;
use crate::unroll::{inlined, unroll};
use crate::value::Pair;
use crate::warp::LaneSet;

/// The scanning warp holds all of this in registers.
const ROOM: usize = 2048;

const fn layout<T, O: Operator<T>>(capacity: u32) -> Layout {
    Layout::new::<O::State>(capacity, ROOM, 1)
}

/// For a block of more than 32 threads, and more than `CAPACITY / 2`.
#[inline(always)]
pub fn scan<T, O: Operator<T>, const CAPACITY: u32, const INCLUSIVE: bool>(
    op: &O,
    size: u32,
    state: O::State,
) -> Scan<O::State> {
    if const { O::HAS_IDENTITY } {
        with_identity::<T, O, CAPACITY, INCLUSIVE>(op, size, state)
    } else {
        with_identity::<T, _, CAPACITY, INCLUSIVE>(&OrNone(*op), size, Pair(state, 1))
            .map(|state| state.0)
    }
}

#[inline(always)]
fn with_identity<T, O: Operator<T>, const CAPACITY: u32, const INCLUSIVE: bool>(
    op: &O,
    size: u32,
    state: O::State,
) -> Scan<O::State> {
    let layout = const { layout::<T, O>(CAPACITY) };
    let sharers = LaneSet::split(layout.threads_per_slot, size);
    let within = sharers.inclusive_prefix(op, state);
    layout.deposit(
        size,
        within,
        sharers.position == sharers.count - 1,
        op.identity(),
        inlined!(|slot| slot),
    );
    let within = if INCLUSIVE {
        within
    } else {
        sharers.state_behind(op, 1, within)
    };

    let scans = layout.warp_reads();
    hw::barrier();
    if scans {
        scan_slots::<T, O, CAPACITY>(op);
    }
    hw::barrier();
    // SAFETY: the slot is one of the layout's, and the results have room for one state.
    let (before, total) = unsafe {
        (
            layout
                .run(thread::rank() / layout.threads_per_slot)
                .load(true),
            Run::at::<O::State>(scratch::results(), 0).load(true),
        )
    };
    // The next call may write the inputs before its own first barrier.
    hw::barrier();
    let nothing_within = !INCLUSIVE && layout.threads_per_slot == 1;
    Scan {
        prefix: if nothing_within {
            before
        } else {
            op.combine(before, within)
        },
        total,
    }
}

/// Run by the first warp: scans the slots in place, and publishes their total.
#[inline(always)]
fn scan_slots<T, O: Operator<T>, const CAPACITY: u32>(op: &O) {
    let layout = const { layout::<T, O>(CAPACITY) };
    let count = layout.slots_per_reader;
    // SAFETY: the run is one of the layout's.
    let mut slots = unsafe { layout.own_run().load_slots::<O::State>(count, true) };
    if layout.readers < hw::WARP_SIZE {
        // The lanes that repeat a reader must have read before it writes.
        hw::sync_warp(ALL_LANES);
    }
    unroll!(
        self::layout::<T, O>(CAPACITY).slots_per_reader,
        |index| if index > 0 {
            slots.set(index, op.combine(slots.get(index - 1), slots.get(index)));
        }
    );

    let own_total = slots.get(count - 1);
    let before = LaneSet::full(layout.readers).eager_exclusive_prefix(op, own_total);
    let mut prefixes = Slots::new();
    unroll!(self::layout::<T, O>(CAPACITY).slots_per_reader, |index| {
        prefixes.set(
            index,
            if index == 0 {
                before
            } else {
                op.combine(before, slots.get(index - 1))
            },
        );
    });

    let rank = thread::rank();
    // SAFETY: the run is one of the layout's, and the results have room for one state.
    unsafe {
        layout
            .own_run()
            .store_slots::<O::State>(count, &prefixes, rank < layout.readers);
        Run::at::<O::State>(scratch::results(), 0)
            .store(op.combine(before, own_total), rank == layout.readers - 1);
    }
}

//! The block scan: every thread stores its state, one warp replaces each slot with the reduction
//! of those before it, and every thread reads its slot back.

use super::layout::{Layout, warp_is_among_first};
use super::scratch::{self, CHUNK_BYTES, Run, slot_bytes};
use super::size::Size;
use crate::group::Scan;
use crate::hw::{self, ALL_LANES, WARP_SIZE};
use crate::op::{Operator, OrNone};
use crate::thread;
use crate::unroll::{inlined, unroll};
use crate::value::Pair;
use crate::warp::LaneSet;

/// The scanning warp holds all the slots in registers.
type ScanLayout<S, const THREADS: u32> = Layout<S, THREADS, 2048>;

/// For a block of more than 32 threads.
#[inline(always)]
pub fn scan<T, O: Operator<T>, const THREADS: u32, const INCLUSIVE: bool>(
    op: &O,
    size: Size,
    state: O::State,
) -> Scan<O::State> {
    if const { O::HAS_IDENTITY } {
        with_identity::<T, O, THREADS, INCLUSIVE>(op, size, state)
    } else {
        with_identity::<T, _, THREADS, INCLUSIVE>(&OrNone(*op), size, Pair(state, 1))
            .map(|state| state.0)
    }
}

#[inline(always)]
fn with_identity<T, O: Operator<T>, const THREADS: u32, const INCLUSIVE: bool>(
    op: &O,
    size: Size,
    state: O::State,
) -> Scan<O::State> {
    let layout = ScanLayout::<O::State, THREADS>::new(size, false);
    let sharers = LaneSet::split(layout.threads_per_slot(), size.threads);
    let within = sharers.inclusive_prefix(op, state);
    layout.deposit(
        within,
        sharers.position == sharers.count - 1,
        op.identity(),
        inlined!(|slot| slot),
    );
    let alone = layout.threads_per_slot() == 1;
    let within = if INCLUSIVE || alone {
        within
    } else {
        sharers.state_behind(op, 1, within)
    };

    let scans = warp_is_among_first(WARP_SIZE);
    hw::barrier();
    if scans {
        scan_slots(op, layout);
    }
    hw::barrier();
    // SAFETY: the slot is one of the layout's, and the results have room for one state.
    let (before, total) = unsafe {
        (
            layout.run(layout.own_slot()).load(true),
            Run::at::<O::State>(scratch::results(), 0).load(true),
        )
    };
    // The next call may write the inputs before its own first barrier.
    hw::barrier();

    Scan {
        prefix: if alone && !INCLUSIVE {
            before
        } else {
            op.combine(before, within)
        },
        total,
    }
}

/// Run by the first warp: scans the slots in place, and publishes their total.
#[inline(always)]
fn scan_slots<T, O: Operator<T>, const THREADS: u32>(
    op: &O,
    layout: ScanLayout<O::State, THREADS>,
) {
    let (rank, run) = (thread::rank(), layout.run(layout.first_to_read()));
    let longest = const { ScanLayout::<O::State, THREADS>::longest_run(false) };
    let in_run = inlined!(|slot: usize| {
        let per_chunk = CHUNK_BYTES.div_ceil(slot_bytes::<O::State>());
        slot < per_chunk || ((slot / per_chunk * per_chunk) as u32) < layout.slots_per_reader()
    });
    // SAFETY: what is loaded lies in one of the layout's runs.
    let mut slots = unsafe { run.load_some::<O::State>(longest, in_run) };
    if layout.readers() < WARP_SIZE {
        // The lanes that repeat a reader must have read before it writes.
        hw::sync_warp(ALL_LANES);
    }
    let mut own_total = slots.get(0);
    unroll!(
        ScanLayout::<O::State, THREADS>::longest_run(false),
        |slot| if slot > 0 && in_run(slot) {
            let next = slots.get(slot);
            slots.set(slot, own_total);
            own_total = op.combine(own_total, next);
        }
    );

    let before = LaneSet::full(layout.readers()).eager_exclusive_prefix(op, own_total);
    slots.set(0, before);
    unroll!(
        ScanLayout::<O::State, THREADS>::longest_run(false),
        |slot| if slot > 0 && in_run(slot) {
            slots.set(slot, op.combine(before, slots.get(slot)));
        }
    );
    // SAFETY: what is stored lies in one of the layout's runs, and the results have room for a state.
    unsafe {
        run.store_some::<O::State>(
            longest,
            &slots,
            inlined!(|slot| in_run(slot) & (rank < layout.readers())),
        );
        Run::at::<O::State>(scratch::results(), 0)
            .store(op.combine(before, own_total), rank == layout.readers() - 1);
    }
}

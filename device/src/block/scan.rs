//! The block scan: every thread stores its state, and a few warps cut the slots into segments and
//! scan those in place. Every thread then reads its slot back, and the totals of the segments.

use super::layout::{Layout, warp_is_among_first};
use super::scratch::{Slots, result};
use crate::group::Scan;
use crate::hw::{self, WARP_SIZE};
use crate::op::{Operator, OrNone, is_cheap};
use crate::thread;
use crate::unroll::{inlined, pairwise, unroll};
use crate::value::{Pair, select};
use crate::warp::LaneSet;

type ScanLayout<S, const THREADS: u32> = Layout<S, THREADS, 4>;

#[inline(always)]
pub fn scan<T, O: Operator<T>, const THREADS: u32, const INCLUSIVE: bool>(
    op: &O,
    threads: u32,
    state: O::State,
) -> Scan<O::State> {
    if const { O::HAS_IDENTITY } {
        Scanner::<T, O, THREADS>::new(*op, threads).scan::<INCLUSIVE>(state)
    } else {
        let scanner = Scanner::<T, _, THREADS>::new(OrNone(*op), threads);
        scanner
            .scan::<INCLUSIVE>(Pair(state, 1))
            .map(|state| state.0)
    }
}

/// For an operator with an identity.
struct Scanner<T, O: Operator<T>, const THREADS: u32> {
    op: O,
    layout: ScanLayout<O::State, THREADS>,
}

impl<T, O: Operator<T>, const THREADS: u32> Scanner<T, O, THREADS> {
    const BATCH: usize = ScanLayout::<O::State, THREADS>::BATCH;
    /// The readers of one segment. Half a warp needs fewer shuffles, and leaves every thread more to do.
    const CREW: u32 = if is_cheap::<T, O>() {
        WARP_SIZE / 2
    } else {
        WARP_SIZE
    };
    const SEGMENT_SLOTS: u32 = Self::CREW * Self::BATCH as u32;
    const MOST_SEGMENTS: usize =
        ScanLayout::<O::State, THREADS>::MOST_READERS.div_ceil(Self::CREW) as usize;
    /// Those whose totals are always loaded: where the size is chosen at launch, the first warp's.
    const FIRST_SEGMENTS: usize = if THREADS == 0 {
        (WARP_SIZE / Self::CREW) as usize
    } else {
        Self::MOST_SEGMENTS
    };

    #[inline(always)]
    fn new(op: O, threads: u32) -> Self {
        Self {
            op,
            layout: Layout::new(threads),
        }
    }

    #[inline(always)]
    fn scan<const INCLUSIVE: bool>(&self, state: O::State) -> Scan<O::State> {
        let (op, layout) = (&self.op, self.layout);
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

        let scans = warp_is_among_first(layout.readers());
        hw::barrier();
        if scans {
            self.scan_segment();
        }
        hw::barrier();
        // SAFETY: there is room for the total of each segment.
        let load_totals =
            inlined!(|count| unsafe { result::<O::State>(0).load_leftovers::<O::State>(count) });
        // SAFETY: the slot is this thread's, as above.
        let (mut before, mut totals) = (unsafe { slot.load() }, load_totals(Self::FIRST_SEGMENTS));
        // The next call may write the inputs before its own first barrier.
        hw::barrier();

        let (own, filled) = (layout.own_index(), layout.filled());
        let is_large =
            const { Self::MOST_SEGMENTS > Self::FIRST_SEGMENTS } && layout.readers() > WARP_SIZE;
        // The branch is taken while those loads are in flight, so long as it has no other arm.
        if is_large {
            let bounds = [hw::afresh(own), hw::afresh(filled)];
            let joined = self.join_segments(
                Self::MOST_SEGMENTS,
                &load_totals(Self::MOST_SEGMENTS),
                bounds,
                before,
            );
            before = joined.prefix;
            unroll!(Self::FIRST_SEGMENTS, |index| totals.set(
                index,
                if index == 0 {
                    joined.total
                } else {
                    op.identity()
                }
            ));
        }
        let within = match (INCLUSIVE, ScanLayout::<O::State, THREADS>::SHARES) {
            (true, _) => op.combine(before, inclusive),
            (false, true) => op.combine(before, exclusive),
            (false, false) => before,
        };
        self.join_segments(
            Self::FIRST_SEGMENTS,
            &totals,
            [if is_large { 0 } else { own }, filled],
            within,
        )
    }

    /// Run by the reading warps: replaces each slot with the reduction of those before it in its
    /// segment, and publishes the segment's total.
    #[inline(always)]
    fn scan_segment(&self) {
        let (op, layout, rank) = (&self.op, self.layout, thread::rank());
        let batch = ScanLayout::<O::State, THREADS>::batch(rank);
        // SAFETY: each lane of a reading warp has room for a batch.
        let mut slots = unsafe { batch.load_leftovers::<O::State>(Self::BATCH) };
        // The branch is taken while the loads are in flight.
        if !layout
            .filled()
            .is_multiple_of(WARP_SIZE * Self::BATCH as u32)
        {
            let filled = hw::afresh(layout.filled_from(rank) as u32) as i32;
            unroll!(Self::BATCH, |slot| slots.set(
                slot,
                select((slot as i32) < filled, slots.get(slot), op.identity())
            ));
        }

        // The total comes first, as a tree, so that the slots' own chain overlaps with the shuffles.
        let join = inlined!(|left, right, _, _| op.combine(left, right));
        let own_total = pairwise!(Self::BATCH, |slot| slots.get(slot), join);
        let crew = LaneSet::full(Self::CREW).afresh();
        let before = if const { Self::CREW < WARP_SIZE } {
            crew.eager_exclusive_prefix(op, own_total)
        } else {
            crew.state_behind(op, 1, crew.inclusive_prefix(op, own_total))
        };
        let mut within = slots.get(0);
        slots.set(0, before);
        unroll!(Self::BATCH - 1, |previous| {
            let next = slots.get(previous + 1);
            slots.set(previous + 1, op.combine(before, within));
            within = op.combine(within, next);
        });
        let is_last = rank == (rank | (Self::CREW - 1)).min(layout.readers() - 1);
        // SAFETY: as above, and there is room for the total of each segment.
        unsafe {
            batch.store_some::<O::State>(Self::BATCH, &slots, true);
            result::<O::State>(rank / Self::CREW).store(op.combine(before, own_total), is_last);
        }
    }

    /// Turns a prefix `within` the segment of the slot `own` into one within the block. Of the first
    /// `count` totals, only those of segments with filled slots mean anything.
    #[inline(always)]
    fn join_segments(
        &self,
        count: usize,
        totals: &Slots,
        [own, filled]: [u32; 2],
        within: O::State,
    ) -> Scan<O::State> {
        if count == 1 {
            return Scan {
                prefix: within,
                total: totals.get(0),
            };
        }
        let op = &self.op;
        let (mut before, mut total) = (op.identity(), totals.get(0));
        unroll!(
            Self::MOST_SEGMENTS - 1,
            |previous| if previous + 1 < count {
                let start = (previous as u32 + 1) * Self::SEGMENT_SLOTS;
                before = select(own >= start, total, before);
                total = op.combine(
                    total,
                    select(filled > start, totals.get(previous + 1), op.identity()),
                );
            }
        );
        Scan {
            prefix: op.combine(before, within),
            total,
        }
    }
}

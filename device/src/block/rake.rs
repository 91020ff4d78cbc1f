//! The block reduction with the most throughput: every thread stores its state, one or two warps
//! fold the lot with 16-byte loads, and every thread reads what they publish.
//!
//! States are always paired as a balanced tree in thread order.

use super::layout::{Layout, warp_is_among_first};
use super::scratch::{self, CHUNK_BYTES, PLANE_BYTES, Run, Slots, slot_bytes};
use super::size::Size;
use crate::hw::{self, WARP_SIZE};
use crate::op::{Operator, is_cheap};
use crate::thread;
use crate::unroll::{inlined, larger, pairwise, smaller};
use crate::value::{Many, array_of};
use crate::warp::{LaneSet, scatter};
use core::marker::PhantomData;

pub const BOTH_PLANES: usize = 2 * PLANE_BYTES;

/// A reader has this much in registers at a time, which leaves a kernel within the 32 registers
/// that a full chip allows.
const BATCH_BYTES: usize = 4 * CHUNK_BYTES;

/// For a block of more than 32 threads, in `ROOM` bytes, read by at most
/// `WARPS` warps.
pub struct Rake<
    'a,
    T,
    O: Operator<T>,
    const THREADS: u32,
    const ROOM: usize = BOTH_PLANES,
    const WARPS: u32 = 2,
> {
    op: &'a O,
    size: Size,
    layout: Layout<O::State, THREADS, ROOM>,
    input: PhantomData<fn(T)>,
}

impl<'a, T, O: Operator<T>, const THREADS: u32, const ROOM: usize, const WARPS: u32>
    Rake<'a, T, O, THREADS, ROOM, WARPS>
{
    /// Publishing two halves saves the readers a shuffle, or lets two warps read, but every thread
    /// must then combine them.
    const MAY_HALVE: bool = WARPS == 2 && is_cheap::<T, O>() && O::HAS_IDENTITY;
    const LONGEST_RUN: usize = Layout::<O::State, THREADS, ROOM>::longest_run(Self::MAY_HALVE);
    const BATCH: usize = smaller(
        Self::LONGEST_RUN,
        larger(BATCH_BYTES / slot_bytes::<O::State>(), 1),
    );

    #[inline(always)]
    pub fn new(op: &'a O, size: Size) -> Self {
        Self {
            op,
            size,
            layout: Layout::new(size, Self::MAY_HALVE),
            input: PhantomData,
        }
    }

    #[inline(always)]
    pub fn fold(&self, state: O::State) -> O::State {
        let uses_redux = O::TUNING.redux && hw::has_redux();
        let in_halves = Self::MAY_HALVE && (!uses_redux || self.layout.readers() > WARP_SIZE);
        let width = if uses_redux && self.layout.readers() >= WARP_SIZE {
            WARP_SIZE
        } else {
            self.layout.readers() >> u32::from(in_halves)
        };
        self.deposit(state);
        self.publish(width);
        if in_halves {
            let halves = self.published(2);
            self.op.combine(halves.get(0), halves.get(1))
        } else {
            self.published(1).get(0)
        }
    }

    /// As [`Rake::fold`], for thread 0 alone. The other warps go on as soon as the slots are read.
    #[inline(always)]
    pub fn fold_to_first(&self, mut state: O::State) -> O::State {
        const { assert!(WARPS == 1) };
        self.deposit(state);
        let reads = warp_is_among_first(WARP_SIZE);
        hw::barrier();
        if reads {
            state = self.fold_own_run();
        }
        hw::barrier();
        if reads {
            state = self
                .readers(self.layout.readers())
                .fold_to_first(self.op, state);
        }
        state
    }

    /// Element by element, where the block's size is a multiple of `N` rounded up to a power of
    /// two. Each thread stores one element, and each element has its own readers.
    #[inline(always)]
    pub fn fold_scattered<const N: usize>(&self, states: Many<O::State, N>) -> Many<O::State, N> {
        let spread = N.next_power_of_two() as u32;
        let own = scatter(LaneSet::full(spread), self.op, states);
        let by_element =
            inlined!(|rank| rank % spread * (self.layout.slots() / spread) + rank / spread);
        self.layout
            .deposit(own, true, self.op.identity(), by_element);
        self.publish(self.layout.readers() / spread);
        let results = self.published(spread as usize);
        Many(array_of(inlined!(|index| results.get(index))))
    }

    #[inline(always)]
    fn deposit(&self, mut state: O::State) {
        let sharers = LaneSet::split(self.layout.threads_per_slot(), self.size.threads);
        if const { ROOM == 0 } {
            state = sharers.fold_to_first(self.op, state);
        } else if const { Layout::<O::State, THREADS, ROOM>::SHARES } {
            state = sharers.tree(self.op, state);
        }
        // Without an identity the filler is never combined, but the wide loads do read it.
        let filler = if O::HAS_IDENTITY {
            self.op.identity()
        } else {
            state
        };
        self.layout
            .deposit(state, sharers.position == 0, filler, inlined!(|slot| slot));
    }

    /// Each `width` readers fold their slots to one result.
    #[inline(always)]
    fn publish(&self, width: u32) {
        let reads = warp_is_among_first(self.layout.readers());
        hw::barrier();
        if reads {
            let (rank, readers) = (thread::rank(), self.readers(width));
            let state = readers.fold_to_first(self.op, self.fold_own_run());
            let result = Run::at::<O::State>(scratch::results(), rank >> width.trailing_zeros());
            // SAFETY: there are at most two results of the widest state, or 16 of two words.
            unsafe {
                result.store(
                    state,
                    (readers.position == 0) & (rank < self.layout.readers()),
                )
            };
        }
        hw::barrier();
    }

    #[inline(always)]
    fn published(&self, count: usize) -> Slots {
        // SAFETY: that many results have been stored there.
        unsafe { Run::at::<O::State>(scratch::results(), 0).load_all::<O::State>(count) }
    }

    /// Whether every slot is to be combined. Fillers are harmless if they are the identity.
    #[inline(always)]
    fn all_slots_count(&self) -> bool {
        O::HAS_IDENTITY || self.size.fills_capacity
    }

    #[inline(always)]
    fn readers(&self, width: u32) -> LaneSet {
        let readers = LaneSet::full(width).eager();
        if self.all_slots_count() {
            readers
        } else {
            readers.first(self.layout.readers_of(self.layout.filled()))
        }
    }

    #[inline(always)]
    fn fold_own_run(&self) -> O::State {
        let (first, length) = (self.layout.first_to_read(), self.layout.slots_per_reader());
        let run = self.layout.run(first);
        let filled = self.layout.filled().saturating_sub(first);
        // Up to a chunk is always there. Beyond that every lane decides alike, on the run's length.
        let in_run =
            inlined!(|slot: usize| slot * slot_bytes::<O::State>() < CHUNK_BYTES
                || (slot as u32) < length);
        let join = inlined!(|left, right, slot: usize| {
            if self.all_slots_count() || (slot as u32) < filled {
                self.op.combine(left, right)
            } else {
                left
            }
        });
        let fold_batch = inlined!(|start: usize| {
            // SAFETY: what is loaded lies in one of the layout's runs.
            let slots = unsafe {
                run.skip::<O::State>(start)
                    .load_some::<O::State>(Self::BATCH, inlined!(|slot| start > 0 || in_run(slot)))
            };
            pairwise!(
                Self::BATCH,
                |slot| slots.get(slot),
                inlined!(|left, right, slot, _| join(left, right, start + slot)),
                if inlined!(|slot| start > 0 || in_run(slot))
            )
        });
        // A vote that ptxas cannot see through keeps it from loading all batches at once.
        pairwise!(
            Self::LONGEST_RUN / Self::BATCH,
            |batch| fold_batch(batch * Self::BATCH),
            inlined!(|left, right, batch, _| join(left, right, batch * Self::BATCH)),
            if inlined!(|batch| warp_is_among_first(if in_run(batch * Self::BATCH) { 2 * WARP_SIZE } else { 0 }))
        )
    }
}

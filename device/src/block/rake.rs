//! The block reduction with the most throughput: every thread stores its state, one or two warps
//! fold the lot with 16-byte loads, and every thread reads what they publish.
//!
//! States are always paired as a balanced tree in thread order.

use super::layout::Layout;
use super::scratch::{self, PLANE_BYTES, Run, Slots};
use crate::hw::{self, WARP_SIZE};
use crate::op::{Operator, is_cheap};
use crate::thread;
use crate::unroll::{inlined, pairwise};
use crate::value::{Many, array_of};
use crate::warp::{LaneSet, scatter};
use core::marker::PhantomData;

pub const BOTH_PLANES: usize = 2 * PLANE_BYTES;

/// For blocks of more than 32 threads, in `ROOM` bytes, read by at most `WARPS` warps.
///
/// With no room, each warp reduces to one slot first, and any size up to `CAPACITY` will do.
/// Otherwise the size must be more than half of it.
pub struct Rake<
    'a,
    T,
    O,
    const CAPACITY: u32,
    const ROOM: usize = BOTH_PLANES,
    const WARPS: u32 = 2,
> {
    op: &'a O,
    size: u32,
    input: PhantomData<fn(T)>,
}

impl<'a, T, O: Operator<T>, const CAPACITY: u32, const ROOM: usize, const WARPS: u32>
    Rake<'a, T, O, CAPACITY, ROOM, WARPS>
{
    /// A second reading warp shortens the fold, but every thread must then combine two results.
    const LAYOUT: Layout = {
        let large = Layout::new::<O::State>(CAPACITY, ROOM, 1).bytes() >= PLANE_BYTES;
        Layout::new::<O::State>(
            CAPACITY,
            ROOM,
            if large && is_cheap::<T, O>() && O::HAS_IDENTITY {
                WARPS
            } else {
                1
            },
        )
    };

    #[inline(always)]
    pub fn new(op: &'a O, size: u32) -> Self {
        Self {
            op,
            size,
            input: PhantomData,
        }
    }

    #[inline(always)]
    pub fn fold(&self, state: O::State) -> O::State {
        let readers = Self::LAYOUT.readers;
        // Leaving the last level to every thread is quicker than another shuffle.
        let uses_redux = O::TUNING.redux && readers == WARP_SIZE && hw::has_redux();
        let in_halves =
            readers > WARP_SIZE || (is_cheap::<T, O>() && O::HAS_IDENTITY && !uses_redux);
        self.deposit(state);
        if in_halves {
            let halves = self.exchange(2);
            self.op.combine(halves.get(0), halves.get(1))
        } else {
            self.exchange(1).get(0)
        }
    }

    /// As [`Rake::fold`], for thread 0 alone. The other warps go on as soon as the slots are read.
    #[inline(always)]
    pub fn fold_to_first(&self, mut state: O::State) -> O::State {
        const { assert!(WARPS == 1) };
        self.deposit(state);
        let reads = Self::LAYOUT.warp_reads();
        hw::barrier();
        if reads {
            state = self.fold_own_run();
        }
        hw::barrier();
        if reads {
            state = self.readers(1).fold_to_first(self.op, state);
        }
        state
    }

    /// Element by element, where the block's size is a multiple of `N` rounded up to a power of
    /// two. Each thread stores one element, and each element has its own readers.
    #[inline(always)]
    pub fn fold_scattered<const N: usize>(&self, states: Many<O::State, N>) -> Many<O::State, N> {
        let spread = N.next_power_of_two() as u32;
        let own = scatter(LaneSet::full(spread), self.op, states);
        let by_element = inlined!(|rank| rank % spread * (CAPACITY / spread) + rank / spread);
        Self::LAYOUT.deposit(self.size, own, true, self.op.identity(), by_element);
        let results = self.exchange(spread);
        Many(array_of(inlined!(|index| results.get(index))))
    }

    #[inline(always)]
    fn deposit(&self, mut state: O::State) {
        let sharers = LaneSet::split(Self::LAYOUT.threads_per_slot, self.size);
        if const { Self::LAYOUT.threads_per_slot > 1 } {
            state = sharers.fold_to_first(self.op, state);
        }
        // Without an identity the filler is never combined, but the wide loads do read it.
        let filler = if O::HAS_IDENTITY {
            self.op.identity()
        } else {
            state
        };
        Self::LAYOUT.deposit(
            self.size,
            state,
            sharers.position == 0,
            filler,
            inlined!(|slot| slot),
        );
    }

    /// Folds the slots in `segments` equal parts, and gives every thread the results.
    #[inline(always)]
    fn exchange(&self, segments: u32) -> Slots {
        let reads = Self::LAYOUT.warp_reads();
        hw::barrier();
        if reads {
            let (rank, readers) = (thread::rank(), self.readers(segments));
            let state = readers.fold_to_first(self.op, self.fold_own_run());
            let segment = rank / (Self::LAYOUT.readers / segments);
            // SAFETY: there are at most two segments of the widest state, or 16 of two words.
            unsafe {
                Run::at::<O::State>(scratch::results(), segment)
                    .store(state, readers.position == 0 && segment < segments)
            };
        }
        hw::barrier();
        // SAFETY: as above.
        unsafe {
            Run::at::<O::State>(scratch::results(), 0)
                .load_slots::<O::State>(segments as usize, true)
        }
    }

    /// The number of slots to combine. Fillers are harmless if they are the identity.
    #[inline(always)]
    fn live_slots(&self) -> u32 {
        if O::HAS_IDENTITY {
            Self::LAYOUT.slots
        } else {
            Self::LAYOUT.filled(self.size)
        }
    }

    #[inline(always)]
    fn readers(&self, segments: u32) -> LaneSet {
        let live = self
            .live_slots()
            .div_ceil(Self::LAYOUT.slots_per_reader as u32);
        LaneSet::full(Self::LAYOUT.readers / segments)
            .first(live / segments)
            .eager()
    }

    #[inline(always)]
    fn fold_own_run(&self) -> O::State {
        let count = Self::LAYOUT.slots_per_reader;
        let first = thread::rank() % Self::LAYOUT.readers * count as u32;
        // SAFETY: the run is one of the layout's.
        let slots = unsafe { Self::LAYOUT.own_run().load_slots::<O::State>(count, true) };
        pairwise!(
            Self::LAYOUT.slots_per_reader,
            |index| slots.get(index),
            inlined!(|left, right, index, _| {
                let live = self.live_slots() == Self::LAYOUT.slots
                    || first + (index as u32) < self.live_slots();
                if live {
                    self.op.combine(left, right)
                } else {
                    left
                }
            })
        )
    }
}

//! A block of several warps as a team, and the choice between its two algorithms.

use super::partials::{self, Buffers};
use super::rake::Rake;
use super::size::{Size, most_threads};
use crate::hw::{self, ALL_LANES, WARP_SIZE};
use crate::op::{Each, Operator, Team};
use crate::unroll::inlined;
use crate::value::{Many, Value};
use crate::warp::LaneSet;

/// A block of more than 32 threads.
pub struct Warps<'a, B, const THREADS: u32> {
    pub size: Size,
    pub buffers: &'a B,
}

impl<B, const THREADS: u32> Clone for Warps<'_, B, THREADS> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<B, const THREADS: u32> Copy for Warps<'_, B, THREADS> {}

impl<B: Buffers, const THREADS: u32> Warps<'_, B, THREADS> {
    /// The largest block that runs `redux` first.
    const fn redux_first_up_to<T, O: Operator<T>>() -> u32 {
        if !O::TUNING.redux || O::State::WORDS > partials::MAX_WORDS {
            0
        } else if B::ALTERNATE && O::State::WORDS == 1 {
            // Without the extra barrier it has the most throughput too.
            1024
        } else {
            O::TUNING.redux_first_up_to
        }
    }

    /// The size of a block that does not run `redux` first.
    #[inline(always)]
    pub fn size_to_rake<T, O: Operator<T>>(self) -> Size {
        self.size.above(if hw::has_redux() {
            Self::redux_first_up_to::<T, O>()
        } else {
            0
        })
    }
}

impl<B: Buffers, const THREADS: u32> Team for Warps<'_, B, THREADS> {
    const CAPACITY: u32 = most_threads(THREADS);

    #[inline(always)]
    fn size(self) -> u32 {
        self.size.threads
    }

    #[inline(always)]
    fn balanced(self) -> Option<Self> {
        let mut balanced = self;
        balanced.size.fills_capacity = true;
        self.size.threads.is_power_of_two().then_some(balanced)
    }

    #[inline(always)]
    fn starts_with_redux<T, O: Operator<T>>(self) -> Option<u32> {
        let up_to = const { Self::redux_first_up_to::<T, O>() };
        let fits = up_to >= most_threads(THREADS) || self.size.threads <= up_to;
        (up_to > 0 && fits && hw::has_redux()).then_some(up_to.min(self.size.most_capacity))
    }

    #[inline(always)]
    fn fold_redux_first<T, O: Operator<T>>(
        self,
        op: &O,
        state: O::State,
        capacity: u32,
    ) -> O::State {
        let partial = op.redux(ALL_LANES, state);
        partials::combine(
            op,
            self.size.threads,
            capacity,
            self.buffers,
            partial,
            inlined!(|partial, _| partial),
        )
    }

    #[inline(always)]
    fn fold<T, O: Operator<T>>(self, op: &O, state: O::State) -> O::State {
        if const { Self::redux_first_up_to::<T, O>() > 0 }
            && let Some(capacity) = self.starts_with_redux::<T, O>()
        {
            return self.fold_redux_first(op, state, capacity);
        }
        Rake::<T, O, THREADS>::new(op, self.size_to_rake::<T, O>()).fold(state)
    }

    #[inline(always)]
    fn fold_scattered<T: Copy, O: Operator<T, Output: Copy>, const N: usize>(
        self,
        op: &O,
        states: Many<O::State, N>,
    ) -> Option<Many<O::State, N>> {
        Some(
            if self
                .size
                .threads
                .is_multiple_of(N.next_power_of_two() as u32)
            {
                Rake::<T, O, THREADS>::new(op, self.size).fold_scattered(states)
            } else {
                by_warps::<[T; N], _>(&Each(*op), self.size.threads, states)
            },
        )
    }
}

/// Each warp reduces to one slot, and one warp reduces the slots.
#[inline(always)]
fn by_warps<T, O: Operator<T>>(op: &O, threads: u32, state: O::State) -> O::State {
    Rake::<T, O, 1024, 0, 1>::new(op, Size::launched(threads).above(512)).fold(state)
}

/// Combines one state from each thread of a block of any size, in few registers and little code.
/// For callers whose time goes elsewhere.
#[inline(always)]
pub fn combine_compactly<T, O: Operator<T>>(op: &O, threads: u32, state: O::State) -> O::State {
    if threads > WARP_SIZE {
        by_warps(op, threads, state)
    } else {
        op.combine_across(LaneSet::split(WARP_SIZE, threads), state)
    }
}

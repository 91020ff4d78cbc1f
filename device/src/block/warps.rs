//! A block as a team, and the choice between its algorithms.

use super::partials::{self, Buffers};
use super::rake::{Rake, folds_in_halves};
use super::{columns, most_threads};
use crate::hw::{self, ALL_LANES, WARP_SIZE};
use crate::op::{Operator, Team};
use crate::unroll::inlined;
use crate::value::{Many, Value};
use crate::warp::LaneSet;

/// A block that has, or may have, more than 32 threads.
pub struct Warps<'a, B, const THREADS: u32> {
    pub threads: u32,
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
        } else if THREADS == 0 {
            O::TUNING.redux_first_up_to.any_size
        } else {
            O::TUNING.redux_first_up_to.known_size
        }
    }

    #[inline(always)]
    fn only_warp(self) -> Option<LaneSet> {
        (self.threads <= WARP_SIZE).then_some(LaneSet::only_warp(self.threads))
    }
}

impl<B: Buffers, const THREADS: u32> Team for Warps<'_, B, THREADS> {
    const CAPACITY: u32 = most_threads(THREADS);

    #[inline(always)]
    fn size(self) -> u32 {
        self.threads
    }

    #[inline(always)]
    fn balanced(self) -> Option<Self> {
        THREADS.is_power_of_two().then_some(self)
    }

    #[inline(always)]
    fn starts_with_redux<T, O: Operator<T>>(self) -> Option<u32> {
        let up_to = const { Self::redux_first_up_to::<T, O>() };
        let fits = up_to >= most_threads(THREADS) || self.threads <= up_to;
        let capacity = up_to.min(most_threads(THREADS).next_power_of_two());
        (up_to > 0 && fits && hw::has_redux()).then_some(capacity)
    }

    #[inline(always)]
    fn fold_redux_first<T, O: Operator<T>>(
        self,
        op: &O,
        state: O::State,
        capacity: u32,
    ) -> O::State {
        let (partial, view) = (op.redux(ALL_LANES, state), inlined!(|partial, _| partial));
        partials::combine(op, self.threads, capacity, self.buffers, partial, view)
    }

    #[inline(always)]
    fn fold<T, O: Operator<T>>(self, op: &O, state: O::State) -> O::State {
        if const { Self::redux_first_up_to::<T, O>() > 0 }
            && let Some(capacity) = self.starts_with_redux::<T, O>()
        {
            return self.fold_redux_first(op, state, capacity);
        }
        let rake = Rake::<T, O, THREADS>::new(op, self.threads);
        if const { folds_in_halves::<T, O>() } {
            rake.fold_in_halves(state)
        } else if const { THREADS == 0 }
            && let Some(warp) = self.only_warp()
        {
            warp.fold_compactly(op, state)
        } else {
            rake.fold(state)
        }
    }

    #[inline(always)]
    fn fold_scattered<T: Copy, O: Operator<T, Output: Copy>, const N: usize>(
        self,
        op: &O,
        states: Many<O::State, N>,
    ) -> Option<Many<O::State, N>> {
        if const { N * O::State::WORDS <= 2 } {
            return None;
        }
        if const { THREADS == 0 }
            && let Some(warp) = self.only_warp()
        {
            return Some(warp.fold_compactly::<[T; N], _>(&crate::Each(*op), states));
        }
        Some(columns::fold::<T, O, N, THREADS>(op, self.threads, states))
    }
}

/// Combines one state from each thread of a block of any size, in few registers and little code:
/// each warp reduces to one slot, and one warp reduces the slots.
#[inline(always)]
pub fn combine_compactly<T, O: Operator<T>>(op: &O, threads: u32, state: O::State) -> O::State {
    if threads > WARP_SIZE {
        Rake::<T, O, 0, true>::new(op, threads).fold(state)
    } else {
        LaneSet::only_warp(threads).fold_compactly(op, state)
    }
}

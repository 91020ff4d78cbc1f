//! A block as a team, and the choice between its algorithms.

use super::partials::{self, Buffers};
use super::{columns, most_threads, rake, relay};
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
    /// The largest block in which every warp combines the warps' results.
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

    const fn relays<T, O: Operator<T>>() -> bool {
        THREADS == 0 && O::TUNING.redux && O::State::WORDS <= partials::MAX_WORDS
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
    fn is_balanced(self) -> bool {
        self.threads.is_power_of_two()
    }

    #[inline(always)]
    fn fold_by_redux<T, K, O: Operator<T> + Operator<K>>(
        self,
        op: &O,
        key: <O as Operator<K>>::State,
    ) -> Option<<O as Operator<K>>::State> {
        let up_to = const { Self::redux_first_up_to::<T, O>() };
        if const { Self::redux_first_up_to::<T, O>() > 0 }
            && hw::has_redux()
            && (up_to == 1024 || self.threads <= up_to)
        {
            let capacity = up_to.min(most_threads(THREADS).next_power_of_two());
            let (partial, view) = (
                Operator::<K>::redux(op, ALL_LANES, key),
                inlined!(|partial, _| partial),
            );
            Some(partials::combine::<K, O>(
                op,
                self.threads,
                capacity,
                self.buffers,
                partial,
                view,
            ))
        } else if const { Self::relays::<T, O>() } && hw::has_redux() {
            Some(relay::fold::<K, O>(op, self.threads, key))
        } else {
            None
        }
    }

    #[inline(always)]
    fn fold<T, O: Operator<T>>(self, op: &O, state: O::State) -> O::State {
        if let Some(total) = self.fold_by_redux::<T, T, O>(op, state) {
            total
        } else if const { rake::folds_in_halves::<T, O>() } {
            rake::fold_in_halves::<T, O, THREADS>(op, self.threads, state)
        } else if const { THREADS == 0 }
            && let Some(warp) = self.only_warp()
        {
            warp.fold_compactly(op, state)
        } else {
            rake::fold::<T, O, THREADS, false>(op, self.threads, state)
        }
    }

    #[inline(always)]
    fn fold_sparingly<T, O: Operator<T>>(self, op: &O, state: O::State) -> O::State {
        if const { THREADS == 0 } {
            combine_compactly(op, self.threads, state)
        } else {
            self.fold(op, state)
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
    if const { O::TUNING.redux && O::State::WORDS <= partials::MAX_WORDS } && hw::has_redux() {
        relay::fold(op, threads, state)
    } else if threads > WARP_SIZE {
        rake::fold::<T, O, 0, true>(op, threads, state)
    } else {
        LaneSet::only_warp(threads).fold_compactly(op, state)
    }
}

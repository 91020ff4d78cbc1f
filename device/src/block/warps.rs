//! A block as a team, and the choice between its algorithms.

use super::partials::{self, Buffers};
use super::{columns, contest, halves, most_threads, rake, relay, tally};
use crate::hw::{self, ALL_LANES, Redux, WARP_SIZE};
use crate::op::{Operator, Team};
use crate::unroll::inlined;
use crate::value::{Many, Value, from_words};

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

/// What follows a `redux.sync` in every warp.
#[derive(Clone, Copy)]
enum Exchange {
    Partials,
    Contest,
    Tally,
    Relay,
}

impl<B: Buffers, const THREADS: u32> Warps<'_, B, THREADS> {
    /// `None` where it is better to leave all the work to the readers of a rake.
    const fn exchange<T, O: Operator<T>>() -> Option<Exchange> {
        let (tuning, words) = (O::TUNING, O::State::WORDS);
        // The words that an atomic covers.
        let atomic = match tuning.atomic {
            Some(atomic) => atomic.words,
            None => 0,
        };
        let is_small = THREADS != 0 && THREADS <= tuning.partials_up_to;
        if !tuning.redux || words > partials::MAX_WORDS {
            None
        } else if B::ALTERNATE && (is_small || (words == 1 && THREADS > 256)) {
            // With one barrier it has the most throughput too, unless each thread folds eight.
            Some(Exchange::Partials)
        } else if atomic == words && !is_small && THREADS <= tuning.tally_up_to {
            Some(Exchange::Tally)
        } else if atomic > 0
            && atomic < words
            && THREADS > 64
            && THREADS <= tuning.tally_up_to
            && THREADS.is_multiple_of(WARP_SIZE)
        {
            Some(Exchange::Contest)
        } else if is_small || tuning.partials_up_to == 1024 {
            Some(Exchange::Partials)
        } else if THREADS == 0 {
            Some(Exchange::Relay)
        } else {
            None
        }
    }
}

/// For an operator whose atomic covers its whole state.
#[inline(always)]
fn fold_by_tally<T, O: Operator<T>>(op: &O, threads: u32, state: O::State) -> O::State {
    let words = match const { O::TUNING.atomic_op() } {
        Redux::Add if const { O::State::WORDS == 2 } => {
            tally::wide_sum(threads, [state.word(0), state.word(1)])
        }
        Redux::Add => [tally::sum(state.word(0)), 0],
        atomic => [
            tally::merge(
                atomic,
                op.identity().word(0),
                inlined!(|| op.redux(ALL_LANES, state).word(0)),
                || (),
            ),
            0,
        ],
    };
    from_words(inlined!(|index: usize| words[index % 2]))
}

impl<B: Buffers, const THREADS: u32> Team for Warps<'_, B, THREADS> {
    const CAPACITY: u32 = most_threads(THREADS);

    #[inline(always)]
    fn size(self) -> u32 {
        self.threads
    }

    #[inline(always)]
    fn is_balanced(self) -> bool {
        // A smaller block could leave a batch unfinished, and those are folded in turn.
        self.threads.is_power_of_two() && self.threads >= WARP_SIZE
    }

    #[inline(always)]
    fn seldom(self) -> Self {
        let threads = if THREADS == 0 {
            hw::afresh(self.threads)
        } else {
            self.threads
        };
        Self { threads, ..self }
    }

    #[inline(always)]
    fn fold_by_redux<T, K, O: Operator<T> + Operator<K>>(
        self,
        op: &O,
        key: <O as Operator<K>>::State,
    ) -> Option<<O as Operator<K>>::State> {
        // Only the algorithm that is chosen is compiled.
        macro_rules! choose {
            ($($exchange:ident => $fold:expr,)*) => {$(
                if const { matches!(Self::exchange::<T, O>(), Some(Exchange::$exchange)) } && hw::has_redux() {
                    return Some($fold);
                }
            )*};
        }
        choose! {
            Partials => partials::combine::<K, O>(
                op,
                self.threads,
                most_threads(THREADS).next_power_of_two(),
                self.buffers,
                Operator::<K>::redux(op, ALL_LANES, key),
                inlined!(|partial, _| partial),
            ),
            Contest => contest::fold::<K, O>(op, self.threads, key),
            Tally => fold_by_tally::<K, O>(op, self.threads, key),
            Relay => relay::fold::<K, O>(op, self.threads, key),
        }
        None
    }

    #[inline(always)]
    fn fold<T, O: Operator<T>>(self, op: &O, state: O::State) -> O::State {
        if let Some(total) = self.fold_by_redux::<T, T, O>(op, state) {
            total
        } else if const { halves::suits::<T, O>() } {
            halves::fold::<T, O, THREADS>(op, self.threads, state)
        } else {
            rake::fold::<T, O, THREADS, false>(op, self.threads, state)
        }
    }

    #[inline(always)]
    fn fold_values<T: Value, O: Operator<T>>(self, op: &O, value: T) -> O::State {
        if const { T::WORDS == 1 && O::TUNING.repeatable } {
            halves::fold_values::<T, O, THREADS>(op, self.threads, value)
        } else if const { T::WORDS == 1 } {
            rake::fold_values::<T, O, THREADS>(op, self.threads, value)
        } else {
            self.fold(op, op.lift(value))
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
        Some(columns::fold::<T, O, N, THREADS>(op, self.threads, states))
    }
}

/// Combines one state from each thread of a block of any size, in few registers and little code:
/// each warp reduces to one slot, and one warp reduces the slots.
#[inline(always)]
pub fn combine_compactly<T, O: Operator<T>>(op: &O, threads: u32, state: O::State) -> O::State {
    if const { O::TUNING.redux && O::State::WORDS <= partials::MAX_WORDS } && hw::has_redux() {
        relay::fold(op, threads, state)
    } else {
        rake::fold::<T, O, 0, true>(op, threads, state)
    }
}

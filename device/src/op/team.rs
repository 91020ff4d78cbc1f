//! What an operator's fast paths know of the threads that run them, and the reverse.

use super::Operator;
use crate::unroll::smaller;
use crate::value::{Many, Value};

/// Which shortcuts suit an operator. Only built-in operators can name this type.
#[derive(Clone, Copy)]
pub struct Tuning {
    /// `combine(a, b)` and `combine(b, a)` finish with the same bits, however the caller's code is
    /// fused into them. So a butterfly needs no broadcast.
    pub symmetric: bool,
    /// `combine` is a few instructions, worth repeating in every thread to save a shuffle.
    pub cheap: bool,
    /// Only balanced teams use it, and `combine(a, a)` is `a`. So where a team has too few states,
    /// it can repeat them.
    pub repeatable: bool,
    /// [`Operator::redux`] is implemented. The operator is commutative and has an identity.
    pub redux: bool,
    /// Up to this block size, it pays to run `redux` in every warp before the barrier. Beyond it,
    /// that has less throughput than letting one warp do all the work.
    pub redux_first_up_to: Threshold,
}

/// A block size. Where the size is chosen at launch, having two paths costs both a branch.
#[derive(Clone, Copy)]
pub struct Threshold {
    pub known_size: u32,
    pub any_size: u32,
}

impl Threshold {
    pub const fn both(threads: u32) -> Self {
        Self {
            known_size: threads,
            any_size: threads,
        }
    }
}

impl Tuning {
    pub const GENERAL: Self = Self {
        symmetric: false,
        cheap: false,
        repeatable: false,
        redux: false,
        redux_first_up_to: Threshold::both(0),
    };
    pub const SYMMETRIC: Self = Self {
        symmetric: true,
        ..Self::GENERAL
    };
    pub const CHEAP: Self = Self {
        cheap: true,
        ..Self::SYMMETRIC
    };

    pub const fn cheap_redux(words: usize) -> Self {
        Self {
            redux: true,
            redux_first_up_to: Threshold {
                known_size: if words <= 2 { 128 } else { 0 },
                any_size: if words == 1 { 128 } else { 0 },
            },
            ..Self::CHEAP
        }
    }

    /// For two operators applied side by side.
    pub const fn and(self, other: Self) -> Self {
        let (a, b) = (self.redux_first_up_to, other.redux_first_up_to);
        Self {
            symmetric: self.symmetric && other.symmetric,
            cheap: self.cheap && other.cheap,
            repeatable: false,
            redux: self.redux && other.redux,
            // Each operator runs its own `redux`, so having every warp do that pays less.
            redux_first_up_to: Threshold {
                known_size: smaller(smaller(a.known_size as usize, b.known_size as usize), 128)
                    as u32,
                any_size: 0,
            },
        }
    }
}

/// Whether both combining and moving the operator's state are cheap.
pub const fn is_cheap<T, O: Operator<T>>() -> bool {
    O::TUNING.cheap && O::State::WORDS <= 2
}

/// A state that changes nothing when it is combined with `state`.
#[inline(always)]
pub fn neutral_for<T, O: Operator<T>>(op: &O, state: O::State) -> O::State {
    if const { O::TUNING.repeatable } {
        state
    } else {
        op.identity()
    }
}

/// Threads that make a call together. Every one of them gets each result.
pub trait Team: Copy {
    /// The most threads that a team of this type has.
    const CAPACITY: u32;

    fn size(self) -> u32;

    /// Whether [`Team::fold`] only ever combines states that stand for equally many threads.
    fn is_balanced(self) -> bool;

    /// Gives what [`Team::fold`] would for keys `K` of values `T`, if for those values it would start
    /// with `redux` in each of several warps. Otherwise gives `None`, having done nothing.
    #[inline(always)]
    fn fold_by_redux<T, K, O: Operator<T> + Operator<K>>(
        self,
        _op: &O,
        _key: <O as Operator<K>>::State,
    ) -> Option<<O as Operator<K>>::State> {
        None
    }

    /// Combines one state from each thread, in thread order.
    fn fold<T, O: Operator<T>>(self, op: &O, state: O::State) -> O::State;

    /// As [`Team::fold`], for one of several in a call, which together would take too many registers.
    #[inline(always)]
    fn fold_sparingly<T, O: Operator<T>>(self, op: &O, state: O::State) -> O::State {
        self.fold(op, state)
    }

    /// Combines arrays element by element, sharing out the elements among the lanes. Gives `None`,
    /// having done nothing, where that does not apply.
    #[inline(always)]
    fn fold_scattered<T: Copy, O: Operator<T, Output: Copy>, const N: usize>(
        self,
        _op: &O,
        _states: Many<O::State, N>,
    ) -> Option<Many<O::State, N>> {
        None
    }
}

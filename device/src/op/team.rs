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
            redux_first_up_to: Threshold::both(if words <= 2 { 128 } else { 0 }),
            ..Self::CHEAP
        }
    }

    /// For two operators applied side by side.
    pub const fn and(self, other: Self) -> Self {
        let (a, b) = (self.redux_first_up_to, other.redux_first_up_to);
        Self {
            symmetric: self.symmetric && other.symmetric,
            cheap: self.cheap && other.cheap,
            redux: self.redux && other.redux,
            redux_first_up_to: Threshold {
                known_size: smaller(a.known_size as usize, b.known_size as usize) as u32,
                any_size: smaller(a.any_size as usize, b.any_size as usize) as u32,
            },
        }
    }
}

/// Whether both combining and moving the operator's state are cheap.
pub const fn is_cheap<T, O: Operator<T>>() -> bool {
    O::TUNING.cheap && O::State::WORDS <= 2
}

/// Threads that make a call together. Every one of them gets each result.
pub trait Team: Copy {
    /// The most threads that a team of this type has.
    const CAPACITY: u32;

    fn size(self) -> u32;

    /// This team, if [`Team::fold`] only ever combines states that stand for equally many threads.
    fn balanced(self) -> Option<Self>;

    /// If [`Team::fold`] would take the path of [`Team::fold_redux_first`], the capacity for it.
    #[inline(always)]
    fn starts_with_redux<T, O: Operator<T>>(self) -> Option<u32> {
        None
    }

    /// As [`Team::fold`], by running `redux` in every warp and then combining the warps.
    #[inline(always)]
    fn fold_redux_first<T, O: Operator<T>>(
        self,
        op: &O,
        state: O::State,
        _capacity: u32,
    ) -> O::State {
        self.fold(op, state)
    }

    /// Combines one state from each thread, in thread order.
    fn fold<T, O: Operator<T>>(self, op: &O, state: O::State) -> O::State;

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

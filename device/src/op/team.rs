//! What an operator's fast paths know of the threads that run them, and the reverse.

use super::Operator;
use crate::hw::Redux;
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
    /// Up to this block size, it pays a handle to have every warp combine the warps' results. At 1024
    /// it pays the plain functions too.
    pub partials_up_to: u32,
    pub atomic: Option<Atomic>,
    /// Beyond this block size, a handle has better than the atomic.
    pub tally_up_to: u32,
}

/// An atomic instruction that does the work of `combine` on the first `words` of a state.
///
/// It is either the whole state, of one word or a sum of two. Or it is one word, from which
/// [`Operator::redux_given`] finds the rest. A float extremum's is for its keys, so that operator
/// must start with [`Team::fold_by_redux`].
#[derive(Clone, Copy)]
pub struct Atomic {
    pub op: Redux,
    pub words: usize,
}

impl Tuning {
    pub const GENERAL: Self = Self {
        symmetric: false,
        cheap: false,
        repeatable: false,
        redux: false,
        partials_up_to: 0,
        atomic: None,
        tally_up_to: 0,
    };
    pub const SYMMETRIC: Self = Self {
        symmetric: true,
        ..Self::GENERAL
    };
    pub const CHEAP: Self = Self {
        cheap: true,
        ..Self::SYMMETRIC
    };

    /// For an operator that is `op` on integers of so many `words`.
    pub const fn integer(op: Redux, words: usize) -> Self {
        let is_atomic = words == 1 || (words == 2 && matches!(op, Redux::Add));
        Self {
            redux: true,
            partials_up_to: if words <= 2 { 128 } else { 0 },
            atomic: if is_atomic {
                Some(Atomic { op, words })
            } else {
                None
            },
            tally_up_to: match (op, words) {
                (Redux::Add, 1) => 1024,
                (_, 1) => 512,
                _ => 0,
            },
            ..Self::CHEAP
        }
    }

    /// For two operators applied side by side.
    pub const fn and(self, other: Self) -> Self {
        let least = smaller(self.partials_up_to as usize, other.partials_up_to as usize);
        Self {
            symmetric: self.symmetric && other.symmetric,
            cheap: self.cheap && other.cheap,
            redux: self.redux && other.redux,
            // Each operator runs its own `redux`, so having every warp do that pays less.
            partials_up_to: smaller(least, 128) as u32,
            ..Self::GENERAL
        }
    }

    /// For an operator that adds to another's state.
    pub const fn without_atomic(self) -> Self {
        Self {
            atomic: None,
            ..self
        }
    }

    /// The instruction of an operator that has an atomic.
    pub const fn atomic_op(self) -> Redux {
        match self.atomic {
            Some(atomic) => atomic.op,
            None => Redux::Add,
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

    /// The same team, for the less common of two paths. What that path derives from the team's size
    /// then takes no registers from the other.
    #[inline(always)]
    fn seldom(self) -> Self {
        self
    }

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

    /// As [`Team::fold`] of the lifted values. It pays where the states are wider than the values, or
    /// where several values are quicker to lift together.
    #[inline(always)]
    fn fold_values<T: Value, O: Operator<T>>(self, op: &O, value: T) -> O::State {
        self.fold(op, op.lift(value))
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
